"""HTTP downloads that resume, wait when told to, and count only once their checksum is right."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, IncompleteRead
from math import ceil
from pathlib import Path
from time import sleep, time
from typing import TypeVar
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from sameas.errors import SameasError
from sameas.runtime.progress import notes, task

Result = TypeVar("Result")

_BLOCK_BYTES = 1 << 20
_LONGEST_TEXT = 1 << 20
_TIMEOUT_SECONDS = 60
_PAUSES = (1, 2, 5, 15)
_LONGEST_PAUSE = 300
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}


class Unreachable(SameasError):
    """The server did not answer, or answered only that it is busy."""


@dataclass(frozen=True)
class Client:
    user_agent: str

    def text(self, url: str, is_retried: bool) -> str | None:
        """A small text file, or None if the server has none there."""

        def fetch() -> str | None:
            try:
                with self._open(url) as response:
                    data = response.read(_LONGEST_TEXT + 1)
                    if len(data) > _LONGEST_TEXT:
                        raise SameasError(f"{url}: this is too long to be a list of files. Check the address.")
                    if response.length:
                        raise IncompleteRead(data, response.length)
                    return data.decode(errors="replace")
            except HTTPError as error:
                if error.code != HTTPStatus.NOT_FOUND:
                    raise
                return None

        return _with_retries(fetch, url, lambda: 0, _PAUSES if is_retried else ())

    def download(self, url: str, target: Path, sha256: str) -> None:
        """The file gets its name only once it is verified, so an existing `target` needs no check."""
        if target.exists():
            return
        partial = target.with_name(f"{target.name}.part")
        # Try twice, since the damage may be in the part that an earlier run left.
        for _ in range(2):
            partial.touch()
            _with_retries(lambda: self._append(url, partial, target.name), url, lambda: partial.stat().st_size, _PAUSES)
            with task(f"Checking {target.name}"), partial.open("rb") as file:
                right = hashlib.file_digest(file, "sha256").hexdigest() == sha256
            if right:
                partial.replace(target)
                return
            partial.unlink()
        raise SameasError(
            f"{url}: what arrived does not match its published checksum, twice over. Try later, or try another mirror."
        )

    def _open(self, url: str, start: int = 0) -> HTTPResponse:
        headers = {"User-Agent": self.user_agent} | ({"Range": f"bytes={start}-"} if start else {})
        return urlopen(Request(url, headers=headers), timeout=_TIMEOUT_SECONDS)

    def _append(self, url: str, partial: Path, name: str) -> None:
        start = partial.stat().st_size
        try:
            response = self._open(url, start)
        except HTTPError as error:
            if start and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # nothing is left to fetch
            raise
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            start = 0
        total = None if response.length is None else start + response.length
        with response, partial.open("ab" if start else "wb", 0) as file, task(f"Downloading {name}", total) as advance:
            advance(start)
            while block := response.read1(_BLOCK_BYTES):
                try:
                    written = 0
                    while written < len(block):  # a disk that fills up takes part of a block without complaint
                        written += file.write(block[written:])
                except OSError as error:
                    raise SameasError(
                        f"{partial}: could not write it ({error.strerror}). Make room on the disk, or set "
                        "SAMEAS_CACHE_DIR to a folder on another, and run the command again."
                    ) from error
                advance(len(block))
            if response.length:
                raise IncompleteRead(b"", response.length)


def _with_retries(
    attempt: Callable[[], Result], url: str, progress: Callable[[], int], pauses: tuple[int, ...]
) -> Result:
    """Retry with growing pauses. The count of failures starts again whenever `progress` grows."""
    failures, furthest = 0, progress()
    while True:
        asked = 0
        try:
            return attempt()
        except HTTPError as error:
            cause = f"the server answered {error.code} {error.reason}"
            if error.code not in _TRANSIENT_STATUSES:
                raise SameasError(f"{url}: {cause}. Check the address, or try another mirror.") from error
            asked = _seconds_asked(error.headers.get("Retry-After", ""))
        except (OSError, HTTPException) as error:
            cause = (
                "the connection broke" if isinstance(error, IncompleteRead) else str(getattr(error, "reason", error))
            )
        if progress() > furthest:
            failures, furthest = 0, progress()
        if failures == len(pauses) or asked > _LONGEST_PAUSE:
            raise Unreachable(
                f"{url}: could not download it ({cause}). Check the connection and run the command again later: "
                "it goes on from where it stopped."
            )
        pause = max(asked, pauses[failures])
        notes.info(f"{url}: {cause}. Trying again in {pause} s.")
        sleep(pause)
        failures += 1


def _seconds_asked(retry_after: str) -> int:
    """The header holds a number of seconds or a date (RFC 9110, section 10.2.3). Anything else asks for no wait."""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(retry_after)
        return ceil(mktime_tz(date) - time()) if date else int(retry_after)
    return 0
