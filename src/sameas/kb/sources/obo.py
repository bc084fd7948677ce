"""Ontologies in the OBO flat file format, versions 1.0 to 1.4.

fastobo refuses files that the format allows, such as those with tags of their own, so the few tags that matter are read
here, and tested against it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from sameas.errors import SameasError
from sameas.formats.encodings import head_text
from sameas.formats.storage.blocks import line_blocks
from sameas.kb.sources.hierarchy import select_types
from sameas.kb.sources.options import Options
from sameas.kb.workspace import Step, Workspace
from sameas.runtime.progress import task

# The quantifiers are possessive, since backtracking takes exponential time on a table of ids such as HP:1.
_START = re.compile(
    r"\s*+(?:![^\r\n]*+\s++)*+(?:format-version:|(?:(?:!|[\w-]+:)[^\r\n]*+\s++)*+\[(?:Term|Typedef|Instance)\]\s)"
)
_STANZA = re.compile(r"\[(\w+)\]\s*(!.*)?")
_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\w*)')
# Qualifiers' values are quoted, and may hold ! and braces. Before version 1.4 they could be bare. Those count only
# after a space, since a chemical's name can end in {C=O}.
_QUALIFIERS = r'(?:\s\{[^{}="!]*+=|\{[^{}="!]*+=(?="))(?:"(?:[^"\\]|\\.)*+"|\\.|[^{}"\\])*+\}'
_UNQUOTED = re.compile(rf"((?:[^!\\]|\\.?+)*?)(?:{_QUALIFIERS}\s*+)?(?:!|$)")
_ESCAPE = re.compile(r"\\(.)")
_SPACE_ESCAPES = "nWt"
_SYNONYMS = ("synonym", "exact_synonym", "related_synonym", "broad_synonym", "narrow_synonym")

_HIERARCHY = """
CREATE TEMP VIEW called AS SELECT id, unnest([id, name, type]) AS name FROM obo_terms;
CREATE TEMP VIEW below AS SELECT source AS child, target AS parent FROM obo_relations WHERE relation = 'is_a';
CREATE TEMP VIEW instances AS SELECT source AS id, target AS class FROM obo_relations WHERE relation = 'instance_of'
"""

_RELATIONS = """
SELECT source, replace(coalesce(name, relation), '_', ' ') AS relation, target FROM obo_relations
LEFT JOIN (SELECT id, min(name) AS name FROM obo_typedefs GROUP BY id) ON id = relation
"""


@dataclass
class _Stanza:
    kind: str
    line: int
    tags: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def values(self, tag: str) -> list[str]:
        return [_plain(value) for value in self.tags[tag]]

    def first(self, tag: str) -> str | None:
        return next(filter(None, self.values(tag)), None)


def recognises(head: bytes) -> bool:
    return bool(_START.match(head_text(head)))


def extract(paths: list[Path], workspace: Workspace, options: Options) -> None:
    for number, path in enumerate(paths):
        with task(f"Reading {path.name}"):
            workspace.run(f"file-{number}", partial(_read, path, encoding=options.reading.encoding))
    workspace.run_sql("terms", partial(_write_entities, types=options.types, source=paths[0]))


def _write_entities(database: DuckDBPyConnection, step: Step, types: Sequence[str], source: Path) -> None:
    kept = "true"
    if types:
        database.execute(_HIERARCHY)
        select_types(database, types, source)
        kept = "id IN (FROM selected)"
    step.copy("entities", database, f"FROM obo_terms WHERE {kept} AND id NOT IN (FROM obo_obsolete)")
    step.copy("relations", database, _RELATIONS)


def _read(path: Path, step: Step, encoding: str | None) -> None:
    step.declare("obo_terms", "id", "name", "type", "description", "text")
    step.declare("obo_obsolete", "id")
    step.declare("obo_typedefs", "id", "name")
    step.declare("obo_relations", "source", "relation", "target")
    stanzas = _stanzas(path, step, encoding)
    namespace = next(stanzas).first("default-namespace")
    for stanza in stanzas:
        if not (identifier := stanza.first("id")):
            step.skip(f"{path}, line {stanza.line:,}", f"the [{stanza.kind}] has no id")
        elif stanza.kind == "Typedef":
            step.add("obo_typedefs", id=identifier, name=stanza.first("name"))
        elif stanza.first("is_obsolete") == "true":  # this also drops other stanzas with this id
            step.add("obo_obsolete", id=identifier)
        elif stanza.kind in ("Term", "Instance"):
            _add_term(identifier, stanza, namespace, step)


def _add_term(term: str, stanza: _Stanza, namespace: str | None, step: Step) -> None:
    definition = next((_quoted(value)[0] for value in stanza.tags["def"]), None)
    step.add(
        "obo_terms",
        id=term,
        name=stanza.first("name"),
        type=stanza.first("namespace") or namespace,
        description=definition,
        text=" ".join(filter(None, [definition, *stanza.values("comment")])) or None,
    )
    for tag in _SYNONYMS:
        for alias, scope in map(_quoted, stanza.tags[tag]):
            exact = scope == "EXACT" or tag == "exact_synonym"
            step.add("aliases", alias=alias, id=term, source="synonyms" if exact else "loose synonyms")
    stated = [[tag, value] for tag in ("is_a", "instance_of") for value in stanza.values(tag)]
    for words in stated + [value.split() for value in stanza.values("relationship")]:
        if len(words) > 1:
            step.add("obo_relations", source=term, relation=words[0], target=words[1])


def _stanzas(path: Path, step: Step, encoding: str | None) -> Iterator[_Stanza]:
    """The first stanza is the file's header."""
    stanza, faults = _Stanza("", 1), []
    number = 0
    for number, line in _lines(path, encoding):
        if found := _TAG.fullmatch(line):
            stanza.tags[found[1]].append(found[2])
        elif found := _STANZA.fullmatch(line):
            yield stanza
            stanza = _Stanza(found[1], number)
        else:
            faults = [number]
            step.skip(f"{path}, line {number:,}", "this is neither a [stanza] nor a tag and its value")
    if faults == [number] or (stanza.kind and not stanza.tags):
        raise SameasError(f"{path}, line {number:,}: the file is cut short. Copy or download it again.")
    yield stanza


def _lines(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    """Without blank lines and comments, and joined where a backslash ends one."""
    carried: list[str] = []
    for block in line_blocks(path, encoding=encoding):
        for number, data in enumerate(block.data.splitlines(), block.first_line):
            line = data.decode()
            if line.endswith("\\") and (len(line) - len(line.rstrip("\\"))) % 2:
                carried.append(line[:-1])
                continue
            if carried:
                line, carried = "".join([*carried, line]), []
            if (line := line.strip()) and line[0] != "!":
                yield number, line


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: " " if escape[1] in _SPACE_ESCAPES else escape[1], text).strip()


def _plain(value: str) -> str:
    """Without the {qualifiers} and the ! comment that may follow it."""
    found = _UNQUOTED.match(value) if "!" in value or "{" in value else None
    return _unescaped(found[1] if found else value)


def _quoted(value: str) -> tuple[str, str]:
    """The text in quotes, and the word after it."""
    found = _QUOTED.match(value)
    return (_unescaped(found[1]), found[2]) if found else (_plain(value), "")
