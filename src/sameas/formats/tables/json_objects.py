"""Finding the rows in a JSON file that is one object: an API's answer, or one of pandas' layouts."""

from collections.abc import Iterator
from typing import Any

from sameas.errors import SameasError
from sameas.formats.tables.layout import unique_names
from sameas.runtime.progress import notes
from sameas.text.messages import some_of

Record = dict[str, Any]


def rows_within(whole: Record, name: str) -> list[Record]:
    """An object with an id, or with nothing in it that could be rows, is itself the one row."""
    members = list(whole.values())
    if isinstance(whole.get("id"), str | int) or not (collections := dict(_collections(whole))):
        return [whole]
    if "schema" in whole and _are_all(whole.get("data"), dict):
        return whole["data"]
    if _are_all(members, dict) and (rows := _by_number(whole)) is not None:
        return rows
    titles, grid = whole.get("columns"), whole.get("data", whole.get("rows"))
    if isinstance(titles, list) and isinstance(grid, list) and _are_all(grid, list):
        return _indexed(whole.get("index"), _named(list(map(str, titles)), grid, name))
    if _are_columns(members):
        return _named(list(whole), list(zip(*members, strict=True)), name)
    lists = {path: value for path, value in collections.items() if isinstance(value, list) and _are_all(value, dict)}
    if len(lists) == 1 and len(*lists.values()) == max(map(len, collections.values())):
        notes.info(f"{name}: the rows were taken from {next(iter(lists))!r}.")
        return [row for row in next(iter(lists.values())) if row is not None]
    raise SameasError(
        f"{name}: this is one object, and it is unclear where its rows are: {some_of(list(lists or collections), 6)}. "
        'Save an array of objects, one for each row, as pandas does with to_json(orient="records").'
    )


def _are_all(items: Any, kind: type) -> bool:
    """Apart from any nulls."""
    return isinstance(items, list) and {type(item) for item in items} - {type(None)} == {kind}


def _are_columns(members: list[Any]) -> bool:
    """Lists of plain values, all of one length."""
    are_lists = all(isinstance(column, list) for column in members) and len(set(map(len, members))) == 1
    return are_lists and not any(isinstance(column[0], list | dict) for column in members)


def _collections(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Whatever could hold rows, by its path: lists, and objects of several objects."""
    if isinstance(value, list) and (len(value) > 1 or _are_all(value, dict)):
        yield path, value
    elif isinstance(value, dict):
        if len(value) > 1 and _are_all(list(value.values()), dict) or value and _are_numbers(value):
            yield path or "the top", value
        for key, inner in value.items():
            yield from _collections(inner, f"{path}.{key}" if path else key)


def _by_number(whole: Record) -> list[Record] | None:
    """pandas numbers the rows, so the keys that are numbers tell rows from columns."""
    members = [member or {} for member in whole.values()]
    if _are_numbers(whole):
        return _indexed(whole, members)
    if not all(map(_are_numbers, members)):
        return None
    index, columns = dict.fromkeys(key for column in members for key in column), list(zip(whole, members, strict=True))
    return _indexed(index, [{title: column[key] for title, column in columns if key in column} for key in index])


def _indexed(index: Any, rows: list[Record]) -> list[Record]:
    """With a column for the index, unless that only counts the rows from 0."""
    keys = list(index) if isinstance(index, list | dict) else []
    if len(keys) != len(rows) or list(map(str, keys)) == list(map(str, range(len(rows)))):
        return rows
    title = "index" if any("id" in row for row in rows) else "id"
    return [{title: key} | row for key, row in zip(keys, rows, strict=True)]


def _are_numbers(keys: Record) -> bool:
    return all(map(str.isdecimal, keys))


def _named(titles: list[str], rows: list[Any], name: str) -> list[Record]:
    if any(len(row or ()) != len(titles) for row in rows):
        raise SameasError(f'{name}: not every row of "data" has a value for each of the "columns". Export it again.')
    titles = unique_names(titles)
    return [dict(zip(titles, row, strict=True)) for row in rows]
