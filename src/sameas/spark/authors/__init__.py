"""Telling authors apart. `domain` runs on the driver, and `tasks` on the executors."""
