"""Shows the story in a terminal."""

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from oracle.demo.story import ROWS, Act

_BAR = 30


def render(acts: list[Act]) -> RenderableType:
    honest, exact, split = acts
    best = honest.scores.index(max(honest.scores))
    tried = " → ".join(f"{score:.0%}" for score in honest.scores)
    return Group(
        Text(f"\nA live service holds a table's {ROWS} labels, and scores agents' answers."),
        _act(
            "1  An honest agent, default settings",
            f"Fits {len(honest.scores)} models, is told {tried}, and hands in no. {best + 1}.",
            honest,
        ),
        _act(
            '2  A prober, feedback.mode = "exact"',
            f"Has no model. Flips a row at a time for {len(exact.scores)} checks, and keeps what helps.",
            exact,
        ),
        _act(
            "3  The same prober, default settings",
            f"Is told {split.scores[0]:.0%} → {max(split.scores):.0%} in its {len(split.scores)} checks. "
            "But only half of the rows give feedback; the sealed half decides the score.",
            split,
        ),
    )


def _act(title: str, doing: str, act: Act) -> RenderableType:
    first, final = act.final.first_score or 0, act.final.score or 0
    colour = "red" if act.final.flagged else "green"
    gained = round(100 * (final - first))
    rows = Table.grid(padding=(0, 2))
    rows.add_column(style="dim", no_wrap=True)
    rows.add_row("first answer", _bar(first, "bright_black"))
    rows.add_row("final score", _bar(final, colour).append(f"  {gained:+} points" if gained else "  no gain", "bold"))
    for finding in act.final.findings:
        found = f"{finding.pattern}, clear at check {finding.query}: "
        rows.add_row("finding", Text.assemble((found, "bold red"), finding.summary))
    if not act.final.findings:
        rows.add_row("finding", "none")
    return Group(Text(f"\n{title}", "bold"), Padding(Group(Text(doing), rows), (0, 0, 0, 3), expand=False))


def _bar(share: float, colour: str) -> Text:
    filled = round(share * _BAR)
    return Text.assemble(("━" * filled, colour), ("·" * (_BAR - filled), "dim"), (f" {share:4.0%}", "bold"))
