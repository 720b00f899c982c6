"""The dashboard's own tables. Nothing else reads them, and the tallies can be rebuilt from the log."""

import sqlalchemy as sa

from oracle.storage.schema import metadata

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),  # The cookie's hash.
    sa.Column("token", sa.Text, nullable=False),  # The id of the token that signed in.
    sa.Column("expires_at", sa.Double, nullable=False),
)

tallies = sa.Table(
    "tallies",
    metadata,
    sa.Column("span", sa.Integer, primary_key=True),  # A minute or an hour, in seconds.
    sa.Column("start", sa.BigInteger, primary_key=True),
    sa.Column("measure", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("total", sa.BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# How each run stood when it was last counted, so that a change moves it from one tally to another.
tallied_runs = sa.Table(
    "tallied_runs",
    metadata,
    sa.Column("account", sa.BigInteger, primary_key=True),  # First, to keep new rows close together.
    sa.Column("run", sa.Text, primary_key=True),
    sa.Column("checks_used", sa.BigInteger, nullable=False),
    sa.Column("flagged", sa.Boolean, nullable=False),
    sqlite_with_rowid=False,
)

# One row.
tally_marks = sa.Table(
    "tally_marks",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("positions", sa.Text, nullable=False),  # JSON: how far each chain, and the findings, are counted.
)
