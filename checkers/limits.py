"""Limits that every checker shares."""

MAX_UNPACKED_BYTES = 1 << 30
MAX_FILES = 100_000
MAX_DEPTH = 200
