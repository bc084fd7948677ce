"""Pairwise precision and recall, from the answers to a stratified sample of pairs."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sameas.text.messages import counted

_DRAWS = 4000


class Stratum(NamedTuple):
    """Pairs of rows that are sampled at one rate."""

    is_merged: bool
    """Whether each pair is in one cluster. If not, they are near misses."""
    number: int
    pairs: int
    """How many the whole table has."""


class Estimate(NamedTuple):
    """A share, and its 95% interval."""

    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.3f} (95% interval {self.low:.3f} to {self.high:.3f})"


class Quality(NamedTuple):
    precision: Estimate | None
    """The share of merged pairs that match. None if there are none, or until each of their strata has an answer."""
    recall: Estimate | None
    """The share of matching pairs that are merged, among merged pairs and near misses. None until all strata have
    an answer, or if no pair matches."""
    questions: int
    answered: int
    merged_pairs: int
    near_misses: int

    def limits(self) -> list[str]:
        """What the figures cannot show, in sentences for the user."""
        near = counted(self.near_misses, "unmerged pair")
        lines = [
            f"Recall counts the missed matches among the {near} most alike. Matches that look less alike are not "
            "seen, so the true recall may be lower.",
            "Both figures count pairs of rows, so large clusters weigh most. They take every answer to be right.",
        ]
        if unanswered := self.questions - self.answered:
            lines.append(
                f"Without an answer: {counted(unanswered, 'question')}. Stopping early only widens the intervals, "
                "but skipping the hard pairs skews the figures."
            )
        return lines


def estimate_quality(answers: Iterable[tuple[Stratum, bool | None]]) -> Quality:
    """From every question's stratum and answer: whether the rows match, or None for no answer yet."""
    given: dict[Stratum, list[bool | None]] = defaultdict(list)
    for stratum, answer in answers:
        given[stratum].append(answer)
    merged, near = ({each: given[each] for each in sorted(given) if each.is_merged == side} for side in (True, False))
    merged_pairs, near_misses = (sum(stratum.pairs for stratum in side) for side in (merged, near))
    random = np.random.default_rng(0)
    found, missed = _matching_pairs(merged, random), _matching_pairs(near, random)
    every = [answer for each in given.values() for answer in each]
    return Quality(
        precision=None if found is None else _share(found, merged_pairs - found),
        recall=None if found is None or missed is None else _share(found, missed),
        questions=len(every),
        answered=len(every) - every.count(None),
        merged_pairs=merged_pairs,
        near_misses=near_misses,
    )


def _matching_pairs(strata: dict[Stratum, list[bool | None]], random: np.random.Generator) -> np.ndarray | None:
    """How many pairs of these strata match: the unbiased estimate, followed by draws from the posterior."""
    total = np.zeros(1 + _DRAWS)
    for stratum, answers in strata.items():
        yes, no = answers.count(True), answers.count(False)
        if not yes + no:
            return None
        prior = 0.5 / len(strata)  # the strata share one Jeffreys prior, which would otherwise outweigh the answers
        rates = random.beta(yes + prior, no + prior, _DRAWS)
        total[0] += stratum.pairs * yes / (yes + no)
        total[1:] += yes + random.binomial(max(stratum.pairs - yes - no, 0), rates)
    return total


def _share(part: np.ndarray, rest: np.ndarray) -> Estimate | None:
    whole = part + rest
    if not whole[0]:
        return None
    estimate, *draws = (part[whole > 0] / whole[whole > 0]).tolist()
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return Estimate(estimate, min(low, estimate), max(high, estimate))
