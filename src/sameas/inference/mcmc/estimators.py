"""Estimators: how many of the factors that a proposal touches are scored before it is accepted or rejected.

These are the settings; the module `acceptance` carries them out, for every kind of model. `tightening` is the
growth in precision per sweep: at 0.1 a proportion or a number of standard errors rises by a tenth after each sweep,
and an interval narrows by as much. `neighbours_first` is score-aware selection, for partitions: the factors with an
item's neighbours, which are known and hold most of the evidence, are all added, and only the rest are subsampled.
"""

from dataclasses import KW_ONLY, dataclass

from sameas.errors import SameasError
from sameas.inference.settings import require_count, require_number


@dataclass(frozen=True)
class Exact:
    """Score every factor."""


@dataclass(frozen=True)
class Uniform:
    """Score a `proportion` of the factors, rounded up, and scale their sum. Biased unless the proportion is 1."""

    proportion: float = 0.25
    _: KW_ONLY
    tightening: float = 0.0

    def __post_init__(self) -> None:
        require_number("proportion", self.proportion, 0, 1, above=True)
        require_number("tightening", self.tightening, 0)


@dataclass(frozen=True)
class Confidence:
    """Score at least `minimum` factors, then more until the 95% interval of their mean is narrower than `width`.

    Biased unless the width is 0.
    """

    width: float = 2.0
    _: KW_ONLY
    minimum: int = 3
    tightening: float = 0.0

    def __post_init__(self) -> None:
        require_number("width", self.width, 0)
        require_count("minimum", self.minimum, 2)
        require_number("tightening", self.tightening, 0)


@dataclass(frozen=True)
class Screened:
    """Reject early on a subsample; score the survivors in full and correct exactly (delayed acceptance). Unbiased.

    The subsample is a `proportion` of the factors, and at least `minimum`. However bad it looks, a proposal survives
    the screen with probability `mercy`, so that no move is ever ruled out.
    """

    proportion: float = 0.05
    _: KW_ONLY
    minimum: int = 2
    mercy: float = 0.02
    neighbours_first: bool = True

    def __post_init__(self) -> None:
        require_number("proportion", self.proportion, 0, 1)
        require_count("minimum", self.minimum, 1)
        require_number("mercy", self.mercy, 0, 1, above=True)


@dataclass(frozen=True, kw_only=True)
class Sequential:
    """Score factors until the estimate is so many standard errors from the score that would change the decision.

    It starts with `minimum` factors from each stratum (such as those gained, and those lost), draws more from the
    stratum with the largest variance, and stops at about `limit`. Proposals of up to `exact_up_to` factors are scored
    in full. Slightly biased. A search can afford a low `errors_to_reject`, since a good move will be proposed again;
    sampling needs the two to be equal. With `gains_first`, a search rejects a move as soon as the item's factors with
    the new cluster sum to less than 0, since the item would then score better alone.
    """

    errors_to_accept: float = 3.0
    errors_to_reject: float = 3.0
    minimum: int = 2
    exact_up_to: int = 0
    limit: int = 2048
    neighbours_first: bool = True
    gains_first: bool = True
    tightening: float = 0.0

    def __post_init__(self) -> None:
        require_number("errors_to_accept", self.errors_to_accept, 0)
        require_number("errors_to_reject", self.errors_to_reject, 0)
        require_count("minimum", self.minimum, 1)
        require_count("exact_up_to", self.exact_up_to, 0)
        require_count("limit", self.limit, 1)
        require_number("tightening", self.tightening, 0)


Estimator = Exact | Uniform | Confidence | Screened | Sequential

_NAMED: dict[str, Estimator] = {
    "exact": Exact(),
    "uniform": Uniform(),
    "confidence": Confidence(),
    "screened": Screened(),
    "sequential": Sequential(),
}


def choose_estimator(sampling: str | Estimator, auto: Estimator) -> Estimator:
    """The estimator that `sampling` is or names, where "auto" stands for the caller's choice."""
    if isinstance(sampling, Estimator):
        return sampling
    named = {"auto": auto} | _NAMED
    if not isinstance(sampling, str) or sampling not in named:
        raise SameasError(f"sampling must be one of {', '.join(named)}, or an estimator, not {sampling!r}.")
    return named[sampling]
