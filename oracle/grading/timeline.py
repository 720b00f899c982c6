"""Measures a run's answers for its timeline. It stands apart so that a worker needn't import the storage for it."""

from checkers import Cells, Invalid
from oracle.detection import changed
from oracle.grading.jobs import storable
from oracle.tasks.task import Task


def measure_answers(task: Task, answers: list[bytes]) -> list[tuple[float | None, int | None, list[str]]]:
    """For each answer: its sealed score, and how it differs from the one before."""
    measures: list[tuple[float | None, int | None, list[str]]] = []
    before: Cells | None = None
    for answer in answers:
        try:
            parsed = task.whole.parse(answer)
        except Invalid:  # It was an answer to another version.
            measures.append((None, None, []))
            continue
        cells = task.whole.cells(parsed)
        count, names = (None, []) if before is None else changed(before, cells)
        sealed = None if task.feedback_rows is None else float(task.sealed.grade(parsed).score)
        measures.append((sealed, count, [storable(name[:200]) for name in names]))
        before = cells
    return measures
