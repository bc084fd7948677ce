"""What groups of mentions can have in common: coauthors, words, venues. A token belongs to one block."""

from typing import NamedTuple

import numpy as np

from sameas.runtime.jit import kernel

KINDS = (
    "coauthors",
    "coauthors' initials",
    "resolved coauthors",
    "coauthors' circles",
    "title words",
    "venues",
    "venue words",
    "affiliation words",
)
KIND_COUNT = len(KINDS)
COAUTHOR, COAUTHOR_BLOCK, RESOLVED, CIRCLE, WORD, VENUE, VENUE_WORD, AFFILIATION = range(KIND_COUNT)


class Postings(NamedTuple):
    """Token t is held `times[e]` times by `holder[e]`, for e from `start[t]` to `start[t + 1]`.

    A count of 0 matches only a count above 0: so Mina Park and Minho Park each match M. Park, and not each other.
    A token that can match nothing is dropped.
    """

    kind: np.ndarray  # uint8 [tokens]
    weight: np.ndarray  # float32 [tokens]
    start: np.ndarray  # int64 [tokens + 1]
    holder: np.ndarray  # int32
    times: np.ndarray  # float32


class Holdings(NamedTuple):
    """The same entries by holder, each holder's in order of token."""

    start: np.ndarray  # int64 [holders + 1]
    token: np.ndarray  # int32
    strength: np.ndarray  # float32: the root of the count
    posting: np.ndarray  # int32: the entry's place in the postings


@kernel
def post(
    kind: int, owners: np.ndarray, codes: np.ndarray, counts: np.ndarray, code_weight: np.ndarray, block: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The postings of (mention, code) entries that are in order of block, including unshared tokens."""
    block_seen, token_of = np.full(len(code_weight), -1, np.int64), np.empty(len(code_weight), np.int32)
    tokens, weight = np.empty(len(codes), np.int32), np.empty(len(codes), np.float32)
    start, count = np.zeros(len(codes) + 2, np.int64), 0
    for entry in range(len(codes)):
        code = codes[entry]
        if block_seen[code] != block[owners[entry]]:
            block_seen[code], token_of[code], weight[count] = block[owners[entry]], count, code_weight[code]
            count += 1
        tokens[entry] = token_of[code]
        start[token_of[code] + 2] += 1
    for token in range(count):
        start[token + 2] += start[token + 1]
    holder, held = np.empty(len(codes), np.int32), np.empty(len(codes), np.float32)
    for entry in range(len(codes)):
        holder[start[tokens[entry] + 1]], held[start[tokens[entry] + 1]] = owners[entry], counts[entry]
        start[tokens[entry] + 1] += 1
    return np.full(count, kind, np.uint8), weight[:count], start[: count + 1], holder, held


def concatenated(parts: list[Postings]) -> Postings:
    kind, weight, _, holder, count = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    start = np.append(0, np.cumsum(np.concatenate([np.diff(part.start) for part in parts])))
    return Postings(kind, weight, start, holder, count)


def regrouped(postings: Postings, group: np.ndarray, groups: int) -> Postings:
    """With each holder replaced by its group."""
    return Postings(*_regrouped(postings, group.astype(np.int32, copy=False), groups))


@kernel
def _regrouped(
    old: Postings, group: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    kind, weight, start = np.empty_like(old.kind), np.empty_like(old.weight), np.zeros_like(old.start)
    holder, count = np.empty_like(old.holder), np.empty_like(old.times)
    token_seen, place = np.full(groups, -1, np.int32), np.empty(groups, np.int64)
    tokens = end = 0
    for token in range(len(old.kind)):
        matches = False
        for entry in range(old.start[token], old.start[token + 1]):
            matches |= old.times[entry] > 0
            owner = group[old.holder[entry]]
            if token_seen[owner] != token:
                token_seen[owner], place[owner], holder[end], count[end] = token, end, owner, 0
                end += 1
            count[place[owner]] += old.times[entry]
        if end - start[tokens] < 2 or not matches:
            end = start[tokens]
        else:
            kind[tokens], weight[tokens], start[tokens + 1] = old.kind[token], old.weight[token], end
            tokens += 1
    return kind[:tokens], weight[:tokens], start[: tokens + 1], holder[:end], count[:end]


def holdings(postings: Postings, holders: int) -> Holdings:
    return Holdings(*_transposed(postings, holders))


@kernel
def _transposed(postings: Postings, holders: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    start, entries = np.zeros(holders + 2, np.int64), len(postings.holder)
    for entry in range(entries):
        start[postings.holder[entry] + 2] += 1
    for holder in range(holders):
        start[holder + 2] += start[holder + 1]
    tokens, strength, posting = np.empty(entries, np.int32), np.empty(entries, np.float32), np.empty(entries, np.int32)
    for token in range(len(postings.kind)):
        for entry in range(postings.start[token], postings.start[token + 1]):
            place = start[postings.holder[entry] + 1]
            tokens[place], strength[place], posting[place] = token, np.sqrt(postings.times[entry]), entry
            start[postings.holder[entry] + 1] += 1
    return start[: holders + 1], tokens, strength, posting
