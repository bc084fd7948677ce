"""Fuzz each parser with atheris, then stretch its samples to look for slowness. Exits 1 if anything was found."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from fuzz.targets import TARGETS

_SHARE_FOR_STRETCHING = 0.25


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("parsers", nargs="*", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=45, help="of CPU for each parser")
    parser.add_argument("--out", type=Path, default=Path("build/fuzz"), help="for findings, and inputs to resume from")
    given = parser.parse_args()
    if unknown := set(given.parsers) - set(TARGETS):
        parser.error(f"there is no parser called {min(unknown)}")
    failed = False
    for name in given.parsers or TARGETS:
        for mode, share in (("mutate", 1 - _SHARE_FOR_STRETCHING), ("stretch", _SHARE_FOR_STRETCHING)):
            # Uncompiled kernels show their branches to atheris, and raise where compiled ones would read astray.
            plain = {"NUMBA_DISABLE_JIT": "1"} if mode == "mutate" and TARGETS[name].uncompiled else {}
            command = [sys.executable, "-m", "fuzz.worker", name, mode, str(share * given.seconds), given.out / name]
            done = subprocess.run(command, env=os.environ | plain, stderr=subprocess.PIPE, check=False)
            if done.returncode and done.returncode != os.EX_DATAERR:
                print(
                    f"{name}: died with {done.returncode}\n{done.stderr[-2000:].decode(errors='replace')}", flush=True
                )
            failed |= done.returncode != 0
    return int(failed)


sys.exit(main())
