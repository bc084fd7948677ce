"""Small tables for the clustering tests."""

import pyarrow as pa

from benchmarks.clustering.people import people
from sameas import Clusterer


def table(header, *rows):
    """From lines with cells between bars."""
    names = header.split("|")
    cells = [row.split("|") for row in rows]
    return pa.table({name: pa.array([row[place] for row in cells], pa.string()) for place, name in enumerate(names)})


def groups(labels):
    """The partition as sorted lists of row positions."""
    members = {}
    for row, label in enumerate(list(labels)):
        members.setdefault(int(label), []).append(row)
    return sorted(members.values())


def merged(data, **options):
    """The clusters of more than one row."""
    return [group for group in groups(Clusterer(**options).run(data).clusters) if len(group) > 1]


def with_ids(data, prefix="r"):
    return data.add_column(0, "id", pa.array([f"{prefix}{row}" for row in range(len(data))]))


def strangers(count, seed=0):
    """People with no duplicates among them."""
    data, person = people(2 * count, seed)
    return data.take([group[0] for group in groups(person)][:count])
