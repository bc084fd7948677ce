"""The entities' bags of words, and the mentions in their texts."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sameas.formats.arrays import from_numpy, to_numpy
from sameas.kb.building import entity_words
from sameas.kb.building.indexing.draft import CHUNK, Draft, arrays_of, batches, spans_of
from sameas.kb.store.bags import Bags, Strings
from sameas.kb.store.graph import MENTIONS, Graph
from sameas.kb.store.names import NameIndex
from sameas.kb.store.segment import Append, Segment, load, ragged_writer, save
from sameas.kb.store.vocabulary import Vocabulary
from sameas.kb.workspace import Step
from sameas.runtime.parallel import spans
from sameas.runtime.ragged import gather, starts

_NAMES_A_JOB = 20_000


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


def weigh_texts(draft: Draft, step: Step) -> None:
    jobs, scratch = draft.work.parts("texts"), draft.work.scratch()
    vocabulary = Vocabulary.total(draft.map("Reading the texts", partial(_count_words, draft, scratch), jobs))
    draft.save("text_vocabulary", vocabulary)
    step.facts["text_words"] = words = float(vocabulary.uses.sum())
    with _bags_writer(draft, "text_words") as write_words, _bags_writer(draft, "text_odds") as write_odds:
        for bags, odds in draft.map("Weighing the texts' words", partial(_text_bags, draft, scratch, words), jobs):
            write_words(bags.first, bags.word, bags.weight)
            write_odds(odds.first, odds.word, odds.weight)


def _count_words(draft: Draft, scratch: Path, path: Path) -> Vocabulary:
    texts, entities = _texts(path)
    counted = load(Bags, draft.work.step_folder("entities.merge_rows"), "words")
    owner, position = gather(counted.first, entities)
    given = owner, counted.word[position], counted.weight[position]
    uses = entity_words.text_uses(texts, given, draft.load(Bags, "name_words"), entities)
    np.savez(scratch / f"{path.stem}.npz", *(part.astype(kind) for part, kind in zip(uses, "iif", strict=True)))
    return Vocabulary.of(*uses[1:])


def _text_bags(draft: Draft, scratch: Path, words: float, path: Path) -> tuple[Bags, Bags]:
    with np.load(spilled := scratch / f"{path.stem}.npz") as file:
        owner, word, count = file.values()
    spilled.unlink()
    uses, vocabulary = (owner, word, count.astype(float)), draft.load(Vocabulary, "text_vocabulary")
    return entity_words.text_bags(pq.read_metadata(path).num_rows, uses, vocabulary, draft.facts["texts"], words)


def find_mentions(draft: Draft, step: Step) -> None:
    """Link the texts of entities whose mentions no source gave. This is slow, so each file of texts is a step."""
    if not draft.facts["texts"]:
        return
    given, path = np.zeros(draft.facts["entities"], bool), draft.work.scratch() / "given.npy"
    with draft.connect("ids") as database:
        for batch in batches(database, "SELECT number FROM own_ids SEMI JOIN given_mentions ON source = text"):
            given[arrays_of(batch)[0]] = True
    save(given, path.parent, path.stem)
    steps = {part.stem: partial(_link_texts, draft, path, part) for part in draft.work.parts("texts")}
    draft.work.run_all("Linking the entities' texts", steps)


def _link_texts(draft: Draft, given: Path, path: Path, step: Step) -> None:
    texts, entities = _texts(path)
    texts = ["" if known else text for text, known in zip(texts, np.load(given, mmap_mode="r")[entities], strict=True)]
    source, target, count = entity_words.mentions_in(draft.load(Segment), texts, entities, draft.facts["proper_names"])
    columns = (source.astype(np.int32), target.astype(np.int32), np.full(len(count), MENTIONS, np.int8), count * 1.0)
    arrays = [from_numpy(np.asarray(column)) for column in columns]
    step.write("edges", pa.Table.from_arrays(arrays, ["source", "target", "sort", "value"]))
