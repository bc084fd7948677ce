"""What a command costs as a whole process. Needs a POSIX system."""

import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass

import psutil

from benchmarks.common import GB

# On Linux a child starts with its parent's peak memory, so a small process starts the command and measures it.
_STARTER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[2:], check=True)
seconds, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(sys.argv[1], "w") as report:
    print(seconds, usage.ru_utime + usage.ru_stime, peak, file=report)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """Peak resident memory, mapped files included: of one process, or of all, sampled ten times a second."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.gigabytes:.2f} GB"


def measure(*command: object, keep_output: bool = False, silent: bool = False) -> Cost:
    sizes, ended = [0], threading.Event()

    def watch(starter: psutil.Process) -> None:
        while not ended.wait(0.1):
            with suppress(psutil.Error):
                sizes.append(sum(one.memory_info().rss for one in starter.children(recursive=True)))

    with tempfile.NamedTemporaryFile("r") as report:
        process = psutil.Popen(
            [sys.executable, "-S", "-c", _STARTER, report.name, *map(str, command)],
            stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if silent else None,
            text=True,
        )
        threading.Thread(target=watch, args=[process], daemon=True).start()
        output = process.communicate()[0]
        ended.set()
        if process.returncode:
            sys.exit(f"Failed: {' '.join(map(str, command))}")
        seconds, cpu, peak = map(float, report.read().split())
    return Cost(seconds, cpu, max(peak, *sizes) / GB, output or "")


def run_sameas(*arguments: object, keep_output: bool = False) -> Cost:
    return measure(sys.executable, "-m", "sameas", *arguments, "--quiet", keep_output=keep_output)
