"""A reader who does what a page says, from top to bottom. docs/contributing.md has the rules."""

import ast
import io
import re
from contextlib import redirect_stdout
from pathlib import Path

from tests.manual.pages import matches
from tests.manual.shell import Shell, commands, exchanges

RUNNABLE = ("sh", "console", "python")
_DATA = ("csv", "json", "text")
_NOTHING = object()


class Reader(Shell):
    def __init__(self):
        super().__init__()
        self.names = {"__name__": "manual"}
        self.outputs = []
        """Of each command and each Python block."""

    def follow(self, block):
        try:
            self._follow(block)
        except Exception as error:
            error.add_note(f"In the block at {block.place}")
            raise

    def _follow(self, block):
        assert block.language in RUNNABLE + _DATA, f"give the block one of the languages {RUNNABLE + _DATA}"
        if block.marker == "not run":
            assert block.detail, "say why it is not run"
        elif block.marker == "file":
            Path(block.detail).parent.mkdir(parents=True, exist_ok=True)
            Path(block.detail).write_text(block.text, encoding="utf-8")
        elif block.marker == "written":
            _compare(block.text, Path(block.detail).read_text(encoding="utf-8"))
        elif block.marker == "printed":
            _compare(block.text, self.outputs[-1])
        else:
            assert block.marker is None, f"there is no marker {block.marker!r}"
            if block.language == "python":
                self._python(block)
            elif block.language == "sh":
                for words in commands(block.text):
                    self.outputs.append(self.run(words))
                    assert "warning:" not in self.outputs[-1], self.outputs[-1]
            elif block.language == "console":
                assert block.text.startswith("$ ")
                for script, shown in exchanges(block.text):
                    self.outputs.append("".join(map(self.run, commands(script))))
                    _compare(shown, self.outputs[-1])

    def _python(self, block):
        lines = block.text.splitlines()
        with redirect_stdout(io.StringIO()) as printed:
            for statement in ast.parse(block.text).body:
                if isinstance(statement, ast.Expr):
                    value = eval(compile(ast.Expression(statement.value), block.place, "eval"), self.names)
                    shown = _shown_value(statement, lines)
                    assert shown is _NOTHING or value == shown, f"{ast.unparse(statement)} is {value!r}, not {shown!r}"
                else:
                    exec(compile(ast.Module([statement], []), block.place, "exec"), self.names)
        self.outputs.append(printed.getvalue())


def _shown_value(expression, lines):
    """A comment that is a literal, after the expression or alone on the next line."""
    last, following = [*lines, ""][expression.end_lineno - 1 : expression.end_lineno + 1]
    comment = re.match(r" *# (.*)", last.encode()[expression.end_col_offset :].decode() or following)
    try:
        return ast.literal_eval(comment[1]) if comment else _NOTHING
    except (SyntaxError, ValueError):
        return _NOTHING


def _compare(shown, real):
    assert matches(shown, real), f"The page shows:\n{shown}\nIt really is:\n{real}"
