"""RIS, and PubMed's look-alike, which is often saved under the same suffix."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sameas.formats.bibliographies.entries import (
    NAME_SEPARATOR,
    Entry,
    first_of,
    joined_names,
    orcid_in,
    organisations_in,
    shared_out,
    split_names,
    tidy,
)
from sameas.progress import notes

Tags = dict[str, list[str]]
_Lines = dict[str, list[list[str]]]
"""The lines of each value of each tag."""

_RIS_TAG = re.compile(r"\ufeff?[ \t]*([A-Z][A-Z0-9])(?:[ \u00a0]{2}[-\u2013]| {1,3}-(?=\s|$)|\t-)(.*)", re.DOTALL)
_PUBMED_TAG = re.compile(r"\ufeff?(?=.{4}[-\u2013]\s)([A-Z]{2,4})[ \u00a0]*[-\u2013](.*)", re.DOTALL)
_ID_LINE = re.compile(r"(?<=[\r\n])([ \t]*ID\s{1,3}- *)[^\r\n]*")
_NAME_TAGS = ("AU", "A1", "A2", "ED")
_CODES = {
    "article": ("JOUR", "EJOUR", "JFULL", "MGZN", "NEWS", "ABST", "INPR"),
    "inproceedings": ("CPAPER", "CONF"),
    "book": ("BOOK", "EBOOK", "EDBOOK"),
    "incollection": ("CHAP", "ECHAP"),
    "thesis": ("THES",),
    "techreport": ("RPRT",),
    "unpublished": ("UNPB", "MANSCPT"),
}
_TYPES = {code: kind for kind, codes in _CODES.items() for code in codes}
# The first tag of each is the one to write.
_SOURCES = {
    "title": ("TI", "T1", "CT", "BT"),
    "year": ("PY", "Y1", "DA"),
    "venue": ("T2", "JF", "JO", "BT", "JA", "J2", "J1", "T3"),
    "volume": ("VL",),
    "number": ("IS",),
    "publisher": ("PB", "PU"),
    "edition": ("ET",),
    "doi": ("DO", "DI", "L3", "M3"),
    "url": ("UR",),
    "abstract": ("AB", "N2"),
}


def _joined(found: _Lines) -> Tags:
    return defaultdict(list, {tag: list(map(" ".join, values)) for tag, values in found.items()})


def _firsts(tags: Tags) -> dict[str, str]:
    return {tag: next(filter(None, values), "").strip() for tag, values in tags.items()}


def _ris_entry(found: _Lines, lines: list[str]) -> Entry:
    tags = _joined(found)
    first = _firsts(tags)
    fields = {column: first_of(first, *names) for column, names in _SOURCES.items()}
    fields["type"] = _TYPES.get(first.get("TY", "").upper(), "misc")
    fields["author"] = joined_names(tags["AU"] or tags["A1"])
    if fields["type"] == "article":
        fields["edition"] = ""  # here ET is the date of going online, and A2 may be the authors cited
    else:
        fields["editor"] = joined_names(tags["ED"] or tags["A2"])
    if fields["venue"] == fields["title"]:
        fields["venue"] = ""
    start, end = first_of(first, "SP", "C7"), first.get("EP", "")
    fields["pages"] = f"{start}-{end}" if "-" not in start else start
    fields["isbn"] = "; ".join(tags["SN"])
    affiliations = shared_out(tags["AD"], len(split_names(fields["author"])))
    organisations = organisations_in(name for tag in _NAME_TAGS for name in tags[tag])
    source = "".join(lines).strip("\ufeff\r\n")
    return Entry(first.get("ID", ""), tidy(fields), source, affiliations, organisations=organisations)


def _lines(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from io.StringIO(text, newline="")


def ris_entries(texts: Iterable[str], name: str) -> Iterator[Entry]:
    """`texts` are a file in pieces of whole lines."""
    tags: _Lines = defaultdict(list)
    lines: list[str] = []
    tag = ""
    for line in _lines(texts):
        if found := _RIS_TAG.match(line):
            tag = found[1]
            if tag == "TY" and "TY" in tags:  # the entry before has no ER
                yield _ris_entry(tags, [*lines, "ER  - "])
                tags, lines = defaultdict(list), []
            tags[tag].append([found[2].strip()])
        elif not lines:
            continue  # some databases put a heading between entries
        elif tag in _NAME_TAGS:
            tags[tag].append([line.strip()])
        else:
            tags[tag][-1].append(line.strip())
        lines.append(line)
        if tag == "ER":
            if len(tags) > 1:
                yield _ris_entry(tags, lines)
            tags, lines = defaultdict(list), []
    if lines:
        notes.warning(f"{name}: the last entry does not end in ER. Check that the file is not cut short.")
        yield _ris_entry(tags, ["".join(lines).rstrip(), "\nER  - "])


def _pubmed_entry(found: _Lines) -> Entry:
    tags = _joined(found)
    first = _firsts(tags)
    sources = {"title": "TI BTI", "year": "DP", "venue": "JT TA BTI", "volume": "VI", "number": "IP", "pages": "PG"}
    sources |= {"publisher": "PB", "abstract": "AB"}
    fields = {column: first_of(first, *names.split()) for column, names in sources.items()}
    if fields["title"].strip("[]. ").casefold() == "not available":  # there is no English title, only the original
        fields["title"] = first_of(first, "TT")
    fields["type"] = "article" if "BTI" not in first else "incollection" if "TI" in first else "book"
    fields["author"] = joined_names(tags["FAU"] or tags["AU"] or tags["CN"])
    fields["editor"] = joined_names(tags["FED"] or tags["ED"])
    fields["doi"] = next((value for value in tags["LID"] + tags["AID"] if value.endswith("[doi]")), "")
    fields["isbn"] = "; ".join(tags["IS"] + tags["ISBN"])
    places = range(1, len(tags["FAU"] or tags["AU"]) + 1)
    if len(places) != len(split_names(fields["author"])):
        places = range(0)
    affiliations = [" ".join("; ".join(tags[f"AD {place}"]).split()) for place in places]
    orcids = [orcid_in(" ".join(one for one in tags[f"AUID {place}"] if "ORCID" in one.upper())) for place in places]
    return Entry(first.get("PMID", ""), tidy(fields), "", affiliations, orcids, tags["CN"])


def pubmed_entries(texts: Iterable[str]) -> Iterator[Entry]:
    tags: _Lines = defaultdict(list)
    tag = ""
    for line in _lines(texts):
        if found := _PUBMED_TAG.match(line):
            tag = found[1]
            if tag == "PMID" and tags:
                yield _pubmed_entry(tags)
                tags = defaultdict(list)
            if tag in ("AD", "AUID") and not (tags.get("FIR") or tags.get("IR")):  # they follow the author they are of
                tag = f"{tag} {len(tags['FAU'] or tags['AU'])}"
            tags[tag].append([found[2].strip()])
        elif tag and line.strip():
            tags[tag][-1].append(line.strip())
    if tags:
        yield _pubmed_entry(tags)


def with_id(source: str, key: str) -> str:
    """An entry's text with another value in its ID line."""
    return _ID_LINE.sub(lambda found: found[1] + key, source, count=1)


def as_ris(fields: dict[str, str], key: str) -> str:
    """An entry that came from another format."""
    start, _, end = fields["pages"].partition("-")
    lines = [("TY", _CODES.get(fields["type"], ("GEN",))[0]), ("ID", key)]
    lines += [("AU", person) for person in fields["author"].split(NAME_SEPARATOR)]
    lines += [("A2", person) for person in fields["editor"].split(NAME_SEPARATOR)]
    lines += [(names[0], fields[column]) for column, names in _SOURCES.items()]
    lines += [("SP", start), ("EP", end), ("SN", fields["isbn"]), ("SN", fields["issn"])]
    return "".join(f"{tag}  - {value}\n" for tag, value in lines if value) + "ER  - "
