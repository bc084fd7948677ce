"""Runs every command of docs/benchmarks.md, and keeps what each prints in benchmarks/out/results.

    python -m benchmarks [NAME...] [--again] [--peer-python PYTHON]

Results of the present source are kept, so a stopped run resumes. It takes over two hours.
"""

import argparse
import hashlib
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.common import OUT, ROOT

# These report scores or CPU time, so two groups run at once. Within a group, later commands use what earlier ones made.
SIDE_BY_SIDE = [
    ["sampling.coreference", "sampling.synthetic", "authors.sampling", "authors.sampling --reuse"],
    ["linking.accuracy", "linking.raw_text --reuse", "linking.speed", "linking.paper"],
    ["linking.fit", "linking.untrained", "linking.few_labels", "linking.few_labels --shipped", "linking.semantic"],
    ["clustering.joins", "clustering.joins --semantic", "clustering.accuracy --semantic --untimed"],
    ["clustering.review_gain", "clustering.audit", "clustering.live accuracy"],
    ["kb.wiki_accuracy", "authors.accuracy", "nil.accuracy"],
    ["nil.hidden"],
    ["nil.scale"],
    ["spark.accuracy"],
    ["running.bad_days --trials 6"],
]
ALONE = [
    "clustering.accuracy",
    "running.start_up",
    "clustering.speed splink",
    "clustering.speed scale",
    "clustering.live speed",
    "authors.scale",
    "running.tenfold",
    "running.ctrl_c",
    "linking.scaling",
    "linking.scaling --entities 1000000",
    "kb.wiki_speed",
    "kb.wiki_memory",
    "kb.scale",
    "sampling.scale",
    "server.load",
    "server.review",
    "spark.scale records",
]


def source_hash() -> str:
    digest = hashlib.sha256()
    for path in sorted((ROOT / "src").rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only the commands that begin so")
    parser.add_argument("--again", action="store_true", help="keep no earlier result")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has Splink")
    options = parser.parse_args()
    (folder := OUT / "results").mkdir(parents=True, exist_ok=True)
    made_from, failed = f"Made from source {source_hash()}", []

    def run(commands: list[str], **environment: str) -> None:
        for command in commands:
            path = folder / f"{'-'.join(re.findall(r'[a-z0-9_]+', command))}.txt"
            if not command.startswith(tuple(options.names) or ""):
                continue
            if not options.again and path.exists() and f"{made_from}: exit 0" in path.read_text(encoding="utf-8"):
                continue
            peer = ["--peer-python", options.peer_python] if "splink" in command else []
            started, words = time.monotonic(), shlex.split(f"benchmarks.{command}")
            with path.open("a+", encoding="utf-8") as result:
                result.truncate(0)
                arguments, variables = [sys.executable, "-u", "-m", *words, *peer], os.environ | environment
                code = subprocess.call(arguments, stdout=result, stderr=result, cwd=ROOT, env=variables)
                ending = f"exit {code} after {time.monotonic() - started:.0f} s"
                print(f"\n{made_from}: {ending}", file=result)
            print(f"{command}: {ending}", flush=True)
            failed.extend([command] if code else [])

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda group: run(group, OPENBLAS_NUM_THREADS="1"), SIDE_BY_SIDE))
    run(ALONE)
    sys.exit(f"Failed, or missed a floor: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
