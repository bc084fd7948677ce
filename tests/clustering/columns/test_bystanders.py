import pyarrow as pa
import pytest

from sameas import Clusterer
from tests.clustering.tables import groups, strangers

PEOPLE = [row for row in strangers(120).to_pylist() if all(row.values())]


@pytest.mark.parametrize("reps", [["Anna", "Peter", "Maria"], ["Anna Berg", "Peter Lund", "Maria Costa"]])
def test_a_customer_with_another_sales_rep_is_the_same_customer(reps):
    rows = [*PEOPLE, *PEOPLE[:5]]
    data = {
        "Sales rep": [reps[(at + (at >= len(PEOPLE)) * (1 - len(PEOPLE))) % 3] for at in range(len(rows))],
        "Full name": [f"{row['first']} {row['last']}" for row in rows],
        **{column: [row[column] for row in rows] for column in ("email", "street")},
    }
    result = Clusterer().run(pa.table(data))
    assert [group for group in groups(result.clusters) if len(group) > 1] == [[at, len(PEOPLE) + at] for at in range(5)]
