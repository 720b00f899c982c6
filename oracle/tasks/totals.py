"""Tells the rows that sum up a spreadsheet from those that are tasks."""

import re
from collections.abc import Callable, Sequence

from checkers import Invalid
from checkers.table.table import shown

_LABEL = re.compile(
    r"(?P<group>\w+ )??(?:(?P<total>(?:grand |sub[ -]?)?totals?)|sum|average|mean|count)(?: ?\([\w ]*\))?:?", re.I
)
_WORD = re.compile(r"[^\W\d]{2}")


def find_totals(rows: Sequence[Sequence[str]], answer_at: int, note: Callable[[str], None]) -> set[int]:
    """The indexes of the closing rows that are surely totals. Raises Invalid for any other row that looks like one.

    Such a row has a label and otherwise only figures. It is surely a total if it starts with the label,
    and lacks a cell that every task has.
    """
    filled = [index for index, row in enumerate(rows) if any(row)]
    labels = {index: label for index in filled if (label := _label(rows[index], answer_at))}
    tasks = [index for index in filled if index not in labels]
    always = [at for at in range(len(rows[tasks[0]])) if all(rows[index][at] for index in tasks)] if tasks else []
    totals = set()
    for number, index in enumerate(filled, 1):
        if not (label := labels.get(index)):
            continue
        name = f"Row {number} ({shown(label[0])})"
        lacking, closing = not all(rows[index][at] for at in always), bool(tasks) and index > tasks[-1]
        signs = bool(label["total"]) + label[0][0].isupper() + closing  # `total` and `Mean` may well be ids.
        if lacking and closing and next(filter(None, rows[index])) == label[0]:
            note(f"{name} is a spreadsheet's total, and was left out.")
            totals.add(index)
        elif signs > 1 and (lacking or not label["group"]):
            raise Invalid(
                f"{name} looks like a spreadsheet's total. Delete it or, if it is a task, "
                "give it words in another column, such as its question."
            )
    return totals


def _label(row: Sequence[str], answer_at: int) -> re.Match[str] | None:
    words = [at for at, cell in enumerate(row) if _WORD.search(cell)]
    return _LABEL.fullmatch(row[words[0]]) if len(words) == 1 and words[0] != answer_at else None
