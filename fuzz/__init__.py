"""Fuzzing the parsers that sameas has of its own: `python -m fuzz --help`."""
