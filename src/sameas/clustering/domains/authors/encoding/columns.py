"""Which columns of a table of author mentions hold what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sameas.errors import SameasError
from sameas.text.messages import some_of

HEADERS = {
    "name": "name authorname fullname author inventor",
    "given": "firstname givenname givennames forename given first",
    "family": "lastname familyname surname family last",
    "authors": "authors coauthors authorlist coauthor author inventors",
    "paper": "paper paperid entry doi pmid workid articleid publicationid patent patentid",
    "title": "title papertitle articletitle",
    "venue": "venue journal booktitle conference sourcetitle",
    "year": "year publicationyear pubyear date publicationdate",
    "affiliation": "affiliation affiliations organization organisation institution org",
    "orcid": "orcid orcidid",
}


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


def by_headers(names: Sequence[str], headers_by_role: Mapping[str, str]) -> dict[str, str]:
    """The column for each role that has one, whatever the case, spaces and punctuation of its header."""
    free = {re.sub(r"[\W_]", "", name.casefold()): name for name in reversed(names)}
    found = {}
    for role, headers in headers_by_role.items():
        if header := next((header for header in headers.split() if header in free), None):
            found[role] = free.pop(header)
    return found


def find_columns(names: Sequence[str], described: str = "the table") -> Columns:
    found = by_headers(names, HEADERS)
    if "name" not in found and "family" not in found:
        raise SameasError(
            f"{described}: a table of authors needs a column 'name', with one author a row, or 'authors', with one "
            f"paper a row, but has only {some_of(names, 20)}. Rename the column."
        )
    return Columns(**found)
