"""RDF graphs, among them SKOS thesauri, OWL ontologies and DBpedia. All files make one graph."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from sameas.errors import import_extra
from sameas.formats.encodings import head_text
from sameas.formats.rdf import BASE, statements, syntax_of
from sameas.formats.storage.blocks import line_blocks
from sameas.kb.sources.options import Options
from sameas.kb.sources.rdf.entities import write_entities
from sameas.kb.sources.rdf.vocabulary import ROLES
from sameas.kb.sources.sniffing import head_of
from sameas.kb.workspace import Step, Workspace
from sameas.runtime.progress import task

_TEXT = pa.string()
_STATEMENTS = pa.schema(
    dict.fromkeys(("subject", "predicate", "object", "value", "language", "role"), _TEXT) | {"rank": pa.int8()}
)
_BATCH_ROWS = 20_000


def recognises(head: bytes) -> bool:
    return syntax_of(head_text(head)) is not None


def extract(paths: list[Path], workspace: Workspace, options: Options) -> None:
    steps = {f"file-{number}": partial(_read, path, number, options) for number, path in enumerate(paths)}
    workspace.run_all("Reading RDF", steps)
    with task("Finding the entities"):
        workspace.run_sql("entities", partial(write_entities, options=options, source=paths[0]))


def _read(path: Path, number: int, options: Options, step: Step) -> None:
    step.write("rdf_statements", _batches(_rows(path, number, options)))


def _rows(path: Path, number: int, options: Options) -> Iterator[tuple[Any, ...]]:
    """A statement has an `object` that is a node, or a `value` that is text."""
    oxigraph = import_extra("pyoxigraph", "rdf", "Reading RDF")

    def identifier(node: Any) -> str:
        return node.value.removeprefix(BASE) if type(node) is oxigraph.NamedNode else f"_:{number}:{node}"

    blocks = (block.data for block in line_blocks(path, encoding=options.reading.encoding))
    for statement in statements(blocks, syntax_of(head_text(head_of(path))) or "TRIG", str(path)):
        predicate, target = statement.predicate.value, statement.object
        role = ROLES.get(predicate)
        if type(target) is not oxigraph.Literal:
            subject, predicate = identifier(statement.subject), predicate.removeprefix(BASE)
            yield subject, predicate, identifier(target), None, None, *(role or ("relation", 0))
        elif role and (value := " ".join(target.value.split())):
            yield identifier(statement.subject), predicate, None, value, (target.language or "").lower(), *role


def _batches(rows: Iterator[tuple[Any, ...]]) -> Iterator[pa.Table]:
    yield _STATEMENTS.empty_table()
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield pa.table(list(zip(*batch, strict=True)), schema=_STATEMENTS)
