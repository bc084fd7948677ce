"""Counting the aliases and the words of each page, and the words around each link."""

import numpy as np
import pyarrow as pa

from sameas.kb.sources.mediawiki.counting.phrases import find_phrases
from sameas.kb.sources.mediawiki.counting.tokens import Tokens, tokenise
from sameas.kb.sources.mediawiki.wikitext import ASIDE
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import offsets, owners_of

_PAGE_WORDS = 600
"""An entity is described by this many words from the top of its page."""

_CONTEXT_WORDS = 8
"""The context of a link is this many words on each side."""


def count_pages(pages: pa.RecordBatch, phrases: np.ndarray) -> dict[str, pa.Table]:
    """The rows of three tables, given the `page`, `text` and `links` of some pages, and the phrase table."""
    page, tokens = pages["page"].to_numpy(), tokenise(pages["text"])
    is_content = tokens.code >= 0
    codes, bytes_ = tokens.code[is_content], tokens.byte[is_content]
    first = bytes_.searchsorted(tokens.first_byte)
    owner = owners_of(first)
    is_early = np.arange(len(owner)) - first[owner] < _PAGE_WORDS
    return {
        "wiki_hits": _tally(page, "phrase", *find_phrases(tokens, phrases)),
        "wiki_words": _tally(page, "word", owner[is_early], codes[is_early]),
        "wiki_contexts": _contexts(page, pages["links"], tokens, first, codes, bytes_),
    }


def _tally(page: np.ndarray, name: str, owner: np.ndarray, values: np.ndarray) -> pa.Table:
    """How often each page has each value, given sorted owners."""
    first, distinct, counts = offsets(owner, len(page)), values.astype(np.int64), np.zeros(len(values), np.int32)
    _count_repeats(first, distinct, np.full(2 << int(np.diff(first).max(initial=1)).bit_length(), -1), counts)
    kept = counts > 0
    return pa.table({"page": page[owner[kept]], name: values[kept], "count": counts[kept]})


@bare_kernel
def _count_repeats(first: np.ndarray, values: np.ndarray, seen: np.ndarray, counts: np.ndarray) -> None:
    """Put the count of each distinct value of a row at its first position. `seen` is a hash table to work in."""
    mask = len(seen) - 1
    for row in range(len(first) - 1):
        for i in range(first[row], first[row + 1]):
            slot = values[i] >> 4 & mask
            while seen[slot] >= first[row] and values[seen[slot]] != values[i]:
                slot = slot + 1 & mask
            if seen[slot] < first[row]:
                seen[slot] = i
            counts[seen[slot]] += 1


def _contexts(
    page: np.ndarray, links: pa.ListArray, tokens: Tokens, first: np.ndarray, codes: np.ndarray, bytes_: np.ndarray
) -> pa.Table:
    in_text = links.flatten().field("place").to_numpy() != ASIDE
    link, row = links.flatten().filter(in_text), owners_of(links.offsets.to_numpy())[in_text]
    start = tokens.first_byte[row] + link.field("start").to_numpy()
    anchors = link.field("anchor")
    end = start + np.diff(np.frombuffer(anchors.buffers()[1], np.int32, len(anchors) + 1))
    steps = np.arange(_CONTEXT_WORDS)
    around = np.hstack([bytes_.searchsorted(start)[:, None] - 1 - steps, bytes_.searchsorted(end)[:, None] + steps])
    inside = (around >= first[row, None]) & (around < first[row + 1, None])
    words = pa.ListArray.from_arrays(np.append(0, inside.sum(1).cumsum()).astype(np.int32), codes[around[inside]])
    return pa.table({"page": page[row], "start": link.field("start"), "words": words})
