"""Which page each title leads to, and so what each link means."""

import duckdb

from sameas.kb.sources.mediawiki.wikitext import ASIDE, ENTRY
from sameas.kb.workspace import Step, keep_join_order

_DOUBLINGS = 6
"""Chains of up to 64 redirects are followed."""

_LONGEST_ANCHOR = 120
# Templates that mark a disambiguation page, for dumps that lack the templates' own pages. The scanner also lists the
# switch __DISAMBIG__ as a template.
_MARKERS = (
    "disambig|disambiguation|disamb|dab|geodis|hndis|numberdis|begriffsklärung|homonymie|desambiguación|desambiguação|"
    "desambiguació|disambigua|doorverwijspagina|ujednoznacznienie|rozcestník|förgrening|täsmennyssivu|неоднозначность|"
    "многозначность|aimai|曖昧さ回避|消歧义|消歧義|동음이의|توضيح"
)
_MARKING = f"({_MARKERS})|(airport|call sign|human name|hospital|place name|road|school|station) disambiguation"
BASE_TITLE = r"regexp_replace({}, ' ?[(（][^()（）]*[)）]$', '')"


def _define_key(database: duckdb.DuckDBPyConnection, capitalises: bool) -> None:
    cased = "upper(title[1]) || title[2:]" if capitalises else "title"
    database.execute(f"CREATE MACRO title_key(title) AS nfc_normalize(replace({cased}, '_', ' '))")


def resolve_titles(database: duckdb.DuckDBPyConnection, step: Step, capitalises: bool, has_templates: bool) -> None:
    """Write `wiki_titles`, with the page to which each leads, and `wiki_articles`: the pages that are entities."""
    _define_key(database, capitalises)
    markers = _marking_templates(database) if has_templates else []
    database.execute(
        """
        CREATE TABLE titles AS
        SELECT title_key(title) AS key, page, title, title_key(redirect) AS onward,
            list_has_any(string_split(lower(templates), '|'), $markers)
                OR regexp_matches(lower(templates), '(^|\\|)(' || $marking || ')\\|')
                OR title LIKE '% (disambiguation)' AS is_disambiguation
        FROM wiki_pages SEMI JOIN (SELECT min(page) AS page FROM wiki_pages GROUP BY title_key(title)) USING (page)
        """,
        {"markers": [*markers, "disambig"], "marking": _MARKING},
    )
    database.execute("CREATE TABLE hops AS SELECT key, onward FROM titles WHERE onward IS NOT NULL")
    for _ in range(_DOUBLINGS):
        database.execute("""
            CREATE OR REPLACE TABLE hops AS SELECT a.key, coalesce(b.onward, a.onward) AS onward
            FROM hops a LEFT JOIN hops b ON a.onward = b.key
        """)
    step.copy(
        "wiki_titles",
        database,
        """
        SELECT t.key, t.title, t.onward IS NOT NULL AS is_redirect, e.page AS target, e.is_disambiguation
        FROM titles t LEFT JOIN hops h USING (key)
        JOIN titles e ON e.key = coalesce(h.onward, t.key) AND e.onward IS NULL
        """,
    )
    articles = "wiki_pages SEMI JOIN (FROM titles WHERE onward IS NULL AND NOT is_disambiguation) USING (page)"
    named = "title, replace(title, ' ', '_') AS id"
    step.copy("wiki_articles", database, f"SELECT page, {named}, description FROM {articles}")
    step.copy("wiki_entities", database, f"SELECT page_id AS page, {named}, dbname AS site, language FROM {articles}")
    counts = database.sql("""
        SELECT count(*) FILTER (onward IS NULL AND NOT is_disambiguation) AS articles,
            count(*) FILTER (onward IS NULL AND is_disambiguation) AS disambiguation_pages,
            count(onward) AS redirects,
            (SELECT count(*) FROM hops WHERE onward IN (SELECT key FROM hops)) AS looping_redirects,
            (SELECT count(*) FROM wiki_pages) - count(*) AS repeated_titles,
            (SELECT count(*) FROM wiki_pages WHERE redirect IS NULL AND text != '') AS pages_with_text
        FROM titles
    """)
    step.facts |= dict(zip(counts.columns, counts.fetchall()[0], strict=True))


