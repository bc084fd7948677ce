"""Working out what a row is from its columns, and refining the columns' kinds from that."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from sameas.clustering.columns.kinds.addresses import ADDRESS, CITY, COORDINATE, COUNTRY, REGION
from sameas.clustering.columns.kinds.contacts import EMAIL, PHONE, WEBSITE
from sameas.clustering.columns.kinds.events import AMOUNT, EVENT_NUMBER, MEASUREMENT, QUANTITY
from sameas.clustering.columns.kinds.general import CATEGORY, DESCRIPTION, LIST, NAME, NUMBER, RUNNING_NUMBER, TEXT
from sameas.clustering.columns.kinds.kind import Kind, Sample, Trait
from sameas.clustering.columns.kinds.labels import LABEL, holds_labels
from sameas.clustering.columns.kinds.organisations import LEGAL_FORM, ORGANISATION
from sameas.clustering.columns.kinds.people import (
    AGE,
    BIRTH_DATE,
    BIRTH_YEAR,
    GIVEN_NAME,
    MIDDLE_NAME,
    NATIONAL_ID,
    PERSON,
    SEX,
    SUFFIX,
    SURNAME,
)
from sameas.clustering.columns.kinds.products import BRAND, MODEL_NUMBER, PRICE, PRODUCT, VARIANT
from sameas.clustering.columns.kinds.publications import AUTHORS, EDITION, TITLE, VENUE
from sameas.clustering.columns.kinds.times import DATE, EDIT_TIME, ENTRY_TIME, EVENT_TIME, YEAR
from sameas.errors import SameasError
from sameas.text.figures.dates import parse_dates


class Entity(StrEnum):
    PERSON = "person"
    HOUSEHOLD = "household"
    ORGANISATION = "organisation"
    PRODUCT = "product"
    PUBLICATION = "publication"
    PLACE = "place"
    EVENT = "event"
    THING = "thing"
    """None of the others, as far as the columns show."""

    @property
    def described(self) -> str:
        wording = {Entity.EVENT: "an event, such as an order or a measurement", Entity.THING: "a thing of some kind"}
        return wording.get(self, f"{'an' if self is Entity.ORGANISATION else 'a'} {self}")


_OF_A_MEMBER = {GIVEN_NAME, MIDDLE_NAME, SUFFIX, SEX, BIRTH_DATE, BIRTH_YEAR, AGE, NATIONAL_ID}
OF_A_PERSON = _OF_A_MEMBER | {PERSON, SURNAME}
_OF_AN_EVENT = {EVENT_NUMBER, EVENT_TIME, QUANTITY}
_FIGURES = {AMOUNT, PRICE, NUMBER, MEASUREMENT}
_GOODS = {PRODUCT, BRAND, MODEL_NUMBER, VARIANT}
_PARTIES = {PERSON, SURNAME, ORGANISATION, EMAIL}
_NAMED_BY = {
    **dict.fromkeys([PERSON, GIVEN_NAME, SURNAME], Entity.PERSON),
    ORGANISATION: Entity.ORGANISATION,
    PRODUCT: Entity.PRODUCT,
}
_HINTS = [
    (Entity.PUBLICATION, {AUTHORS, VENUE, EDITION}),
    (Entity.PERSON, _OF_A_MEMBER | {SURNAME}),
    (Entity.PRODUCT, {PRICE, BRAND, MODEL_NUMBER, VARIANT, PRODUCT}),
    (Entity.ORGANISATION, {LEGAL_FORM, WEBSITE}),
    (Entity.PERSON, {EMAIL}),
    (Entity.THING, {PHONE, LIST}),
    (Entity.PLACE, {COORDINATE, CITY, REGION, COUNTRY}),
]
"""For rows whose name does not say what they are. The first that applies wins."""
_LIFETIME = 25  # birth dates span at least this many years from their 10th to their 90th percentile
_MOST_BYSTANDERS, _NAMES_A_BYSTANDER = 50, 6
_MAY_BE_LABELS = (NAME, CATEGORY, DESCRIPTION, TEXT, CITY, REGION, COUNTRY)


def entity_called(name: object, place: str) -> Entity:
    wanted = str(name).lower().replace("organization", "organisation")
    if wanted not in list(Entity):
        raise SameasError(f"{place}: the entity {name!r} is unknown. Use auto, or one of {', '.join(Entity)}.")
    return Entity(wanted)


def without_bystanders(kinds: Sequence[Kind], samples: Sequence[Sample]) -> list[Kind]:
    """A few people who recur beside many others, as sales reps do, are a category and not the rows' own names."""

    def is_bystander(kind: Kind, distinct: int) -> bool:
        rivals = (PERSON, SURNAME, ORGANISATION) if kind is PERSON else (PERSON,)
        most = max(
            (sample.distinct for other, sample in zip(kinds, samples, strict=True) if other in rivals), default=0
        )
        stands_alone = kind is PERSON or (kind is GIVEN_NAME and SURNAME not in kinds)
        return stands_alone and distinct <= min(_MOST_BYSTANDERS, most / _NAMES_A_BYSTANDER)

    return [CATEGORY if is_bystander(kind, each.distinct) else kind for kind, each in zip(kinds, samples, strict=True)]


