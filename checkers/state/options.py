"""The keys of a state task."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from checkers.base import Options
from checkers.numerals import Margin, Tolerance

Kind = Literal["added", "removed", "changed"]
KINDS: tuple[Kind, ...] = ("added", "removed", "changed")
Names = Annotated[list[str], Field(min_length=1)]


class FieldRule(Tolerance):
    ignore: Literal[True] | None = None
    unordered: bool | None = None
    numeric: bool = False
    holds_json: bool = Field(False, alias="json")
    round: Annotated[int, Field(ge=-30, le=30)] | None = None
    round_time: Literal["second", "minute", "hour", "day"] | None = None
    time_tol_s: Margin | None = None
    ignore_case: bool = False
    ignore_whitespace: bool = False
    generated: bool | None = None
    refers_to: str | Literal[False] | None = None


class Count(Options):
    min: NonNegativeInt = 0
    max: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.max is not None and self.max < self.min:
            raise ValueError("max is below min")
        return self


class Selection(Options):
    """Changes of one kind to one table."""

    added: str | None = None
    removed: str | None = None
    changed: str | None = None
    where: dict[str, Any] = Field({})
    old: dict[str, Any] = Field({}, alias="from")
    new: dict[str, Any] = Field({}, alias="to")
    fields: list[str] = Field([])
    count: NonNegativeInt | Count | None = None

    @property
    def kind(self) -> Kind:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def table(self) -> str:
        return str(getattr(self, self.kind))

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self._check()
        return self

    def _check(self) -> None:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError("name the table under exactly one of added, removed and changed")
        if self.changed is None and (self.old or self.new):
            raise ValueError("from and to go with changed. Describe an added or removed record with where")
        if self.changed is not None and not (self.old or self.new or self.fields or self.count == 0):
            raise ValueError("say which fields change, with to, from or fields")


class Allowance(Selection):
    count: NonNegativeInt | None = None


class NamedRequirement(Selection):
    name: Annotated[str, Field(min_length=1)]
    visible: bool = False
    function: str | None = None

    def _check(self) -> None:
        if self.function is None:
            super()._check()
        elif self.model_fields_set - {"name", "visible", "function"}:
            raise ValueError("a requirement with a function takes only name and visible beside it")


class StateOptions(Options):
    before: str
    reference: str | Names
    no_change: bool = False
    requirements: list[NamedRequirement] = Field([])
    allow: list[Allowance] = Field([])
    fields: dict[str, FieldRule] = Field({})
    keys: dict[str, Names] = Field({})
    short_answer: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({requirement.name for requirement in self.requirements}) < len(self.requirements):
            raise ValueError("requirements: two have the same name. Rename one")
        return self
