import pyarrow as pa
import pytest

from sameas import Clusterer
from sameas.text.figures.units import in_small_units


@pytest.mark.parametrize(
    ("text", "converted"),
    [
        *(("1 TB", "1000 gb"), ("0,5l", "500 ml"), ("75cl", "750 ml"), ("(1.25 Litres)", "(1250 ml)")),
        *(("10KG", "10000 g"), ("1.5m", "1500 mm"), ("150 cm", "1500 mm"), ("2 Metres", "2000 mm")),
    ],
)
def test_an_amount_is_brought_to_the_small_unit(text, converted):
    assert in_small_units(f"a {text} b") == f"a {converted} b"


@pytest.mark.parametrize(
    "text", ["WD-2TB", "X5L", "f/4L", "1/2 kg", "1,000 kg", "2 lámparas", "4 L-shaped", "2 lİter", "3M tape", "i5 520m"]
)
def test_codes_fractions_and_other_words_stay(text):
    assert in_small_units(text) == text


def test_products_meet_in_any_unit_and_other_sizes_stay_apart():
    sizes = {
        "Seagate BarraCuda internal hard drive": ["1 TB", "1000GB", "500GB", "2 TB"],
        "Evian still water": ["1.5 L", "1500ml", "2.5 L", "5 L"],
        "Lavazza Oro ground coffee": ["0.5 kg", "500g", "250g", "5 kg"],
        "Belkin braided HDMI cable": ["1.5 m", "150cm", "50 cm", "5m"],
    }
    table = pa.table({"product": [f"{name} {size}" for name, listed in sizes.items() for size in listed]})
    assert Clusterer().run(table).clusters.tolist() == [1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9, 10, 10, 11, 12]
