"""On two executor processes. The tests share one session, since it takes longer to start than most of them do."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

pytest.importorskip("pyspark")
if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
    pytest.skip("Spark needs Java", allow_module_level=True)

from benchmarks.clustering.people import people, variants
from benchmarks.spark.common import two_executors
from sameas import Clusterer, KnowledgeBase, Linker, SameasError, spark
from sameas.clustering.domains.authors.clusterer import AuthorClusterer
from sameas.evaluation.clusters import b_cubed
from sameas.formats.tables.io import read_table
from sameas.spark import frames, parts
from sameas.spark.inputs import frame_input

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet")
ON_SPARK = ("--spark-master", "local-cluster[2,1,1024]")


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with two_executors(tmp_path_factory.mktemp("spark"), small_jobs=True) as session:
        yield session


@pytest.fixture(scope="module")
def kb(examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "a kb"
    KnowledgeBase.build(examples / "mercury" / "kb", path=path)
    return path


def test_links_equal_those_of_one_machine(session, kb, examples):
    lines = (examples / "mercury" / "labelled.jsonl").read_text(encoding="utf-8").splitlines()
    documents = [{"text": one["text"], "mentions": one["mentions"]} for one in map(json.loads, lines)]
    documents = [
        {
            "text": f"🎉İe\u0301\r\n\tAT&amp;T {one['text']} 😀",
            "mentions": [{"start": m["start"] + 16, "end": m["end"] + 16, "tag": "t"} for m in one["mentions"]],
        }
        for one in documents
    ]
    documents += [{"text": one["text"], "mentions": None} for one in documents] + [{"text": None, "mentions": None}]
    frame = session.createDataFrame(pa.Table.from_pylist([one | {"n": n} for n, one in enumerate(documents)]))
    for _ in range(2):
        linked = spark.link(frame.repartition(2), kb, candidates=2)
    found = linked.toArrow().sort_by("n")["mentions"].to_pylist()

    linker = Linker(kb, candidates=2)
    expected = [linker.link({key: value for key, value in one.items() if value} or "")["mentions"] for one in documents]
    assert found == [[{"tag": None} | mention for mention in mentions] for mentions in expected]
    assert sum(mention["entity"] is not None for mentions in found for mention in mentions) > 20
    assert len(session.sparkContext.listArchives) == 1


def test_the_link_command_writes_what_it_does_on_one_machine(session, sameas, kb, examples, tmp_path):
    (tmp_path / "note.txt").write_text("Freddie Mercury sang.")
    arguments = ("link", examples / "mercury" / "labelled.jsonl", tmp_path / "note.txt", "--kb", kb)
    expected = sameas(*arguments).out
    assert sameas(*arguments, *ON_SPARK).out == expected
    assert sameas(*arguments, *ON_SPARK, "-o", tmp_path / "parts").code == 0
    assert "".join(path.read_text(encoding="utf-8") for path in sorted((tmp_path / "parts").iterdir())) == expected


def test_a_folder_is_linked_as_on_one_machine(session, sameas, kb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in" / "deep").mkdir(parents=True)
    (tmp_path / "in" / "deep" / "a.html").write_text("<p>Freddie <b>Mercury</b> sang.<script>Queen</script>")
    (tmp_path / "in" / "b.txt").write_text("Mercury orbits the Sun.")
    (tmp_path / "in" / "cut.pdf").write_text("%PDF-1.7")
    alone, on_spark = (sameas("link", "in", "--kb", kb, *more) for more in ((), ON_SPARK))
    assert on_spark.out == alone.out and '"in/deep/a.html"' in alone.out
    assert "cut.pdf: this is not a whole PDF" in on_spark.err


@pytest.fixture
def large_types(session):
    session.conf.set("spark.sql.execution.arrow.useLargeVarTypes", "true")
    yield
    session.conf.unset("spark.sql.execution.arrow.useLargeVarTypes")


AWKWARD = ["a.b", "a`b` c", "Row", "row", "Cluster", "column1"]


def test_a_column_is_linked_as_on_one_machine(session, sameas, kb, tmp_path, large_types):
    rows = [("Mercury", "toxic metal", 1), ("MERCURY", "Queen", 2), (None, "planet", 3), ("Mercury", None, None)]
    frame = session.createDataFrame(rows, "a string, b string, c int").toDF("a.name", "note", "Entity")
    expected = Linker(kb).link_table(frame.toArrow(), column="a.name").to_pylist()
    assert [row["sameas_entity"] for row in expected[:3]] == ["mercury-element", "freddie-mercury", None]
    assert [row.asDict() for row in spark.link(frame, kb, column="a.name").collect()] == expected
    assert spark.link(frame.limit(0), kb, column="a.name", context=[]).collect() == []
    for text in ("name,note\nMercury,toxic metal\n,planet\nVenus,goddess\n", "name,note\n,planet\n"):
        (tmp_path / "t.csv").write_text(text)
        arguments = ("link", tmp_path / "t.csv", "--column", "name", "--kb", kb, "--header-row", 1)
        assert sameas(*arguments, *ON_SPARK).out == sameas(*arguments).out != ""


def test_linking_takes_any_column_names_and_large_types(session, kb, large_types):
    table = pa.table({name: [name] for name in AWKWARD} | {"note.Text": ["no"], "note.text": ["Freddie Mercury sang."]})
    frame = session.createDataFrame(table.rename_columns(list("abcdefgh"))).toDF(*table.column_names)
    linked = spark.link(frame, kb, text_column="note.text")
    (row,) = (row.asDict(recursive=True) for row in linked.collect())
    assert row.pop("mentions") == Linker(kb).link("Freddie Mercury sang.")["mentions"]
    assert [row] == table.to_pylist()


@pytest.mark.parametrize("rows_are", ["records", "authors"])
def test_clustering_takes_any_column_names_and_large_types(session, large_types, rows_are):
    people = [
        ("Ines Okafor", "ines@example.org"),
        ("Tor Haldane", "tor@example.org"),
        ("Ines Okafor", "ines@example.org"),
    ]
    rows = [(name, *[email] * len(AWKWARD), (email, email), ["Ana Quiroga"]) for name, email in people]
    strings = ", ".join(f"c{number} string" for number in range(len(AWKWARD) + 1))
    frame = session.createDataFrame(rows, f"{strings}, a struct<b: string, B: string>, l array<string>")
    frame = frame.toDF("name", *AWKWARD, "a", "coauthors")
    result = spark.cluster(frame, as_=rows_are, ignore="a`b` c")
    assert result.columns == [*frame.columns, "sameas_cluster", "confidence"]
    assert [row[:-1] for row in result.collect()] == [(*row, n) for row, n in zip(rows, [1, 2, 1], strict=True)]


def test_no_column_hides_another_of_a_like_name(session):
    frame = session.createDataFrame(
        [("x", "y", "z", ("w",), 1)], "c0 string, c1 string, c2 string, c3 struct<b: string>, row long"
    )
    given = frame_input(frame, ["Name", "name", "a.b", "a"], 1, None, ["name"])
    assert given.header.names == ["Name", "name", "a.b", "sameas_a.b"]
    assert given.frame.select(*given.header.cells).collect() == [("x", "", "z", "w")]


def test_a_bad_file_is_named_as_on_one_machine(session, sameas, kb, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"text": "a"}\n{"text": 1}\n')
    alone, on_spark = (sameas("link", tmp_path / "bad.jsonl", "--kb", kb, *more) for more in ((), ON_SPARK))
    assert on_spark.code == 2 and "line 2" in alone.err and alone.err in on_spark.err


def test_split_parts_are_reconciled_and_a_failed_task_changes_nothing(session, monkeypatch, tmp_path, caplog):
    table, gold = people(1500)
    table = pa.concat_tables(
        [table, variants(150), table.slice(0, 3), pa.table(dict.fromkeys(table.column_names, [""] * 3))]
    )
    gold = np.concatenate([gold, [-1] * 150, gold[:3], [-2, -3, -4]])
    options = {"partition_size": 100, "sample_size": 1000}
    caplog.set_level("INFO", "sameas")
    result = spark.cluster(session.createDataFrame(table), **options).toArrow()
    clusters = result["cluster"].to_numpy()
    assert result.drop_columns(["cluster", "confidence"]).equals(table)
    assert abs(b_cubed(gold, clusters).f1 - b_cubed(gold, Clusterer().run(table).clusters).f1) < 0.005
    assert "reconciling" in caplog.text and len(set(clusters[gold == -1])) == 1
    assert len(set(clusters[-3:])) == 3 and list(clusters[-6:-3]) == list(clusters[:3])

    convert, marks = frames.conformed, str(tmp_path)

    def failing_once(schema, table):
        from pyspark import TaskContext

        mark = Path(marks, "sampled")
        if "confidence" in schema.names and TaskContext.get().partitionId() == 0:
            if mark.exists() and mark.read_text() == "one piece":
                mark.write_text("failed")
                raise OSError("this task fails once, when part of its answer is out")
            if not mark.exists():
                mark.write_text("one piece")
        return convert(schema, table)

    monkeypatch.setattr(frames, "conformed", failing_once)
    backwards = spark.cluster(session.createDataFrame(table[::-1]), **options).toArrow()[::-1]
    assert (tmp_path / "sampled").read_text() == "failed"
    assert b_cubed(clusters, backwards["cluster"].to_numpy()).f1 == 1
    assert backwards["confidence"].equals(result["confidence"])


def test_nearly_empty_copies_stay_apart_where_nothing_else_is_sampled(session):
    table, gold = people(400)
    table = table.take(np.unique(gold, return_index=True)[1])
    sparse = pa.table(dict.fromkeys(table.column_names, [""] * 2) | {"town": ["Marlow"] * 2})
    found = spark.cluster(session.createDataFrame(pa.concat_tables([table, sparse]))).toArrow()
    assert found["cluster"].to_pylist() == list(range(1, len(found) + 1))


def test_the_cluster_command_writes_what_it_does_on_one_machine(session, request, sameas, examples, tmp_path):
    # Before 4.3, `applyInArrow` rejects the large types that it was sent.
    if tuple(map(int, session.version.split(".")[:2])) >= (4, 3):
        request.getfixturevalue("large_types")
    header, *lines = (examples / "customers.csv").read_text(encoding="utf-8").splitlines()
    header = header.replace("name", "full.`name`")
    (tmp_path / "a.csv").write_text("\n".join([header, *lines[::2]]), encoding="utf-8")
    (tmp_path / "b.csv").write_text("\n".join([header.upper(), *lines[1::2]]), encoding="utf-8")
    arguments = ("cluster", tmp_path / "a.csv", tmp_path / "b.csv", "--distinct-within", "file")
    for name, more in (("alone", ()), ("spark", ON_SPARK)):
        outputs = ("-o", tmp_path / f"{name}.csv", "--save-model", tmp_path / f"{name}.json")
        assert sameas(*arguments, *outputs, *more).code == 0
    alone, on_spark = (read_table(tmp_path / f"{name}.csv").drop_columns("confidence") for name in ("alone", "spark"))
    assert on_spark.equals(alone) and len(set(alone["cluster"].to_pylist())) < len(alone)
    assert (tmp_path / "spark.json").read_text() == (tmp_path / "alone.json").read_text()


def test_authors_are_told_apart_in_a_block_too_large_for_a_task(session, sameas, tmp_path, caplog):
    random, entries, gold = np.random.default_rng(0), [], []
    circles = {"Okafor Lindqvist Marchetti": 70, "Haldane Yilmaz Sorensen": 30, "Quiroga Brandvold Adeyemi": 20}
    for person, (circle, papers) in enumerate(circles.items()):
        for paper in range(papers):
            others = random.choice(circle.split(), 2, replace=False)
            names = " and ".join(["Wei Wang", *(f"Ines {name}" for name in others)])
            entries.append(f"@article{{k{person}-{paper}, title={{Study p{person}x{paper}}}, author={{{names}}}}}")
            gold += [f"Wang {person}", *others]
    (tmp_path / "papers.bib").write_text("\n".join(entries))
    arguments = ("cluster", tmp_path / "papers.bib", "--as", "authors", "--partition-size", 60)
    outcome = sameas(*arguments, *ON_SPARK, "-o", tmp_path / "parts")
    found = pa.concat_tables(map(read_table, sorted((tmp_path / "parts").iterdir())))
    alone = AuthorClusterer().run(tmp_path / "papers.bib").table
    assert "reconciling" in outcome.err
    assert found.select(["id", "name", "title"]).equals(alone.select(["id", "name", "title"]))
    gold = np.unique(gold, return_inverse=True)[1]
    scores = [b_cubed(gold, table["cluster"].to_numpy()).f1 for table in (alone, found)]
    assert scores[0] > 0.95 and abs(scores[0] - scores[1]) < 0.005


def test_a_graph_too_large_for_one_task_is_cut_at_its_weakest_edges(session, monkeypatch):
    monkeypatch.setattr(parts, "EDGES_A_ROW", 8)
    names = np.random.default_rng(0).permutation(60)
    scores = np.where(np.arange(59) % 4 == 3, 1.0, 9.0)
    edges = session.createDataFrame(pa.table({"first": names[:-1], "second": names[1:], "score": scores}))
    part_of = dict(parts.form_parts(edges, 4).collect())
    assert b_cubed(np.arange(60) // 4, np.array([part_of[name] for name in names])).f1 == 1


def test_an_empty_frame_gives_an_empty_one_with_the_added_columns(session, kb):
    frame = session.createDataFrame([], "name string")
    for rows_are in ("records", "authors"):
        result = spark.cluster(frame, as_=rows_are)
        assert result.columns == ["name", "cluster", "confidence"] and result.collect() == []
    linked = spark.link(frame, kb, text_column="name")
    assert linked.columns == ["name", "mentions"] and linked.collect() == []


def test_finished_stages_go_to_the_checkpoint_directory(session, tmp_path):
    table = pa.table({"name": ["Ines Okafor", "Ines Okafor", None, "Tor Haldane"]})
    session.sparkContext.setCheckpointDir(str(tmp_path))
    try:
        found = spark.cluster(session.createDataFrame(table), as_="authors").toArrow()
    finally:
        session.sparkContext.setCheckpointDir(None)
    assert found["cluster"].to_pylist() == list(AuthorClusterer().run(table).clusters)
    assert any(tmp_path.rglob("part-*"))


def test_a_table_of_papers_is_refused(session):
    frame = session.createDataFrame(pa.table({"Author": ["Okafor, Ines; Haldane, Tor"]}))
    with pytest.raises(SameasError, match="each row is a paper"):
        spark.cluster(frame, as_="authors")


def test_the_estimated_size_does_not_grow_from_round_to_round(session):
    frame, estimates = session.range(3), set()
    for _ in range(3):
        frame = frames.carried(frame.join(frame, "id"))
        estimates.add(str(frame._jdf.queryExecution().optimizedPlan().stats().sizeInBytes()))
    assert len(estimates) == 1 and sorted(frame.collect()) == [(0,), (1,), (2,)]


def test_slips_are_refused_before_any_job(session, sameas, examples):
    frame = session.createDataFrame(pa.table({"name": ["a"], "n": [1]}))
    for call, message in [
        (lambda: spark.link(frame), "no column 'text'"),
        (lambda: spark.link(frame, text_column="n"), "not text"),
        (lambda: spark.cluster(frame, as_="people"), "records"),
        (lambda: spark.cluster(frame, partition_size=1), "partition_size"),
        (lambda: spark.cluster(pa.table({"name": ["a"]})), "Spark DataFrame"),
    ]:
        with pytest.raises(SameasError, match=message):
            call()
    customers = examples / "customers.csv"
    assert "--explain does not work" in sameas("cluster", customers, *ON_SPARK, "--explain", 1, 2).err
    assert "--allow-removals does not work" in sameas("cluster", customers, *ON_SPARK, "--allow-removals").err
    assert "goes with --spark-master" in sameas("cluster", customers, "--partition-size", 99).err
    assert "cannot read a pipe" in sameas("cluster", "-", *ON_SPARK).err
