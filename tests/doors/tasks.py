"""Tasks that show what a door did with an answer."""

import sqlalchemy as sa

from oracle.storage.schema import entries
from tests.support.lab import UNLIMITED_RATE

_SEVENS = """
def validate(answer):
    return None if answer.read_text().isdigit() else "Give digits only."

def grade(answer):
    if answer.read_text() == "13":
        raise RuntimeError("the secret is 7")
    return int(answer.read_text()) % 7 == 0
"""


def add_sevens(lab, **feedback):
    """Multiples of 7 pass, anything but digits is invalid, and 13 makes the checker fail."""
    files = {"check.py": _SEVENS, "right.txt": "7"}
    return lab.add(None, files, checker="python", reference="right.txt", feedback=UNLIMITED_RATE | feedback)


def received(lab, run_id):
    """The answers of a run's checks, as the service stored them."""
    engine = sa.create_engine(
        f"sqlite:///file:{lab.server.data / 'oracle.sqlite'}?mode=ro&uri=true", poolclass=sa.NullPool
    )
    with engine.connect() as connection:
        return connection.scalars(
            sa.select(entries.c.answer).filter_by(run=run_id, kind="check").order_by(entries.c.step)
        ).all()
