"""The built-in gazetteer. It ships as tables, and is indexed once for each version of them and of the code."""

from contextlib import suppress
from pathlib import Path

from sameas.errors import SameasError
from sameas.kb.building.fingerprint import INDEXING, code_fingerprint
from sameas.kb.store import folder
from sameas.kb.store.snapshot import Snapshot
from sameas.runtime.cache import cache_root, mark_used, remove_unused

GAZETTEER = Path(__file__).with_name("gazetteer")


def cached_gazetteer() -> Snapshot | None:
    """None if the cache has no room for it."""
    if not (root := cache_root()):
        return None
    home = root / f"gazetteer-{code_fingerprint('kb/gazetteer/*', *INDEXING)}"
    mark_used(home)
    with suppress(SameasError):
        return folder.open_folder(home)
    from sameas.kb.building.inputs import Inputs
    from sameas.kb.building.pipeline import build
    from sameas.kb.sources import Options

    remove_unused(root)
    with suppress(SameasError), folder.sole_writer(home):
        with suppress(SameasError):  # built while this process waited
            return folder.open_folder(home)
        build(Inputs.of([GAZETTEER]), home, Options(), memory=1 << 30, threads=1, train=False)
        return folder.open_folder(home)
    return None
