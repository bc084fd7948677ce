"""The single-link model of Eq. 11, by max-sum belief propagation.

Mention i has one factor, s_i(y_i) + max_j s_ij(y_i, y_j), over every mention. Here a pair with no edge scores minus
infinity, and a mention may link to itself for 0.
"""

import numpy as np

from sameas.inference.attention.star import CandidateGraph, checked_scores
from sameas.inference.settings import require_count, require_number
from sameas.runtime.jit import bare_kernel


def factor_messages(graph: CandidateGraph, local: np.ndarray, pairwise: np.ndarray, messages: np.ndarray) -> np.ndarray:
    """One parallel round of Eq. 12. `messages` (n, C) holds the last message from each factor to each candidate.

    Messages to a mention are shifted so that their largest is 0.
    """
    local, pairwise = checked_scores(graph, local, pairwise)
    incoming = _shifted(graph, messages.sum(0) - messages)
    sent = np.empty(incoming.shape)
    scratch = np.empty((2, len(incoming)))
    _send(graph.first, graph.owner, graph.first_edge, graph.target, local, pairwise, incoming, scratch, sent)
    return _shifted(graph, sent)


def single_link_beliefs(
    graph: CandidateGraph, local: np.ndarray, pairwise: np.ndarray, *, rounds: int = 30, damping: float = 0.5
) -> np.ndarray:
    """Each candidate's belief (C), given finite `local` (C) and `pairwise` (E) scores.

    Messages are passed until they settle, for at most `rounds`. Each keeps the share `damping` of its last value.
    """
    require_count("rounds", rounds, 1)
    require_number("damping", damping, 0, 1)
    messages = np.zeros((len(graph.first) - 1, len(local)))
    for _ in range(rounds if len(local) else 0):
        change = factor_messages(graph, local, pairwise, messages) - messages
        messages += (1 - damping) * change
        if np.abs(change).max() < 1e-4:
            break
    return messages.sum(0)


def _shifted(graph: CandidateGraph, messages: np.ndarray) -> np.ndarray:
    sizes = np.diff(graph.first)
    peaks = np.maximum.reduceat(messages, graph.first[:-1][sizes > 0], axis=1)
    return np.ascontiguousarray(messages - peaks.repeat(sizes[sizes > 0], axis=1))


@bare_kernel
def _send(
    first: np.ndarray,
    owner: np.ndarray,
    first_edge: np.ndarray,
    target: np.ndarray,
    local: np.ndarray,
    pairwise: np.ndarray,
    incoming: np.ndarray,
    scratch: np.ndarray,
    sent: np.ndarray,
) -> None:
    """Fill in `sent`. Each mention's largest incoming message is 0, so mentions that are not linked to add nothing.
    The maximum over all labellings therefore needs only the two best links of each candidate."""
    gain, unlinked = scratch[0], scratch[1]
    n = len(first) - 1
    for i in range(n):
        for j in range(n):
            unlinked[j] = -np.inf if first[i] < first[i + 1] else 0.0
        for b in range(len(owner)):
            sent[i, b] = -np.inf
        for a in range(first[i], first[i + 1]):
            for j in range(n):
                gain[j] = 0.0
            for e in range(first_edge[a], first_edge[a + 1]):
                b = target[e]
                if owner[b] != i:
                    gain[owner[b]] = max(gain[owner[b]], pairwise[e] + incoming[i, b])
            best_mention, best, second = i, 0.0, 0.0
            for j in range(n):
                if gain[j] > best:
                    best_mention, best, second = j, gain[j], best
                elif gain[j] > second:
                    second = gain[j]
            sent[i, a] = local[a] + best
            own = local[a] + incoming[i, a]
            for j in range(n):
                unlinked[j] = max(unlinked[j], own + (second if j == best_mention else best))
            for e in range(first_edge[a], first_edge[a + 1]):
                b = target[e]
                if owner[b] != i:
                    sent[i, b] = max(sent[i, b], own + pairwise[e])
        for b in range(len(owner)):
            if owner[b] != i:
                sent[i, b] = max(sent[i, b], unlinked[owner[b]])
