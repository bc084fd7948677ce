"""The records of dblp.xml."""

from xml.etree.ElementTree import Element

from sameas.formats.bibliographies.entries import Entry, first_of, joined_names, orcid_in, shared_out, tidy

_TYPES = {"phdthesis": "thesis", "mastersthesis": "thesis", "data": "misc"}
_PERSON_PAGES = ("www", "person")


def _name(element: Element) -> str:
    return joined_names([" ".join((element.text or "").split())])


def dblp_entry(record: Element) -> Entry | None:
    """None for what is not a publication."""
    if record.tag in _PERSON_PAGES:
        return None
    texts = {child.tag: "".join(child.itertext()) if len(child) else child.text or "" for child in reversed(record)}
    authors = [(name, element) for element in record.findall("author") if (name := _name(element))]
    fields = texts | {
        "type": _TYPES.get(record.tag, record.tag),
        "author": joined_names(name for name, _ in authors),
        "editor": joined_names(map(_name, record.findall("editor"))),
        "venue": first_of(texts, "journal", "booktitle", "series"),
        "publisher": first_of(texts, "publisher", "school"),
        "url": texts.get("ee", ""),
    }
    affiliations = shared_out([texts.get("school", "")], len(authors))
    orcids = [orcid_in(element.get("orcid", "")) for _, element in authors]
    return Entry(record.get("key", ""), tidy(fields), "", affiliations, orcids)
