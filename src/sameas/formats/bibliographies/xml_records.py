"""dblp.xml, and EndNote XML, which has the fields of RIS under other names. The root element tells them apart."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from sameas.errors import SameasError
from sameas.formats.bibliographies.entries import Entry, first_of, joined_names, orcid_in, shared_out, tidy
from sameas.formats.bibliographies.ris import tagged_entry
from sameas.formats.xml_elements import xml_records

_DBLP_TYPES = {"phdthesis": "thesis", "mastersthesis": "thesis", "data": "misc"}
_DBLP_PERSON_PAGES = ("www", "person")
_ENDNOTE_TYPES = {
    **dict.fromkeys(["journal article", "electronic article", "magazine article", "newspaper article"], "JOUR"),
    **dict.fromkeys(["conference paper", "conference proceedings"], "CONF"),
    **dict.fromkeys(["book", "electronic book"], "BOOK"),
    **dict.fromkeys(["book section", "electronic book section"], "CHAP"),
    **dict.fromkeys(["unpublished work", "manuscript"], "UNPB"),
    **{"edited book": "EDBOOK", "thesis": "THES", "report": "RPRT", "encyclopedia": "ENCYC", "dictionary": "DICT"},
    "generic": "GEN",
}
_ENDNOTE_PATHS = {
    "AU": "contributors/authors/author",
    "A2": "contributors/secondary-authors/author",
    "A3": "contributors/tertiary-authors/author",
    **{"TI": "titles/title", "T2": "titles/secondary-title", "JF": "periodical/full-title", "J2": "titles/alt-title"},
    **{"PY": "dates/year", "DA": "dates/pub-dates/date", "VL": "volume", "IS": "number issue", "SP": "pages"},
    **{"PB": "publisher", "ET": "edition", "SN": "isbn", "DO": "electronic-resource-num", "AB": "abstract"},
    **{"ID": "rec-number", "AN": "accession-num", "C3": "custom3", "UR": "urls/related-urls/url urls/web-urls/url"},
    **{"N1": "notes", "RN": "research-notes", "LB": "label", "KW": "keywords/keyword"},
    **{"L1": "urls/pdf-urls/url", "L2": "urls/text-urls/url", "L4": "urls/image-urls/url"},
}


def xml_entries(texts: Iterable[str], name: str) -> Iterator[Entry]:
    """`texts` are a file in pieces that end at white space."""
    is_dblp = False

    def is_record(path: list[str]) -> bool:
        nonlocal is_dblp
        if path[0] not in ("dblp", "xml", "records"):
            raise SameasError(
                f"{name}: the only XML that can be read as a table is EndNote's or dblp's. Export it as CSV or RIS."
            )
        is_dblp = path[0] == "dblp"
        return len(path) > 1 and path[-2] == ("dblp" if is_dblp else "records")

    for _, record in xml_records(texts, name, is_record):
        if entry := _dblp_entry(record) if is_dblp else _endnote_entry(record, name):
            yield entry


def _dblp_name(element: Element) -> str:
    return joined_names([" ".join((element.text or "").split())])


def _dblp_entry(record: Element) -> Entry | None:
    """None for a person's page, which is not a publication."""
    if record.tag in _DBLP_PERSON_PAGES:
        return None
    texts = {child.tag: "".join(child.itertext()) if len(child) else child.text or "" for child in reversed(record)}
    authors = [(name, element) for element in record.findall("author") if (name := _dblp_name(element))]
    fields = texts | {
        "type": _DBLP_TYPES.get(record.tag, record.tag),
        "author": joined_names(name for name, _ in authors),
        "editor": joined_names(map(_dblp_name, record.findall("editor"))),
        "venue": first_of(texts, "journal", "booktitle", "series"),
        "publisher": first_of(texts, "publisher", "school"),
        "url": texts.get("ee", ""),
    }
    affiliations = shared_out([texts.get("school", "")], len(authors))
    orcids = [orcid_in(element.get("orcid", "")) for _, element in authors]
    return Entry(record.get("key", ""), tidy(fields), "", affiliations, orcids)


def _texts(record: Element, *paths: str) -> list[str]:
    texts = ("".join(element.itertext()).strip() for path in paths for element in record.iterfind(path))
    return list(filter(None, texts))


def _endnote_entry(record: Element, name: str) -> Entry:
    if record.find("titles") is None and record.find("ref-type") is None:
        raise SameasError(f"{name}: a <record> is not one of EndNote's. Export the file as CSV or RIS.")
    tags = {
        tag: [text.splitlines() for text in _texts(record, *paths.split())] for tag, paths in _ENDNOTE_PATHS.items()
    }
    kind = record.find("ref-type")
    tags["TY"] = [[_ENDNOTE_TYPES.get("" if kind is None else kind.get("name", "").lower(), "")]]
    tags["AD"] = [[address] for text in _texts(record, "auth-address") for address in text.splitlines()]
    return tagged_entry(tags, comma_optional=True)
