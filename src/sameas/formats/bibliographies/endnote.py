"""EndNote XML."""

from xml.etree.ElementTree import Element

from sameas.errors import SameasError
from sameas.formats.bibliographies.entries import Entry, joined_names, organisations_in, shared_out, split_names, tidy

_TYPES = {
    **dict.fromkeys(["journal article", "electronic article", "magazine article", "newspaper article"], "article"),
    **dict.fromkeys(["conference paper", "conference proceedings"], "inproceedings"),
    **dict.fromkeys(["book", "edited book", "electronic book"], "book"),
    **dict.fromkeys(["book section", "electronic book section"], "incollection"),
    **dict.fromkeys(["unpublished work", "manuscript"], "unpublished"),
    **{"thesis": "thesis", "report": "techreport"},
}
_SOURCES = {
    "title": ("titles/title",),
    "year": ("dates/year", "dates/pub-dates/date"),
    "venue": ("titles/secondary-title", "periodical/full-title", "titles/alt-title"),
    "number": ("number", "issue"),
    "doi": ("electronic-resource-num",),
    "url": ("urls/related-urls/url", "urls/web-urls/url"),
    **{column: (column,) for column in ("volume", "pages", "publisher", "edition", "isbn", "abstract")},
}


def _texts(record: Element, *paths: str) -> list[str]:
    texts = ("".join(element.itertext()).strip() for path in paths for element in record.iterfind(path))
    return list(filter(None, texts))


def endnote_entry(record: Element, name: str) -> Entry:
    if record.find("titles") is None and record.find("ref-type") is None:
        raise SameasError(f"{name}: a <record> is not one of EndNote's. Export the file as CSV or RIS.")
    fields = {column: "".join(_texts(record, *paths)[:1]) for column, paths in _SOURCES.items()}
    kind = record.find("ref-type")
    fields["type"] = _TYPES.get("" if kind is None else kind.get("name", "").lower(), "misc")
    fields["author"] = joined_names(_texts(record, "contributors/authors/author"))
    fields["editor"] = joined_names(_texts(record, "contributors/secondary-authors/author"))
    if fields["type"] == "article":
        fields["edition"] = ""  # here it is the date of going online
    addresses = "\n".join(_texts(record, "auth-address")).splitlines()
    affiliations = shared_out(addresses, len(split_names(fields["author"])))
    key, people = "".join(_texts(record, "rec-number")[:1]), _texts(record, "contributors/*/author")
    return Entry(key, tidy(fields), "", affiliations, organisations=organisations_in(people))
