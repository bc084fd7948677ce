"""What `--help` loads, and what the README's commands cost on a new machine and after; exits 1 if a promise fails."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sameas
from benchmarks.common import ROOT

COMMANDS = {
    "link": ["link", "--text", "Cambridge is an hour from London and Oxford"],
    "cluster": ["cluster", str(ROOT / "examples" / "customers.csv")],
}


def heavy_imports_of_help() -> list[str]:
    ran = subprocess.run([sys.executable, "-X", "importtime", "-m", "sameas", "--help"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    return sorted(loaded & {"numba", "duckdb"})


def run(arguments: list[str], folder: Path) -> tuple[float, bool]:
    """Seconds, and whether it said that it was compiling."""
    environment = os.environ | {"PYTHONPATH": str(folder / "site"), "SAMEAS_CACHE_DIR": str(folder / "cache")}
    command, started = [sys.executable, "-B", "-m", "sameas", *arguments], time.perf_counter()
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, "Compiling" in ran.stderr


def main() -> None:
    heavy = heavy_imports_of_help()
    print(f"--help loads of Numba and DuckDB: {', '.join(heavy) or 'neither'}")
    passed = not heavy
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        shutil.copytree(Path(sameas.__file__).parent, folder / "site" / "sameas")
        installed = set((folder / "site").rglob("*"))
        for path in installed:
            path.chmod(0o555 if path.is_dir() else 0o444)
        for name, arguments in COMMANDS.items():
            (first, said_first), (later, said_later) = run(arguments, folder), run(arguments, folder)
            print(
                f"{name:8} first run {first:5.1f} s, note: {said_first}; later run {later:4.1f} s, note: {said_later}"
            )
            passed &= said_first and not said_later
        # The administrator may write anywhere, so the permissions alone prove nothing.
        untouched = set((folder / "site").rglob("*")) == installed
        print(f"the read-only install is untouched: {untouched}")
    sys.exit(0 if passed and untouched else 1)


if __name__ == "__main__":
    main()
