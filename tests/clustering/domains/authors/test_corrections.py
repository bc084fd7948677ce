import numpy as np
import pytest

from sameas import AuthorClusterer, SameasError
from tests.clustering.domains.authors.libraries import laboratories, table_of

TEAM, OTHERS = "Ingrid Sorensen; Tomas Quiroga", "Joris Velde; Adaeze Nwosu"


def papers(*authors):
    rows = [(f"m{n}", name, team, f"Survey r{n}") for n, (name, team) in enumerate(authors)]
    return table_of("id name coauthors title", *rows)


def test_a_must_link_joins_whole_people_whatever_their_names():
    table = papers(*[("Bill Vasquith", TEAM)] * 2, *[("William Ode", TEAM)] * 2)
    result = AuthorClusterer().run(table, must_link=[("m0", "m3")])
    assert result.clusters.tolist() == [1] * 4
    assert "people are the same" in result.explain("m1", "m2").reason
    assert result.merged()["ids"].to_pylist() == ["m0 | m1 | m2 | m3"]


def test_a_cannot_link_splits_a_person_where_the_evidence_is_weakest():
    table = papers(*[("Ottoline Vasquith", team) for team in (TEAM, OTHERS) * 3])
    assert AuthorClusterer().run(table).clusters.tolist() == [1] * 6
    result = AuthorClusterer().run(table, cannot_link=[("m0", "m1")])
    assert result.clusters.tolist() == [1, 2] * 3
    assert "are not the same" in result.explain("m2", "m3").reason


def test_both_move_one_mention():
    table = papers(*[("Wei Wang", TEAM)] * 3, ("Wei Wang", "Tomas Quiroga"), *[("Wei Wang", OTHERS)] * 2)
    assert AuthorClusterer().run(table).clusters.tolist() == [1, 1, 1, 1, 2, 2]
    result = AuthorClusterer().run(table, must_link=[("m3", "m4")], cannot_link=[("m3", "m0")])
    assert result.clusters.tolist() == [1, 1, 1, 2, 2, 2]


def test_pairs_outrank_orcids():
    one, other = "0000-0002-1825-0097", "0000-0001-5109-3700"
    table = table_of("id name orcid", ("a", "Mina Park", one), ("b", "Mina Park", one), ("c", "Mina Park", other))
    assert AuthorClusterer().run(table, must_link=[("b", "c")], cannot_link=[("a", "b")]).clusters.tolist() == [1, 2, 2]


def test_contradictions_and_unknown_ids_are_refused():
    table = papers(*[("Wei Wang", TEAM)] * 5)
    with pytest.raises(SameasError, match="m2 = m3 = m4"):
        AuthorClusterer().run(table, must_link=[("m2", "m3"), ("m3", "m4")], cannot_link=[("m2", "m4")])
    with pytest.raises(SameasError, match="has the id 'm9'"):
        AuthorClusterer().run(table, must_link=[("m2", "m9")])


@pytest.mark.parametrize("seed", range(5))
def test_any_consistent_pairs_are_obeyed(seed):
    table, _ = laboratories(3, seed=seed)
    generator = np.random.default_rng(seed)
    secret, pairs = generator.integers(3, size=len(table)), generator.integers(len(table), size=(80, 2))
    same = secret[pairs[:, 0]] == secret[pairs[:, 1]]
    given = [(f"m{a}", f"m{b}", verdict) for (a, b), verdict in zip(pairs, same, strict=True)]
    clusters = AuthorClusterer().run(table, must_link=given, cannot_link=given).clusters
    assert (clusters[pairs[:, 0]] == clusters[pairs[:, 1]]).tolist() == same.tolist()
