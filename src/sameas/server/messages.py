"""JSON in and out, and refusals."""

import json
import math
from typing import Any

from starlette.responses import JSONResponse

from sameas.errors import SameasError
from sameas.formats.encodings import decode
from sameas.formats.json_values import check_depth
from sameas.formats.limits import too_deep


class Refusal(Exception):
    """An error with an HTTP status of its own. A `SameasError` always becomes a 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return number


def parse_json(data: bytes | str, name: str = "The body") -> Any:
    text = data if isinstance(data, str) else decode(data, name)
    try:
        value = json.loads(text, parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise too_deep(name, "a value") from None
    except ValueError as error:
        raise SameasError(f"{name} is not valid JSON ({error}).") from None
    check_depth(value, text, name)
    return value


def encode_json(value: Any) -> bytes:
    # A lone surrogate comes out as its JSON escape.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


class Json(JSONResponse):
    """A JSON response, from a value or from bytes that a worker has already encoded."""

    def render(self, content: Any) -> bytes:
        return content if isinstance(content, bytes) else encode_json(content)


def error_response(status: int, message: str, headers: Any = None) -> Json:
    return Json({"error": message}, status, headers)
