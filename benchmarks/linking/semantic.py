"""What `kb build --semantic` gains and costs, on the families that its weights were not fitted to.

    python -m benchmarks.linking.semantic

Run `python -m benchmarks.linking.fit` first.
"""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.linking.fit import LEFT_OUT, use_fit_without
from benchmarks.linking.fit_meaning import SCORED
from benchmarks.linking.tasks import Task
from benchmarks.linking.trained_sets import LinkSet, score
from benchmarks.linking.untrained import SURE, judged, percentages
from benchmarks.linking.written_sets import written_tasks
from benchmarks.measuring import run_sameas
from sameas import KnowledgeBase, Linker
from sameas.linking.linker import linker_with


def accuracy_row(label: str, linker: Linker, documents: list[dict]) -> None:
    started, scores = time.process_time(), score(linker, documents)
    seconds = time.process_time() - started
    forced = score(linker_with(linker.kb, linker.pipeline.model, nil_threshold=1), documents)
    shares = (f"{100 * one['in_kb_accuracy']:.1f}" for one in (scores, forced))
    print_row(label, *shares, f"{scores['calibration_error']:.3f}", f"{seconds:.1f} s")


def judged_on_given_spans(task: Task) -> Counter:
    """As `judged`. Many of these spans are labelled NIL."""
    linker, counts = Linker(task.kb), Counter()
    for document in task.documents:
        gold = [mention for mention in document["mentions"] if "entity" in mention]
        links = linker.link(document["text"], [(mention["start"], mention["end"]) for mention in gold])["mentions"]
        counts.update(gold=sum(bool(mention["entity"]) for mention in gold))
        for link, mention in zip(links, gold, strict=True):
            if link["entity"]:
                right, sure = int(link["entity"] == mention["entity"]), int(link["confidence"] >= SURE)
                counts.update(links=1, right=right, found=right, sure=sure, sure_right=sure * right)
    return counts


def written_table(data: Path) -> None:
    tasks = [task for task in written_tasks(data) if task.source and task.family == LEFT_OUT[SCORED]]
    tasks = [task for task in tasks if not task.name.endswith("among others")]
    print_header("written sets", "encoder", "links", "precision", "recall", f"precision at {SURE}", f"links at {SURE}")
    for label, judge in (("raw text", lambda task: judged(task, False)), ("given spans", judged_on_given_spans)):
        for is_semantic in (False, True):
            counts = sum((judge(replace(task, is_semantic=is_semantic)) for task in tasks), Counter())
            print_row(label, "yes" if is_semantic else "no", counts["links"], *percentages(counts))


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    use_fit_without(SCORED)
    data, kbs = LinkSet(options.data, SCORED), {}
    for label, flags in {"plain": [], "semantic": ["--semantic"]}.items():
        path = data.output(f"{label}.kb")
        cost = run_sameas("kb", "build", options.data / "linking" / SCORED / "kb", *flags, "--replace", "-o", path)
        print(f"Building the {label} KB: {cost.cpu_seconds:.0f} s, {cost.gigabytes:.2f} GB")
        kbs[label] = KnowledgeBase(path)
    print_header(SCORED, "in-KB", "with `--nil-threshold 1`", "calibration error", "CPU")
    for label, kb in kbs.items():
        accuracy_row(f"{label}, untrained", Linker(kb), data.test)
        accuracy_row(f"{label}, trained", Linker.train(data.file("train"), kb, dev=data.dev), data.test)
    written_table(options.data)


if __name__ == "__main__":
    main()
