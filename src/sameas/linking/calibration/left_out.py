"""A floor on the probability of NIL, for a name that also means something that the KB left out."""

import numpy as np

from sameas.kb.store.snapshot import Snapshot
from sameas.linking.shortlist import Shortlist
from sameas.text.words import fold

_SMOOTHING = 0.5


def least_nil(store: Snapshot, shortlist: Shortlist, best: np.ndarray) -> np.ndarray:
    """For each name that has candidates, the share of its uses that mean what was left out.

    Context cannot lower it, since the KB knows nothing of those rivals' words. A longer mention in the text can, as can
    a label or an update.
    """
    assert store.left_out
    candidates, names, base = shortlist.candidates, store.segment.names, store.overlay.base
    is_exempt = (candidates["antecedent"] + candidates["taught"] > 0) | (candidates.entity >= len(base.ids))
    floors = np.zeros(len(best))
    for place in np.flatnonzero(~is_exempt[best]).tolist():
        name = shortlist.passage.names[candidates.owner[best[place]]]
        key = fold(name.definition) if name.definition else name.key
        if (number := store.left_out.keys.get(key)) is None or (own := names.keys.get(key, -1)) >= len(base.names.keys):
            continue
        lost, kept = store.left_out.uses.item(number), float(names.count[names.postings(own)].sum()) if own >= 0 else 0
        floors[place] = lost / (lost + kept + _SMOOTHING)
    return floors
