"""The names that a table's further columns give: a title with its brand, and codes."""

from sameas.text.words import fold

BRAND_SOURCE, CODE_SOURCE = "product titles", "product codes"
"""Sources of aliases."""

BRAND_COLUMNS = ("brand", "manufacturer")
CODE_COLUMNS = ("sku", "model", "mpn", "ean", "upc", "gtin")

_SHORTEST_CODE, _SHORTEST_NUMBER = 3, 5


def branded(title: str, brand: str) -> str | None:
    """The title after its brand, unless it has the brand already."""
    return None if f" {fold(brand)} " in f" {fold(title)} " else f"{brand} {title}"


def is_code(cell: str) -> bool:
    """Whether a text that has it would mean the product. A few digits may be anything."""
    return len(cell) >= (_SHORTEST_NUMBER if cell.isdigit() else _SHORTEST_CODE)
