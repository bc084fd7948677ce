import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sameas
from sameas import AuthorClusterer, SameasError
from sameas.clustering.domains.authors.sampling import passes
from sameas.evaluation.clusters import b_cubed
from tests.clustering.domains.authors.libraries import laboratories, partition, people, table_of

ESTIMATORS = ["auto", "exact", "uniform", "confidence", "screened", "sequential"]
TEAM = "Ingrid Sorensen; Tomas Quiroga"


@pytest.mark.parametrize("sampling", ESTIMATORS)
def test_an_initial_never_joins_two_first_names(sampling):
    names = ["Mina Park", "Minho Park", "Park, Mina", *["M. Park"] * 60]
    rows = [(name, TEAM, f"Coral reefs, survey r{number}") for number, name in enumerate(names)]
    found = people(table_of("name coauthors title", *rows), sampling=sampling)
    assert found[1] not in (found[0], found[2])
    assert set(found[3:]) & set(found[:3])


@pytest.mark.parametrize("sampling", ESTIMATORS)
def test_two_authors_of_one_paper_with_one_name_are_two_people(sampling, tmp_path):
    path = tmp_path / "twins.bib"
    authors = "Ottoline Vasquith and Ingrid Sorensen and Ottoline Vasquith"
    path.write_text("".join(f"@article{{p{n}, author={{{authors}}}, title={{Reef r{n}}}}}\n" for n in range(30)))
    found = np.reshape(people(path, sampling=sampling), (30, 3))
    assert (found[:, 0] != found[:, 2]).all()
    assert len(set(found[:, 1])) == 1


def test_rows_of_one_paper_are_two_people_but_a_repeated_row_is_one():
    twice = ("Ottoline Vasquith", "Coral reefs")
    assert people(table_of("name title", twice, twice)) == [1, 1]
    assert people(table_of("name title doi", (*twice, "10.1/a"), (*twice, "10.1/a"))) == [1, 2]
    listed = (*twice, "Ottoline Vasquith; Ottoline Vasquith")
    assert people(table_of("name title authors", listed, listed)) == [1, 2]
    both = "M. Park; Mina Park"
    assert people(table_of("name title authors", ("M. Park", "Reefs", both), ("Mina Park", "Reefs", both))) == [1, 2]


def test_copies_of_a_paper_have_the_same_people(tmp_path):
    path, names = tmp_path / "merged.bib", ["Wei Wang", "Wang, Wei", "Wei X. Wang"]
    path.write_text("".join(f"@article{{k, author={{{name} and Ingrid Sorensen}}, title={{Reefs}}}}" for name in names))
    assert people(path) == [1, 2] * 3


@pytest.mark.parametrize("sampling", ESTIMATORS)
def test_mentions_of_one_source_stay_apart(sampling):
    rows = [("Ottoline Vasquith", TEAM, f"Coral reefs, survey r{n}", source) for n, source in enumerate("aaabb ")]
    table = table_of("name coauthors title list", *rows)
    assert people(table, sampling=sampling) == [1] * 6
    found = people(table, sampling=sampling, distinct_within="List")
    assert found[:3] == [1, 2, 3]
    assert found[3] != found[4]
    assert max(found) == 3


def test_a_source_parts_copies_but_not_an_orcid():
    def found(sources, orcid=""):
        rows = [("Ottoline Vasquith", "Coral reefs", orcid, source) for source in sources]
        return people(table_of("name title orcid list", *rows), distinct_within="list")

    assert (found("aa"), found("ab"), found("  ")) == ([1, 2], [1, 1], [1, 1])
    assert found("aa", "0000-0002-1825-0097") == [1, 1]


def test_a_common_name_needs_more_evidence_than_a_rare_one():
    def two_papers(name, coauthors):
        titles = ["Heat stress in corals", "Register allocation for loops"]
        return people(table_of("name title coauthors", *zip([name] * 2, titles, coauthors, strict=True)))

    assert two_papers("Ottoline Vasquith", ["Ingrid Sorensen", "Joris Velde"]) == [1, 1]
    assert two_papers("Wei Wang", ["Ingrid Sorensen", "Joris Velde"]) == [1, 2]
    assert two_papers("Wei Wang", [TEAM, TEAM]) == [1, 1]


