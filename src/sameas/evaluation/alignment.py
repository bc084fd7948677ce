"""Aligning gold mentions with predicted ones, and reporting how two files fail to match up."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from sameas.errors import SameasError
from sameas.evaluation.annotations import AnnotatedDocument, Annotations, Label, Span
from sameas.runtime.progress import notes
from sameas.text.messages import counted, some_of

Place = Span | str
"""What a mention is matched by: its span, or the id of its TAC query."""

_NIL_AS_ID = re.compile(r"\s*|NIL\d*|--NME--|nan|None|null")
_RELINK = "Link the gold file itself"


class Outcome(NamedTuple):
    """One mention's gold label and prediction. Either is None if that file lacks the mention."""

    unit: int
    """The index of its document among the labelled ones. Documents are the units of the bootstrap."""
    document: str
    place: Place
    gold: Label | None
    predicted: Label | None

    @property
    def is_right(self) -> bool:
        return self.gold is not None and self.predicted is not None and self.gold.entity == self.predicted.entity


def _describe(place: Place) -> str:
    return f"the query {place!r}" if isinstance(place, str) else f"the span {place[0]}-{place[1]}"


def _by_place(labels: list[Label], by_query: bool, where: str) -> dict[Place, Label]:
    placed: dict[Place, Label] = {}
    for label in labels:
        place = label.query if by_query else label.span
        assert place is not None
        kept = placed.setdefault(place, label)
        if (kept.entity, kept.cluster) != (label.entity, label.cluster):
            kind = "entities" if kept.entity != label.entity else "clusters"
            raise SameasError(f"{where}: {_describe(place)} has two different {kind}. Keep one.")
    return placed


def _check_documents(
    labelled: dict[tuple[str, int], AnnotatedDocument], gold: Annotations, predicted: Annotations
) -> None:
    answers = predicted.documents
    wanted = [key for key, document in labelled.items() if document.labels]
    if missing := [key[0] for key in wanted if key not in answers]:
        mismatch = (
            f"{predicted.name} lacks {len(missing):,} of the {len(wanted):,} labelled documents of {gold.name}: "
            f"{some_of(missing)}."
        )
        if 2 * len(missing) > len(wanted) or any(answer.text_hash is not None for answer in answers.values()):
            raise SameasError(f"{mismatch} Its ids are {some_of([key[0] for key in answers])}. {_RELINK}.")
        notes.warning(f"{mismatch} They count as documents in which no name was found.")
    if extra := [key[0] for key in answers if key not in labelled]:
        if all(document.text_hash is None for document in labelled.values()):
            notes.warning(
                f"{predicted.name} has {counted(len(extra), 'document')} that {gold.name} does not list: "
                f"{some_of(extra)}. They are not scored."
            )
        else:
            notes.info(f"{gold.name} has labels in {len(answers) - len(extra):,} of the {len(answers):,} documents.")
    for key in filter(answers.__contains__, labelled):
        if len({labelled[key].text_hash, answers[key].text_hash} - {None}) > 1:
            raise SameasError(
                f"{predicted.name}, document {key[0]!r}: the text differs from that in {gold.name}, so the offsets "
                f"cannot be compared. {_RELINK}."
            )


def _commonest_offset_error(outcomes: list[Outcome]) -> tuple[str, int]:
    """The commonest way in which an answer misses a labelled span by one character, and how often it does."""
    extra = {(one.unit, one.place) for one in outcomes if one.gold is None}
    ways = {
        (0, -1): "end one character early, as inclusive ends would",
        (0, 1): "end one character late",
        (1, 1): "lie one character late, as if counted from 1",
        (-1, -1): "lie one character early",
        (1, 0): "start one character late, as if counted from 1 with inclusive ends",
    }
    missed = [(one.unit, one.place) for one in outcomes if one.predicted is None and not isinstance(one.place, str)]
    counts = {
        way: sum((unit, (start + left, end + right)) in extra for unit, (start, end) in missed)
        for (left, right), way in ways.items()
    }
    return max(counts.items(), key=lambda item: item[1])


def _check_spans(outcomes: list[Outcome], gold: Annotations, predicted: Annotations) -> None:
    unanswered = [one for one in outcomes if one.predicted is None]
    if not unanswered:
        return
    labelled = sum(one.gold is not None for one in outcomes)
    mismatch = (
        f"{predicted.name} has no answer for {len(unanswered):,} of the {labelled:,} labelled mentions, "
        f"such as {_describe(unanswered[0].place)} in document {unanswered[0].document!r}."
    )
    way, count = _commonest_offset_error(outcomes)
    if 2 * count > labelled:
        raise SameasError(f"{mismatch} {count:,} of its spans {way}. Count the offsets as {gold.name} does.")
    if len(unanswered) == labelled:
        raise SameasError(f"{mismatch} {_RELINK}, so that the spans are the same.")
    if labelled == len(outcomes):
        notes.warning(f"{mismatch} They count as wrong.")
    else:
        notes.info(f"{mismatch} It found its own spans, so see the end-to-end scores.")


def _check_nil_as_id(side: Annotations) -> None:
    ids = [label.entity for _, label in side.labels() if label.entity is not None]
    if words := list(filter(_NIL_AS_ID.fullmatch, ids)):
        notes.warning(
            f'{side.name} has {counted(len(words), "mention")} with an "entity" such as {words[0]!r}, which is scored '
            'as an id in the KB. For a name that the KB lacks, write "entity": null, and its group as "cluster".'
        )


