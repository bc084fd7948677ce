"""The references, and the names and flags in all pages, against the code."""

import ast
import inspect
import re

import pytest
from typer.core import TyperArgument

from scripts import make_command_reference
from tests.manual import surface
from tests.manual.pages import PAGES, ROOT, blocks, code_spans, prose, text_of
from tests.manual.shell import commands, exchanges

COMMANDS = surface.commands()
_OPERATORS = {
    "len(kb)": "__len__()",
    "id in kb": "__contains__(id)",
    "kb[id]": "__getitem__(id)",
    "iter(kb)": "__iter__()",
}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def first_cells(text):
    return [span for cell in re.findall(r"^\| (.*?) \|", text, re.MULTILINE) for span in code_spans(cell)]


def test_the_command_reference_is_current():
    """If not, run `python -m scripts.make_command_reference`."""
    assert text_of(make_command_reference.PAGE) == make_command_reference.reference()


@pytest.mark.parametrize("package", surface.PACKAGES)
def test_the_python_reference_has_every_signature_and_no_other(package):
    if package == "sameas.spark":
        pytest.importorskip("pyspark")
    section = text_of(ROOT / "docs" / "python.md").split(f"\n## `{package}`\n")[1].split("\n## ")[0]
    shown, owner = set(), None
    for span in first_cells(section):
        span = f".{_OPERATORS[span]}" if span in _OPERATORS else span
        owner = owner if span.startswith(".") else re.match(r"\w+", span)[0]
        shown.add(owner + span if span.startswith(".") else span)
    real = set(surface.python_names(package))
    # A constructor's signature shows the fields that it sets.
    constructors = filter(None, (re.fullmatch(r"(\w+)\((.*)\)", line) for line in real))
    fields = {f"{found[1]}.{name}" for found in constructors for name in re.findall(r"\w+", found[2])}
    assert shown - real == set()
    assert real - fields - shown == set()


def test_the_http_reference_has_every_route_and_no_other():
    pytest.importorskip("fastapi")
    rows = re.findall(r"^\| `((?:GET|POST|DELETE) .*?)` \|(.*?)\|", text_of(ROOT / "docs" / "http.md"), re.MULTILINE)
    assert {route: code_spans(query) for route, query in rows} == surface.routes()


def flags_of(command):
    return {flag: option for option in command.params for flag in option.opts + option.secondary_opts}


def check_command(words):
    """The command exists, and so do its flags and the values of those that offer a choice."""
    path, rest = "sameas", words[1:]
    while rest and f"{path} {rest[0]}" in COMMANDS:
        path, rest = f"{path} {rest[0]}", rest[1:]
    command = COMMANDS[path]
    if not any(isinstance(one, TyperArgument) for one in command.params):
        assert not rest or rest[0].startswith("-") or rest[0].isupper(), f"{path} {rest[0]}"
    for flag, value in zip(rest, [*rest[1:], ""], strict=False):
        if re.fullmatch(r"--?[a-z][\w-]*", flag) and flag != "--help":
            assert flag in flags_of(command), f"{path} {flag}"
            offered = surface.choices(command, flags_of(command)[flag])
            assert not offered or not re.fullmatch("[a-z-]+", value) or value in offered, f"{path} {flag} {value}"


@every_page
def test_commands_and_flags_exist(page):
    """Also those in sentences, and in blocks that are not run."""
    scripts = [block.text for block in blocks(page) if block.language == "sh"]
    scripts += [script for block in blocks(page) if block.language == "console" for script, _ in exchanges(block.text)]
    spans = [span.split() for span in code_spans(prose(page))]
    for words in [*(words for script in scripts for words in commands(script)), *spans]:
        if words[0] in ("sameas", ".venv/bin/sameas") and words[1:2] != ["["]:
            check_command(words)
        elif f"sameas {words[0]}" in COMMANDS and len(words) > 1:
            check_command(["sameas", *words])
    known = {"--help", *(flag for command in COMMANDS.values() for flag in flags_of(command))}
    tools = "".join(map(text_of, [*ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("scripts/*.py")]))
    lone = {words[0] for words in spans if re.fullmatch(r"--[a-z][a-z-]*", words[0])}
    is_about_tools = page.name in ("benchmarks.md", "contributing.md")
    assert {flag for flag in lone - known if not (is_about_tools and f'"{flag}"' in tools)} == set()


@pytest.mark.parametrize("line", ["sameas lnik", "sameas link --knowledge x", "sameas link --coherence strong"])
def test_a_wrong_command_fails(line):
    with pytest.raises(AssertionError):
        check_command(line.split())


def test_spark_calls_fit_their_signatures():
    pytest.importorskip("pyspark")
    trees = [ast.parse(block.text) for block in blocks(ROOT / "docs" / "spark.md") if block.language == "python"]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    calls = [call for call in calls if ast.unparse(call.func).startswith("sameas.spark.")]
    assert calls
    for call in calls:
        function = surface.exported("sameas.spark")[call.func.attr]
        inspect.signature(function).bind(*call.args, **{keyword.arg: None for keyword in call.keywords})
