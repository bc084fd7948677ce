"""Blocking: the few groups that each group might join, found in time linear in the number of groups."""

from typing import NamedTuple

import numpy as np

from sameas.clustering.domains.authors.evidence.groups import SIZE, Groups
from sameas.clustering.domains.authors.evidence.scoring import INCOMPATIBLE, Profiles, log_odds, names_fit
from sameas.clustering.domains.authors.evidence.tokens import Holdings, Postings
from sameas.runtime.jit import inlined_subroutine, kernel
from sameas.runtime.ragged import Lists, gather, ranks

_WINDOW = 6  # holders looked at on each side in a token's list, where groups of one name are next to each other
_BY_TOKENS = 8  # the groups that share most
_BY_SIZE = 4  # and the largest whose name fits, which may share nothing


class Candidates(NamedTuple):
    """Each pair once, in order of `first`."""

    first: np.ndarray
    second: np.ndarray
    log_odds: np.ndarray


def find_candidates(groups: Groups, profiles: Profiles, held: Holdings, wanted: np.ndarray) -> Candidates:
    """For the `wanted` groups, the scored pairs that names and ORCIDs allow."""
    name, size = profiles.names[profiles.name_start[:-1]], groups.totals[:, SIZE]
    chosen = np.flatnonzero(wanted)
    largest = _largest_by_name(name[chosen], chosen, size, groups.mentions.spellings.fits)
    partners = _partners(profiles, groups.postings, held, chosen, name, size**-0.25, *largest)
    return Candidates(*_scored(profiles, partners, chosen))


def _largest_by_name(name: np.ndarray, chosen: np.ndarray, size: np.ndarray, fits: Lists) -> Lists:
    count, by_size = len(fits.lengths), chosen[np.argsort(-size[chosen], kind="stable")]
    rank = np.empty(len(size), np.int64)
    rank[by_size] = np.arange(len(chosen))

    def best(names: np.ndarray, sized: np.ndarray) -> Lists:
        keys = np.sort(names << 32 | sized)
        keys = keys[ranks(keys >> 32) <= _BY_SIZE]
        return Lists.from_owners(keys >> 32, keys & 0xFFFFFFFF, count)

    own = best(name, rank[chosen])
    link, places = gather(own.start, fits.values)
    start, largest = best(fits.owners[link], own.values[places])
    return Lists(start, by_size[largest])


@inlined_subroutine
def _is_partner(partners: np.ndarray, group: int, other: int) -> bool:
    found = False
    for place in range(_BY_TOKENS + _BY_SIZE + 1):
        found |= partners[group, place] == other
    return found


@kernel
def _partners(
    profiles: Profiles,
    postings: Postings,
    held: Holdings,
    chosen: np.ndarray,
    name: np.ndarray,
    discount: np.ndarray,
    largest_start: np.ndarray,
    largest: np.ndarray,
) -> np.ndarray:
    """[groups, places] padded with -1."""
    partners = np.full((len(name), _BY_TOKENS + _BY_SIZE + 1), -1, np.int32)
    shared, met = np.zeros(len(name), np.float32), np.empty(len(name), np.int32)
    best = np.empty(_BY_TOKENS, np.float32)
    for group in chosen:
        count, first, last = 0, largest_start[name[group]], largest_start[name[group] + 1]
        if last - first > _BY_SIZE:  # otherwise the largest groups are all that fit the name
            for entry in range(held.start[group], held.start[group + 1]):
                token, own = held.token[entry], held.posting[entry]
                for posting in range(
                    max(postings.start[token], own - _WINDOW), min(postings.start[token + 1], own + _WINDOW + 1)
                ):
                    other = postings.holder[posting]
                    met[count] = other
                    count += shared[other] == 0 and other != group
                    shared[other] += postings.weight[token]
        shared[group] = 0
        best[:] = 0
        for other in met[:count]:
            overlap, shared[other] = shared[other] * discount[other], 0
            if overlap > best[-1] and (name[other] == name[group] or names_fit(profiles, name[group], name[other])):
                place = _BY_TOKENS - 1
                while place > 0 and best[place - 1] < overlap:
                    best[place], partners[group, place] = best[place - 1], partners[group, place - 1]
                    place -= 1
                best[place], partners[group, place] = overlap, other
        for place in range(last - first):
            if largest[first + place] != group and not _is_partner(partners, group, largest[first + place]):
                partners[group, _BY_TOKENS + place] = largest[first + place]
    return partners


@kernel
def _scored(profiles: Profiles, partners: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    most = len(chosen) * partners.shape[1]
    first, second, scores, count = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.float32), 0
    for group in chosen:
        for place in range(partners.shape[1]):
            other = int(partners[group, place])
            if other > group or (other >= 0 and not _is_partner(partners, other, group)):
                first[count], second[count], scores[count] = group, other, log_odds(profiles, group, other)
                count += scores[count] != INCOMPATIBLE
    return first[:count], second[:count], scores[:count]
