"""What an entry says about a work, in the same terms for every format."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from sameas.formats import limits

COLUMNS = (
    *("type", "title", "author", "editor", "year", "venue", "volume", "number", "pages", "publisher", "edition"),
    *("doi", "isbn", "issn", "url", "abstract"),
)
NAME_SEPARATOR = "; "

_ORCID = re.compile(r"(\d{4})-?(\d{4})-?(\d{4})-?(\d{3}[\dX])")
# dblp numbers its namesakes, as in "Wei Wang 0001". That is a gold label, so it must not be used as evidence.
_HOMONYM_NUMBER = re.compile(r" 0\d{3}(?=,|$)|^0\d{3}, ")
_NO_NAME = re.compile(r"(?:^|(?<=[ ,]))et\.? al\.?,?$|^\[No author name available\],?$", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)[12]\d{3}")
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_ISSN = re.compile(r"(?<![\d-])(\d{4})-?(\d{3}[\dX])(?![\d-])")
_ISBN = re.compile(r"(?<![\d-])(?:97[89][- ]?)?(?:\d[- ]?){9}[\dX](?![\d-])")


@dataclass(frozen=True)
class Entry:
    key: str
    """Empty if the file gives none."""
    fields: dict[str, str]
    """By the names in COLUMNS."""
    source: str = ""
    """The entry's original text, for RIS only."""
    affiliations: Sequence[str] = ()
    """One for each author, or empty. The same holds for `orcids`."""
    orcids: Sequence[str] = ()
    organisations: Sequence[str] = ()
    """The authors and editors that the file marks as organisations."""
    raw: Iterable[tuple[str, str]] = ()
    """BibTeX's fields with their macros expanded, or the RIS tags for notes, files and keywords."""


def first_of(values: Mapping[str, str], *names: str) -> str:
    return next((values[name] for name in names if values.get(name)), "")


def joined_names(names: Iterable[str]) -> str:
    tidied = (_NO_NAME.sub("", _HOMONYM_NUMBER.sub("", name)).replace(";", ",").strip(" ,") for name in names)
    return NAME_SEPARATOR.join(name for name in tidied if name and name != "others")


def split_names(joined: str) -> list[str]:
    return joined.split(NAME_SEPARATOR) if joined else []


def year_in(text: str) -> str:
    found = _YEAR.search(text)
    return found[0] if found else text


def orcid_in(text: str) -> str:
    found = _ORCID.search(text.upper())
    return "-".join(found.groups()) if found else ""


def shared_out(addresses: Iterable[str], authors: int) -> list[str]:
    """Assign affiliations to authors, from a list that does not say whose each is."""
    listed = [" ".join(address.split()) for address in addresses if address.strip()]
    if not listed or not authors:
        return []
    if authors == 1 or (len(listed) == 1 and len(listed[0]) * authors <= limits.LARGEST_RECORD):
        return ["; ".join(listed)] * authors
    return listed if len(listed) == authors else [listed[0]] + [""] * (authors - 1)


def _pages(text: str) -> str:
    """Write a range of pages in full (1405-1414 for 1405--14), and a range of one page as that page."""
    text = re.sub(r" ?[-\u2010-\u2015]+ ?", "-", text).strip("-")
    first, _, last = text.partition("-")
    if first.isdigit() and last.isdigit() and len(last) < len(first) and first[-len(last) :] < last:
        return f"{first}-{first[: -len(last)]}{last}"
    return first if first == last else text


def tidy(fields: dict[str, str]) -> dict[str, str]:
    """Normalise the fields' spelling. `isbn` may come with ISSNs in it, and `year` as a whole date."""
    tidied = {column: " ".join(fields.get(column, "").split()) for column in COLUMNS}
    tidied["year"] = year_in(tidied["year"])
    tidied["pages"] = _pages(tidied["pages"])
    doi = _DOI.search(unquote(tidied["doi"])) or ("doi.org/" in tidied["url"] and _DOI.search(unquote(tidied["url"])))
    tidied["doi"] = doi[0].rstrip(".,;").lower() if doi else ""
    numbers = f"{tidied['issn']}; {tidied['isbn']}".upper()
    tidied["issn"] = "; ".join(sorted({"-".join(halves) for halves in _ISSN.findall(numbers)}))
    tidied["isbn"] = "; ".join(sorted({re.sub("[- ]", "", isbn) for isbn in _ISBN.findall(_ISSN.sub(";", numbers))}))
    return tidied


def distinct_keys(keys: list[str], reserved: Iterable[str] = ()) -> list[str]:
    """The keys with repeats numbered (`smith99-2`), avoiding those `reserved`. Case is ignored, as in BibTeX."""
    taken = {key.casefold() for key in (*keys, *reserved)}
    copies: dict[str, int] = {}
    result = []
    for key in keys:
        folded, name = key.casefold(), key
        if folded in copies:
            while name.casefold() in taken:
                copies[folded] += 1
                name = f"{key}-{copies[folded]}"
            taken.add(name.casefold())
        copies.setdefault(folded, 1)
        result.append(name)
    return result
