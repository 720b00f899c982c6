"""Runs checkers, on the event loop where that is safe and otherwise in processes that can be killed."""
