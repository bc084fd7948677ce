"""The options of `sameas link` for names that the KB lacks, and what they do to the stream of answers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sameas.errors import SameasError
from sameas.runtime.progress import notes

_PANEL = "Unknown names"

Rule = Literal["sampler", "string"]
ClusterNil = Annotated[
    bool, typer.Option("--cluster-nil", help="Group the NIL mentions of all the documents.", rich_help_panel=_PANEL)
]
NilRule = Annotated[
    Rule | None,
    typer.Option(help="Group by names and context, or by spelling.", show_default="sampler", rich_help_panel=_PANEL),
]
NewEntitiesFolder = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Write the groups as tables for `sameas kb update`.", rich_help_panel=_PANEL),
]
MinDocuments = Annotated[
    int | None,
    typer.Option(
        min=1, metavar="N", help="Write only groups that N documents name.", show_default="1", rich_help_panel=_PANEL
    ),
]
ReferenceKb = Annotated[
    Path | None,
    typer.Option(metavar="KB", help="Answer in this smaller KB's ids; what it lacks is NIL.", rich_help_panel=_PANEL),
]


@dataclass(frozen=True)
class NilOptions:
    cluster: bool
    rule: Rule | None
    folder: Path | None
    min_documents: int | None
    seed: int
    threads: int | None
    answering_kb: Path | None
    """The KB whose ids the answers have, which the new entities are for. None is the built-in one."""
    guard_formulas: bool

    @property
    def clustered(self) -> bool:
        """The other options make no sense without `--cluster-nil`, so they imply it."""
        return self.cluster or self.rule is not None or self.folder is not None

    def check(self, output: Path | None, stores: Sequence[Path | None]) -> None:
        if self.folder is None:
            if self.min_documents is not None:
                raise SameasError("--min-documents chooses what --new-entities writes. Add --new-entities FOLDER.")
            return
        from sameas.formats.storage.files import check_folder, refuse_inside
        from sameas.nil.promotion import TABLE_FILES

        refuse_inside(self.folder, stores)
        check_folder(self.folder, TABLE_FILES)
        if output is not None and Path(os.path.realpath(output)).is_relative_to(os.path.realpath(self.folder)):
            raise SameasError(f"{output}: {self.folder} is for the new entities alone. Write somewhere else.")

    @contextmanager
    def applied(self, linked: Iterable[dict[str, Any]], kb: Any, reference: Any) -> Iterator[Iterable[dict[str, Any]]]:
        """The answers to write. The new entities are written when the block ends well."""
        if self.clustered:
            from sameas.nil.clusters import by_sampler, by_string

            is_baseline = self.rule == "string"
            linked = by_string(linked, kb) if is_baseline else by_sampler(linked, kb, self.seed, self.threads)
        if reference is not None:
            from sameas.linking.reference.answers import in_reference

            linked = in_reference(linked, reference, self.clustered)
        if self.folder is None:
            yield linked
            return
        from sameas.nil.promotion import NewEntities, write_tables

        entities = NewEntities(self.min_documents or 1)
        yield entities.passing(linked)
        write_tables(tables := entities.tables(), self.folder, self.guard_formulas)
        name = str(self.answering_kb or "gazetteer")
        command = f"sameas kb update {name} {self.folder}{' -o my.kb' * (name == 'gazetteer')}"
        count = len(tables["entities"])
        notes.info(f"New entities: {count:,}." + f" Review them, then: {command}" * bool(count))
