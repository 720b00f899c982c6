"""Reads bytes as text or JSON, and says what is wrong with them if it can't."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import orjson

from checkers.errors import Invalid
from checkers.limits import MAX_DEPTH

Value = TypeVar("Value")

_BOM = b"\xef\xbb\xbf"
_FENCE = re.compile(rb"^[ \t]*+```[^\n`]*+$", re.M)
_ENDLESS_DIGITS = re.compile(rb"(?<!\d)(\d{40})\d{260,}")
_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_NUMBER_SHAPES = bytes.maketrans(b"123456789:[,-\t\r\n", b"0" * 9 + b" " * 7)  # a digit, or what can precede a number
_BRACKETS_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def read_text(data: bytes) -> str:
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise Invalid(f"The text is not UTF-8 (byte {error.start + 1}). Save it as UTF-8.") from None
    if "\0" in text:
        raise Invalid("The text holds NUL bytes, as UTF-16 and binary files do. Save it as UTF-8.")
    return text.removeprefix("\ufeff")


def read_json(data: bytes) -> Any:
    """One JSON value. Integers are exact; NaN, infinity and a key that an object holds twice are refused."""
    data = data.removeprefix(_BOM)
    if _too_deep(data):
        raise Invalid(f"The JSON is nested more than {MAX_DEPTH} levels deep.")
    # orjson rounds or refuses integers past 64 bits.
    long_digits = data[:19].isdigit() or b" " + b"0" * 19 in data.translate(_NUMBER_SHAPES)
    try:
        value = orjson.loads(_ENDLESS_DIGITS.sub(rb"\1", data) if long_digits else data)
    except orjson.JSONDecodeError as error:
        read_text(data)
        found = excerpt(error.doc[error.pos : error.pos + 12])
        raise Invalid(f"Not valid JSON at line {error.lineno}, column {error.colno} ({found}): {error.msg}.") from None
    if not (long_digits or _may_repeat_a_key(data, value)):
        return value
    del value
    try:
        return json.loads(data, object_pairs_hook=_without_repeats, parse_float=_finite)
    except ValueError:
        raise Invalid("A number in the JSON is past the limit: 4,300 digits for an integer, else 1.8e308.") from None


def after_thinking(reply: str) -> str:
    """What follows a model's thinking. Its prompt may have held the opening tag."""
    rest = reply.rpartition("</think>")[2]
    if rest.lstrip().startswith("<think>"):
        raise Invalid("The reply ends before its </think>, so it gives no answer.")
    return rest


def read_reply(read: Callable[[bytes], Value], reply: bytes) -> Value:
    """Reads a reply whole if it can be, and otherwise the one fenced code block or the rest after its thinking."""
    try:
        return read(reply)
    except Invalid:
        if b"```" not in reply and b"think>" not in reply:
            raise
    return read(_unfenced(after_thinking(read_text(reply)).encode()))


def _unfenced(reply: bytes) -> bytes:
    fences = list(islice(_FENCE.finditer(reply), 3))
    if len(fences) not in (0, 2):
        raise Invalid("The reply has an unclosed code block, or more than one. Give exactly one.")
    return reply[fences[0].end() + 1 : fences[1].start()] if fences else reply


def excerpt(text: str, length: int = 40) -> str:
    """Someone's text, quoted and short enough for a message."""
    shown = repr(text[:length])
    return shown if len(text) <= length and len(shown) <= length + 2 else f"{shown[:length]}…{shown[0]}"


def _too_deep(data: bytes) -> bool:
    if len(data) <= MAX_DEPTH:
        return False
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(data.translate(_BRACKETS_AS_STEPS, _NOT_STRUCTURE), np.int8)
    quotes = marks == ord('"')
    steps = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    return bool(steps.cumsum(dtype=np.int16).max(initial=0) > MAX_DEPTH)


def _may_repeat_a_key(data: bytes, value: Any) -> bool:
    """orjson keeps only the last of a repeated key, which loses a colon. An escaped colon would spoil the count."""
    return bool(_ESCAPED_COLON.search(data)) or orjson.dumps(value).count(b":") != data.count(b":")


def _finite(text: str) -> float:
    if math.isinf(number := float(text)):
        raise ValueError(text)
    return number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Invalid(f"The key {excerpt(key)} appears twice in one JSON object.")
    return members
