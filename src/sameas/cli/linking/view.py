"""A linked document as a terminal shows it."""

import re
from typing import Any

from sameas.cli.terminal import printable, stdout
from sameas.views.entities import gloss
from sameas.views.reasons import Explainer

_SHOWN_CHARACTERS, _SHOWN_FOCUS = 1200, 3
_FULL_STOP = re.compile(r"(?<!\.[A-Z])[ .,;:]+$")


def show(document: dict[str, Any], kb: Any) -> None:
    from rich.table import Table
    from rich.text import Text

    if "id" in document:
        stdout.print(printable(str(document["id"])), style="bold")
    text = document["text"]
    marked = Text(printable(text[:_SHOWN_CHARACTERS], keep_lines=True) + "…" * (len(text) > _SHOWN_CHARACTERS))
    repeats: dict[tuple[str, str | None, str | None], list[dict[str, Any]]] = {}
    for mention in document["mentions"]:
        repeats.setdefault((mention["text"], mention["entity"], mention.get("cluster")), []).append(mention)
        if mention["end"] <= _SHOWN_CHARACTERS:
            marked.stylize("cyan" if mention["entity"] else "yellow", mention["start"], mention["end"])
    marked.rstrip()
    stdout.print(marked)
    explain = Explainer(kb, document)
    table = Table(box=None, header_style="dim", padding=(0, 1))
    for title in ("mention", "entity", "confidence", "why"):
        table.add_column(title, justify="right" if title == "confidence" else "left", overflow="fold")
    for (name, id, cluster), (mention, *others) in repeats.items():
        entity = Text("NIL", "yellow")
        if cluster is not None:
            entity.append(f": {printable(mention['cluster_name'])}").append(f"\ncluster={printable(cluster)}", "dim")
        if id is not None:
            about = ", ".join(filter(None, [_FULL_STOP.sub("", gloss(kb, id)), f"id={id}"]))
            entity = Text.assemble((printable(mention["name"]), "bold"), "\n", (printable(about), "dim"))
        table.add_row(
            Text.assemble((printable(name), "cyan" if id else "yellow"), f" ×{len(others) + 1}" if others else ""),
            entity,
            f"{mention['confidence']:.2f}",
            Text("\n".join(map(printable, explain.in_short(mention, _SHOWN_FOCUS)))),
        )
    stdout.print()
    stdout.print(table if repeats else Text(" No names found.", "dim"))
    stdout.print()
