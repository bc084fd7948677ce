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
    shown = overview.first_row
    if search.strip():  # a cluster is then shown by its first row that was found
        matching = clusters.matching(search)[::-1]
        found = np.full(clusters.numbers.max() + 1, -1)
        found[clusters.numbers[matching]] = matching
        shown = found[overview.number]
        wanted = wanted & (shown >= 0)
    page = np.flatnonzero(wanted)[offset : offset + limit]
    titles = _cells(clusters, shown[page], clusters.columns[:8])
    listed = [
        {
            "cluster": int(overview.number[place]),
            "row": int(shown[place]),
            "id": clusters.rows.name_of(shown[place]),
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
    run, members = clusters.run, clusters.members(row)
    shown = _reference_first(clusters, members, [row, *also])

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
                    "rows": _lines(clusters, np.append(closest, theirs[theirs != closest])[:_NEARBY_ROWS], shown[0]),
                }
            )
    lowest = float(run.confidence[members].min())
    return {
        "cluster": int(clusters.numbers[row]),
        "size": len(members),
        "status": _status(clusters, clusters.is_reviewed(members), lowest),
        "confidence": lowest,
        "columns": _headers(clusters),
        "rows": _lines(clusters, shown, shown[0]),
        "nearby": nearby,
    }


def pair(clusters: ReviewedClusters, first: int, second: int) -> dict[str, Any]:
    return {"columns": _headers(clusters), "rows": _lines(clusters, np.array([first, second]), first)}


def evidence(clusters: ReviewedClusters, first: int, second: int) -> dict[str, Any]:
    explanation = clusters.run.found.explain(clusters.run.clusters, first, second)
    items = [
        asdict(item) | {"first": shortened(item.first), "second": shortened(item.second)}
        for item in explanation.evidence
    ]
    return asdict(explanation) | {"evidence": items}


def _headers(clusters: ReviewedClusters) -> list[str]:
    return [" / ".join(names) for names in clusters.columns[:_COLUMNS_SHOWN]]


def _lines(clusters: ReviewedClusters, rows: np.ndarray, reference: int) -> list[dict[str, Any]]:
    """Each cell is in pieces, of which every second one differs from the reference row."""
    columns = clusters.columns[:_COLUMNS_SHOWN]
    theirs, *cells = _cells(clusters, np.append(reference, rows), columns)
    return [
        {
            "row": row,
            "id": clusters.rows.name_of(row),
            "file": clusters.rows.files[row].as_py(),
            "confidence": float(clusters.run.confidence[row]),
            "cells": [
                differences(cell, "" if names in alike else other)
                for cell, other, names in zip(own, theirs, columns, strict=True)
            ],
        }
        for row, own, alike in zip(rows.tolist(), cells, clusters.run.found.alike(reference, rows), strict=True)
    ]


def _reference_first(clusters: ReviewedClusters, members: np.ndarray, wanted: list[int]) -> np.ndarray:
    """A full and sure row to compare with, then as many of the most doubtful as are shown, and those `wanted`."""
    confidence = clusters.run.confidence
    ranked = members[np.argsort(-confidence[members], kind="stable")]
    surest = ranked[:_ROWS_SHOWN]
    filled = [sum(map(bool, cells)) for cells in _cells(clusters, surest, clusters.run.found.columns)]
    reference = surest[np.argmax(confidence[surest] * filled)]
    others = ranked[ranked != reference][::-1]
    return np.append(reference, others[(np.arange(len(others)) < _ROWS_SHOWN - 1) | np.isin(others, wanted)])


def _status(clusters: ReviewedClusters, is_reviewed: bool, confidence: float) -> str:
    return "reviewed" if is_reviewed else "doubtful" if confidence < clusters.run.found.doubtful_below else "sure"


def _cells(clusters: ReviewedClusters, rows: np.ndarray, columns: Sequence[tuple[str, ...]]) -> list[list[str]]:
    taken = clusters.rows.take(rows)
    texts = [taken.text(*names).to_pylist() for names in columns]
    return [[column[place] for column in texts] for place in range(len(rows))]
