import pandas as pd
import pyarrow as pa
import pytest

import sameas
from sameas import AuthorClusterer, SameasError
from tests.clustering.domains.authors.libraries import as_bibtex, laboratories, table_of


def mentions(table, **options):
    return AuthorClusterer(**options).run(table).table.to_pydict()


@pytest.mark.parametrize(
    ("header", "cells", "names"),
    [
        (
            "Author",
            ["de la Cruz, María; Food and Drug Agency", "Ode, Chris"],
            "de la Cruz, María|Food and Drug Agency|Ode, Chris",
        ),
        ("Authors", ["Park MJ, de Ode C, et al.", "Wang W."], "Park MJ|de Ode C|Wang W."),
        ("Authors", ["Park, M., Ode, C.", "[No author name available]", None], "Park, M.|Ode, C."),
        ("Authors", ["Mina Park, Chris Ode"], "Mina Park|Chris Ode"),
        ("author", ["Park, Mina and Peña Ruiz, Ana and others"], "Park, Mina|Peña Ruiz, Ana"),
        ("authors", [["Mina Park", "Chris Ode"], None], "Mina Park|Chris Ode"),
    ],
)
def test_how_names_are_divided(header, cells, names):
    assert mentions(pa.table({header: cells}))["name"] == names.split("|")


def test_a_stray_list_does_not_make_a_table_one_of_papers():
    names = ["Food and Drug Agency", "Mina Park; editor", *["Chris Ode"] * 10]
    assert mentions(pa.table({"author": names}))["author"] == names


def test_zotero_is_a_table_of_papers_even_without_coauthors():
    table = pa.table({"Key": ["AB12"], "Item Type": ["report"], "Author": ["Food and Drug Agency"]})
    found = mentions(table.append_column("Publication Title", [["Reports"]]))
    assert (found["id"], found["name"], found["venue"]) == (["AB12#1"], ["Food and Drug Agency"], ["Reports"])


def test_scopus():
    row = {
        "Authors": "Park M.J.; van der Ode C.",
        "Author full names": "Park, Mina J. (5719000001); van der Ode, Chris (5719000002)",
        "Authors with affiliations": "Park M.J., Park Institute, Oslo; van der Ode, C., Delft",
        "Affiliations": "Delft",
        "Year": "2019",
        "EID": "2-s2.0-1",
    }
    table = pa.Table.from_pylist([row])
    found = mentions(table)
    assert found["id"] == ["2-s2.0-1#1", "2-s2.0-1#2"]
    assert found["name"] == ["Park, Mina J.", "van der Ode, Chris"]
    assert found["affiliation"] == ["Park Institute, Oslo", "Delft"]
    found = mentions(table, id="year", ignore=["author full names", "Authors with affiliations"])
    assert (found["id"][0], found["name"][0], found["affiliation"]) == ("2019#1", "Park M.J.", ["Delft"] * 2)
    with pytest.raises(SameasError, match="no column 'code' to take ids from"):
        mentions(table, id="code")


def test_a_table_of_papers_gives_what_its_bibliography_does(tmp_path):
    table, _ = laboratories(10)
    (tmp_path / "library.bib").write_text(as_bibtex(table))
    papers = table.to_pandas().groupby(["title", "venue", "year"], sort=False)["name"].agg("; ".join)
    result = sameas.cluster(papers.rename("authors").reset_index(), as_="authors")
    assert isinstance(result, pd.DataFrame)
    expected = mentions(tmp_path / "library.bib")
    assert result.drop(columns="id").to_dict("list") == {key: expected[key] for key in expected if key != "id"}


def test_papers_mix_with_mentions():
    papers = table_of("authors title", ("Ottoline Vasquith; Chris Ode", "Reefs"))
    found = mentions({"p": papers, "m": table_of("id name title", ("a", "O. Vasquith", "Reefs again"))})
    assert (found["id"], found["cluster"]) == (["p-1#1", "p-1#2", "a"], [1, 2, 1])
