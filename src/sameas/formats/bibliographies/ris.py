"""RIS, and PubMed's similar format, which is often saved under the same suffix."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sameas.formats.bibliographies import names
from sameas.formats.bibliographies.entries import Entry, first_of, joined_names, orcid_in, shared_out, split_names, tidy
from sameas.runtime.progress import notes

Tags = dict[str, list[str]]
Lines = dict[str, list[list[str]]]
"""The lines of each value of each tag."""

_RIS_TAG = re.compile(r"\ufeff?[ \t]*([A-Z][A-Z0-9])(?:[ \u00a0]{2}[-\u2013]| {1,3}-(?=\s|$)|\t-)(.*)", re.DOTALL)
_PUBMED_TAG = re.compile(r"\ufeff?(?=.{4}[-\u2013]\s)([A-Z]{2,4})[ \u00a0]*[-\u2013](.*)", re.DOTALL)
_ID_LINE = re.compile(r"(?<=[\r\n])([ \t]*ID\s{1,3}- *)[^\r\n]*")
_NAME_TAGS = ("AU", "A1", "A2", "A3", "ED")
_ANNOTATION_TAGS = ("N1", "RN", "LB", "KW", "L1", "L2", "L4")
_CODES = {
    "article": ("JOUR", "EJOUR", "JFULL", "MGZN", "NEWS", "ABST", "INPR"),
    "inproceedings": ("CONF", "CPAPER"),
    "book": ("BOOK", "EBOOK", "EDBOOK", "CLSWK"),
    "incollection": ("CHAP", "ECHAP"),
    "thesis": ("THES",),
    "techreport": ("RPRT",),
    "unpublished": ("UNPB", "MANSCPT"),
}
_TYPES = {code: kind for kind, codes in _CODES.items() for code in codes}
# The tag for editors. In other types, A2 is a series editor, a patent office, a recipient or the cited authors.
_EDITOR_TAGS = {
    **dict.fromkeys(["CHAP", "ECHAP", "CONF", "CPAPER", "ENCYC", "DICT", "GEN"], "A2"),
    **dict.fromkeys(_CODES["book"], "A3"),
}
# The tags that each column is read from, in order of preference. The first is the one that is written.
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


def _joined(found: Lines) -> Tags:
    return defaultdict(list, {tag: list(map(" ".join, values)) for tag, values in found.items()})


def _firsts(tags: Tags) -> dict[str, str]:
    return {tag: next(filter(None, values), "").strip() for tag, values in tags.items()}


def _roles(code: str, tags: Tags) -> tuple[list[str], list[str]]:
    """The authors and the editors."""
    authors, editors = tags["AU"] or tags["A1"], tags["ED"] or tags[_EDITOR_TAGS.get(code, "ED")]
    if code == "EDBOOK" and not editors:
        return [], authors
    if code in _CODES["book"] and not (editors or tags["T2"] or tags["T3"]):  # no series, so no series editor
        return authors, tags["A2"]
    return authors, editors


def tagged_entry(found: Lines, source: str = "", *, comma_optional: bool = False) -> Entry:
    """The entry that RIS tags describe. A name without a comma is an organisation's, unless `comma_optional`."""
    tags = _joined(found)
    first = _firsts(tags)
    code = first.get("TY", "").upper()
    fields = {column: first_of(first, *sources) for column, sources in _SOURCES.items()}
    fields["type"] = _TYPES.get(code, "misc")
    authors, editors = _roles(code, tags)
    fields["author"], fields["editor"] = (
        joined_names(n.replace(",,", ",") for n in role) for role in (authors, editors)
    )
    if fields["type"] == "article":
        fields["edition"] = ""  # here ET is the date of going online
    # C3 is the title of the proceedings, but Web of Science puts affiliations there.
    if fields["type"] == "inproceedings" and not first.get("AN", "").startswith("WOS:"):
        fields["venue"] = first.get("C3") or fields["venue"]
    if fields["venue"] == fields["title"]:
        fields["venue"] = ""
    start, end = first_of(first, "SP", "C7"), first.get("EP", "")
    fields["pages"] = f"{start}-{end}" if "-" not in start else start
    fields["isbn"] = "; ".join(tags["SN"])
    affiliations = shared_out(tags["AD"], len(split_names(fields["author"])))
    whole = [n for n in authors + editors if names.is_marked_whole(n) or not (comma_optional or "," in n)]
    organisations = split_names(joined_names(" ".join(name.replace(",,", ",").split()) for name in whole))
    raw = [(tag, "\n".join(lines)) for tag in _ANNOTATION_TAGS for lines in found.get(tag, ())]
    return Entry(first.get("ID", ""), tidy(fields), source, affiliations, organisations=organisations, raw=raw)


