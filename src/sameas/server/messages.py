"""JSON in and out, and refusals."""

import json
import math
from typing import Any

from starlette.responses import JSONResponse

from sameas.errors import SameasError
from sameas.formats.encodings import decode
from sameas.formats.json_values import is_too_deep
from sameas.formats.limits import too_deep


class Refusal(Exception):
    """As `SameasError`, which is a 400, but with another status."""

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
    if is_too_deep(value, text):
        raise too_deep(name, "a value")
    return value


def encode_json(value: Any) -> bytes:
    # A lone surrogate comes out as its JSON escape.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


class Json(JSONResponse):
    """Of a value, or of bytes that a worker has encoded."""

    def render(self, content: Any) -> bytes:
        return content if isinstance(content, bytes) else encode_json(content)


def error_response(status: int, message: str, headers: Any = None) -> Json:
    return Json({"error": message}, status, headers)
