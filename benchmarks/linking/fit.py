"""Fit the linker's built-in weights and NIL decision, once on everything and once without each family of tasks.

    python -m benchmarks.linking.fit [--ship] [--without FAMILY...]

It needs spaCy's en_core_web_sm. The fits go to benchmarks/out/linkers, where the benchmarks of accuracy find them.
"""

import json
import logging
import multiprocessing
import shutil
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.common import OUT, argument_parser
from benchmarks.linking import deciding, ranking, shared_sets
from benchmarks.linking.generated_sets import generated_tasks
from benchmarks.linking.tasks import Task, varied
from benchmarks.linking.written_sets import FOLDS, written_tasks
from sameas.linking.calibration import decision
from sameas.linking.model import weights
from sameas.runtime.progress import notes

FITS = OUT / "linkers"
SHIPPED = weights.BUILT_IN, decision.BUILT_IN_DECISION
SHARES = {"places": 0.14, "aida": 0.16, "wikipedia": 0.08, "diseases": 0.1, "phenotypes": 0.07, "generated": 0.1}
SHARES |= {f"written {fold}": 0.6 / FOLDS for fold in range(FOLDS)}
# Each of the shared sets is left out together with a fold of the written ones, which saves three fits.
LEFT_OUT = {"places": "written 0", "aida": "written 1", "diseases": "written 2", "wikipedia": "written 3"}

_tasks: list[Task] = []
_examples: list[tuple] = []


def all_tasks(data: Path) -> list[Task]:
    makers = (shared_sets.places_tasks, shared_sets.aida_tasks, shared_sets.wikipedia_tasks, shared_sets.diseases_tasks)
    return [
        varied(task)
        for make in (*makers, shared_sets.phenotype_tasks, generated_tasks, written_tasks)
        for task in make(data)
    ]


def shares_of(tasks: list[Task]) -> list[float]:
    """Within a family, a task counts by the root of its size."""
    sizes, totals = [sum(len(d["text"]) for d in task.documents) ** 0.5 for task in tasks], Counter()
    # The gazetteer is what most users meet first, and each other written set comes in up to four tasks.
    sizes = [
        size * (3 if task.name.startswith(("gazetteer", "ontology")) else 1)
        for task, size in zip(tasks, sizes, strict=True)
    ]
    for task, size in zip(tasks, sizes, strict=True):
        totals[task.family] += size
    return [SHARES[task.family] * size / totals[task.family] for task, size in zip(tasks, sizes, strict=True)]


def use_fit_without(family: str | None) -> None:
    """Make it the built-in one, in this process. With None, the shipped one is."""
    family = next((shared for shared, written in LEFT_OUT.items() if written == family), family)
    paths = [FITS / f"without-{family}" / path.name for path in SHIPPED] if family else SHIPPED
    if not all(path.exists() for path in paths):
        raise SystemExit(f"There is no fit without {family}. Run python -m benchmarks.linking.fit")
    weights.BUILT_IN, decision.BUILT_IN_DECISION = paths
    weights.built_in.cache_clear()
    decision.built_in_decision.cache_clear()


def _kept(family: str) -> dict[int, float]:
    """The numbers of the tasks that a fit learns from, with their shares."""
    numbers = [number for number, task in enumerate(_tasks) if task.family not in (family, LEFT_OUT.get(family))]
    return dict(zip(numbers, shares_of([_tasks[number] for number in numbers]), strict=True))


def _ranking(family: str) -> weights.Model:
    return ranking.fit_ranking([(*_examples[number], share) for number, share in _kept(family).items()])


def _rows(number: int, rankings: dict[str, weights.Model]) -> dict[str, deciding.Rows]:
    return deciding.rows_of(_tasks[number], {fit: one for fit, one in rankings.items() if number in _kept(fit)})


def _decide(family: str, fitted: weights.Model, parts: list[tuple[deciding.Rows, float]]) -> None:
    (folder := FITS / f"without-{family}").mkdir(parents=True, exist_ok=True)
    settings = {name: fitted.settings()[name] for name in ("local", "attention", "calibrations")}
    (folder / SHIPPED[0].name).write_text(json.dumps(settings, indent=1) + "\n")
    deciding.fit_decision(parts).save(folder / SHIPPED[1].name)
    print(f"Without {family}: {len(parts)} tasks, {sum(len(rows.weight) for rows, _ in parts):,} names.", flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--ship", action="store_true", help="put the fit on everything into the package")
    parser.add_argument("--without", nargs="*", default=["nothing", *LEFT_OUT], metavar="FAMILY")
    options = parser.parse_args()
    notes.setLevel(logging.ERROR)
    _tasks.extend(all_tasks(options.data))
    _examples.extend(map(ranking.examples_of, _tasks))
    # Forked workers inherit the tasks and their examples.
    with multiprocessing.get_context("fork").Pool(2) as pool:
        rankings = dict(zip(options.without, pool.map(_ranking, options.without, 1), strict=True))
        print("The rankings are fitted.", flush=True)
        rows = pool.map(partial(_rows, rankings=rankings), range(len(_tasks)), 1)
        parts = {fit: [(rows[n][fit], share) for n, share in _kept(fit).items() if fit in rows[n]] for fit in rankings}
        pool.starmap(_decide, [(fit, rankings[fit], parts[fit]) for fit in rankings], 1)
    for path in SHIPPED if options.ship else ():
        shutil.copyfile(FITS / "without-nothing" / path.name, path)


if __name__ == "__main__":
    main()
