import json
import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def capped(examples):
    """Runs a command, or `parse PARSER FILE`, in a child whose memory and CPU time are capped."""
    pytest.importorskip("resource")
    children = []

    def run(*arguments):
        if not children or children[-1].poll() is not None:
            # Arrow's own allocator and each further thread reserve memory that they never use.
            lean = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "2", "MALLOC_ARENA_MAX": "2"}
            command = [sys.executable, "-m", "tests.formats.capped", examples / "papers.bib"]
            children.append(
                subprocess.Popen(command, stdin=-1, stdout=-1, text=True, cwd=examples.parent, env=os.environ | lean)
            )
        print(json.dumps(list(map(str, arguments))), file=children[-1].stdin, flush=True)
        answer = children[-1].stdout.readline()
        assert answer, f"it died with {children[-1].wait()}"
        return json.loads(answer)

    yield run
    for child in children:
        child.communicate()
