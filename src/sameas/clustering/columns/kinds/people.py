"""Kinds that describe one person."""

import re

import numpy as np

from sameas.clustering.columns.kinds.general import code_forms, holds_codes, holds_lists, is_short
from sameas.clustering.columns.kinds.kind import Forms, Kind, Sample, Trait, folded_forms
from sameas.clustering.columns.kinds.times import date_forms, holds_any_dates, holds_years
from sameas.clustering.comparisons.choices import CHOICES
from sameas.clustering.comparisons.dates import DATES
from sameas.clustering.comparisons.names import NAMES
from sameas.clustering.comparisons.spellings import SPELLINGS
from sameas.clustering.comparisons.words import WORDS
from sameas.clustering.comparisons.years import YEARS
from sameas.clustering.domains.records.encoding.vocabulary import SEX_MARKS
from sameas.text.languages import ENGLISH, PERSONAL_NAMES, given_names, meanings

_INITIALS_AND_SURNAME = re.compile(r"([A-Z]\. ?){1,3}[A-Z][^\W\d]+|[A-Z][^\W\d]+, ([A-Z]\. ?){1,3}")
_SUFFIXES = meanings("suffixes")
# After a comma, these are no given name. Junior and Senior may be.
_AFTER_NAME = sorted(PERSONAL_NAMES.degrees.union(word for word in _SUFFIXES if len(word) <= 3))
_SURNAME_FIRST = re.compile(rf"([^,]+),(?! *(?:{'|'.join(map(re.escape, _AFTER_NAME))})\b)(.+)", re.IGNORECASE)
_NATIONAL_ID = re.compile(r"\d{3}-\d{2}-\d{4}")
_DIGIT = re.compile(r"\d")


def _person_forms(cells: list[str], counts: np.ndarray) -> Forms:
    """Given names, surname, and then a mark for any suffix, or title that tells the sex."""
    in_order = [
        f"{parts[2]} {parts[1]}" if "," in cell and (parts := _SURNAME_FIRST.fullmatch(cell)) else cell
        for cell in cells
    ]
    titles = meanings("titles")
    special = titles.keys() | _SUFFIXES.keys()

    def form(name: str) -> str:
        words = name.split()
        if len(words) < 2 or special.isdisjoint(words):
            return name
        marks = [SEX_MARKS.get(titles[words.pop(0)])] if words[0] in titles else []
        marks += [_SUFFIXES[word] for word in words[1:] if word in _SUFFIXES]
        return " ".join(filter(None, [words[0], *(word for word in words[1:] if word not in _SUFFIXES), *marks]))

    return list(map(form, folded_forms(in_order, counts)[0])), None


def _share_of_people(sample: Sample) -> float:
    """Surnames, towns and firms have a given name now and then."""
    named = [text for text in sample.folded if not given_names().isdisjoint(text.split()) and not _DIGIT.search(text)]
    known = set(named) if len(named) >= 2 else set()
    return sample.share(known.__contains__, sample.folded) + sample.share(_INITIALS_AND_SURNAME.fullmatch)


def _holds_people(sample: Sample) -> bool:
    has_titles = sample.share(lambda text: not meanings("titles").keys().isdisjoint(text.split()), sample.folded) > 0.6
    is_one_name = sample.words < 5 and (has_titles or not holds_lists(sample))
    return is_one_name and _share_of_people(sample) > (0.25 if sample.words > 1.4 else 0.2)


def _sex_forms(cells: list[str], counts: np.ndarray) -> Forms:
    sexes = meanings("sexes") | meanings("titles")
    forms = [sexes.get(text, text) for text in code_forms(cells, counts)[0]]
    return ["" if form == "either" else form for form in forms], None


def _holds_sexes(sample: Sample) -> bool:
    sexes = meanings("sexes") | meanings("titles")
    return sample.share(sexes.__contains__, sample.folded) > 0.8 and {"male", "female"} <= set(
        map(sexes.get, sample.folded)
    )


def _suffix_forms(cells: list[str], counts: np.ndarray) -> Forms:
    """Degrees and honours are often left out, so they count as missing."""
    forms = folded_forms(cells, counts)[0]
    return [next((_SUFFIXES[word] for word in text.split() if word in _SUFFIXES), "") for text in forms], None


def _has_suffixes(sample: Sample) -> bool:
    return not _SUFFIXES.keys().isdisjoint(sample.folded)


def _holds_suffixes(sample: Sample) -> bool:
    return sample.share(_SUFFIXES.__contains__, sample.folded) > 0.8 and not ENGLISH.generations.isdisjoint(
        sample.folded
    )


PERSON = Kind(
    "person",
    NAMES,
    Trait.FEW | Trait.SINGLE | Trait.NAMING,
    _person_forms,
    is_short,
    _holds_people,
    "name",
    tells_apart=("another given name", "another suffix or title", "different"),
)
GIVEN_NAME = Kind(
    "given_name",
    WORDS,
    Trait.MANY | Trait.LASTING | Trait.NAMING,
    fits=is_short,
    shows=lambda sample: sample.words <= 1.4 and _holds_people(sample),
    part_of="name",
    tells_apart=("different",),
)
MIDDLE_NAME = Kind("middle_name", WORDS, Trait.MANY | Trait.FIXED, fits=is_short, part_of="name")
SURNAME = Kind("surname", WORDS, Trait.FEW | Trait.SINGLE | Trait.NAMING, fits=is_short, part_of="name")
SUFFIX = Kind(
    "suffix",
    CHOICES,
    Trait.MANY | Trait.LASTING,
    _suffix_forms,
    _has_suffixes,
    _holds_suffixes,
    "name",
    tells_apart=("different",),
)
SEX = Kind("sex", CHOICES, Trait.MANY | Trait.LASTING, _sex_forms, lambda sample: sample.distinct <= 12, _holds_sexes)
BIRTH_DATE = Kind(
    "birth_date",
    DATES,
    Trait.FEW | Trait.LASTING,
    date_forms,
    holds_any_dates,
    reads_whole_column=True,
    tells_apart=("different",),
)
BIRTH_YEAR = Kind("birth_year", YEARS, Trait.MANY | Trait.LASTING, code_forms, holds_years)
AGE = Kind("age", YEARS, Trait.MANY | Trait.SINGLE, code_forms, lambda sample: sample.is_numeric)
NATIONAL_ID = Kind(
    "national_id",
    SPELLINGS,
    Trait.OWN | Trait.LASTING,
    code_forms,
    holds_codes,
    lambda sample: sample.share(_NATIONAL_ID.fullmatch) > 0.7,
)
