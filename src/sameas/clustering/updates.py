"""A run with a state: find what has changed since the last one, and resample only that."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from sameas.clustering.job import Job
from sameas.clustering.labels import Given
from sameas.clustering.preparation import prepare
from sameas.clustering.result import Clustering, Update
from sameas.clustering.revision import inherit_ids, resample_around
from sameas.clustering.rows import Rows, is_filled
from sameas.clustering.runs import first_run
from sameas.clustering.state import State, differ, holding, require_ids, save, stored_row_of
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, string_table
from sameas.formats.files import StrPath
from sameas.progress import notes

_GROWTH_TO_RELEARN = 2


@contextmanager
def run_with_state(job: Job, folder: StrPath, add: bool, allow_removals: bool) -> Iterator[Clustering]:
    """The new state is saved when the block ends well."""
    require_ids(job.rows)
    with holding(folder) as stored:
        if stored is None:
            clustering, learnt_from = first_run(job), len(job.rows)
        else:
            absent = np.setdiff1d(np.arange(len(stored.rows)), stored_row_of(job.rows, stored.rows))
            if add:
                job = replace(job, rows=stored.rows.take(absent) + job.rows)
            elif 2 * len(absent) > len(stored.rows) and not allow_removals:
                raise SameasError(
                    f"{folder}: {len(absent):,} of its {len(stored.rows):,} rows are not in {job.rows.described}. "
                    "Pass --add to keep them, or --allow-removals to remove them."
                )
            job = _with_stored_links(job, stored)
            clustering, learnt_from = _later_run(job, stored)
        yield clustering
        next_cluster = max(stored.next_cluster if stored else 1, int(clustering.clusters.max(initial=0)) + 1)
        given = {"must_link": job.must_link, "cannot_link": job.cannot_link}
        state = State(
            rows=job.rows,
            clusters=clustering.clusters,
            confidence=clustering.confidence,
            next_cluster=next_cluster,
            model=clustering._prepared.model,
            learnt_from=learnt_from,
            settings=job.fingerprint(),
            links={name: [list(row) for row in pairs.rows()] for name, pairs in given.items() if pairs},
        )
        save(state, folder)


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


def _later_run(job: Job, stored: State) -> tuple[Clustering, int]:
    """The clustering, and how many rows its model was made for."""
    stored_row = stored_row_of(job.rows, stored.rows)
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
        labels, resampled = clustering.clusters, np.ones(len(job.rows), bool)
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
    clusters, changes = inherit_ids(labels, earlier, stored.next_cluster)
    update = Update(int((~known).sum()), int((changed & known).sum()), len(removed), int(resampled.sum()), changes)
    return replace(clustering, clusters=clusters, update=update), learnt_from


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
