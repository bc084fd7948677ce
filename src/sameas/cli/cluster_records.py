"""`sameas cluster` for whole rows."""

from contextlib import AbstractContextManager

from sameas.cli import cluster_view
from sameas.cli.cluster_outputs import Outputs
from sameas.cli.table_files import TableFiles
from sameas.cli.terminal import wants_readable_view
from sameas.clustering.result import Clustering


def cluster_records(
    running: AbstractContextManager[Clustering],
    files: TableFiles,
    outputs: Outputs,
    explain: tuple[str, str] | None,
    quiet: bool,
) -> None:
    with running as clustering:
        explanation = clustering.explain(*explain) if explain else None
        shown = not (outputs.rows or outputs.bibliography or explain) and wants_readable_view()
        if not quiet:
            cluster_view.say_columns(clustering._prepared)
        outputs.write(clustering, files.paths, files.options, rows_to_stdout=not explain and not shown)
        if explanation:
            cluster_view.show_explanation(explanation)
        elif shown:
            cluster_view.show_clusters(clustering)
    if not quiet:
        cluster_view.say_summary(clustering, outputs)
