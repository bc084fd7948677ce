"""Building a KB from its sources. Start at `pipeline`."""
