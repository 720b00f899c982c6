"""Limits that the client and the service both know."""

MAX_ANSWER_BYTES = 256 << 20
MAX_TASK_BYTES = 1 << 30
MAX_BATCH_ITEMS = 10_000
MAX_PAGE = 10_000
MAX_MESSAGE_CHARACTERS = 256
ID_LENGTH = 32
"""Of a run or a token."""

CHUNK_BYTES = 1 << 20
"""Content beyond this much is streamed in pieces of this size, well below gRPC's 4 MiB a message."""
