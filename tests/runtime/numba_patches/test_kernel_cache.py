"""The cache of compiled code. Importing a module anew stands in for a new run, except where a process is the point."""

import errno
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sameas.runtime import fingerprint
from sameas.runtime.numba_patches import kernel_cache

CALLEE = "from sameas.runtime.jit import kernel\n\n\n@kernel\ndef step(x):\n    return x + {}\n"
CALLER = "from sameas.callee import kernel, step\n\n\n@kernel\ndef twice(x):\n    return step(step(x))\n"


class Install:
    """Two modules of kernels, in a source folder and with a cache of their own."""

    def __init__(self, folder, monkeypatch):
        self.package, self.cache, self._patch = folder / "site" / "sameas", folder / "cache", monkeypatch
        self.package.mkdir(parents=True)
        self.write("callee", CALLEE.format(1))
        self.write("caller", CALLER)
        monkeypatch.setattr(fingerprint, "_SOURCE_ROOT", self.package.parent)
        monkeypatch.setattr(kernel_cache, "cache_root", lambda: self.cache)

    def write(self, name, source):
        (self.package / f"{name}.py").write_text(source, encoding="utf-8")

    def run(self, argument=0):
        """The result, and whether it had to be compiled."""
        forget_sources()
        for name in ("callee", "caller"):
            module = importlib.util.module_from_spec(importlib.util.spec_from_loader(f"sameas.{name}", None))
            self._patch.setitem(sys.modules, module.__name__, module)
            exec((self.package / f"{name}.py").read_bytes(), vars(module))
        return module.twice(argument), bool(module.twice.stats.cache_misses)

    def start(self, statement):
        """A process, in which `twice` is at hand."""
        script = (
            "import logging, pathlib, sys, sameas; logging.basicConfig(level='INFO');"
            "from sameas.runtime import fingerprint;"
            "sameas.__path__.append(sys.argv[1]); fingerprint._SOURCE_ROOT = pathlib.Path(sys.argv[1]).parent;"
            f"from sameas.caller import twice; {statement}"
        )
        return subprocess.Popen(
            [sys.executable, "-B", "-c", script, self.package],
            env=os.environ | {"SAMEAS_CACHE_DIR": str(self.cache)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )


def forget_sources():
    for remembered in (fingerprint.module_source, fingerprint._imports, fingerprint.source_fingerprint):
        remembered.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    yield Install(tmp_path, monkeypatch)
    forget_sources()


def test_each_signature_compiles_once_and_nothing_is_written_into_the_install(install):
    before = set(install.package.rglob("*"))
    assert [install.run(x) for x in (0, 0, 0.5, 0.5, 0)] == [
        (2, True),
        (2, False),
        (2.5, True),
        (2.5, False),
        (2, False),
    ]
    assert set(install.package.rglob("*")) == before


def test_a_changed_callee_is_compiled_again(install):
    install.run()
    install.write("callee", CALLEE.format(5))
    assert install.run() == (10, True)


def test_a_new_caller_is_compiled_against_a_stored_callee(install):
    install.run()
    install.write("caller", CALLER.replace("step(step(x))", "10 * step(x)"))
    assert install.run() == (10, True)
    assert sys.modules["sameas.callee"].step.stats.cache_hits
    assert install.start("print(twice(0))").communicate()[0].strip() == b"10"


def test_a_change_behind_a_package_is_noticed(install):
    (install.package / "inner").mkdir()
    install.write("inner/__init__", "from sameas.callee import step\n")
    install.write("user", "from sameas.inner import step\n")
    before = fingerprint.source_fingerprint("sameas.user")
    install.write("callee", CALLEE.format(5))
    forget_sources()
    assert fingerprint.source_fingerprint("sameas.user") != before


def test_other_versions_of_the_tools_do_not_share_code(install, monkeypatch):
    install.run()
    monkeypatch.setattr(kernel_cache, "_TOOLS", (*kernel_cache._TOOLS, "newer"))
    assert install.run() == (2, True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, other: b"",
        lambda data, other: data[: len(data) // 2],
        lambda data, other: data[:900] + bytes([data[900] ^ 1]) + data[901:],
        lambda data, other: other,
    ],
    ids=["emptied", "cut short", "one bit", "swapped"],
)
def test_a_damaged_entry_is_compiled_again_and_mended(install, damage):
    install.run()
    entries = sorted(install.cache.iterdir())
    contents = [entry.read_bytes() for entry in entries]
    for entry, data, other in zip(entries, contents, reversed(contents), strict=True):
        entry.write_bytes(damage(data, other))
    assert [install.run(), install.run()] == [(2, True), (2, False)]


def test_a_full_disk_costs_one_warning_and_leaves_nothing(install, monkeypatch, caplog):
    def fill(path, data):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", fill)
        assert install.run() == (2, True)
    assert caplog.text.count("cannot keep compiled code there (No space left on device)") == 1
    assert not list(install.cache.iterdir())


def test_a_run_that_is_killed_while_it_writes_does_no_harm(install):
    killed = install.start("import os; pathlib.Path.replace = lambda *names: os._exit(9); twice(0)")
    killed.communicate()
    assert killed.returncode == 9
    assert [entry.suffix for entry in install.cache.iterdir()] == [".tmp"]
    assert [install.run(), install.run()] == [(2, True), (2, False)]


def test_two_first_runs_at_once_serve_a_later_one_that_never_loads_the_compiler(install):
    first = [install.start(f"print(twice({a}), twice({b}))") for a, b in ((0, 0.5), (0.5, 0))]
    outputs, notes = zip(*(process.communicate() for process in first), strict=True)
    assert [output.split() for output in outputs] == [[b"2", b"2.5"], [b"2.5", b"2"]]
    assert max(note.count(b"Compiling") for note in notes) == 1
    output, note = install.start("print(twice(0), twice(0.5), 'numba.np.linalg' in sys.modules)").communicate()
    assert (output.split(), note) == ([b"2", b"2.5", b"False"], b"")


def test_stored_code_that_hashes_text_runs_in_a_new_process(install):
    install.write("callee", CALLEE.format("(hash('a' * x) == hash('a' * x))"))
    assert [install.start("print(twice(1))").communicate()[0].strip() for _ in range(2)] == [b"3", b"3"]
