"""Failures of a call itself. An answer's outcome is returned, never raised."""


class OracleError(Exception):
    """A call failed. The message says why."""


class PermissionDenied(OracleError):
    """The token is missing, unknown, revoked or expired, or its role may not do this."""


class NotFound(OracleError):
    """There is no such task, run, token or finding."""


class BadRequest(OracleError):
    """An argument is out of range or past a limit."""


class BrokenTask(OracleError):
    """A task was refused. The message names the file, the key and the fix."""


class Unavailable(OracleError):
    """The service could not be reached, is overloaded or can't write its log. The call may be sent again."""
