"""Clustering in one call."""

from typing import Any

from sameas.clustering.domains.records.clusterer import Clusterer
from sameas.clustering.rows import with_chosen
from sameas.errors import SameasError


def cluster(
    tables: Any,
    *,
    as_: str = "records",
    must_link: Any = None,
    cannot_link: Any = None,
    table: Any = None,
    query: Any = None,
    **options: Any,
) -> Any:
    """The table with `cluster` and `confidence` added. The options are those of `Clusterer`.

    With `as_="authors"` the rows are author mentions, and the input and options are those of `AuthorClusterer`.
    `table` or `query` chooses the rows of a database.
    """
    tables = with_chosen(tables, table, query)
    if as_ == "authors":
        from sameas.clustering.domains.authors.clusterer import AuthorClusterer

        return AuthorClusterer(**options).run(tables, must_link=must_link, cannot_link=cannot_link).table
    if as_ != "records":
        raise SameasError(f"as_ must be 'records' or 'authors', not {as_!r}.")
    return Clusterer(**options).run(tables, must_link=must_link, cannot_link=cannot_link).table
