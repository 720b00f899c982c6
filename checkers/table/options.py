"""The keys of a table task."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, model_validator

from checkers.base import ANY_CASE, Options
from checkers.table.labels import canonical_label
from checkers.table.metrics import METRICS
from checkers.table.table import column_key


def _label(value: Any) -> str:
    if not isinstance(value, str | int | float) or not (label := canonical_label(str(value))):
        raise ValueError("a label is a number, or text that is not empty")
    return label


def _known_metric(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"{name!r} is unknown. Use one of {', '.join(METRICS)}")
    return name


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Label = Annotated[str, BeforeValidator(_label)]


class TableOptions(Options):
    reference: str
    id_column: str
    target: Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1)]
    metric: Annotated[str, ANY_CASE, AfterValidator(_known_metric)]
    classes: Annotated[list[Label], Field(min_length=2)] | None = None
    positive: Label = "1"
    threshold: FiniteFloat | None = None
    split_column: str | None = None
    group_column: str | None = None

    @property
    def names_positive(self) -> bool:
        return "positive" in self.model_fields_set

    @property
    def one_hot(self) -> bool:
        """Whether the target columns are the classes of one label, as scikit-learn's log_loss takes them."""
        return self.metric == "log_loss" and len(self.target) > 1 and not self.classes

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        keys = [column_key(name) for name in (self.id_column, *self.target)]
        if len(set(keys)) < len(keys):
            raise ValueError("target: a column is named twice in `id_column` and `target`. Name each once")
        for key, name in (("split_column", self.split_column), ("group_column", self.group_column)):
            if name is not None and column_key(name) in keys[1:]:
                raise ValueError(f"{key}: a split by the target would give its labels away. Name another column")
        if self.classes:
            if len(set(self.classes)) < len(self.classes):
                raise ValueError("classes: a class is listed twice (1, 1.0 and true are one label). List each once")
            if self.names_positive and self.positive not in self.classes:
                raise ValueError(f"positive: {self.positive!r} is not in `classes`. Name one of them")
        return self
