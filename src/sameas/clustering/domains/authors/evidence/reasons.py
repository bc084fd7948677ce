"""Why two mentions were or were not given to one person."""

import math

import numpy as np

from sameas.clustering.domains.authors.evidence.groups import SIZE
from sameas.clustering.domains.authors.evidence.scoring import FEATURES, INCOMPATIBLE, Profiles, lay_out, log_odds
from sameas.clustering.domains.authors.evidence.tokens import CIRCLE, COAUTHOR, KINDS, RESOLVED
from sameas.clustering.domains.authors.sampling.partition import arrange
from sameas.clustering.domains.authors.sampling.passes import PaperNotes, Passes
from sameas.clustering.results.explanation import Evidence
from sameas.formats.arrays import encoded, from_numpy, to_numpy
from sameas.text.messages import counted

# These overlap so much that only the sum of their weights means anything.
_SHOWN_WITH = {"coauthors' initials": "coauthors", "venue words": "venues"}
_WORDING = {"prior": "starting point"}


def weigh(
    passes: Passes, notes: PaperNotes | None, clusters: np.ndarray, first: int, second: int
) -> tuple[tuple[Evidence, ...], float, float, str]:
    """The evidence, its sum, the probability and the reason.

    Mentions of two people are compared through all that those people wrote. If they are one person's, the first is
    compared with the rest of that person.
    """
    block, paper, orcid = (to_numpy(passes.mentions[column]) for column in ("block", "paper", "orcid"))
    joined = clusters[first] == clusters[second]
    if block[first] != block[second] or not block[first]:
        return ((), 0, 1, "an ORCID joins their names") if joined else ((), 0, 0, "their surnames or initials differ")
    if orcid[first] and orcid[first] == orcid[second]:
        return (), 0, 1, "they have the same ORCID"
    rows = np.flatnonzero(block == block[first])
    arranged = arrange(passes.mentions.take(from_numpy(rows)), passes.statistics, notes and notes.of(paper[rows]))
    rows, groups = rows[arranged.order], arranged.groups
    one, other = (groups.of_mention[rows == row][0] for row in (first, second))
    if one == other:
        return (), 0, 1, "they are one author of one paper, or have one ORCID"
    labels = groups.of_any_mention(clusters[rows])
    labels[one] *= not joined
    labels = encoded(from_numpy(labels))[0]
    people = groups.merged(labels)
    profiles, a, b = lay_out(people, passes.settings.strict_weights)[0], int(labels[one]), int(labels[other])
    score = log_odds(profiles, a, b)
    start, tags = people.conflicts()
    if score == INCOMPATIBLE and not joined:
        return (), 0, 0, "their people have names or ORCIDs that cannot be one person's"
    if shared := set(tags[start[a] : start[a + 1]]) & set(tags[start[b] : start[b + 1]]):
        if min(shared) < 0:
            return (), 0, 0, "you said that their people are not the same"
        if shared.intersection(people.mentions.source):
            return (), 0, 0, "their people share a value in the column that keeps rows apart"
        return (), 0, 0, "their people are two authors of one paper"
    sizes = [counted(int(people.totals[group, SIZE]), "mention") for group in (a, b)]
    if joined:
        reason = f"the first was weighed against the person's other {sizes[1]}"
    else:
        reason = f"their people, of {sizes[0]} and {sizes[1]}, were weighed against each other"
    return _evidence(profiles, a, b), score, (1 + math.tanh(score / 2)) / 2, reason


def _evidence(profiles: Profiles, a: int, b: int) -> tuple[Evidence, ...]:
    weights: dict[str, float] = {}
    for feature, weight in zip(FEATURES, (profiles.weights * profiles.features).tolist(), strict=True):
        kind = feature.partition(":")[0]
        about = _SHOWN_WITH.get(kind, kind)
        weights[about] = weights.get(about, 0) + weight
    ours, theirs = (slice(*profiles.token_start[group : group + 2]) for group in (a, b))
    both, in_ours, in_theirs = np.intersect1d(profiles.token[ours], profiles.token[theirs], return_indices=True)
    matching = profiles.strength[ours][in_ours] + profiles.strength[theirs][in_theirs] > 0
    shared = np.bincount(profiles.token_kind[both[matching]], minlength=len(KINDS))
    findings = {kind: f"{count or 'none'} shared" for kind, count in zip(KINDS, shared, strict=True)}
    for kind, about in _SHOWN_WITH.items():
        if count := shared[KINDS.index(kind)]:
            findings[about] += f"; {kind}: {count}"
    if shared[COAUTHOR] or shared[RESOLVED]:
        findings[KINDS[CIRCLE]] = "not counted beside a shared coauthor"
    findings |= {
        about: f"{profiles.features[FEATURES.index(f'{about}: alike')]:.0%} alike"
        for about in ("title topics", "venue topics")
    }
    findings |= {
        "prior": "for any two people with such a name",
        "name": "how common it is, and how it is written",
        "size": "how many mentions each has",
        "years": "how far apart, and how early",
    }
    return tuple(
        Evidence(_WORDING.get(about, about), "", "", findings[about], weight)
        for about, weight in weights.items()
        if weight
    )
