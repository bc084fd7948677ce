"""The untrained linker on raw text and on given spans, each set scored by a fit that left its family out.

    python -m benchmarks.linking.untrained [--shipped] [--errors NAME]

Run `python -m benchmarks.linking.fit` first. With --shipped, the built-in fit scores every set instead.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.linking.fit import use_fit_without
from benchmarks.linking.shared_sets import gazetteer_task
from benchmarks.linking.tasks import Task
from benchmarks.linking.trained_sets import SPLITS, LinkSet, score
from benchmarks.linking.written_sets import written_tasks
from sameas import Linker, evaluate

SURE = 0.9


def judged(task: Task, show_errors: bool) -> Counter:
    """A link is right if it overlaps a labelled mention and has its id."""
    linker, counts = Linker(task.kb), Counter()
    for document in task.documents:
        mentions = linker.link(document["text"])["mentions"]
        links = [mention for mention in mentions if mention["entity"]]
        for link in links:
            if (truth := task.truth(document, link["start"], link["end"], link["entity"])) is not False:
                is_right, is_sure = truth == link["entity"], link["confidence"] >= SURE
                counts.update(links=1, right=int(is_right), sure=int(is_sure), sure_right=int(is_sure and is_right))
                if show_errors and not is_right:
                    print("WRONG", _shown(document, link), link["name"], link["description"], link["confidence"], truth)
        for gold in (mention for mention in document["mentions"] if mention.get("entity")):
            near = [one for one in mentions if one["start"] < gold["end"] and gold["start"] < one["end"]]
            counts.update(gold=1, found=int(is_found := any(one["entity"] == gold["entity"] for one in near)))
            if show_errors and not is_found and gold["entity"] in task.kb:
                answers = [(one["text"], one["name"], one["confidence"]) for one in near]
                print("MISSED", _shown(document, gold), task.kb[gold["entity"]]["name"], answers)
    return counts


def _shown(document: dict, mention: dict) -> str:
    text, start, end = document["text"], mention["start"], mention["end"]
    return repr(f"{text[max(0, start - 35) : start]}[{text[start:end]}]{text[end : end + 30]}")


def percentages(counts: Counter) -> Iterator[str]:
    for part, whole in (("right", "links"), ("found", "gold"), ("sure_right", "sure"), ("sure", "links")):
        yield f"{100 * counts[part] / counts[whole]:.1f}" if counts[whole] else ""


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--shipped", action="store_true")
    parser.add_argument("--training", action="store_true", help="score the shared sets' training documents")
    parser.add_argument("--errors", metavar="NAME", help="list the errors of the tasks whose names start so")
    options, totals = parser.parse_args(), defaultdict(Counter)
    tasks = [gazetteer_task(options.data, "train" if options.training else "test"), *written_tasks(options.data)]
    for task in (task for task in tasks if task.name.startswith(options.errors or "")):
        use_fit_without(None if options.shipped else task.family)
        kind, variant = task.name.partition("_")[0], task.name.partition(", ")[2]
        label = task.name if task.family == "places" else f"written, {variant or kind}"
        totals[label] += judged(task, bool(options.errors) and (", " not in task.name or task.family == "places"))
    print_header("raw text", "links", "precision", "recall", f"precision at {SURE}", f"links at {SURE}")
    for label, counts in sorted(totals.items()):
        print_row(label, counts["links"], *percentages(counts))
    if options.errors:
        return
    print_header(
        "set", "raw text: precision", "recall", "F1", "given spans: in-KB", "with `--nil-threshold 1`", "overall"
    )
    for data in (LinkSet(options.data, name) for name in SPLITS):
        use_fit_without(None if options.shipped else data.name)
        documents = data.documents("train")[:200] if options.training else data.test
        linker = Linker(data.kb)
        raw = evaluate(documents, [linker.link({"id": d["id"], "text": d["text"]}) for d in documents])["end_to_end"]
        given, forced = score(linker, documents), score(Linker(data.kb, nil_threshold=1), documents)
        shares = (raw["precision"], raw["recall"], raw["f1"], given["in_kb_accuracy"], forced["in_kb_accuracy"])
        print_row(data.name, *(f"{100 * share:.1f}" for share in (*shares, given["overall_accuracy"])))


if __name__ == "__main__":
    main()
