"""`sameas cluster --as authors` on DBLP, files to result: B³, time and memory; exits 1 if a floor is missed.

It runs on 2 parts and on all 20. Time is also given as CPU seconds, which other work on the machine disturbs less.
"""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.authors.sets import Gold, dblp_files
from benchmarks.common import ROOT, argument_parser
from benchmarks.measuring import measure
from sameas.formats.tables.io import read_table
from sameas.runtime import progress

FLOORS = {"B³": 0.80, "times bzcat": 12, "GB": 3, "20 parts over 2": 15}


def cluster(files, out):
    return measure(sys.executable, "-m", __spec__.name, "--command", "cluster", *files, "--as", "authors", "-o", out)


def run_command(arguments):
    """The command line itself, with a display that prints what each stage took."""
    from sameas.__main__ import run

    @contextmanager
    def stage(description, total):
        wall, cpu = time.perf_counter(), time.process_time()
        yield lambda amount: None
        print(
            f"  {description:36} {time.perf_counter() - wall:6.1f} s {time.process_time() - cpu:6.1f} CPU s "
            f"{psutil.Process().memory_info().rss / 1e9:5.2f} GB after",
            file=sys.stderr,
        )

    with progress.displayed_by(stage):
        sys.argv[1:] = arguments
        run()


def score(data, out):
    labels = read_table(data / "dblp" / "gold.csv")
    columns = pyarrow.csv.ConvertOptions(include_columns=["id", "cluster", "confidence"])
    wanted = labels["id"].combine_chunks()
    batches = pyarrow.csv.open_csv(out, pyarrow.csv.ReadOptions(block_size=1 << 24), convert_options=columns)
    result = pa.Table.from_batches([batch.filter(pc.is_in(batch["id"], wanted)) for batch in batches])
    result = result.take(pc.index_in(wanted, result["id"].combine_chunks()))
    people = labels["cluster"].to_pylist()
    gold = Gold.of(len(people), np.arange(len(people)), people, [person.rsplit(" ", 1)[0] for person in people])
    found = result["cluster"].to_numpy()
    print(gold.line("dblp", found), gold.calibration(found, result["confidence"].to_numpy()), sep="\n")
    return gold.scores(found)[2].f1


def main():
    if sys.argv[1:2] == ["--command"]:
        return run_command(sys.argv[2:])
    arguments = argument_parser(__doc__)
    arguments.add_argument("--small", action="store_true", help="only the run on 2 parts")
    options = arguments.parse_args()
    files = dblp_files(options.data)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "authors.csv")
        cluster([ROOT / "examples" / "papers.bib"], out)  # compile
        small = cluster(files[:2], out)
        print(f"2 parts: {small}", flush=True)
        if options.small:
            return None
        whole = cluster(files, out)
        print(f"20 parts: {whole}", flush=True)
        f1 = score(options.data, out)
    bzcat = measure("bzcat", *files)
    print(f"bzcat: {bzcat}")
    print(f"times bzcat: {whole.seconds / bzcat.seconds:.1f} ({whole.cpu_seconds / bzcat.cpu_seconds:.1f} in CPU)")
    print(f"20 parts over 2: {whole.seconds / small.seconds:.1f} ({whole.cpu_seconds / small.cpu_seconds:.1f} in CPU)")
    within = [
        f1 >= FLOORS["B³"],
        whole.seconds / bzcat.seconds <= FLOORS["times bzcat"],
        whole.gigabytes <= FLOORS["GB"],
        whole.seconds / small.seconds <= FLOORS["20 parts over 2"],
    ]
    sys.exit(0 if all(within) else 1)


if __name__ == "__main__":
    main()
