"""How large and how deeply nested input may be. Keep the table in docs/limits.md the same."""

from dataclasses import dataclass
from typing import NamedTuple

from sameas.errors import SameasError

MB = 1_000_000


class Ratio(NamedTuple):
    """A limit on what a file expands to: `free`, or `times` its size if that is more."""

    free: int
    times: int

    def of(self, size: int) -> int:
        return max(self.free, self.times * size)


LONGEST_LINE = 256 * MB
LONGEST_DOCUMENT = 64_000_000
"""The length of a document's text, in characters."""
LARGEST_RECORD = 16 * MB
"""A cell, a line of CSV, or a record of XML."""
LARGEST_PAGE = 64 * MB
LARGEST_WORKBOOK = 4000 * MB
LONGEST_ENTRY = 2 * MB
"""A BibTeX entry, when the file is streamed. The scanner keeps this much read ahead."""
LONGEST_MACRO = 100_000
LONGEST_ENTITY = 500
MOST_COLUMNS = 16_384
MOST_ELEMENTS = 2_000_000
"""Elements in XML or HTML that is parsed in one piece, such as a wiki's page."""
DEEPEST = 100
DEEPEST_WIKITEXT = 256

UNPACKING = Ratio(256 * MB, 200)
ABBREVIATING = Ratio(32 * MB, 20)
"""XML's entities, and BibTeX's macros and cross-references."""
PADDING = Ratio(10_000_000, 10)
"""The cells of a table, with those that its file leaves out."""
WORKBOOK_MEMORY = Ratio(1000 * MB, 50)
"""What parsing a workbook may take, by its unpacked size."""

LARGEST_BODY, LARGEST_UPLOAD = 2 * MB, 100 * MB
"""The server's defaults."""


@dataclass
class Growth:
    """Counts what a file expands to, and raises once that passes the `ratio` for the `size` read so far."""

    ratio: Ratio
    refusal: str
    size: int = 0
    made: int = 0

    def add(self, amount: int) -> None:
        self.made += amount
        if self.made > self.ratio.of(self.size):
            raise SameasError(self.refusal)


def unpacking(name: str, fix: str = "If it is what you meant to give, unpack it first.", size: int = 0) -> Growth:
    return Growth(UNPACKING, f"{name}: it unpacks to {_beyond(UNPACKING)}. {fix}", size)


def abbreviating(name: str, what: str, size: int = 0) -> Growth:
    refusal = f"{name}: its {what} expand to {_beyond(ABBREVIATING)}. Shorten them, or write them out."
    return Growth(ABBREVIATING, refusal, size)


def padding(name: str, size: int) -> Growth:
    refusal = (
        f"{name}: it makes a table of over {PADDING.free:,} cells, nearly all of them empty. "
        "Remove the values that lie far outside the columns of the other rows."
    )
    return Growth(PADDING, refusal, size)


def _beyond(ratio: Ratio) -> str:
    return f"over {ratio.free // MB} MB and over {ratio.times} times its size"


def too_large(place: str, what: str, limit: int, fix: str) -> SameasError:
    return SameasError(f"{place}: {what} is longer than {limit // MB:,} MB. {fix}")


def too_deep(place: str, what: str) -> SameasError:
    return SameasError(f"{place}: {what} is nested too deeply, by more than {DEEPEST} levels. Flatten or remove it.")


def check_columns(count: int, place: str) -> None:
    if count > MOST_COLUMNS:
        raise SameasError(
            f"{place}: there are {count:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Check that each record is a row of its own, and leave out the columns that you do not need."
        )


def check_elements(markup: bytes, place: str, fix: str) -> None:
    if markup.count(b"<") - markup.count(b"</") > MOST_ELEMENTS:
        raise SameasError(f"{place}: there are over {MOST_ELEMENTS:,} elements. {fix}")
