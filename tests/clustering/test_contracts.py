"""What holds for every domain. A new one gets an entry in DOMAINS, and in TABLES if its things are rows."""

from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

from sameas import AuthorClusterer, Clusterer, SameasError, cluster_nil
from sameas.clustering.constraints.decisions import Decision, Decisions
from sameas.formats.tables.io import read_table


@pytest.fixture(scope="module")
def inputs(examples):
    names = ["Ann Quenby", "A. Quenby", "Zorblax Ltd", "Zorblax", "Bo Tarn", "Dr. Bo Tarn", "Tarn Institute"]
    topics = ["played the violin", "played a concert", "sold shares", "sold its shares", "operated", "operated", "met"]
    mentions = AuthorClusterer().run(examples / "papers.bib").table.drop_columns(["cluster", "confidence"])
    return {
        "records": read_table(examples / "customers.csv"),
        "authors": mentions,
        "names": pa.table({"name": names, "said": topics}),
    }


def of_rows(clusterer):
    def run(table, **options):
        result = clusterer(**options).run(table)
        return result.clusters.tolist(), result.confidence.tolist()

    return run


def of_names(table, **options):
    documents = [
        {"text": f"{row['name']} {row['said']}.", "mentions": [{"start": 0, "end": len(row["name"]), "entity": None}]}
        for row in table.to_pylist()
    ]
    mentions = [document["mentions"][0] for document in cluster_nil(documents, **options).documents]
    return [one["cluster"] for one in mentions], [one["cluster_confidence"] for one in mentions]


TABLES = {"records": Clusterer, "authors": AuthorClusterer}
DOMAINS = {name: of_rows(clusterer) for name, clusterer in TABLES.items()} | {"names": of_names}


def pairs_of(clusters):
    return {(a, b) for a, b in combinations(range(len(clusters)), 2) if clusters[a] == clusters[b]}


@pytest.mark.parametrize("domain", DOMAINS)
class TestEveryDomain:
    def test_each_thing_gets_a_cluster_and_a_confidence(self, inputs, domain):
        clusters, confidence = DOMAINS[domain](inputs[domain])
        assert len(clusters) == len(confidence) == len(inputs[domain])
        assert 1 < len(set(clusters)) < len(clusters)
        assert all(0 < one <= 1 for one in confidence)

    @pytest.mark.parametrize("count", [0, 1])
    def test_nothing_and_one_thing(self, inputs, domain, count):
        assert DOMAINS[domain](inputs[domain].slice(0, count))[1] == [1] * count

    def test_threads_change_nothing(self, inputs, domain):
        assert DOMAINS[domain](inputs[domain], threads=1) == DOMAINS[domain](inputs[domain], threads=2)

    def test_order_changes_nothing(self, inputs, domain):
        table = inputs[domain]
        forwards, backwards = DOMAINS[domain](table), DOMAINS[domain](table[::-1])
        assert pairs_of(forwards[0]) == pairs_of(backwards[0][::-1])
        assert forwards[1] == backwards[1][::-1]

    def test_a_wrong_setting_is_refused(self, inputs, domain):
        with pytest.raises(SameasError, match="seed"):
            DOMAINS[domain](inputs[domain], seed=-1)


@pytest.fixture(params=TABLES)
def domain(request):
    return request.param


@pytest.fixture
def table(inputs, domain):
    return inputs[domain]


@pytest.fixture
def clusterer(domain):
    return TABLES[domain]()


@pytest.fixture
def result(clusterer, table):
    return clusterer.run(table)


@pytest.fixture
def pairs(result, table):
    """The ids of two rows that were joined, and of two others that were not."""
    ids, (a, b) = table["id"].to_pylist(), min(pairs_of(result.clusters))
    others = np.flatnonzero(result.clusters != result.clusters[a])
    c, d = others[0], next(row for row in others if result.clusters[row] != result.clusters[others[0]])
    return (ids[a], ids[b]), (ids[c], ids[d])


def are_joined(result, pair):
    cluster = dict(zip(result.table["id"].to_pylist(), result.clusters.tolist(), strict=True))
    return cluster[pair[0]] == cluster[pair[1]]


def test_rows_come_back_untouched_and_numbered_from_one(result, table):
    assert result.table.drop_columns(["cluster", "confidence"]).equals(table)
    assert list(dict.fromkeys(result.clusters.tolist())) == list(range(1, len(result.merged()) + 1))
    assert len(result.doubtful(below=1.1)) == len(table) and not len(result.doubtful(below=0))


def test_explanations_agree_with_the_clusters(result, pairs):
    joined, apart = (result.explain(*pair) for pair in pairs)
    assert (joined.joined, apart.joined) == (True, False) and joined.probability > 0.5 > apart.probability
    assert sum(line.weight for line in joined.evidence) == pytest.approx(joined.score, abs=1e-3)
    with pytest.raises(SameasError, match="has the id 'absent'"):
        result.explain(pairs[0][0], "absent")


def test_pairs_are_obeyed_unless_they_contradict_each_other(clusterer, table, pairs):
    joined, apart = pairs
    overruled = clusterer.run(table, must_link=[apart], cannot_link=[joined])
    assert are_joined(overruled, apart) and not are_joined(overruled, joined)
    with pytest.raises(SameasError, match="contradict"):
        clusterer.run(table, must_link=[apart], cannot_link=[apart])


def test_ids_are_found_in_a_table_too_large_to_index(clusterer, table, pairs, monkeypatch):
    monkeypatch.setattr("sameas.clustering.rows._MOST_INDEXED", 0)
    first, second = pairs[1]
    halves = {"a": table.slice(0, len(table) - 1), "b": table.slice(len(table) - 1)}
    assert clusterer.run(halves, must_link=[(f"a:{first}", second)]).explain(first, f"a:{second}").joined


def test_decisions_are_obeyed(clusterer, table, result, pairs, tmp_path):
    joined, apart = pairs
    decisions = Decisions.about(result.found.rows)
    decisions.made += [Decision("merge", list(apart), []), Decision("split", [joined[0]], [joined[1]])]
    decisions.save(path := tmp_path / "decisions.json")
    reviewed = clusterer.run(table, decisions=path)
    assert are_joined(reviewed, apart) and not are_joined(reviewed, joined)


def test_a_saved_model_gives_the_same_clusters(domain, table, result, tmp_path):
    result.save_model(path := tmp_path / "model.json")
    assert TABLES[domain](path).run(table).clusters.tolist() == result.clusters.tolist()


def test_a_page_shows_a_joined_pair(result, pairs, tmp_path):
    result.save_html(path := tmp_path / "page.html")
    assert all(row in path.read_text(encoding="utf-8") for row in pairs[0])


def test_a_state_keeps_ids_and_pairs_and_gives_ids_back(clusterer, table, pairs, tmp_path, caplog):
    first = clusterer.run(table, must_link=[pairs[1]], state=tmp_path)
    assert first.update is None
    fewer = clusterer.run(table[:-3][::-1], state=tmp_path)
    assert (fewer.update.added, fewer.update.removed) == (0, 3) and "removing 3 of its" in caplog.text
    assert are_joined(fewer, pairs[1])
    again = clusterer.run(table, state=tmp_path)
    assert again.update.added == 3 and again.clusters.tolist() == first.clusters.tolist()


def test_a_state_lets_most_rows_go_only_when_told(clusterer, table, tmp_path):
    clusterer.run(table, state=tmp_path)
    with pytest.raises(SameasError, match="--allow-removals"):
        clusterer.run(table[:2], state=tmp_path)
    assert clusterer.run(table[:2], state=tmp_path, allow_removals=True).update.removed == len(table) - 2
