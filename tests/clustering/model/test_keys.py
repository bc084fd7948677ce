from itertools import product

from stdnum import ean

from tests.clustering.tables import merged, table

TOOLS = list(product(["Bosch", "Makita", "Hilti", "Ryobi"], ["Drill", "Grinder", "Jigsaw", "Sander", "Router"]))
CODES = [code + ean.calc_check_digit(code) for code in (f"40{at * 7919 % 1000:03}{at * 104729:07}" for at in range(20))]
ROWS = [
    f"{brand} {tool} {tool[:2]}-{101 + 37 * at}|{brand}|{CODES[at]}|{50 + 13 * at}.9"
    for at, (brand, tool) in enumerate(TOOLS)
]


def test_an_equal_bar_code_joins_offers_in_a_table_that_has_hardly_any_duplicates():
    offers = [f"Drill Bosch DR101 new boxed||{CODES[0]}|57.5", f"Jigsaw Makita JI360 with case||{CODES[7]}|150"]
    assert merged(table("product|brand|ean|price", *ROWS, *offers)) == [[0, 20], [7, 21]]


def test_a_short_key_of_the_users_joins_nothing():
    assert merged(table("product|brand|ean|price", *ROWS), key="brand", ignore="ean") == []
