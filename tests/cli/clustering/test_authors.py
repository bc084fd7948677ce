import csv
import gzip
import io
import json
from contextlib import nullcontext

import numpy as np
import pyarrow.csv
import pytest
from filelock import FileLock

from sameas import AuthorClusterer
from sameas.cli.clustering import delivering
from sameas.clustering.domains.authors.sampling import passes
from sameas.clustering.domains.authors.sampling.partition import cluster_partition
from sameas.evaluation.clusters import b_cubed
from sameas.runtime import progress
from tests.clustering.domains.authors.libraries import as_bibtex, laboratories, partition

AUTHORS = ("--as", "authors")


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_example(sameas, examples, tmp_path):
    result = sameas("cluster", examples / "papers.bib", *AUTHORS, "--merged", tmp_path / "people.csv")
    rows = rows_of(result.out)
    assert list(rows[0]) == ["id", "name", "title", "venue", "year", "cluster", "confidence"]
    found = partition([row["cluster"] for row in rows], [row["id"] for row in rows])
    assert found >= {
        frozenset(ids.split())
        for ids in (
            "reef19#1 reef20#2 reef22#2",
            "cache18#1 cache20#2",
            "reef20#3 reef23#1",
            "verse20#1 verse21#2",
        )
    }
    assert "18 mentions, 8 people" in result.err
    wang = rows_of((tmp_path / "people.csv").read_text(encoding="utf-8"))[0]
    assert [wang[column] for column in ("name", "mentions", "first_year", "last_year")] == [
        "Wang, Wei",
        "3",
        "2019",
        "2022",
    ]
    assert wang["venues"] == "Marine Ecology Letters | Reef Science"


def test_a_terminal_gets_people(sameas, examples, monkeypatch):
    monkeypatch.setattr(delivering, "wants_readable_view", lambda: True)
    shown = sameas("cluster", examples / "papers.bib", *AUTHORS).out
    assert "2019-2022" in shown
    assert "Shown: 8 of 8 people" in shown


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ("reef19#1 reef20#2", "coauthors: 2 shared"),
        ("reef19#1 cache18#1", "were kept apart: their people, of 3 mentions and 2 mentions"),
        ("reef20#3 verse20#1", "names or ORCIDs that cannot be one person's"),
        ("reef19#1 reef19#2", "surnames or initials differ"),
    ],
)
def test_explanations(sameas, examples, ids, expected):
    assert expected in sameas("cluster", examples / "papers.bib", *AUTHORS, "--explain", *ids.split()).out


def test_formats_mix_and_keys_may_repeat(sameas, tmp_path):
    bib, ris, xml, table = (tmp_path / name for name in ("a.bib.gz", "b.ris", "dblp.xml", "c.csv"))
    entry = "@article{k, author={Ottoline Vasquith and Chris Ode}, title={Reef %s}}\r\n"
    bib.write_bytes(gzip.compress(("\ufeff" + entry % "one" + entry % "two" + "@book{none, title={Empty}}").encode()))
    ris.write_text("TY  - JOUR\nID  - k\nAU  - Vasquith, O.\nAU  - Ode, Chris\nTI  - Reef three\nER  - \n")
    xml.write_text('<dblp><article key="j/x"><author>Chris Ode 0002</author><title>Reef four</title></article></dblp>')
    table.write_text("id,Author name,Title\nt,Ottoline Vasquith,Reef five\n")

    result = sameas("cluster", bib, ris, xml, *AUTHORS)
    rows = rows_of(result.out)
    assert [row["id"] for row in rows] == ["k#1", "k#2", "k-2#1", "k-2#2", "k#1", "k#2", "j/x#1"]
    assert [row["file"] for row in rows[3:5]] == ["a.bib.gz", "b.ris"]
    assert [row["cluster"] for row in rows] == list("1212122")
    assert "Left out 1 entry without authors" in result.err
    assert [row["cluster"] for row in rows_of(sameas("cluster", table, ris, *AUTHORS).out)] == list("112")
    assert "were joined" in sameas("cluster", bib, ris, *AUTHORS, "--explain", "b.ris:k#2", "k-2#2").out


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setattr(passes, "PARTITION_MENTIONS", 300)
    path = tmp_path / "library.bib"
    path.write_text(as_bibtex(laboratories(40)[0]))
    return path


def counting(monkeypatch, stop_after=None):
    """Count the partitions that are clustered, and press Ctrl-C after some."""
    calls = []

    def counted(*arguments):
        if len(calls) == stop_after:
            raise KeyboardInterrupt
        calls.append(1)
        return cluster_partition(*arguments)

    monkeypatch.setattr(passes, "cluster_partition", counted)
    return calls


@pytest.mark.parametrize("done", [2, 6])
def test_an_interrupted_run_resumes_to_the_same_result(sameas, library, tmp_path, monkeypatch, done):
    out, checkpoint = tmp_path / "out.csv", tmp_path / "out.csv.checkpoint"
    everything = counting(monkeypatch)
    expected = sameas("cluster", library, *AUTHORS).out
    counting(monkeypatch, stop_after=done)
    assert sameas("cluster", library, *AUTHORS, "-o", out, "--threads", 1).code != 0
    assert not out.exists()

    damaged = sorted(checkpoint.glob("pass-*"))[0]
    damaged.write_bytes(damaged.read_bytes()[:100])
    rest = counting(monkeypatch)
    assert "Resuming" in sameas("cluster", library, *AUTHORS, "-o", out, "--threads", 2).err
    assert len(rest) == len(everything) - done + 1
    assert out.read_text() == expected
    assert not checkpoint.exists()


