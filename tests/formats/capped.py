"""Runs commands, given as lines of JSON, under a cap on memory and on the CPU time of each. Beyond it, this dies."""

import contextlib
import io
import json
import resource
import sys
import time
from pathlib import Path

from fuzz import targets
from sameas.cli.main import main

MEMORY, SECONDS = 1500 << 20, 10


def run(arguments):
    if arguments[0] == "parse":
        return targets.run(arguments[1], Path(arguments[2]).read_bytes())
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        try:
            main(arguments)
        except SystemExit as stopped:
            return stopped.code or 0, messages.getvalue()


if __name__ == "__main__":
    # Compiling is no part of a refusal.
    from sameas.formats.bibliographies.papers import read_papers
    from sameas.formats.storage.bzip2 import read_blocks

    list(read_papers([sys.argv[1]]))
    list(read_blocks(Path(sys.argv[1])))
    targets.wikitext(b"a")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # macOS may refuse
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    for line in sys.stdin:
        _, hard = resource.getrlimit(resource.RLIMIT_CPU)
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + SECONDS, hard))
        print(json.dumps(run(json.loads(line))), flush=True)
