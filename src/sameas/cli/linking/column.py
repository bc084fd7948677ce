"""`sameas link --column`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.runtime.progress import notes, task

if TYPE_CHECKING:
    from sameas.linking.inputs.columns import LinkAll
    from sameas.linking.pipeline import Pipeline


def check_options(column: str | None, context: Sequence[str] | None, paths: Sequence[Path], **others: object) -> None:
    """`others` are the options that are only for texts."""
    if column is None:
        if context:
            raise SameasError("--context goes with --column. Add that, or leave it out.")
        return
    for name in (name for name, value in others.items() if value):
        raise SameasError(f"--{name.replace('_', '-')} does not work with --column. Leave one of them out.")
    if len(paths) != 1 or Path(paths[0]).is_dir():
        raise SameasError("--column takes one table, and writes it back with the answers. Link each file on its own.")


def link_table(
    path: Path,
    options: ReadOptions,
    column: str,
    context: Sequence[str] | None,
    pipeline: "Pipeline",
    link_all: "LinkAll",
    output: Path | None,
    guard_formulas: bool,
) -> None:
    from sameas.formats.storage.files import display_name
    from sameas.formats.tables.io import check_writable, read_table, with_columns, write_table
    from sameas.linking.inputs.columns import ANSWERS, choose_context, link_column, wanted_columns

    check_writable(output)
    table = read_table(path, options)
    wanted = wanted_columns(table.column_names, column, context, display_name(path))
    with task("Linking"):
        columns = choose_context(pipeline, table.select(wanted), context is not None)
        added = link_column(pipeline, table, columns, link_all)
    write_table(with_columns(table, added), output, guard_formulas)
    if columns.names:
        notes.info(f"Read as names beside {columns.linked}: {', '.join(columns.names)}.")
    if renamed := [name for name in added if name not in ANSWERS.names]:
        notes.info(f"The table's own columns keep their names, so it gains {', '.join(renamed)}.")
    nil = next(iter(added.values())).null_count
    notes.info(f"Rows: {len(table) - nil:,} linked, {nil:,} NIL or empty.")
