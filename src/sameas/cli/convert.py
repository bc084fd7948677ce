"""`sameas convert`."""

import re
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from sameas.cli.options.corpora import EntityPrefix, OutputFormat, Sources
from sameas.cli.options.tables import Encoding
from sameas.cli.terminal import Quiet, reporting
from sameas.errors import SameasError


def convert(
    files: Annotated[
        list[Path], typer.Argument(metavar="DOCS", help="JSON Lines, AIDA CoNLL, NIF, TAC queries or neleval TSV.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="The file to write.", show_default="standard output"),
    ] = None,
    only: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Keep the documents whose id has this regular expression.")
    ] = None,
    links: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The link file of TAC queries.", show_default="the gold beside them"),
    ] = None,
    sources: Sources = None,
    output_format: OutputFormat = None,
    entity_prefix: EntityPrefix = None,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Write documents, with their mentions and labels, in another format."""
    from sameas.formats.corpora import writing
    from sameas.formats.corpora.options import CorpusOptions
    from sameas.formats.corpora.reading import read_documents
    from sameas.formats.detection import JSON_SUFFIXES
    from sameas.formats.storage.files import format_suffix, refuse_overwrite

    refuse_overwrite(output, [*files, links, sources])
    kind = writing.output_format(output, output_format, entity_prefix)
    if kind is None and output is not None and format_suffix(output) not in ("", *JSON_SUFFIXES):
        raise SameasError(f"{output}: the name does not say which format to write. Choose one with --format.")
    try:
        pattern = re.compile(only or "")
    except re.error as error:
        raise SameasError(f"--only {only!r} is not a regular expression ({error.msg}). Try a plain word.") from None
    options = CorpusOptions(sources=sources, links=links, output=output, entity_prefix=entity_prefix, encoding=encoding)
    with reporting(quiet):
        documents = chain.from_iterable(read_documents(file, options) for file in files)
        kept = (document for document in documents if pattern.search(str(document.get("id", ""))))
        if (first := next(kept, None)) is None:
            raise SameasError(f"No document has an id that matches {only!r}. Change --only, or leave it out.")
        writing.write_corpus(chain([first], kept), output, kind, entity_prefix)
