"""NIF 2.0 and 2.1, as GERBIL and the N³ corpora use it. Offsets count code points."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sameas.errors import SameasError
from sameas.formats.corpora import iris
from sameas.formats.corpora.labels import cluster_of, identified, whole_characters
from sameas.formats.corpora.offsets import Span, anchored
from sameas.formats.documents.io import Document, checked
from sameas.formats.rdf import BASE, statements
from sameas.runtime.progress import notes

_NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
_ITS = "http://www.w3.org/2005/11/its/rdf#"
_PREFIXES = f"@prefix nif: <{_NIF}> .\n@prefix itsrdf: <{_ITS}> .\n@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
_PROPERTIES = {
    **{_NIF + name: name for name in ("isString", "referenceContext", "beginIndex", "endIndex", "anchorOf")},
    **{_ITS + name: name for name in ("taIdentRef", "taConfidence")},
    _NIF + "annotationUnit": "annotationUnit",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#type": "type",
}
_STRUCTURE = {_NIF + name for name in ("Section", "Paragraph", "Title", "Sentence", "Word")}
_FRAGMENT = re.compile(r"[#&?](?:char=|offset_)(\d{1,18})(?:[,_](\d{0,18}))?$")

_Node = dict[str, list[str]]


def _graph(rdf: str, syntax: str, name: str) -> dict[str, _Node]:
    nodes: dict[str, dict[str, dict[str, None]]] = defaultdict(dict)
    for triple in statements([rdf.removeprefix("\ufeff").encode(errors="replace")], syntax, name):
        if (key := _PROPERTIES.get(triple.predicate.value)) and hasattr(triple.object, "value"):
            values = nodes[triple.subject.value.removeprefix(BASE)].setdefault(key, {})
            value = triple.object.value.removeprefix("" if hasattr(triple.object, "datatype") else BASE)
            values[value] = None
    return {iri: {key: list(values) for key, values in node.items()} for iri, node in nodes.items()}


def _claimed_span(iri: str, node: _Node, name: str) -> Span:
    fragment = _FRAGMENT.search(iri)
    start, end = fragment.groups() if fragment else (None, None)
    try:
        (start,), (end,) = node.get("beginIndex", [start]), node.get("endIndex", [end])
        return int(start or ""), int(end or "")
    except ValueError:
        raise SameasError(f"{name}: <{iri}> needs one whole number as nif:beginIndex and as nif:endIndex.") from None


def _confidence(node: _Node) -> float | None:
    try:
        return float(node["taConfidence"][0])
    except (KeyError, ValueError):
        return None


def _label(node: _Node, prefix: str | None) -> dict[str, Any]:
    label: dict[str, Any] = {} if (confidence := _confidence(node)) is None else {"confidence": confidence}
    ids = {iri: iris.entity_id(iri, prefix) for iri in node["taIdentRef"] if iris.nil_cluster(iri) is None}
    if not ids:
        cluster = iris.nil_cluster(min(node["taIdentRef"]))
        return {"entity": None} | ({"cluster": cluster} if cluster else {}) | label
    first, *others = sorted(ids, key=lambda iri: (ids[iri] == iri, iri))
    same = {"same_as": [ids[iri] for iri in others]} if others else {}
    return {"entity": ids[first], "iri": first} | same | label


def _annotation(node: _Node, nodes: dict[str, _Node]) -> _Node | None:
    """The node that names the entity: the string itself, or in NIF 2.1 its most confident annotation unit."""
    units = [node, *(nodes.get(unit, {}) for unit in node.get("annotationUnit", ()))]
    return max((unit for unit in units if "taIdentRef" in unit), key=lambda unit: _confidence(unit) or 0, default=None)


def _contexts(nodes: dict[str, _Node], name: str) -> dict[str, Document]:
    texts = {iri: node["isString"] for iri, node in nodes.items() if "isString" in node}
    if not texts:
        raise SameasError(f"{name}: there is no text in it. NIF gives each text as the nif:isString of a nif:Context.")
    bases = Counter(_FRAGMENT.sub("", iri) for iri in texts)
    documents = {}
    for iri, (text, *others) in texts.items():
        if others:
            raise SameasError(f"{name}: <{iri}> has several texts as its nif:isString. Give each its own IRI.")
        base = _FRAGMENT.sub("", iri)
        documents[iri] = {"id": iris.document_id(base if bases[base] == 1 else iri), "iri": iri, "text": text}
    return documents


def _span(claimed: Span, node: _Node, context: _Node, text: str) -> Span | None:
    """The span in code points, or None if the text at the offsets is not the nif:anchorOf."""
    if "anchorOf" not in node:
        return claimed
    # A context that is part of a longer text may say where it begins, and its strings count from that text's start.
    begin = context.get("beginIndex", ["0"])[0]
    shifts = [0, int(begin)] if begin.isdecimal() and len(begin) < 19 and int(begin) else [0]
    spans = (anchored(text, (claimed[0] - shift, claimed[1] - shift), node["anchorOf"][0]) for shift in shifts)
    return next(filter(None, spans), None)


def _is_whole_text_mention(iri: str, node: _Node) -> bool:
    """GERBIL names a string by its offsets, so a mention of the whole text is the context itself."""
    is_marked = _NIF + "Phrase" in node.get("type", ()) or "anchorOf" in node or "taIdentRef" in node
    return is_marked and iri in node.get("referenceContext", ())


def read_nif(
    rdf: str, name: str, *, syntax: str = "TURTLE", labels: bool = True, entity_prefix: str | None = None
) -> list[Document]:
    """The documents, each with the `iri` of its context. They have `mentions` only if some string is marked.

    Without `labels`, the mentions are bare spans. `name` is what messages call the input.
    """
    nodes = _graph(rdf, syntax, name)
    documents = _contexts(nodes, name)
    mentions: dict[str, list[dict[str, Any]]] = defaultdict(list)
    misplaced = []
    for iri, node in nodes.items():
        annotation = _annotation(node, nodes)
        if annotation is None and not _STRUCTURE.isdisjoint(node.get("type", ())):
            continue
        label = _label(annotation, entity_prefix) if annotation and labels else {}
        if iri in documents:
            if _is_whole_text_mention(iri, node):
                mentions[iri].append({"start": 0, "end": len(documents[iri]["text"])} | label)
            continue
        if annotation is None and _NIF + "Context" in node.get("type", ()):
            continue
        if "referenceContext" not in node:
            if annotation and "beginIndex" in node:
                raise SameasError(f"{name}: <{iri}> has no nif:referenceContext. Say which text it is in.")
            continue
        context = node["referenceContext"][0]
        if context not in documents:
            raise SameasError(f"{name}: <{iri}> is in <{context}>, whose nif:isString is not in the file. Add it.")
        claimed, text = _claimed_span(iri, node, name), documents[context]["text"]
        if (span := _span(claimed, node, nodes[context], text)) is None:
            found = text[claimed[0] : min(claimed[1], claimed[0] + 80)]
            misplaced.append(f"<{iri}> frames {found!r}, not {node['anchorOf'][0][:80]!r}")
        start, end = span or claimed
        mentions[context].append({"start": start, "end": end} | label)
    if misplaced:
        count = sum(map(len, mentions.values()))
        mismatch = (
            f"{name}: the offsets of {len(misplaced):,} of {count:,} strings miss their nif:anchorOf: {misplaced[0]}."
        )
        if 2 * len(misplaced) > count:
            raise SameasError(f"{mismatch} Offsets count code points from 0, and the end is exclusive.")
        notes.warning(f"{mismatch} The offsets were kept.")
    if mentions:
        for context, document in documents.items():
            document["mentions"] = sorted(mentions[context], key=lambda mention: (mention["start"], mention["end"]))
    return [checked(document, name) for document in documents.values()]


def _literal(text: str) -> str:
    # JSON's escapes are Turtle's too.
    return json.dumps(whole_characters(text), ensure_ascii=False)


def _resource(iri: str, kind: str, span: Span, properties: list[str]) -> str:
    lines = [
        f"a nif:RFC5147String, nif:String, nif:{kind}",
        f'nif:beginIndex "{span[0]}"^^xsd:nonNegativeInteger',
        f'nif:endIndex "{span[1]}"^^xsd:nonNegativeInteger',
        *properties,
    ]
    return f"\n<{iri}>\n    " + " ;\n    ".join(lines) + " .\n"


def _answer(mention: dict[str, Any], alone: str, prefix: str | None) -> Iterator[str]:
    """The properties that state a mention's link. `alone` names the cluster of a NIL mention that has none."""
    if "entity" not in mention:
        return
    if mention["entity"] is None:
        target = iris.nil_iri(cluster_of(mention) or alone)
    else:
        entity, known = str(mention["entity"]), str(mention.get("iri"))
        is_as_read = prefix is None and iris.is_iri(known) and iris.entity_id(known) == entity
        target = iris.entity_iri(known if is_as_read else entity, prefix)
    yield f"itsrdf:taIdentRef <{target}>"
    if isinstance(confidence := mention.get("confidence"), int | float) and 0 <= confidence <= 1:
        yield f'itsrdf:taConfidence "{float(confidence)}"^^xsd:double'


