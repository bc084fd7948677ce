"""The relations, and the graph of all edges."""

from contextlib import ExitStack

import numpy as np

from sameas.kb.building.indexing.draft import Draft, arrays_of, batches, chunks, numbered, spans_of
from sameas.kb.store.bags import Strings
from sameas.kb.store.graph import INHERITED, LINKS, MENTIONS, RELATIONS, HalfEdges
from sameas.kb.store.segment import array_writer, ragged_writer, save
from sameas.kb.workspace import Step, scalar
from sameas.runtime.progress import task
from sameas.runtime.ragged import offsets, starts

_ENDS = "JOIN own_ids s ON s.text = e.source JOIN own_ids t ON t.text = e.target"
# A town that is "in" one state, which is "in" one country, inherits an edge to that country.
_INHERITED = f"""
    WITH single AS (SELECT source, relation, min(target) AS target FROM stated GROUP BY ALL HAVING count(*) = 1)
    SELECT a.source, b.target, {INHERITED}::TINYINT AS sort, a.relation::DOUBLE AS value
    FROM single a JOIN single b ON b.source = a.target AND b.relation = a.relation
    ANTI JOIN stated ON stated.source = a.source AND stated.target = b.target"""
_EDGES_SORTED = 200
"""The build's memory is divided by this to give the most edges that are sorted at once."""
_LEAST_OMITTED = 100_000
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
        has_mentions = np.zeros(draft.facts["entities"], bool)
        for batch in batches(database, "SELECT number FROM own_ids SEMI JOIN given_mentions ON source = text"):
            has_mentions[arrays_of(batch)[0]] = True
        save(has_mentions, step.folder, "has_mentions")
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
    size, edges = draft.facts["entities"], f"own_edges WHERE source <> target AND {condition}"
    degree, halves = np.zeros(size, np.int64), np.zeros(size, np.int64)

    def of_owners(start: int, stop: int) -> str:
        return " UNION ALL ".join(
            f"""SELECT {owner} - {start} AS owner, {other} AS other, sort, {owner == "source"} AS outward, value
            FROM {edges} AND {owner} >= {start} AND {owner} < {stop}"""
            for owner, other in (("source", "target"), ("target", "source"))
        )

    with draft.connect("edges") as database, ExitStack() as stack:
        for owner, count in map(
            arrays_of, batches(database, f"SELECT owner, count(*) FROM ({of_owners(0, size)}) GROUP BY ALL")
        ):
            halves[owner] = count
        # A range of owners at a time fits in memory. One sort of all edges would spill them, uncompressed.
        ranges = spans_of(starts(halves), draft.work.memory // _EDGES_SORTED)
        for start, stop in ranges:
            query = f"SELECT owner, count(DISTINCT other) FROM ({of_owners(start, stop)}) GROUP BY ALL"
            for owner, count in map(arrays_of, batches(database, query)):
                degree[start + owner] = count
        parts = dict(_PARTS)
        if not draft.facts["relations"] and degree.sum() > _LEAST_OMITTED:
            del parts["relation"]
            (draft.folder / "graph.relation.npy").unlink(missing_ok=True)
        write = stack.enter_context(ragged_writer(draft.folder, "graph", **parts))
        write_searched = stack.enter_context(array_writer(draft.folder, "graph.searched", np.int32))
        for start, stop in ranges:
            query = f"{of_owners(start, stop)} ORDER BY owner"
            for low, high, rows in chunks(database, query, stop - start, "Connecting the entities"):
                owner, *values = arrays_of(rows)
                merged = HalfEdges.of(owner - low, *values).merged()
                graph = merged.as_rows(high - low, degree[merged.neighbour])
                write(graph.first, *(vars(graph)[name] for name in parts))
                write_searched(graph.searched)
