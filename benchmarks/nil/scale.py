"""Peak memory and CPU time of `sameas link --cluster-nil` as invented documents grow in number.

python -m benchmarks.nil.scale [--documents 10000 100000]

Every second document names an unknown person, in full and by surname, and a company. A few of them are very common.
"""

import argparse
import random
from collections.abc import Iterator

from benchmarks.common import OUT, print_header, print_row
from benchmarks.measuring import run_sameas
from sameas import KnowledgeBase
from sameas.formats.corpora.reading import read_documents
from sameas.formats.documents.io import write_documents
from sameas.text.languages import given_names

_GIVEN = sorted(name.title() for name in given_names())
_TOWNS, _TOPICS = 200, 500


def word(kind: str, number: int) -> str:
    choose = random.Random(f"{kind} {number}").choice
    return "".join(choose("bdfgklmnprstvz") + choose("aeiou") for _ in range(4))


def documents(count: int) -> Iterator[dict]:
    draw, words = random.Random(0), [word("word", number) for number in range(20 * _TOPICS)]
    for number in range(count):
        person = int(count ** draw.random())
        topic = words[person % _TOPICS * 20 :][:20]
        names = [word("town", person % _TOWNS).title()]
        if number % 2:
            family = word("family", person % 3001).title()
            names += [f"{_GIVEN[person % len(_GIVEN)]} {family}", f"{word('firm', person // 3).title()} Ltd", family]
        text, mentions = "", []
        for name in names:
            text += " ".join(draw.sample(topic, 12 // len(names)) + draw.sample(words, 48 // len(names))) + " "
            mentions.append({"start": len(text), "end": len(text) + len(name)})
            text += f"{name}, "
        yield {"id": str(number), "text": text, "mentions": mentions}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--documents", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--baseline", action="store_true", help="also run without --cluster-nil")
    options = parser.parse_args()
    OUT.mkdir(exist_ok=True)
    kb, source, answers = OUT / "nil-towns.kb", OUT / "nil-documents.jsonl", OUT / "nil-answers.jsonl"
    KnowledgeBase.build([{"id": str(n), "name": word("town", n).title()} for n in range(_TOWNS)], path=kb)
    command = ["link", source, "--kb", kb, "-o", answers, "--threads", "1"]
    write_documents(documents(100), source)
    run_sameas(*command, "--cluster-nil")  # compiles
    print_header("documents", "options", "output, MB", "NIL mentions", "clusters", "CPU, s", "peak memory, MB")
    for count in options.documents:
        write_documents(documents(count), source)
        for extra in ([], ["--cluster-nil"])[not options.baseline :]:
            cost = run_sameas(*command, *extra)
            nil = [m.get("cluster") for one in read_documents(answers) for m in one["mentions"] if not m["entity"]]
            sizes = (answers.stat().st_size / 1e6, len(nil), len(set(nil) - {None}))
            sizes += (cost.cpu_seconds, 1000 * cost.gigabytes)
            print_row(f"{count:,}", " ".join(extra), *(f"{size:,.0f}" for size in sizes))


if __name__ == "__main__":
    main()
