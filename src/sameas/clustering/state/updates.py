"""A run with a state: find what has changed since the last one, and resample only that."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from sameas.clustering.constraints.labels import Given
from sameas.clustering.domains.records.preparation import prepare
from sameas.clustering.job import Job
from sameas.clustering.results.clustering import Clustering, Update
from sameas.clustering.rows import Rows, is_filled
from sameas.clustering.runs import first_run
from sameas.clustering.state.ledger import Ledger
from sameas.clustering.state.records import State, differ, holding, identities_of, require_ids, save, stored_row_of
from sameas.clustering.state.revision import resample_around
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, string_table
from sameas.formats.storage.files import StrPath
from sameas.runtime.progress import notes
from sameas.text.messages import counted, some_of

_GROWTH_TO_RELEARN = 2


@contextmanager
def run_with_state(job: Job, folder: StrPath, add: bool, allow_removals: bool) -> Iterator[Clustering]:
    """The new state is saved when the block ends well."""
    require_ids(job.rows)
    with holding(folder) as stored:
        ledger = Ledger(folder, stored.next_cluster if stored else 1)
        if stored is None:
            clustering, learnt_from, earlier = first_run(job), len(job.rows), np.full(len(job.rows), -1)
        else:
            job = _with_stored_links(_with_stored_rows(job, stored, folder, add, allow_removals), stored)
            stored_row = stored_row_of(job.rows, stored.rows)
            clustering, learnt_from = _later_run(job, stored, stored_row)
            earlier = _retire_absent(job.rows, stored, stored_row, ledger)
        model = clustering._prepared.model
        identities = identities_of(job.rows, model)
        clusters, changes = ledger.number(identities, clustering.clusters, earlier)
        update = clustering.update and replace(clustering.update, changes=changes)
        with ledger.issuing(identities, clusters, earlier):
            yield replace(clustering, clusters=clusters, update=update)
            given = {"must_link": job.must_link, "cannot_link": job.cannot_link}
            state = State(
                rows=job.rows,
                clusters=clusters,
                confidence=clustering.confidence,
                next_cluster=ledger.next_cluster,
                model=model,
                learnt_from=learnt_from,
                settings=job.fingerprint(),
                links={name: [list(row) for row in pairs.rows()] for name, pairs in given.items() if pairs},
            )
            save(state, folder)


def _with_stored_rows(job: Job, stored: State, folder: StrPath, add: bool, allow_removals: bool) -> Job:
    """Those that the input lacks are kept if `add`, and otherwise reported."""
    absent = np.setdiff1d(np.arange(len(stored.rows)), stored_row_of(job.rows, stored.rows))
    if add:
        return replace(job, rows=stored.rows.take(absent) + job.rows)
    if 2 * len(absent) > len(stored.rows) and not allow_removals:
        raise SameasError(
            f"{folder}: {len(absent):,} of its {len(stored.rows):,} rows are not in {job.rows.described}. "
            "Pass --add to keep them, or --allow-removals to remove them."
        )
    if len(absent):
        notes.warning(
            f"{folder}: removing {len(absent):,} of its {counted(len(stored.rows), 'row')}, not in "
            f"{job.rows.described}: {some_of(stored.rows.ids.take(from_numpy(absent)).to_pylist())}. "
            "Rows that return get their cluster ids back."
        )
    return job


def _retire_absent(rows: Rows, stored: State, stored_row: np.ndarray, ledger: Ledger) -> np.ndarray:
    """[rows]: each one's stored cluster, or -1. A row that is now about something else counts as absent, and as new."""
    now, before = identities_of(rows, stored.model), identities_of(stored.rows, stored.model)
    known = np.flatnonzero(stored_row >= 0)
    edited = known[differ(rows, stored.rows, stored_row, list(now.cells))[known]]
    known = np.setdiff1d(known, edited[now.take(edited).are_unlike(before.take(stored_row[edited]))])
    absent = np.setdiff1d(np.arange(len(stored.rows)), stored_row[known])
    ledger.retire(before.take(absent), stored.clusters[absent])
    earlier = np.full(len(rows), -1)
    earlier[known] = stored.clusters[stored_row[known]]
    return earlier


def _with_stored_links(job: Job, stored: State) -> Job:
    """Stored constraints where none are given; and without those that name a row which is no longer there."""

    def current(name: str, given: Given | None) -> Given | None:
        if given is None and stored.links.get(name):
            columns = list(zip(*stored.links[name], strict=True))
            given = Given(
                f"the state's {name} pairs", string_table([f"column {n}" for n in range(len(columns))], columns)
            )
        if given is None or given.table.num_columns < 2:
            return given
        there = np.array([job.rows.has(pair[0]) and job.rows.has(pair[1]) for pair in given.rows()], bool)
        if not there.all():
            first = given.place(int(there.argmin()))
            notes.warning(
                "%s: a row of this pair is not in the table. Such pairs are skipped: %d.", first, (~there).sum()
            )
        return Given(given.name, given.table.filter(from_numpy(there)))

    return replace(
        job, must_link=current("must_link", job.must_link), cannot_link=current("cannot_link", job.cannot_link)
    )


def _later_run(job: Job, stored: State, stored_row: np.ndarray) -> tuple[Clustering, int]:
    """The clustering, yet to be given its ids; and how many rows its model was made for."""
    known = stored_row >= 0
    earlier, confidence = np.full(len(job.rows), -1), np.ones(len(job.rows))
    earlier[known], confidence[known] = stored.clusters[stored_row[known]], stored.confidence[stored_row[known]]
    evidence = [name for name in job.rows.columns if name not in job.left_out]
    changed = differ(
        job.rows, stored.rows, stored_row, [*evidence, job.source_column] if job.source_column else evidence
    )
    removed = np.setdiff1d(np.arange(len(stored.rows)), stored_row)

    if why := _why_start_again(job, stored):
        notes.info("Resampling every row, because %s. Cluster ids are kept.", why)
        clustering, learnt_from = first_run(job), len(job.rows)
        resampled = np.ones(len(job.rows), bool)
    else:
        prepared, _ = prepare(job, job.constraints(), stored.model)
        touched = changed | np.isin(earlier, np.append(stored.clusters[removed], earlier[changed & known]))
        scorer = prepared.model.scorer(job.settings.strictness)
        sampled = resample_around(prepared.problem, scorer, np.where(changed, -1, earlier), touched, job.settings)
        resampled = sampled.labels >= 0
        labels = np.where(resampled, stored.next_cluster + sampled.labels, earlier)
        confidence = np.where(resampled, sampled.confidence, confidence)
        clustering = Clustering(labels, confidence, None, prepared, job.settings, sampled, job.original)
        learnt_from = stored.learnt_from
    update = Update(int((~known).sum()), int((changed & known).sum()), len(removed), int(resampled.sum()), [])
    return replace(clustering, update=update), learnt_from


def _why_start_again(job: Job, stored: State) -> str | None:
    if job.fingerprint() != stored.settings:
        return "the model, constraints or options have changed"
    if _filled_columns(job.rows) != _filled_columns(stored.rows):
        return "the columns have changed"
    if job.model is None and len(job.rows) > _GROWTH_TO_RELEARN * stored.learnt_from:
        return "the table has more than doubled since its model was learnt"
    if job.model is None and stored.model.entity is None:
        return "its model is from an earlier version of sameas"
    return None if stored.model.fields else "the earlier rows had nothing to learn from"


def _filled_columns(rows: Rows) -> set[str]:
    return {name for name in rows.columns if is_filled(rows.text(name)).any()}
