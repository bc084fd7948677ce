"""Which articles the KB keeps, and the sample of pages from whose links its linker learns.

A KB's counts, links and words fit the pages that they came from almost perfectly, so a linker must learn on pages that
are held out. Some entities are hidden from it too, and links to them show what a name looks like when the KB lacks it.
The choice depends on ids and the seed, never on the dump's order.
"""

from duckdb import DuckDBPyConnection

from sameas.kb.sources.mediawiki.wikitext import ASIDE
from sameas.kb.sources.options import Options
from sameas.kb.workspace import Step, keep_join_order, scalar

_LARGEST_SHARE, _MOST_PAGES = 0.2, 1200
_TESTED_SHARE = 0.25
_SPARED_SHARE = 0.0125
"""If no more of the pages are held out, the KB does without their links. Otherwise a draft is built to learn on."""

_MOST_CUE_PAGES = 12_000
_LONGEST_PAGE = 6000
"""Bytes of a page that are used, from its top."""

# The entities that a KB lacks are mostly obscure, so one with more than 10 links is less likely to be hidden.
_HIDDEN_SHARE, _OBSCURE = 0.15, 10
_UNKNOWN_NAMES = 20_000


def _draw(purpose: str, seed: int) -> str:
    return f"(md5_number_lower(id || ' {purpose} {seed}') % 1000000007 / 1000000007)"


def choose_roles(database: DuckDBPyConnection, step: Step, options: Options) -> None:
    """Write `wiki_roles`: each article, and whether it is kept, held out, tested on or hidden."""
    keep_join_order(database)
    share = min(_LARGEST_SHARE, _MOST_PAGES / scalar(database, "SELECT count(*) FROM wiki_articles")) * options.train
    step.facts["has_draft"] = has_draft = share > _SPARED_SHARE
    is_kept = "true"
    if options.most_linked:
        is_kept = f"""page IN (
            SELECT page FROM wiki_articles LEFT JOIN (
                SELECT entity AS page, count(DISTINCT page) AS pages FROM wiki_links GROUP BY entity
            ) USING (page) QUALIFY row_number() OVER (ORDER BY pages DESC NULLS LAST, id) <= {options.most_linked}
        )"""
    query = f"""
        WITH drawn AS NOT MATERIALIZED (SELECT *, {_draw("page", options.seed)} AS draw FROM wiki_articles),
        linked AS (
            SELECT entity AS page, count(*) FILTER (held.page IS NULL) AS links, count(held.page) AS labels
            FROM wiki_links l LEFT JOIN (SELECT page FROM drawn WHERE draw < {share}) held ON held.page = l.page
            GROUP BY entity
        )
        SELECT drawn.*, {is_kept} AS is_kept, draw < {share} AS is_held, draw < {share * _TESTED_SHARE} AS is_tested,
            {_draw("hidden", options.seed)} < {_HIDDEN_SHARE} * {_OBSCURE} / greatest(links, {_OBSCURE})
                AND ({has_draft} OR is_held OR coalesce(labels, 0) > 0) AS is_hidden
        FROM drawn LEFT JOIN linked USING (page)
    """
    step.copy("wiki_roles", database, query)


def write_sample(database: DuckDBPyConnection, step: Step) -> None:
    """Write all that training reads of the wiki, so that the rest can be deleted."""
    keep_join_order(database)
    database.execute(f"""
        CREATE TABLE chosen AS
        SELECT page, id, if(is_tested, 'testing', 'learning') AS use FROM wiki_roles WHERE is_held
        UNION ALL (SELECT page, id, 'cues' FROM wiki_roles WHERE NOT is_held ORDER BY draw, id LIMIT {_MOST_CUE_PAGES});

        CREATE VIEW counted AS FROM wiki_links ANTI JOIN (FROM wiki_roles WHERE is_held) USING (page);

        CREATE TABLE labels AS SELECT page, start, anchor, entity, use FROM wiki_links JOIN chosen USING (page)
        WHERE place != {ASIDE} AND anchor IS NOT NULL AND start < {_LONGEST_PAGE}
    """)
    # Cues are learnt from pages that the KB has counted, on links whose anchors lead to several entities.
    pages = f"""
        WITH ambiguous AS (
            SELECT lower(anchor) AS name FROM counted WHERE lower(anchor) IN (SELECT lower(anchor) FROM labels)
            GROUP BY ALL HAVING min(entity) < max(entity)
        )
        SELECT use, id, text[:{_LONGEST_PAGE + 500}] AS text, links FROM (SELECT page, text FROM wiki_pages) JOIN (
            SELECT l.page, list_sort(list({{start: start, anchor: anchor, entity: a.id}})) AS links
            FROM (SELECT page, id FROM wiki_roles WHERE is_kept) a RIGHT JOIN labels l ON a.page = l.entity
            WHERE use != 'cues' OR (l.entity IS NOT NULL AND lower(anchor) IN (FROM ambiguous)) GROUP BY l.page
        ) USING (page) JOIN chosen USING (page)
    """
    step.copy("sample_pages", database, pages, level=7)
    step.copy("sample_held", database, "SELECT id FROM wiki_roles WHERE is_held")
    step.copy("draft_dropped", database, "SELECT id FROM wiki_roles WHERE is_hidden")
    for links, with_held in (("wiki_links", True), ("counted", False)):
        red_links = f"""
            SELECT anchor, count(DISTINCT page) AS pages, {with_held} AS with_held FROM {links}
            WHERE entity IS NULL AND anchor IS NOT NULL
            GROUP BY anchor ORDER BY pages DESC, anchor LIMIT {_UNKNOWN_NAMES}
        """
        step.copy("sample_red_links", database, red_links)
