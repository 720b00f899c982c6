"""Feeds the log to detection, off the reply path, and keeps what it finds."""
