"""Between the ids of a KB and the IRIs that NIF needs."""

import re
from urllib.parse import quote, unquote

from sameas.errors import SameasError

_OWN_ENTITIES, _OWN_DOCUMENTS = "urn:sameas:entity:", "urn:sameas:document:"
_WIKIDATA = "http://www.wikidata.org/entity/"
GEONAMES = "https://sws.geonames.org/"
_NIL = "http://aksw.org/notInWiki/"  # the N³ corpora's namespace for entities that no KB has
_KNOWN = re.compile(
    rf"(?:{_OWN_ENTITIES}|https?://(?:dbpedia\.org/(?:resource|page)|(?:en|simple)\.wikipedia\.org/wiki"
    r"|www\.wikidata\.org/(?:entity|wiki))/)(.+)|https?://sws\.geonames\.org/(\d+)/?"
)
_KNOWN_NIL = re.compile(r"https?://(?:aksw\.org/(?=notInWiki$)|[^#?]*/(?:notInWiki|unknown_entity)/)(.*)")
_ABSOLUTE = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://|urn:)\S+")
_FORBIDDEN = re.compile(r'[\x00-\x20\x7f-\x9f<>"{}|^`\\\ud800-\udfff]|%(?![0-9A-Fa-f]{2})')
# As in DBpedia, letters of any script and these signs are not escaped.
_ESCAPED = re.compile(r"[^\w!$&'()*+,\-./:;=@~]")


def _escape(match: re.Match[str]) -> str:
    return quote(match[0], safe="", errors="surrogatepass")


def is_iri(text: str) -> bool:
    return _ABSOLUTE.fullmatch(text) is not None


def check_prefix(entity_prefix: str | None) -> None:
    if entity_prefix is not None and not is_iri(f"{entity_prefix}x"):
        raise SameasError(f"--entity-prefix {entity_prefix!r} must start an IRI, as http://dbpedia.org/resource/ does.")


def valid_iri(iri: str) -> str:
    """Percent-encode the characters that Turtle forbids in an IRI."""
    return _FORBIDDEN.sub(_escape, iri)


def entity_iri(entity: str, prefix: str | None = None) -> str:
    """An id as an IRI under `prefix`, such as http://dbpedia.org/resource/. An id that is an IRI is kept."""
    if is_iri(entity):
        return valid_iri(entity)
    prefix = prefix or (_WIKIDATA if re.fullmatch(r"Q[1-9]\d*", entity) else _OWN_ENTITIES)
    return valid_iri(prefix) + _ESCAPED.sub(_escape, entity) + "/" * prefix.endswith("//sws.geonames.org/")


def entity_id(iri: str, prefix: str | None = None) -> str:
    """The title or number in an IRI of DBpedia, Wikipedia, Wikidata, GeoNames or `prefix`. Any other stays whole."""
    if known := _KNOWN.fullmatch(iri):
        return unquote(known[1] or known[2])
    return unquote(iri.removeprefix(prefix)) if prefix and iri.startswith(prefix) and iri != prefix else iri


def nil_iri(cluster: str) -> str:
    return _NIL + _ESCAPED.sub(_escape, cluster)


def nil_cluster(iri: str) -> str | None:
    """The NIL cluster that an IRI names, or None if it is not a NIL IRI."""
    known = _KNOWN_NIL.fullmatch(iri)
    return unquote(known[1]) if known else None


def document_iri(name: str) -> str:
    return valid_iri(name) if is_iri(name) and "#" not in name else _OWN_DOCUMENTS + _ESCAPED.sub(_escape, name)


def document_id(iri: str) -> str:
    return unquote(iri.removeprefix(_OWN_DOCUMENTS)) if iri.startswith(_OWN_DOCUMENTS) else iri
