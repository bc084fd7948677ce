"""Counts and lists as messages word them."""

from collections.abc import Sequence


def some_of(values: Sequence[object], limit: int = 3) -> str:
    """The first few values, for a message."""
    shown = ", ".join(repr(value)[:80] for value in values[:limit]) or "none"
    return f"{shown} and {len(values) - limit:,} more" if len(values) > limit else shown


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
