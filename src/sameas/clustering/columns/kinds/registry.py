"""Every kind of column."""

import copyreg

from sameas.clustering.columns.kinds import (
    addresses,
    contacts,
    events,
    general,
    labels,
    organisations,
    people,
    products,
    publications,
    times,
)
from sameas.clustering.columns.kinds.kind import Kind
from sameas.errors import SameasError

UNMISTAKABLE = (contacts.EMAIL, general.KEY, people.SEX)
"""Kinds that are recognised by their values even if the header names another."""

BY_VALUES = (
    *(people.NATIONAL_ID, times.DATE, times.ENTRY_TIME, addresses.COORDINATE, times.YEAR, general.NUMBER),
    *(contacts.PHONE, contacts.WEBSITE, addresses.POSTCODE, general.RUNNING_NUMBER, general.IDENTIFIER),
    *(people.SUFFIX, organisations.LEGAL_FORM, products.VARIANT, organisations.ORGANISATION),
    *(people.GIVEN_NAME, people.PERSON, general.CATEGORY, general.LIST, addresses.ADDRESS, general.NAME, general.TEXT),
)
"""Where the header does not help, a column is of the first of these that its values show."""

KINDS = {
    kind.name: kind
    for subject in (people, contacts, addresses, organisations, products, publications, events, times, general, labels)
    for kind in vars(subject).values()
    if isinstance(kind, Kind)
}


def kind_called(name: object, place: str) -> Kind:
    kind = KINDS.get(str(name).strip().lower().replace("-", "_").replace(" ", "_"))
    if kind is None:
        raise SameasError(f"{place}: the kind {name!r} is unknown. Use one of {', '.join(sorted(KINDS))}.")
    return kind


# Kinds are compared by identity, so one that is sent to another process must arrive as that process's own.
copyreg.pickle(Kind, lambda kind: (kind_called, (kind.name, "a pickle")))
