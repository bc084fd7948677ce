"""One parser in one mode. A finding is saved and the run goes on; one input is kept for each place that fails."""

import atexit
import logging
import os
import random
import resource
import signal
import sys
import time
import traceback
from functools import wraps
from pathlib import Path

from fuzz.targets import TARGETS, run

_SLOW_SECONDS = 3
_MEMORY_KILOBYTES = 1_500_000
_STRETCHED_BYTES = 150_000


class Slow(BaseException):
    """Not an `Exception`, since a reader might catch that and report a damaged file."""


class Session:
    def __init__(self, name: str, mode: str, seconds: float, folder: Path) -> None:
        self.name, self.mode, self.folder = name, mode, folder
        self.stop = time.process_time() + seconds
        self.runs, self.places = 0, set()
        signal.signal(signal.SIGPROF, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        raise Slow(f"over {_SLOW_SECONDS} s")

    def __call__(self, data: bytes) -> None:
        self.runs += 1
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        try:
            signal.setitimer(signal.ITIMER_PROF, _SLOW_SECONDS)
            run(self.name, data)
            signal.setitimer(signal.ITIMER_PROF, 0)
            if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > max(peak, _MEMORY_KILOBYTES):
                raise MemoryError
        except (Exception, Slow) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._save(data, error)
        if time.process_time() > self.stop:
            print(f"{self.name}, {self.mode}: {self.runs:,} runs, {len(self.places)} findings", flush=True)
            atexit._run_exitfuncs()  # libFuzzer would take an ordinary exit for a crash
            os._exit(os.EX_DATAERR if self.places else 0)

    def _save(self, data: bytes, error: BaseException) -> None:
        frames = traceback.extract_tb(error.__traceback__)
        frame = ([one for one in frames if "sameas" in Path(one.filename).parts] or frames)[-1]
        if (place := f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}") not in self.places:
            self.places.add(place)
            (self.folder / place).write_bytes(data)
            print(f"{self.folder / place}: {str(error)[:200]!r}", flush=True)


def _widen_kernels() -> None:
    """Numba widens a byte in arithmetic, whereas uncompiled NumPy would overflow."""
    import numpy as np

    from sameas.runtime import jit

    class Wide(np.ndarray):
        def __getitem__(self, index):
            value = super().__getitem__(index)
            return value.item() if isinstance(value, np.generic) else value

    def wide(value):
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(wide, value))
        return value.view(Wide) if isinstance(value, np.ndarray) else value

    jit.kernel = jit.bare_kernel = lambda kernel: wraps(kernel)(lambda *given: kernel(*map(wide, given)))


def mutate(name: str, seconds: float, folder: Path) -> None:
    import atheris

    if TARGETS[name].uncompiled:
        _widen_kernels()
    with atheris.instrument_imports(include=["sameas"], enable_loader_override=False):
        for number, seed in enumerate(TARGETS[name].seeds):
            (folder / "inputs" / f"seed-{number}").write_bytes(seed)
            TARGETS[name].read(seed)
    options = ["-max_len=2048", "-len_control=0", "-timeout=300", f"-artifact_prefix={folder}/"]
    session = Session(name, "mutate", seconds, folder)
    atheris.Setup([name, str(folder / "inputs"), *options], lambda data: session(data))
    atheris.Fuzz()


def stretch(name: str, seconds: float, folder: Path) -> None:
    """Short inputs hide quadratic time, so repeat a piece of a sample many times over."""
    seeds = TARGETS[name].seeds
    for seed in seeds:
        TARGETS[name].read(seed)
    session = Session(name, "stretch", seconds, folder)
    while True:
        seed = random.choice(seeds)
        start = random.randrange(len(seed))
        piece = seed[start : start + random.choice([1, 1, 1, 2, 3, 5, 9, 20, 60])]
        session(seed[:start] + piece * (_STRETCHED_BYTES // len(piece)) + random.choice([seed[start:], b"\x7f"]))


if __name__ == "__main__":
    name, mode, seconds, folder = sys.argv[1:]
    logging.disable()
    Path(folder, "inputs").mkdir(parents=True, exist_ok=True)
    {"mutate": mutate, "stretch": stretch}[mode](name, float(seconds), Path(folder))
