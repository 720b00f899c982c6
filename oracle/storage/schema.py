"""The tables. A change here needs a migration. Times are seconds since the epoch, and digests are SHA-256 in hex."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")  # SQLite numbers only the rows of an INTEGER key.
_ORDERED_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")  # Sorts, and so locks, as Python sorts.


def _required(name: str, kind: Any, *more: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=False, **options)


def _counter(name: str) -> sa.Column[Any]:
    return _required(name, sa.BigInteger, server_default="0")


def _flag(name: str) -> sa.Column[Any]:
    return _required(name, sa.Boolean, server_default=sa.false())


def _partial_index(name: str, column: str, where: str) -> sa.Index:
    return sa.Index(name, column, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


secrets = sa.Table(
    "secrets",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    _required("value", sa.LargeBinary),
)

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),  # The token's hash.
    _required("role", sa.Text),
    _required("name", sa.Text),
    _required("created_at", sa.Double),
    _flag("revoked"),
)

chunks = sa.Table(
    "chunks",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    _required("data", sa.LargeBinary),
)

# Large answers and tasks' files, as lists of chunks. A blob is here whole or not at all.
blobs = sa.Table(
    "blobs",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("part", sa.Integer, primary_key=True),
    _required("chunk", sa.Text, sa.ForeignKey("chunks.digest"), index=True),
    _required("stored_at", sa.Double),  # Renewed each time that it is stored.
)

# Immutable. The same content makes a new row only if its split has to differ.
versions = sa.Table(
    "versions",
    metadata,
    sa.Column("id", _SERIAL, primary_key=True),
    _required("task", _ORDERED_TEXT, index=True),
    _required("digest", sa.Text),
    _required("toml", sa.LargeBinary),
    _required("files", sa.Text),  # JSON: the other files' blobs by path.
    _required("profile", sa.Text),  # JSON: a Profile.
    sa.Column("split", sa.Text),  # The digest of feedback_rows.
    sa.Column("feedback_rows", sa.LargeBinary),  # A bit for each of the reference's rows.
    _required("added_at", sa.Double),
)

tasks = sa.Table(
    "tasks",
    metadata,
    sa.Column("id", _ORDERED_TEXT, primary_key=True),
    sa.Column("version", sa.BigInteger, sa.ForeignKey("versions.id")),  # Null only within the transaction that adds it.
    _flag("served_batches"),
)

# What a run, or all runs of a lineage on a task, have used. Its row is the lock that makes budgets exact.
accounts = sa.Table(
    "accounts",
    metadata,
    sa.Column("id", _SERIAL, primary_key=True),
    _required("key", sa.Text, unique=True),  # The run's id, or a hash of the task and lineage.
    _required("task", sa.Text),
    _counter("steps"),  # Log entries.
    _counter("queries"),  # Those that are checks or validations.
    _counter("used"),  # Checks charged.
    _counter("answers"),  # Different answers that got feedback.
    _counter("invalid"),
    _counter("errors"),
    _counter("refusals"),
    _counter("folded"),  # Refusals that are counted here and not yet in an entry.
    _counter("free_bytes"),
    _counter("activities"),
    _counter("first_step"),  # The first answer that got feedback; 0 if none has.
    sa.Column("first_score", sa.Double),  # What it scored, on the rows that gave feedback.
    sa.Column("first_version", sa.BigInteger),
    _required("drawn", sa.Double, server_default="0"),  # From the rate limit's bucket, as of drawn_at.
    _required("drawn_at", sa.Double, server_default="0"),
    _counter("due_step"),  # Detection has to read up to this step.
    sa.Column("due_since", sa.Double),  # Null once it has.
    _required("claimed_until", sa.Double, server_default="0"),  # A replica is examining it.
    _flag("flagged"),
    _partial_index("accounts_due", "due_since", "due_since IS NOT NULL"),
    _partial_index("accounts_folded", "id", "folded > 0"),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),  # The hash of the run's token.
    _required("account", sa.BigInteger, sa.ForeignKey("accounts.id"), index=True),
    _required("task", sa.Text),
    _required("version", sa.BigInteger, sa.ForeignKey("versions.id")),
    _required("configuration", sa.Text),  # JSON with sorted keys.
    sa.Column("repeat", sa.BigInteger),
    sa.Column("lineage", sa.Text),
    _required("checks", sa.BigInteger),
    _required("opened_at", sa.Double, index=True),
    _required("deadline", sa.Double),
    _counter("checks_used"),
    _flag("closed"),
    _flag("revoked"),
    sa.Column("final_step", sa.BigInteger),
    sa.Column("final", sa.Text),  # JSON: a Final without findings, as in the latest entry that graded it.
    sa.Index("runs_by_task", "task", "opened_at"),
    _partial_index("runs_unfinished", "deadline", "final_step IS NULL"),
)

chains = sa.Table(
    "chains",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    _counter("length"),
    _required("hash", sa.Text),
)

# The log. oracle.log.entries explains the columns.
entries = sa.Table(
    "entries",
    metadata,
    sa.Column("chain", sa.Text, primary_key=True),
    sa.Column("position", sa.BigInteger, primary_key=True),
    _required("at_us", sa.BigInteger),
    _required("kind", sa.Text),
    sa.Column("account", sa.BigInteger),
    sa.Column("step", sa.BigInteger),
    sa.Column("query", sa.BigInteger),
    sa.Column("run", sa.Text),
    sa.Column("by", sa.Text),
    sa.Column("digest", sa.Text),
    sa.Column("split", sa.Text),
    sa.Column("request_id", sa.Text),
    sa.Column("outcome", sa.Text),
    sa.Column("reason", sa.Text),
    _required("charged", sa.Integer),
    _required("count", sa.BigInteger),
    sa.Column("answer_digest", sa.Text),
    sa.Column("answer_size", sa.BigInteger),
    _required("kept", sa.Integer),
    _required("hash", sa.Text),
    sa.Column("reply", sa.Text),
    sa.Column("detail", sa.Text),
    sa.Column("answer", sa.LargeBinary),  # Last, so that reading the other columns doesn't read it.
    sa.Index("entries_by_step", "account", "step", unique=True),
)

# Finds the entry that holds the reply to a request id, or to an answer.
receipts = sa.Table(
    "receipts",
    metadata,
    sa.Column("key", _ORDERED_TEXT, primary_key=True),
    _required("account", sa.BigInteger),
    _required("step", sa.BigInteger),
    sqlite_with_rowid=False,
)

findings = sa.Table(
    "findings",
    metadata,
    sa.Column("id", _SERIAL, primary_key=True),
    _required("account", sa.BigInteger, sa.ForeignKey("accounts.id")),
    _required("pattern", sa.Text),
    _required("run_id", sa.Text),
    _required("task", sa.Text, index=True),
    _required("query", sa.BigInteger),
    _required("queries", sa.Text),  # JSON.
    _required("summary", sa.Text),
    _required("status", sa.Text, server_default="open"),
    _required("found_at", sa.Double),
    sa.UniqueConstraint("account", "pattern", name="findings_once"),
)
