"""Inputs that once made a parser raise something other than `SameasError`, or take time out of all proportion."""

import pytest

from fuzz import seeds
from fuzz.targets import TARGETS, run
from tests.kb.sources.mediawiki.dumps import dump

NIF = seeds.NIF[0].partition("<d#")[0]


def queries(name):
    return seeds.QUERIES[0].replace("Oslo", name)


def shifted_strings(count):
    strings = (f'<d#char={n},{n + 1}> n:referenceContext <d> ; n:anchorOf "a" .\n' for n in range(10**5, 10**5 + count))
    return f'{NIF}<d> n:isString "{"b" * 10**6}" .\n{"".join(strings)}'


CRASHES = [
    ("json-rows", '{"a": {"b": ' + "1" * 5000 + "}}"),
    ("number-formats", "1|0["),
    ("number-formats", "1|[<=" + "9" * 5000 + "]0"),
    *(
        ("encodings", f'<?xml version="1.0" encoding="{codec}"?>é')
        for codec in ("hex", "zlib", "undefined", "idna", "u16")
    ),
    ("encodings", '<?xml version="1.0" encoding="unicode_escape"?>\\ud800'),
]
SLOW = {
    "quotes that run on": ("delimited", lambda: "a,b\n" + 'x","y\n' * 20_000),
    "one name for all columns": ("delimited", lambda: "a," * 16_000),
    "escaped braces": ("bibtex", lambda: "@misc{a, title={\\{}}\n" * 5000 + " " * 10**7),
    "spaces in a key": ("bibtex", lambda: "@misc{a" + " " * 10**6 + "b,}"),
    "brackets in a key": ("bibtex", lambda: "@misc(a" + ")" * 10**6 + ",)"),
    "many fields": ("bibtex", lambda: "@misc{é," + "a={x}," * 50_000 + "b={" + "x" * 10**6 + "}}"),
    "a long value": ("ris", lambda: "TY  - JOUR\nAB  - a\n" + f"{'word ' * 20}\n" * 60_000),
    "continued lines": ("obo", lambda: "[Term]\nid: a\nname: " + f"{'word ' * 20}\\\n" * 60_000 + "b\n"),
    "a long person": ("person-names", lambda: "Le" * 200_000 + ", A."),
    "open brackets in a format": ("number-formats", lambda: "1|" + "[<" * 500_000),
    "a long name": ("tac-queries", lambda: queries("a" * 500_000)),
    "digits that end as no number": ("tac-links", lambda: "q1\tE0000001\tGPE\t" + "0" * 500_000 + "x"),
    "references with one end": ("wikitext", lambda: "<ref>" * 400_000 + "</ref>"),
    "unclosed tags in a reference": ("wikitext", lambda: "<ref>" + "<nowiki>" * 250_000 + "</ref>"),
    "spaces in a template's name": ("dump", lambda: dump({"Vorlage:A": "{{" + " " * 500_000}).decode()),
    "spaces in a redirect": ("dump", lambda: dump({"A": "#REDIRECT" + " " * 500_000}).decode()),
    "offsets that miss": ("nif", lambda: shifted_strings(1000)),
    "many objects": ("nif", lambda: f"{NIF}<a> n:anchorOf {', '.join(map(str, range(80_000)))} ."),
    "comments before another root": ("rdf", lambda: "<!-- a -->\n" * 60 + seeds.RDF[-1]),
}


@pytest.mark.parametrize("parser", [name for name in TARGETS if name != "requests"])
def test_the_seeds_are_valid(parser):
    """Or else fuzzing would start from refusals."""
    for seed in TARGETS[parser].seeds:
        TARGETS[parser].read(seed)


@pytest.mark.parametrize(("parser", "data"), CRASHES, ids=lambda value: value[-20:])
def test_it_reads_or_is_refused(parser, data):
    run(parser, data.encode() if isinstance(data, str) else data)


@pytest.mark.parametrize("case", SLOW)
def test_it_ends_under_a_cap(capped, tmp_path, case):
    parser, make = SLOW[case]
    (tmp_path / "input").write_bytes(make().encode())
    capped("parse", parser, tmp_path / "input")
