import csv
import io
import json
from unittest.mock import ANY

import pytest

from sameas import SameasError
from sameas.server.review.folder import Folder, Options, Tuning
from sameas.server.review.session import Session
from sameas.server.review.stage import Stage


@pytest.fixture
def customers(examples):
    return (examples / "customers.csv").read_text(encoding="utf-8")


def opened(path, table, name="table.csv", **options):
    return several(path, {name: table}, **options)


def several(path, tables, **options):
    path.mkdir(exist_ok=True)
    folder, (name, *others) = Folder(path), tables
    options = Options(name=name, others=others, **options)
    for name, file in folder.table_files(options).items():
        file.write_text(tables[name], encoding="utf-8")
    session = Session(folder, Stage(), 1)
    session.open(options)
    session._lock.release()
    return session


def decide(session, action, row, *rows):
    session.decide(session.summary()["revision"], action, row, list(rows))


def table_of(session, name):
    return list(csv.DictReader(io.StringIO(session.download(name).decode("utf-8-sig"))))


def together(session, first, second):
    rows = table_of(session, "clustered.csv")
    clusters = {row["id"]: row["cluster"] for row in rows}
    return clusters[first] == clusters[second]


def test_decisions_hold_when_other_options_give_other_clusters(tmp_path, customers):
    strict = opened(tmp_path, customers, strictness=50)
    assert not together(strict, "c01", "c13")
    decide(strict, "confirm", 12, 0)
    usual = opened(tmp_path, customers, strictness=0.1)
    assert together(usual, "c01", "c03")
    assert not together(usual, "c01", "c13")


def test_decisions_carry_over_to_a_later_version_of_the_table(tmp_path, customers):
    old = opened(tmp_path / "old", customers)
    decide(old, "confirm", 1)
    decide(old, "split", 0, 12)
    saved = old.download("decisions.json")
    header, *lines = customers.splitlines()
    later = "\n".join([header, *(line for line in reversed(lines) if not line.startswith("c03"))])
    new = opened(tmp_path / "new", later)
    assert together(new, "c01", "c13")
    new.add_decisions(saved.decode().encode("utf-16"))
    assert not together(new, "c01", "c13")
    assert new.summary()["outcome"] == "Added 2 of 2 decisions."
    for content, cause in [(saved, "no new decisions"), (saved[:-9], "not a whole file")]:
        with pytest.raises(SameasError, match=cause):
            new.add_decisions(content)
    assert opened(tmp_path / "new", later).summary()["decisions"] == 2


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("id,source,name\n1,a,Ana\n1,a,Bo\n", {"distinct_within": "source"}, "source"),
        ("id,source,name\n1,a,Cy\n1,a,Bo\n", {}, "no new decisions"),
    ],
)
def test_decisions_that_cannot_hold_are_not_added(tmp_path, table, options, cause):
    old = opened(tmp_path / "old", "id,source,name\n1,a,Ana\n1,a,Bo\n")
    decide(old, "merge", 0, 1)
    new = opened(tmp_path / "new", table, **options)
    with pytest.raises(SameasError, match=cause):
        new.add_decisions(old.download("decisions.json"))
    assert new.summary()["decisions"] == 0
    assert not (tmp_path / "new" / "decisions.json").exists()


def test_a_step_of_several_actions_is_kept_whole_or_not_at_all(tmp_path, customers):
    session = opened(tmp_path, customers)
    with pytest.raises(SameasError):
        session.decide(session.summary()["revision"], "split", 0, [12], [("merge", 0, [2])])
    assert together(session, "c01", "c13") and not session.summary()["decisions"]


def test_a_redo_holds_though_the_clusters_have_changed_since(tmp_path, customers):
    session = opened(tmp_path, customers, strictness=50)
    decide(session, "confirm", 12, 0)
    session.undo(session.summary()["revision"])
    session.run_again(False, Tuning())
    assert together(session, "c01", "c13")
    assert session.redo(session.summary()["revision"])["stale"]
    session.repeat_run()
    assert not together(session, "c01", "c13")


def test_a_review_of_version_1_without_an_id_gains_one_and_is_offered_to_a_later_table(tmp_path, customers):
    table, old, new = customers.replace("id,", "Customer ID,", 1), tmp_path / ("0" * 16), tmp_path / ("1" * 16)
    stored = json.loads(opened(old, table).download("decisions.json"))
    del stored["checksum"], stored["fingerprints"], stored["table"]["columns"]
    stored |= {"version": 1, "decisions": [{"action": "merge", "same": ["10", "12"], "apart_from": []}]}
    stored["table"]["id_column"] = None
    (old / "decisions.json").write_text(json.dumps(stored))
    later = opened(new, table.replace("Cardiff", "Newport"))
    later.carry_on()
    assert together(later, "c10", "c12")
    assert together(opened(old, table), "c10", "c12")
    assert json.loads((old / "decisions.before.json").read_text()) == stored


