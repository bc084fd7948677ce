import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from sameas import Clusterer
from sameas.clustering.constraints.decisions import Decision, Decisions
from sameas.clustering.model.teaching import teaching_value

WORDS = ["".join(np.random.default_rng(n).choice(list("abcdefghiklmnoprstu"), 8)) for n in range(400)]


@pytest.fixture(scope="module")
def table():
    """Pairs of rows: the first 20 differ in `flat`, the next one in `shop`, and the last 20 only in their notes."""
    lines = []
    for n in range(41):
        name, flat, shop, *others = WORDS[7 * n : 7 * n + 7]
        lines += [
            (name, flat, shop, others[0]),
            (name, others[1] if n < 20 else flat, others[2] if n == 20 else shop, others[3]),
        ]
    columns = dict(zip(("name", "flat", "shop", "note"), zip(*lines, strict=True), strict=True))
    return pa.table({"id": list(map(str, range(len(lines))))} | columns)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Under which the first 21 pairs are narrowly matches."""
    weights = {"name": (4, -6), "flat": (2, -2), "shop": (2, -2), "note": (0, 0)}
    fields = [
        {"columns": [name], "kind": "name", "weights": {"same": same, "different": different}}
        for name, (same, different) in weights.items()
    ]
    path = tmp_path_factory.mktemp("teaching") / "model.json"
    path.write_text(json.dumps({"format": "sameas cluster model", "version": 2, "prior": -3.5, "fields": fields}))
    return path


def test_a_doubt_that_many_pairs_share_teaches_the_most(table, model):
    result = Clusterer(model).run(table)
    common, lone, sure = teaching_value(result.found.fitted, result.confidence)[[0, 40, 60]]
    assert result.explain(0, 1).score == result.explain(40, 41).score
    assert common > lone > sure


def test_a_lesson_reaches_the_pairs_that_are_like_it_and_no_others(table, model):
    before = Clusterer(model).run(table)
    made = [Decision("split", [str(row)], [str(row + 1)]) for row in range(0, 20, 2)]
    decisions = replace(Decisions.about(before.found.rows), made=made)
    after = Clusterer(model).fit(table, decisions).run(table)
    joined = [result.clusters[::2] == result.clusters[1::2] for result in (before, after)]
    assert joined[0].all() and not joined[1][:20].any() and joined[1][21:].all()


def test_constraints_on_copies_leave_them_one_record(table, model):
    copies = pa.concat_tables([table.drop_columns("id")] * 2)
    result = Clusterer(model).run(copies, must_link=[("1", "83")], cannot_link=[("1", "2"), ("1", "84"), ("5", "87")])
    assert result.found.fitted.problem.count == len(table) + 1
    assert [result.explain(1, other).joined for other in (83, 2, 84)] == [True, False, False]
    assert not result.explain(5, 87).joined
