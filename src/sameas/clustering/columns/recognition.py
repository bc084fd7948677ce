"""Working out what one column holds, from its header and its values together."""

import re

from sameas.clustering.columns.kinds.general import IGNORED
from sameas.clustering.columns.kinds.kind import Kind, Sample
from sameas.clustering.columns.kinds.registry import BY_VALUES, KINDS, UNMISTAKABLE
from sameas.text.cells import fold_cells
from sameas.text.languages import header_meanings

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)")
_LONGEST_PHRASE = 4


def kinds_named_by(header: str) -> list[Kind]:
    """The longest phrase comes first, and then the last: "customer email" is an email."""
    words = fold_cells([_WORD_BREAK.sub(" ", header)])[0].split()
    phrases = (
        "".join(words[start : start + length])
        for length in range(min(_LONGEST_PHRASE, len(words)), 0, -1)
        for start in range(len(words) - length, -1, -1)
    )
    known = header_meanings()
    whole = known.get("=" + "".join(words), [])
    return [KINDS[name] for name in (*whole, *(name for phrase in phrases for name in known.get(phrase, [])))]


def recognise(sample: Sample, header: str) -> Kind:
    if not sample.raw:
        return IGNORED

    def shown(kinds: tuple[Kind, ...]) -> Kind | None:
        return next((kind for kind in kinds if kind.shows and kind.shows(sample)), None)

    named = (kind for kind in kinds_named_by(header) if kind.fits(sample))
    return shown(UNMISTAKABLE) or next(named, None) or shown(BY_VALUES) or IGNORED
