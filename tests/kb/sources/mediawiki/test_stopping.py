import os
import signal
import subprocess
import sys
import time

import pytest

from sameas import KnowledgeBase
from tests.kb.sources.mediawiki.dumps import dump

STRETCH_BYTES = 2000
BUILD_IN_WORKERS = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests in the background inherit an ignored one
from sameas.__main__ import run
from sameas.runtime import processes
from sameas.kb.sources.mediawiki import dump
processes.SECONDS_ALONE, dump.STRETCH_BYTES = 0, {STRETCH_BYTES}
run()
"""


def files(path):
    return {file.name: file.read_bytes() for file in path.glob("base-*/*")}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("is_killed", [True, False], ids=["killed", "Ctrl-C"])
def test_a_build_that_is_stopped_among_its_workers_leaves_none_and_goes_on(is_killed, tmp_path, monkeypatch, sameas):
    monkeypatch.setattr("sameas.kb.sources.mediawiki.dump.STRETCH_BYTES", STRETCH_BYTES)
    source, path = tmp_path / "wiki.xml", tmp_path / "kb"
    source.write_bytes(dump({f"Note {n}": f"See [[Note {n // 2}|half of {n}]] and Note 7." for n in range(150)}))
    KnowledgeBase.build([{"id": "old", "name": "Old"}], path=path)
    arguments = ["kb", "build", source, "--no-train", "--replace", "-o"]

    command = [sys.executable, "-c", BUILD_IN_WORKERS, *arguments, path, "--threads", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as build:
        while build.poll() is None and len(list(path.glob(".*/steps/*.pages-*"))) < 3:
            time.sleep(0.002)
        build.kill() if is_killed else os.killpg(build.pid, signal.SIGINT)
        # Workers share the pipe, so it ends only when the last of them has.
        _, errors = build.communicate(timeout=120)
    assert build.returncode == -(signal.SIGKILL if is_killed else signal.SIGINT) and "Traceback" not in errors
    assert list(KnowledgeBase(path)) == ["old"]

    assert "Going on" in sameas(*arguments, path, "--threads", "1").err
    assert sameas(*arguments, tmp_path / "whole", "--threads", "1").code == 0
    assert files(path) == files(tmp_path / "whole") != {}
