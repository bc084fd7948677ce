"""The scores of `sameas evaluate` as lines of text."""

from collections.abc import Iterator
from typing import Any

Scores = dict[str, Any]

_ACCURACIES = {"in_kb_accuracy": "in-KB", "overall_accuracy": "overall", "macro_accuracy": "macro"}
_OWN_SPANS = {"end_to_end": "end to end", "end_to_end_with_nil": " with NIL", "spans": "spans"}
_F1_SCORES = {
    **_OWN_SPANS,
    "nil": "NIL",
    "b_cubed_plus": "B-cubed+",
    "b_cubed": "B-cubed",
    "nil_b_cubed": "NIL B-cubed",
    "pairwise": "pairwise",
}
_FEW_UNITS = 30


def _row(label: str, *cells: str, last: str = "") -> str:
    return (f"{label:12}" + "".join(f"{cell:>10}" for cell in cells) + f"   {last}").rstrip()


def _interval(ends: list[float] | None, form: str) -> str:
    return f"{ends[0]:{form}} to {ends[1]:{form}}" if ends else ""


def _shown(*systems: Scores) -> list[str]:
    """The scores to print. Those of finding spans are left out if the spans were given."""
    first = systems[0]
    hidden = set()
    if "mentions" in first:
        hidden |= {"b_cubed"} | ({"b_cubed_plus"} if first["nil_b_cubed"] is None else set())
        if not any(scores["unanswered_mentions"] or scores["extra_mentions"] for scores in systems):
            hidden |= {"end_to_end_with_nil", "spans"}
    names = [*_ACCURACIES, *_F1_SCORES]
    return [name for name in names if name not in hidden and all(one.get(name) is not None for one in systems)]


def _heading(scores: Scores) -> str:
    if "rows" in scores:
        clusters = f"{scores['gold_clusters']:,} gold, {scores['predicted_clusters']:,} predicted"
        return f"{scores['rows']:,} labelled rows; clusters: {clusters}"
    return (
        f"{scores['mentions']:,} labelled mentions, {scores['in_kb_mentions']:,} of them in the KB; "
        f"documents: {scores['documents']:,}"
    )


def _alone(scores: Scores) -> Iterator[str]:
    shown, intervals = _shown(scores), scores["intervals"]
    title = "95% interval" if any(intervals.values()) else ""
    if accuracies := [name for name in shown if name in _ACCURACIES]:
        yield _row("", "accuracy", last=title)
        for name in accuracies:
            yield _row(_ACCURACIES[name], f"{scores[name]:.2%}", last=_interval(intervals[name], ".2%"))
        yield ""
    yield _row("", "precision", "recall", "F1", last=title)
    for name in filter(_F1_SCORES.__contains__, shown):
        cells = (f"{value:.4f}" for value in scores[name].values())
        yield _row(_F1_SCORES[name], *cells, last=_interval(intervals[name], ".4f"))


def _compared(scores: Scores) -> Iterator[str]:
    yield _row("", "first", "second", "lead", "p", last="95% interval of the lead")
    for name in _shown(scores, scores["against"]):
        form, lead = ".2%" if name in _ACCURACIES else ".4f", scores["differences"][name]
        values = [one[name] if name in _ACCURACIES else one[name]["f1"] for one in (scores, scores["against"])]
        yield _row(
            (_ACCURACIES | _F1_SCORES)[name],
            *(format(value, form) for value in values),
            f"{lead['difference']:+{form}}",
            "-" if lead["p_value"] is None else f"{lead['p_value']:.4f}",
            last=_interval(lead["interval"], f"+{form}"),
        )


def _causes(*systems: Scores) -> Iterator[str]:
    counts = {cause: [scores["causes"][cause] for scores in systems] for cause in systems[0]["causes"]}
    if any(map(any, counts.values())):
        yield "\nerrors"
    for cause, of_each in counts.items():
        if any(of_each):
            yield f"{cause:16}{of_each[0]:6,}" + "".join(f"{count:10,}" for count in of_each[1:])


def report(scores: Scores) -> Iterator[str]:
    yield _heading(scores)
    if "against" in scores:
        yield from _compared(scores)
        yield from _causes(scores, scores["against"])
    else:
        yield from _alone(scores)
        yield from _causes(scores)
        if scores.get("calibration_error") is not None:
            yield f"\ncalibration error of the confidences: {scores['calibration_error']:.3f}"
    units = "gold_clusters" if "rows" in scores else "documents"
    if scores[units] < _FEW_UNITS and any(scores["intervals"].values()):
        yield f"\nWith fewer than {_FEW_UNITS} {units.replace('_', ' ')}, the intervals are rough."
