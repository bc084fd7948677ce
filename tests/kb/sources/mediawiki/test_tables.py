from sameas import KnowledgeBase
from tests.kb.sources.mediawiki.dumps import dump

PAGES = {
    f"Note {n}": f"Of kind{n % 7} and [[Note {n // 2}|half{n % 5}]], [[Note {n * 7 % 90}]] and Note {n % 9}."
    for n in range(90)
}


def built(tmp_path, name):
    (source := tmp_path / "wiki.xml").write_bytes(dump(PAGES))
    return KnowledgeBase.build(source, path=tmp_path / name, train=False, threads=1)


def files(kb):
    return {file.name: file.read_bytes() for file in kb.snapshot.folder.glob("base-*/*")}


def test_counting_a_range_of_pages_at_a_time_gives_the_same_kb(tmp_path, monkeypatch):
    monkeypatch.setattr("sameas.kb.sources.mediawiki.dump.STRETCH_BYTES", 4000)
    whole = built(tmp_path, "whole")
    monkeypatch.setattr("sameas.kb.sources.mediawiki._HITS_A_RANGE", 100)
    monkeypatch.setattr("sameas.kb.building.indexing.words._BYTES_A_SORTED_WORD", 1 << 24)
    monkeypatch.setattr("sameas.kb.building.indexing.entities._TEXT_BYTES", 1000)
    assert files(built(tmp_path, "ranges")) == files(whole) != {}


def test_a_large_graph_stores_no_relations_until_an_update_adds_one(tmp_path, monkeypatch):
    monkeypatch.setattr("sameas.kb.building.indexing.edges._LEAST_OMITTED", 10)
    kb = built(tmp_path, "kb")
    assert "graph.relation.npy" not in files(kb) and kb.info()["format_version"] == 2
    kb.update([{"source": "Note_8", "relation": "after", "target": "Note_4"}])
    graph = kb.snapshot.segment.graph
    assert kb["Note_8"]["relations"][0]["target"] == "Note_4" and graph.relation[:].tolist().count(0) == 2
