"""RDF in any common syntax, as a stream of statements."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sameas.errors import SameasError, import_extra
from sameas.formats import limits
from sameas.formats.xml_elements import checked_xml, has_root

BASE = "relative:/"
"""What relative IRIs are resolved against, so that ids do not depend on where the file is."""

_COMMENTS = r"\s*(?:#[^\r\n]*\s+)*+"
_IRI = r"<[^<>\s]*>"
_NODE = rf"(?:{_IRI}|_:\S+)"
_LITERAL = rf'"(?:[^"\\]|\\.)*+"(?:@[\w-]+|\^\^{_IRI})?'
_XML_DOCTYPE = re.compile(r"<!DOCTYPE\s+(\w+:)?RDF\b")
_OWL_NOTATION = re.compile(rf"{_COMMENTS}(?:Prefix|Ontology)(?:\s*\(|:\s)[\s\w.:=-]*<")
# Without a context, properties are whole IRIs. A table that merely has a column "@id" is no graph.
_JSON_LD = re.compile(r'"(@context|@graph|(https?|urn):[^"\s]*)"\s*:\s*[\[{"]')
_KEYWORD = re.compile(r'"@(context|graph|id)"\s*:')
_DIRECTIVE = r"@?(?i:prefix)\s+[\w.-]*:\s*<|@?(?i:base)\s+<"
_STATEMENT = rf"(?:{_NODE}|\[\s*\]?)\s*(?:<\w+:[^<>\s]*>|a\s+<)|{_NODE}\s*\{{"
_TURTLE = re.compile(rf"{_COMMENTS}(?:{_DIRECTIVE}|{_STATEMENT})")
_QUAD = re.compile(rf"^{_NODE}[ \t]*{_IRI}[ \t]*(?:{_NODE}|{_LITERAL})[ \t]*{_NODE}[ \t]*\.", re.MULTILINE)

_STRING = rb'"(?:[^"\\\r\n]++|\\.)*+"?'
_JSON_TOKEN = re.compile(rb"(?P<opens>[\[{])|(?P<closes>[\]}])|(?:[^\[\]{}\"]++|%b)++" % _STRING)
_TURTLE_TOKEN = re.compile(
    rb"(?P<opens><<)|(?P<closes>>>)|<[^>]*+>?|#[^\r\n]*+|\\."
    rb"|(?P<long>\"{3}|'{3})(?:(?!(?P=long))[^\\]|\\.?)*+(?:(?P=long)|(?P<unclosed>\Z))"
    rb"|%b|%b" % (_STRING, _STRING.replace(b'"', b"'")),
    re.DOTALL,
)


def syntax_of(head: str) -> str | None:
    """The name of a `pyoxigraph.RdfFormat`, or "OWL" for OWL's own notations. TriG includes Turtle and N-Triples."""
    text = head.lstrip()
    if has_root(text, r"(\w+:)?RDF") or (text.startswith("<") and _XML_DOCTYPE.search(text)):
        return "RDF_XML"
    if _TURTLE.match(text):
        return "N_QUADS" if _QUAD.search(text) else "TRIG"
    if _OWL_NOTATION.match(text) or has_root(text, r"(owl:)?Ontology"):
        return "OWL"
    return "JSON_LD" if text.startswith(("{", "[")) and _KEYWORD.search(text) and _JSON_LD.search(text) else None


def statements(blocks: Iterable[bytes], syntax: str, name: str) -> Iterator[Any]:
    """Parse blocks of whole lines in UTF-8 into `pyoxigraph.Quad`s."""
    if syntax == "OWL":
        raise SameasError(
            f"{name}: this is OWL/XML, or OWL's functional or Manchester syntax, which are not RDF. "
            "Save it as Turtle or RDF/XML."
        )
    oxigraph = import_extra("pyoxigraph", "rdf", "Reading RDF")
    if syntax == "RDF_XML":
        source = _Stream(checked_xml(map(bytes.decode, blocks), name))
    else:
        source = _Stream(_depth_checked(blocks, syntax, name))
    try:
        # Lenient, since published data is full of IRIs that are not quite valid.
        yield from oxigraph.parse(source, getattr(oxigraph.RdfFormat, syntax), base_iri=BASE, lenient=True)
    except SyntaxError as error:
        place = f", line {error.lineno:,}" if error.lineno else ""
        cause = re.sub(r"^Parser error [^:]*: ", "", error.msg)
        if "remote context" in cause:
            raise SameasError(
                f"{name}: its @context is an address, and nothing is fetched. Put the context itself in the file."
            ) from None
        raise SameasError(f"{name}{place}: this is not valid RDF ({cause}). Mend it, or copy it again.") from None


def _depth_checked(blocks: Iterable[bytes], syntax: str, name: str) -> Iterator[bytes]:
    """Pass the blocks on, but refuse deeply nested JSON-LD or quoted triples, which would crash the parser."""
    tokens, depth, unclosed = _JSON_TOKEN if syntax == "JSON_LD" else _TURTLE_TOKEN, 0, b""
    for data in blocks:
        if syntax == "JSON_LD" or depth or unclosed or any(sign in data for sign in (b"<<", b'"""', b"'''")):
            text, unclosed = unclosed + data, b""
            for token in tokens.finditer(text):
                if token.lastgroup == "opens" and (depth := depth + 1) > limits.DEEPEST:
                    raise limits.too_deep(name, "a value")
                if token.lastgroup == "closes":
                    depth = max(depth - 1, 0)
                elif token.lastgroup == "unclosed":
                    unclosed = token["long"]
        yield data


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._current = io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        if not (data := self._current.read(size)):
            self._current = io.BytesIO(next(self._blocks, b""))
            data = self._current.read(size)
        return data