def infer_entity(kinds: Sequence[Kind], samples: Sequence[Sample]) -> Entity:
    """Columns that are mostly empty say little about the rows, and are left out."""
    fullest = max((sample.filled for sample in samples), default=0)
    filled = [(kind, sample) for kind, sample in zip(kinds, samples, strict=True) if sample.filled > 0.4 * fullest]
    present = {kind for kind, _ in filled}
    names = [kind for kind, _ in filled if Trait.NAMING in kind.traits]
    varieties = [each.distinct / each.filled for kind, each in filled if kind in names or kind in (DESCRIPTION, LIST)]
    if _are_events(present, max(varieties, default=0)):
        return Entity.EVENT
    if {GIVEN_NAME, SURNAME} <= present:
        return Entity.PERSON
    if present & {TITLE, TEXT} and (present & {AUTHORS, VENUE} or {LIST, YEAR} <= present):
        return Entity.PUBLICATION
    if names and names[0] in _NAMED_BY:
        return _NAMED_BY[names[0]]
    if ADDRESS in present and not present & (_OF_A_MEMBER | {EMAIL, WEBSITE, LEGAL_FORM}):
        return Entity.THING if names else Entity.PLACE
    return next((entity for entity, hints in _HINTS if hints & present), Entity.THING)


def _are_events(present: set[Kind], variety: float) -> bool:
    """`variety` is the share of distinct values in the most varied column of names."""
    if present & {EVENT_NUMBER, EVENT_TIME}:
        return True
    has_figures = bool(present & _FIGURES)
    if present & {DATE, ENTRY_TIME}:
        is_transaction = AMOUNT in present or bool(present & _PARTIES and present & {PRODUCT, QUANTITY})
        return is_transaction or (has_figures and variety < 0.5)
    if RUNNING_NUMBER in present and present & {AMOUNT, NUMBER} and variety < 0.25:
        return True
    return has_figures and variety == 0 and not present & {ADDRESS, CITY, COORDINATE, MODEL_NUMBER, PRICE, EMAIL, PHONE}


def in_context(kinds: Sequence[Kind], samples: Sequence[Sample], entity: Entity) -> list[Kind]:
    """The kinds, made more exact where the other columns or the entity allow."""
    if entity is Entity.EVENT:
        as_event = {ENTRY_TIME: EVENT_TIME, DATE: EVENT_TIME, RUNNING_NUMBER: EVENT_NUMBER, NUMBER: MEASUREMENT}
        return [as_event.get(kind, kind) for kind in kinds]
    names = [place for place, kind in enumerate(kinds) if kind in (NAME, TEXT, TITLE)]
    names = names or [place for place, kind in enumerate(kinds) if kind is DESCRIPTION]
    most = max((samples[place].distinct for place in names), default=0)
    names.sort(key=lambda place: (kinds[place] is not TITLE, samples[place].distinct < most / 2))
    if entity in (Entity.PERSON, Entity.HOUSEHOLD):
        return _of_people(kinds, samples, names)
    if len(kinds) == 1 and kinds[0] in _MAY_BE_LABELS and holds_labels(samples[0]):
        return [LABEL]
    exact = list(kinds)
    if names and entity not in map(_NAMED_BY.get, kinds):
        exact[names[0]] = {Entity.ORGANISATION: ORGANISATION, Entity.PRODUCT: PRODUCT}.get(entity, kinds[names[0]])
    return exact


def _of_people(kinds: Sequence[Kind], samples: Sequence[Sample], names: list[int]) -> list[Kind]:
    """`names` are the columns that could hold the names, the likeliest first."""
    exact = list(kinds)
    for known, other in ((GIVEN_NAME, SURNAME), (SURNAME, GIVEN_NAME)):
        if known in kinds and other not in kinds:
            for place in [at for at in names if abs(at - kinds.index(known)) == 1 and samples[at].words < 1.6][:1]:
                exact[place] = other
    if names and {PERSON, GIVEN_NAME, SURNAME}.isdisjoint(kinds) and 1.5 < samples[names[0]].words < 5:
        exact[names[0]] = PERSON
    if BIRTH_DATE not in kinds:
        for place in [at for at, kind in enumerate(kinds) if kind is DATE and _spans_a_lifetime(samples[at])][:1]:
            exact[place] = BIRTH_DATE
    return exact


def _spans_a_lifetime(sample: Sample) -> bool:
    years = [int(date[:4]) for date in parse_dates(sample.whole, day_counts=True)[0] if date]
    return bool(years) and bool(np.ptp(np.quantile(years, [0.1, 0.9])) >= _LIFETIME)


def why_irrelevant(kind: Kind, entity: Entity, rows_are_events: bool) -> str | None:
    """Why a column of this kind says nothing about which such entity a row is, if so.

    rows_are_events: the columns are those of events, though they may be grouped by something else.
    """
    if kind is RUNNING_NUMBER:
        return "a different code in every row; --id names rows by it, --key keeps them apart by it"
    if kind in (ENTRY_TIME, EDIT_TIME):
        return "time stamps"
    if entity is Entity.HOUSEHOLD and kind in _OF_A_MEMBER:
        return "about one member of a household"
    incidental = {DATE, *_FIGURES, *(_PARTIES if entity is Entity.PRODUCT else _GOODS)} if rows_are_events else set()
    is_of_event = entity is not Entity.EVENT and kind in _OF_AN_EVENT | incidental
    return f"about an event, not {entity.described}" if is_of_event else None
