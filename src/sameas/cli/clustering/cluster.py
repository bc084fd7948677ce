"""`sameas cluster`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from sameas.cli.on_spark import PartitionSize, SampleSize, SparkConf, SparkMaster, cluster_on_spark, refuse
from sameas.cli.options.clustering import (
    KNOWLEDGE,
    As,
    DistinctWithin,
    EncoderName,
    Entity,
    EntityChoice,
    Files,
    IdColumn,
    Ignore,
    Key,
    Kinds,
    ModelFile,
    RowsAre,
    Sampling,
    Semantic,
    Strictness,
    refuse_options,
)
from sameas.cli.options.table_files import TableFiles
from sameas.cli.options.tables import (
    Encoding,
    GuardFormulas,
    HeaderRow,
    OutputTable,
    Queries,
    ReplaceTable,
    Separator,
    Sheets,
    Tables,
)
from sameas.cli.terminal import Quiet, Seed, Threads, reporting
from sameas.errors import SameasError
from sameas.formats.tables.databases.places import chosen_output, chosen_tables

_RESULTS = "More results"
_MERGED = "Merged records"
_OVER_TIME = "Over time"


def _file(panel: str | None, help: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar="FILE", help=help, rich_help_panel=panel)


def cluster(
    files: Files,
    output: Annotated[
        Path | None,
        _file(
            None, "Write the rows as .csv, .tsv, .xlsx, .parquet or .jsonl; or a clean .bib or .ris.", "--output", "-o"
        ),
    ] = None,
    rows_are: As = RowsAre.RECORDS,
    strictness: Strictness = 0.0,
    id_column: IdColumn = None,
    ignore: Ignore = None,
    key: Key = None,
    entity: Entity = EntityChoice.AUTO,
    kinds: Kinds = None,
    distinct_within: DistinctWithin = None,
    must_link: Annotated[Path | None, _file(KNOWLEDGE, "Pairs of ids that are one entity, in two columns.")] = None,
    cannot_link: Annotated[Path | None, _file(KNOWLEDGE, "Pairs of ids that are not.")] = None,
    decisions: Annotated[Path | None, _file(KNOWLEDGE, "Decisions from the Review view of `sameas serve`.")] = None,
    model: ModelFile = None,
    semantic: Semantic = False,
    encoder: EncoderName = None,
    explain: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="ID ID", help="Show why two rows were or were not joined.", rich_help_panel=_RESULTS),
    ] = None,
    merged: Annotated[Path | None, _file(_MERGED, "Write one row for each cluster, or person.")] = None,
    newest: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Take values from the row with the latest date here.", rich_help_panel=_MERGED
        ),
    ] = None,
    prefer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE,VALUE",
            help="Take values from rows with these, the best first. It outranks --newest. Can be repeated.",
            rich_help_panel=_MERGED,
        ),
    ] = None,
    provenance: Annotated[
        bool, typer.Option("--provenance", help="Say which row each value came from.", rich_help_panel=_MERGED)
    ] = False,
    doubtful: Annotated[Path | None, _file(_RESULTS, "Write the doubtful clusters, the most doubtful first.")] = None,
    summary: Annotated[Path | None, _file(_RESULTS, "Write a summary of the clusters as one HTML page.")] = None,
    key_map: Annotated[
        Path | None, _file(_RESULTS, "For a .bib or .ris output, where to map old keys to kept ones: OUT.keys.csv.")
    ] = None,
    save_model: Annotated[Path | None, _file(_RESULTS, "Write the model as JSON, to edit and pass to --model.")] = None,
    report: Annotated[Path | None, _file(_RESULTS, "Write the summary, changes and sampler's counts as JSON.")] = None,
    guard_formulas: GuardFormulas = True,
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Remember the clusters here, so that later runs keep their ids.",
            rich_help_panel=_OVER_TIME,
        ),
    ] = None,
    add: Annotated[
        bool, typer.Option("--add", help="Keep the stored rows that the input lacks.", rich_help_panel=_OVER_TIME)
    ] = False,
    allow_removals: Annotated[
        bool, typer.Option("--allow-removals", help="Let over half of the stored rows go.", rich_help_panel=_OVER_TIME)
    ] = False,
    checkpoint: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="For authors: keep finished work here, so that an interrupted run resumes.",
            show_default="OUT.checkpoint",
            rich_help_panel=_OVER_TIME,
        ),
    ] = None,
    spark_master: SparkMaster = None,
    spark_conf: SparkConf = None,
    partition_size: PartitionSize = None,
    sample_size: SampleSize = None,
    tables: Tables = None,
    queries: Queries = None,
    output_table: OutputTable = None,
    replace: ReplaceTable = False,
    sheets: Sheets = None,
    encoding: Encoding = None,
    separator: Separator = None,
    header_row: HeaderRow = None,
    sampling: Annotated[Sampling, typer.Option(help="How the sampler scores a move.")] = Sampling.AUTO,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Find the rows that are the same thing. Writes every row, with its cluster and a confidence."""
    from sameas.cli.clustering.outputs import Outputs
    from sameas.formats.storage.files import format_suffix
    from sameas.formats.tables.io import ReadOptions, check_writable

    files, output = chosen_tables(files, tables, queries), chosen_output(output, output_table, replace)
    merged, doubtful = (chosen_output(path, None, replace) for path in (merged, doubtful))
    inputs = TableFiles(files, sheets, ReadOptions(encoding=encoding, separator=separator, header_row=header_row))
    rules = {"newest": newest, "prefer": prefer, "provenance": provenance}
    merging = {name: rule for name, rule in rules.items() if rule}
    outputs = Outputs(output, merged, doubtful, key_map, save_model, report, summary, guard_formulas, merging)
    if rows_are is RowsAre.AUTHORS:
        refuse_options(rows_are, key=key, entity=entity != "auto", kind=kinds, **merging)
        refuse_options(rows_are, semantic=semantic, encoder=encoder)
        if add:
            raise SameasError("--add does not apply with --as authors. Give the earlier files too, and leave it out.")
        if outputs.bibliography:
            check_writable(output)
    else:
        refuse_options(rows_are, checkpoint=checkpoint)
    outputs.check(files, [must_link, cannot_link, decisions, model], state, add)
    settings: dict[str, Any] = {"model": model, "id": id_column, "ignore": ignore or [], "seed": seed}
    settings |= {"distinct_within": distinct_within, "strictness": strictness, "sampling": sampling.value}
    if spark_master:
        refuse(True, must_link=must_link, cannot_link=cannot_link, decisions=decisions, explain=explain, merged=merged)
        refuse(True, doubtful=doubtful, summary=summary, report=report, state=state, add=add, checkpoint=checkpoint)
        refuse(True, allow_removals=allow_removals, semantic=semantic, encoder=encoder)
        settings |= {"as_": rows_are.value, "key": key or [], "entity": entity.value, "kind": kinds or []}
        with reporting(quiet):
            sizes = (partition_size, sample_size)
            cluster_on_spark(spark_master, spark_conf, files, inputs.shared_options, outputs, settings, *sizes)
        return
    refuse(False, spark_conf=spark_conf, partition_size=partition_size, sample_size=sample_size)
    with reporting(quiet), ExitStack() as stack:
        read = inputs.read() if rows_are is RowsAre.RECORDS else {}

        from sameas.cli.clustering.delivering import deliver, say_summary
        from sameas.cli.compiling import sampler_compiled_ahead
        from sameas.clustering.constraints.given import Links
        from sameas.clustering.pipeline import clustering
        from sameas.clustering.state.memory import StateOptions

        links, memory = Links.of(must_link, cannot_link, decisions), StateOptions(state, add, allow_removals)
        stack.enter_context(sampler_compiled_ahead(threads))
        if rows_are is RowsAre.AUTHORS:
            from sameas.clustering.domains.authors.clusterer import AuthorClusterer
            from sameas.clustering.domains.authors.sampling.checkpoint import checkpointing

            options = AuthorClusterer(**settings, threads=threads).options
            kept = stack.enter_context(checkpointing(checkpoint or outputs.checkpoint, state))
            as_text = isinstance(output, Path) and format_suffix(output) in (".csv", ".tsv")  # so types do not matter
            domain: Any = options.domain(files, inputs.shared_options, kept, compact=as_text)
        else:
            from sameas.clustering.domains.records.clusterer import Clusterer

            settings |= {"semantic": semantic, "encoder": encoder}
            clusterer = Clusterer(**settings, key=key or (), entity=entity, kind=kinds or (), threads=threads)
            domain = clusterer.options.domain(read)
            for column in filter(None, [newest, *(rule.partition("=")[0] for rule in prefer or ())]):
                domain.rows.column_name(column, "to choose merged values by")  # before the long work
        with clustering(domain, links, memory) as result:
            deliver(result, inputs, outputs, explain, quiet)
        if not quiet:
            say_summary(result, outputs)
