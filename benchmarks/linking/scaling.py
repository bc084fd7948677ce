"""Time and memory as one document grows tenfold, in length and in distinct names. It uses the built-in gazetteer.

python -m benchmarks.linking.scaling
python -m benchmarks.linking.scaling --entities 1000000    # instead: one sentence against a generated KB
"""

import argparse
import random
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.common import OUT, print_header, print_row
from benchmarks.measuring import run_sameas
from sameas import KnowledgeBase, Linker

SIZES = (20, 200, 2_000, 20_000)
ROUNDS = 2


def document(names: list[str]) -> str:
    return " ".join(f"On day {day} the mayor of {name} opened a new library." for day, name in enumerate(names))


def seconds_for(kb: KnowledgeBase, names: list[str], size: int) -> float:
    """The mean CPU time for a document of this many names, with a new linker, which has looked no name up yet.

    Every size links all the names, so that no size is timed on easier ones or in a run too short to collect garbage.
    """
    linker, texts = Linker(kb), [document(names[start : start + size]) for start in range(0, len(names), size)]
    started = time.process_time()
    for text in texts:
        linker.link(text)
    return (time.process_time() - started) / len(texts)


def peak_for(kb: KnowledgeBase, text: str) -> int:
    """Of what linking allocates: the process's size would hide it behind the imports."""
    linker = Linker(kb)
    tracemalloc.start()
    linker.link(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def generated_kb(entities: int) -> Path:
    """Random names of two words, with two links each."""
    path, chance = OUT / f"generated-{entities}.kb", np.random.default_rng(0)
    if not path.exists():
        OUT.mkdir(exist_ok=True)
        words = ["".join(letters).title() for letters in chance.choice(list("aeioubdgklmnprst"), (50_000, 7))]
        names = [
            "Ana Reyes",
            *(f"{words[a]} {words[b]}" for a, b in chance.integers(len(words), size=(entities - 1, 2))),
        ]
        links = pa.table(list(chance.integers(entities, size=(2, 2 * entities))), names=["source", "target"])
        KnowledgeBase.build(pa.table({"id": np.arange(entities), "name": names}), links, path=path, replace=True)
    return path


def start_up(entities: int) -> None:
    print_header("KB", "seconds", "peak MB")
    for label, arguments in {"gazetteer": [], f"{entities:,} entities": ["--kb", generated_kb(entities)]}.items():
        command = ["link", "--text", "Ana Reyes sang in Lima.", "-o", OUT / "sentence.jsonl", *arguments]
        cost = min((run_sameas(*command) for _ in range(4)), key=lambda run: run.seconds)
        print_row(label, f"{cost.seconds:.2f}", f"{1000 * cost.gigabytes:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entities", type=int)
    if entities := parser.parse_args().entities:
        start_up(entities)
        return
    kb = KnowledgeBase()
    names = sorted({kb.snapshot.segment.name[entity] for entity in range(len(kb))})
    random.Random(0).shuffle(names)
    names, previous = names[: SIZES[-1]], None
    texts = [document(names[:size]) for size in SIZES]
    Linker(kb).link(texts[-1])
    times = np.mean([[seconds_for(kb, names, size) for size in SIZES] for _ in range(ROUNDS)], 0)
    print_header("distinct names", "seconds of CPU", "times", "MB", "times")
    for size, text, seconds in zip(SIZES, texts, times, strict=True):
        peak = peak_for(kb, text)
        growth = [f"{seconds / previous[0]:.1f}", f"{peak / previous[1]:.1f}"] if previous else ["", ""]
        print_row(f"{size:,}", f"{seconds:.4f}", growth[0], f"{peak / 2**20:.1f}", growth[1])
        previous = seconds, peak


if __name__ == "__main__":
    main()
