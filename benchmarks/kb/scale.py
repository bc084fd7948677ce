"""A generated KB of 5 million entities and 50 million links: building it, opening it and updating it.

Exits 1 if opening it and linking a sentence takes over twice as long as with the built-in KB or over 1 GB, or if the
build exceeds its memory.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.common import GB
from benchmarks.measuring import run_sameas
from sameas import KnowledgeBase
from sameas.kb.building.inputs import memory_bytes

PART = 250_000
WORDS = 500_000
SYLLABLES = np.array([a + b + c for a in "bdfgklmnprstvz" for b in "aeiou" for c in ("", "n", "r", "l")])


def zipf(random: np.random.Generator, limit: int, size: int) -> np.ndarray:
    """Numbers below `limit`, with chances in proportion to 1 / (number + 10)."""
    return (10 * (1 + limit / 10) ** random.random(size) - 10).astype(np.int64)


def ids(numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise("Q", pa.array(numbers).cast(pa.string()), "")


def tables(entities: int, links: int) -> Iterator[tuple[str, pa.Table]]:
    """Names of one to three words; links whose targets follow Zipf's law, so that there are hubs."""
    random = np.random.default_rng(0)
    words = pa.array(["".join(parts) for parts in SYLLABLES[random.integers(len(SYLLABLES), size=(WORDS, 3))]])
    capitalised = pc.utf8_capitalize(words)

    def phrases(vocabulary: pa.Array, lengths: np.ndarray) -> pa.Array:
        first = np.append(0, lengths.cumsum())
        return pc.binary_join(pa.ListArray.from_arrays(first, vocabulary.take(zipf(random, WORDS, first[-1]))), " ")

    for start in range(0, entities, PART):
        numbers = np.arange(start, min(start + PART, entities))
        size, fifth = len(numbers), numbers[::5]
        rows = {
            "id": ids(numbers),
            "name": phrases(capitalised, random.choice([1, 2, 3], size, p=[0.1, 0.6, 0.3])),
            "type": pc.take(words, zipf(random, 1000, size)),
            "description": phrases(words, 8 * (numbers % 10 == 0)),
        }
        yield "entities", pa.table(rows)
        aliases = phrases(capitalised, random.integers(1, 3, len(fifth)))
        yield "aliases", pa.table({"alias": aliases, "id": ids(fifth), "count": 1 + zipf(random, 100, len(fifth))})
        parents = ids(zipf(random, entities // 100, len(fifth)))
        yield "relations", pa.table({"source": ids(fifth), "relation": ["in"] * len(fifth), "target": parents})
        count = links * (start + size) // entities - links * start // entities
        ends = {"source": ids(random.choice(numbers, count)), "target": ids(zipf(random, entities, count))}
        yield "links", pa.table(ends)


def build(path: Path, entities: int, memory: str) -> bool:
    source = path.with_name(f"{path.name}.tables-{entities}")
    if not (source / "complete").exists():
        source.mkdir(exist_ok=True)
        for number, (kind, table) in enumerate(tables(entities, 10 * entities)):
            pq.write_table(table, source / f"{kind}-{number:03}.parquet", row_group_size=PART)
        (source / "complete").touch()
    cost = run_sameas("kb", "build", source, "-o", path, "--memory", memory)
    shutil.rmtree(source)
    print(f"build with --memory {memory}: {cost}", flush=True)
    return cost.gigabytes * GB <= memory_bytes(memory)


def compare_opening(path: Path, title: str) -> bool:
    """The sentence names a hub, a well-linked entity and two of the tail."""
    kb = KnowledgeBase(path)
    names = [kb[f"Q{number}"]["name"] for number in (0, 1000, len(kb) // 3, len(kb) // 2)]
    sentence = "We went from {} to {} and met {} near {}."
    commands = [
        ("link", "--text", sentence.format("London", "Cambridge", "Oxford", "Reading")),
        ("link", "--text", sentence.format(*names), "--kb", path),
    ]
    built_in, large = zip(
        *[[run_sameas(*command, keep_output=True) for command in commands] for _ in range(6)][1:], strict=True
    )
    wall, cpu = (
        [statistics.median(getattr(cost, what) for cost in costs) for costs in (built_in, large)]
        for what in ("seconds", "cpu_seconds")
    )
    peaks = [max(cost.gigabytes for cost in costs) for costs in (built_in, large)]
    linked = sum(mention["entity"] is not None for mention in json.loads(large[0].output)["mentions"])
    print(
        f"open and link a sentence, {title} ({linked} names linked), against the built-in KB, medians of 5: "
        f"{wall[1]:.2f} s against {wall[0]:.2f} s, ratio {wall[1] / wall[0]:.2f}; CPU ratio {cpu[1] / cpu[0]:.2f}; "
        f"{peaks[1]:.2f} GB against {peaks[0]:.2f} GB",
        flush=True,
    )
    return linked > 0 and wall[1] <= 2 * wall[0] and peaks[1] < 1


def update(path: Path, folder: Path) -> None:
    random, size = np.random.default_rng(1), len(KnowledgeBase(path))
    for count in (1, 1000):
        new, targets = [f"new-{count}-{n}" for n in range(count)], ids(zipf(random, size // 10, 10 * count))
        rows = {"id": new, "name": [f"Newtown {id}" for id in new], "description": ["a town made lately"] * count}
        pq.write_table(pa.table(rows), folder / "entities.parquet")
        pq.write_table(pa.table({"source": new * 10, "target": targets}), folder / "links.parquet")
        print(f"add {count:,} with 10 links each: {run_sameas('kb', 'update', path, folder)}", flush=True)
    (folder / "rename.csv").write_text(f"id,name\nQ{size // 5},Another Name\n")
    print(f"rename one: {run_sameas('kb', 'update', path, folder / 'rename.csv')}")
    print(f"remove one: {run_sameas('kb', 'update', path, '--remove', f'Q{size // 7}')}")
    print(f"the overlay now: {gigabytes(path.glob('overlay-*/*')):.2f} GB", flush=True)


def gigabytes(files: Iterator[Path]) -> float:
    return sum(file.stat().st_size for file in files) / GB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entities", type=int, default=5_000_000, help="there are ten links for each")
    parser.add_argument("--memory", default="4GB")
    parser.add_argument("--kb", type=Path, help="keep the KB here; if it is here already, do not build it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.kb and arguments.kb.parent) as temporary:
        path, passed = arguments.kb or Path(temporary, "large.kb"), True
        if not (path / "manifest.json").exists():
            passed = build(path, arguments.entities, arguments.memory)
        kb = KnowledgeBase(path)
        counts = ", ".join(f"{kb.info()[part]:,} {part}" for part in ("entities", "aliases", "links", "relations"))
        print(f"{counts}; {gigabytes(path.glob('base-*/*')):.2f} GB on disk", flush=True)
        passed &= compare_opening(path, "as built")
        kb.copy(changed := Path(temporary, "changed.kb"))
        (changes := Path(temporary, "changes")).mkdir()
        update(changed, changes)
        passed &= compare_opening(changed, "after the updates")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
