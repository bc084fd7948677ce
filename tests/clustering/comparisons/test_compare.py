import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, Jaro

from benchmarks.clustering.people import people
from sameas.clustering.columns.fields import Column
from sameas.clustering.columns.kinds.registry import KINDS
from sameas.clustering.columns.recognition import recognise
from sameas.clustering.comparisons.edits import FAR, edit_distance, jaro
from sameas.clustering.comparisons.levels import STEPS
from sameas.clustering.comparisons.registry import COMPARISONS
from sameas.clustering.comparisons.whole_rows import OVERLAP_STEPS, WHOLE_ROW_COMPARISONS
from sameas.clustering.domains.records.encoding.encoder import encode
from sameas.clustering.domains.records.pairs import compare_pairs


def encoded(columns, kinds):
    columns = [Column((str(place),), pa.array(cells)) for place, cells in enumerate(columns)]
    fields = [
        column.read_as(KINDS[kind] if kind else recognise(column.sample, ""))
        for column, kind in zip(columns, kinds, strict=True)
    ]
    return encode(fields, np.arange(len(fields[0].value_of_row)))


def outcomes(columns, kinds):
    records, record_of_row = encoded(columns, kinds)
    return compare_pairs(records, record_of_row[:1], record_of_row[1:2]).outcomes[0]


