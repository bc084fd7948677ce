"""Wikimedia's monthly exports of each wiki's current pages.

Layout: https://wikitech.wikimedia.org/wiki/MediaWiki_Content_File_Exports
User agent: https://foundation.wikimedia.org/wiki/Policy:Wikimedia_Foundation_User-Agent_Policy
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from sameas.errors import SameasError
from sameas.formats.storage.files import atomic_output
from sameas.kb.download.transfer import Client, Unreachable
from sameas.kb.sources.wiki_codes import database_name
from sameas.runtime.cache import chosen_folder
from sameas.runtime.progress import notes

WIKIMEDIA = "https://dumps.wikimedia.org"

_PREFIX = "wikipedia:"
_EDITION = re.compile(r"[a-z]{2,12}([-_][a-z]{1,12}){0,2}")
_CHECKSUM = re.compile(r"([0-9a-f]{64}) [ *](?:\./)?((?:\w[\w.=-]*/)*\w[\w.-]*)", re.ASCII)
_MONTHS_SEARCHED = 6
_LISTING, _ANY_MONTH = "SHA256SUMS", "????-??-01"


def names_a_wiki(source: object) -> bool:
    """Whether this is a name such as "wikipedia:simple", rather than a file."""
    return isinstance(source, str | os.PathLike) and str(source).lower().startswith(_PREFIX)


def download_wiki(name: str, contact: str | None = None, mirror: str | None = None) -> list[Path]:
    """The files of the newest complete export, kept in the user's cache folder. Offline, the newest that is there."""
    edition = name[len(_PREFIX) :].lower()
    if not _EDITION.fullmatch(edition):
        raise SameasError(f"{name}: this names no Wikipedia. Use the start of its address, as in wikipedia:de.")
    wiki = database_name(edition)
    site = _site(mirror)
    client = Client(_user_agent(contact, required=site == WIKIMEDIA))
    exports = chosen_folder() / "dumps" / wiki
    cached = _cached(exports)
    for month in _recent_months():
        address = f"{site}/other/mediawiki_content_current/{wiki}/{month}/xml/bzip2"
        try:
            listing = client.text(f"{address}/{_LISTING}", is_retried=not cached)
        except Unreachable:
            if not cached:
                raise
            notes.warning(
                f"{site} cannot be reached, so the export in {cached[0].parent} is used. There may be a newer."
            )
            return cached
        # The list of checksums is published last, so an export without one is not finished.
        if listing is not None:
            return _download(client, address, listing, exports / month)
    raise SameasError(
        f"{name}: {site} has no finished export of {wiki} from the last {_MONTHS_SEARCHED} months. "
        "Check the name against the wiki's address: de.wikipedia.org is wikipedia:de."
    )


def _site(mirror: str | None) -> str:
    site = (mirror or WIKIMEDIA).rstrip("/")
    with suppress(ValueError):  # urlsplit raises it for a bad port or bad brackets
        if re.fullmatch(r"https?://[!-~]+", site) and (parts := urlsplit(site)).hostname and parts.port != 0:
            return site
    raise SameasError(f"The mirror {site!r} is not a web address. Write it like {WIKIMEDIA}.")


def _user_agent(contact: str | None, required: bool) -> str:
    if not contact and required:
        raise SameasError(
            "Wikimedia asks every program that downloads from it to say how its user can be reached. "
            "Give your email address or web page with --contact. It goes only into the User-Agent header."
        )
    if contact and not re.fullmatch(r"[ -'*-\[\]-~]+", contact):
        raise SameasError(f"The contact {contact!r} cannot be sent. Give an email address or a web page, in ASCII.")
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"sameas-bot/{version('sameas')} ({contact or 'knowledge base builder'}) Python-urllib/{python}"


def _recent_months() -> Iterator[str]:
    today = datetime.now(UTC)
    for back in range(_MONTHS_SEARCHED):
        year, month = divmod(12 * today.year + today.month - 1 - back, 12)
        yield f"{year}-{month + 1:02}-01"


def _checksums(listing: str, address: str) -> dict[str, str]:
    checksums = {}
    for number, line in enumerate(listing.splitlines(), 1):
        if found := _CHECKSUM.fullmatch(line.strip()):
            checksums[found[2]] = found[1]
        elif line.strip():
            raise SameasError(
                f"{address}/{_LISTING}, line {number}: this is not a checksum and a file name. Try another mirror."
            )
    if dumps := {name: checksum for name, checksum in checksums.items() if name.endswith(".xml.bz2")}:
        return dumps
    raise SameasError(f"{address}/{_LISTING}: it lists no dump. Try another mirror.")


def _cached(exports: Path) -> list[Path]:
    """The files of the newest export that is all there."""
    for listing in sorted(exports.glob(f"{_ANY_MONTH}/{_LISTING}"), reverse=True):
        with suppress(OSError, ValueError, SameasError):
            names = _checksums(listing.read_text(encoding="utf-8"), str(listing.parent))
            files = [listing.with_name(PurePosixPath(name).name) for name in names]
            if all(file.exists() for file in files):
                return files
    return []


def _download(client: Client, address: str, listing: str, folder: Path) -> list[Path]:
    checksums = _checksums(listing, address)
    targets = {name: folder / PurePosixPath(name).name for name in checksums}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / "lock", timeout=0):
            # One at a time: Wikimedia limits the connections from one address.
            for name, target in targets.items():
                client.download(f"{address}/{name}", target, checksums[name])
            with atomic_output(folder / _LISTING) as stream:
                stream.write(listing.encode())
            for older in folder.parent.glob(_ANY_MONTH):
                if older.name < folder.name:
                    shutil.rmtree(older, ignore_errors=True)
    except Timeout:
        raise SameasError(f"{folder.parent}: another sameas is downloading there. Wait for it to finish.") from None
    except OSError as error:
        raise SameasError(
            f"{folder}: cannot keep the download there ({error.strerror}). Set SAMEAS_CACHE_DIR to another folder."
        ) from error
    notes.info(f"The export of {folder.name} is in {folder}. You may delete it once the KB is built.")
    return list(targets.values())
