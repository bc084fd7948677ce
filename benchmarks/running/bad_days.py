"""Kills every writing command, fills the disk under it, races it with itself and closes its pipe. Exits 1 on any loss.

    python -m benchmarks.running.bad_days [COMMAND...] [--trials N] [--disk FOLDER]

Needs a POSIX system. --disk names an empty file system of about 20 MB, such as a tmpfs, which is then filled to a
random level and serves as the temporary folder too. Without it, a limit on the size of files stands in.
"""

import io
import math
import os
import random
import resource
import select
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stderr, suppress
from itertools import count
from multiprocessing.sharedctypes import RawArray
from pathlib import Path

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.running.writing_commands import COMMANDS, EXAMPLES, PRINTING, contents, is_whole, litter, run, watching
from sameas import KnowledgeBase


class Child:
    """A forked process, which need not load the libraries again."""

    def __init__(self, work: Callable[[], int]) -> None:
        self._errors, errors = os.pipe()
        sys.stdout.flush()
        self.pid = os.fork()
        if self.pid == 0:
            code = 99
            try:
                os.dup2(errors, 2)
                code = work()
                sys.stdout.flush()
            except BaseException:
                traceback.print_exc()
                code = 99
            finally:
                os._exit(code)
        os.close(errors)

    def wait(self) -> tuple[int, str]:
        with os.fdopen(self._errors) as errors:
            message = errors.read()
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1]), message


class Trials:
    def __init__(self, name: str, home: Path, disk: Path | None, chance: random.Random) -> None:
        self.name, self.command, self.kb, self.chance = name, COMMANDS[name].now, home / "kb", chance
        self.disk, self.folder, self.saved = disk, (disk or home) / "work", home / f"before {name}"
        self.counts = Counter[str]()
        self.saved.mkdir()
        assert run(COMMANDS[name].earlier, self.saved, self.kb) == 0
        self.old, steps = contents(self.saved), []
        self.reset()
        started = time.perf_counter()
        with watching(lambda operation, *_: steps.append(operation)):
            assert self.run() == 0
        self.seconds, self.steps, self.new = time.perf_counter() - started, steps, contents(self.folder)
        self.size = sum(file.stat().st_size + 4096 for file in self.folder.rglob("*"))

    def reset(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.saved, self.folder)

    def run(self) -> int:
        return run(self.command, self.folder, self.kb)

    def judge(self, trial: str, is_reported_well: bool = True, message: str = "") -> None:
        faults = [] if is_reported_well else ["bad message"]
        faults += [] if is_whole(self.folder, self.old, self.new) else ["damage"]
        for draft in self.folder.glob(".*.tmp"):
            os.utime(draft, (0, 0))  # an empty folder is spared for some seconds, as a writer may be starting
        with redirect_stderr(io.StringIO()):
            code = self.run()
        faults += [] if code == 0 and contents(self.folder) == self.new else ["failed rerun"]
        faults += ["litter"] if litter(self.folder) else []
        if faults:
            self.counts["faults"] += 1
            print(f"{self.name}, {trial}: {', '.join(faults)} {litter(self.folder)} {message}", file=sys.stderr)

    def kill(self) -> None:
        """Kill the command just after a change to the disk, usually a rename; or, one time in five, at any time."""
        weights = [len(self.steps) / self.steps.count(step) * (1 + 2 * (step == "replace")) for step in self.steps]
        chosen = self.chance.choices(range(len(self.steps)), weights)[0] if self.chance.random() < 0.8 else None
        reached, ring = os.pipe()

        def work() -> int:
            numbers = count()
            with watching(lambda *_: next(numbers) == chosen and (os.write(ring, b"!"), time.sleep(0.0003))):
                return self.run()

        self.reset()
        child = Child(work)
        os.close(ring)
        select.select([reached], [], [], self.chance.uniform(0, self.seconds) if chosen is None else None)
        time.sleep(self.chance.expovariate(1 / 0.0003))
        os.kill(child.pid, signal.SIGKILL)
        os.close(reached)
        self.counts["killed"] += child.wait()[0] == -signal.SIGKILL
        self.judge(f"killed at step {chosen}")

    def fill(self) -> None:
        room = int(math.exp(self.chance.uniform(math.log(300), math.log(1.5 * self.size))))

        def work() -> int:
            if self.disk:
                tempfile.tempdir = str(self.disk)
            else:
                RawArray("c", 1 << 16)  # unlike a full disk, the limit would also stop shared memory from growing
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            return self.run()

        self.reset()
        if self.disk:
            (self.disk / "ballast").write_bytes(bytes(shutil.disk_usage(self.disk).free - room))
        code, message = Child(work).wait()
        if self.disk:
            (self.disk / "ballast").unlink()
        self.counts["full"] += code != 0
        is_clear = code == 2 and message.count("\n") == 1 and "room" in message
        self.judge(f"room for {room:,} bytes", is_clear or (code == 0 and is_whole(self.folder, self.new)), message)

    def race(self) -> None:
        self.reset()
        outcomes = [child.wait() for child in [Child(self.run), Child(self.run)]]
        self.counts["raced"] += 1
        codes = sorted(code for code, _ in outcomes)
        self.judge("two writers", codes in ([0, 0], [0, 2]) and is_whole(self.folder, self.new), str(outcomes))


def is_silent_on_a_closed_pipe(command: str, home: Path) -> bool:
    def work() -> int:
        reading, writing = os.pipe()
        os.close(reading)
        os.dup2(writing, 1)
        return run(command, home, home / "kb")

    code, message = Child(work).wait()
    if code not in (0, 1) or message:
        print(f"{command}, closed pipe: exit {code} {message}", file=sys.stderr)
    return code in (0, 1) and not message


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("commands", nargs="*", default=list(COMMANDS), metavar="COMMAND", help="; ".join(COMMANDS))
    parser.add_argument("--trials", type=int, default=20, help="kills for each command; half as many full disks")
    parser.add_argument("--disk", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.disk and (any(options.disk.iterdir()) or shutil.disk_usage(options.disk).free > 200e6):
        parser.error("--disk must be an empty file system of under 200 MB, since it will be filled.")
    faults = 0
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        KnowledgeBase.build(EXAMPLES / "mercury" / "kb", path=home / "kb")
        print_header("command", "killed", "stopped by a full disk", "races", "faults")
        for name in options.commands:
            trials = Trials(name, home, options.disk, random.Random(f"{options.seed} {name}"))
            for trial, share in ((trials.kill, 1), (trials.fill, 2), (trials.race, 5)):
                for _ in range(math.ceil(options.trials / share)):
                    trial()
            print_row(f"`{name}`", *(trials.counts[column] for column in ("killed", "full", "raced", "faults")))
            faults += trials.counts["faults"]
            with suppress(OSError):
                shutil.rmtree(trials.folder)
        silent = sum(is_silent_on_a_closed_pipe(command, home) for command in PRINTING)
        print(f"\nSilent on a closed pipe: {silent} of {len(PRINTING)} commands.")
    sys.exit(bool(faults) or silent < len(PRINTING))


if __name__ == "__main__":
    main()