@pytest.mark.parametrize("change", ["input", "setting"])
def test_a_checkpoint_of_another_run_is_not_used(sameas, library, tmp_path, monkeypatch, change):
    command = ["cluster", library, *AUTHORS, "--checkpoint", tmp_path / "kept", "--threads", 1]
    counting(monkeypatch, stop_after=6)
    sameas(*command)
    if change == "input":
        library.write_text(library.read_text().replace("Wei Wang", "Wei X. Wang", 1))
    calls = counting(monkeypatch)
    assert "starts afresh" in sameas(*command, *(["--strictness", 1] if change == "setting" else [])).err
    assert len(calls) == 8


def test_a_checkpoint_folder_is_not_shared(sameas, library, tmp_path):
    assert "holds other files" in sameas("cluster", library, *AUTHORS, "--checkpoint", tmp_path).err
    assert library.exists()
    (tmp_path / "busy").mkdir()
    with FileLock(tmp_path / "busy" / "checkpoint.lock"):
        assert "another run" in sameas("cluster", library, *AUTHORS, "--checkpoint", tmp_path / "busy").err


def test_one_progress_bar_covers_both_passes(library):
    stages = {}

    def display(description, total):
        stages[description] = total, []
        return nullcontext(stages[description][1].append)

    with progress.displayed_by(display):
        AuthorClusterer(threads=1).run(library)
    total, steps = stages["Telling authors apart"]
    assert len(steps) == 8
    assert sum(steps) == pytest.approx(total)
    assert "Sampling clusters" not in stages


def test_training_learns_what_the_labels_show(sameas, tmp_path):
    """Here a person is a name within a laboratory and a half of the years, which the built-in weights cannot know."""
    table, truth = laboratories(60, papers=12)
    late = table["year"].to_numpy() >= 2006
    table = table.set_column(table.column_names.index("year"), "year", [table["year"].to_numpy() + 12 * late])
    truth = np.char.add(truth, late.astype(str))
    data, labels, model = tmp_path / "mentions.csv", tmp_path / "labels.csv", tmp_path / "model.json"
    pyarrow.csv.write_csv(table, data)
    half = len(table) // 2
    labels.write_text("id,cluster\n" + "".join(f"m{row},{truth[row]}\n" for row in range(half)))
    assert sameas("train", "cluster", data, "--labels", labels, *AUTHORS, "-o", model).code == 0

    def unseen_f1(*options):
        rows = rows_of(sameas("cluster", data, *AUTHORS, *options).out)
        return b_cubed(truth[half:], np.array([row["cluster"] for row in rows[half:]])).f1

    assert unseen_f1("--model", model) > unseen_f1() + 0.1


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("id,cluster\nnone#1,a\n", "no row of papers.bib has the id 'none#1'"),
        ("id,cluster\nreef19#1,a\nreef19#2,b\n", "nothing to learn from"),
        ("left,right,match\nreef19#1,reef20#2,yes\n", "people, not pairs"),
    ],
)
def test_bad_labels(sameas, examples, tmp_path, labels, message):
    (tmp_path / "labels.csv").write_text(labels)
    options = ("--labels", tmp_path / "labels.csv", "-o", tmp_path / "model.json")
    result = sameas("train", "cluster", examples / "papers.bib", *AUTHORS, *options)
    assert (result.code, message in result.err) == (2, True)


def test_a_saved_model_can_be_edited(sameas, examples, tmp_path):
    model, command = tmp_path / "model.json", ("cluster", examples / "papers.bib", *AUTHORS)
    sameas(*command, "--save-model", model)
    document = json.loads(model.read_text())
    del document["checksum"]
    for weights, message in [
        ({"prior": -9}, "18 people"),
        ({"priar": 1}, "'priar' is unknown"),
        ({"prior": "1"}, "a number"),
    ]:
        model.write_text(json.dumps(document | {"weights": weights}))
        assert message in sameas(*command, "--model", model).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--key", "title"], "--key does not apply"),
        (["--add"], "Give the earlier files too"),
        (["--allow-removals"], "needs a state"),
        (["--distinct-within", "list"], "no column 'list' to keep rows apart by"),
        (["--ignore", "pages"], "no 'pages' to ignore"),
        (["-o", "clean.bib"], "cannot write a table as .bib"),
    ],
)
def test_bad_usage(sameas, examples, options, message):
    result = sameas("cluster", examples / "papers.bib", *AUTHORS, *options)
    assert (result.code, message in result.err) == (2, True)


def test_a_file_can_be_said_to_name_each_person_once(sameas, examples):
    command = ("cluster", examples / "papers.bib", *AUTHORS, "--distinct-within", "file")
    clusters = [row["cluster"] for row in rows_of(sameas(*command).out)]
    assert len(set(clusters)) == len(clusters) > 8
    assert "keeps rows apart" in " ".join(sameas(*command, "--explain", "reef19#1", "reef22#2").out.split())
