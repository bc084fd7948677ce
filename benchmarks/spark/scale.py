"""What records, authors and documents cost on two Spark executors, and whether the answers are one machine's."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.authors import sets as author_sets
from benchmarks.clustering.people import people
from benchmarks.common import argument_parser
from benchmarks.linking.trained_sets import LinkSet
from benchmarks.spark.common import Meter, shuffled_bytes, two_executors
from sameas import Clusterer, Linker, spark
from sameas.clustering.domains.authors.clusterer import AuthorClusterer
from sameas.evaluation.clusters import b_cubed
from sameas.formats.tables.io import ReadOptions, read_table
from sameas.spark.clustering import Job
from sameas.spark.files.tables import cluster_files

PARTS = ("records", "authors", "links")


@contextmanager
def measured(session, meter: Meter, name: str, count: int):
    cpu, shuffled, started = meter.cpu_seconds(), shuffled_bytes(session), time.perf_counter()
    meter.largest_worker = 0
    yield
    print(
        f"{count:,} {name} on Spark: {meter.cpu_seconds() - cpu:.0f} s of CPU, {time.perf_counter() - started:.0f} s,",
        f"{(shuffled_bytes(session) - shuffled) / count:,.0f} bytes shuffled each,",
        f"largest Python worker {meter.largest_worker / 1e9:.2f} GB",
        flush=True,
    )


@contextmanager
def measured_alone():
    started = time.process_time()
    yield
    print(f"  on one machine: {time.process_time() - started:.0f} s of CPU", flush=True)


def records(session, meter: Meter, scratch: Path, rows: int) -> None:
    table, gold = people(rows)
    pq.write_table(table, scratch / f"people-{rows}.parquet")
    with measured(session, meter, "records", rows):
        result = spark.cluster(session.read.parquet(str(scratch / f"people-{rows}.parquet")))
        clusters = result.select("cluster").toArrow()["cluster"].to_numpy()
    with measured_alone():
        alone = Clusterer().run(table).clusters
    print(f"  B³ F1 {b_cubed(gold, clusters).f1:.4f}; on one machine {b_cubed(gold, alone).f1:.4f}", flush=True)


def authors(session, meter: Meter, scratch: Path, data: Path, files: int, sample_size: int | None) -> None:
    paths, output = author_sets.dblp_files(data)[:files], scratch / "authors.parquet"
    with measured_alone():
        alone = AuthorClusterer().run(paths)
    with measured(session, meter, "mentions", len(alone.clusters)):
        job = Job(AuthorClusterer(threads=1).options, sample_size=sample_size)
        cluster_files(session, {path.name: path for path in paths}, ReadOptions(), job, output, False)
    found = pq.read_table(output, columns=["id", "cluster"])
    labels = read_table(data / "dblp" / "gold.csv")
    labelled = found.append_column("alone", [alone.clusters]).join(labels.rename_columns(["id", "gold"]), "id")
    labelled = labelled.drop_null().combine_chunks()
    gold = labelled["gold"].chunk(0).dictionary_encode().indices.to_numpy()
    many, one = (b_cubed(gold, labelled[column].to_numpy()).f1 for column in ("cluster", "alone"))
    agreement = b_cubed(alone.clusters, found["cluster"].to_numpy()).f1
    print(f"  B³ F1 of {len(gold):,} labelled {many:.4f}; on one machine {one:.4f}; agreement of all {agreement:.4f}")


def links(session, meter: Meter, data: Path, copies: int) -> None:
    aida = LinkSet(data, "aida")
    texts = [document["text"] for document in aida.test]
    frame = session.createDataFrame(list(enumerate(texts)) * copies, "number long, text string").repartition(2)
    kb = aida.kb  # built before either clock starts
    with measured_alone():
        linker = Linker(kb)
        alone = [document["mentions"] for document in linker.link_all(texts * copies)]
    with measured(session, meter, "documents", len(alone)):
        linked = spark.link(frame, kb).toArrow()
    pairs = zip(linked["number"].to_pylist(), linked["mentions"].to_pylist(), strict=True)
    print(f"  {sum(mentions == alone[number] for number, mentions in pairs):,} equal in every answer and number")


def main() -> None:
    arguments = argument_parser(__doc__)
    arguments.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    arguments.add_argument("--rows", type=int, nargs="+", default=[1_000_000])
    arguments.add_argument("--dblp-files", type=int, default=2)
    arguments.add_argument("--author-sample", type=int)
    arguments.add_argument("--copies", type=int, default=10, help="of AIDA's test documents")
    options, meter = arguments.parse_args(), Meter()
    if unknown := set(options.parts) - set(PARTS):
        arguments.error(f"no such part: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch, two_executors(Path(scratch)) as session:
        for rows in options.rows if "records" in options.parts else ():
            records(session, meter, Path(scratch), rows)
        if "authors" in options.parts:
            authors(session, meter, Path(scratch), options.data, options.dblp_files, options.author_sample)
        if "links" in options.parts:
            links(session, meter, options.data, options.copies)


if __name__ == "__main__":
    main()