def _normalised(entity: str) -> str:
    return unicodedata.normalize("NFC", unquote(entity)).replace(" ", "_")


def _check_entities(outcomes: list[Outcome], gold: Annotations) -> None:
    pairs = [
        (one.gold.entity, one.predicted.entity)
        for one in outcomes
        if one.gold and one.predicted and one.gold.entity is not None and one.predicted.entity is not None
    ]
    if pairs and {right for right, _ in pairs}.isdisjoint(answer for _, answer in pairs):
        notes.warning(
            f"No entity of {gold.name}, such as {pairs[0][0]!r}, is among the answers, such as {pairs[0][1]!r}. "
            "Check that both use the ids of the same KB."
        )
    elif respelt := [pair for pair in pairs if pair[0] != pair[1] and _normalised(pair[0]) == _normalised(pair[1])]:
        notes.warning(
            f"{counted(len(respelt), 'answer')} differ from {gold.name} only in spaces and underscores, or in how "
            f"letters are encoded, such as {respelt[0][1]!r} and {respelt[0][0]!r}. "
            "They count as wrong; spell the ids alike."
        )


def _is_by_query(gold: Annotations, predicted: Annotations) -> bool:
    """Whether to match by query id: if either file lacks spans, or both answer the same TAC queries."""
    asked, answered = ({(name, label.query) for name, label in side.labels()} for side in (gold, predicted))
    have_queries = all(query for _, query in asked | answered)
    for side, other in ((gold, predicted), (predicted, gold)):
        if any(label.span is None for _, label in side.labels()):
            if not have_queries:
                raise SameasError(
                    f"{side.name} knows its mentions only by the ids of TAC queries, which {other.name} does not have. "
                    "Give both as TAC link files, or find the spans: sameas convert QUERIES -o OUT.jsonl."
                )
            return True
    return have_queries and answered <= asked


def _outcome(unit: int, document: str, place: Place, label: Label, answer: Label | None) -> Outcome:
    if answer and answer.entity in label.same_as:
        answer = answer._replace(entity=label.entity)
    return Outcome(unit, document, place, label, answer)


def _by_query(
    labelled: dict[tuple[str, int], AnnotatedDocument], gold: Annotations, predicted: Annotations
) -> Iterator[Outcome]:
    asked, answers = (_by_place([label for _, label in side.labels()], True, side.name) for side in (gold, predicted))
    if missing := [query for query in asked if query not in answers]:
        raise SameasError(
            f"{predicted.name} lacks {len(missing):,} of the {len(asked):,} queries of {gold.name}: "
            f"{some_of(missing)}. Its ids are {some_of(list(answers))}. Link the same queries."
        )
    if extra := [query for query in answers if query not in asked]:
        notes.warning(
            f"{gold.name} lacks {len(extra):,} of the {len(answers):,} queries of {predicted.name}: {some_of(extra)}. "
            "They are not scored."
        )
    for unit, (key, truth) in enumerate(labelled.items()):
        for query, label in _by_place(truth.labels, True, gold.name).items():
            yield _outcome(unit, key[0], query, label, answers[query])


def _by_span(
    labelled: dict[tuple[str, int], AnnotatedDocument], gold: Annotations, predicted: Annotations
) -> Iterator[Outcome]:
    _check_documents(labelled, gold, predicted)
    for unit, (key, truth) in enumerate(labelled.items()):
        given = predicted.documents[key].labels if key in predicted.documents else []
        answers = _by_place(given, False, f"{predicted.name}, document {key[0]!r}")
        for span, label in _by_place(truth.labels, False, f"{gold.name}, document {key[0]!r}").items():
            yield _outcome(unit, key[0], span, label, answers.pop(span, None))
        for span, answer in answers.items():
            if span not in truth.unlabelled:
                yield Outcome(unit, key[0], span, None, answer)


def _check_clusters(outcomes: list[Outcome], gold: Annotations, predicted: Annotations) -> None:
    nil = [one.gold for one in outcomes if one.gold and one.gold.entity is None]
    if not (grouped := sum(label.cluster is not None for label in nil)):
        return
    if grouped < len(nil):
        notes.warning(
            f"{gold.name} gives no cluster to {len(nil) - grouped:,} of its {len(nil):,} NIL mentions. "
            "The B-cubed scores leave them out."
        )
    if alone := sum(1 for one in outcomes if one.predicted and one.predicted.entity is one.predicted.cluster is None):
        notes.warning(
            f"{predicted.name} gives no cluster to {counted(alone, 'NIL answer')}, so each counts as a cluster of its "
            "own. `sameas link --cluster-nil` clusters them."
        )


def align(gold: Annotations, predicted: Annotations) -> list[Outcome]:
    """Each labelled mention with its answer, and each answer at another span of a labelled document."""
    if not any(document.labels for document in gold.documents.values()):
        raise SameasError(f'{gold.name}: no mention has an "entity", so there is nothing to score. Label some.')
    labelled = {key: document for key, document in gold.documents.items() if document.is_labelled}
    outcomes = list((_by_query if _is_by_query(gold, predicted) else _by_span)(labelled, gold, predicted))
    _check_spans(outcomes, gold, predicted)
    _check_entities(outcomes, gold)
    _check_clusters(outcomes, gold, predicted)
    _check_nil_as_id(gold)
    _check_nil_as_id(predicted)
    return outcomes
