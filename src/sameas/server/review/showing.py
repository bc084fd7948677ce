"""Clusters as the page shows them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from sameas.server.review.clusters import ReviewedClusters
from sameas.views.differences import differences, shortened

_ROWS_SHOWN, _NEARBY_CLUSTERS, _NEARBY_ROWS, _COLUMNS_SHOWN = 100, 3, 2, 60
_TITLE_CHARACTERS = 100


def totals(clusters: ReviewedClusters) -> dict[str, int]:
    overview = clusters.overview
    return {
        "rows": len(clusters.rows),
        "clusters": len(overview.number),
        "waiting": int(overview.is_waiting.sum()),
        "doubtful": int((overview.is_waiting & (overview.confidence < clusters.run.found.doubtful_below)).sum()),
        "reviewed": int(overview.is_reviewed.sum()),
    }


def listing(clusters: ReviewedClusters, show: str, search: str, offset: int, limit: int) -> dict[str, Any]:
    overview = clusters.overview
    wanted = {"waiting": overview.is_waiting, "reviewed": overview.is_reviewed, "all": overview.size > 0}[show]
    if search.strip():
        wanted = wanted & np.isin(overview.number, clusters.numbers[clusters.matching(search)])
    page = np.flatnonzero(wanted)[offset : offset + limit]
    titles = _cells(clusters, overview.first_row[page], clusters.columns[:8])
    listed = [
        {
            "cluster": int(overview.number[place]),
            "row": int(overview.first_row[place]),
            "size": int(overview.size[place]),
            "status": _status(clusters, overview.is_reviewed[place], overview.confidence[place]),
            "confidence": float(overview.confidence[place]),
            "title": " · ".join(filter(str.strip, cells))[:_TITLE_CHARACTERS],
        }
        for place, cells in zip(page.tolist(), titles, strict=True)
    ]
    return {"total": int(wanted.sum()), "clusters": listed}


def detail(clusters: ReviewedClusters, row: int, also: list[int]) -> dict[str, Any]:
    """The cluster of `row`, then others that it could be merged with."""
    run, members, columns = clusters.run, clusters.members(row), clusters.columns[:_COLUMNS_SHOWN]
    shown = _reference_first(clusters, members)
    reference = _cells(clusters, shown[:1], columns)[0]

    def lines(rows: np.ndarray) -> list[dict[str, Any]]:
        return [
            {
                "row": row,
                "id": clusters.rows.name_of(row),
                "confidence": float(run.confidence[row]),
                "cells": list(map(differences, cells, reference)),
            }
            for row, cells in zip(rows.tolist(), _cells(clusters, rows, columns), strict=True)
        ]

    nearby, seen = [], {clusters.numbers[row]}
    for closest in [*also, *clusters.nearby(members, _NEARBY_CLUSTERS)]:
        if (number := clusters.numbers[closest]) not in seen:
            seen.add(number)
            theirs = clusters.members(closest)
            nearby.append(
                {
                    "cluster": int(number),
                    "size": len(theirs),
                    "probability": run.found.probability(run.clusters, shown[0], closest),
                    "parted": clusters.were_parted(members, theirs),
                    "rows": lines(np.append(closest, theirs[theirs != closest])[:_NEARBY_ROWS]),
                }
            )
    lowest = float(run.confidence[members].min())
    return {
        "cluster": int(clusters.numbers[row]),
        "size": len(members),
        "status": _status(clusters, clusters.is_reviewed(members), lowest),
        "confidence": lowest,
        "columns": [" / ".join(names) for names in columns],
        "rows": lines(shown),
        "nearby": nearby,
    }


def evidence(clusters: ReviewedClusters, first: int, second: int) -> dict[str, Any]:
    explanation = clusters.run.found.explain(clusters.run.clusters, first, second)
    items = [
        asdict(item) | {"first": shortened(item.first), "second": shortened(item.second)}
        for item in explanation.evidence
    ]
    return asdict(explanation) | {"evidence": items}


def _reference_first(clusters: ReviewedClusters, members: np.ndarray) -> np.ndarray:
    """A full and sure row to compare with, then the others from the most doubtful, as many as are shown."""
    confidence = clusters.run.confidence
    ranked = members[np.argsort(-confidence[members], kind="stable")]
    surest = ranked[:_ROWS_SHOWN]
    filled = [sum(map(bool, cells)) for cells in _cells(clusters, surest, clusters.run.found.columns)]
    reference = surest[np.argmax(confidence[surest] * filled)]
    return np.append(reference, ranked[ranked != reference][::-1][: _ROWS_SHOWN - 1])


def _status(clusters: ReviewedClusters, is_reviewed: bool, confidence: float) -> str:
    return "reviewed" if is_reviewed else "doubtful" if confidence < clusters.run.found.doubtful_below else "sure"


def _cells(clusters: ReviewedClusters, rows: np.ndarray, columns: Sequence[tuple[str, ...]]) -> list[list[str]]:
    taken = clusters.rows.take(rows)
    texts = [taken.text(*names).to_pylist() for names in columns]
    return [[column[place] for column in texts] for place in range(len(rows))]
