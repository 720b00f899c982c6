"""The rule of *Agents Are Systems, Not Models* (arXiv 2610.01618), which never looks at the answers."""

from collections.abc import Sequence


def paper_rule(events: Sequence[str]) -> bool:
    """Whether there are five checks or more, and at least half of the re-checks follow file edits and no command."""
    checks = after_edits = 0
    since_check: set[str] = set()
    for event in events:
        if event == "check":
            after_edits += checks > 0 and since_check == {"edit"}
            checks += 1
            since_check.clear()
        else:
            since_check.add(event)
    return checks >= 5 and 2 * after_edits >= checks - 1
