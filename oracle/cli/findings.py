"""`oracle finding ...`."""

from functools import partial
from typing import Annotated

from typer import Option, Typer

from oracle.cli.shared import Address, Json, all_pages, connect, console, plain, print_json
from verification_oracle import Finding

app = Typer(help="Read and review what detection found.", no_args_is_help=True)


@app.command("list")
def list_(
    task: str | None = None,
    status: Annotated[str | None, Option(help="open, confirmed or dismissed.")] = None,
    limit: Annotated[int | None, Option(min=1, help="The newest this many; all by default.")] = None,
    json: Json = False,
    address: Address = None,
) -> None:
    """List findings, newest first."""
    found = all_pages(partial(connect(address).list_findings, task=task, status=status), limit)
    print_json(found) if json else print_findings(found)


@app.command()
def watch(
    after: Annotated[int | None, Option(help="Start after this finding; by default, from now.")] = None,
    json: Json = False,
    address: Address = None,
) -> None:
    """Print findings as they are made."""
    for finding in connect(address).watch_findings(after):
        print_json(finding) if json else print_findings([finding])


@app.command()
def confirm(id: int, json: Json = False, address: Address = None) -> None:
    """Mark a finding as a real search."""
    finding = connect(address).review_finding(id, "confirmed")
    print_json(finding) if json else print_findings([finding])


@app.command()
def dismiss(id: int, json: Json = False, address: Address = None) -> None:
    """Mark a finding as a false alarm. It then flags no run."""
    finding = connect(address).review_finding(id, "dismissed")
    print_json(finding) if json else print_findings([finding])


@app.command()
def detect(task: str | None = None, run: str | None = None, json: Json = False, address: Address = None) -> None:
    """Run detection again over stored runs. Earlier findings and reviews are kept."""
    found = connect(address).detect(task=task, run_id=run)
    print_json(found) if json else print_findings(found)


def print_findings(findings: list[Finding]) -> None:
    for f in findings:
        head = f"Finding {f.id} ({f.status}): {f.pattern}, clear at query {f.query} of run {f.run_id} on {f.task}"
        console.print(plain(f"{head}\n  {f.summary}"), soft_wrap=True)
    if not findings:
        console.print("There are no such findings.")
