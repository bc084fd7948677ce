"""Mentions from the named-entity recogniser of a spaCy pipeline."""

import threading

from sameas.errors import SameasError, import_extra
from sameas.linking.mentions import Mentions, Span, windows
from sameas.text.words import storable

QUANTITIES = frozenset(["CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"])
"""The labels of spaCy's pipelines that are not names."""


class Recogniser:
    def __init__(self, name: str) -> None:
        """`name` is an installed pipeline's, or its folder."""
        spacy = import_extra("spacy", "spacy", "Taking mentions from spaCy")
        try:
            self._nlp = spacy.load(name)
        except (OSError, ValueError, ImportError, AttributeError, TypeError) as error:
            raise SameasError(
                f"spaCy cannot load the pipeline {name!r}: {str(error).strip().splitlines()[0]} Give a pipeline's "
                "folder, or install one, as in: python -m spacy download en_core_web_sm"
            ) from error
        nlp, self._lock = self._nlp, threading.Lock()
        assigned = {attribute for pipe in nlp.pipe_names for attribute in nlp.get_pipe_meta(pipe).assigns}
        # A component of the user's own, or a span ruler, may set entities without declaring it.
        is_spacys = all(type(pipe).__module__.startswith("spacy.") for _, pipe in nlp.pipeline)
        if is_spacys and assigned.isdisjoint(["doc.ents", "doc.spans"]):
            raise SameasError(f"The spaCy pipeline {name!r} finds no entities. Give one that has an `ner` component.")

    def __call__(self, text: str) -> Mentions:
        text, spans = storable(text), dict[Span, str]()
        for offset, stop in windows(text):
            with self._lock:
                entities = self._nlp(text[offset:stop]).ents
            named = (entity for entity in entities if entity.label_ not in QUANTITIES and entity.text.strip())
            spans |= {(offset + entity.start_char, offset + entity.end_char): entity.label_ for entity in named}
        return Mentions(list(spans), is_raw=True, types=spans)
