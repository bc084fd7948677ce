"""Every example of the manual, run as written."""

import re
import shutil

import pytest

from sameas.cli import terminal
from tests.manual.outcomes import OUTCOMES
from tests.manual.pages import PAGES, blocks, prose
from tests.manual.reader import Reader
from tests.manual.stand_ins import STAND_INS


@pytest.fixture
def follow(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(terminal.stdout, "width", 120)

    def run(page):
        with Reader() as reader:
            if page.name in STAND_INS:
                STAND_INS[page.name]()
            for block in blocks(page):
                reader.follow(block)
            if page.name in OUTCOMES:
                OUTCOMES[page.name](reader)

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page))], ids=lambda page: page.name)
def test_page(follow, page):
    follow(page)


@pytest.mark.parametrize("name", STAND_INS)
def test_stand_ins_are_only_what_a_page_reads(name, tmp_path, monkeypatch):
    """One in the place of a command's output would hide that the command no longer writes it."""
    monkeypatch.chdir(tmp_path)
    STAND_INS[name]()
    scripts = "".join(block.text for page in PAGES if page.name == name for block in blocks(page))
    written = {path.partition("/")[0] for path in re.findall(r"(?:-o|--output) (\S+)", scripts)}
    read = {word.partition("/")[0] for word in scripts.split()} - written
    assert set() < {path.name for path in tmp_path.iterdir()} <= read


def test_nothing_is_passed_over():
    assert set(STAND_INS) <= set(OUTCOMES), "check what the examples make of their stand-ins"
    assert set(OUTCOMES) <= {page.name for page in PAGES if any(blocks(page))}
    assert [page.name for page in PAGES if re.search(r"(?m)^ *(```|<!--)", prose(page))] == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nsameas kb info absent.kb\n```", "absent.kb"),
        ("```console\n$ sameas --version\nsameas 0.0.0\n```", "It really is"),
        ("```python\n1 + 1  # 3\n```", "is 2, not 3"),
        ("```python\n1 + 1\n# 3\n```", "is 2, not 3"),
        ("```python\nprint(1)\n```\n<!-- printed -->\n```text\n2\n```", "It really is"),
        ("<!-- written: examples/visitors.csv -->\n```csv\nid,...\n```", "It really is"),
        ("<!-- not run -->\n```sh\nsameas\n```", "say why"),
        ("```\nsameas\n```", "languages"),
    ],
)
def test_a_wrong_page_fails(follow, tmp_path, text, complaint):
    (tmp_path / "page.md").write_text(text, encoding="utf-8")
    with pytest.raises(AssertionError, match=complaint):
        follow(tmp_path / "page.md")
