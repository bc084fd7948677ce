"""The code that the pages name exists, and the method pages cover their papers."""

import ast
import re

import pytest

from tests.manual.pages import PAGES, ROOT, code_spans, prose, text_of

SOURCE = ROOT / "src" / "sameas"
# Spark's own properties also start with "spark.".
_TOPS = {path.stem for path in SOURCE.iterdir()} - {"spark"} | {"benchmarks", "scripts", "tests"}
_FILE_SUFFIXES = ("py", "json", "csv", "jsonl", "md", "txt")

SLIDES = [
    "Graphical Models",
    "Markov Chain Monte Carlo",
    "Example: Relation Extraction",
    "Approximating Sampling",
    "Uniform Sampling",
    "Limitations of Uniform Sampling",
    "Confidence-Based Stopping",
    "Synthetic Data",
    "Entity Resolution Model",
    "Cora Citation Matching",
    "Speedup to obtain 90% B³",
    "Large-Scale Author Coreference",
    "Speedup to obtain 80% B³",
    "Limitations and Future Work",
]


def exists(dotted):
    """A module, or something that one defines. The source is read and not imported, so extras need not be there."""
    parts = dotted.split(".")
    path = ROOT if (ROOT / parts[0]).is_dir() else SOURCE
    while parts and (path / parts[0]).is_dir():
        path /= parts.pop(0)
    if not parts:
        return True
    if not (path := path / f"{parts.pop(0)}.py").is_file():
        return False
    node = ast.parse(text_of(path))
    for part in parts:
        node = next((child for child in node.body if getattr(child, "name", None) == part), None)
        if node is None:
            return False
    return True


def code_names(text):
    dotted = (span for span in code_spans(text) if re.fullmatch(r"\w+(\.\w+)+", span))
    return [span for span in dotted if span.split(".")[0] in _TOPS and not span.endswith(_FILE_SUFFIXES)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_named_code_exists(page):
    text = prose(page)
    modules = re.findall(r"python -m ((?:benchmarks|scripts|tests)\.[a-z_.]+[a-z])", text_of(page))
    assert [name for name in code_names(text) + modules if not exists(name)] == []
    files = [span for span in code_spans(text) if re.fullmatch(r"[\w/]+\.py|(examples|tests|\.ci)/[\w./-]+", span)]
    assert [file for file in files if not any((top / file).exists() for top in (ROOT, SOURCE, SOURCE.parent))] == []


def test_missing_code_is_noticed():
    assert exists("inference.attention.star.Stars.gradients")
    assert not any(
        map(exists, ["inference.stars", "inference.attention.star.scores", "inference.attention.star.Stars.slopes"])
    )


def mapping(name):
    """The rows of a page's table from a paper to the code. Each names some code, or says that there is none."""
    table = text_of(ROOT / "docs" / name).split("| code |\n|---|---|---|\n")[1].split("\n\n")[0]
    rows = [[cell.strip() for cell in row[1:-1].split("|")] for row in table.splitlines()]
    for part, _, code in rows:
        assert code_names(code) or code.startswith("none"), part
        assert all(span in code_names(code) or span.startswith(("--", "examples/")) for span in code_spans(code)), part
    return [part for part, _, _ in rows]


def test_every_equation_is_mapped():
    spans = [re.findall(r"\d+", part) for part in mapping("linking-method.md") if part.startswith("Eq. ")]
    assert [number for ends in spans for number in range(int(ends[0]), int(ends[-1]) + 1)] == list(range(1, 17))


def test_every_slide_is_mapped():
    assert list(dict.fromkeys(filter(None, mapping("sampling-method.md")))) == SLIDES
