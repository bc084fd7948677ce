"""One entity, written in two scripts or laid out in other columns."""

import pyarrow as pa
import pytest
from faker import Faker

from sameas import Clusterer
from sameas.text.cells import fold_cells
from sameas.text.scripts import in_one_script
from tests.clustering.tables import merged


def forms(*cells):
    return in_one_script(fold_cells(list(cells)), [1] * len(cells))


@pytest.mark.parametrize(
    ("native", "latin"),
    [
        ("Васильев Андрей", "Vasilev Andrei"),
        ("Щукин Фёдор", "Shchukin Fedor"),
        ("Νίκος Παπαδόπουλος", "Nikos Papadopoulos"),
        ("Ευάγγελος Χατζής", "Evangelos Chatzis"),
        ("陈秀华", "Chen Xiuhua"),
        ("王建安", "Wang Jian An"),
        ("محمد الحسن", "Mohammed Al-Hasan"),
        ("فاطمة خليل", "Fatima Khaleel"),
        ("يوسف إبراهيم", "Youssef Ibrahim"),
        ("عُمَر", "Omar"),
        ("١٢ ３４ ५६", "12 34 56"),
    ],
)
def test_a_name_meets_its_latin_spelling(native, latin):
    assert len(set(forms(native, latin))) == 1


@pytest.mark.parametrize(
    "cells",
    [
        ("محمود", "Mohamed"),
        ("محمد", "Mahmoud"),
        ("حسن", "Hussein"),
        ("5 μg", "5 mg"),
        ("王英", "王颖"),
        ("東京の店", "dong jing"),
    ],
)
def test_other_names_stay_other(cells):
    assert len(set(forms(*cells))) == 2


PEOPLE = [
    ("Alejandra", "Caldwell", "746 Taylor Road", "Leeds", "72135"),
    ("Russell", "Scott", "1616 Randolph Street", "Otley", "72138"),
    ("Randall", "Lucas", "399 Espinoza Road", "Whitby", "71967"),
    ("Patricia", "Miller", "3462 Welch Road", "Cardiff", "80908"),
    ("James", "Crosby", "2312 Shea Road", "Leeds", "41190"),
    ("Paige", "Brown", "1891 Melton Road", "York", "27096"),
]
TYPED = [
    ("Caldwel, Alejandra", "746 Taylor Rd, Leeds 72135"),
    ("Russell Scott", "1616 Randolph St, Otley 72138"),
    ("Luas, Randall", "399 Espinoza Road, Whitby 71967"),
    ("Steven Brown", "1891 Melton Road, York 27096"),
]


def table(header, rows):
    return pa.table(list(zip(*rows, strict=True)), header.split(","))


@pytest.mark.parametrize("whole", ["mailing", "address"])
def test_a_whole_name_and_address_meet_their_parts(whole, tmp_path):
    left, right = table(f"contact,{whole}", TYPED), table("first,last,address,city,zip", PEOPLE)
    right = right.select(["last", "first", "address", "city", "zip"])
    assert Clusterer().match(left, right)["match"].to_pylist() == [1, 2, 3, None]
    result = Clusterer().run([left, right])
    assert ("contact", "first + last") in result.found.columns
    result.save_model(path := tmp_path / "model.json")
    assert Clusterer(path).run([left, right]).clusters.tolist() == result.clusters.tolist()
    assert len(result.merged()) == len(PEOPLE) + 1


def test_a_town_that_the_other_file_lacks_is_no_part_of_its_streets():
    left = table("contact,street", [(name, address.partition(",")[0]) for name, address in TYPED])
    columns = Clusterer().run([left, table("first,last,address,city,zip", PEOPLE)]).found.columns
    assert ("street", "address") in columns and ("city",) in columns


def test_many_relatives_do_not_make_given_names_seem_noisy():
    faker = Faker()
    faker.seed_instance(0)
    homes = [(faker.unique.last_name(), faker.street_address(), faker.city()) for _ in range(300)]
    names = [(faker.first_name_female(), faker.first_name_male()) for _ in homes]
    rows = [
        [(f"{given} {last}", f"{street}, {city}") for given in both]
        for both, (last, street, city) in zip(names, homes, strict=True)
    ]
    left = table("name,address", [pair[number % 3 == 0] for number, pair in enumerate(rows)])
    matches = Clusterer().match(left, table("name,address", [pair[0] for pair in rows]))["match"].to_pylist()
    assert sum(map(bool, matches[::3])) <= 3 and all(matches[1::3])


def test_only_the_missing_parts_of_one_name_are_joined():
    left = table("name,mailing", TYPED)
    spouses = table(
        "first,last,spouse_first_name", [(*row[:2], other[0]) for row, other in zip(PEOPLE, PEOPLE[::-1], strict=True)]
    )
    assert ("name", "first + last") in Clusterer().run([left, spouses]).found.columns
    redundant = table("first,last,name", [(*row[:2], " ".join(row[:2])) for row in PEOPLE])
    assert ("name",) in Clusterer().run([left, redundant]).found.columns


def test_han_numerals_become_digits_only_in_a_column_that_has_both():
    dates = fold_cells(["昭和廿八年四月", "昭和28年4月", "昭和二八年 4月", "昭和二十八年四月", "昭和十八年四月"])
    *same, other = in_one_script(dates, [1] * 5)
    assert len(set(same)) == 1 and other not in same
    assert in_one_script(names := fold_cells(["山田一郎", "三井"]), [1, 1]) == names


def test_a_model_number_in_a_title_meets_a_catalogues_columns():
    titles = [
        "Sony WH-1000XM5 Wireless Noise Cancelling Headphones - Black",
        "Bosch Serie 6 SMS6ZCI00G freestanding dishwasher",
        "Makita 18V cordless drill DHP 482 Z body only",
        "Canon EOS R50 mirrorless camera",
    ]
    offers = pa.table({"title": titles})
    catalogue = pa.table(
        {
            "brand": ["Sony", "Sony", "Bosch", "Bosch", "Makita", "Canon"],
            "model": ["WH-1000XM4", "WH-1000XM5", "SMS4HCI40G", "SMS6ZCI00G", "DHP482Z", "EOS R5"],
            "name": [*["Wireless headphones"] * 2, *["Dishwasher"] * 2, "Combi drill", "Mirrorless camera"],
        }
    )
    assert Clusterer().match(offers, catalogue)["match"].to_pylist() == [2, 4, 5, None]


def test_names_that_differ_only_by_a_space_meet():
    names = ["Wal-Mart", "Walmart", "Exxon Mobil", "ExxonMobil", "Pay Pal", "PayPal", "Boeing", "Intel", "Target"]
    assert merged(pa.table({"name": names})) == [[0, 1], [2, 3], [4, 5]]


def test_lone_columns_of_names_are_paired_though_they_share_no_word():
    paid = pa.table({"vendor": ["Wal-Mart", "Exxon Mobil", "Acme"]})
    listed = pa.table({"name": ["Boeing", "Walmart", "Intel", "ExxonMobil"]})
    assert Clusterer().match(paid, listed)["match_name"].to_pylist() == ["Walmart", "ExxonMobil", None]


def test_a_sign_in_a_name_tells_things_apart():
    assert merged(pa.table({"name": ["C", "C++", "C#", "Java", "Python", "python", "F#", "Go"]})) == [[4, 5]]
    phones = [f"Samsung Galaxy {model} 128GB" for model in ("S24", "S24+", "S24 Plus", "S24 Ultra")]
    assert merged(pa.table({"title": [*phones, "Apple iPhone 15 128GB", "Google Pixel 8 128GB"]})) == [[1, 2]]
