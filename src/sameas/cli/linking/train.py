"""`sameas train link`."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sameas.cli.terminal import Quiet, Seed, Threads, reporting
from sameas.runtime.progress import notes

Scorer = Literal["linear", "boosted"]
Features = Literal["rich", "paper"]


def train_link(
    documents: Annotated[
        list[Path], typer.Argument(metavar="DOCS", help="Labelled documents: JSON Lines, AIDA, NIF, TAC or neleval.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    kb: Annotated[
        Path | None,
        typer.Option("--kb", metavar="KB", help="The KB of those entities.", show_default="the built-in gazetteer"),
    ] = None,
    dev: Annotated[
        Path | None,
        typer.Option(metavar="DOCS", help="Documents to choose settings on.", show_default="a fifth of DOCS"),
    ] = None,
    reference_kb: Annotated[
        Path | None, typer.Option(metavar="KB", help="The labels are ids of this smaller KB, such as TAC's.")
    ] = None,
    scorer: Annotated[Scorer, typer.Option(help='Boosted trees need the "boosted" extra to train.')] = "linear",
    features: Annotated[Features, typer.Option(help="All features, or only the paper's.")] = "rich",
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Learn to link from labelled documents."""
    # LightGBM's threads would spin while they wait, which takes several times as long when any core is busy.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    from sameas.formats.corpora.reading import read_documents
    from sameas.formats.storage.files import check_destination, refuse_inside, refuse_overwrite

    refuse_overwrite(output, [*documents, dev])
    refuse_inside(output, [kb, reference_kb])
    check_destination(output)
    with reporting(quiet):
        from sameas.kb.knowledge_base import KnowledgeBase
        from sameas.linking.linker import Linker
        from sameas.linking.reference.labels import in_larger

        store = KnowledgeBase(kb)

        def labelled(paths: list[Path]) -> Path | Iterable[dict[str, Any]]:
            read = chain.from_iterable(map(read_documents, paths))
            if reference_kb is not None:
                return in_larger(read, store, KnowledgeBase(reference_kb))
            return paths[0] if len(paths) == 1 else read

        linker = Linker.train(
            labelled(documents),
            store,
            dev=None if dev is None else labelled([dev]),
            scorer=scorer,
            features=features,
            seed=seed,
            threads=threads,
        )
        linker.save(output)
        facts, attention = linker.pipeline.model.training, linker.pipeline.model.attention
        steps = {
            "built-in": "with the built-in weights",
            "none": "each name alone",
            "attention": "with attention",
            "boosted": "boosted",
        }
        scores = facts["held_out_accuracy"]
        notes.info(
            f"Wrote {output}, from {facts['mentions']:,} mentions in {facts['documents']:,} documents: "
            f"K = {attention.k}, β = {attention.beta or '∞'}.\n"
            f"Held-out in-KB accuracy: {', '.join(f'{scores[s]:.1%} {steps[s]}' for s in steps if s in scores)}."
        )
        if not facts["beats_built_in"]:
            notes.info(
                "That is no clear gain, so the model keeps the built-in weights. It adds the names that you labelled, "
                "and fits its confidence to them. Label more documents to gain more."
            )
        if found := facts.get("held_out_span_f1"):
            notes.info(
                f"Held-out F1 of finding mentions: {found['rules']:.1%} by the rules, {found['tagger']:.1%} as learnt. "
                "The model uses the better."
            )
