"""Starting the program: what it loads."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("command", [[], ["link"], ["cluster"], ["kb", "build"], ["train", "cluster"]])
def test_help_loads_no_heavy_library(command):
    ran = subprocess.run([sys.executable, "-X", "importtime", "-m", "sameas", *command, "--help"], capture_output=True)
    loaded = {line.rpartition(b"|")[2].strip() for line in ran.stderr.splitlines()}
    assert b"Usage" in ran.stdout
    assert b"typer" in loaded
    assert not loaded & {b"numba", b"duckdb", b"numpy", b"pyarrow"}
