"""What the sampling experiments share: their seeds, and where and how they draw."""

import matplotlib

from benchmarks.common import OUT, ROOT

matplotlib.use("Agg")

SEEDS = (1, 2, 3, 4, 5)
COLOURS = {
    "exact": "black",
    "uniform": "tab:blue",
    "confidence": "tab:orange",
    "screened": "tab:green",
    "sequential": "tab:purple",
    "default": "tab:red",
}
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


def line_styles(labels):
    """A colour for each estimator, which is a label's first word, and dashes to tell its settings apart."""
    families = [label.split()[0].rstrip(",") for label in labels]
    return {
        label: {"color": COLOURS[family], "linestyle": _DASHES[families[:place].count(family)], "linewidth": 1.3}
        for place, (label, family) in enumerate(zip(labels, families, strict=True))
    }


def save(figure, name):
    OUT.mkdir(exist_ok=True)
    figure.savefig(OUT / f"{name}.png", dpi=80)
    print(f"Plot: {(OUT / name).relative_to(ROOT)}.png")
