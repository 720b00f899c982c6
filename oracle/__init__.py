"""The service. `Server` is imported on first use, so that `oracle check` and the workers start quickly."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oracle.server import Server

__all__ = ["Server"]


def __getattr__(name: str) -> Any:
    if name == "Server":
        from oracle.server import Server

        return Server
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
