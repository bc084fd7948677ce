"""Opening a state for live changes, which turns one of version 1 into a database."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations, islice, permutations, product
from pathlib import Path
from typing import Self

from sameas.clustering.columns.kinds.general import KEY
from sameas.clustering.constraints.given import Links
from sameas.clustering.domains.records import state
from sameas.clustering.domains.records.domain import RecordDomain, RecordOptions
from sameas.clustering.live.batch.store import has_database
from sameas.clustering.model.weights import Model
from sameas.clustering.pipeline import clustering
from sameas.clustering.settings import Settings
from sameas.clustering.state.folder import read_state, supersede_table
from sameas.clustering.state.memory import StateOptions
from sameas.clustering.state.stored import Revision, Stored
from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import STATE

_MOST_GUESSES = 30_000
_STRICTNESS = (0, 0.5, 1, 1.5, 2, 3, 4, 5, -0.5, -1, -2)


class _AsStored(RecordDomain):
    """A run on the stored rows that keeps their model and their clusters, however old."""

    def resumed(self, stored: Stored, revision: Revision, links: Links) -> Self:
        # Version 1 has only a hash of its options. Live changes that ignored them could join rows that must stay apart.
        start = state.Start.of(stored, revision)
        for options in islice(self._possible_options(start.model), _MOST_GUESSES):
            if (domain := replace(self, options=options, start=start)).fingerprint(links) == stored.manifest[
                "settings"
            ]:
                return domain
        raise SameasError(
            f"{stored.name}: this state has version 1, which does not say what options it was made with. To upgrade "
            f"it, run `sameas cluster TABLE --state {stored.name}` once, with the table and the options of its last "
            "run, such as --model or --strictness. Cluster ids are kept. Then open it again."
        )

    def _possible_options(self, model: Model) -> Iterator[RecordOptions]:
        """Those that could have given this model, the fewest flags first."""
        read = self.rows.read_by(field.columns for field in model.fields)
        unread = [name for name in self.rows.columns if name not in read | self.left_out]
        keys = [name for field in model.fields if field.kind is KEY for name in field.columns]
        flags = [(False, name) for name in unread] + [(True, name) for name in keys]
        for chosen in chain.from_iterable(combinations(flags, size) for size in range(len(flags) + 1)):
            ignore, keyed = ([name for is_key, name in chosen if is_key == wanted] for wanted in (False, True))
            sources = [None, self.rows.free_name("file"), *unread]
            for ordered, source, strictness in product(permutations(keyed), sources, _STRICTNESS):
                settings = Settings(strictness)
                yield replace(self.options, settings=settings, ignore=ignore, keys=[*ordered], distinct_within=source)


def prepare(folder: StrPath) -> None:
    if has_database(folder):
        supersede_table(folder)  # in case a migration was killed at its last step
        return
    if not Path(folder).is_dir() or not (saved := read_state(folder, STATE)):
        raise SameasError(f"{folder}: there is no state here. Make one with `sameas cluster TABLE --state {folder}`.")
    rows = state.rows_of(Stored(*saved))
    with clustering(_AsStored(rows, RecordOptions(id=rows.id_column)), state=StateOptions(folder)):
        pass
