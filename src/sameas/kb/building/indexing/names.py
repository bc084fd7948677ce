"""The index of names: keys, their postings, their words and their trigrams."""

from collections.abc import Iterator
from functools import partial

import marisa_trie
import numpy as np
import pyarrow as pa

from sameas.formats.arrays import from_numpy, string_array, to_numpy
from sameas.kb.building.indexing.draft import CHUNK, Draft, arrays_of, batches, chunks, numbered, spans_of, trie_of
from sameas.kb.store import left_out
from sameas.kb.store.bags import Strings
from sameas.kb.store.names import OWN_NAME, WORD_SLOTS, Postings, key_words, own_names, source_bits, word_slots
from sameas.kb.store.segment import array_writer, ragged_writer
from sameas.kb.store.spelling import GRAMS, idf, trigrams
from sameas.kb.workspace import ALIAS_SOURCE, Step, literal, scalar
from sameas.runtime.parallel import spans
from sameas.runtime.progress import task
from sameas.runtime.ragged import offsets, owners_of, starts
from sameas.text.languages import ENGLISH
from sameas.text.words import fold, spelling_code

_NAMES_A_JOB = 20_000
_MOST_LEFT_OUT = 5_000_000
_ALIASES = f"""(
    SELECT alias, number, coalesce(count, 0) AS count, {ALIAS_SOURCE} AS label
    FROM given_aliases JOIN own_ids ON text = id WHERE alias <> '')"""


def fold_aliases(draft: Draft, step: Step) -> None:
    size, names, lower = draft.facts["entities"], 0, 0
    with draft.connect("ids") as database:
        labels = dict(database.execute(f"SELECT label, count(*) FROM {_ALIASES} GROUP BY ALL").fetchall())
        sources = ["names", *sorted(set(labels) - {"names"})]
        bits = " ".join(f"WHEN {literal(source)} THEN {bit}" for source, bit in source_bits(sources).items())
        given = f"SELECT alias, number, count, (CASE label {bits} END)::UINTEGER FROM {_ALIASES}"
        counted = """
            SELECT alias, coalesce(occurrences, 0) AS occurrences, coalesce(linked, 0) AS linked
            FROM given_occurrences WHERE alias <> ''"""

        def jobs() -> Iterator[pa.RecordBatch | tuple[int, int]]:
            yield from spans(size, _NAMES_A_JOB) or [(0, 0)]
            yield from batches(database, given, _NAMES_A_JOB)

        with task("Folding the names", size + sum(labels.values())) as advance:
            for rows, in_lower_case in draft.work.map(partial(_folded, draft), jobs()):
                step.write("folded", rows)
                names, lower = names + len(rows), lower + in_lower_case
                advance(len(rows))
        if scalar(database, "SELECT count(*) FROM given_occurrences"):
            step.write("counted", draft.work.map(_folded_counts, batches(database, counted, _NAMES_A_JOB)))
        if scalar(database, "SELECT count(*) FROM given_left_out"):
            lost = batches(database, "SELECT alias, count FROM given_left_out", _NAMES_A_JOB)
            step.write("left_out", draft.work.map(_folded_counts, lost))
    # A KB of proper names is told from a vocabulary of terms by having few names with a word in lower case.
    step.facts |= {"alias_sources": sources, "proper_names": names >= 1000 and lower < 0.08 * names}


def _folded(draft: Draft, job: pa.RecordBatch | tuple[int, int]) -> tuple[pa.Table, int]:
    """Fold a batch of aliases, or the names of a range of entities. Also count those with a word in lower case."""
    if isinstance(job, tuple):
        name = draft.load(Strings, "name")
        rows = [(alias, entity) for entity in range(*job) for alias in own_names(name[entity])]
        aliases, entities = [alias for alias, _ in rows], np.array([entity for _, entity in rows], np.int32)
        others = [from_numpy(part) for part in (entities, np.zeros(len(rows)), np.full(len(rows), OWN_NAME, np.uint32))]
    else:
        aliases, others = job[0].to_pylist(), job.columns[1:]
    spellings = from_numpy(np.fromiter(map(spelling_code, aliases), np.uint32, len(aliases)))
    columns = [string_array([fold(alias) for alias in aliases]), spellings, *others]
    lower = sum(any(len(w) > 3 and w.islower() and w not in ENGLISH.function for w in name.split()) for name in aliases)
    return pa.Table.from_arrays(columns, ["key", "spelling", "entity", "count", "sources"]), lower


def _folded_counts(rows: pa.RecordBatch) -> pa.RecordBatch:
    keys = string_array([fold(alias) for alias in rows[0].to_pylist()])
    return pa.RecordBatch.from_arrays([keys, *rows.columns[1:]], ["key", *rows.column_names[1:]])


def number_keys(draft: Draft, step: Step) -> None:
    with task("Numbering the names"):
        keys = trie_of(draft, "SELECT DISTINCT key FROM own_folded WHERE key <> ''", "folded")
        draft.save("names.keys", keys)
        step.write("keys", numbered(keys.iteritems()))


def write_left_out(draft: Draft, step: Step) -> None:
    """Keep the names of what was left out that are also the KB's, and the commonest of the rest."""
    if not draft.work.parts("left_out"):
        return
    totals = "SELECT key, sum(count) AS uses FROM own_left_out WHERE key <> '' GROUP BY key"
    kept = f"""
        FROM ({totals}) WHERE key IN (SELECT text FROM own_keys)
        UNION (FROM ({totals}) ORDER BY uses DESC, key LIMIT {_MOST_LEFT_OUT})"""
    with task("Numbering the names that were left out"):
        keys = trie_of(draft, f"SELECT key FROM ({kept})", "left_out", "keys")
        uses = np.zeros(len(keys), np.float32)
        with draft.connect("left_out", "keys") as database:
            for batch in batches(database, kept):
                uses[[keys[key] for key in batch[0].to_pylist()]] = to_numpy(batch[1])
    draft.save(left_out.FILES, left_out.LeftOut(keys, uses))
    step.facts["left_out_names"] = len(keys)


