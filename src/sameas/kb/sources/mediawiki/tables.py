"""The KB's tables as queries over what the passes counted, with or without some of the pages."""

from duckdb import DuckDBPyConnection

from sameas.kb.sources.mediawiki.resolving import BASE_TITLE
from sameas.kb.sources.mediawiki.wikitext import ASIDE
from sameas.kb.workspace import Step, Workspace, keep_join_order

_CONTEXTS = 300
"""The words around a sample of about this many of the links to an entity are added to its own."""

_LEAST_LINKED = 0.02
"""The second pass takes a phrase for a mention if it is a link on this share of the pages that have it."""

_SENSES, _LEAST_PRIOR = 8, 0.6


def kb_queries(is_entity: str = "true", is_read: str = "true") -> dict[str, str]:
    """A query for each table. The arguments are SQL on `page`: whether an article is an entity, and its text is used.

    Links and mentions are counted each time. All else is counted once a page, since repeats are not independent.
    """
    shared = f"""
        WITH known AS NOT MATERIALIZED (FROM wiki_articles WHERE {is_entity}),
        read AS NOT MATERIALIZED (FROM known WHERE {is_read}),
        written AS NOT MATERIALIZED (FROM wiki_links SEMI JOIN read USING (page)),
        blue AS NOT MATERIALIZED (FROM written l SEMI JOIN known k ON k.page = l.entity),
        pairs AS NOT MATERIALIZED (SELECT page, entity, count(*) AS count FROM blue GROUP BY ALL),
        popular AS NOT MATERIALIZED (SELECT entity, count(*) AS pages FROM pairs GROUP BY ALL),
        named AS NOT MATERIALIZED (
            SELECT anchor AS alias, entity, count(*) AS count, 'anchors' AS source
            FROM (SELECT DISTINCT anchor, entity, page FROM blue WHERE anchor IS NOT NULL) GROUP BY ALL
            UNION ALL
            SELECT alias, entity, if(source = 'disambiguation', 0.25, 1), source
            FROM wiki_names n SEMI JOIN known k ON k.page = n.entity
        ),
        spellings AS NOT MATERIALIZED (
            SELECT alias FROM named UNION ALL SELECT {BASE_TITLE.format("title")} FROM known
        ),
        hits AS NOT MATERIALIZED (FROM wiki_hits SEMI JOIN read USING (page))
    """
    queries = {
        "entities": """
            SELECT k.id, k.title AS name, r.description, coalesce(p.pages, 0)::DOUBLE AS popularity
            FROM known k LEFT JOIN read r USING (page) LEFT JOIN popular p ON p.entity = k.page
        """,
        "aliases": "SELECT alias, id, count::DOUBLE AS count, source FROM named JOIN known ON entity = page",
        "links": _between("pairs"),
        "words": _WORDS,
        "occurrences": f""", {_USAGE}
            SELECT alias, occurrences::DOUBLE AS occurrences, linked::DOUBLE AS linked
            FROM usage JOIN (
                SELECT phrase, min(alias) AS alias FROM wiki_phrases SEMI JOIN spellings USING (alias) GROUP BY ALL
            ) USING (phrase)
        """,
        "mentions": f", {_USAGE}, {_MENTIONED} {_between('mentioned')}",
    }
    return {table: shared + query for table, query in queries.items()}


def write_counts(workspace: Workspace, table: str, query: str) -> None:
    """Run one of `kb_queries` as a step. Their joins are written with the smaller side on the right."""

    def copy(database: DuckDBPyConnection, step: Step) -> None:
        keep_join_order(database)
        step.copy(table, database, query)

    workspace.run_sql(table, copy)


def _between(pairs: str) -> str:
    return f"""
        SELECT s.id AS source, t.id AS target, p.count::DOUBLE AS count
        FROM {pairs} p JOIN known s USING (page) JOIN known t ON t.page = p.entity
    """


_WORDS = f"""
    SELECT id, word, count::DOUBLE AS count FROM wiki_words JOIN read USING (page)
    UNION ALL
    SELECT k.id, unnest(c.words), 1.0::DOUBLE FROM wiki_contexts c JOIN (
        SELECT page, start, entity FROM blue JOIN popular USING (entity)
        WHERE place != {ASIDE} AND hash(page, start) % pages::UBIGINT < {_CONTEXTS}
    ) l USING (page, start) JOIN known k ON k.page = l.entity
"""

# A page cannot link to itself, so its own title says nothing about how often that is a link.
_USAGE = f"""
    usage AS (
        SELECT phrase, count(*) AS occurrences, count(*) FILTER (is_link) AS linked FROM (
            SELECT page, phrase, bool_or(is_link) AS is_link FROM (
                SELECT page, phrase, false AS is_link FROM hits ANTI JOIN (
                    SELECT page, phrase FROM read JOIN wiki_phrases ON alias = {BASE_TITLE.format("title")}
                ) USING (page, phrase)
                UNION ALL
                SELECT page, phrase, true FROM written JOIN wiki_phrases ON alias = anchor WHERE place != {ASIDE}
            ) GROUP BY ALL
        ) GROUP BY ALL
    )
"""

# A phrase on a page means its commonest sense among the page's own entity and those that it links to. If it has none
# of those senses, it means the sense with a prior of at least _LEAST_PRIOR.
_MENTIONED = f"""
    senses AS (
        SELECT phrase, entity, sum(count) / sum(sum(count)) OVER (PARTITION BY phrase) AS prior,
            row_number() OVER (PARTITION BY phrase ORDER BY sum(count) DESC, entity) AS rank
        FROM named JOIN wiki_phrases USING (alias)
        ANTI JOIN (FROM usage WHERE linked + 0.5 < {_LEAST_LINKED} * occurrences) USING (phrase)
        GROUP BY phrase, entity
        QUALIFY rank <= {_SENSES}
    ),
    mentioned AS (
        SELECT page, entity, sum(count) AS count FROM (
            SELECT h.page, h.phrase, any_value(h.count) AS count,
                arg_max(s.entity, (p.page IS NOT NULL OR s.entity = h.page)::INT * {_SENSES} - s.rank) AS entity
            FROM hits h JOIN senses s USING (phrase) LEFT JOIN pairs p ON p.page = h.page AND p.entity = s.entity
            WHERE p.page IS NOT NULL OR s.entity = h.page OR s.prior >= {_LEAST_PRIOR}
            GROUP BY h.page, h.phrase
        ) WHERE entity != page GROUP BY ALL
    )
"""
