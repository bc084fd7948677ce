"""The small page about an entity that OpenRefine frames, and opens when a name is clicked.

OpenRefine fills in an id by `encodeURI`, which leaves `#` as it is, so the rest of such an id never reaches the server.
Its frames may run no scripts. So the page holds every entity that could be meant, and CSS shows the right one.
"""

from html import escape
from typing import Any
from urllib.parse import quote

from sameas.server.catalogue import Catalogue

# Unlike every other page, this one is meant to be framed.
POLICY = {"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'"}
MOST_FRAGMENTS = 10_000

_RELATIONS_SHOWN = 30
_KEPT_BY_ENCODE_URI = ";/?:@&=+$,#!*'()"
_STYLE = """
body { margin: 0; font: 13px/1.45 system-ui, sans-serif; color: #1d2330; background: #fff }
h1 { margin: 0; font-size: 15px } p { margin: 4px 0 } small, th { color: #5c6577; font-weight: 400 }
th { padding: 0 10px 0 0; text-align: left; vertical-align: top }
section { padding: 10px 12px } section[id]:not(:target), :target ~ section { display: none }
"""
_SCRIPT = '<script src="/static/preview.js"></script>'
_NOT_SHOWN = "<section>Click the name to see this entity.</section>"


def preview_page(catalogue: Catalogue, id: str) -> str:
    """`id` may have lost a `#` and what follows it."""
    fragments = catalogue.fragments(id, MOST_FRAGMENTS + 1)
    if not fragments:
        entity = catalogue.entity(id)
        return _page(entity["name"], _section(entity))

    plain = next((whole for whole in (id, f"{id}#") if whole in catalogue), None)
    if len(fragments) > MOST_FRAGMENTS:
        # An ontology's own entry must not pass for the preview of each of its terms.
        ontology = f"<details><summary>{escape(plain)}</summary>{_section(catalogue.entity(plain))}" if plain else ""
        return _page(id, _SCRIPT + _NOT_SHOWN + ontology)
    # The last section shows if no other is the address's target.
    last = _section(catalogue.entity(plain)) if plain else _NOT_SHOWN
    sections = (_section(catalogue.entity(f"{id}#{fragment}"), fragment) for fragment in fragments if fragment)
    return _page(id, _SCRIPT + "".join(sections) + last)


def _page(title: str, body: str) -> str:
    return f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>{body}'


def _section(entity: dict[str, Any], fragment: str = "") -> str:
    anchor = fragment and f' id="{escape(quote(fragment, safe=_KEPT_BY_ENCODE_URI))}"'
    about = " · ".join(filter(None, [entity["type"], entity["id"]]))
    relations = "".join(
        f'<tr><th>{escape(relation["relation"])}<td><a href="?id={quote(relation["target"], safe="")}">'
        f"{escape(relation['name'])}</a>"
        for relation in entity["relations"][:_RELATIONS_SHOWN]
    )
    return (
        f"<section{anchor}><h1>{escape(entity['name'])}</h1><small>{escape(about)}</small>"
        f"<p>{escape(entity['description'] or '')}</p><table>{relations}</table></section>"
    )
