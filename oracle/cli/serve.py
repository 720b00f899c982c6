"""`oracle serve`."""

import asyncio
import gc
import logging
import os
import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from oracle.settings import DEFAULT_DATA, DEFAULT_HTTP, Settings
from verification_oracle.client import DEFAULT_ADDRESS

if TYPE_CHECKING:
    from oracle.server import Running

DataOption = Annotated[Path, Option(metavar="DIR", envvar="ORACLE_DATA", help="For the database and the first token.")]
DatabaseOption = Annotated[
    str | None, Option(metavar="URL", envvar="ORACLE_DATABASE_URL", help="PostgreSQL, in place of SQLite in DIR.")
]


def serve(
    data: DataOption = DEFAULT_DATA,
    listen: Annotated[str, Option(metavar="HOST:PORT", envvar="ORACLE_LISTEN", help="For gRPC.")] = DEFAULT_ADDRESS,
    http: Annotated[
        str, Option(metavar="HOST:PORT", envvar="ORACLE_HTTP", help="For the dashboard, metrics, JSON API and MCP.")
    ] = DEFAULT_HTTP,
    database_url: DatabaseOption = None,
    tls_cert: Annotated[Path | None, Option(envvar="ORACLE_TLS_CERT", help="A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, Option(envvar="ORACLE_TLS_KEY", help="Its PEM private key.")] = None,
    behind_proxy: Annotated[
        bool, Option("--behind-proxy", envvar="ORACLE_BEHIND_PROXY", help="A proxy in front provides TLS.")
    ] = False,
    workers: Annotated[
        int | None, Option(min=1, envvar="ORACLE_WORKERS", help="Checker processes at most; 2 a core and at least 8.")
    ] = None,
) -> None:
    """Run the service. The first start writes DIR/operator.token, unless ORACLE_OPERATOR_TOKEN gives a token."""
    import uvloop

    token = os.environ.get("ORACLE_OPERATOR_TOKEN")
    settings = Settings(data, listen, http, database_url, token, tls_cert, tls_key, behind_proxy, workers)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("oracle").setLevel(logging.INFO)
    uvloop.run(_serve_until_signalled(settings))


async def _serve_until_signalled(settings: Settings) -> None:
    from oracle import server
    from oracle.diagnostics import logger

    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with server.serve(settings) as running:
        # What start-up made lives for ever, and calls leave few cycles. Scanning either would only add latency.
        gc.freeze()
        gc.set_threshold(20_000)
        running.service.graders.pool.warm_up()
        logger.info("serving", grpc=running.address, http=running.url)
        print(_welcome(settings, running), flush=True)
        await stopping.wait()
        logger.info("stopping")


def _welcome(settings: Settings, running: "Running") -> str:
    token_file = shlex.quote(str(settings.data.resolve() / "operator.token"))
    token = "$ORACLE_OPERATOR_TOKEN" if settings.operator_token else f"$(cat {token_file})"
    return f"""\
gRPC       {running.address}
Dashboard  {running.url}  (also /metrics, /mcp and /v1)

Next, in another shell:
  export ORACLE_ADDRESS={running.address} ORACLE_TOKEN={token}
  oracle task add TASK_DIR
  oracle run open TASK"""
