"""Hide each fifth of the `aida` KB in turn: cluster the names that it then lacks, promote them, and link again.

python -m benchmarks.nil.hidden [--untrained] [--split testa] [--fifths 0 1]
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import mean

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.linking.trained_sets import LinkSet, unlabelled
from benchmarks.nil.sets import FIFTHS, is_hidden, kb_without
from sameas import KnowledgeBase, Linker, cluster_nil, evaluate
from sameas.formats.corpora.reading import read_documents


def relabelled(documents: list[dict], label: Callable[[dict], dict]) -> list[dict]:
    return [
        {"text": one["text"], "mentions": [{"start": m["start"], "end": m["end"]} | label(m) for m in one["mentions"]]}
        for one in documents
    ]


def mentions(documents: list[dict]) -> list[dict]:
    return [mention for document in documents for mention in document["mentions"]]


def clustering(linker: Linker, test: list[dict], fifth: int) -> dict[str, float]:
    """B³+ F1 on the mentions that were linked in the whole KB. Every mention is linked and clustered."""

    def gold_label(mention: dict) -> dict:
        id = mention["entity"]
        return {} if id is None else {"entity": None, "cluster": id} if is_hidden(id, fifth) else {"entity": id}

    gold, linked = relabelled(test, gold_label), list(linker.link_all(unlabelled(test)))
    truth = iter(mentions(test))
    answers = {
        "by string": cluster_nil(linked, rule="string").documents,
        "ignoring case": relabelled(linked, lambda m: {"entity": m["entity"], "cluster": m["text"].lower()}),
        "sampler": cluster_nil(linked, linker.kb).documents,
        "gold clusters": relabelled(linked, lambda m: {"entity": m["entity"], "cluster": str(next(truth)["entity"])}),
    }
    scores = {name: evaluate(gold, documents, resamples=0) for name, documents in answers.items()}
    row = {"hidden mentions called NIL": scores["sampler"]["nil"]["recall"]}
    row |= {name: score["b_cubed_plus"]["f1"] for name, score in scores.items()}
    return row | {"gain": row["sampler"] - row["by string"]}


def promotion(linker: Linker, remake: Callable, train: list[dict], test: list[dict], fifth: int) -> dict[str, float]:
    """A new entity stands for whatever most of its training mentions are labelled with. Nobody edits the tables."""
    found = cluster_nil(linker.link_all(unlabelled(train)), linker.kb)
    votes: dict[str, Counter] = defaultdict(Counter)
    for gold, answer in zip(mentions(train), mentions(found.documents), strict=True):
        if answer["entity"] is None:
            votes[answer["cluster"]][gold["entity"]] += 1
    meaning = {cluster: counts.most_common(1)[0][0] for cluster, counts in votes.items()}
    largest = {meaning[cluster]: cluster for cluster in sorted(votes, key=lambda one: votes[one][meaning[one]])}

    grown = linker.kb.copy()
    grown.update(*found.tables().values())
    before, after = (mentions(one.link_all(unlabelled(test))) for one in (linker, remake(grown)))
    rows = [(g["entity"], a["entity"], b["entity"]) for g, a, b in zip(mentions(test), before, after, strict=True)]
    hidden = [(gold, new) for gold, _, new in rows if gold and is_hidden(gold, fifth)]
    promoted = [(gold, new) for gold, new in hidden if gold in largest]
    kept = [row for row in rows if row[0] and not is_hidden(row[0], fifth)]
    return {
        "hidden mentions whose entity was promoted": len(promoted) / len(hidden),
        "of those, reach it": mean(meaning.get(new) == gold for gold, new in promoted),
        "reach its largest cluster": mean(new == largest[gold] for gold, new in promoted),
        "accuracy on the rest, before": mean(gold == old for gold, old, _ in kept),
        "after": mean(gold == new for gold, _, new in kept),
    }


def trained(kb: KnowledgeBase, train: list[dict], fifth: int, path: object) -> object:
    """It is told that the hidden entities' mentions are NIL, and not which of them go together."""
    labelled = relabelled(train, lambda m: {"entity": None if is_hidden(m["entity"] or "", fifth) else m["entity"]})
    Linker.train(labelled, kb).save(path)
    return path


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--untrained", action="store_true", help="skip training")
    parser.add_argument("--split", default="testb")
    parser.add_argument("--fifths", type=int, nargs="+", default=list(FIFTHS))
    parser.add_argument("--reuse", action="store_true", help="take the KBs and models of the last run")
    options = parser.parse_args()
    aida = LinkSet(options.data, "aida")
    train, test = (list(read_documents(aida.file(split))) for split in ("train", options.split))
    results: dict[str, list[dict]] = defaultdict(list)
    for fifth in options.fifths:
        path, model = aida.output(f"without-{fifth}.kb"), aida.output(f"without-{fifth}.model")
        kb = KnowledgeBase(path) if options.reuse and path.exists() else kb_without(options.data, fifth, path)
        models = {"untrained": None}
        if not options.untrained:
            models["trained"] = model if options.reuse and model.exists() else trained(kb, train, fifth, model)
        for name, weights in models.items():
            linker = Linker(kb, weights)
            row = clustering(linker, test, fifth)
            row |= promotion(linker, lambda kb, weights=weights: Linker(kb, weights), train, test, fifth)
            if not results:
                print_header("linker", "fifth", *row)
            results[name].append(row)
            print_row(name, fifth, *(f"{value:.4f}" for value in row.values()))
    for name, rows in results.items():
        print_row(name, "mean", *(f"{mean(row[column] for row in rows):.4f}" for column in rows[0]))


if __name__ == "__main__":
    main()
