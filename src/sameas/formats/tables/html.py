"""The table in a web page. Many programs export one under the name of a workbook."""

import re
from collections.abc import Iterator

import pyarrow as pa
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.documents.visible_text.html import parse_html
from sameas.formats.options import ReadOptions, SeveralSheetsError
from sameas.formats.tables.headers import Row, choose_header
from sameas.formats.tables.layout import assemble, gather_columns
from sameas.runtime.progress import notes

_HIDDEN = ':is([hidden], [style*="display:none"], [style*="display: none"])'


def read_html_table(data: bytes, name: str, options: ReadOptions) -> pa.Table:
    page = parse_html(data, name, options.encoding)
    for line_break in page.css("br, p, div, li, td td"):
        line_break.insert_before(" ")
    page.strip_tags(["script", "style"])
    for hidden in page.css(_HIDDEN):
        if hidden.tag == "span":  # such as a key to sort by
            hidden.remove()
    if page.css_first(f"table {_HIDDEN}"):
        notes.warning(f"{name}: hidden rows or cells were read too, and any output shows them.")
    grids = [_rows(table, name, len(data)) for table in _tables(page)]
    tables = {str(number): rows for number, rows in enumerate((rows for rows in grids if len(rows) > 1), 1)}
    if not tables:
        raise SameasError(f"{name}: this is a web page with no table in it. Export the data as xlsx or CSV.")
    if (rows := tables.get(str(options.sheet) if len(tables) > 1 else "1")) is None:
        message = f"{name}: this web page has {len(tables)} tables. Choose one by its number with --sheet."
        raise SeveralSheetsError(message, list(tables))
    header = choose_header(rows, options.header_row, name)
    body = (row.cells for row in rows if row.number > header.number)
    return assemble(header.cells, gather_columns(body, len(header.cells), name, len(data)), name)


def _children(node: LexborNode, *tags: str) -> list[LexborNode]:
    return [child for child in node.iter() if child.tag in tags]


def _own_rows(table: LexborNode) -> list[LexborNode]:
    return [row for part in _children(table, "thead", "tbody", "tfoot") for row in _children(part, "tr")]


def _tables(page: LexborHTMLParser) -> Iterator[LexborNode]:
    """A table around a longer one only lays out the page. One inside a longer one is the text of a cell."""
    inside: set[int] = set()
    for table in page.css("table"):
        if table.mem_id not in inside:
            within = table.css("table")
            if len(_own_rows(table)) == max(len(_own_rows(one)) for one in [table, *within]):
                inside.update(one.mem_id for one in within)
                yield table


def _span(cell: LexborNode, attribute: str) -> int:
    given = re.match(r"\s*(\d{1,3})", cell.attributes.get(attribute) or "")
    return max(1, int(given[1])) if given else 1


def _rows(table: LexborNode, name: str, size: int) -> list[Row]:
    """As in a workbook, a merged cell gives its value in its first place."""
    rows, padding = [], limits.padding(name, size)
    covered_until: dict[int, int] = {}
    for number, row in enumerate(_own_rows(table), 1):
        cells: list[str] = []
        for cell in _children(row, "th", "td"):
            while covered_until.get(len(cells), 0) > number:
                cells.append("")
            places = range(len(cells), len(cells) + _span(cell, "colspan"))
            covered_until |= dict.fromkeys(places, number + _span(cell, "rowspan"))
            cells += [" ".join(cell.text().split()), *[""] * (len(places) - 1)]
            limits.check_columns(len(cells), name)
        padding.add(len(cells))
        rows.append(Row(number, cells))
    return rows
