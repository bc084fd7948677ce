"""Building a KB from its sources. `pipeline` calls the stages."""
