"""The server's own output: a JSON object a line, through the standard logger "oracle". No answer or token goes in."""

import logging
import traceback

import structlog

logger: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    logging.getLogger("oracle"),
    wrapper_class=structlog.stdlib.BoundLogger,
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso", key="at"),
        structlog.processors.JSONRenderer(),
    ],
)


def log_failure(event: str, error: BaseException) -> None:
    """Logs where an exception came from, and not its text, which can hold an answer or the reference."""
    stack = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
    logger.error(event, error=type(error).__name__, stack=stack[-8:])
