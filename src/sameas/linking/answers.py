"""A passage's answers as plain data, with the reasons for them."""

from bisect import bisect_left
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from sameas.kb.knowledge_base import KnowledgeBase
from sameas.kb.store.graph import INDIRECT, LINKS, MENTIONS, OUTWARD
from sameas.linking.calibration.confidence import Probabilities
from sameas.linking.coherence.edges import SAME
from sameas.linking.coherence.scoring import Scored
from sameas.linking.mentions import Span
from sameas.linking.shortlist import Shortlist
from sameas.runtime.ragged import offsets, ranks

_MOST_FOCUSED, _LEAST_ATTENTION = 10, 0.05

Answer = dict[str, Any]


def _rounded_down(probabilities: np.ndarray) -> list[float]:
    """So that rounding never makes a sum exceed 1."""
    return (np.floor(probabilities * (1e4 - 1e-6)) / 1e4).tolist()


class Answerer:
    def __init__(self, store: KnowledgeBase, nil_threshold: float, shown: int, alias_source: int) -> None:
        """`alias_source` is the bit of the one source of aliases that may give answers, or 0."""
        kb, self._alias_source = store.snapshot.segment, alias_source
        self._gloss = lru_cache(1 << 16)(store.snapshot.gloss)
        self._kb, self._nil_threshold, self._shown = kb, nil_threshold, shown
        self._label = lru_cache(1 << 16)(lambda entity: (kb.ids.restore_key(entity), kb.name[entity]))
        self._direct = lru_cache(1 << 16)(self._describe_direct)

    def __call__(self, shortlist: Shortlist, scored: Scored, probabilities: Probabilities) -> dict[Span, Answer]:
        """For each span that the passage answers for. The mentions of one name share an answer."""
        passage, candidates, (probability, nil) = shortlist.passage, shortlist.candidates, probabilities
        if self._alias_source:
            # A negative probability marks a candidate that is not to be listed.
            probability = np.where(candidates.sources & self._alias_source == 0, -1, probability)
        order = np.lexsort((-scored.scores, probability < 0, candidates.owner))
        rows = order[(ranks(candidates.owner) < self._shown) & (probability[order] >= 0)]
        labels, shares = map(self._label, candidates.entity[rows].tolist()), _rounded_down(probability[rows])
        listed = [{"entity": id, "name": name, "probability": p} for (id, name), p in zip(labels, shares, strict=True)]
        bounds, answers, linked = pairwise(offsets(candidates.owner[rows], len(nil)).tolist()), [], []
        for name, (start, stop), p_nil in zip(passage.names, bounds, _rounded_down(nil), strict=True):
            own = listed[start:stop]
            answers.append(answer := {"text": name.text, **self.decide(own, p_nil), "candidates": own, "focus": []})
            if answer["entity"] is not None:
                linked.append(start)
        if scored.stars and linked:
            self._add_focus(shortlist, scored, rows[linked], answers)
        return {passage.spans[number]: answers[passage.name_of[number]] for number in passage.answered}

    def decide(self, listed: list[dict[str, Any]], p_nil: float) -> Answer:
        """The first of these candidates, or NIL."""
        if not listed or p_nil > self._nil_threshold:
            return {"entity": None, "name": None, "description": None, "confidence": p_nil, "nil_probability": p_nil}
        best = listed[0]
        return {
            "entity": best["entity"],
            "name": best["name"],
            "description": self._gloss(best["entity"]) or None,
            "confidence": best["probability"],
            "nil_probability": p_nil,
        }

    def _add_focus(self, shortlist: Shortlist, scored: Scored, rows: np.ndarray, answers: list[Answer]) -> None:
        stars, edges, candidates, names = scored.stars, shortlist.edges, shortlist.candidates, shortlist.passage.names
        assert stars is not None and scored.gains is not None
        attention, edge = stars.attention[rows], stars.edge[rows]
        gain = scored.gains[rows]
        # Attention must rest somewhere even when nothing helps; those mentions explain nothing, and are left out.
        which, other = ((attention >= _LEAST_ATTENTION) & (gain > 0)).nonzero()
        order = np.lexsort((-gain[which, other], which))[ranks(which) < _MOST_FOCUSED]
        which, other = which[order], other[order]
        row, edge = rows[which], edge[which, other]
        columns = (
            candidates.owner[row],
            other,
            candidates.entity[row],
            candidates.entity[stars.supporter[row, other]],
            attention[which, other].round(3),
            gain[which, other].round(3),
            edges.features[edge, SAME],
            *edges.reason[edge].T,
        )
        for number, j, entity, supporter, weight, support, same, position, shared in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            if same:
                reason = "same entity"
            elif position >= 0:
                reason = self._direct(entity, position)
            else:
                reason = f"both tied to {self._label(shared)[1]}" if shared >= 0 else "related names"
            spans = names[j].spans
            start, end = spans[bisect_left(spans, names[number].spans[0], 1) - 1]
            text, id = names[j].text, self._label(supporter)[0]
            answers[number]["focus"].append(
                {
                    "start": start,
                    "end": end,
                    "text": text,
                    "entity": id,
                    "weight": weight,
                    "support": support,
                    "edge": reason,
                }
            )

    def _describe_direct(self, entity: int, position: int) -> str:
        """The wording of a direct edge. `position` is its place in the graph, among the edges of either end."""
        graph = self._kb.graph
        if not (kind := graph.kind.item(position)):
            counts = graph.counts[position]
            return "linked" if counts[LINKS] else "named in text" if counts[MENTIONS] else "related"
        is_outward = bool(kind & OUTWARD) == (graph.neighbour.item(position) != entity)
        relation = self._kb.relation_names[graph.relation.item(position)]
        return f"{relation}{'' if is_outward else ' (reversed)'}{' (inherited)' if kind & INDIRECT else ''}"
