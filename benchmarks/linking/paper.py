"""Table 1, Table 3 and Figure 3 of Globerson et al. 2016 on AIDA, beside the published figures.

    python -m benchmarks.linking.paper [--plot docs/images/attention-k.png]

The paper's KB and YAGO alias maps are not available. "HP" is the same map as theirs; "names" are the titles of its
36,545 entities, and "taught" the aliases in the training documents. The HP map always holds the right answer, and this
KB's links were gathered per document, so right answers have more of them.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common import OUT, argument_parser, print_header, print_row
from benchmarks.linking.trained_sets import LinkSet, score
from sameas import Linker
from sameas.formats.corpora.reading import read_documents
from sameas.formats.tables.io import read_table
from sameas.linking.feature_sets import PAPER, RICH, FeatureSet
from sameas.linking.model.weights import Model
from sameas.linking.training.hinge import Setting
from sameas.linking.training.trainer import Trainer
from sameas.runtime.parallel import ordered_map, thread_count

PUBLISHED_ALIASES = {
    "paper: KB": (99.31, 96.19, 17.93, 22.3),
    "paper: HP": (99.87, 99.84, 17.98, 12.6),
    "paper: HP + KB": (99.87, 99.87, 16.40, 28.7),
}
PUBLISHED_ACCURACY = {"none": (89.9, 91.9), "single-link": (89.9, 92.1), "star": ("", ""), "attention": (91.7, 92.7)}
KS = (1, 2, 3, 4, 6, 8, 10, 15, 20, 30, None)


def in_kb(documents: list[dict]) -> list[tuple[str, str]]:
    return [(d["text"][m["start"] : m["end"]], m["entity"]) for d in documents for m in d["mentions"] if m["entity"]]


def table_1(data: LinkSet) -> None:
    """Aliases are compared as typed."""

    def rows(table: str, column: str) -> list[tuple[str, str]]:
        found = read_table(data.data / "linking" / "aida" / "kb" / f"{table}.csv.gz")
        return list(zip(found[column].to_pylist(), found["id"].to_pylist(), strict=True))

    maps = {"names": rows("entities", "name"), "taught": in_kb(list(read_documents(data.file("train"))))}
    maps["HP"] = rows("aliases", "alias")
    maps["HP + names + taught"] = [row for pairs in maps.values() for row in pairs]
    print_header("alias map", "mention recall", "gold recall", "unique %", "mean ambiguity")
    for label, pairs in maps.items():
        bearers = defaultdict(set)
        for alias, entity in pairs:
            bearers[alias].add(entity)
        sizes, has_gold = np.array([(len(bearers[name]), gold in bearers[name]) for name, gold in in_kb(data.test)]).T
        shares = (f"{100 * np.mean(flags):.2f}" for flags in (sizes > 0, has_gold, sizes == 1))
        print_row(label, *shares, f"{sizes.mean():.1f}")
    for label, figures in PUBLISHED_ALIASES.items():
        print_row(label, *figures)


def train_and_vary_k(data: LinkSet, features: FeatureSet) -> tuple[Model, float, list[float]]:
    """The model, its local accuracy on test-a, and the accuracy there of weights trained anew for each K."""
    trainer = Trainer(data.kb, features, seed=0, threads=thread_count(None))
    prepared = trainer.prepare(data.file("train"), data.dev)
    model = trainer.finish(prepared, use_trees=False)
    chosen = model.training["trials"][0]

    def at(k: int | None) -> float:
        scorer = trainer.fit_star(prepared.cases, Setting(k, model.attention.sharpness, chosen["fix_labelled"]))
        return 100 * prepared.accuracy(scorer)

    return model, 100 * model.training["held_out_accuracy"]["none"], list(ordered_map(at, KS, None))


def table_3(data: LinkSet, models: dict[str, Model]) -> None:
    """Like the paper's systems, these never answer NIL for a name that has candidates."""
    ours = [f"{label}{star}" for label in models for star in ("", ", HP*")]
    print_header("system", *ours, "paper, KB+HP", "paper, KB+HP*")
    for coherence, published in PUBLISHED_ACCURACY.items():
        linkers = (
            Linker(data.kb, model, coherence=coherence, nil_threshold=1, alias_source=source)
            for model in models.values()
            for source in (None, "aliases")
        )
        figures = (f"{100 * score(linker, data.test)['in_kb_accuracy']:.1f}" for linker in linkers)
        print_row("baseline" if coherence == "none" else coherence, *figures, *published)
    for label, model in models.items():
        print(f"{label}: K = {model.attention.k}, beta = {model.attention.sharpness}")


def figure_3(curves: dict[str, tuple[float, list[float]]], path: Path) -> None:
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib import pyplot

    ticks = [str(k or "all") for k in KS]
    print_header("K", "none", *ticks)
    figure, axes = pyplot.subplots(figsize=(7, 3.8), layout="constrained")
    for label, (alone, curve) in curves.items():
        print_row(label, *(f"{value:.1f}" for value in (alone, *curve)))
        (line,) = axes.plot(ticks, curve, marker="o", label=label)
        axes.axhline(alone, color=line.get_color(), linestyle=":", label=f"{label}, no coherence")
    axes.axvline(KS.index(6), color="grey", linewidth=0.8, label="the paper's best K")
    axes.set(xlabel="K, the number of mentions attended to", ylabel="in-KB accuracy on test-a (%)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize="small")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--plot", type=Path, default=OUT / "attention-k.png")
    options = parser.parse_args()
    data = LinkSet(options.data, "aida")
    print(__doc__.split("\n\n")[-1])
    table_1(data)
    runs = {"paper's features": train_and_vary_k(data, PAPER), "rich features": train_and_vary_k(data, RICH)}
    table_3(data, {label: model for label, (model, _, _) in runs.items()})
    figure_3({label: (alone, curve) for label, (_, alone, curve) in runs.items()}, options.plot)


if __name__ == "__main__":
    main()
