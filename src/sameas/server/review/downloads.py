"""The files that a review gives."""

import codecs
import tempfile
from pathlib import Path

from sameas.clustering.domains.records.reviewed_matches import with_clusters
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy
from sameas.formats.tables.io import with_columns, write_table
from sameas.formats.tables.layout import free_name
from sameas.server.review.clusters import ReviewedClusters
from sameas.server.review.matches import MatchClustering
from sameas.server.review.tables import Tables


def download(name: str, clusters: ReviewedClusters, tables: Tables) -> bytes:
    """`name` is one of those that the route allows."""
    result, is_reviewed = clusters.result()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / name
        try:
            if name == "model.json":
                result.save_model(path)
            elif name == "summary.html":
                result.save_html(path)
            elif path.stem == "merged":
                write_table(result.merged(), path)
            else:
                if path.stem == "matched" and isinstance(result, MatchClustering):
                    first, _ = tables.named.values()
                    table = with_clusters(result.matches, result.clusters, is_reviewed).added_to(first)
                else:
                    table = result.table
                flags = {free_name("reviewed", table.column_names): from_numpy(is_reviewed[: len(table)])}
                write_table(with_columns(table, flags), path)
        except SameasError as error:
            raise SameasError(str(error).replace(str(path), name)) from None
        # Without this mark, Excel reads a CSV file in the system's code page and garbles its accents.
        return codecs.BOM_UTF8 * (path.suffix == ".csv") + path.read_bytes()
