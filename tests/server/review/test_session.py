import csv
import io

import pytest

from sameas import SameasError
from sameas.server.review.folder import Folder, Options
from sameas.server.review.session import Session
from sameas.server.review.stage import Stage


@pytest.fixture
def customers(examples):
    return (examples / "customers.csv").read_text(encoding="utf-8")


def opened(path, table, **options):
    path.mkdir(exist_ok=True)
    folder, options = Folder(path), Options(**options)
    folder.table_file(options).write_text(table, encoding="utf-8")
    session = Session(folder, Stage(), 1)
    session.open(options)
    session._lock.release()
    return session


def decide(session, action, row, *rows):
    session.decide(session.summary()["revision"], action, row, list(rows))


def together(session, first, second):
    rows = csv.DictReader(io.StringIO(session.download("clustered.csv").decode()))
    clusters = {row["id"]: row["cluster"] for row in rows}
    return clusters[first] == clusters[second]


def test_decisions_hold_when_other_options_give_other_clusters(tmp_path, customers):
    strict = opened(tmp_path, customers, strictness=50)
    assert not together(strict, "c01", "c13")
    decide(strict, "confirm", 12, 0)
    usual = opened(tmp_path, customers)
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
    assert "c03" in new.summary()["warnings"][-1]
    for content, cause in [(saved, "no new decisions"), (saved[:-9], "not a whole file")]:
        with pytest.raises(SameasError, match=cause):
            new.add_decisions(content)
    assert opened(tmp_path / "new", later).summary()["decisions"] == 2


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("id,source,name\n1,a,Ana\n1,a,Bo\n", {"distinct_within": "source"}, "source"),
        ("id,source,name\n1,a,Cy\n1,a,Bo\n", {}, "same rows"),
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


def test_a_review_of_authors(tmp_path, examples):
    papers = (examples / "papers.bib").read_text(encoding="utf-8")
    session = opened(tmp_path, papers, name="papers.bib", rows_are="authors")
    assert session.summary()["entity"] == "an author of a paper"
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
