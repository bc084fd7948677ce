import subprocess
import sys

import numba
import pytest

from sameas.cli.compiling import sampler_compiled_ahead


@pytest.fixture
def started(monkeypatch):
    processes, start = [], subprocess.Popen

    def recorded(*arguments, **options):
        processes.append(start(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", recorded)
    return processes


@pytest.mark.parametrize(("threads", "compilations", "expected"), [(2, 0, 0), (1, 1, 0), (2, 2, 1)])
def test_one_process_is_started_when_compiling_begins_and_ends_with_the_block(started, threads, compilations, expected):
    with sampler_compiled_ahead(threads):
        for _ in range(compilations):
            numba.njit(lambda: 1)()
    assert [process.returncode for process in started] == [0] * expected


def test_the_second_process_runs_to_its_end():
    with subprocess.Popen([sys.executable, "-m", "sameas.cli.compiling"], stdin=subprocess.PIPE) as process:
        assert process.wait() == 0