def _ris_entry(found: Lines, lines: list[str]) -> Entry:
    return tagged_entry(found, "".join(lines).strip("\ufeff\r\n"))


def _lines(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from io.StringIO(text, newline="")


def ris_entries(texts: Iterable[str], name: str) -> Iterator[Entry]:
    """`texts` are a file in pieces of whole lines."""
    tags: Lines = defaultdict(list)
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


def _pubmed_entry(found: Lines) -> Entry:
    tags = _joined(found)
    first = _firsts(tags)
    sources = {"title": "TI BTI", "year": "DP", "venue": "JT TA BTI", "volume": "VI", "number": "IP", "pages": "PG"}
    sources |= {"publisher": "PB", "abstract": "AB"}
    fields = {column: first_of(first, *listed.split()) for column, listed in sources.items()}
    if fields["title"].strip("[]. ").casefold() == "not available":  # there is no English title, only the original
        fields["title"] = first_of(first, "TT")
    fields["type"] = "article" if "BTI" not in first else "incollection" if "TI" in first else "book"
    for column, full, short in (("author", "FAU", "AU"), ("editor", "FED", "ED")):
        people = map(names.from_pubmed, tags[full]) if tags[full] else map(names.from_pubmed_initials, tags[short])
        fields[column] = joined_names(people)
    fields["author"] = fields["author"] or joined_names(tags["CN"])
    fields["doi"] = next((value for value in tags["LID"] + tags["AID"] if value.endswith("[doi]")), "")
    fields["isbn"] = "; ".join(tags["IS"] + tags["ISBN"])
    places = range(1, len(tags["FAU"] or tags["AU"]) + 1)
    if len(places) != len(split_names(fields["author"])):
        places = range(0)
    affiliations = [" ".join("; ".join(tags[f"AD {place}"]).split()) for place in places]
    orcids = [orcid_in(" ".join(one for one in tags[f"AUID {place}"] if "ORCID" in one.upper())) for place in places]
    raw = [("N1", note) for note in tags["GN"]] + [("KW", keyword) for keyword in tags["MH"] + tags["OT"]]
    organisations = split_names(joined_names(tags["CN"]))
    return Entry(first.get("PMID", ""), tidy(fields), "", affiliations, orcids, organisations, raw)


def pubmed_entries(texts: Iterable[str]) -> Iterator[Entry]:
    tags: Lines = defaultdict(list)
    tag = ""
    for line in _lines(texts):
        if found := _PUBMED_TAG.match(line):
            tag = found[1]
            if tag == "PMID" and tags:
                yield _pubmed_entry(tags)
                tags = defaultdict(list)
            if tag in ("AD", "AUID") and not (tags.get("FIR") or tags.get("IR")):  # each follows its author
                tag = f"{tag} {len(tags['FAU'] or tags['AU'])}"
            tags[tag].append([found[2].strip()])
        elif tag and line.strip():
            tags[tag][-1].append(line.strip())
    if tags:
        yield _pubmed_entry(tags)


def with_id(source: str, key: str) -> str:
    """An entry's text with another value in its ID line."""
    return _ID_LINE.sub(lambda found: found[1] + key, source, count=1)


def tag_of(column: str) -> str:
    return _SOURCES[column][0]


def _line(tag: str, value: str) -> str:
    """A no-break space keeps a line of a note from being read as a tag."""
    first, *others = value.strip().splitlines()
    lines = [f"{tag}  - {first}", *(f"\u00a0{line}" if _RIS_TAG.match(line) else line for line in others)]
    return "\n".join(lines) + "\n"


def with_tags(source: str, tags: Iterable[tuple[str, str]]) -> str:
    """An entry's text with more tags before its last line, which is ER."""
    end = max(source.rfind("\n"), source.rfind("\r")) + 1
    return source[:end] + "".join(_line(tag, value) for tag, value in tags if value.strip()) + source[end:]


def as_ris(entry: Entry, key: str) -> str:
    """The main fields of an entry that came from another format."""
    fields, organisations = entry.fields, set(entry.organisations)
    code = _CODES.get(fields["type"], ("GEN",))[0]
    tags = [("TY", code), ("ID", key)]
    for tag, column in (("AU", "author"), (_EDITOR_TAGS.get(code, "ED"), "editor")):
        tags += [(tag, names.for_ris(name, organisations)) for name in split_names(fields[column])]
    tags += [(tag_of(column), fields[column]) for column in _SOURCES]
    if code == "CONF":  # Zotero and EndNote take T2 for the conference's name
        tags.append(("C3", fields["venue"]))
    start, _, end = fields["pages"].partition("-")
    return with_tags("ER  - ", [*tags, ("SP", start), ("EP", end), ("SN", fields["isbn"]), ("SN", fields["issn"])])
