"""What holds for every command."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.running.writing_commands import PRINTING, run
from sameas import KnowledgeBase
from sameas.cli import terminal

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and devices")


@pytest.fixture(scope="module")
def kb(examples, tmp_path_factory):
    KnowledgeBase.build(examples / "mercury" / "kb", path=(path := tmp_path_factory.mktemp("given") / "kb"))
    return path


@pytest.fixture
def inputs(examples, tmp_path):
    for name in ("customers.csv", "customer-labels.csv", "visitors.csv", "papers.bib", "mercury/labelled.jsonl"):
        shutil.copy(examples / name, tmp_path)
    return tmp_path


@pytest.mark.parametrize("command", PRINTING)
def test_a_closed_pipe_is_silent(command, kb, tmp_path, capfd):
    reading, writing = os.pipe()
    os.close(reading)
    pipe = os.fdopen(writing, "w")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        patch.setattr(sys, "stderr", sys.stderr)  # Click wraps it
        patch.setattr(terminal.stdout, "quiet", False)  # Rich stays silent after a closed pipe
        assert run(command, tmp_path, kb) == 1
        sys.stdout.flush()  # as Python does on exit
    with suppress(BrokenPipeError):
        pipe.close()
    with terminal.stdout.capture():
        pass  # or what Rich could not write would reach a later test
    assert capfd.readouterr().err == ""


@posix_only
def test_it_runs_without_standard_streams():
    assert subprocess.run(["sh", "-c", '"$0" -m sameas --version <&- >&- 2>&-', sys.executable]).returncode == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("command", ["kb info {kb}", "convert {examples}/mercury/labelled.jsonl"])
def test_a_full_disk_behind_standard_output_gives_one_line(command, kb, tmp_path, capfd):
    with Path("/dev/full").open("w") as full, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert run(command, tmp_path, kb) == 2
    assert capfd.readouterr().err.splitlines() == [
        "error: No space left on device. Make room where the output goes, and in the temporary folder."
    ]


@posix_only
@pytest.mark.parametrize("alias", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(
    ("command", "victim"),
    [
        ("link labelled.jsonl --kb {kb} -o", "labelled.jsonl"),
        ("convert labelled.jsonl -o", "labelled.jsonl"),
        ("train link labelled.jsonl --kb {kb} -o", "labelled.jsonl"),
        ("evaluate labelled.jsonl labelled.jsonl --errors", "labelled.jsonl"),
        ("cluster customers.csv -o", "customers.csv"),
        ("cluster customers.csv --must-link visitors.csv --merged", "visitors.csv"),
        ("cluster papers.bib --as authors --save-model", "papers.bib"),
        ("match visitors.csv customers.csv -o", "customers.csv"),
        ("train cluster customers.csv --labels customer-labels.csv -o", "customer-labels.csv"),
        ("kb build customers.csv -o", "customers.csv"),
    ],
)
def test_no_input_is_overwritten_under_another_name(command, victim, alias, inputs, kb, capfd):
    before = (inputs / victim).read_bytes()
    alias(inputs / f"other-{victim}", inputs / victim)
    assert run(f"{command} other-{victim}", inputs, kb) == 2
    assert "name" in capfd.readouterr().err and (inputs / f"other-{victim}").read_bytes() == before


@posix_only
@pytest.mark.parametrize(
    ("stream", "mode", "command"),
    [("stdin", "r", "link --kb {kb} -o labelled.jsonl"), ("stdout", "a", "link labelled.jsonl --kb {kb}")],
)
def test_nor_through_the_shell(stream, mode, command, inputs, kb, capfd):
    with (inputs / "labelled.jsonl").open(mode) as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, stream, file)
        assert run(command, inputs, kb) == 2
    assert "would overwrite the input" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("link labelled.jsonl --kb {kb} -o {kb}/manifest.json", "is inside"),
        ("train link labelled.jsonl --kb {kb} -o {kb}/manifest.json", "is inside"),
        ("cluster customers.csv --state kept -o kept/STATE.parquet", "part of the state"),
        ("cluster customers.csv -o out.csv --merged OUT.csv", "two results"),
    ],
)
def test_no_output_lands_on_a_store_or_on_another_output(command, cause, inputs, kb, capfd):
    (inputs / "kept").mkdir()
    assert run(command, inputs, kb) == 2 and cause in capfd.readouterr().err
