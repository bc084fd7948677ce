"""Each error, with its cause."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from sameas.evaluation.alignment import Outcome
from sameas.evaluation.annotations import Label
from sameas.evaluation.links import group
from sameas.runtime.progress import notes

LINK_CAUSES = (
    "no candidate",
    "wrong candidate",
    "false NIL",
    "missed NIL",
    "wrong span",
    "missed mention",
    "extra mention",
)
CLUSTER_CAUSES = ("wrong merge", "wrong split")

Error = dict[str, Any]


def cluster_errors(gold: Sequence[Hashable], predicted: Sequence[Hashable]) -> Iterator[tuple[str, int, int]]:
    """The cause, a row, and a row that it should not be with (a merge) or should be with (a split).

    Each part of a cluster but its largest is one error, named by its first row.
    """
    sizes = Counter(zip(gold, predicted, strict=True))
    first: dict[tuple[Hashable, Hashable], int] = {}
    for row, part in enumerate(zip(gold, predicted, strict=True)):
        first.setdefault(part, row)
    for cause, side in zip(CLUSTER_CAUSES, (1, 0), strict=True):
        largest: dict[Hashable, int] = {}
        for part, _ in sizes.most_common():
            if (main := largest.setdefault(part[side], first[part])) != first[part]:
                yield cause, first[part], main


def _wrong_answer(gold: Label, predicted: Label) -> str:
    if gold.entity is None:
        return "missed NIL"
    if predicted.candidates is not None and {gold.entity, *gold.same_as}.isdisjoint(predicted.candidates):
        return "no candidate"
    return "false NIL" if predicted.entity is None else "wrong candidate"


def report_unsure_causes(outcomes: list[Outcome], name: str) -> None:
    """Note when "no candidate" is uncertain, since a file may list fewer candidates than the system considered."""
    pairs = [(one.gold, one.predicted) for one in outcomes if one.gold and one.predicted]
    wrong = [(gold, answer) for gold, answer in pairs if gold.entity not in (None, answer.entity)]
    longest = max((len(answer.candidates or ()) for _, answer in pairs), default=0)
    unlisted = [answer.candidates or () for gold, answer in wrong if _wrong_answer(gold, answer) == "no candidate"]
    if wrong and all(answer.candidates is None for _, answer in pairs):
        notes.info(f'{name} lists no candidates, so no error is put down to "no candidate". JSON Lines would.')
    elif full := sum(0 < len(candidates) == longest for candidates in unlisted):
        notes.info(
            f'{name}: in {full:,} of the {len(unlisted):,} "no candidate" errors the list is as long as any, '
            f"{longest:,}, so the entity may be further down. `sameas link --candidates` lists more."
        )


def _shown(label: Label | None) -> str | None:
    if label is None or label.entity is not None:
        return label and label.entity
    return "NIL" if label.cluster is None else f"NIL ({label.cluster})"


def _text(outcome: Outcome) -> str | None:
    return next((label.text for label in (outcome.gold, outcome.predicted) if label and label.text), None)


def _where(outcome: Outcome) -> str:
    place = outcome.place if isinstance(outcome.place, str) else f"{outcome.place[0]}-{outcome.place[1]}"
    return " ".join(filter(None, [outcome.document, None if place == outcome.document else place, _text(outcome)]))


def _error(cause: str, outcome: Outcome, other: Outcome | None = None) -> Error:
    label = outcome.gold or outcome.predicted
    assert label is not None
    start, end = label.span or (None, None)
    predicted = other.predicted if other and cause == "wrong span" else outcome.predicted
    return {
        "cause": cause,
        "document": outcome.document,
        "start": start,
        "end": end,
        "text": _text(outcome),
        "gold": _shown(outcome.gold),
        "predicted": _shown(predicted),
        "confidence": predicted.confidence if predicted and isinstance(predicted.confidence, int | float) else None,
        "other": other and _where(other),
    }


def _span_errors(unmatched: list[Outcome]) -> Iterator[Error]:
    """The span errors of one document. A missed span and the answers that overlap it count as one error."""
    extra = [one for one in unmatched if one.gold is None]
    starts, ends = np.array([one.place for one in extra]).reshape(-1, 2).T
    is_explained = np.zeros(len(extra), bool)
    for missed in (one for one in unmatched if one.gold):
        start, end = (0, 0) if isinstance(missed.place, str) else missed.place
        overlaps = (starts < end) & (ends > start)
        is_explained |= overlaps
        if overlaps.any():
            yield _error("wrong span", missed, extra[overlaps.argmax()])
        else:
            yield _error("missed mention", missed)
    yield from (_error("extra mention", one) for one in compress(extra, ~is_explained))


def link_errors(outcomes: list[Outcome]) -> Iterator[Error]:
    """Merges and splits are among the mentions that are rightly NIL, since a wrong link is an error already."""
    unmatched, nil = defaultdict(list), []
    for one in outcomes:
        if one.gold is None or one.predicted is None:
            unmatched[one.unit].append(one)
        elif not one.is_right:
            yield _error(_wrong_answer(one.gold, one.predicted), one)
        elif one.gold.cluster is not None:
            nil.append(one)
    for of_document in unmatched.values():
        yield from _span_errors(of_document)
    gold, predicted = (
        [group(getattr(one, side), row) for row, one in enumerate(nil)] for side in ("gold", "predicted")
    )
    yield from (_error(cause, nil[row], nil[other]) for cause, row, other in cluster_errors(gold, predicted))
