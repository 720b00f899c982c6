"""Alembic's entry point. `oracle.storage.engine.migrate` supplies the connection, with its lock held."""

from alembic import context

from oracle.storage.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