def _marking_templates(database: duckdb.DuckDBPyConnection) -> list[str]:
    """The wiki's own templates that mark a disambiguation page, directly or through other templates."""
    query = """
        WITH RECURSIVE marking(name) AS (
            SELECT 'disambig' UNION SELECT lower(template) FROM wiki_templates JOIN marking ON lower(brings) = name
        ) FROM marking
    """
    return [name for (name,) in database.sql(query).fetchall()]


def resolve_links(database: duckdb.DuckDBPyConnection, step: Step, capitalises: bool) -> None:
    """Write `wiki_links`, from articles, and `wiki_names`: the aliases that are not anchors.

    A link's `entity` is NULL if its target does not exist (a red link). A link to a disambiguation page is left out.
    """
    _define_key(database, capitalises)
    keep_join_order(database)
    database.execute("""
        CREATE VIEW targeted AS
        SELECT l.page, l.start, l.place, l.anchor, t.target AS entity, l.target AS title
        FROM (SELECT page, unnest(links, recursive := true) FROM wiki_pages WHERE redirect IS NULL) l
        LEFT JOIN wiki_titles t ON t.key = title_key(l.target)
        WHERE t.is_disambiguation IS NOT true
    """)
    step.copy(
        "wiki_links",
        database,
        f"""
        SELECT page, start, place, entity, if(length(anchor) BETWEEN 1 AND {_LONGEST_ANCHOR}, anchor, NULL) AS anchor
        FROM targeted SEMI JOIN wiki_articles USING (page) WHERE entity IS DISTINCT FROM page
        """,
    )
    database.execute(f"""
        CREATE VIEW ambiguous AS
        SELECT target AS page, {BASE_TITLE.format("title")} AS name, is_redirect
        FROM wiki_titles WHERE is_disambiguation
    """)
    # A disambiguation page also links words that only explain its entries, so a link must head an item or fit the name.
    step.copy(
        "wiki_names",
        database,
        f"""
        SELECT title AS alias, target AS entity, if(is_redirect, 'redirects', 'titles') AS source
        FROM wiki_titles WHERE NOT is_disambiguation
        UNION ALL
        SELECT DISTINCT name, entity, 'disambiguation' FROM (
            SELECT page, entity
            FROM targeted l JOIN (SELECT page, lower(name) AS name FROM ambiguous WHERE NOT is_redirect) USING (page)
            WHERE entity IS NOT NULL AND place != {ASIDE} AND (
                place = {ENTRY} OR lower(anchor) = name OR starts_with(lower(title) || ' ', name || ' ')
                OR (length(name) > 3 AND contains(lower(title), name))
            )
        ) JOIN ambiguous USING (page) WHERE name != ''
        """,
    )


def resolve_outward(database: duckdb.DuckDBPyConnection, step: Step, capitalises: bool) -> None:
    """Write the links and aliases that lead out of the dump. An update keeps those whose titles are in its KB."""
    _define_key(database, capitalises)
    database.execute("""
        CREATE VIEW leaving AS SELECT title, replace(title_key(redirect), ' ', '_') AS id FROM wiki_pages
        WHERE redirect IS NOT NULL AND title_key(title) NOT IN (SELECT key FROM wiki_titles);

        CREATE VIEW outward AS
        SELECT a.id AS source, coalesce(r.id, replace(title_key(l.target), ' ', '_')) AS target, l.anchor
        FROM (SELECT page, unnest(links, recursive := true) FROM wiki_pages) l JOIN wiki_articles a USING (page)
        LEFT JOIN leaving r ON title_key(r.title) = title_key(l.target)
        WHERE title_key(l.target) NOT IN (SELECT key FROM wiki_titles)
    """)
    step.copy("links", database, "SELECT source, target, count(*)::DOUBLE AS count FROM outward GROUP BY ALL")
    step.copy(
        "aliases",
        database,
        f"""
        SELECT anchor AS alias, target AS id, count(DISTINCT outward.source)::DOUBLE AS count, 'anchors' AS source
        FROM outward WHERE length(anchor) BETWEEN 1 AND {_LONGEST_ANCHOR} GROUP BY anchor, target
        UNION ALL SELECT title, id, 1, 'redirects' FROM leaving
        """,
    )
