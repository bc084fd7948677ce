"""Users' annotations (notes, attached files, keywords and groups), and which of them an entry lacks."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sameas.formats.bibliographies.entries import Entry
from sameas.formats.bibliographies.latex import as_latex, balanced, plain_text, split_outside_braces
from sameas.formats.bibliographies.writing import attachments

_NOTE, _FILE, _KEYWORD, _BIBDESK_FILE = "note", "file", "keyword", "bdsk-file"
_KINDS = {
    **dict.fromkeys(["note", "notes", "annote", "annotation", "comment", "review", "N1", "RN", "LB"], _NOTE),
    **dict.fromkeys(["file", "pdf", "local-url", "L1", "L2", "L4"], _FILE),
    **dict.fromkeys(["keywords", "keyword", "author_keywords", "KW"], _KEYWORD),
    # Groups and tags often repeat a keyword on purpose, so each of these fields is compared only with itself.
    **{label: label for label in ("groups", "mendeley-groups", "mendeley-tags", "tags")},
}
_BLANK_LINE = r"\n[ \t]*\n"
_HTML = re.compile(r"<(?:p|div|h\d)[ >]")


class Annotation(NamedTuple):
    """One paragraph of a note, one file or one keyword."""

    label: str
    """A BibTeX field in lower case, or an RIS tag in capitals. `text` is in the markup of that format."""
    text: str
    continues: bool = False
    """True for every paragraph of a note but the first."""

    @property
    def is_latex(self) -> bool:
        return not self.label.isupper()


def _kind(label: str) -> str | None:
    if label.startswith("comment-"):  # JabRef has a comment field for each user
        return _NOTE
    return _BIBDESK_FILE if label.startswith(_BIBDESK_FILE) else _KINDS.get(label)


def separator(field: str, value: str) -> str:
    """The separator between the items in this value of a BibTeX field."""
    if _kind(field) == _FILE:
        return ";"
    if _kind(field) == _NOTE:
        return "; " if field == "note" else "\n\n"  # citation styles print `note`, so it stays one line
    return "; " if len(split_outside_braces(value, ";")) > 1 else ", "


def _items(label: str, value: str) -> list[str]:
    value = re.sub(r"\r\n?", "\n", value)
    if label.isupper() and _HTML.match(value):
        return [value]
    if label.isupper():
        return re.split({_NOTE: _BLANK_LINE, _FILE: r"\n", _KEYWORD: r"[\n;]"}[_KINDS[label]], value)
    value = balanced(value)
    # A semicolon without a space after it may be part of an address.
    pattern = r";\s" if label == "note" else separator(label, value).strip() or _BLANK_LINE
    return split_outside_braces(value, pattern)


def annotations_of(entry: Entry) -> Iterator[Annotation]:
    for label, value in entry.raw:
        if kind := _kind(label):
            for place, item in enumerate(filter(None, map(str.strip, _items(label, value)))):
                yield Annotation(label, item, kind == _NOTE and place > 0)


def _html_text(markup: str) -> str:
    """The plain text of a note in HTML, as Zotero writes them. Links keep their addresses."""
    text = re.sub(r'<a [^<>]*?href="([^"<>]*)"[^<>]*>(?!\1<)', r"(\1) ", markup)
    text = re.sub(r"</(?:p|div|h\d)>\s*", "\n\n", re.sub(r"<br ?/?>|</li>", "\n", text))
    return html.unescape(re.sub(r"<[^<>]*>", "", text)).replace("\xa0", " ").strip()


def _is_verbatim(field: str) -> bool:
    """JabRef's comments are Markdown, not LaTeX."""
    return field.startswith("comment")


def _plain(annotation: Annotation) -> str:
    label, text, _ = annotation
    if _kind(label) == _FILE:
        return attachments.path_in_link(attachments.path_in_record(text) if annotation.is_latex else text)
    if not annotation.is_latex:
        return _html_text(text) if _HTML.match(text) else text
    if _is_verbatim(label):
        return text
    # In a URL, ~ and -- are literal characters and not LaTeX.
    literal = re.sub(r"https?://\S+", lambda url: re.sub(r"(?<!\\)~|--", lambda sign: as_latex(sign[0]), url[0]), text)
    return plain_text(literal)


def _forms(annotation: Annotation) -> tuple[str, set[str]]:
    """Normalised forms to compare: the whole text, and the parts into which another format may have split it."""
    kind, text = _kind(annotation.label), _plain(annotation)
    if kind in (_FILE, _BIBDESK_FILE):
        return (path := text.replace("\\", "/")), {path}
    parts = re.split(f";|{_BLANK_LINE}" if kind == _NOTE else ",", text)
    whole, *parts = ("".join(part.split()).casefold() for part in [text, *parts])  # exports differ in their spaces
    return whole, set(parts) - {""}


def lacking(own: Iterable[Annotation], offered: Iterable[Annotation], has_groups: bool) -> Iterator[Annotation]:
    """The `offered` annotations that are not in `own`, each once. Without `has_groups`, groups are keywords."""
    known: dict[str | None, set[str]] = defaultdict(set)
    # Zotero's BibTeX does not protect a comma within a keyword, so there one keyword of RIS reads as several.
    cut_keywords: set[str] = set()

    def learn(annotation: Annotation) -> bool:
        """Record the annotation, and return whether it is new."""
        kind, (whole, parts) = _kind(annotation.label), _forms(annotation)
        texts = known[kind if has_groups or kind in (_NOTE, _FILE) else _KEYWORD]
        is_new = whole not in texts and not parts <= texts
        if kind == _KEYWORD and annotation.is_latex:
            is_new = is_new and whole not in cut_keywords
        elif kind == _KEYWORD:
            cut_keywords.update(parts)
        texts.update([whole, *parts] if kind == _NOTE else [whole])
        return is_new

    for annotation in own:
        learn(annotation)
    within_note = False
    for annotation in offered:
        within_note = within_note and annotation.continues
        if learn(annotation):
            yield annotation._replace(continues=within_note)
            within_note = True


def as_fields(annotations: Iterable[Annotation]) -> Iterator[tuple[str, str]]:
    """Each annotation as a BibTeX field's name and one item of its value."""
    for annotation in annotations:
        label, text, _ = annotation
        if annotation.is_latex:
            yield "file" if _kind(label) == _FILE else label, text
        elif _kind(label) == _FILE:
            yield "file", attachments.as_record(_plain(annotation))
        else:  # `annote` rather than `note`, since citation styles do not print it
            yield "annote" if _kind(label) == _NOTE else "keywords", as_latex(_plain(annotation))


def as_tags(annotations: Iterable[Annotation]) -> list[tuple[str, str]]:
    """The annotations as RIS tags and values. RIS has no groups, so they become keywords."""
    tags: list[tuple[str, list[str]]] = []
    for annotation in annotations:
        kind, text = _kind(annotation.label), _plain(annotation) if annotation.is_latex else annotation.text
        if annotation.continues:
            tags[-1][1].append(("; " if annotation.label == "note" else "\n\n") + text)
        elif not annotation.is_latex:
            tags.append((annotation.label, [text]))
        elif kind == _NOTE:
            tags.append(("N1", [text]))
        elif kind == _FILE:
            tags.append((attachments.ris_tag(text), [text]))
        elif kind != _BIBDESK_FILE:
            tags.append(("KW", [" ".join(text.split())]))
    return [(tag, "".join(texts)) for tag, texts in tags]
