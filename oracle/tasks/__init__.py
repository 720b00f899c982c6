"""Tasks: reading them, trying them, splitting their rows and keeping their versions."""
