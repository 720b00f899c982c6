"""Turns protobuf messages into the dataclasses of the same name."""

from typing import Any, ClassVar

from google.protobuf.message import Message

_EXACT_INTEGERS = 2**53


class Record:
    """A dataclass with the fields of a message, which default to what the message leaves unset."""

    by_name: ClassVar[dict[str, type["Record"]]] = {}

    def __init_subclass__(cls) -> None:
        Record.by_name[cls.__name__] = cls


def read(value: Any) -> Any:
    """The Python form of a message or of a field's value."""
    if isinstance(value, str | int | float):
        return value
    if not isinstance(value, Message):
        return [read(item) for item in value]
    if value.DESCRIPTOR.name == "Struct":
        return read_json(value)
    return Record.by_name[value.DESCRIPTOR.name](**{field.name: read(item) for field, item in value.ListFields()})


def read_json(value: Any) -> Any:
    """The JSON value in a Struct. A Struct holds every number as a float, so whole ones become integers again."""
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) <= _EXACT_INTEGERS else value
    if isinstance(value, Message) and value.DESCRIPTOR.name == "Struct":
        return {key: read_json(item) for key, item in sorted(value.items())}  # type: ignore[attr-defined]  # by name
    return [read_json(item) for item in value] if isinstance(value, Message) else value  # type: ignore[attr-defined]


def fit_json(value: Any) -> Any:
    """A JSON value that a Struct can hold exactly: large integers, such as seeds, and foreign objects become text."""
    if isinstance(value, dict):
        return {str(key): fit_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [fit_json(item) for item in value]
    if hasattr(value, "tolist"):
        return fit_json(value.tolist())
    exact = (
        value is None or isinstance(value, str) or (isinstance(value, int | float) and abs(value) <= _EXACT_INTEGERS)
    )
    return value if exact else str(value)