def nif_parts(documents: Iterable[Document], entity_prefix: str | None = None) -> Iterator[str]:
    """Turtle, piece by piece. `entity_prefix` turns the KB's ids into IRIs."""
    yield _PREFIXES
    for name, document in identified(documents, "NIF"):
        text, context = document["text"], str(document.get("iri"))
        context = iris.valid_iri(context) if iris.is_iri(context) else f"{iris.document_iri(name)}#char=0,{len(text)}"
        yield _resource(context, "Context", (0, len(text)), [f"nif:isString {_literal(text)}"])
        base = _FRAGMENT.sub("", context).partition("#")[0]
        if iris.document_id(base) != name:  # several contexts share that base IRI
            base = iris.document_iri(name)
        used = {context}
        for mention in document.get("mentions", ()):
            span = start, end = mention["start"], mention["end"]
            iri = f"{base}#char={start},{end}"
            if iri in used:  # the whole text, or a span given twice
                iri = f"{base}#mention{len(used)}&char={start},{end}"
            used.add(iri)
            properties = [f"nif:anchorOf {_literal(text[start:end])}", f"nif:referenceContext <{context}>"]
            answer = _answer(mention, f"{name}/{start}-{end}", entity_prefix)
            yield _resource(iri, "Phrase", span, [*properties, *answer])


def write_nif(documents: Iterable[Document], entity_prefix: str | None = None) -> str:
    return "".join(nif_parts(documents, entity_prefix))
