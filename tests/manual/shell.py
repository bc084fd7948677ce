"""As much of a shell as the manual uses. sameas runs in this process, unless it is to serve."""

import glob
import io
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pytest

from sameas.cli.main import main

SHOWN_ADDRESS = "http://127.0.0.1:8000"
_NOT_SHOWN = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]|Compiling for this machine.*\n")


def commands(script):
    """Each command's words, with loops unrolled and patterns expanded."""
    script = re.sub(
        r"for (\w+) in (.*?); do\n(.*?)done\n",
        lambda loop: "".join(loop[3].replace(f"${loop[1]}", value) for value in loop[2].split()),
        script.replace("\\\n", ""),
        flags=re.DOTALL,
    )
    for line in re.split(r"\n| && ", script):
        if words := shlex.split(line, comments=True):
            yield [path for word in words for path in ("*" in word and sorted(glob.glob(word))) or [word]]  # noqa: PTH207


def exchanges(transcript):
    """Each command of a `console` block, and the output shown under it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE)


class _Stream(io.TextIOWrapper):
    def __init__(self, screen, is_terminal):
        super().__init__(screen, encoding="utf-8", write_through=True)
        self._is_terminal = is_terminal

    def isatty(self):
        return self._is_terminal


class Shell(ExitStack):
    """Leaving it stops any server that was started."""

    address = None

    def run(self, words):
        """What a terminal would show. The command must succeed."""
        program, *arguments = words
        assert not {"|", ">", "<", ";"} & set(words), "pipes and redirections are not interpreted"
        assert not any(word.startswith("wikipedia:") for word in words), "a download must be marked as not run"
        if words[:2] == ["sameas", "serve"]:
            return self._serve(arguments)
        if program == "sameas":
            return _in_process(lambda: main(arguments))
        if program == "python" and arguments[0].endswith(".py"):
            with mock.patch.object(sys, "argv", arguments):
                return _in_process(lambda: runpy.run_path(arguments[0], run_name="__main__"))
        if program == "cat":
            return "".join(Path(name).read_text(encoding="utf-8") for name in arguments)
        assert program == "curl", f"{program} is not interpreted"
        return self._curl(arguments)

    def _serve(self, arguments):
        """On a free port of loopback, which then stands for the one that the manual shows."""
        pytest.importorskip("fastapi")
        assert "--host" not in arguments, "a server beyond loopback must be marked as not run"
        own = ["--port", "0", "--data", "reviews", "--threads", "1"]
        command = [sys.executable, "-m", "sameas", *arguments, *own]
        server = self.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8"))
        self.callback(server.terminate)
        said = ""
        for line in server.stderr:
            said += line
            if found := re.match(r"Serving at (http://127\.0\.0\.1:\d+)", line):
                self.address = found[1]
                return said.replace(self.address, SHOWN_ADDRESS)
        raise AssertionError(said)

    def _curl(self, arguments):
        if not shutil.which("curl"):
            pytest.skip("curl is not installed")
        assert self.address and arguments[0].startswith(f"{SHOWN_ADDRESS}/"), "curl may ask only this page's server"
        address = self.address + arguments[0].removeprefix(SHOWN_ADDRESS)
        ran = subprocess.run(
            ["curl", "--silent", "--show-error", "--fail", "--noproxy", "*", address, *arguments[1:]],
            capture_output=True,
            encoding="utf-8",
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout


def _in_process(program):
    screen, code = io.BytesIO(), 0
    # Progress bars leave nothing behind, so standard error need not be a terminal.
    out, err = _Stream(screen, True), _Stream(screen, False)
    with redirect_stdout(out), redirect_stderr(err):
        try:
            program()
        except SystemExit as stopped:
            code = stopped.code
    shown = _NOT_SHOWN.sub("", screen.getvalue().decode())
    assert not code, shown
    return shown
