"""The log as JSON Lines: the head first, then an entry a line."""

import base64
from collections.abc import Iterable
from typing import Any

import orjson

from oracle.log.entries import HASHED
from verification_oracle.results import Chain

FORMAT = 1

Record = dict[str, Any]
"""An entry's columns. `answer` holds the bytes, wherever they were stored."""


def head_line(head: list[Chain], *, answers: bool = False) -> bytes:
    return orjson.dumps({"format": FORMAT, "answers": answers, "chains": head}) + b"\n"


def entry_lines(page: Iterable[Record]) -> bytes:
    return b"".join(orjson.dumps(_spell_answer(record)) + b"\n" for record in page)


def parse_head(line: bytes) -> tuple[list[Chain], bool]:
    """The head, and whether the export holds answers. Raises ValueError."""
    try:
        head = orjson.loads(line.decode("utf-8-sig"))
        if head["format"] == FORMAT:
            return [Chain(str(c["id"]), int(c["length"]), str(c["hash"])) for c in head["chains"]], bool(
                head["answers"]
            )
    except (ValueError, KeyError, TypeError):
        pass
    raise ValueError("Its first line is not a head from `oracle log head` or `oracle log export`.")


def parse_entry(line: bytes) -> Record:
    """Raises ValueError."""
    record = orjson.loads(line)
    if not isinstance(record, dict) or record.keys() ^ {*HASHED, "hash"} not in (set(), {"answer"}, {"answer_base64"}):
        raise ValueError("its fields are not those of an entry")
    if not (isinstance(record["chain"], str) and isinstance(record["position"], int)):
        raise ValueError("its chain or position is malformed")
    if "answer_base64" in record:
        record["answer"] = base64.b64decode(str(record.pop("answer_base64")), validate=True)
    elif record.get("answer") is not None:
        record["answer"] = str(record["answer"]).encode()
    return record


def _spell_answer(record: Record) -> Record:
    if (answer := record.pop("answer", None)) is not None:
        try:
            record["answer"] = answer.decode()
        except UnicodeDecodeError:
            record["answer_base64"] = base64.b64encode(answer).decode()
    return record
