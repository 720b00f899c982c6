"""The JSON form of any message of the protos, with the Python API's field names."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

import msgspec
import orjson
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from oracle.errors import BadRequest
from verification_oracle.records import fit_json, read_json

_SCALARS: dict[int, Any] = {
    FieldDescriptor.TYPE_STRING: str,
    FieldDescriptor.TYPE_BYTES: bytes,
    FieldDescriptor.TYPE_BOOL: bool,
    FieldDescriptor.TYPE_DOUBLE: float,
    FieldDescriptor.TYPE_INT32: Annotated[int, msgspec.Meta(ge=-(2**31), le=2**31 - 1)],
    FieldDescriptor.TYPE_INT64: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)],
}
_UNSET = msgspec.Raw(b"null")
_FORMS = 'Give a string, or one of {"text": STRING}, {"data": BASE64} and {"json": VALUE}.'


class _Content(msgspec.Struct, forbid_unknown_fields=True):
    text: str | None = None
    data: bytes | None = None
    json: msgspec.Raw = msgspec.Raw()


def from_body(kind: type[Message], body: bytes) -> Message:
    """An empty body is an empty message, and null is an unset field."""
    return _checked(kind, lambda shape: msgspec.json.decode(body.strip() or b"{}", type=shape))


def from_query(kind: type[Message], query: Mapping[str, str]) -> Message:
    return _checked(kind, lambda shape: msgspec.convert(dict(query), shape, strict=False))


def to_json(message: Message) -> bytes:
    """Every field is there. One without a value is null."""
    return orjson.dumps(message, default=_plain)


def _checked(kind: type[Message], decode: Any) -> Message:
    name = kind.DESCRIPTOR.name
    try:
        return kind(**_arguments(decode(_shape(kind.DESCRIPTOR))))
    except msgspec.ValidationError as error:
        fields = ", ".join(kind.DESCRIPTOR.fields_by_name) or "none"
        raise BadRequest(f"Not a valid {name}: {str(error)[:200]}. Its fields: {fields}.") from None
    except msgspec.DecodeError as error:
        raise BadRequest(f"The body is not valid JSON ({error}). A file goes to a Stream... method.") from None
    except UnicodeError:
        raise BadRequest("The body is not valid JSON: it must be UTF-8.") from None
    except RecursionError:
        raise BadRequest("The body is nested too deeply.") from None


@cache
def _shape(message: Descriptor) -> Any:
    """The type that a message's JSON must have. Content stays unparsed: no number in an answer is rounded."""
    if message.name == "Struct":
        return dict[str, Any]
    fields = [
        (field.name, msgspec.Raw, _UNSET)
        if _holds(field, "Content")
        else (field.name, _field_shape(field) | None, None)
        for field in message.fields
    ]
    return msgspec.defstruct(message.name, fields, forbid_unknown_fields=True)


def _field_shape(field: FieldDescriptor) -> Any:
    if field.message_type and field.message_type.GetOptions().map_entry:
        key, value = map(_field_shape, field.message_type.fields)
        return dict[key, value]  # type: ignore[valid-type]  # made at run time
    item = _shape(field.message_type) if field.message_type else _SCALARS[field.type]
    return list[item] if field.is_repeated else item  # type: ignore[valid-type]  # made at run time


def _holds(field: FieldDescriptor, name: str) -> bool:
    return bool(field.message_type and field.message_type.name == name)


def _arguments(value: Any) -> Any:
    """What a message's constructor takes."""
    if isinstance(value, msgspec.Raw):
        return _content(value)
    if isinstance(value, msgspec.Struct):
        return {name: _arguments(getattr(value, name)) for name in value.__struct_fields__}
    if isinstance(value, list):
        return [_arguments(item) for item in value]
    return fit_json(value) if isinstance(value, dict) else value


def _content(raw: msgspec.Raw) -> dict[str, Any] | None:
    """An object is always the message Content, or an answer such as {"text": "hi"} would be misread."""
    match memoryview(raw)[:1].tobytes():
        case b"n":
            return None
        case b'"':
            return {"text": msgspec.json.decode(raw, type=str)}
        case b"{":
            try:
                form = msgspec.json.decode(raw, type=_Content)
            except msgspec.ValidationError as error:
                raise BadRequest(f"An answer or file is not valid: {str(error)[:200]}. {_FORMS}") from None
            if (form.text is not None) + (form.data is not None) + bool(form.json) != 1:
                raise BadRequest(f"An answer or file must have exactly one form. {_FORMS}")
            return {"text": form.text, "data": bytes(form.json) or form.data}
    return {"data": bytes(raw)}


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if not isinstance(value, Message):
        return dict(value) if isinstance(value, Mapping) else list(value)
    if value.DESCRIPTOR.name == "Struct":
        return read_json(value)
    return _defaults(value.DESCRIPTOR) | {field.name: item for field, item in value.ListFields()}


@cache
def _defaults(message: Descriptor) -> dict[str, Any]:
    return {
        field.name: {} if _holds(field, "Struct") else None if field.has_presence else field.default_value
        for field in message.fields
    }
