"""Mentions a second on AIDA test-b, beside spaCy's EntityLinker trained on the same KB and spans. One thread each.

    python -m benchmarks.linking.accuracy aida      # trains the models that are timed here
    python -m benchmarks.linking.speed

spaCy's pipeline is trained once and kept in benchmarks/out. Its time leaves out tokenising and sentence splitting; ours
runs from text to answers, with candidates and reasons. Every pass of ours starts with empty caches.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", BLIS_NUM_THREADS="1")

import gc
import random
import re
import sys
import time
import zlib
from collections import Counter, defaultdict

import numpy as np
import spacy
from spacy.kb import InMemoryLookupKB
from spacy.training import Example

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.linking.trained_sets import LinkSet, score, unlabelled
from sameas import KnowledgeBase, Linker
from sameas.formats.corpora.reading import read_documents
from sameas.formats.tables.io import read_table
from sameas.text.lexicon import lexicon

WIDTH, EPOCHS, PASSES = 64, 3, 3
CACHE = type(lexicon().word)


def spacy_document(nlp, document: dict, with_gold: bool):
    doc = nlp.get_pipe("sentencizer")(nlp.make_doc(document["text"]))
    spans = (
        doc.char_span(m["start"], m["end"], "NAME", kb_id=(with_gold and m["entity"]) or "", alignment_mode="expand")
        for m in document["mentions"]
    )
    doc.ents = spacy.util.filter_spans(spans)
    return doc


def spacy_kb(vocab, data: LinkSet, training: list[dict]) -> InMemoryLookupKB:
    """Entity vectors are random projections of their words; priors are training counts smoothed by popularity."""
    folder = data.data / "linking" / data.name / "kb"
    kb, popularity, bearers = InMemoryLookupKB(vocab, WIDTH), {}, defaultdict(dict)
    projection = np.random.default_rng(0).normal(size=(1 << 16, WIDTH))
    for row in read_table(folder / "entities.csv.gz").to_pylist():
        tokens = re.findall(r"\w+", f"{row['name']} {row['type']} {row['text'][:200]}".lower()) or [""]
        vector = projection[[zlib.crc32(token.encode()) & 0xFFFF for token in tokens]].sum(0)
        popularity[row["id"]] = 1 + float(row["popularity"])
        kb.add_entity(row["id"], popularity[row["id"]], vector / np.linalg.norm(vector))
    uses = Counter((d["text"][m["start"] : m["end"]], m["entity"]) for d in training for m in d["mentions"])
    for alias, entity in [
        *((row["alias"], row["id"]) for row in read_table(folder / "aliases.csv.gz").to_pylist()),
        *uses,
    ]:
        if entity in popularity:
            bearers[alias][entity] = popularity[entity]
    for alias, weights in bearers.items():
        counts = np.array([uses[alias, entity] + weight / sum(weights.values()) for entity, weight in weights.items()])
        kb.add_alias(alias, list(weights), 0.999 * counts / counts.sum())
    return kb


def spacy_pipeline(data: LinkSet):
    if data.output("spacy").exists():
        return spacy.load(data.output("spacy"))
    spacy.util.fix_random_seed(0)
    training = list(read_documents(data.file("train")))
    nlp = spacy.blank("en")
    # Without line ends a table of results is one long sentence, which spaCy would encode again for each of its names.
    nlp.add_pipe("sentencizer", config={"punct_chars": [".", "!", "?", "\n"]})
    linker = nlp.add_pipe("entity_linker", config={"entity_vector_length": WIDTH})
    linker.set_kb(lambda vocab: spacy_kb(vocab, data, training))
    examples = [Example(spacy_document(nlp, d, False), spacy_document(nlp, d, True)) for d in training]
    optimizer = nlp.initialize(lambda: examples[:50])
    for _ in range(EPOCHS):
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, 8):
            linker.update(batch, sgd=optimizer, drop=0.2)
    nlp.to_disk(data.output("spacy"))
    return nlp


def time_spacy(nlp, documents: list[dict], with_context: bool) -> tuple[float, float]:
    nlp.get_pipe("entity_linker").incl_context = with_context
    docs = [spacy_document(nlp, document, False) for document in documents]
    gc.collect()
    started = time.perf_counter()
    docs = list(nlp.get_pipe("entity_linker").pipe(docs, batch_size=64))
    seconds = time.perf_counter() - started
    right = []
    for doc, document in zip(docs, documents, strict=True):
        answers = {span.start_char: span.kb_id_ for span in doc.ents}
        right += [answers.get(m["start"]) == m["entity"] for m in document["mentions"] if m["entity"]]
    return seconds, float(np.mean(right))


def time_sameas(linker: Linker, documents: list[dict]) -> float:
    for name, module in sys.modules.items():
        for function in vars(module).values() if name.startswith("sameas.") else ():
            # Caches without a bound hold the word lists and the built-in model.
            if isinstance(function, CACHE) and function.cache_parameters()["maxsize"]:
                function.cache_clear()
    lexicon().word.cache_clear()
    gc.collect()
    started = time.perf_counter()
    for _ in linker.link_all(documents):
        pass
    return time.perf_counter() - started


def main() -> None:
    data = LinkSet(argument_parser(__doc__).parse_args().data, "aida")
    models = {"untrained": None, "linear": data.output("linear.model"), "boosted": data.output("boosted.model")}
    nlp, kb, plain = spacy_pipeline(data), KnowledgeBase(data.output("kb")), unlabelled(data.test)
    accuracy = {name: score(Linker(kb, model), data.test)["in_kb_accuracy"] for name, model in models.items()}
    times = defaultdict(list)
    for _ in range(PASSES):
        for name, with_context in (("spaCy", True), ("spaCy, prior only", False)):
            seconds, accuracy[name] = time_spacy(nlp, data.test, with_context)
            times[name].append(seconds)
        for name, model in models.items():
            times[name].append(time_sameas(Linker(kb, model), plain))
    mentions = sum(len(document["mentions"]) for document in plain)
    print(f"spaCy {spacy.__version__}; {mentions:,} mentions; the median of {PASSES} passes")
    print_header("linker", "mentions a second", "times spaCy", "in-KB accuracy")
    for name, seconds in times.items():
        ratio = np.median(times["spaCy"]) / np.median(seconds)
        print_row(name, f"{mentions / np.median(seconds):,.0f}", f"{ratio:.1f}", f"{100 * accuracy[name]:.1f}")


if __name__ == "__main__":
    main()
