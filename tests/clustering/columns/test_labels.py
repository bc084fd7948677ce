import pyarrow as pa
import pytest

from sameas import Clusterer

# Each list is one thing: its common form, and then slips.
COLUMNS = {
    "job": [
        ["Accountant", "Acountant", "accountants", "Acct."],
        ["Senior Accountant"],
        ["Project Manager", "ProjectManager", "PM", "Proj. Manager", "Project Mgr"],
        ["Nurse", "Nusre"],
        ["Driver Grade 1"],
        ["Driver Grade 2"],
    ],
    "country": [["Australia", "Austrlia"], ["United Kingdom", "U.K.", "UK"], ["Iceland"], ["Iraq"], ["Nigeria"]],
}
RARE = {"job": ["Driver Grade 3", "Account"], "country": ["Austria", "Ireland", "Iran", "Niger"]}


@pytest.mark.parametrize("header", COLUMNS)
def test_slips_join_their_common_form_and_other_values_stay_apart(header):
    things = [[common] * 8 + slips for common, *slips in COLUMNS[header]] + [[rare] for rare in RARE[header]]
    clusters = Clusterer().run(pa.table({header: [cell for cells in things for cell in cells]})).clusters
    assert clusters.tolist() == [number for number, cells in enumerate(things, 1) for _ in cells]
