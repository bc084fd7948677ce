"""Kinds that describe an organisation."""

import re

import numpy as np

from sameas.clustering.columns.kinds.general import squeezed_forms
from sameas.clustering.columns.kinds.kind import Forms, Kind, Sample, Trait, folded_forms
from sameas.clustering.comparisons.choices import CHOICES
from sameas.clustering.comparisons.organisations import ORGANISATIONS
from sameas.text.languages import meanings

_DOTTED = re.compile(r"(?<=\b\w)\.(?=\w\b)")


def _name_forms(cells: list[str], counts: np.ndarray) -> Forms:
    """Limited is Ltd, S.A. is SA, and "and" is dropped, as "&" is."""
    forms, dropped = meanings("legal_forms"), meanings("conjunctions")
    names = [name.split() for name in folded_forms([_DOTTED.sub("", cell) for cell in cells], counts)[0]]
    return [" ".join([forms.get(word, word) for word in name if word not in dropped] or name) for name in names], None


def _holds_organisations(sample: Sample) -> bool:
    forms = meanings("legal_forms")
    return sample.words > 1.4 and sample.share(lambda text: text.rpartition(" ")[2] in forms, sample.folded) > 0.25


def _legal_forms(cells: list[str], counts: np.ndarray) -> Forms:
    return [meanings("legal_forms").get(text, text) for text in squeezed_forms(cells, counts)[0]], None


def _holds_legal_forms(sample: Sample) -> bool:
    return sample.share(lambda text: text.replace(" ", "") in meanings("legal_forms"), sample.folded) > 0.8


ORGANISATION = Kind("organisation", ORGANISATIONS, Trait.FEW | Trait.NAMING, _name_forms, shows=_holds_organisations)
LEGAL_FORM = Kind("legal_form", CHOICES, Trait.MANY | Trait.SINGLE, _legal_forms, shows=_holds_legal_forms)
