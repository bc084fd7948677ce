import os
import subprocess
import sys

import pytest

from sameas import SameasError
from sameas.runtime.processes import map_in_workers, process_pool


def test_a_script_needs_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from sameas.runtime.processes import process_pool\nprint('once')\nprint(*process_pool(2).map(abs, [-1, -2]))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("once\n1 2\n", "")


def test_a_killed_worker_is_explained():
    with pytest.raises(SameasError, match="fewer --threads"):
        list(map_in_workers(process_pool(1), os._exit, [9], 2))
