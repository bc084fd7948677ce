"""What `match` learns from the list's own rows."""

from dataclasses import replace
from random import Random

import numpy as np
import pyarrow as pa

from benchmarks.clustering.tables.generators import GENERATORS
from sameas import Clusterer
from sameas.clustering.columns.entities import Entity
from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domains.records.reference import calibrated, neighbours_in_list
from sameas.clustering.model.learning import learn
from tests.clustering.tables import strangers, table


def contacts(people, homes):
    names = [f"{row['first']} {row['last']}" for row in people.to_pylist()]
    return pa.table({"name": names, "address": [f"{row['street']}, {row['town']}" for row in homes.to_pylist()]})


PEOPLE = strangers(1200)
PEOPLE = PEOPLE.take([at for at, row in enumerate(PEOPLE.to_pylist()) if all(row.values())])
LISTED = contacts(PEOPLE[:400], PEOPLE[:400])
KNOWN, ELSEWHERE = LISTED[:150], contacts(PEOPLE[200:208], PEOPLE[400:408])


def test_a_name_alone_is_no_match_in_a_list_that_has_namesakes(monkeypatch):
    monkeypatch.setattr("sameas.clustering.model.learning._OFFSET", 2.5)  # so that a name alone would be enough
    namesakes = contacts(PEOPLE[300:320], PEOPLE[420:440])
    left = pa.concat_tables([KNOWN, ELSEWHERE])
    assert Clusterer().match(left, LISTED)["match"][150:].null_count < 8
    matches = Clusterer().match(left, pa.concat_tables([LISTED, namesakes]))["match"].to_pylist()
    assert matches == [*range(1, 151), *[None] * 8]


def test_duplicates_in_the_list_cost_no_matches():
    moved = PEOPLE.set_column(PEOPLE.column_names.index("street"), "street", PEOPLE["street"][::-1])
    left, right = pa.concat_tables([PEOPLE[:140], moved[140:150]]), [PEOPLE[:400], PEOPLE[250:390], moved[390:400]]
    assert Clusterer().match(left, pa.concat_tables(right))["match"].to_pylist() == list(range(1, 151))


def test_a_vague_row_does_not_share_the_match_of_one_of_its_rivals():
    right = table("name", *(f"{town} Chess Club" for town in ("Alnwick", "Bexley", "Corby", "Dover", "Epsom")))
    left = pa.concat_tables([right, table("name", "Chess Club", "ALNWICK CHESS CLUB")])
    assert Clusterer(strictness=-3).match(left, right)["match"].to_pylist() == [1, 2, 3, 4, 5, None, 1]


def test_names_that_are_nearer_than_the_lists_own_are_matched():
    names = [f"{row['last']} {row['town']} Hall" for row in PEOPLE.to_pylist()]
    left = table(
        "name", *(name.replace("Hall", new) for name, new in zip(names, ["Events Centre", "Arena"] * 40, strict=False))
    )
    right = table("name", *names)
    domain = Clusterer().options.domain([left, right])
    problem = domain.encode(replace(Constraints.none(len(domain)), source=(np.arange(len(domain)) >= 80) * 1)).problem
    learnt, pairs = learn(problem.observed(Entity.THING)), problem.neighbouring_pairs()
    is_listed = problem.per_record(np.arange(len(domain))) >= 80
    own = problem.compare(problem.record_of_row[:80], problem.record_of_row[80:160])
    wary = replace(learnt, prior=learnt.prior - np.quantile(own.scores(learnt.scorer()), 0.9))
    asked, within = neighbours_in_list(problem, is_listed)
    bolder = calibrated(wary, (pairs, np.flatnonzero(~is_listed)), (within, asked), problem.count)
    assert np.mean(own.scores(bolder.scorer()) > 0) > 0.8


def test_many_noisy_rows_find_the_one_listed_row_of_their_entity():
    made = GENERATORS["citations"](Random(2), 600)
    data, gold = pa.table(made.columns), np.array(made.gold)
    data = data.drop_columns([made.source] if made.source else [])
    is_first = np.isin(np.arange(len(gold)), np.unique(gold, return_index=True)[1])
    matches = Clusterer().match(data.filter(~is_first), data.filter(is_first))["match"].to_pylist()
    is_right = [gold[is_first][match - 1] == own for match, own in zip(matches, gold[~is_first], strict=True) if match]
    assert np.mean(is_right) > 0.9 and np.sum(is_right) > 0.8 * len(matches)


def test_a_list_that_is_full_of_duplicates_is_still_matched():
    made = GENERATORS["recurring_organisations"](Random(2), 600)
    data, gold = pa.table(made.columns), np.array(made.gold)
    is_first = np.isin(np.arange(len(gold)), np.unique(gold, return_index=True)[1]) & (np.bincount(gold)[gold] > 1)
    matches = Clusterer().match(data.filter(is_first), data.filter(~is_first))["match"].to_pylist()
    is_right = [gold[~is_first][match - 1] == own for match, own in zip(matches, gold[is_first], strict=True) if match]
    assert np.mean(is_right) > 0.9 and np.sum(is_right) > 0.95 * len(matches)


def test_strangers_do_not_lower_the_bar():
    names = [f"{row['last']} {row['town']} Hall" for row in PEOPLE.to_pylist()]
    names = list(dict.fromkeys(names))
    assert Clusterer().match(table("name", *names[:150]), table("name", *names[150:]))["match"].null_count >= 145


def test_no_match_is_given_that_is_likelier_wrong_than_right():
    kinds = ["Football", "Rugby", "Hockey", "Cricket", "Netball", "Chess"]
    places = ["Northern", "Southern", "Coastal", "Valley", "Island", "Border", "Lakeside", "Highland"]
    right = table("name", *(f"{place} {kind} League" for place in places for kind in kinds))
    left = [name.upper() for name in right["name"].to_pylist()[::2]]
    left += [f"{place} Amateur League" for place in places] + [f"{kind} League" for kind in kinds]
    rows = Clusterer().match(table("name", *left), right).to_pylist()
    assert [bool(row["match"]) for row in rows] == [True] * 24 + [False] * 14
    assert all(row["confidence"] >= 0.5 for row in rows if row["match"])
