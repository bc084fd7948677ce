"""The spaCy component "sameas". spaCy imports this module whenever it makes a pipeline, so its own imports are late."""

import io
import json
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans

from sameas.errors import SameasError

if TYPE_CHECKING:
    from sameas.linking.linker import Linker

NIL, FOUND_LABEL = "NIL", "ENTITY"
_KB, _MODEL, _MARKER = "kb", "linker.model", "sameas.json"
_KIND_OF_LABEL = {"PERSON": "person", "PER": "person", "ORG": "organisation", "GPE": "place", "LOC": "place"}


Span.set_extension("sameas", default=None, force=True)


@Language.factory(
    "sameas",
    default_config={
        "kb": None,
        "model": None,
        "coherence": "attention",
        "nil_threshold": 0.5,
        "candidates": 5,
        "labels": None,
        "overwrite": True,
    },
    assigns=["token.ent_kb_id", "doc.ents", "span._.sameas"],
    default_score_weights={"nel_micro_f": 1.0, "nel_micro_r": None, "nel_micro_p": None},
)
def make_component(
    nlp: Language,
    name: str,
    kb: str | None,
    model: str | None,
    coherence: str,
    nil_threshold: float,
    candidates: int,
    labels: list[str] | None,
    overwrite: bool,
) -> "Component":
    settings = {"coherence": coherence, "nil_threshold": nil_threshold, "candidates": candidates}
    return Component(name, kb, model, settings, labels, overwrite)


class Component:
    """Sets `kb_id_` and `_.sameas` on `doc.ents`, which it finds itself if no component before it has looked."""

    _is_unpacked = False
    """Whether the KB and the model are in a temporary folder, which goes when this component does."""

    def __init__(
        self,
        name: str,
        kb: str | None,
        model: str | None,
        settings: dict[str, Any],
        labels: list[str] | None,
        overwrite: bool,
    ) -> None:
        self.name, self._settings, self._labels, self._overwrite = name, settings, labels, overwrite
        self._kb, self._model = _absolute(kb), _absolute(model)
        self._linker: Linker | None = None

    @property
    def linker(self) -> "Linker":
        """Made at first use: a saved pipeline's config names the paths it was made with, which may be gone."""
        from sameas.linking.linker import Linker

        if self._linker is None:
            self._linker = Linker(self._kb, self._model, **self._settings)
        return self._linker

    def __call__(self, doc: Doc) -> Doc:
        from sameas.linking.mentions import Mentions
        from sameas.linking.mentions.recogniser import QUANTITIES

        if doc.has_annotation("ENT_IOB"):
            wanted = self._labels
            entities = [e for e in doc.ents if (e.label_ not in QUANTITIES if wanted is None else e.label_ in wanted)]
            spans = [(entity.start_char, entity.end_char) for entity in entities]
            types = {span: entity.label_ for span, entity in zip(spans, entities, strict=True)}
            linked = self.linker.pipeline.link(doc.text, Mentions(spans, is_raw=True, types=types))
            answers = [{"start": start, "end": end} | linked[start, end] for start, end in spans]
        else:
            entities, answers = self._find(doc)
        for entity, answer in zip(entities, answers, strict=True):
            if self._overwrite or not entity.kb_id_:
                for token in entity:
                    token.ent_kb_id_ = NIL if answer["entity"] is None else answer["entity"]
                # spaCy keys an extension's value by the span's KB id too, so make a span that has the new id.
                renewed = Span(
                    doc, entity.start, entity.end, entity.label, kb_id=entity[0].ent_kb_id, span_id=entity.id
                )
                renewed._.sameas = answer
        return doc

    def _find(self, doc: Doc) -> tuple[list[Span], list[dict[str, Any]]]:
        """Find mentions, widened to whole tokens. Of two in one token, the longer or else the first is kept."""
        answers: dict[tuple[int, int], dict[str, Any]] = {}
        for answer in self.linker.link(doc.text)["mentions"]:
            span = doc.char_span(answer["start"], answer["end"], alignment_mode="expand")
            answers.setdefault((span.start, span.end), answer)
        labels = {place: self._label(answer) for place, answer in answers.items()}
        entities = filter_spans(Span(doc, *place, label or FOUND_LABEL) for place, label in labels.items())
        doc.ents = entities
        wanted = [entity for entity in entities if labels[entity.start, entity.end]]
        return wanted, [answers[entity.start, entity.end] for entity in wanted]

    def _label(self, answer: dict[str, Any]) -> str | None:
        """The label for a mention that sameas found: the one of `labels` that fits its type, or None to skip it."""
        from sameas.linking.calibration.kinds import kind_of_type

        if self._labels is None:
            return FOUND_LABEL
        type = "" if answer["entity"] is None else self.linker.kb[answer["entity"]]["type"] or ""
        kind = kind_of_type(type)
        fitting = [label for label in self._labels if label.casefold() == type.casefold()]
        fitting += [label for label in self._labels if kind and _KIND_OF_LABEL.get(label) == kind]
        fitting += [label for label in self._labels if label == FOUND_LABEL]
        return fitting[0] if fitting else None

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        """The scores of spaCy's `entity_linker`. An entity with no id, such as a date, counts as NIL."""
        return Scorer.score_links(examples, **{"negative_labels": [NIL, ""]} | options)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """With copies of the KB and the model, so that the saved pipeline needs nothing else."""
        from sameas.formats.storage.files import atomic_output
        from sameas.formats.storage.versions import SPACY_COMPONENT

        folder, linker = Path(path).resolve(), self.linker
        folder.mkdir(parents=True, exist_ok=True)
        if self._kb != str(folder / _KB):
            linker.kb.copy(folder / _KB, replace=True)
        linker.save(folder / _MODEL)
        with atomic_output(folder / _MARKER) as stream:
            stream.write(json.dumps(SPACY_COMPONENT.header).encode())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Component":
        """Use the KB and the model that `to_disk` saved."""
        from sameas.formats.storage.versions import SPACY_COMPONENT

        folder, marker = Path(path).resolve(), {}
        with suppress(OSError, ValueError):
            marker = json.loads((folder / _MARKER).read_bytes())
        if not SPACY_COMPONENT.is_of(marker):
            raise SameasError(f"{folder}: its {_MARKER} is missing or damaged. Save the pipeline again.")
        SPACY_COMPONENT.check_version(marker, folder)
        self._kb, self._model, self._linker = str(folder / _KB), str(folder / _MODEL), None
        self._is_unpacked = False
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """A zip of what `to_disk` writes."""
        packed = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            self.to_disk(folder)
            for file in sorted(Path(folder).rglob("*")):
                archive.write(file, file.relative_to(folder))
        return packed.getvalue()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Component":
        """A KB is memory-mapped, so it is unpacked into a folder that lasts as long as the component."""
        folder = tempfile.mkdtemp(prefix="sameas-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            archive.extractall(folder)
        self.from_disk(folder)
        self._is_unpacked = True
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A copy opens the KB itself. It may outlive a temporary folder, so it takes that folder's content along."""
        return self.__dict__ | {"_linker": None} | ({"packed": self.to_bytes()} if self._is_unpacked else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        packed = state.pop("packed", None)
        self.__dict__.update(state)
        if packed is not None:
            self.from_bytes(packed)


def _absolute(path: str | None) -> str | None:
    """An absolute path, in case the working folder changes. A name such as "gazetteer" stays as it is."""
    return str(Path(path).resolve()) if path is not None and Path(path).exists() else path
