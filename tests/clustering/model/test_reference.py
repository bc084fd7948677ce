"""What `match` learns from the list's own rows."""

import pyarrow as pa

from sameas import Clusterer
from tests.clustering.tables import strangers, table


def contacts(people, homes):
    names = [f"{row['first']} {row['last']}" for row in people.to_pylist()]
    return pa.table({"name": names, "address": [f"{row['street']}, {row['town']}" for row in homes.to_pylist()]})


PEOPLE = strangers(1200)
PEOPLE = PEOPLE.take([at for at, row in enumerate(PEOPLE.to_pylist()) if all(row.values())])
LISTED = contacts(PEOPLE[:400], PEOPLE[:400])
KNOWN, ELSEWHERE = LISTED[:150], contacts(PEOPLE[200:208], PEOPLE[400:408])


def test_a_name_alone_is_no_match_in_a_list_that_has_namesakes():
    namesakes = contacts(PEOPLE[300:320], PEOPLE[420:440])
    left = pa.concat_tables([KNOWN, ELSEWHERE])
    assert Clusterer().match(left, LISTED)["match"][150:].null_count < 8
    matches = Clusterer().match(left, pa.concat_tables([LISTED, namesakes]))["match"].to_pylist()
    assert matches == [*range(1, 151), *[None] * 8]


def test_duplicates_in_the_list_cost_no_matches():
    moved = PEOPLE.set_column(PEOPLE.column_names.index("street"), "street", PEOPLE["street"][::-1])
    left, right = pa.concat_tables([PEOPLE[:140], moved[140:150]]), [PEOPLE[:400], PEOPLE[250:390], moved[390:400]]
    assert Clusterer().match(left, pa.concat_tables(right))["match"].to_pylist() == list(range(1, 151))


def test_no_match_is_given_that_is_likelier_wrong_than_right():
    kinds = ["Football", "Rugby", "Hockey", "Cricket", "Netball", "Chess"]
    places = ["Northern", "Southern", "Coastal", "Valley", "Island", "Border", "Lakeside", "Highland"]
    right = table("name", *(f"{place} {kind} League" for place in places for kind in kinds))
    left = [name.upper() for name in right["name"].to_pylist()[::2]]
    left += [f"{place} Amateur League" for place in places] + [f"{kind} League" for kind in kinds]
    rows = Clusterer().match(table("name", *left), right).to_pylist()
    assert [bool(row["match"]) for row in rows] == [True] * 24 + [False] * 14
    assert all(row["confidence"] >= 0.5 for row in rows if row["match"])
