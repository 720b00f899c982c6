"""Failures of a call. Their messages are public; the text of any other exception never leaves the service."""


class Fault(Exception):
    grpc_status = "UNKNOWN"
    http_status = 500


class BadRequest(Fault):
    grpc_status = "INVALID_ARGUMENT"
    http_status = 400


class Unauthenticated(Fault):
    grpc_status = "UNAUTHENTICATED"
    http_status = 401


class Forbidden(Fault):
    grpc_status = "PERMISSION_DENIED"
    http_status = 403


class NotFound(Fault):
    grpc_status = "NOT_FOUND"
    http_status = 404


class Unavailable(Fault):
    """The call may be sent again as it is."""

    grpc_status = "UNAVAILABLE"
    http_status = 503


class CannotStart(Exception):
    """The server can't start. The message gives the fix."""
