"""Invented tables whose duplicates are known. Every call draws its own columns, noise and share of duplicates."""

from collections.abc import Callable
from random import Random

from . import events, lookups, measurements, media, names, organisations, people, places, products, publications
from .table import Generated

__all__ = ["GENERATORS", "Generated"]

GENERATORS: dict[str, Callable[[Random, int], Generated]] = {
    "customers": people.customers,
    "members": people.members,
    "movers": people.movers,
    "households": people.households,
    "registers": people.registers,
    "rosters": people.rosters,
    "noisy_people": people.noisy_people,
    "organisations": organisations.organisations,
    "directories": organisations.directories,
    "recurring_organisations": organisations.recurring,
    "offers": products.offers,
    "catalogues": products.catalogues,
    "publications": publications.exports,
    "books": publications.books,
    "citations": publications.citations,
    "songs": media.songs,
    "albums": media.albums,
    "screen": media.screen,
    "places": places.places,
    "gazetteers": places.gazetteers,
    "addresses": places.addresses,
    "events": events.events,
    "events_by_customer": events.by_customer,
    "samples": measurements.samples,
    "series": measurements.series,
    "panels": measurements.panels,
    "surveys": measurements.surveys,
    "specifications": measurements.specifications,
    "lookups": lookups.lookups,
    "name_lists": names.name_lists,
}
