"""The KB's tables as queries over what the passes counted, with or without some of the pages.

Links and mentions are counted each time. All else is counted once a page, since repeats are not independent.
"""

from collections.abc import Sequence
from functools import partial

from duckdb import DuckDBPyConnection

from sameas.kb.sources.mediawiki.resolving import BASE_TITLE
from sameas.kb.sources.mediawiki.wikitext import ASIDE
from sameas.kb.workspace import SCHEMAS, Step, Workspace, keep_join_order, rows_of
from sameas.runtime.progress import task

Pages = tuple[int, int]
"""A range of pages' numbers."""

_CONTEXTS = 300
"""The words around a sample of about this many of the links to an entity are added to its own."""

_LEAST_LINKED = 0.02
"""The second pass takes a phrase for a mention if it is a link on this share of the pages that have it."""

_SENSES, _LEAST_PRIOR = 8, 0.6
_BASE_TITLE = BASE_TITLE.format("title")

_SHARED = """
    WITH articles AS NOT MATERIALIZED (FROM wiki_roles WHERE {exists}),
    known AS NOT MATERIALIZED (FROM articles WHERE is_kept),
    described AS NOT MATERIALIZED (FROM known WHERE {is_described} AND {here}),
    read AS NOT MATERIALIZED (FROM articles WHERE {is_read} AND {here}),
    here AS NOT MATERIALIZED (FROM known WHERE {here}),
    written AS NOT MATERIALIZED (FROM (FROM wiki_links WHERE {here}) SEMI JOIN read USING (page)),
    blue AS NOT MATERIALIZED (FROM written l SEMI JOIN articles a ON a.page = l.entity),
    hits AS NOT MATERIALIZED (FROM (FROM wiki_hits WHERE {here}) SEMI JOIN read USING (page)),
    own_words AS NOT MATERIALIZED (FROM wiki_words WHERE {here}),
    contexts AS NOT MATERIALIZED (FROM wiki_contexts WHERE {here}),
    pairs AS NOT MATERIALIZED (SELECT page, entity, count(*) AS count FROM blue GROUP BY ALL)
"""


def _between(pairs: str) -> str:
    return f"""
        SELECT s.id AS source, t.id AS target, p.count::DOUBLE AS count
        FROM {pairs} p JOIN here s USING (page) JOIN known t ON t.page = p.entity
    """


