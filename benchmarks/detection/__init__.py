"""Scripted searchers and honest workers, played against the service to measure detection."""
