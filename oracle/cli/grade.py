"""`oracle grade`, which needs no server."""

import asyncio
from pathlib import Path
from typing import Annotated

from typer import Argument

from oracle.cli.runs import print_final
from oracle.cli.shared import Json, fail, print_json
from verification_oracle import Outcome
from verification_oracle.answers import encode
from verification_oracle.folders import read_folder


def grade(
    task_dir: Annotated[Path, Argument(help="A folder with a task.toml.")],
    answer_file: Annotated[Path, Argument(help="A file or a folder.")],
    json: Json = False,
) -> None:
    """Score an answer against the whole reference, with no server. Exits with 1 unless it was scored."""
    from checkers import BrokenTask
    from oracle import offline

    try:
        final = asyncio.run(offline.grade(read_folder(task_dir), encode(answer_file)))
    except BrokenTask as fault:
        fail(f"{task_dir}: {fault}")
    print_json(final) if json else print_final(final)
    raise SystemExit(final.outcome != Outcome.SCORED)
