"""The rows that the tests of live changes share, and a look inside a state."""

import sqlite3
from contextlib import closing

import numpy as np

from benchmarks.clustering.people import people
from tests.clustering.tables import table, with_ids

CROWD = with_ids(people(1_000)[0]).to_pylist()
ADA, HOME, WORK, ADA_AGAIN, PERPETUA, PERPETUA_AGAIN, BOTH = table(
    "id|first|last|born|street|town|postcode|phone|email",
    "ada|Adaeze|Whitlock|1971-04-09|18 Tannery Lane|Marlow|04471|0311 555 8124|a.whitlock@example.com",
    "home|Ivo|Quennell||77 Saltings Road|Tenby|31907||",
    "work|||1959-12-22||||0642 555 1730|ivo.q@example.org",
    "ada2|Adaeze|Whitlok|1971-04-09|18 Tannery Ln|Marlow|04471|0311 555 8124|",
    "new1|Perpetua|Oyelaran|1990-06-30|2 Chandlers Yard|Rye|55012|0277 555 6402|p.oye@example.net",
    "new2|Perpetua|Oyelaran|1990-06-30|2 Chandlers Yd|Rye|55012||p.oye@example.net",
    "both|Ivo|Quennell|1959-12-22|77 Saltings Road|Tenby|31907|0642 555 1730|ivo.q@example.org",
).to_pylist()


def select(state, query):
    with closing(sqlite3.connect(state / "state.sqlite")) as database:
        return database.execute(query).fetchall()


def clusters_in(state):
    return dict(select(state, "SELECT id, cluster FROM clustered"))


def index_of(state):
    """Each term's count and records, whatever their numbers."""
    forms = dict(select(state, "SELECT record, forms FROM records"))
    terms = select(state, "SELECT * FROM terms")
    return {term: (count, sorted(forms[at] for at in np.frombuffer(listed, "<i4"))) for term, count, listed in terms}
