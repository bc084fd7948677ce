"""The command as a process: what it loads, and what it makes of other systems' streams, shells and paths."""

import gc
import os
import shutil
import subprocess
import sys

import pytest

from sameas import KnowledgeBase
from sameas.__main__ import _with_wildcards_expanded
from sameas.kb.store import segment


@pytest.mark.parametrize("command", [[], ["link"], ["cluster"], ["kb", "build"], ["train", "cluster"]])
def test_help_loads_no_heavy_library(command):
    ran = subprocess.run([sys.executable, "-X", "importtime", "-m", "sameas", *command, "--help"], capture_output=True)
    loaded = {line.rpartition(b"|")[2].strip() for line in ran.stderr.splitlines()}
    assert b"Usage" in ran.stdout
    assert b"typer" in loaded
    assert not loaded & {b"numba", b"duckdb", b"numpy", b"pyarrow"}


def test_linking_a_text_loads_no_table_library():
    KnowledgeBase()  # indexing the gazetteer needs them, once
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sameas", "link", "--text", "Oslo"], capture_output=True
    )
    loaded = {line.rpartition(b"|")[2].strip() for line in ran.stderr.splitlines()}
    assert b"Oslo" in ran.stdout
    assert loaded & {b"numba", b"duckdb", b"pyarrow"} == {b"numba"}


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_pipes_carry_utf8_whatever_the_system_prefers(encoding):
    def run(*arguments, given=b""):
        environment = os.environ | {"PYTHONIOENCODING": encoding}
        return subprocess.run(
            [sys.executable, "-m", "sameas", *arguments], input=given, env=environment, capture_output=True
        )

    linked = run("link", "-", given='{"text": "We flew to Łódź."}\n'.encode())
    assert "Łódź".encode() in linked.stdout
    assert b"\r" not in linked.stdout
    refused = run("kb", "info", "東京.kb")
    assert (refused.returncode, rb"\u6771\u4eac.kb" in refused.stderr) == (2, True)


def test_for_windows_wildcards_are_expanded_and_texts_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.csv", "a.csv", "a1.txt", "a[1].txt"):
        (tmp_path / name).touch()
    untouched = ["--text", "*", "$HOME is 100%% ~", "none*.csv", "a[1].txt"]
    assert _with_wildcards_expanded(["*.csv", "a[1].tx?", *untouched]) == ["a.csv", "b.csv", "a[1].txt", *untouched]


@pytest.mark.parametrize("name", ["[1]"] if os.name == "nt" else ['[1] "*?:', "\\"])
def test_a_folder_may_have_an_odd_name(sameas, examples, tmp_path, monkeypatch, name):
    folder = tmp_path / ("Zoë's 東京 {a,b} 100%20 #x=y;$z " + name)
    shutil.copytree(examples / "mercury", folder)
    shutil.copy(examples / "customers.csv", folder)
    monkeypatch.setattr(segment, "_LARGEST_READ", 0)  # mapped, as a large KB is
    kb, table = folder / "my.kb", folder / "out.parquet"
    for command in (
        ["kb", "build", folder / "kb", "-o", kb],
        ["kb", "update", kb, folder / "changes"],
        ["cluster", folder / "customers.csv", "--state", folder / "state", "-o", table],
        ["cluster", table, "--ignore", "cluster", "--ignore", "confidence", "-o", folder / "out.xlsx"],
    ):
        outcome = sameas(*command)
        assert outcome.code == 0, outcome.err
    opened = KnowledgeBase(kb)
    gc.collect()
    assert len(opened.lookup("Mercury")) > 2
