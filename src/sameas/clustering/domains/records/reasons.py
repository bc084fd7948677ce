"""The evidence about two records, and what decided whether they were joined."""

import numpy as np

from sameas.clustering.comparisons.levels import STEPS, Level, Sense
from sameas.clustering.comparisons.whole_rows import OVERLAP, OVERLAP_STEPS, WHOLE_ROW_COMPARISONS
from sameas.clustering.constraints.links import NO_SOURCE
from sameas.clustering.domains.records.pairs import Scorer
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.model.weights import comparisons_of
from sameas.clustering.results.explanation import Evidence
from sameas.clustering.rows import Rows

_MEMBERS_COMPARED = 40
# Levels keep their short names in models and rules. These are the words for those that a stranger could not read.
_WORDING = {
    "another usual value": "different, and both are common here",
    "spelt alike, but another usual value": "spelt alike, but both are common here",
    "close in a series": "close numbers in a series",
    "the rarest is shared": "the rarest of them is in both",
    "one row's is shared": "only one row's are in the other",
    "only added": "none, but one row has more words",
}


def is_alike(level: Level) -> bool:
    """Whether two values at this level have no difference that is worth a reader's look."""
    return level.sense in (Sense.AGREES, Sense.MISSING) or level.name == "abbreviated"


def weigh(rows: Rows, problem: Problem, scorer: Scorer, first: int, second: int) -> tuple[tuple[Evidence, ...], float]:
    """The evidence about two rows, and the score that it adds up to."""
    pair = problem.compare(problem.record_of_row[[first]], problem.record_of_row[[second]])
    outcomes, places = pair.outcomes[0], np.arange(pair.outcomes.shape[1])
    weights, meets = scorer.weights[places, outcomes].tolist(), scorer.meets[places, outcomes]
    findings = [
        f"{outcome / OVERLAP_STEPS:.0%} of words shared; rare ones count more"
        if each is OVERLAP
        else _WORDING.get(name := each.levels[outcome // STEPS].name, name)
        for each, outcome in zip(comparisons_of(problem.specs), outcomes.tolist(), strict=True)
    ]
    names = [" / ".join(spec.columns) for spec in problem.specs] + list(WHOLE_ROW_COMPARISONS.values())
    two = rows.take(np.array([first, second]))

    evidence = []
    for place, spec in enumerate(problem.specs):
        first_text, second_text = two.text(*spec.columns).to_pylist()
        evidence.append(Evidence(names[place], first_text, second_text, findings[place], weights[place]))
    for place in range(len(problem.specs), len(names)):
        if weights[place]:
            evidence.append(Evidence(names[place], "", "", findings[place], weights[place]))
    meaning = 0.0
    if len(scorer.value_of):
        alone = scorer._replace(prior=0.0, weights=0 * scorer.weights, limits=scorer.limits + np.inf)
        if meaning := float(pair.scores(alone)[0]):
            finding = f"{'nearer' if meaning > 0 else 'further apart'} than in most close calls"
            evidence.append(Evidence("meaning", "", "", finding, meaning))
    evidence.append(Evidence("starting point", "", "", "for any two similar rows here", scorer.prior))
    total, score = scorer.prior + sum(weights) + meaning, float(pair.scores(scorer)[0])
    holding = np.flatnonzero((np.bitwise_or.reduce(meets) & scorer.needs == scorer.needs) & (scorer.limits < total))
    if len(holding):
        rule = holding[scorer.limits[holding].argmin()]
        cause = " and ".join(
            f"{names[field]} is {findings[field]}" for field in np.flatnonzero(meets & scorer.needs[rule])
        )
        evidence.append(Evidence("rule", "", "", f"{cause}, so at most {scorer.limits[rule]:g}", score - total))
    return tuple(evidence), score


def reason(
    rows: Rows, problem: Problem, scorer: Scorer, clusters: np.ndarray, first: int, second: int, score: float
) -> str:
    """What decided it, which may be more than the two rows themselves."""
    constraints = problem.constraints
    if constraints.leader[first] == constraints.leader[second]:
        chain = " = ".join(map(rows.name_of, constraints.chain(first, second)))
        return "they are the same row" if first == second else f"you said that they are the same ({chain})"
    ours, theirs = (np.flatnonzero(clusters == clusters[row]) for row in (first, second))
    if clusters[first] == clusters[second]:
        if score > 0:
            return "the evidence favours it"
        if problem.record_of_row[first] == problem.record_of_row[second]:
            return "they are copies of each other"
        between = np.setdiff1d(ours, [first, second])
        if not len(between):
            return "the evidence is nearly even"
        weakest = np.minimum(*(_scores(problem, scorer, np.array([row]), between) for row in (first, second)))
        return f"they are not alike enough alone, but are connected by {rows.name_of(between[weakest.argmax()])}"

    if score <= 0:
        return "the evidence is against it"
    for a, b in np.concatenate([constraints.cannot_link, constraints.cannot_link[:, ::-1]]).tolist():
        if (clusters[a], clusters[b]) == (clusters[first], clusters[second]):
            return f"you said that {rows.name_of(a)} and {rows.name_of(b)} are not the same"
    shared, in_ours, in_theirs = np.intersect1d(
        constraints.source[ours], constraints.source[theirs], return_indices=True
    )
    if len(shared) and shared[-1] != NO_SOURCE:
        a, b = rows.name_of(ours[in_ours[-1]]), rows.name_of(theirs[in_theirs[-1]])
        return f"{a} and {b} come from one source, which has no duplicates"
    if _scores(problem, scorer, ours[:_MEMBERS_COMPARED], theirs[:_MEMBERS_COMPARED]).min() <= 0:
        return "they are alike, but other rows of their clusters are not"
    return "they are alike, but the search did not bring them together"


def _scores(problem: Problem, scorer: Scorer, some: np.ndarray, others: np.ndarray) -> np.ndarray:
    first, second = np.meshgrid(problem.record_of_row[some], problem.record_of_row[others])
    return problem.compare(first.ravel(), second.ravel()).scores(scorer)
