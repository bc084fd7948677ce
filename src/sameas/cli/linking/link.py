"""`sameas link`."""

import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sameas.cli.linking.column import check_options, link_table
from sameas.cli.linking.nil import ClusterNil, MinDocuments, NewEntitiesFolder, NilOptions, NilRule, ReferenceKb
from sameas.cli.on_spark import SparkConf, SparkMaster, linked_on_spark, linking_on_spark, refuse
from sameas.cli.options.corpora import EntityPrefix, OutputFormat, Sources
from sameas.cli.options.linking import LinkerKb, LinkerModel
from sameas.cli.options.tables import (
    Encoding,
    GuardFormulas,
    HeaderRow,
    OutputTable,
    Queries,
    ReplaceTable,
    Separator,
    Sheet,
    Tables,
)
from sameas.cli.terminal import Quiet, Seed, Threads, reporting
from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.formats.tables.databases.places import DatabaseTable, chosen_output, chosen_tables
from sameas.runtime.progress import notes

Coherence = Literal["attention", "star", "single-link", "none"]

_PLACES_ONLY = (
    "The built-in gazetteer knows places only. For people and organisations, give --kb a KB that `sameas kb build` "
    "made from your own list, or from wikipedia:simple."
)


def link(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE",
            help="Text, HTML, PDF, docx, JSON Lines, tables, corpora, or folders.",
            show_default="standard input",
        ),
    ] = None,
    text: Annotated[str | None, typer.Option(metavar="TEXT", help="Link this text.")] = None,
    text_column: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Link this column of a table, or this key of JSON Lines. Can be repeated."),
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(
            "--column", metavar="COLUMN", help="Link each cell of this column as one name, and write every row back."
        ),
    ] = None,
    context: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="With --column: a column that informs it. Can be repeated.", show_default="all"
        ),
    ] = None,
    id_column: Annotated[
        str | None,
        typer.Option("--id", metavar="COLUMN", help="The column or key that identifies a document.", show_default="id"),
    ] = None,
    kb: LinkerKb = None,
    model: LinkerModel = None,
    mentions: Annotated[
        str,
        typer.Option(metavar="HOW", help="Find names in raw text by auto (as trained), rules or spacy:PIPELINE."),
    ] = "auto",
    coherence: Annotated[Coherence, typer.Option(help="How the names of a text inform each other.")] = "attention",
    nil_threshold: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="Answer NIL when its probability exceeds this.")
    ] = 0.5,
    alias_source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Answer only from this source of the KB's aliases.")
    ] = None,
    candidates: Annotated[int, typer.Option(min=1, metavar="N", help="Candidates to list for each mention.")] = 5,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="JSON Lines; .csv, .xlsx or .parquet for a row a mention; or an .html page.",
        ),
    ] = None,
    guard_formulas: GuardFormulas = True,
    cluster_nil: ClusterNil = False,
    nil_rule: NilRule = None,
    new_entities: NewEntitiesFolder = None,
    min_documents: MinDocuments = None,
    reference_kb: ReferenceKb = None,
    sources: Sources = None,
    output_format: OutputFormat = None,
    entity_prefix: EntityPrefix = None,
    spark_master: SparkMaster = None,
    spark_conf: SparkConf = None,
    tables: Tables = None,
    queries: Queries = None,
    output_table: OutputTable = None,
    replace: ReplaceTable = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    separator: Separator = None,
    header_row: HeaderRow = None,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Say which entity of a knowledge base each name in a text means."""
    # The matrices are small, and the linear algebra library's idle threads would spin on the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from sameas.cli.linking.outputs import check_output, counted, explaining_offsets, write_answers
    from sameas.formats.corpora import iris, writing
    from sameas.formats.storage.files import refuse_overwrite
    from sameas.linking.inputs.files import Inputs

    if text is not None and (files or text_column or id_column):
        raise SameasError("Give either --text or files, not both.")
    if text is None and not files and sys.stdin.isatty():
        raise SameasError('There is nothing to link. Give a file, or a text: sameas link --text "Paris, Texas".')
    refuse(bool(spark_master), **{"text": text} if spark_master else {"spark_conf": spark_conf})
    stores = [kb, reference_kb, model]
    paths = chosen_tables(files or [Path("-")] * (text is None), tables, queries)
    output = chosen_output(output, output_table, replace)
    for_texts = {"text": text, "text_column": text_column, "id": id_column, "format": output_format}
    for_corpora = {"sources": sources, "entity_prefix": entity_prefix, "reference_kb": reference_kb}
    for_nil = {"cluster_nil": cluster_nil, "new_entities": new_entities}
    check_options(column, context, paths, **for_texts, **for_corpora, **for_nil)
    check_output(output, [*(path for path in paths if not Path(path).is_dir()), sources], stores)
    if isinstance(output, DatabaseTable) and output_format:
        raise SameasError(f"{output}: --format is for files. Leave it out, or write a file.")
    kind = writing.output_format(output if isinstance(output, Path) else None, output_format, entity_prefix)
    prefix = entity_prefix or (iris.GEONAMES if kb is None and reference_kb is None else None)
    nil = NilOptions(
        cluster_nil, nil_rule, new_entities, min_documents, seed, threads, reference_kb or kb, guard_formulas
    )
    nil.check(output, stores)
    options = ReadOptions(sheet=sheet, encoding=encoding, separator=separator, header_row=header_row)
    with reporting(quiet), ExitStack() as stack:
        not_input = [Path(path) for path in (new_entities, *stores) if path]
        inputs = Inputs.find(paths, not_input, output, text_column or (), options, sources, id_column)
        refuse_overwrite(output, inputs.in_folders)

        from sameas.kb.knowledge_base import KnowledgeBase
        from sameas.linking.linker import Linker
        from sameas.linking.workers import link_stream

        make = partial(
            Linker,
            kb,
            model,
            coherence=coherence,
            nil_threshold=nil_threshold,
            alias_source=alias_source,
            candidates=candidates,
            mentions=mentions,
        )
        linker = make()
        if kb is None:
            notes.info(_PLACES_ONLY)
        if column is not None:
            link_all = partial(link_stream, linker, make, threads=threads)
            if spark_master:
                link_all = partial(linking_on_spark, spark_master, spark_conf, linker, make.keywords)
            link_table(paths[0], options, column, context, linker.pipeline, link_all, output, guard_formulas)
            return
        documents: Iterable[dict[str, Any]] = inputs if text is None else [{"text": text}]
        linked: Iterable[dict[str, Any]] | None = link_stream(linker, make, documents, threads)
        if spark_master:
            on_driver: dict[str, object] = {"cluster_nil": nil.clustered, "reference_kb": reference_kb, "format": kind}
            on_spark = linked_on_spark(spark_master, spark_conf, linker, make.keywords, inputs, output, on_driver)
            linked = stack.enter_context(on_spark)
        if linked is None:
            return
        linked = explaining_offsets(linked)
        reference = None if reference_kb is None else KnowledgeBase(reference_kb)
        with nil.applied(linked if output is None else counted(linked), linker.kb, reference) as answers:
            answering = linker.kb if reference is None else reference
            if kind in ("tac", "neleval"):
                writing.write_corpus(writing.with_types(answers, lambda id: answering[id]["type"]), output, kind)
            elif kind:
                writing.write_corpus(answers, output, kind, prefix)
            else:
                write_answers(answers, output, answering, nil.clustered, guard_formulas)
