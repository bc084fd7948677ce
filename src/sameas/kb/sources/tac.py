"""The TAC KBP reference KB (LDC2014T16): Wikipedia's pages with infoboxes, of October 2008."""

import re
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from sameas.formats.encodings import head_text
from sameas.formats.storage.blocks import line_blocks
from sameas.formats.xml_elements import has_root, xml_elements
from sameas.kb.sources.options import Options
from sameas.kb.workspace import Step, Workspace

_NAME_FACTS = re.compile(
    r"((full|birth|real|official|native|other|short|long|common|conventional_long|company|club|nick)_?)?names?"
    r"|alias(es)?|abbreviation|acronym",
    re.IGNORECASE,
)
_LONGEST_NAME = 100


def recognises(head: bytes) -> bool:
    return has_root(head_text(head), "knowledge_base")


def _words(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def _add_facts(entity: Element, key: str, step: Step) -> None:
    for fact in entity.iterfind("facts/fact"):
        slot = fact.get("name", "").strip()
        for link in fact.iterfind("link[@entity_id]"):
            target = link.attrib["entity_id"].strip()
            step.add("relations", source=key, relation=slot or "related", target=target)
            step.add("links", source=key, target=target, count=1)
            if 0 < len(anchor := _words(link)) <= _LONGEST_NAME:
                step.add("aliases", alias=anchor, id=target, count=1, source="anchors")
        if _NAME_FACTS.fullmatch(slot):
            for name in re.split(r"[;\n]", "".join(fact.itertext())):
                if 0 < len(name := " ".join(name.split()).strip('"')) <= _LONGEST_NAME:
                    step.add("aliases", alias=name, id=key, source="facts")


def read_entities(path: Path, step: Step, options: Options) -> None:
    pieces = (block.data.decode() for block in line_blocks(path, encoding=options.reading.encoding))
    types = {kind.lower() for kind in options.types}
    for line, entity in xml_elements(pieces, "entity", str(path)):
        key, kind = entity.get("id", "").strip(), entity.get("type", "").strip()
        title = entity.get("wiki_title", "").replace("_", " ").strip()
        if not key or not (name := entity.get("name", "").strip() or title):
            step.skip(f"{path}, line {line}", "an <entity> needs an id and a name")
        elif not types or kind.lower() in types:
            text = entity.findtext("wiki_text", "").strip()
            step.add("entities", id=key, name=name, type=None if kind in ("", "UKN") else kind, text=text)
            # `link --reference-kb` maps a Wikipedia's titles to TAC's ids through the aliases of this source.
            step.add("aliases", alias=title or name, id=key, source="wiki_title")
            _add_facts(entity, key, step)


def extract(paths: list[Path], workspace: Workspace, options: Options) -> None:
    steps = {f"part-{number}": partial(read_entities, path, options=options) for number, path in enumerate(paths)}
    workspace.run_all("Reading the TAC KB", steps)
