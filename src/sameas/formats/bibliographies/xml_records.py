"""EndNote XML and dblp.xml, told apart by their outermost element."""

from collections.abc import Iterable, Iterator

from sameas.errors import SameasError
from sameas.formats.bibliographies.dblp import dblp_entry
from sameas.formats.bibliographies.endnote import endnote_entry
from sameas.formats.bibliographies.entries import Entry
from sameas.formats.xml_elements import xml_records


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
        if entry := dblp_entry(record) if is_dblp else endnote_entry(record, name):
            yield entry
