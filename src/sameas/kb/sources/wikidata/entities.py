"""From Wikidata's items to the tables of a KB."""

from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from sameas.errors import SameasError
from sameas.kb.sources.hierarchy import members_of, select_types
from sameas.kb.workspace import Step, scalar
from sameas.runtime.progress import notes

# Classes of pages that stand for nothing in the world. Their subclasses are found in the dump, but a subset may lack
# those, so the common ones are listed too. Their root, "Wikimedia internal item", is not: it has held real things.
_DISAMBIGUATION_PAGES = (
    "Q4167410",  # disambiguation page
    "Q22808320",  # human name disambiguation page
    "Q61996773",  # municipality name disambiguation page
    "Q66480449",  # surname disambiguation page
)
_OTHER_WIKIMEDIA_PAGES = (
    "Q4167836",  # category
    "Q15407973",  # disambiguation category
    "Q15647814",  # administration category
    "Q11266439",  # template
    "Q11753321",  # navigational template
    "Q15184295",  # module
    "Q14204246",  # project page
    "Q4663903",  # portal
    "Q13406463",  # list article
    "Q17362920",  # duplicated page
    "Q21528878",  # redirect page
    "Q17633526",  # Wikinews article
)

# P31 is "instance of", and P279 "subclass of".
_DEFINITIONS = """
CREATE TEMP TABLE items AS SELECT item, min(name) AS name, min(description) AS description, min(title) AS title,
    max(sitelinks) AS sitelinks FROM wikidata_items GROUP BY item;
CREATE TEMP VIEW instances AS SELECT item AS id, target AS class, place FROM wikidata_statements WHERE property = 'P31';
CREATE TEMP VIEW below AS SELECT item AS child, target AS parent FROM wikidata_statements WHERE property = 'P279';
CREATE TEMP VIEW called AS SELECT id, unnest([id, name]) AS name
    FROM (SELECT class AS id FROM instances UNION SELECT parent FROM below) LEFT JOIN items ON item = id;
"""

_ITEMS_ALONE = """
CREATE TEMP TABLE joined AS SELECT item, item AS id FROM items WHERE name IS NOT NULL AND starts_with(item, 'Q')
"""

# A page keeps its number when it is renamed, so items are joined by page number first, and only then by title.
_ITEMS_OF_PAGES = """
CREATE TEMP TABLE joined AS
WITH by_number AS (SELECT item, id FROM wikidata_pages JOIN wiki_entities USING (page))
SELECT min(item) AS item, id FROM (
    FROM by_number UNION ALL
    SELECT item, id FROM items JOIN wiki_entities USING (title)
        ANTI JOIN by_number USING (id) WHERE item NOT IN (SELECT item FROM by_number))
GROUP BY id
"""

_ENTITIES = """
SELECT joined.id, description, type, item AS wikidata {} FROM joined LEFT JOIN items USING (item)
LEFT JOIN (
    SELECT id AS item, min((name IS NULL, place, coalesce(name, class)))[3] AS type
    FROM instances LEFT JOIN items ON item = class GROUP BY id) USING (item)
"""

_ALIASES = "SELECT DISTINCT alias, id FROM wikidata_names JOIN joined USING (item)"

_RELATIONS = """
SELECT a.id AS source, coalesce(p.name, property) AS relation, b.id AS target FROM wikidata_statements s
JOIN joined a ON a.item = s.item JOIN joined b ON b.item = s.target
LEFT JOIN (FROM items WHERE starts_with(item, 'P')) p ON p.item = property
"""


def write_entities(
    database: DuckDBPyConnection, step: Step, has_wiki: bool, types: Sequence[str], source: Path
) -> None:
    database.execute(_DEFINITIONS)
    database.execute(_ITEMS_OF_PAGES if has_wiki else _ITEMS_ALONE)
    joined = _count(database, "joined")
    if has_wiki:
        say = notes.info if joined else notes.warning
        say(f"{joined:,} of the wiki's {_count(database, 'wiki_entities'):,} articles have a Wikidata item.")
    elif not joined:
        raise SameasError(f"{source}: no item has a name in the chosen language. Choose another with --language.")
    elif nameless := _count(database, "items WHERE name IS NULL"):
        notes.info(f"Items left out for having no name in the chosen language: {nameless:,}.")
    _leave_out_wikimedia_pages(database, step, has_wiki)
    if types:
        select_types(database, types, source)
        database.execute("DELETE FROM joined WHERE item NOT IN (FROM selected)")
        if has_wiki:
            step.copy("dropped", database, "SELECT id FROM wiki_entities ANTI JOIN joined USING (id)")
    step.copy("entities", database, _ENTITIES.format("" if has_wiki else ", name, sitelinks + 1.0 AS popularity"))
    step.copy("aliases", database, _ALIASES)
    step.copy("relations", database, _RELATIONS)


def _leave_out_wikimedia_pages(database: DuckDBPyConnection, step: Step, has_wiki: bool) -> None:
    """Every article of a wiki is an entity, a list too, unless it is a disambiguation page."""
    classes = _DISAMBIGUATION_PAGES if has_wiki else _DISAMBIGUATION_PAGES + _OTHER_WIKIMEDIA_PAGES
    query = members_of("SELECT unnest(?::VARCHAR[])")
    database.execute(f"CREATE TEMP TABLE internal AS FROM joined WHERE item IN ({query})", [list(classes)])
    if count := _count(database, "internal"):
        notes.info(f"Items left out as Wikimedia's own pages, such as disambiguation pages: {count:,}.")
        database.execute("DELETE FROM joined WHERE item IN (SELECT item FROM internal)")
        if has_wiki:
            step.copy("dropped", database, "SELECT id FROM internal")


def _count(database: DuckDBPyConnection, rows: str) -> int:
    return scalar(database, f"SELECT count(*) FROM {rows}")
