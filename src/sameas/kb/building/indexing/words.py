"""The entities' bags of words, and the mentions in their texts."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sameas.formats.arrays import from_numpy, to_numpy
from sameas.kb.building import entity_words
from sameas.kb.building.indexing.draft import CHUNK, Draft, arrays_of, batches, spans_of
from sameas.kb.store.bags import Bags, Strings, stable_order
from sameas.kb.store.graph import MENTIONS, Graph
from sameas.kb.store.names import NameIndex
from sameas.kb.store.segment import Append, Segment, ragged_writer, save
from sameas.kb.store.vocabulary import Vocabulary
from sameas.kb.workspace import Step
from sameas.runtime.parallel import spans
from sameas.runtime.progress import task
from sameas.runtime.ragged import starts

_NAMES_A_JOB = 20_000
_BYTES_A_SORTED_WORD = 600
"""The build's memory is divided by this to give the length of a run."""


def _bags_writer(draft: Draft, name: str) -> AbstractContextManager[Append]:
    return ragged_writer(draft.folder, name, word=np.int32, weight=np.float32)


def _write(draft: Draft, name: str, parts: Iterable[Bags]) -> None:
    with _bags_writer(draft, name) as write:
        for bags in parts:
            write(bags.first, bags.word, bags.weight)


def weigh_names(draft: Draft, step: Step) -> None:
    jobs = spans(draft.facts["entities"], _NAMES_A_JOB)
    _write(draft, "name_words", draft.map("Weighing the names' words", partial(_name_bags, draft), jobs))


def _name_bags(draft: Draft, job: tuple[int, int]) -> Bags:
    names = draft.load(Strings, "name")
    return entity_words.name_bags([names[entity] for entity in range(*job)], draft.load(NameIndex, "names"))


