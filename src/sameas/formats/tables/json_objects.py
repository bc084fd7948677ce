"""Finding the rows in a JSON file that is one object: an API's answer, or one of pandas' layouts."""

from typing import Any

from sameas.errors import SameasError
from sameas.formats.tables.layout import unique_names
from sameas.runtime.progress import notes
from sameas.text.messages import some_of

Record = dict[str, Any]


def rows_within(whole: Record, name: str) -> list[Record]:
    """An object that holds no rows is itself the one row."""
    members = list(whole.values())
    if _is_list_of(whole.get("data"), list) and isinstance(titles := whole.get("columns"), list):
        return _named(list(map(str, titles)), whole["data"], name)
    if _is_list_of(members, dict) and not _lists_of_rows(whole):
        # pandas numbers the rows, so the keys that are numbers tell rows from columns.
        if not _are_numbers(whole) and all(map(_are_numbers, members)):
            index = dict.fromkeys(key for column in members for key in column)
            return [{title: column[key] for title, column in whole.items() if key in column} for key in index]
        if _are_numbers(whole):
            return members
        raise SameasError(
            f"{name}: this is one object of objects, and its keys ({some_of(list(whole))}) may be rows or columns. "
            'Save an array of rows, as pandas does with to_json(orient="records").'
        )
    if lists := _lists_of_rows(whole):
        if len(lists) > 1:
            raise SameasError(
                f"{name}: this is one object with several lists of rows: {some_of(list(lists), 6)}. "
                "Save the one that you mean as a file of its own."
            )
        ((path, rows),) = lists.items()
        notes.info(f"{name}: the rows were taken from {path!r}.")
        return rows
    if _is_list_of(members, list) and len(set(map(len, members))) == 1:
        return _named(list(whole), list(zip(*members, strict=True)), name)
    return [whole]


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _are_numbers(keys: Record) -> bool:
    return all(map(str.isdecimal, keys))


def _named(titles: list[str], rows: list[Any], name: str) -> list[Record]:
    if any(len(row) != len(titles) for row in rows):
        raise SameasError(f'{name}: not every row of "data" has a value for each of the "columns". Export it again.')
    titles = unique_names(titles)
    return [dict(zip(titles, row, strict=True)) for row in rows]


def _lists_of_rows(whole: Record) -> dict[str, list[Record]]:
    """The outermost lists of objects, by their paths."""
    level = whole
    while level:
        if lists := {path: value for path, value in level.items() if _is_list_of(value, dict)}:
            return lists
        objects = {path: value for path, value in level.items() if isinstance(value, dict)}
        level = {f"{path}.{key}": inner for path, value in objects.items() for key, inner in value.items()}
    return {}
