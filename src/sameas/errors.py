"""The one error that users are meant to see."""

import re
from importlib import import_module
from types import ModuleType

# A password may have spaces, so it runs on to the ": " that ends a name in a message.
# Failing that, whatever stands before an @ is hidden, unless it begins as a port does.
_SECRET = r"(?:\S|(?<!:) )+"
_PASSWORD = re.compile(
    rf"(\w\w:[/\\]+[^\s:/@]*:)(?:{_SECRET}|(?!\d+[/:]| ).+)(?=@)"
    rf"|(\bpassword ?=)(?:\s*'(?:\\.|[^'\\])*'|{_SECRET}?(?=: |$))",
    re.IGNORECASE | re.MULTILINE,
)


class SameasError(ValueError):
    """Bad input or usage. The message names the file, the place, the cause and the fix."""

    def __init__(self, message: str = "") -> None:
        """An address that was taken for a file's name may hold a password."""
        super().__init__(_PASSWORD.sub(lambda found: f"{found[1] or found[2]}***", message))


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise SameasError(
            f'{purpose} needs {module}, which is not installed. Install the "{extra}" extra: '
            f'pip install ".[{extra}]" in a clone of sameas.'
        ) from error
