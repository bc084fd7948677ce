"""The relations, and the graph of all edges."""

import numpy as np

from sameas.kb.building.indexing.draft import CHUNK, Draft, arrays_of, chunks, numbered, spans_of
from sameas.kb.store.bags import Strings
from sameas.kb.store.graph import INHERITED, LINKS, MENTIONS, RELATIONS, HalfEdges
from sameas.kb.store.segment import array_writer, ragged_writer
from sameas.kb.workspace import Step, scalar
from sameas.runtime.progress import task
from sameas.runtime.ragged import offsets, owners_of

_ENDS = "JOIN own_ids s ON s.text = e.source JOIN own_ids t ON t.text = e.target"
# A town that is "in" one state, which is "in" one country, inherits an edge to that country.
_INHERITED = f"""
    WITH single AS (SELECT source, relation, min(target) AS target FROM stated GROUP BY ALL HAVING count(*) = 1)
    SELECT a.source, b.target, {INHERITED}::TINYINT AS sort, a.relation::DOUBLE AS value
    FROM single a JOIN single b ON b.source = a.target AND b.relation = a.relation
    ANTI JOIN stated ON stated.source = a.source AND stated.target = b.target"""
_PARTS = {"neighbour": np.int32, "counts": (np.uint8, (3,)), "kind": np.uint8, "relation": np.int32}


def resolve_ids(draft: Draft, step: Step) -> None:
    """Write all edges to one table, between entities' numbers. `value` is a count, or the number of a relation."""
    with task("Numbering the links and relations"), draft.connect("ids") as database:
        found = database.execute("SELECT DISTINCT relation FROM given_relations WHERE relation <> ''").fetchall()
        names = sorted(name for (name,) in found)
        draft.save("relation_names", Strings.of(names))
        database.execute("CREATE TABLE relation_names (text VARCHAR, number INTEGER)")
        for batch in numbered(zip(names, range(len(names)), strict=True)):
            database.from_arrow(batch).insert_into("relation_names")
        database.execute(f"""
            CREATE TABLE stated AS SELECT DISTINCT s.number AS source, r.number AS relation, t.number AS target
            FROM given_relations e {_ENDS} JOIN relation_names r ON r.text = e.relation""")
        stated = f"SELECT source, target, {RELATIONS}::TINYINT AS sort, relation::DOUBLE AS value FROM stated"
        step.copy("edges", database, f"({stated}) UNION ALL ({_INHERITED})")
        for table, sort in (("links", LINKS), ("mentions", MENTIONS)):
            ends = f"s.number AS source, t.number AS target, {sort}::TINYINT AS sort"
            step.copy("edges", database, f"SELECT {ends}, coalesce(count, 1) AS value FROM given_{table} e {_ENDS}")
        step.facts["relations"] = scalar(database, "SELECT count(*) FROM stated")


def write_stated_graph(draft: Draft, step: Step) -> None:
    """The graph that the tables state, from which popularity and the neighbours' words are taken."""
    with (
        draft.connect("edges") as database,
        ragged_writer(draft.folder, "relations", relation=np.int32, target=np.int32) as write,
    ):
        step.facts["links"] = scalar(database, f"SELECT count(*) FROM own_edges WHERE sort = {LINKS}")
        query = f"SELECT source, value::INTEGER, target FROM own_edges WHERE sort = {RELATIONS} ORDER BY ALL"
        for start, stop, rows in chunks(database, query, draft.facts["entities"], "Sorting the relations"):
            source, *values = arrays_of(rows)
            write(offsets(source - start, stop - start), *values)
    _write_graph(draft, f"sort <> {MENTIONS}")


def add_mentions_to_graph(draft: Draft, step: Step) -> None:
    with draft.connect("edges") as database:
        mentions = scalar(database, f"SELECT sum(value) FROM own_edges WHERE sort = {MENTIONS} AND source <> target")
    if mentions:
        _write_graph(draft, "true")
    step.facts["text_mentions"] = int(mentions or 0)


def _write_graph(draft: Draft, condition: str) -> None:
    """Two passes, since neighbours are ordered by their degrees, which the first one finds."""
    query = f"""
        SELECT if(outward, source, target) AS owner, if(outward, target, source), sort, outward, value
        FROM own_edges, (VALUES (true), (false)) ends(outward) WHERE source <> target AND {condition} ORDER BY owner"""
    with (
        draft.connect("edges") as database,
        ragged_writer(draft.folder, "unranked", **_PARTS) as write,
    ):
        for start, stop, rows in chunks(database, query, draft.facts["entities"], "Connecting the entities"):
            owner, *values = vars(HalfEdges.of(*arrays_of(rows)).merged()).values()
            write(offsets(owner - start, stop - start), *values)
    first = draft.array("unranked.first").copy()
    degree = np.diff(first)
    with (
        task("Ranking the neighbours", first[-1]) as advance,
        ragged_writer(draft.folder, "graph", **_PARTS) as write,
        array_writer(draft.folder, "graph.searched", np.int32) as write_searched,
    ):
        for start, stop in spans_of(first, CHUNK):
            parts = (draft.array(f"unranked.{name}")[first[start] : first[stop]].copy() for name in _PARTS)
            halves = HalfEdges(owners_of(first[start : stop + 1]), *parts)
            *ranked, searched = vars(halves.as_rows(stop - start, degree[halves.neighbour])).values()
            write(*ranked)
            write_searched(searched)
            advance(len(halves.owner))
    for path in draft.folder.glob("unranked.*"):
        path.unlink()