# In the order in which they are made. "@" stands for the prefix of the tables' names.
_QUERIES = {
    "some_popular": "SELECT entity, count(*) AS pages FROM pairs GROUP BY ALL",
    "popular": "SELECT entity, sum(pages)::BIGINT AS pages FROM @some_popular GROUP BY ALL",
    "entities": """
        SELECT k.id, k.title AS name, d.description, coalesce(p.pages, 0)::DOUBLE AS popularity
        FROM known k LEFT JOIN described d USING (page) LEFT JOIN @popular p ON p.entity = k.page
    """,
    "links": _between("pairs"),
    "some_anchors": """
        SELECT anchor, entity, count(*) AS pages
        FROM (SELECT DISTINCT anchor, entity, page FROM blue WHERE anchor IS NOT NULL) GROUP BY ALL
    """,
    "named": """
        SELECT anchor AS alias, entity, sum(pages)::DOUBLE AS count, 'anchors' AS source FROM @some_anchors GROUP BY ALL
        UNION ALL
        SELECT alias, entity, if(source = 'disambiguation', 0.25, 1), source
        FROM wiki_names n SEMI JOIN articles a ON a.page = n.entity
    """,
    "aliases": "SELECT alias, id, count, source FROM @named JOIN known ON entity = page",
    "left_out": "SELECT alias, count FROM @named ANTI JOIN known ON entity = page",
    # A page cannot link to itself, so its own title says nothing about how often that is a link.
    "some_usage": f"""
        SELECT phrase, count(*) AS occurrences, count(*) FILTER (is_link) AS linked FROM (
            SELECT page, phrase, bool_or(is_link) AS is_link FROM (
                SELECT page, phrase, false AS is_link FROM hits ANTI JOIN (
                    SELECT page, phrase FROM wiki_phrases JOIN read ON alias = {_BASE_TITLE}
                ) USING (page, phrase)
                UNION ALL
                SELECT page, phrase, true FROM wiki_phrases JOIN written ON alias = anchor WHERE place != {ASIDE}
            ) GROUP BY ALL
        ) GROUP BY ALL
    """,
    "usage": """
        SELECT phrase, sum(occurrences)::DOUBLE AS occurrences, sum(linked)::DOUBLE AS linked
        FROM @some_usage GROUP BY ALL
    """,
    "occurrences": f"""
        SELECT alias, occurrences, linked FROM @usage JOIN (
            SELECT phrase, min(alias) AS alias FROM wiki_phrases
            SEMI JOIN (SELECT alias FROM @named SEMI JOIN known ON entity = page
                UNION ALL SELECT {_BASE_TITLE} FROM known) USING (alias) GROUP BY ALL
        ) USING (phrase)
    """,
    "senses": f"""
        SELECT phrase, entity, sum(count) / sum(sum(count)) OVER (PARTITION BY phrase) AS prior,
            row_number() OVER (PARTITION BY phrase ORDER BY sum(count) DESC, entity) AS rank
        FROM @named JOIN wiki_phrases USING (alias)
        ANTI JOIN (FROM @usage WHERE linked + 0.5 < {_LEAST_LINKED} * occurrences) USING (phrase)
        GROUP BY phrase, entity
        QUALIFY rank <= {_SENSES}
    """,
    # A phrase on a page means its commonest sense among the page's own entity and those that it links to. If it has
    # none of those senses, it means the sense with a prior of at least _LEAST_PRIOR. A page that is not read mentions
    # only itself, which keeps its description from being searched. Sorted rows take less disk.
    "mentions": f""",
        mentioned AS (
            SELECT page, entity, sum(count) AS count FROM (
                SELECT h.page, h.phrase, any_value(h.count) AS count,
                    arg_max(s.entity, (p.page IS NOT NULL OR s.entity = h.page)::INT * {_SENSES} - s.rank) AS entity
                FROM @senses s JOIN (FROM hits SEMI JOIN here USING (page)) h USING (phrase)
                LEFT JOIN pairs p ON p.page = h.page AND p.entity = s.entity
                WHERE p.page IS NOT NULL OR s.entity = h.page OR s.prior >= {_LEAST_PRIOR}
                GROUP BY h.page, h.phrase
            ) WHERE entity != page GROUP BY ALL
        )
        {_between("mentioned")} UNION ALL SELECT id, id, 1 FROM here ANTI JOIN read USING (page) ORDER BY source
    """,
    "words": f"""
        SELECT id, word, count::DOUBLE AS count FROM own_words JOIN described USING (page)
        UNION ALL
        SELECT k.id, unnest(c.words), 1.0::DOUBLE FROM contexts c JOIN (
            SELECT page, start, entity FROM blue JOIN @popular USING (entity)
            WHERE place != {ASIDE} AND hash(page, start) % pages::UBIGINT < {_CONTEXTS}
        ) l USING (page, start) JOIN known k ON k.page = l.entity
    """,
}
# These run on one range of pages at a time, so that their joins and groups fit in memory.
_BY_RANGE = ("some_popular", "links", "some_anchors", "some_usage", "mentions", "words")


def write_tables(
    workspace: Workspace, ranges: Sequence[Pages], prefix: str, exists: str, is_read: str, is_described: str
) -> None:
    """The last three are SQL on `wiki_roles`: whether an article exists, has its links counted, and has words."""
    shared = partial(_SHARED.format, exists=exists, is_read=is_read, is_described=is_described)
    description = "Counting without the held-out pages" if prefix else "Adding up counts"
    with task(description, len(_QUERIES)) as advance, workspace.connect() as database:
        keep_join_order(database)  # the smaller side of each join is on the right
        for table, query in _QUERIES.items():
            parts = [f"page >= {start} AND page < {stop}" for start, stop in ranges] if table in _BY_RANGE else ["true"]
            queries, name = [shared(here=here) + query.replace("@", prefix) for here in parts], prefix + table
            workspace.run(name, partial(_copy, database, name, queries))
            if table not in SCHEMAS and (written := workspace.parts(name)):
                database.execute(f"CREATE OR REPLACE VIEW {name} AS {rows_of(name, written)}")
            advance(1)
    workspace.discard(*(prefix + table for table in _QUERIES if table not in SCHEMAS))


def _copy(database: DuckDBPyConnection, table: str, queries: Sequence[str], step: Step) -> None:
    for query in queries:
        step.copy(table, database, query)
