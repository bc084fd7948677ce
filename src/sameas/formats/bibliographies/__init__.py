"""BibTeX, RIS, PubMed and EndNote XML: read as one kind of table, and written again without their duplicates."""

from sameas.formats.bibliographies.reading import is_bibliography, read_bibliography
from sameas.formats.bibliographies.writing.deduplicated import check_bibliography_writable, write_deduplicated

__all__ = ["check_bibliography_writable", "is_bibliography", "read_bibliography", "write_deduplicated"]
