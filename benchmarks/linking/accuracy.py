"""Accuracy and calibration on each test set with spans given, untrained and trained, and what training costs.

python -m benchmarks.linking.accuracy [aida places diseases] [--untrained]
"""

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.linking.trained_sets import SPLITS, LinkSet, score
from benchmarks.measuring import run_sameas
from sameas import Linker


def train(data: LinkSet, scorer: str) -> str:
    command = ["train", "link", data.file("train"), "--kb", data.output("kb"), "--scorer", scorer]
    command += ["-o", data.output(f"{scorer}.model"), *(["--dev", data.dev] if data.dev else [])]
    cost = run_sameas(*command)
    return f"{cost.cpu_seconds:.0f} s, {cost.gigabytes:.1f} GB"


def report(data: LinkSet, label: str, cost: str = "", **settings: object) -> None:
    scores = score(Linker(data.kb, **settings), data.test)
    forced = score(Linker(data.kb, **settings, nil_threshold=1), data.test)
    accuracies = (scores["in_kb_accuracy"], forced["in_kb_accuracy"], scores["overall_accuracy"])
    print_row(
        data.name, label, *(f"{100 * value:.1f}" for value in accuracies), f"{scores['calibration_error']:.3f}", cost
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", default=list(SPLITS))
    parser.add_argument("--untrained", action="store_true", help="skip training")
    options = parser.parse_args()
    print_header(
        "set", "model", "in-KB", "in-KB, `--nil-threshold 1`", "overall", "calibration error", "training: CPU, memory"
    )
    for data in (LinkSet(options.data, name) for name in options.sets):
        report(data, "untrained, `--coherence none`", coherence="none")
        report(data, "untrained")
        if not options.untrained:
            cost = train(data, "linear")
            report(data, "trained, `--coherence none`", model=data.output("linear.model"), coherence="none")
            report(data, "linear", cost, model=data.output("linear.model"))
            report(data, "boosted", train(data, "boosted"), model=data.output("boosted.model"))


if __name__ == "__main__":
    main()
