"""Finding mentions and linking them, given only each test document's text.

python -m benchmarks.linking.raw_text [places aida diseases] [--scorer boosted] [--spacy en_core_web_sm]
"""

import time

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.linking.accuracy import train
from benchmarks.linking.trained_sets import SPLITS, LinkSet
from sameas import Linker, evaluate


def report(data: LinkSet, label: str, **settings: object) -> None:
    linker = Linker(data.kb, **settings)
    linker.link(data.test[0]["text"])
    started = time.process_time()
    answers = list(linker.link_all({"id": document["id"], "text": document["text"]} for document in data.test))
    words = sum(len(document["text"].split()) for document in data.test) / (time.process_time() - started)
    scores = evaluate(data.test, answers)
    shares = [*(scores["end_to_end"][part] for part in ("precision", "recall", "f1")), scores["spans"]["f1"]]
    print_row(data.name, label, *(f"{100 * share:.1f}" for share in shares), f"{round(words, -3):,.0f}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", default=list(SPLITS))
    parser.add_argument("--scorer", choices=["linear", "boosted"], default="linear")
    parser.add_argument("--spacy", metavar="PIPELINE", help="also take mentions from this pipeline")
    parser.add_argument("--reuse", action="store_true", help="take the models that link_accuracy has just trained")
    options = parser.parse_args()
    print_header("set", "model, mentions", "precision", "recall", "F1", "F1 of spans", "words a second of CPU")
    for data in (LinkSet(options.data, name) for name in options.sets):
        report(data, "untrained, rules")
        if options.spacy:
            report(data, "untrained, spaCy", mentions=f"spacy:{options.spacy}")
        if not options.reuse:
            train(data, options.scorer)
        model = data.output(f"{options.scorer}.model")
        report(data, f"{options.scorer}, rules", model=model, mentions="rules")
        report(data, f"{options.scorer}, tagger", model=model)


if __name__ == "__main__":
    main()
