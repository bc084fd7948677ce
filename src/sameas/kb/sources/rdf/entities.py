"""From a graph's statements to the tables of a KB."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from sameas.kb.sources.hierarchy import select_types
from sameas.kb.sources.options import Options
from sameas.kb.sources.rdf.vocabulary import CONCEPT, GENERIC_CLASSES, STRUCTURAL_CLASSES
from sameas.kb.workspace import Step
from sameas.runtime.progress import notes

_DEFINITIONS = r"""
CREATE MACRO last_part(iri) AS regexp_extract(iri, '[^/#]*$');
CREATE MACRO decoded(text) AS coalesce(try(url_decode(text)), text);
CREATE MACRO iri_name(iri) AS replace(decoded(last_part(iri)), '_', ' ');
CREATE MACRO is_code(name) AS
    NOT regexp_matches(name, '\pL')
    OR regexp_full_match(name, '(\pL{0,12}|[A-Z]+ )\d{4,}|\pL{1,2}\d+|[[:xdigit:]-]{16,}');
CREATE TEMP VIEW edges AS FROM rdf_statements WHERE object IS NOT NULL;
CREATE TEMP VIEW instances AS SELECT subject AS id, object AS class FROM edges WHERE role = 'type';
CREATE TEMP VIEW below AS SELECT subject AS child, object AS parent FROM edges WHERE role = 'above'
    UNION ALL SELECT object, subject FROM edges WHERE role = 'below';
-- SKOS-XL gives each label a node of its own.
CREATE TEMP VIEW literals AS
    SELECT subject AS id, role, rank, value, language FROM rdf_statements
        WHERE role IN ('name', 'alias', 'description') AND value IS NOT NULL
    UNION ALL SELECT e.subject, e.role, e.rank, w.value, w.language FROM edges e
        JOIN rdf_statements w ON w.subject = e.object
        WHERE e.role IN ('name', 'alias', 'description') AND w.role = 'wording' AND w.value IS NOT NULL;
"""

_LANGUAGES = """
SELECT split_part(language, '-', 1) AS main FROM literals WHERE language != ''
GROUP BY main ORDER BY count(*) DESC, main
"""

_LABELS = """
CREATE TEMP TABLE labels AS FROM (
    SELECT *, coalesce(list_position($languages, language), list_position($languages, split_part(language, '-', 1)),
        CASE WHEN language IN ('', 'mul', 'zxx') THEN len($languages) + 1 END) AS choice
    FROM literals)
WHERE choice IS NOT NULL
"""

_NAMES = """
CREATE TEMP TABLE names AS
    SELECT id, min((role = 'alias', choice, rank, language, value))[5] AS name
        FROM labels WHERE role != 'description' GROUP BY id
    UNION ALL SELECT DISTINCT subject, iri_name(subject) FROM edges
        ANTI JOIN (FROM literals WHERE role != 'description') ON id = subject WHERE NOT is_code(iri_name(subject));
CREATE TEMP VIEW called AS SELECT id, name FROM names
    UNION ALL SELECT id, unnest([id, last_part(id)]) FROM (
        SELECT class AS id FROM instances UNION SELECT parent FROM below UNION SELECT id FROM names);
"""

_NOT_ENTITIES = """
CREATE TEMP TABLE not_entities AS
    SELECT id FROM instances WHERE list_contains($structural, class)
    UNION SELECT class FROM instances WHERE id IN (SELECT id FROM instances WHERE class = $concept)
    UNION SELECT predicate FROM rdf_statements
    UNION SELECT subject FROM rdf_statements
        WHERE role IN ('redirect', 'wording') OR role = 'deprecated' AND value IN ('true', '1')
"""

# An entity's type is its most specific class, taken to be the one with the fewest instances.
_TYPES = """
CREATE TEMP TABLE types AS
    SELECT i.id, min((size, coalesce(n.name, iri_name(class))))[2] AS type
    FROM instances i JOIN (SELECT class, count(DISTINCT id) AS size FROM instances GROUP BY class) USING (class)
    LEFT JOIN names n ON n.id = class
    WHERE NOT list_contains($generic, last_part(class)) AND NOT starts_with(class, '_:')
        AND (n.name IS NOT NULL OR NOT is_code(iri_name(class)))
    GROUP BY i.id
"""

_ENTITIES = """
SELECT id, name, type, description, text FROM names ANTI JOIN not_entities USING (id) LEFT JOIN types USING (id)
LEFT JOIN (
    SELECT id, min((choice, rank, language, value))[4] AS description,
        min((choice, language, -length(value), value))[4] AS text
    FROM labels WHERE role = 'description' GROUP BY id) USING (id)
WHERE NOT starts_with(id, '_:')
"""

_ALIASES = """
SELECT DISTINCT value AS alias, id, 'labels' AS source FROM labels WHERE role != 'description'
UNION ALL SELECT name, object, 'redirects' FROM edges JOIN names ON id = subject WHERE role = 'redirect'
"""

# OWL says "a finger is part of a hand" through an unnamed restriction.
_RELATIONS = """
SELECT source, coalesce(name, iri_name(property)) AS relation, target FROM (
    SELECT subject AS source, predicate AS property, object AS target FROM edges
        WHERE role IN ('relation', 'type', 'above', 'below')
    UNION ALL SELECT child, p.object, v.object FROM below
        JOIN edges p ON p.subject = parent AND p.role = 'on property'
        JOIN edges v ON v.subject = parent AND v.role = 'some value')
LEFT JOIN names ON id = property
WHERE target IN (SELECT id FROM names)
"""


def write_entities(database: DuckDBPyConnection, step: Step, options: Options, source: Path) -> None:
    database.execute(_DEFINITIONS)
    present = [language for (language,) in database.execute(_LANGUAGES).fetchall()]
    chosen = [language.lower() for language in options.languages]
    if chosen and present and not {language.partition("-")[0] for language in chosen} & set(present):
        notes.warning(f"{source}: it has no names in that language. Its languages are {', '.join(present[:20])}.")
    database.execute(_LABELS, {"languages": chosen or ["en", "", *present]})
    database.execute(_NAMES)
    database.execute(_NOT_ENTITIES, {"structural": STRUCTURAL_CLASSES, "concept": CONCEPT})
    database.execute(_TYPES, {"generic": GENERIC_CLASSES})
    if options.types:
        select_types(database, options.types, source)
    step.copy("entities", database, _ENTITIES + ("AND id IN (FROM selected)" if options.types else ""))
    step.copy("aliases", database, _ALIASES)
    step.copy("relations", database, _RELATIONS)
    step.copy(
        "links", database, "SELECT subject AS source, object AS target, 1.0 AS count FROM edges WHERE role = 'link'"
    )
