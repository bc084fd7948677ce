import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends signals")

SCRIPT = """
import hashlib, signal, sys, time
from pathlib import Path
from sameas.formats.storage import drafts
from sameas.runtime.interruption import holding_the_gil, stopping_promptly

def ready():
    print(flush=True)

def in_python():
    ready()
    time.sleep(600)

def in_compiled_code():
    ready()
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)

def swallowed():
    try:
        in_python()
    except KeyboardInterrupt:
        time.sleep(600)

def turned_into_an_error():
    try:
        in_python()
    except KeyboardInterrupt:
        raise RuntimeError("Query interrupted")

signal.signal(signal.SIGINT, signal.default_int_handler)
with stopping_promptly(drafts.remove_own):
    if sys.argv[1] == "holding_the_gil":
        with holding_the_gil():
            ready()
            sum(range(10**15))
    with drafts.drafted_file(Path("out")):
        globals()[sys.argv[1]]()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "where", ["in_python", "in_compiled_code", "swallowed", "turned_into_an_error", "holding_the_gil"]
)
def test_a_signal_ends_endless_work_silently_and_leaves_no_draft(tmp_path, where, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SCRIPT, where], cwd=tmp_path, **pipes) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
            process.send_signal(number)
            assert (process.communicate(timeout=60)[1], process.returncode) == (b"", -number)
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())
