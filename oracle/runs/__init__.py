"""Runs: opening them, their checks and budgets, their finals and their history."""
