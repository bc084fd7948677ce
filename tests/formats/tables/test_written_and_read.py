"""Seeded properties: whatever is written in a format reads back as it was."""

import json

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.formats.bibliographies import write_deduplicated
from sameas.formats.bibliographies.bibtex.entries import as_bibtex
from sameas.formats.bibliographies.entries import Entry, tidy
from sameas.formats.bibliographies.papers import read_papers
from sameas.formats.bibliographies.ris import as_ris
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.reading import read_documents
from sameas.formats.corpora.writing import write_corpus
from sameas.formats.documents.io import write_documents
from sameas.formats.tables.io import read_table, write_table

seeded = settings(derandomize=True, deadline=None, max_examples=25)

PACKINGS = ["", ".gz", ".bz2", ".xz", ".zst"]
AWKWARD = [*"a1é ,;|\t\"'\r\n\\{}<>&%=#$~^_@🎉\u2028\ufeff\x1f", "007", "1e5", "NA", "null", "\r\n", "_x000D_", "&amp;"]
texts = st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join) | st.text(max_size=6)
words = st.text("abcXYZéßŁ王", min_size=1, max_size=6)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
@settings(seeded, max_examples=10)
@given(st.lists(words, min_size=1, max_size=3, unique=True), st.data())
def test_tables_of_text(folder, suffix, packing, names, data):
    rows = data.draw(st.lists(st.fixed_dictionaries(dict.fromkeys(names, texts)), min_size=1, max_size=5))
    table = pa.Table.from_pylist([{"id": f"r{number}"} | row for number, row in enumerate(rows)])
    write_table(table, path := folder / f"table{suffix}{packing}", guard_formulas=False)
    assert read_table(path).to_pylist() == table.to_pylist()


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@seeded
@given(st.lists(texts.filter(str.strip), min_size=1, max_size=5))
def test_a_single_column(folder, suffix, cells):
    write_table(pa.table({"name": cells}), path := folder / f"column{suffix}", guard_formulas=False)
    assert read_table(path).to_pydict() == {"name": cells}


@seeded
@given(st.lists(st.dictionaries(words, json_values, min_size=1, max_size=3), min_size=1, max_size=4))
def test_json_values_even_by_way_of_parquet(folder, rows):
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    write_table(read_table(folder / "rows.jsonl"), folder / "rows.parquet")
    write_table(read_table(folder / "rows.parquet"), folder / "again.jsonl")
    again = map(json.loads, (folder / "again.jsonl").read_bytes().splitlines())
    assert json.dumps(list(again), sort_keys=True) == json.dumps(rows, sort_keys=True)


@st.composite
def corpora(draw):
    documents = []
    for key in draw(st.lists(st.text("aé/:#% .", min_size=1).map("d{}1".format), min_size=1, max_size=3, unique=True)):
        text, mentions = "", []
        for before, name in draw(st.lists(st.tuples(texts, words), min_size=1, max_size=3)):
            text += before + name
            entity = draw(st.none() | st.text('aé/:#%<" 0', max_size=4).map("e{}1".format))
            kind = draw(st.sampled_from([{}, {"type": "PER"}]))
            mentions.append({"start": len(text) - len(name), "end": len(text), "entity": entity} | kind)
        documents.append({"id": key, "text": text + draw(texts), "mentions": mentions})
    return documents


@seeded
@given(corpora(), json_values, st.sampled_from(PACKINGS))
def test_documents(folder, documents, extra, packing):
    documents[0] |= {"extra": extra, "text": documents[0]["text"] + "\ud83d"}
    write_documents(documents, path := folder / f"documents.jsonl{packing}")
    assert list(read_documents(path)) == documents


@pytest.mark.parametrize("kind", ["nif", "tac", "neleval"])
@seeded
@given(corpora(), st.sampled_from(PACKINGS))
def test_corpora(tmp_path_factory, kind, documents, packing):
    def essence(documents):
        keys = ("start", "end", "entity") if kind == "nif" else ("start", "end", "entity", "type")
        return [(d["id"], d["text"], [list(map(m.get, keys)) for m in d["mentions"]]) for d in documents]

    write_corpus(documents, tac := tmp_path_factory.mktemp("corpus") / "tac", "tac")
    write_corpus(documents, path := tac / f"out.tab{packing}", kind)
    assert essence(read_documents(path, CorpusOptions(sources=tac / "source_documents"))) == essence(documents)


phrases = (
    st.lists(st.sampled_from([*"aé王 ,;\"'\\{}<>&%=#$~^_@`-", "--", "and"]), max_size=8).map("".join).map("A{}z".format)
)
people = st.lists(st.tuples(words, words).map(", ".join) | st.just("Salt and Sons"), max_size=3).map("; ".join)
entries = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["article", "inproceedings", "book", "incollection", "thesis", "techreport", "misc"]),
        **{"title": phrases, "venue": phrases.map("In {}".format), "publisher": phrases, "abstract": phrases},
        **{"author": people, "year": st.integers(1500, 2100).map(str), "pages": st.sampled_from(["", "7", "7-19"])},
        "doi": st.sampled_from(["", "10.1000/a_b<c>"]),
    }
).map(tidy)


@pytest.mark.parametrize(("first", "second"), [("bib", "ris"), ("ris", "bib"), ("bib", "bib"), ("ris", "ris")])
@seeded
@given(st.lists(entries, min_size=1, max_size=3), st.sampled_from(PACKINGS))
def test_bibliographies(folder, first, second, works, packing):
    write = as_bibtex if first == "bib" else as_ris
    source, copy = folder / f"source.{first}", folder / f"copy.{second}{packing}"
    texts = [write(Entry("", work), f"k{number}") for number, work in enumerate(works)]
    source.write_text("\n".join(texts), encoding="utf-8")
    write_deduplicated([source], [range(len(works))], copy)
    assert read_table(copy).to_pylist() == [{"id": f"k{number}"} | work for number, work in enumerate(works)]
    streamed = [row for _, batch in read_papers([copy], threads=1) for row in batch.to_pylist()]
    assert [(row["title"], "; ".join(row["authors"])) for row in streamed] == [(w["title"], w["author"]) for w in works]