def level_of(kind, *cells):
    """Of the first two cells."""
    return KINDS[kind].comparison.levels[outcomes([list(cells)], [kind])[0] // STEPS].name


def whole_row_levels(*texts):
    found = outcomes([list(texts)], ["text"])[1:] // STEPS
    return {each.name: each.levels[level].name for each, level in zip(WHOLE_ROW_COMPARISONS, found, strict=True)}


@settings(derandomize=True, max_examples=2_000, deadline=None)
@given(st.text("abcd", min_size=1, max_size=9), st.text("abcd", min_size=1, max_size=9))
def test_jaro_equals_the_library(a, b):
    letters = np.array([ord(letter) for letter in a + b], np.uint32)
    assert jaro(letters, 0, len(a), len(a), len(letters)) == pytest.approx(Jaro.similarity(a, b))


@settings(derandomize=True, max_examples=2_000, deadline=None)
@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_edit_distance_equals_the_library(a, b):
    letters = np.array([ord(letter) for letter in a + b], np.uint32)
    assert edit_distance(letters, 0, len(a), len(a), len(letters)) == min(OSA.distance(a, b), FAR)


@pytest.mark.parametrize(
    ("kind", "first", "second", "level"),
    [
        ("name", "José O’Neil", "JOSE ONEIL", "same"),
        ("name", "Za&#239;ane", "Zaïane", "same"),
        ("name", "Smith, Jonathan", "Jonathon Smith", "nearly the same"),
        ("name", "J. Smith", "Jane Smith", "fits an initial"),
        ("name", "Мария Иванова", "Марья Иванова", "nearly the same"),
        ("name", "東京大学", "東京大学病院", "one leaves a little out"),
        ("name", "Reyes", "Ana Lucia Reyes", "one leaves a lot out"),
        ("name", "Reyes", "Okafor", "different"),
        ("name", "Reyes", "n/a", "missing"),
        ("name", "", "", "missing"),
        ("name", "Rain Jacket Red M", "Rain Jacket Red XL", "alike but for a number"),
        ("name", "Rain Jacket Grey", "Rain Jacket Gray", "the same words"),
        ("name", "Norvik One Mini", "Norvik One Mini 2", "one leaves a number out"),
        ("surname", "Rhoads", "Rhodes", "spelt somewhat alike"),
        ("given_name", "Mario", "Maria", "spelt alike, but another word"),
        ("person", "Peggy Smith", "Margaret Smith", "abbreviated"),
        ("person", "KOWALCZYK, Marta", "Dr. Marta Kowalczyk", "same"),
        ("person", "J. Smith", "J Smith", "fits an initial"),
        ("person", "Carol Marwick", "Dennis Marwick", "another given name"),
        ("person", "Marwick, Carol", "Dennis Marwick", "another given name"),
        ("person", "Nicholas Orrell, Jr.", "Orrell Sr, Nicholas", "another suffix or title"),
        ("person", "Nicholas Orrell Junior", "Nicholas Orrell Jr", "same"),
        ("person", "Nicholas Orrell, 3rd", "Nicholas Orrell III", "same"),
        ("person", "Nicholas Orrell, MBA", "Nicholas Orrell", "one leaves a little out"),
        ("person", "Santos, Junior", "Junior Santos", "same"),
        ("person", "Mr J. Smith", "Mrs J. Smith", "another suffix or title"),
        ("suffix", "Jr.", "Junior", "same"),
        ("suffix", "Jr", "PhD", "missing"),
        ("sex", "weiblich", "F", "same"),
        ("sex", "male", "female", "different"),
        ("organisation", "Norvik Marine Limited", "NORVIK MARINE LTD.", "same"),
        ("organisation", "Norvik Marine S.A.", "Norvik Marine", "one leaves the legal form out"),
        ("organisation", "Norvik Marine GmbH", "Norvik Marine Ltd", "alike but for the legal form"),
        ("organisation", "Norvik Marine Finance", "Norvik Marine", "one leaves a little out"),
        ("organisation", "NMS Ltd", "Norvik Marine & Salvage Ltd", "one is the other's initials"),
        ("address", "12 Mount Pleasant Road", "12 Mt Pleasant Rd", "abbreviated"),
        ("address", "4 Hill Crest", "4 Hillcrest", "the same words"),
        ("text", "Tides, Part II", "Tides, part 2", "the same words"),
        ("text", "Tides, Part I", "Tides, Part II", "alike but for a number"),
        ("text", "Router 20", "Router 200", "alike but for a number"),
        ("edition", "Third", "3rd ed.", "same"),
        ("key", "10.1000/ABC", "https://doi.org/10.1000/abc", "same"),
        ("key", "10.1000/a(21)3 [doi]", "https://dx.doi.org/10.1000/a%2821%293", "same"),
        ("coordinate", "40.64301", "40.64342", "nearly the same"),
        ("coordinate", "40.64301", "40.96214", "different"),
        ("phone", "+44 20 7946 0112", "020 7946 0112 ext. 4", "same"),
        ("phone", "2079460112.0", "020 7946 0112", "same"),
        ("phone", "2079460112.0", "2079481377.0", "different"),
        ("phone", "555-0142", "(312) 555-0142", "one leaves a little out"),
        ("email", "Ana@Example.com", "ana@example.com ", "same"),
        ("date", "1984-03-17", "17 March 1984", "same"),
        ("date", "1984-03-17", "1984-03-11", "nearly the same"),
        ("date", "1984-03-17", "1994-03-17", "one digit of the year differs"),
        ("date", "1992-04-11", "1992-11-04", "day and month change places"),
        ("event_time", "2024-03-01 14:05:00", "3/1/2024 2:05 PM", "same"),
        ("event_time", "2024-03-01T09:15:02Z", "2024-03-01T09:15:40Z", "another time of that day"),
        ("event_time", "2024-03-01 00:00:00", "2024-03-01", "same"),
        ("year", "1990.", "(1991)", "one year apart"),
        ("identifier", "2004", "2008", "partly alike"),
        ("identifier", "01234", "1234.0", "same"),
        ("identifier", "315094", "315096", "close in a series"),
        ("identifier", "XR-200", "XR-300", "alike but for a number"),
        ("number", "$1,200.50", "1200.5", "same"),
        ("number", "99.0", "100.0", "within 2%"),
        ("number", "-5.0", "5.0", "different"),
    ],
)
def test_levels(kind, first, second, level):
    assert level_of(kind, first, second) == level


@pytest.mark.parametrize(
    ("kind", "first", "second", "slip", "swap"),
    [
        ("region", "AL", "MI", "different", "another usual value"),
        ("website", "bolton.org", "boston.org", "nearly the same", "another usual value"),
        ("city", "Bolton", "Boston", "nearly the same", "spelt alike, but another word"),
        ("postcode", "45402", "45902", "nearly the same", "spelt alike, but another usual value"),
        (
            "name",
            "Corvo Linen Summer Shirt",
            "Corvo Denim Summer Shirt",
            "alike but for a rare word",
            "alike but for a swapped word",
        ),
    ],
)
def test_a_difference_is_a_swap_if_both_sides_are_usual_and_else_a_slip(kind, first, second, slip, swap):
    others = [f"filler{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    assert level_of(kind, first, second, first, first, *others) == slip
    assert level_of(kind, first, second, first, first, second, second, *others) == swap


@pytest.mark.parametrize(
    ("first", "second", "level"),
    [
        ("https://www.Norvik.example/", "norvik.example", "same"),
        ("example.com", "example.com/about", "one leaves the page out"),
        ("example.com/shop", "example.com/shop/hats", "one leaves the page out"),
        ("example.com/item?id=7", "example.com/item?id=7&from=mail", "one leaves the page out"),
        ("shop.example.com/a", "shop.example.com/b", "another page of one site"),
        ("example.com/item/1", "example.com/item/12", "another page of one site"),
        ("m.example.com/norvik", "example.com/corvo", "another page of one site"),
        ("shop.example.com", "example.com/about", "another subdomain"),
        ("shop.example.co.uk", "blog.example.co.uk", "another subdomain"),
        ("example.com", "example.org", "another ending"),
        ("example.co.uk", "shop.example.com/about", "another ending"),
        ("example.com", "exmaple.com", "nearly the same"),
        ("example.com", "example com", "nearly the same"),
        ("norvik.co.uk", "corvo.co.uk", "different"),
        ("shop.abc.de", "shop.xyz.de", "different"),
        ("abc.com", "abd.com", "different"),
        ("school41.org", "school42.org", "different"),
        ("norvik.com/about", "corvo.com/about", "different"),
        ("see letter", "x", "different"),
        ("example.com", "n/a", "missing"),
    ],
)
def test_levels_of_websites(first, second, level):
    assert level_of("website", first, second) == level_of("website", second, first) == level


def test_every_comparison_of_a_kind_is_registered():
    assert {kind.comparison for kind in KINDS.values()} == set(COMPARISONS)


def test_swapped_columns_are_noticed():
    found = outcomes([["Wei", "Chen"], ["Chen", "Wei"]], ["name"] * 2)
    assert [KINDS["name"].comparison.levels[outcome // STEPS].name for outcome in found[:2]] == [
        "in another column"
    ] * 2
    assert found[-1] == OVERLAP_STEPS


def test_a_code_is_found_however_it_is_hyphenated():
    assert whole_row_levels("Player DVP-NC800/S", "Silver changer DVPNC800S")["codes"] == "same"


@pytest.mark.parametrize(
    ("other", "level"),
    [
        ("Stick, 64 Go, schwarz", "same"),
        ("Stick 64GB red", "some differ"),
        ("Stick 128 GB", "different"),
        ("Stick 64", "missing"),
    ],
)
def test_amounts_are_compared_unit_by_unit(other, level):
    assert whole_row_levels("Black stick 64GB", other)["quantities"] == level


def test_a_rare_value_is_a_higher_step_than_a_common_one():
    common = ["Smith"] * 200
    assert outcomes([["Quill", "Quill", *common]], ["name"])[0] > outcomes([common], ["name"])[0]


@pytest.fixture(scope="module")
def some_pairs():
    data, person = people(300)
    records, record_of_row = encoded([column.to_pylist() for column in data.columns], [None] * data.num_columns)
    ordered = record_of_row[np.argsort(person)]
    return records, ordered[:-1], ordered[1:]


def test_outcomes_are_symmetric(some_pairs):
    records, first, second = some_pairs
    assert (compare_pairs(records, first, second).outcomes == compare_pairs(records, second, first).outcomes).all()


def test_whole_row_overlap_equals_its_formula(some_pairs):
    records, first, second = some_pairs
    words = [set(row) for row in np.split(records.row_words, records.row_start[1:-1])]

    def rarity(some):
        return sum(np.log((len(words) + 100) / sum(word in row for row in words)) for word in some)

    expected = []
    for a, b in zip(first, second, strict=True):
        shared, one, other = rarity(words[a] & words[b]), rarity(words[a]), rarity(words[b])
        expected.append(np.sqrt(shared / np.sqrt(one * other) * shared / min(one, other)))
    found = compare_pairs(records, first, second).outcomes[:, -1] / OVERLAP_STEPS
    assert max(expected) > 0.9
    assert found == pytest.approx(expected, abs=0.51 / OVERLAP_STEPS)
