"""All of the server's settings."""

import ipaddress
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from oracle.errors import CannotStart

DEFAULT_HTTP = "127.0.0.1:8000"
DEFAULT_DATA = Path("oracle-data")


@dataclass(frozen=True)
class Settings:
    data: Path
    listen: str = "127.0.0.1:0"
    http: str = "127.0.0.1:0"
    database_url: str | None = field(default=None, repr=False)
    operator_token: str | None = field(default=None, repr=False)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    behind_proxy: bool = False
    workers: int | None = None
    grace_s: float = 10.0
    """How long calls in progress may take to end when the server stops."""

    def __post_init__(self) -> None:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise CannotStart("TLS needs both --tls-cert and --tls-key.")
        if self.tls_cert:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.tls_cert, self.tls_key, password="")
            except OSError as error:
                raise CannotStart(
                    f"{self.tls_cert} and {self.tls_key} are no PEM certificate and key: {error}"
                ) from None
        for address in (self.listen, self.http):
            if not (_is_loopback(host_and_port(address)[0]) or self.tls_cert or self.behind_proxy):
                raise CannotStart(
                    f"{address} is reachable from other machines, and tokens would travel in the clear. "
                    "Give --tls-cert and --tls-key, or --behind-proxy if a proxy in front provides TLS."
                )


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise CannotStart(f"{address!r} is not an address. Write HOST:PORT, such as 127.0.0.1:50051.")
    return host.strip("[]"), int(port)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
