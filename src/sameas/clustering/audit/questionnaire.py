"""The questions as a table to answer in. It holds all that the estimates need, and its answers serve as labels."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from sameas.clustering.audit.estimates import Stratum
from sameas.clustering.audit.sample import Question
from sameas.clustering.constraints.labels import PAIR_COLUMNS, Given
from sameas.clustering.rows import Rows
from sameas.errors import SameasError
from sameas.formats.arrays import string_array

# One cell of text, which a spreadsheet cannot reformat, and which does not tell the reader what was decided.
_STRATUM = re.compile(r"s([01])(\d)-(\d{1,18})")


def questionnaire(questions: Sequence[Question], rows: Rows, columns: Iterable[str]) -> pa.Table:
    """A row for each question: two ids, an empty `match`, both rows' values side by side, and the stratum."""
    ends = np.array([question[:2] for question in questions], np.int64).reshape(-1, 2).T
    cells = [*(list(map(rows.name_of, end)) for end in ends), [""] * len(questions)]
    table = dict(zip(PAIR_COLUMNS, map(string_array, cells), strict=True))
    sides = {"left": rows.take(ends[0]), "right": rows.take(ends[1])}
    table |= {f"{name}_{side}": own.text(name) for name in columns for side, own in sides.items()}
    table["stratum"] = string_array(["s{:d}{}-{}".format(*question.stratum) for question in questions])
    return pa.table(table)


def read_answers(given: Given) -> list[tuple[Stratum, bool | None]]:
    """The rows may be in any order."""
    if not given.is_audit:
        raise SameasError(
            f"{given.name}: answers need the columns left, right, match and stratum. Answer in the file that "
            "`sameas audit FILE -o questions.csv` writes."
        )
    strata: dict[tuple[bool, int], Stratum] = {}
    answers = []
    for index, (cell, verdict) in enumerate(zip(given.cells("stratum"), given.verdicts("match"), strict=True)):
        if not (found := _STRATUM.fullmatch(cell)):
            raise SameasError(f"{given.place(index)}: {cell!r} is no stratum. Restore the cell, or delete the row.")
        stratum = Stratum(found[1] == "1", int(found[2]), int(found[3]))
        if strata.setdefault(stratum[:2], stratum) != stratum:
            raise SameasError(f"{given.place(index)}: this question is from another audit. Give each its own file.")
        answers.append((stratum, verdict))
    return answers
