"""What the README's commands cost on a new machine and after. Exits 1 if a limit is passed.

The package is copied and byte-compiled, as an install is, and starts with an empty cache. Later runs take turns with
a process that only imports NumPy, Numba and DuckDB.
"""

import argparse
import compileall
import os
import shutil
import statistics
import sys
import tempfile
from operator import attrgetter
from pathlib import Path

import sameas
from benchmarks.common import ROOT, print_header, print_row
from benchmarks.measuring import Cost, measure

IMPORTS = "import numpy, numba, duckdb"
COMMANDS = {
    "link": ["-m", "sameas", "link", "--text", "Cambridge is an hour from London and Oxford"],
    "cluster": ["-m", "sameas", "cluster", str(ROOT / "examples" / "customers.csv")],
}
FIRST_RUN_SECONDS, TIMES_THE_IMPORTS = 30, 2


def install(folder: Path) -> None:
    shutil.copytree(Path(sameas.__file__).parent, folder / "site" / "sameas")
    compileall.compile_dir(folder / "site", quiet=1)
    os.environ.update(PYTHONPATH=str(folder / "site"), SAMEAS_CACHE_DIR=str(folder / "cache"))


def run(arguments: list[str]) -> Cost:
    return measure(sys.executable, *arguments, silent=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--cpu", action="store_true", help="count CPU time instead of the clock's, on a busy machine")
    options = parser.parse_args()
    seconds = attrgetter("cpu_seconds" if options.cpu else "seconds")
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder))
        first = {name: seconds(run(arguments)) for name, arguments in COMMANDS.items()}
        turns = {IMPORTS: ["-c", IMPORTS]} | COMMANDS
        rounds = [{name: seconds(run(arguments)) for name, arguments in turns.items()} for _ in range(options.repeats)]
    later = {name: statistics.median(times[name] for times in rounds) for name in turns}

    print_header("", "first run, s", "later run, median s", "times the imports")
    print_row(f"`{IMPORTS}`", "", f"{later[IMPORTS]:.2f}", "")
    for name in COMMANDS:
        print_row(f"`{name}`", f"{first[name]:.1f}", f"{later[name]:.2f}", f"{later[name] / later[IMPORTS]:.2f}")
    print_row("both", f"{sum(first.values()):.1f}", "", "")
    print_row("limit", FIRST_RUN_SECONDS, "", TIMES_THE_IMPORTS)
    slowest = max(later[name] for name in COMMANDS)
    sys.exit(sum(first.values()) >= FIRST_RUN_SECONDS or slowest > TIMES_THE_IMPORTS * later[IMPORTS])


if __name__ == "__main__":
    main()
