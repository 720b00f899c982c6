"""`oracle token ...`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, Typer

from oracle.cli.shared import Address, Json, connect, console, errors, print_json, print_table, when

app = Typer(help="Manage tokens.", no_args_is_help=True)


@app.command()
def create(
    role: Annotated[str, Argument(help="harness, viewer or operator.")],
    name: Annotated[str, Option(help="What it is for.")] = "",
    json: Json = False,
    address: Address = None,
) -> None:
    """Make a token, and print it this once."""
    token = connect(address).create_token(role, name)
    if json:
        print_json(token)
    else:
        errors.print(f"A {token.role} token with the id {token.id}. It can't be shown again.")
        print(token.token)


@app.command("list")
def list_(json: Json = False, address: Address = None) -> None:
    """List the tokens, apart from those of runs."""
    tokens = connect(address).list_tokens()
    if json:
        print_json([{name: value for name, value in asdict(token).items() if name != "token"} for token in tokens])
    else:
        rows = ((token.id, token.role, token.name, when(token.created_at), token.revoked) for token in tokens)
        print_table(("id", "role", "name", "created", "revoked"), rows)


@app.command()
def revoke(
    id: Annotated[str, Argument(help="A token's id, or a run's id for that run's token.")], address: Address = None
) -> None:
    """Revoke a token at once, on every replica."""
    connect(address).revoke_token(id)
    console.print("Revoked.")
