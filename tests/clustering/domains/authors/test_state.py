import csv
import io
import json

import pytest

from sameas import AuthorClusterer, SameasError
from tests.clustering.domains.authors.libraries import table_of

REEFS = [("Ottoline Vasquith; Bill Ode", "Reefs"), ("O. Vasquith; William Ode", "Reefs again")]
KELP = ("Adaeze Nwosu; Ottoline Vasquith", "Kelp")


@pytest.fixture
def run(tmp_path):
    def run(*rows, **options):
        return AuthorClusterer().run(table_of("authors title", *rows), state=tmp_path / "state", **options)

    return run


def test_numbers_and_pairs_follow_mentions_when_entries_are_renumbered(run):
    first = run(*REEFS, must_link=[("table-1#2", "table-2#2")])
    assert (first.clusters.tolist(), first.update) == ([1, 2, 1, 2], None)
    second = run(KELP, *REEFS)
    assert second.clusters.tolist() == [3, 1, 1, 2, 1, 2]
    assert (second.update.added, second.update.changed, second.update.removed) == (2, 0, 0)
    assert second.update.changes == []

    undone = run(KELP, *REEFS, must_link=[])
    assert undone.clusters.tolist() == [3, 1, 1, 2, 1, 4]
    assert [(change.before, change.after) for change in undone.update.changes] == [((2,), (2, 4))]


def test_numbers_are_never_used_again(run):
    run(KELP, *REEFS)
    without = run(*REEFS)
    assert (without.update.removed, without.merged()["cluster"].to_pylist()) == (2, [2, 3, 4])
    assert run(*REEFS, ("Joris Velde", "Loops")).clusters[-1] == 5


def test_an_edited_entry_is_recognised_and_a_lost_pair_is_reported(run, caplog):
    run(*REEFS, KELP, cannot_link=[("table-1#1", "table-3#2")])
    edited = run(("Ottoline Vasquith; Bill Odde", "Reefs"), ("O. Vasquith; William Ode", "Reefs, revisited"))
    assert (edited.update.added, edited.update.changed, edited.update.removed) == (0, 3, 2)
    assert "Such pairs are skipped: 1" in caplog.text


def test_new_papers_alone_are_taken_for_a_mistake(run):
    run(*REEFS)
    with pytest.raises(SameasError, match="4 of its 4 mentions.*earlier files"):
        run(KELP)
    assert run(KELP, allow_removals=True).update.removed == 4


def test_on_the_command_line(sameas, examples, tmp_path):
    command = ("cluster", examples / "papers.bib", "--as", "authors", "--state", tmp_path / "state")
    pairs = examples / "corrections.csv"
    sameas(*command)
    assert "merge: 1 + 5 -> 1" in sameas(*command, "--must-link", pairs, "--cannot-link", pairs).err
    later = sameas(*command, examples / "references.bib", "--report", tmp_path / "report.json")
    person = {row["id"]: row["cluster"] for row in csv.DictReader(io.StringIO(later.out))}
    assert person["reef22#2"] == person["cache20#2"] == "1"
    assert person["reef20#3"] != person["reef23#1"]
    assert json.loads((tmp_path / "report.json").read_text())["update"]["added"] == len(person) - 18


def test_the_states_of_records_and_authors_are_not_confused(sameas, examples, tmp_path):
    for first, second in (("records", "authors"), ("authors", "records")):
        command = ("cluster", examples / "papers.bib", "--state", tmp_path / first, "--as")
        assert sameas(*command, first).code == 0
        refused = sameas(*command, second)
        assert (refused.code, "another --as" in refused.err) == (2, True)
