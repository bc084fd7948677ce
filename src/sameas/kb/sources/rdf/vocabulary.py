"""What the properties and classes of the common RDF vocabularies mean to a KB."""

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_OBO = "http://www.geneontology.org/formats/oboInOwl#"
_DBPEDIA = "http://dbpedia.org/ontology/"
_DUBLIN_CORE = ("http://purl.org/dc/terms/", "http://purl.org/dc/elements/1.1/")
_SCHEMA = ("http://schema.org/", "https://schema.org/")
_GEONAMES = ("http://www.geonames.org/ontology#", "https://www.geonames.org/ontology#")


def _iris(spaces: str | tuple[str, ...], names: str) -> list[str]:
    return [space + name for name in names.split() for space in ([spaces] if isinstance(spaces, str) else spaces)]


_BY_ROLE = {
    "name": [
        *_iris((_SKOS, _SKOS_XL), "prefLabel"),
        *_iris(_RDFS, "label"),
        *_iris((*_SCHEMA, "http://xmlns.com/foaf/0.1/", *_GEONAMES), "name"),
        *_iris("http://www.loc.gov/mads/rdf/v1#", "authoritativeLabel"),
        *_iris(_DUBLIN_CORE, "title"),
    ],
    "alias": [
        *_iris((_SKOS, _SKOS_XL), "altLabel hiddenLabel"),
        *_iris((*_SCHEMA, *_GEONAMES), "alternateName"),
        *_iris(_GEONAMES, "officialName shortName"),
        *_iris(_OBO, "hasExactSynonym hasRelatedSynonym hasBroadSynonym hasNarrowSynonym"),
    ],
    "description": [
        *_iris(_SKOS, "definition"),
        "http://purl.obolibrary.org/obo/IAO_0000115",
        *_iris((*_SCHEMA, *_DUBLIN_CORE), "description"),
        *_iris(_RDFS, "comment"),
        *_iris(_SKOS, "scopeNote"),
        *_iris(_DBPEDIA, "abstract"),
    ],
    "wording": [*_iris(_SKOS_XL, "literalForm"), *_iris(_RDF, "value")],
    "deprecated": _iris(_OWL, "deprecated"),
    "type": _iris(_RDF, "type"),
    "above": [*_iris(_RDFS, "subClassOf"), *_iris(_SKOS, "broader")],
    "below": _iris(_SKOS, "narrower"),
    "on property": _iris(_OWL, "onProperty"),
    "some value": _iris(_OWL, "someValuesFrom hasValue"),
    "redirect": _iris(_DBPEDIA, "wikiPageRedirects wikiPageDisambiguates"),
    "link": _iris(_DBPEDIA, "wikiPageWikiLink"),
}
ROLES = {iri: (role, rank) for role, iris in _BY_ROLE.items() for rank, iri in enumerate(iris)}
"""Each property's role, and its rank within that role. Any other property that joins two entities is a relation."""

CONCEPT = f"{_SKOS}Concept"
GENERIC_CLASSES = ["Class", "Concept", "NamedIndividual", "Resource", "Thing"]
"""Classes that are too general to be an entity's type, in any vocabulary."""

STRUCTURAL_CLASSES = [
    *_iris(_RDF, "Property Statement"),
    *_iris(_RDFS, "Datatype"),
    *_iris(_OWL, "Ontology Axiom Restriction ObjectProperty DatatypeProperty AnnotationProperty DeprecatedClass"),
    *_iris(_SKOS, "ConceptScheme Collection OrderedCollection"),
    *_iris(_SKOS_XL, "Label"),
    "http://rdfs.org/ns/void#Dataset",
]
"""Classes whose instances are parts of the vocabulary, not things that a text names."""
