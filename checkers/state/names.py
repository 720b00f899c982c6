"""What the names of tables and fields say about ids."""

import re
from collections.abc import Iterable

_WORDS = re.compile(r"[A-Z]+s\b|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ID = {"id", "ids", "uuid", "uuids", "guid", "pk", "rowid"}
_POINTER = re.compile(r"\b(?:parent|entity|object|target|subject|resource|record|ref|related)\b")
_QUANTITY = re.compile(
    r"\b(?:qty|quantity|count|amount|price|total|balance|cents|stock|age|rating|score|priority|position|rank|level"
    r"|version|size|number of|days|nights|hours|minutes|seconds|is|has|active|enabled|done|paid|read|flag|status)\b"
)


def is_id(field: str) -> bool:
    return bool(_ID.intersection(_words(field)[-1:]))


def is_own_id(table: str, field: str) -> bool:
    """`id`, `order_id` and `OrderId` for the table `orders`, but not `user_id`."""
    stem = "".join(_words(field)[:-1])
    return is_id(field) and (not stem or stem in _singulars(table))


def names_table(field: str, table: str) -> bool:
    """`order_id`, `last_order_id` and `orders` all name the table `orders`."""
    words = _words(field)[: -1 if is_id(field) else None]
    return any("".join(words[start:]) in _singulars(table) for start in range(len(words)))


def extends(table: str, other: str, its_fields: Iterable[str]) -> bool:
    """`user_profiles` extends `users`. `user_roles` does not, if users have a `role` or a `role_id`."""
    words = _words(table.rpartition(".")[2])
    rests = ["_".join(words[cut:]) for cut in range(1, len(words)) if "".join(words[:cut]) in _singulars(other)]
    return bool(rests) and not any(names_table(field, rests[0]) for field in its_fields)


def may_point_anywhere(field: str) -> bool:
    return bool(_POINTER.search(" ".join(_words(field))))


def is_quantity(field: str) -> bool:
    """Or a flag: a small number that points at nothing."""
    return not is_id(field) and bool(_QUANTITY.search(" ".join(_words(field))))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def _singulars(table: str) -> set[str]:
    name = "".join(_words(table.rpartition(".")[2]))
    return {name, name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)}
