import json

import pytest

from sameas import SameasError
from sameas.clustering.constraints.decisions import Decision, Decisions
from sameas.clustering.rows import gather_rows
from sameas.formats.arrays import string_table

HEADER = ["id", "name", "phone", "town", "status"]
PEOPLE = [
    [str(n + 1), f"{given} {surname}", f"0113 496 {100 + 7 * n}", "Leeds", "open"]
    for n, (given, surname) in enumerate(
        (given, surname) for surname in ("Reyes", "Okafor", "Lund", "Demir") for given in ("Ana", "Bo", "Cy", "Di")
    )
]
MADE = [Decision("merge", ["1", "2"], []), Decision("split", ["5"], ["6"]), Decision("merge", ["9", "10"], [])]


def rows_of(lines, header=HEADER):
    return gather_rows({"table": string_table(header, list(zip(*lines, strict=True)))})


def decided(rows):
    return Decisions.parse(Decisions.about(rows).holding(MADE, rows).encoded().decode(), "decisions")


def names(decisions, rows):
    """Who each decision is about, in these rows."""
    cells = rows.text("name").to_pylist()
    return [[cells[rows.find(name, "")].title() for name in one.names] for one in decisions.within(rows)]


ALL = [["Ana Reyes", "Bo Reyes"], ["Ana Okafor", "Bo Okafor"], ["Ana Lund", "Bo Lund"]]


def renumbered(lines):
    return [[str(n), *cells[1:]] for n, cells in enumerate(lines, 1)]


@pytest.mark.parametrize("start", [0, 1], ids=["with ids", "without"])
@pytest.mark.parametrize(
    "later",
    [
        PEOPLE[::-1],
        renumbered(PEOPLE[::-1]),
        renumbered([["0", "Eve Stone", "", "Leeds", "open"], *PEOPLE]),
        [[f"00{id}", name.upper(), phone.replace(" ", "")[1:], *rest] for id, name, phone, *rest in PEOPLE],
    ],
    ids=["sorted", "sorted and renumbered", "shifted", "saved by a spreadsheet"],
)
def test_rows_are_found_wherever_they_have_gone(later, start):
    before, after = (rows_of([cells[start:] for cells in lines], HEADER[start:]) for lines in (PEOPLE, later))
    assert names(decided(before), after) == ALL


def test_an_edited_row_is_known_by_its_id_but_not_by_its_place():
    edited = [[*PEOPLE[0][:3], "York", "closed"], *PEOPLE[1:]]
    assert names(decided(rows_of(PEOPLE)), rows_of(edited)) == ALL
    before, after = (rows_of([cells[1:] for cells in lines], HEADER[1:]) for lines in (PEOPLE, edited))
    assert names(decided(before), after) == ALL[1:]


def test_an_id_that_has_passed_to_a_stranger_in_the_same_town_is_skipped(caplog):
    later = [["1", "Eve Stone", "", "Leeds", "open"], *PEOPLE[1:]]
    assert names(decided(rows_of(PEOPLE)), rows_of(later)) == ALL[1:]
    assert "2 of 3 decisions fit" in caplog.text


def test_columns_may_come_and_go_while_the_rest_tell_rows_apart():
    decisions = decided(rows_of(PEOPLE))
    assert names(decisions, rows_of([["x", *cells[:4]] for cells in PEOPLE], ["new", *HEADER[:4]])) == ALL
    with pytest.raises(SameasError, match="none of these decisions fit"):
        decisions.within(rows_of([[cells[0], *cells[3:]] for cells in PEOPLE], ["id", "town", "status"]))


def version_1(rows, made):
    stored = json.loads(Decisions.about(rows).holding(made, rows).encoded())
    del stored["checksum"], stored["fingerprints"], stored["table"]["columns"]
    return Decisions.parse(json.dumps(stored | {"version": 1}), "decisions")


def test_ids_without_fingerprints_fit_a_later_table_but_not_strangers():
    lines = renumbered([cells for cells in PEOPLE for _ in range(2)])
    decisions = version_1(rows_of(lines), [Decision("merge", [str(n), str(n + 1)], []) for n in (1, 3, 5)])
    assert len(decisions.within(rows_of(lines[::-1]))) == 3
    with pytest.raises(SameasError, match="none of these decisions fit"):
        decisions.within(rows_of(renumbered([PEOPLE[5 * n % 16] for n in range(16)])))


def test_numbers_without_fingerprints_fit_only_the_result_of_their_own_table():
    def result(lines):
        header = [*HEADER, "cluster", "confidence", "reviewed"]
        return rows_of([[*cells, "1", "1", "true"] for cells in renumbered(lines)], header)

    decisions = version_1(rows_of([cells[1:] for cells in PEOPLE], HEADER[1:]), MADE)
    assert names(decisions, result(PEOPLE)) == ALL
    with pytest.raises(SameasError, match="by number"):
        decisions.within(result(PEOPLE[::-1]))