def test_coauthors_with_different_first_names_are_not_shared():
    def score(first, second):
        rows = ("a", "Wei Wang", "Corals", first), ("b", "Wei Wang", "Compilers", second)
        return AuthorClusterer().run(table_of("id name title coauthors", *rows)).explain("a", "b").score

    assert score("Ottoline Vasquith", "O. Vasquith") > score("Ottoline Vasquith", "Oberon Vasquith") + 1


def test_a_resolved_coauthor_counts_for_more_than_a_shared_name():
    def score(second_orcid):
        rows = [
            ("a", "Wei Wang", "Corals", ""),
            ("a2", "Ingrid Sorensen", "Corals", "0000-0002-1825-0097"),
            ("b", "Wei Wang", "Compilers", ""),
            ("b2", "Ingrid Sorensen", "Compilers", second_orcid),
        ]
        return AuthorClusterer().run(table_of("id name title orcid", *rows)).explain("a", "b").score

    assert score("0000-0002-1825-0097") > score("0000-0001-5109-3700") + 0.5


def test_orcids_join_and_divide():
    one, other = "0000-0002-1825-0097", "https://orcid.org/0000-0001-5109-3700"
    rows = [
        ("Mina Park", "Reefs one", TEAM, one),
        ("Mina Park", "Reefs two", TEAM, other),
        ("Mina Park", "Reefs three", TEAM, ""),
        ("Mina Okafor", "Compilers", "", one.replace("-", "")),
    ]
    found = people(table_of("name title coauthors ORCID", *rows))
    assert found[0] == found[3] != found[1]
    assert found[2] in found[:2]
    assert people(table_of("name title orcid", ("Mina Park", "Reefs", one), ("Chris Ode", "Reefs", one))) == [1, 2]


@pytest.mark.parametrize(
    ("column", "same", "other"),
    [
        ("affiliation", "Tromso Marine Institute", "Delft Polytechnic"),
        ("venue", "Reef Science", "Symposium on Compilers"),
        ("year", "1975", "2020"),
    ],
)
def test_each_kind_of_evidence_counts(column, same, other):
    def score(value, **options):
        rows = ("a", "Wei Wang", "Corals", same), ("b", "Wei Wang", "Loops", value)
        return AuthorClusterer(**options).run(table_of(f"id name title {column}", *rows)).explain("a", "b").score

    assert score(same) > score(other) + 0.3
    assert score(same, ignore=column) == score(other, ignore=column)


def test_missing_is_never_agreement(caplog):
    rows = [(name, "N/A", "unknown", "") for name in ("", "", "123", "Wei Wang", "Wei Wang", "Null")]
    assert people(table_of("name coauthors affiliation title", *rows)) == [1, 2, 3, 4, 5, 6]
    assert "3 rows" in caplog.text


def test_no_rows_and_one_row():
    empty = AuthorClusterer().run(pa.table({"name": pa.array([], pa.string())}))
    assert (len(empty.table), len(empty.merged()), len(empty.doubtful())) == (0, 0, 0)
    assert people(table_of("name", ("Mina Park",))) == [1]


def test_namesakes_are_told_apart_and_initials_are_joined():
    table, truth = laboratories(150)
    result = AuthorClusterer().run(table)
    assert len(result.found.passes.statistics.topics)
    wangs = np.array([person.startswith("Wei Wang") for person in truth])
    assert b_cubed(np.array(truth)[wangs], result.clusters[wangs]).f1 > 0.95
    assert b_cubed(np.array(truth), result.clusters).f1 > 0.97


def test_order_ids_and_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(passes, "PARTITION_MENTIONS", 1000)
    table, _ = laboratories(130)
    order = np.random.default_rng(1).permutation(len(table))
    shuffled = table.take(order).set_column(0, "id", pa.array(range(len(table))))
    first, second = AuthorClusterer(threads=1).run(table), AuthorClusterer(threads=2).run(shuffled)
    assert partition(first.clusters, range(len(table))) == partition(second.clusters, order.tolist())
    assert first.confidence[order].tolist() == second.confidence.tolist()
    assert first.confidence.min() < 1


