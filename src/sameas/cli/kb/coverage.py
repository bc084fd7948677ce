"""`sameas kb coverage`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sameas.cli.kb.commands import AsJson, Kb
from sameas.cli.terminal import Quiet, reporting, wants_readable_view


def coverage(
    path: Kb,
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="Labelled documents, in any format.")],
    reference_kb: Annotated[
        Path | None, typer.Option(metavar="KB", help="The smaller KB whose ids the labels are, such as TAC's.")
    ] = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Say how many labelled mentions a KB's aliases cover, and how ambiguous they are."""
    from sameas.evaluation.annotations import read_annotations
    from sameas.evaluation.coverage import coverage as measure
    from sameas.formats.corpora.options import CorpusOptions
    from sameas.formats.corpora.reading import read_documents
    from sameas.formats.storage.files import display_name
    from sameas.kb.knowledge_base import KnowledgeBase
    from sameas.linking.reference.answers import counterpart

    with reporting(quiet):
        kb = KnowledgeBase(path)
        labels = read_annotations(read_documents(gold, CorpusOptions(texts=False)), display_name(gold))
        if reference_kb is None:
            figures = measure(kb, labels)
        else:
            figures = measure(kb, labels, partial(counterpart, reference=KnowledgeBase(reference_kb)))
    if as_json or not wants_readable_view():
        print(json.dumps(figures))
        return
    for name, value in figures.items():
        shown = format(value, {"mentions": ",", "mean_ambiguity": ".2f"}.get(name, ".2%"))
        print(f"{name.replace('_', ' '):17}{shown}")
