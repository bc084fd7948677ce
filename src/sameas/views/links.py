"""Linked documents: marked text with reasons for a notebook, and the link view as a file."""

import json
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import Any

from sameas.errors import SameasError
from sameas.formats.documents.io import Document
from sameas.formats.storage.files import StrPath
from sameas.views.entities import distinct_glosses, gloss
from sameas.views.pages import as_text, fragment, save_page
from sameas.views.reasons import Explainer

MOST_DOCUMENTS = 1000
_SHOWN_CHARACTERS, _SHOWN_NAMES, _SHOWN_FOCUS = 5000, 50, 3
_KEPT = ("start", "end", "text", "entity", "name", "confidence", "nil_probability", "cluster", "cluster_name")


class Linked(dict[str, Any]):
    """A document with its answers. It is a dict that can also show itself."""

    __slots__ = ("_kb",)

    def __init__(self, document: Document, kb: Any) -> None:
        super().__init__(document)
        self._kb = kb

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or one sent to another process, is a plain dict and leaves the KB behind."""
        return dict, (dict(self),)

    def _repr_html_(self) -> str:
        return fragment(_marked_text(self) + _answers(self, self._kb))

    def save_html(self, path: StrPath) -> None:
        """Write the link view as one file that needs no other."""
        save_links([self], self._kb, path)


def save_links(documents: Iterable[Document], kb: Any, path: StrPath) -> None:
    shown = [for_view(document, kb) for document in islice(documents, MOST_DOCUMENTS + 1)]
    if len(shown) > MOST_DOCUMENTS:
        raise SameasError(f"{path}: a page holds at most {MOST_DOCUMENTS:,} documents. Give fewer, or write .jsonl.")
    data = json.dumps(shown).replace("<", "\\u003c")
    body = (
        "<noscript>This page needs JavaScript.</noscript>"
        f'<script type="application/json" id="documents">{data}</script>'
    )
    save_page(path, "Linked names", body, ("link-view.css",), ("dom.js", "lines.js", "link-view.js", "saved-links.js"))


def for_view(document: Document, kb: Any) -> Document:
    """Only what the link view shows, since a file may be passed on."""
    explain, mentions = Explainer(kb, document), []
    glosses = cache(lambda *ids: distinct_glosses(kb, (id for id in ids if id in kb)))
    for mention in document["mentions"]:
        described, (focus, reasons) = glosses(*(one["entity"] for one in mention["candidates"])), explain(mention)
        candidates = [one | {"description": described.get(one["entity"], "")} for one in mention["candidates"]]
        kept = {key: mention[key] for key in _KEPT if key in mention}
        mentions.append(kept | {"candidates": candidates, "focus": focus, "reasons": reasons})
    return {"id": str(document.get("id", "")), "text": document["text"], "mentions": mentions}


def _marked_text(document: Document) -> str:
    text, parts, done = document["text"], [], 0
    for mention in sorted(document["mentions"], key=lambda mention: (mention["start"], -mention["end"])):
        start, end = mention["start"], mention["end"]
        if done <= start and end <= _SHOWN_CHARACTERS:
            kind, title = ("nil", "not in the KB") if mention["entity"] is None else ("", mention["name"])
            marked = f'<span class="mention {kind}" title="{as_text(title)}">{as_text(text[start:end])}</span>'
            parts += [as_text(text[done:start]), marked]
            done = end
    rest = as_text(text[done:_SHOWN_CHARACTERS]) + "…" * (len(text) > _SHOWN_CHARACTERS)
    return f'<p class="text">{"".join(parts)}{rest}</p>'


def _answers(document: Document, kb: Any) -> str:
    distinct = {(mention["text"], mention["entity"]): mention for mention in document["mentions"]}
    if not distinct:
        return '<p class="muted">No names were found.</p>'
    lines, explain = [], Explainer(kb, document)
    for (text, id), mention in islice(distinct.items(), _SHOWN_NAMES):
        entity = '<span class="muted">not in the KB</span>'
        if id is not None:
            about = ", ".join(filter(None, [gloss(kb, id) if id in kb else "", id]))
            entity = f'<b>{as_text(mention["name"])}</b> <span class="muted">{as_text(about)}</span>'
        why = "<br>".join(map(as_text, explain.in_short(mention, _SHOWN_FOCUS)))
        confidence = f'<td class="number">{mention["confidence"]:.0%}</td>'
        lines.append(f"<tbody><tr><th>{as_text(text)}</th><td>{entity}</td>{confidence}<td>{why}</td></tr></tbody>")
    head = "<thead><tr><th>mention</th><th>entity</th><th>confidence</th><th>why</th></tr></thead>"
    more = f'<p class="muted">and {len(distinct) - len(lines):,} more names</p>' * (len(distinct) > len(lines))
    return f'<div class="scroll"><table class="grid">{head}{"".join(lines)}</table></div>{more}'
