"""Which columns of a table of author mentions hold what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sameas.errors import SameasError
from sameas.text.cells import fold_cells
from sameas.text.languages import phrases
from sameas.text.messages import some_of


@dataclass(frozen=True)
class Columns:
    """The table's name for each kind of evidence that it has. `given` and `family` stand in for an empty `name`."""

    name: str | None = None
    given: str | None = None
    family: str | None = None
    authors: str | None = None
    paper: str | None = None
    title: str | None = None
    venue: str | None = None
    year: str | None = None
    affiliation: str | None = None
    orcid: str | None = None

    @property
    def used(self) -> dict[str, str]:
        return {role: column for role, column in vars(self).items() if column}


def by_headers(names: Sequence[str], headers_by_role: Mapping[str, list[str]]) -> dict[str, str]:
    """The column for each role that has one, whatever the case, spaces and punctuation of its header."""
    free = {fold_cells([name])[0].replace(" ", ""): name for name in reversed(names)}
    found = {}
    for role, headers in headers_by_role.items():
        if header := next(filter(free.get, (header.replace(" ", "") for header in headers)), None):
            found[role] = free.pop(header)
    return found


def find_columns(names: Sequence[str], described: str = "the table") -> Columns:
    found = by_headers(names, phrases("mention_headers"))
    if "name" not in found and "family" not in found:
        raise SameasError(
            f"{described}: a table of authors needs a column 'name', with one author a row, or 'authors', with one "
            f"paper a row, but has only {some_of(names, 20)}. Rename the column."
        )
    return Columns(**found)
