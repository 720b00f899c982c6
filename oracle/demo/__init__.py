"""`oracle demo`: scripted agents that play against a real service."""
