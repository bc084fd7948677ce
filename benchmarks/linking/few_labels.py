"""What 20, 30 or 50 labelled documents gain over none, with spans given.

    python -m benchmarks.linking.few_labels [aida places diseases] [--shipped] [--development]

The built-in weights are those of the fit that left the set out, or with --shipped those that have seen its training
documents, which are harder to beat. Each figure is the mean of some draws of documents, with the worst in brackets.
"""

import logging
from random import Random

import numpy as np

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.linking.fit import use_fit_without
from benchmarks.linking.trained_sets import SPLITS, LinkSet, score
from sameas import Linker
from sameas.runtime.progress import notes

SIZES = (20, 30, 50)


def accuracies(data: LinkSet, documents: list[dict], model=None) -> np.ndarray:
    usual, forced = (score(Linker(data.kb, model, nil_threshold=threshold), documents) for threshold in (0.5, 1))
    return 100 * np.array([usual["in_kb_accuracy"], forced["in_kb_accuracy"], usual["overall_accuracy"]])


def split(data: LinkSet, is_development: bool) -> tuple[list[dict], list[dict]]:
    """Documents to draw from, and those to score. `places` has no development set, so half its newspapers serve."""
    training = data.documents("train")
    if not is_development or data.dev:
        return training, data.documents(SPLITS[data.name][0]) if is_development else data.test
    sites = sorted({document["site"] for document in training})[::2]
    return [d for d in training if d["site"] in sites], [d for d in training if d["site"] not in sites]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", default=list(SPLITS))
    parser.add_argument("--shipped", action="store_true")
    parser.add_argument("--development", action="store_true", help="score development documents")
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    notes.setLevel(logging.ERROR)
    print_header("set", "documents", "in-KB", "in-KB, `--nil-threshold 1`", "overall")
    for data in (LinkSet(options.data, name) for name in options.sets):
        use_fit_without(None if options.shipped else data.name)
        training, scored = split(data, options.development)
        untrained = accuracies(data, scored)
        print_row(data.name, "none", *(f"{value:.1f}" for value in untrained))
        for size in SIZES:
            draws = (Random(size + draw).sample(training, size) for draw in range(options.draws))
            models = (Linker.train(draw, data.kb, threads=1).pipeline.model for draw in draws)
            gains = np.array([accuracies(data, scored, model) - untrained for model in models])
            print_row(data.name, size, *(f"{column.mean():+.1f} ({column.min():+.1f})" for column in gains.T))


if __name__ == "__main__":
    main()
