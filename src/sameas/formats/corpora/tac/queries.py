"""TAC KBP queries, and where in its document each one's name is."""

import html
import re
from collections import Counter
from typing import NamedTuple

from sameas.errors import SameasError
from sameas.formats.corpora.offsets import Span, anchored, holds_name
from sameas.formats.corpora.sources import without_markup
from sameas.formats.xml_elements import xml_elements
from sameas.runtime.progress import notes

_LONGEST_PATTERN = 500


class Query(NamedTuple):
    id: str
    name: str
    document: str
    offsets: Span | None
    """As the file has them: absent before 2012, and since then mostly with an inclusive end."""


def read_queries(text: str, name: str) -> list[Query]:
    queries: dict[str, Query] = {}
    for line, element in xml_elements([text], "query", name):
        key = element.get("id", "").strip()
        called, document, start, end = (element.findtext(tag, "").strip() for tag in ("name", "docid", "beg", "end"))
        if not (key and called and document):
            raise SameasError(f"{name}, line {line}: a <query> needs an id, a <name> and a <docid>. Add them.")
        if key in queries:
            raise SameasError(f"{name}, line {line}: the id {key!r} is that of an earlier query. Give each its own.")
        if (start or end) and not (re.fullmatch(r"\d{1,18} \d{1,18}", f"{start} {end}") and int(start) <= int(end)):
            raise SameasError(
                f"{name}, line {line}: the query {key!r} has <beg> {start!r} and <end> {end!r}. Give the offsets of "
                "the name's first and last characters, or leave both out."
            )
        queries[key] = Query(key, called, document, (int(start), int(end)) if start else None)
    if not queries:
        raise SameasError(f"{name}: there is no <query> in it. Check that it was saved in full.")
    return list(queries.values())


def stated_spans(queries: list[Query]) -> dict[str, Span]:
    """The spans that the queries state. Ends are inclusive, unless the lengths of most names say otherwise."""
    stated = {query: query.offsets for query in queries if query.offsets}
    excess = Counter(end - start - len(query.name) for query, (start, end) in stated.items())
    last = int(excess[0] <= excess[-1])
    return {query.id: (start, max(start + 1, end + last)) for query, (start, end) in stated.items()}


def _occurrences(text: str, name: str) -> list[Span]:
    """Where the name occurs as whole words; failing that, in any case; failing that, within a word."""
    if len(name) > _LONGEST_PATTERN:
        return [(start, start + len(name))] if (start := text.find(name)) >= 0 else []
    words = ("".join(f"(?:{re.escape(html.escape(c))}|{re.escape(c)})" for c in word) for word in name.split())
    pattern = r"\s+".join(words)
    for form in (rf"(?<!\w){pattern}(?!\w)", rf"(?i)(?<!\w){pattern}(?!\w)", f"(?i){pattern}"):
        if spans := [match.span() for match in re.finditer(form, text)]:
            return spans
    return []


def _at_offsets(text: str, query: Query) -> Span | None:
    if query.offsets is None:
        return None
    spans = [(query.offsets[0], query.offsets[1] + last) for last in (1, 0)]
    exact = (span for span in spans if holds_name(text, span, query.name))
    return next(exact, None) or next(filter(None, (anchored(text, span, query.name) for span in spans)), None)


class Locator:
    """Places queries in their texts, and reports those that were not where they should be."""

    def __init__(self, name: str, total: int) -> None:
        self._name, self._total = name, total
        self._moved: list[Query] = []
        self._absent: list[Query] = []

    def __call__(self, source: str, queries: list[Query]) -> tuple[str, list[Span]]:
        """The text without its markup, and each query's span."""
        plain, spans = without_markup(source), []
        for query in queries:
            if span := _at_offsets(source, query):
                spans.append(span)
            elif found := _occurrences(plain, query.name) or _occurrences(source, query.name):
                start = query.offsets[0] if query.offsets else 0
                spans.append(min(found, key=lambda span, start=start: abs(span[0] - start)))  # type: ignore[misc]
                self._moved += [query] if query.offsets else []
            else:
                self._miss(query)
                source += f"\n{query.name}"
                spans.append((len(source) - len(query.name), len(source)))
        return without_markup(source, spans), spans

    def _miss(self, query: Query) -> None:
        self._absent.append(query)
        if 2 * len(self._absent) > self._total:
            raise SameasError(
                f"{self._name}: most queries' names are not in their documents, such as {query.name!r} of {query.id} "
                f"in {query.document}. Check that these are the right source documents."
            )

    def report(self) -> None:
        for queries, fault, remedy in (
            (self._moved, "are not at their offsets", "The nearest occurrence was taken"),
            (self._absent, "are not in their documents", "Each was added at the end of its text"),
        ):
            if queries:
                notes.warning(
                    f"{self._name}: the names of {len(queries):,} of the {self._total:,} queries {fault}, such as "
                    f"{queries[0].name!r} of {queries[0].id} in {queries[0].document}. {remedy}."
                )
