"""JSON values one after another, however they are spread over lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sameas.errors import SameasError
from sameas.formats import limits

SPACE = re.compile(r"[\s\ufeff]*")


def check_depth(value: Any, source: str, place: str) -> None:
    """Python parses deeper values than it can be relied on to write, copy or send to a worker."""
    if len(source) <= 2 * limits.DEEPEST or source.count("[") + source.count("{") <= limits.DEEPEST:
        return
    level = [[value]]
    for _ in range(limits.DEEPEST + 1):
        members = (outer.values() if type(outer) is dict else outer for outer in level)
        if not (level := [inner for values in members for inner in values if type(inner) in (dict, list)]):
            return
    raise limits.too_deep(place, "a value")


def json_values(text: str, name: str, decoder: json.JSONDecoder, fix: str, line: int = 1) -> Iterator[tuple[int, Any]]:
    """Each value with the line on which it starts, counted from `line`."""
    previous = end = 0
    while (space := SPACE.match(text, end)) and (start := space.end()) < len(text):
        line += text.count("\n", previous, start)
        previous = start
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise limits.too_deep(f"{name}, line {line}", "a value") from None
        except ValueError as error:
            if text[start] == "[":
                line += text.count("\n", start, getattr(error, "pos", start))
            cause = getattr(error, "msg", "a number has thousands of digits")
            raise SameasError(f"{name}, line {line}: this is not valid JSON ({cause}). {fix}") from None
        check_depth(value, text[start:end], f"{name}, line {line}")
        yield line, value
