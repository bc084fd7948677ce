"""What holds for any table, in one run and through the updates of a state."""

import tempfile
from itertools import combinations

import numpy as np
import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sameas import Clusterer, Resolver, SameasError
from tests.clustering.tables import with_ids


def examples(count):
    return settings(
        max_examples=count, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


# Few spellings of each kind, so that rows often match and constraints have evidence to overrule.
PEOPLE = ["Ana Reyes", "ANA REYES", "Reyes, Ana", "A. Reyes", "Bo Lindgren", "Bo Lindgrem", "王伟", ""]
PHONES = ["020 7946 0112", "+44 20 7946 0112", "0311 555 8124", "n/a", ""]
DATES = ["1984-03-17", "17/03/1984", "30758", "2 Nov 1979", "31/02/2001", ""]
CODES = ["007", "7", "1e5", "NA", "01234", "=1+1", " 1,50 ", "-0", "٣", "1²", "XR-200", "10.1000/182", "9" * 400]
CELLS = [
    *((pa.string(), st.sampled_from(pool)) for pool in (PEOPLE, PHONES, DATES, CODES)),
    (pa.string(), st.text(max_size=12)),
    (pa.large_string(), st.text("0123456789.,-/ e", max_size=10)),
    (pa.dictionary(pa.int32(), pa.string()), st.sampled_from(PEOPLE)),
    (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    (pa.float64(), st.floats()),
    (pa.bool_(), st.booleans()),
    (pa.date32(), st.dates()),
    (pa.timestamp("us"), st.datetimes()),
    (pa.binary(), st.binary(max_size=4)),
    (pa.list_(pa.string()), st.lists(st.sampled_from(PEOPLE), max_size=2)),
    (pa.struct({"phone": pa.string()}), st.fixed_dictionaries({"phone": st.sampled_from(PHONES)})),
]
HEADERS = ["name", "Name", "id", "cluster", "confidence", "sameas_cluster", "file", "rows", "date", "a.b", "", "名"]


@st.composite
def tables(draw, headers=HEADERS):
    length = draw(st.integers(0, 12))
    columns = {}
    for header in draw(st.lists(st.sampled_from(headers), min_size=1, max_size=4, unique=True)):
        kind, cells = draw(st.sampled_from(CELLS))
        columns[header] = pa.array(draw(st.lists(cells | st.none(), min_size=length, max_size=length)), kind)
    return pa.table(columns)


def assert_untouched(output, data):
    for name in data.column_names:
        assert output[name].type == data[name].type
        assert repr(output[name].to_pylist()) == repr(data[name].to_pylist())  # NaN equals itself, and -0.0 is not 0


@examples(100)
@given(tables())
def test_every_row_comes_out_once_in_order_and_untouched(data):
    result = Clusterer().run(data)
    assert result.table.column_names[: data.num_columns] == data.column_names
    assert_untouched(result.table, data)
    assert result.table.column(-2).to_pylist() == result.clusters.tolist()
    assert list(dict.fromkeys(result.clusters.tolist())) == list(range(1, len(set(result.clusters)) + 1))
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    assert result.merged().column(-3).to_pylist() == np.bincount(result.clusters)[1:].tolist()


@examples(30)
@given(tables(), tables(), st.booleans())
def test_every_left_row_gets_one_answer(left, right, one_to_one):
    matched = Clusterer().match(left, right, one_to_one=one_to_one)
    assert_untouched(matched, left)
    assert all(0 <= confidence <= 1 for confidence in matched.column(left.num_columns + 1).to_pylist())


@examples(25)
@given(tables([header for header in HEADERS if header != "id"]), st.integers(0, 12))
def test_rows_come_back_from_a_state_untouched(data, stored):
    data = with_ids(data)
    with tempfile.TemporaryDirectory() as state:
        Clusterer().run(data.slice(0, stored), state=state)
        assert_untouched(Clusterer().run(data.slice(stored), state=state, add=True).table, data)


IDS = [f"r{number}" for number in range(10)]
ROW = st.fixed_dictionaries(
    {
        "name": st.sampled_from(PEOPLE),
        "phone": st.sampled_from(PHONES),
        "source": st.sampled_from(["", "", "shop", "web"]),
    }
)
ROWS = st.fixed_dictionaries(dict.fromkeys(IDS, ROW))
PAIRS = st.lists(st.sampled_from(list(combinations(IDS, 2))), max_size=4)
OPTIONS = st.fixed_dictionaries(
    {
        "distinct_within": st.sampled_from([None, "source"]),
        "strictness": st.sampled_from([-50, 0, 50]),
        "sampling": st.sampled_from(["auto", "exact", "uniform", "confidence", "screened", "sequential"]),
        "seed": st.integers(0, 9),
    }
)


def as_table(rows):
    return pa.Table.from_pylist([{"id": name} | row for name, row in rows.items()])


def run_and_check(rows, must, cannot, options, run):
    """The run obeys every constraint, or is refused just when no clustering could. Returns the clusters, if any."""
    must, apart = ([pair for pair in pairs if set(pair) <= set(rows)] for pairs in (must, cannot))
    if options["distinct_within"]:
        apart += [(a, b) for a, b in combinations(rows, 2) if rows[a]["source"] == rows[b]["source"] != ""]
    linked = {name: {name} for name in rows}
    for a, b in must:
        linked.update(dict.fromkeys(linked[a] | linked[b], linked[a] | linked[b]))
    try:
        output = run(Clusterer(**options)).table
    except SameasError as error:
        assert "contradict" in str(error)
        assert any(b in linked[a] for a, b in apart)
        return None
    assert output.select(["id", "name", "phone", "source"]).to_pylist() == as_table(rows).to_pylist()
    cluster = dict(zip(rows, output["cluster"].to_pylist(), strict=True))
    assert all(cluster[a] == cluster[b] for a, b in must)
    assert all(cluster[a] != cluster[b] for a, b in apart)
    return cluster


@examples(60)
@given(ROWS, PAIRS, PAIRS, OPTIONS)
def test_constraints_hold(rows, must, cannot, options):
    run_and_check(rows, must, cannot, options, lambda it: it.run(as_table(rows), must_link=must, cannot_link=cannot))


EDITS = st.dictionaries(st.sampled_from([*IDS, "new1", "new2", "new3"]), ROW, min_size=1, max_size=3)
STEPS = st.lists(st.tuples(EDITS, st.sets(st.sampled_from(IDS), max_size=2), st.booleans()), min_size=1, max_size=3)


@examples(40)
@given(ROWS, PAIRS, PAIRS, OPTIONS, STEPS)
def test_constraints_hold_as_rows_are_added_changed_and_removed(rows, must, cannot, options, steps):
    """The pairs are given once, and the state remembers them for as long as their rows are there."""
    with tempfile.TemporaryDirectory() as state:

        def step(after, given_rows, **more):
            return run_and_check(
                after, must, cannot, options, lambda it: it.run(as_table(given_rows), state=state, **more)
            )

        before = step(rows, rows, must_link=must, cannot_link=cannot)
        retired = set()
        for edits, removed, add in steps if before else ():
            after = {name: row for name, row in rows.items() if name not in (edits if add else removed)} | edits
            if clusters := step(after, edits if add else after, add=add):
                assert not retired & set(clusters.values())
                retired |= set(before.values()) - set(clusters.values())
                rows, before = after, clusters
                must, cannot = ([pair for pair in pairs if set(pair) <= set(rows)] for pairs in (must, cannot))


@examples(15)
@given(ROWS, PAIRS, PAIRS, OPTIONS, STEPS)
def test_constraints_hold_through_live_changes(rows, must, cannot, options, steps):
    with tempfile.TemporaryDirectory() as state:
        links = {"must_link": must, "cannot_link": cannot, "state": state}
        if not run_and_check(rows, must, cannot, options, lambda it: it.run(as_table(rows), **links)):
            return
        with Resolver(state) as resolver:
            for edits, removed, _ in steps:
                for name in removed & set(rows):
                    resolver.remove(name)
                    del rows[name]
                must, cannot = ([pair for pair in pairs if set(pair) <= set(rows)] for pairs in (must, cannot))
                for name, row in edits.items():
                    try:
                        resolver.add({"id": name} | row)
                        rows[name] = row
                    except SameasError as error:
                        assert "nothing to compare" in str(error) or "must link" in str(error) and name in sum(must, ())
            cluster = {name: resolver.find(name).cluster for name in rows}
        assert all(cluster[a] == cluster[b] for a, b in must) and all(cluster[a] != cluster[b] for a, b in cannot)
        sourced = [(cluster[name], row["source"]) for name, row in rows.items() if row["source"]]
        assert not options["distinct_within"] or len(set(sourced)) == len(sourced)