def test_order_changes_nothing_among_sources():
    table, _ = laboratories(20)
    table = pa.concat_tables([table, table]).drop_columns("id")
    generator = np.random.default_rng(2)
    sources, order = generator.integers(6, size=len(table)), generator.permutation(len(table))
    table = table.append_column("list", pa.array(sources))
    first, second = (people(rows, distinct_within="list") for rows in (table, table.take(order)))
    assert len(set(zip(first, sources, strict=True))) == len(table)
    rows = list(zip(*table.to_pydict().values(), strict=True))  # equal rows may trade places

    def contents(found, places):
        return sorted(sorted(rows[place] for place in cluster) for cluster in partition(found, places))

    assert contents(first, range(len(table))) == contents(second, order.tolist())


def test_work_follows_the_mentions_of_one_name_and_not_their_pairs():
    def factors(count):
        rows = [("Y. Wang", f"t{n} common", f"Zora A{chr(97 + n % 26)}{chr(97 + n // 26 % 26)}q") for n in range(count)]
        return AuthorClusterer().run(table_of("name title coauthors", *rows)).report.factors / count

    assert factors(8000) < 1000  # all pairs would be 4,000 a mention in every round


def test_a_paper_with_thousands_of_authors_keeps_a_bounded_list():
    names = [f"Zora {a}{b}{c}q".title() for a in "abcdefghijkl" for b in "abcdefghijkl" for c in "abcdefghijkl"]
    table = table_of("name title", *((name, title) for title in ("Higgs", "Quarks") for name in names))
    result = AuthorClusterer().run(table)
    assert result.clusters.max() == len(set(result.found.collection.mentions["name"].to_pylist()))
    assert max(map(len, result.found.collection.mentions["coauthors"].to_pylist())) <= 50


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_python_gives_back_the_kind_it_was_given(kind):
    columns = {"id": ["007", "1e5"], "First name": ["Ottoline", "O."], "Surname": ["Vasquith"] * 2, "cluster": [5, 6]}
    result = sameas.cluster(kind(columns | {"coauthors": [TEAM.split("; "), ["Quiroga, T."]]}), as_="authors")
    assert type(result) is type(kind(columns))
    rows = pa.table(result).to_pydict()
    assert (rows["id"], rows["cluster"], rows["sameas_cluster"]) == (["007", "1e5"], [5, 6], [1, 1])


def test_tables_may_head_the_same_evidence_differently():
    first = table_of("name coauthors affiliation", ("Wei Wang", TEAM, "Bergen"))
    second = table_of("Author Institution", ("Wang, Wei", "Tromsø"))
    assert AuthorClusterer().run([first, second]).table.select(["name", "affiliation"]).to_pydict() == {
        "name": ["Wei Wang", "Wang, Wei"],
        "affiliation": ["Bergen", "Tromsø"],
    }
    assert "Institution" in AuthorClusterer(ignore="institution").run([first, second]).table.column_names


def test_lists_under_name_draw_a_warning(caplog):
    people(table_of("Name Title", ("Sorensen, Ingrid;", "Reefs"), ("Roland Anders", "Kelp")))
    assert "several people" not in caplog.text
    people(table_of("Name Title", (TEAM, "Reefs"), ("Ingrid Sorensen", "Kelp")))
    assert "'Name' seems to list several people in 1 row" in caplog.text


def test_a_table_without_names_is_refused():
    with pytest.raises(SameasError, match="needs a column 'name'.*'title'"):
        people(table_of("title", ("Reefs",)))


@pytest.mark.parametrize(("name", "floor"), [("authors_aminer", 0.85), ("authors_han", 0.70)])
def test_floors_on_real_authors(shared_data, name, floor):
    folder = shared_data / "records" / name
    result = sameas.cluster(folder / "records.csv.gz", as_="authors")
    gold = pd.read_csv(folder / "gold.csv", index_col="id")["cluster"][result["id"].to_pylist()]
    assert b_cubed(gold.to_numpy(), result["cluster"].to_numpy()).f1 > floor