def weigh_neighbours(draft: Draft, step: Step) -> None:
    jobs = spans_of(starts(draft.array("graph.searched")), CHUNK // 2)
    counted = draft.map("Counting the neighbours' words", partial(_neighbour_vocabulary, draft), jobs)
    draft.save("neighbour_vocabulary", Vocabulary.total(counted))
    _write(draft, "neighbour_words", draft.map("Weighing the neighbours' words", partial(_neighbour_bags, draft), jobs))


def _neighbour_uses(draft: Draft, job: tuple[int, int]) -> entity_words.Uses:
    return entity_words.neighbour_uses(draft.load(Graph, "graph"), draft.load(Bags, "name_words"), np.arange(*job))


def _neighbour_vocabulary(draft: Draft, job: tuple[int, int]) -> Vocabulary:
    return Vocabulary.of(_neighbour_uses(draft, job)[1])


def _neighbour_bags(draft: Draft, job: tuple[int, int]) -> Bags:
    vocabulary, uses = draft.load(Vocabulary, "neighbour_vocabulary"), _neighbour_uses(draft, job)
    return entity_words.neighbour_bags(job[1] - job[0], uses, vocabulary, draft.facts["entities"])


def _texts(path: Path) -> tuple[list[str], np.ndarray]:
    with pq.ParquetFile(path) as file:
        table = file.read(use_threads=False)
    return table["text"].to_pylist(), to_numpy(table["entity"]).astype(np.int64)


def sort_counted_words(draft: Draft, step: Step) -> None:
    """Write the words that sources counted themselves in runs, by entity. One sort would spill them uncompressed."""
    query = """
        SELECT number, word::INTEGER, count::FLOAT FROM given_words JOIN own_ids ON text = id
        WHERE word >= 0 AND count > 0"""
    sizes = np.zeros(draft.facts["entities"], np.int64)
    with task("Sorting the words"), draft.connect("ids") as database:
        for entity, word, count in map(arrays_of, batches(database, query, _run_length(draft))):
            sizes += np.bincount(entity, minlength=len(sizes))
            order = stable_order(entity)
            run = _table_of((entity[order], word[order], count[order]))
            step.write("runs", run.to_batches(CHUNK // 2))
    save(sizes, step.folder, "sizes")


def _run_length(draft: Draft) -> int:
    return draft.work.memory // _BYTES_A_SORTED_WORD


def _table_of(uses: entity_words.Uses) -> pa.Table:
    columns = [from_numpy(part.astype(kind)) for part, kind in zip(uses, "iif", strict=True)]
    return pa.Table.from_arrays(columns, ["entity", "word", "count"])


def count_words(draft: Draft, step: Step) -> None:
    """Write a file of `uses` for each file of texts."""

    def vocabularies() -> Iterator[Vocabulary]:
        with task("Reading the texts", len(draft.work.parts("texts"))) as advance:
            for uses, vocabulary in draft.work.map(partial(_uses, draft), _with_counted_words(draft)):
                step.write("uses", uses)
                advance(1)
                yield vocabulary

    draft.save("text_vocabulary", vocabulary := Vocabulary.total(vocabularies()))
    step.facts["text_words"] = float(vocabulary.uses.sum())


def _with_counted_words(draft: Draft) -> Iterator[tuple[Path, entity_words.Uses]]:
    """Each file of texts with its entities' words. The runs are read for many files at a time."""
    paths, runs = draft.work.parts("texts"), draft.work.parts("runs")
    first = starts(np.array([pq.read_metadata(path).num_rows for path in paths], np.int64))
    before = starts(np.load(draft.work.step_folder("words.sort_counted_words") / "sizes.npy"))[first]
    for start, stop in spans_of(before, _run_length(draft)):
        entity, word, count = np.zeros((3, 0), np.int32)
        if runs:
            with draft.connect("runs") as database:
                query = f"FROM own_runs WHERE entity >= {first[start]} AND entity < {first[stop]}"
                entity, word, count = arrays_of(database.sql(query).to_arrow_table())
        order = entity.argsort(kind="stable")
        cuts = entity[order].searchsorted(first[start : stop + 1].astype(np.int32))
        for number in range(start, stop):
            rows = order[cuts[number - start] : cuts[number - start + 1]]
            yield paths[number], (entity[rows] - first[number], word[rows], count[rows])


def _uses(draft: Draft, job: tuple[Path, entity_words.Uses]) -> tuple[pa.Table, Vocabulary]:
    (texts, entities), names = _texts(job[0]), draft.load(Strings, "name")
    uses = entity_words.text_uses(texts, job[1], [names[entity] for entity in entities.tolist()])
    return _table_of(uses), Vocabulary.of(*uses[1:])


def weigh_texts(draft: Draft, step: Step) -> None:
    jobs = list(zip(draft.work.parts("texts"), draft.work.parts("uses"), strict=True))
    with _bags_writer(draft, "text_words") as write_words, _bags_writer(draft, "text_odds") as write_odds:
        for bags, odds in draft.map("Weighing the texts' words", partial(_text_bags, draft), jobs):
            write_words(bags.first, bags.word, bags.weight)
            write_odds(odds.first, odds.word, odds.weight)


def _text_bags(draft: Draft, job: tuple[Path, Path]) -> tuple[Bags, Bags]:
    with pq.ParquetFile(job[1]) as file:
        owner, word, count = arrays_of(file.read(use_threads=False))
    uses, vocabulary = (owner, word, count.astype(float)), draft.load(Vocabulary, "text_vocabulary")
    rows = pq.read_metadata(job[0]).num_rows
    return entity_words.text_bags(rows, uses, vocabulary, draft.facts["texts"], draft.facts["text_words"])


def find_mentions(draft: Draft, step: Step) -> None:
    """Link the texts of entities whose mentions no source gave. This is slow, so each file of texts is a step."""
    if not draft.facts["texts"]:
        return
    path = draft.work.step_folder("edges.resolve_ids") / "has_mentions.npy"
    steps = {part.stem: partial(_link_texts, draft, path, part) for part in draft.work.parts("texts")}
    draft.work.run_all("Linking the entities' texts", steps)


def _link_texts(draft: Draft, given: Path, path: Path, step: Step) -> None:
    texts, entities = _texts(path)
    texts = ["" if known else text for text, known in zip(texts, np.load(given, mmap_mode="r")[entities], strict=True)]
    if not any(texts):
        return
    source, target, count = entity_words.mentions_in(draft.load(Segment), texts, entities, draft.facts["proper_names"])
    columns = (source.astype(np.int32), target.astype(np.int32), np.full(len(count), MENTIONS, np.int8), count * 1.0)
    arrays = [from_numpy(np.asarray(column)) for column in columns]
    step.write("edges", pa.Table.from_arrays(arrays, ["source", "target", "sort", "value"]))
