"""EndNote XML, which has the fields of RIS under other names."""

from xml.etree.ElementTree import Element

from sameas.errors import SameasError
from sameas.formats.bibliographies.entries import Entry
from sameas.formats.bibliographies.ris import tagged_entry

_CODES = {
    **dict.fromkeys(["journal article", "electronic article", "magazine article", "newspaper article"], "JOUR"),
    **dict.fromkeys(["conference paper", "conference proceedings"], "CONF"),
    **dict.fromkeys(["book", "electronic book"], "BOOK"),
    **dict.fromkeys(["book section", "electronic book section"], "CHAP"),
    **dict.fromkeys(["unpublished work", "manuscript"], "UNPB"),
    **{"edited book": "EDBOOK", "thesis": "THES", "report": "RPRT", "encyclopedia": "ENCYC", "dictionary": "DICT"},
    "generic": "GEN",
}
_PATHS = {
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


def _texts(record: Element, *paths: str) -> list[str]:
    texts = ("".join(element.itertext()).strip() for path in paths for element in record.iterfind(path))
    return list(filter(None, texts))


def endnote_entry(record: Element, name: str) -> Entry:
    if record.find("titles") is None and record.find("ref-type") is None:
        raise SameasError(f"{name}: a <record> is not one of EndNote's. Export the file as CSV or RIS.")
    tags = {tag: [text.splitlines() for text in _texts(record, *paths.split())] for tag, paths in _PATHS.items()}
    kind = record.find("ref-type")
    tags["TY"] = [[_CODES.get("" if kind is None else kind.get("name", "").lower(), "")]]
    tags["AD"] = [[address] for text in _texts(record, "auth-address") for address in text.splitlines()]
    return tagged_entry(tags, comma_optional=True)
