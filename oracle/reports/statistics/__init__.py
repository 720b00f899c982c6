"""The formulas, on arrays. They know nothing of runs, and draw no random numbers. Intervals are at 95%."""