def test_a_downloaded_result_is_reviewed_by_its_own_columns(tmp_path, customers):
    session = opened(tmp_path / "first", customers)
    decide(session, "merge", 9, 11)
    again = opened(tmp_path / "again", session.download("clustered.csv").decode())
    assert again.columns()["columns"] == session.columns()["columns"]


def test_several_files_with_the_same_ids(tmp_path, customers):
    session = several(tmp_path, {"old.csv": customers, "new.csv": customers.replace("Road", "Rd")})
    assert {line["id"] for line in session.detail(13, [])["rows"]} == {"old.csv:c14", "new.csv:c14"}
    decide(session, "split", 13, 33)
    session.run_again(retrain=False)
    assert len({row["cluster"] for row in table_of(session, "clustered.csv") if row["id"] == "c14"}) == 2


def test_a_review_of_matches_starts_as_the_command_does_and_keeps_to_decisions(tmp_path, customers, examples, sameas):
    visitors = (examples / "visitors.csv").read_text(encoding="utf-8") + "Yusuf Demir,0121 496 0654,2025-04-01\n"
    session = several(tmp_path, {"visitors.csv": visitors, "customers.csv": customers}, rows_are="match")
    by_command = csv.DictReader(io.StringIO(sameas("match", tmp_path / "table.csv", tmp_path / "table-2.csv").out))
    matches = [row["match"] for row in table_of(session, "matched.csv")]
    assert matches == [row["match"] for row in by_command] == ["c14", "c16", "c19", "", "c14"]
    with pytest.raises(SameasError, match="one source"):
        decide(session, "merge", 0, 1)
    decide(session, "split", 0, 4)
    decide(session, "merge", 4, 5)
    decide(session, "split", 1, 1)
    for retrain in (False, True):
        session.run_again(retrain)
        assert [row["match"] for row in table_of(session, "matched.csv")] == ["c14", "", "c19", "", "c01"]
        decide(session, "confirm", 0)


def test_a_review_of_authors(tmp_path, examples):
    papers = (examples / "papers.bib").read_text(encoding="utf-8")
    session = opened(tmp_path, papers, name="papers.bib", rows_are="authors")
    assert session.columns()["entity"] == "an author of a paper"
    cluster = next(one for one in session.listing("all", "", 0, 100)["clusters"] if one["size"] > 2)
    first, second, *_ = session.detail(cluster["row"], [])["rows"]
    assert session.evidence(first["row"], second["row"])["joined"] and together(session, first["id"], second["id"])
    decide(session, "split", first["row"], second["row"])
    decide(session, "confirm", first["row"])
    for retrain in (False, True):
        session.run_again(retrain)
        assert not together(session, first["id"], second["id"])
    assert b"spellings" in session.download("merged.csv")
    assert any(session.detail(one["row"], [])["nearby"] for one in session.listing("all", "", 0, 100)["clusters"])


def test_a_match_is_that_of_the_command_before_and_after_decisions(tmp_path, customers, examples, sameas):
    tables = {
        "visitors.csv": (examples / "visitors.csv").read_text(encoding="utf-8") + "Ana Reyes,0114 496 0001,\n",
        "customers.csv": customers
        + "a1,Ana Reyes,ana@example.com,0114 496 0001,9 Moor Road,Hull,1950-02-03\n"
        + "a2,Ana Reyes,reyes@example.org,0114 496 0001,2 Dock Street,York,1991-10-27\n",
    }
    session = several(tmp_path / "review", tables, rows_are="match")
    for name, text in tables.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    def agreed(*options):
        assert sameas("match", *(tmp_path / name for name in tables), "-o", tmp_path / "out.csv", *options).code == 0
        written = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text(encoding="utf-8-sig"))))
        assert [row | {"reviewed": ANY} for row in written] == table_of(session, "matched.csv")
        return [(row["match"], row["alternatives"]) for row in written]

    assert agreed() == [("c14", ""), ("c16", ""), ("c19", ""), ("", ""), ("", "a1; a2")]
    decide(session, "split", 0, 0)
    decide(session, "confirm", 1)
    decide(session, "merge", 4, 26)
    (saved := tmp_path / "decisions.json").write_bytes(session.download("decisions.json"))
    assert agreed("--decisions", saved) == [("", ""), ("c16", ""), ("c19", ""), ("", ""), ("a2", "")]