def write_postings(draft: Draft, step: Step) -> None:
    keys, popularity = len(draft.load(marisa_trie.Trie, "names.keys")), draft.array("popularity")
    alias_count = np.zeros(len(popularity), np.int32)
    types = {"entity": np.int32, "count": np.float32, "spelling": np.uint32, "sources": np.uint32}
    query = f"SELECT number, {', '.join(types)} FROM own_folded JOIN own_keys ON text = key ORDER BY number"
    with (
        draft.connect("folded", "keys") as database,
        ragged_writer(draft.folder, "names", **types) as write,
        array_writer(draft.folder, "names.standing", np.float32) as write_standing,
    ):
        for start, stop, rows in chunks(database, query, keys, "Indexing the names"):
            given = Postings(*arrays_of(rows))
            postings, standing = given.ranked(popularity[given.entity])
            first = offsets(postings.key - start, stop - start)
            write(first, *(vars(postings)[name] for name in types))
            write_standing(np.maximum.reduceat(standing, first[:-1]))
            np.add.at(alias_count, postings.entity, 1)
    draft.save("alias_count", alias_count)
    step.facts["aliases"] = int(alias_count.sum())

    totals = np.zeros((2, keys), np.float32)
    if draft.work.parts("counted"):
        query = "SELECT number, sum(occurrences), sum(linked) FROM own_counted JOIN own_keys ON text = key GROUP BY ALL"
        with draft.connect("counted", "keys") as database:
            for key, *sums in map(arrays_of, batches(database, query)):
                totals[:, key] = sums
    draft.save("names.occurrences", totals[0])
    draft.save("names.linked", totals[1])


def index_spellings(draft: Draft, step: Step) -> None:
    """The arrays that `NameIndex.of` and `SpellingIndex.of` make in memory, written a chunk at a time."""
    keys = len(draft.load(marisa_trie.Trie, "names.keys"))
    word_frequency, gram_frequency = np.zeros(WORD_SLOTS, np.int64), np.zeros(GRAMS, np.int64)
    with (
        ragged_writer(draft.folder, "names", "first_word", word=np.int32) as write_words,
        ragged_writer(draft.folder, "names.spellings", "first_gram", gram=np.int32) as write_grams,
    ):
        for words, grams in draft.map(
            "Splitting the names into trigrams", partial(_words_and_grams, draft), spans(keys, _NAMES_A_JOB)
        ):
            write_words(*words)
            write_grams(*grams)
            word_frequency += np.bincount(word_slots(words[1]), minlength=WORD_SLOTS)
            gram_frequency += np.bincount(grams[1], minlength=GRAMS)
    squared, first_posting = idf(gram_frequency, keys) ** 2, starts(gram_frequency)
    draft.save("names.word_rarity", idf(word_frequency, keys).astype(np.float32))
    draft.save("names.spellings.squared_rarity", squared.astype(np.float32))
    draft.save("names.spellings.first_posting", first_posting)
    with array_writer(draft.folder, "names.spellings.length", np.float32) as write:
        for start, stop, key, gram in _grams(draft):
            write(np.sqrt(np.bincount(key - start, squared[gram], stop - start)))
    passes = spans_of(first_posting, max(draft.work.memory // 16, GRAMS))
    with (
        task("Indexing the spellings", len(passes)) as advance,
        array_writer(draft.folder, "names.spellings.posting", np.int32) as write,
    ):
        for start, stop in passes:
            write(_inverted(draft, first_posting[start : stop + 1], start))
            advance(1)


def _words_and_grams(draft: Draft, job: tuple[int, int]) -> tuple[tuple[np.ndarray, np.ndarray], ...]:
    keys = draft.load(marisa_trie.Trie, "names.keys")
    first, words, stemmed = key_words([keys.restore_key(number) for number in range(*job)])
    owners, grams = trigrams(stemmed)
    return (first, words), (offsets(owners, len(stemmed)), grams.astype(np.int32))


def _grams(draft: Draft) -> Iterator[tuple[int, int, np.ndarray, np.ndarray]]:
    """Chunks of (first key, end key, keys, trigrams), which pair each key with each of its trigrams."""
    for start, stop in spans_of(draft.array("names.spellings.first_gram"), 4 * CHUNK):
        first = draft.array("names.spellings.first_gram")[start : stop + 1]
        yield start, stop, start + owners_of(first), draft.array("names.spellings.gram")[first[0] : first[-1]]


def _inverted(draft: Draft, first: np.ndarray, lowest: int) -> np.ndarray:
    """The posting lists of a range of trigrams that starts at `lowest`, by a counting sort."""
    posting, free = np.empty(first[-1] - first[0], np.int32), first[:-1] - first[0]
    for _, _, key, gram in _grams(draft):
        here = (gram >= lowest) & (gram < lowest + len(free))
        pairs = np.sort((gram[here] - lowest).astype(np.int64) << 32 | key[here])
        offset = offsets(pairs >> 32, len(free))
        posting[(free - offset[:-1])[pairs >> 32] + np.arange(len(pairs))] = pairs & 0xFFFFFFFF
        free += np.diff(offset)
    return posting
