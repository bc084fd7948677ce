"""Pages that are held out of a draft of the KB, with their links as labels.

A KB's counts, links and words fit the pages that they came from almost perfectly, so a linker must learn on others.
Some entities are left out of the draft too, and links to them show what a name looks like when the KB lacks it.
"""

from collections import defaultdict
from dataclasses import dataclass

import duckdb

from sameas.formats.documents.io import Document
from sameas.kb.sources.mediawiki.tables import kb_queries
from sameas.kb.sources.mediawiki.wikitext import ASIDE

_LARGEST_SHARE, _MOST_PAGES = 0.2, 3200
_TESTED_SHARE = 0.25
_MOST_CUE_PAGES = 12_000
_LONGEST_PAGE = 6000
"""Bytes of a page that are used, from its top."""

# The entities that a KB lacks are mostly obscure, so one with more than 10 links is less likely to be hidden.
_HIDDEN_SHARE, _OBSCURE = 0.15, 10
_UNKNOWN_NAMES = 20_000


@dataclass(frozen=True)
class Split:
    """Which pages are held out and which entities hidden. It depends on ids and the seed, never on the dump's order."""

    share: float
    seed: int

    @classmethod
    def of(cls, database: duckdb.DuckDBPyConnection, seed: int) -> "Split":
        [(articles,)] = database.sql("SELECT count(*) FROM wiki_articles").fetchall()
        return cls(min(_LARGEST_SHARE, _MOST_PAGES / articles), seed)

    def _draw(self, purpose: str) -> str:
        return f"(md5_number_lower(id || ' {purpose} {self.seed}') % 1000000007 / 1000000007)"

    @property
    def _hidden(self) -> str:
        return f"""
            SELECT page, id FROM wiki_articles LEFT JOIN (
                SELECT entity AS page, count(*) AS links FROM wiki_links
                SEMI JOIN (FROM wiki_articles WHERE {self._is_read}) USING (page) GROUP BY entity
            ) USING (page)
            WHERE {self._draw("hidden")} < {_HIDDEN_SHARE} * {_OBSCURE} / greatest(links, {_OBSCURE})
        """

    @property
    def _is_read(self) -> str:
        return f"{self._draw('page')} >= {self.share}"

    def draft_queries(self) -> dict[str, str]:
        """The KB's tables without those pages and entities. Other sources lose only the hidden entities."""
        queries = kb_queries(f"page NOT IN (SELECT page FROM ({self._hidden}))", self._is_read)
        others = dict.fromkeys(queries, r"NOT regexp_matches(origin, '\.mediawiki\.[^/\\]*[/\\][^/\\]*$')")
        others["entities"] += f" AND id NOT IN (SELECT id FROM ({self._hidden}))"
        return {
            table: f"FROM {table} WHERE {others[table]} UNION ALL BY NAME ({query})" for table, query in queries.items()
        }

    def documents(self, database: duckdb.DuckDBPyConnection) -> tuple[list[Document], list[Document]]:
        """The pages to learn from, and those to test on. A label is an id, which the draft may lack, or None."""
        held = f"FROM wiki_articles WHERE NOT {self._is_read}"
        is_tested = f"{self._draw('page')} < {self.share * _TESTED_SHARE}"
        return _documents(database, f"{held} AND NOT {is_tested}"), _documents(database, f"{held} AND {is_tested}")

    def ambiguous_links(self, database: duckdb.DuckDBPyConnection) -> list[Document]:
        """Some of the draft's own pages, with only those links whose anchors lead to several entities."""
        read = f"FROM wiki_articles WHERE {self._is_read}"
        database.execute(f"""
            CREATE TEMP TABLE ambiguous AS SELECT lower(anchor) AS name
            FROM wiki_links SEMI JOIN ({read}) USING (page) GROUP BY ALL HAVING min(entity) < max(entity)
        """)
        pages = f"{read} ORDER BY {self._draw('page')}, id LIMIT {_MOST_CUE_PAGES}"
        return _documents(database, pages, "entity IS NOT NULL AND lower(anchor) IN (FROM ambiguous)")

    def red_links(self, database: duckdb.DuckDBPyConnection, in_draft: bool) -> list[tuple[str, int]]:
        """The commonest anchors of links to pages that nobody has written, each with the number of its pages."""
        return database.sql(f"""
            SELECT anchor, count(DISTINCT page) AS pages FROM wiki_links
            SEMI JOIN (FROM wiki_articles WHERE {self._is_read if in_draft else "true"}) USING (page)
            WHERE entity IS NULL AND anchor IS NOT NULL GROUP BY ALL ORDER BY pages DESC, anchor LIMIT {_UNKNOWN_NAMES}
        """).fetchall()


def _documents(database: duckdb.DuckDBPyConnection, articles: str, is_wanted: str = "true") -> list[Document]:
    """The articles of a query that have any wanted link."""
    database.execute(f"CREATE OR REPLACE TEMP TABLE chosen AS SELECT page, id FROM ({articles})")
    links = defaultdict(list)
    for page, *link in database.sql(f"""
        SELECT l.page, start, anchor, a.id FROM wiki_links l SEMI JOIN chosen USING (page)
        LEFT JOIN wiki_articles a ON a.page = l.entity
        WHERE place != {ASIDE} AND anchor IS NOT NULL AND start < {_LONGEST_PAGE} AND {is_wanted} ORDER BY start
    """).fetchall():
        links[page].append(link)
    query = f"SELECT page, id, text[:{_LONGEST_PAGE + 500}] FROM wiki_pages JOIN chosen USING (page) ORDER BY md5(id)"
    return [_document(id, text, links[page]) for page, id, text in database.sql(query).fetchall() if page in links]


def _document(id: str, text: str, links: list[list]) -> Document:
    encoded, mentions, byte, start = text.encode(), [], 0, 0
    for place, anchor, entity in links:
        byte, start = place, start + len(encoded[byte:place].decode())
        mentions.append({"start": start, "end": start + len(anchor), "entity": entity})
    return {"id": id, "text": text, "mentions": mentions}
