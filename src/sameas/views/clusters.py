"""A summary of clusters, and the evidence about two rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sameas.text.messages import counted
from sameas.views.differences import differences, shortened
from sameas.views.pages import as_text

_ALIKE = ("same", "the same words", "abbreviated", "missing")


@dataclass(frozen=True)
class ShownCluster:
    number: int
    size: int
    confidence: float
    is_doubtful: bool
    rows: Sequence[Sequence[str]]
    """Some or all of its rows: each an id, then a cell for each column."""
    alike: Sequence[Sequence[bool]]
    """For each of those cells, whether it counts as the same as the first row's, however it is written."""


def summary_html(totals: dict[str, int], columns: Sequence[str], shown: Sequence[ShownCluster], of: int) -> str:
    """`of` counts the merged or doubtful clusters, shown or not."""
    figures = "".join(f"<div><b>{count:,}</b> {as_text(name)}</div>" for name, count in totals.items())
    if not shown:
        return f'<div class="figures">{figures}</div><p class="muted">No duplicates were found.</p>'
    head = "".join(f"<th>{as_text(name)}</th>" for name in ("cluster", "id", *columns))
    return (
        f'<div class="figures">{figures}</div><p class="muted">'
        f"{len(shown):,} of {counted(of, 'merged or doubtful cluster')}, the most doubtful first. "
        "<mark>Marks</mark> show where a row differs from its cluster's first.</p>"
        f'<div class="scroll"><table class="grid"><thead><tr>{head}</tr></thead>'
        f"{''.join(map(_cluster, shown))}</table></div>"
    )


def _cluster(cluster: ShownCluster) -> str:
    lines = [
        f'<td class="muted">{as_text(id)}</td>' + "".join(map(_cell, cells, cluster.rows[0][1:], alike))
        for (id, *cells), alike in zip(cluster.rows, cluster.alike, strict=True)
    ]
    if cluster.size > len(lines):
        more = counted(cluster.size - len(lines), "more row")
        lines.append(f'<td class="muted" colspan="{len(cluster.rows[0])}">and {more}</td>')
    badge = f'<span class="badge {"doubtful" if cluster.is_doubtful else "sure"}">{cluster.confidence:.0%}</span>'
    lines[0] = f'<th rowspan="{len(lines)}">{cluster.number} {badge}</th>{lines[0]}'
    return f"<tbody>{''.join(f'<tr>{line}</tr>' for line in lines)}</tbody>"


def _cell(text: str, reference: str, is_alike: bool) -> str:
    pieces = enumerate(map(as_text, differences(text, "" if is_alike else reference)))
    return f"<td>{''.join(f'<mark>{piece}</mark>' if place % 2 else piece for place, piece in pieces)}</td>"


def evidence_html(verdict: str, first: str, second: str, evidence: Iterable[Any], score: float) -> str:
    lines = "".join(
        f"<tr><th>{as_text(item.about)}</th><td>{as_text(shortened(item.first))}</td>"
        f"{_cell(item.second, item.first, item.finding in _ALIKE)}"
        f"<td>{as_text(item.finding)}</td>{_weight(item.weight)}</tr>"
        for item in evidence
    )
    head = "".join(f"<th>{as_text(name)}</th>" for name in ("", first, second, "finding", "weight"))
    return (
        f'<p>{as_text(verdict)}</p><div class="scroll"><table class="grid"><thead><tr>{head}</tr></thead>'
        f'<tbody>{lines}</tbody><tbody><tr><th colspan="4">in all</th>{_weight(score)}</tr></tbody></table></div>'
    )


def _weight(weight: float) -> str:
    return f'<td class="number {"for" if weight > 0 else "against" if weight else "muted"}">{weight:+.2f}</td>'
