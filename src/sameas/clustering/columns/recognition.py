"""Working out what one column holds, from its header and its values together."""

from sameas.clustering.columns.kinds.general import IGNORED
from sameas.clustering.columns.kinds.kind import Kind, Sample
from sameas.clustering.columns.kinds.registry import BY_VALUES, KINDS, UNMISTAKABLE
from sameas.text.languages import header_kinds


def recognise(sample: Sample, header: str) -> Kind:
    if not sample.raw:
        return IGNORED

    def shown(kinds: tuple[Kind, ...]) -> Kind | None:
        return next((kind for kind in kinds if kind.shows and kind.shows(sample)), None)

    named = (KINDS[kind] for kind in header_kinds(header) if KINDS[kind].fits(sample))
    return shown(UNMISTAKABLE) or next(named, None) or shown(BY_VALUES) or IGNORED
