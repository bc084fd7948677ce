import json

from sameas.kb.sources.mediawiki.tables import write_counts
from sameas.kb.workspace import Step, Workspace


def test_the_right_side_of_a_join_is_held_in_memory_whatever_duckdb_expects(tmp_path, monkeypatch):
    def held_rows(database, query):
        [plan] = json.loads(database.sql(f"EXPLAIN (FORMAT json) {query}").fetchall()[0][1])
        while plan["name"] != "HASH_JOIN":
            [plan] = plan["children"]
        return int(plan["children"][1]["extra_info"]["Estimated Cardinality"])

    workspace, held = Workspace(tmp_path), []
    query = "FROM range(10) a JOIN range(1000) b USING (range)"
    with workspace.connect() as database:
        assert held_rows(database, query) == 10
    monkeypatch.setattr(Step, "copy", lambda step, table, database, query: held.append(held_rows(database, query)))
    write_counts(workspace, "joined", query)
    assert held == [1000]
