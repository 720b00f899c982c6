"""Transports. Each turns its requests into calls of `oracle.api`, and holds no logic of its own."""
