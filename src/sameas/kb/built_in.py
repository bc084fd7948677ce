"""The built-in gazetteer. It ships as tables, and is indexed once for each version of them and of the code."""

import csv
import lzma
from contextlib import suppress
from functools import cache
from pathlib import Path

from sameas.errors import SameasError
from sameas.kb.store import folder
from sameas.kb.store.snapshot import Snapshot
from sameas.runtime.cache import cache_root, mark_used, remove_unused
from sameas.runtime.fingerprint import source_fingerprint

GAZETTEER = Path(__file__).with_name("gazetteer")


@cache
def country_codes() -> dict[str, str]:
    """The countries' names, by their ISO codes of two and of three letters. They are no aliases: IT is seldom Italy."""
    with lzma.open(GAZETTEER.with_name("country_codes.csv.xz"), "rt", encoding="utf-8", newline="") as file:
        return {row["code"]: row["name"] for row in csv.DictReader(file)}


def indexing_fingerprint() -> str:
    """It changes with the gazetteer's tables, and with any code or language data that indexing uses."""
    return source_fingerprint("sameas.kb.building.pipeline", "kb/gazetteer/*", "text/languages/*.toml")[:16]


def cached_gazetteer() -> Snapshot | None:
    """None if the cache has no room for it."""
    if not (root := cache_root()):
        return None
    home = root / f"gazetteer-{indexing_fingerprint()}"
    mark_used(home)
    with suppress(SameasError):
        return folder.open_folder(home)
    from sameas.kb.building.inputs import Inputs
    from sameas.kb.building.pipeline import build
    from sameas.kb.sources.options import Options

    remove_unused(root)
    with suppress(SameasError), folder.write_lock(home):
        with suppress(SameasError):  # built while this process waited
            return folder.open_folder(home)
        build(Inputs.of([GAZETTEER]), home, Options(), memory=1 << 30, threads=1)
        return folder.open_folder(home)
    return None
