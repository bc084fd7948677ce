"""How long each command takes to stop after Ctrl-C, at the larger size of `benchmarks.running.tenfold`.
Needs a POSIX system.

    python -m benchmarks.running.ctrl_c [JOB...] [--presses N] [--times N]

A first run goes to its end, and finds the longest that the GIL is held: the one thing that delays the thread that
listens. Then Ctrl-C is sent to the whole process group, as a terminal does: in that hold, and at random moments.
Exits 1 if a command prints anything, leaves a draft, or takes over 1.5 s to stop.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.measuring import run_sameas
from benchmarks.running.tenfold import JOBS, TINY, Inputs

_WATCHED = """
import atexit, signal, threading, time
from sameas.__main__ import run

started, longest = time.monotonic(), (0.0, 0.0)

def watch():
    global longest
    while True:
        # While the signal has its default action, holding the GIL delays nothing.
        at, used, is_heard = time.monotonic(), time.process_time(), signal.getsignal(signal.SIGINT) == signal.SIG_DFL
        time.sleep(0.02)
        if not is_heard:
            longest = max(longest, (min(time.monotonic() - at, time.process_time() - used), at - started))

threading.Thread(target=watch, daemon=True).start()
atexit.register(lambda: print(*longest, time.monotonic() - started))
run()
"""


def press(command: list[str], moment: float) -> tuple[float, str] | None:
    """Seconds until it and its workers have gone, and what they printed. None if it ended first."""
    process = subprocess.Popen(
        [sys.executable, "-m", "sameas", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        process.communicate(timeout=moment)
        return None
    except subprocess.TimeoutExpired as waited:
        said, pressed = len((waited.stderr or b"").decode()), time.monotonic()
        os.killpg(process.pid, signal.SIGINT)
        message = process.communicate()[1]
        return time.monotonic() - pressed, message[said:]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), metavar="JOB", help="; ".join(JOBS).replace("%", "%%"))
    parser.add_argument("--presses", type=int, default=5)
    parser.add_argument("--times", type=int, default=10, help="the size, as a multiple of the usual one")
    options, chance, passed = parser.parse_args(), random.Random(0), True
    print_header("command", "size", "longest hold of the GIL, s", "presses", "slowest stop, s", "untidy stops")
    for name in options.jobs:
        unit, usual, make = JOBS[name]
        with tempfile.TemporaryDirectory() as temporary:
            run_sameas(*make(Inputs(options.data, Path(temporary)), TINY))  # compiles
            (folder := Path(temporary, "work")).mkdir()
            command = [*map(str, make(Inputs(options.data, folder), options.times * usual)), "--quiet"]
            before = shutil.copytree(folder, Path(temporary, "before"))
            ran = subprocess.run([sys.executable, "-c", _WATCHED, *command], capture_output=True, check=True)
            hold, held_at, seconds = map(float, ran.stdout.splitlines()[-1].split())
            delays, untidy = [], 0
            for moment in [held_at + 0.1, *(chance.uniform(0.1, seconds) for _ in range(options.presses - 1))]:
                shutil.rmtree(folder)
                shutil.copytree(before, folder)
                if stopped := press(command, moment):
                    delays.append(stopped[0])
                    if stopped[1] or any(folder.rglob(".*.tmp")):
                        untidy += 1
                        print(f"{name}, at {moment:.1f} s: {stopped[1] or 'a draft is left'}", file=sys.stderr)
        slowest = max(delays, default=0)
        print_row(name, f"{options.times * usual:,} {unit}", f"{hold:.2f}", len(delays), f"{slowest:.2f}", untidy)
        passed &= bool(delays) and slowest <= 1.5 and not untidy
    sys.exit(not passed)


if __name__ == "__main__":
    main()
