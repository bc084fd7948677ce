"""The aliases that a product catalogue's columns give: a title with its brand, and codes."""

from collections.abc import Iterator

from sameas.kb.sources.tables.cells import MISSING, Cells
from sameas.kb.store.names import BRAND_SOURCE, CODE_SOURCE
from sameas.text.words import fold

_BRAND_COLUMNS = {"brand", "manufacturer"}
_CODE_COLUMNS = {"sku", "model", "mpn", "ean", "upc", "gtin"}
PRODUCT_COLUMNS = _BRAND_COLUMNS | _CODE_COLUMNS

# A shorter code in a text could mean anything, above all if it is only digits.
_SHORTEST_CODE, _SHORTEST_NUMBER = 3, 5


def product_aliases(cells: Cells) -> Iterator[tuple[int, str, str]]:
    """The row, the alias and its source."""
    for column in cells.columns.keys() & _BRAND_COLUMNS:
        titles, brands = cells.texts("name").to_pylist(), cells.texts(column).to_pylist()
        for row, (title, brand) in enumerate(zip(titles, brands, strict=True)):
            if title and brand.lower() not in MISSING and f" {fold(brand)} " not in f" {fold(title)} ":
                yield row, f"{brand} {title}", BRAND_SOURCE
    for column in cells.columns.keys() & _CODE_COLUMNS:
        for row, code in enumerate(cells.texts(column).to_pylist()):
            if code.lower() not in MISSING and len(code) >= (_SHORTEST_NUMBER if code.isdigit() else _SHORTEST_CODE):
                yield row, code, CODE_SOURCE
