"""The options that the sampler takes, whatever is being clustered."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sameas.inference.mcmc.estimators import Estimator, Exact, choose_estimator
from sameas.inference.mcmc.partition import Neighbours, PairFactor, PartitionResult, sample_partition
from sameas.inference.settings import require_count, require_number
from sameas.runtime.parallel import thread_count


@dataclass(frozen=True)
class Settings:
    strictness: float = 0.0
    sampling: str | Estimator = "auto"
    seed: int = 0
    threads: int | None = field(default=None, repr=False)  # it changes no result, so a checkpoint need not know it

    def __post_init__(self) -> None:
        """Checked here, so that a mistake is not found only after the long work before sampling."""
        require_number("strictness", self.strictness, -50, 50)
        require_count("seed", self.seed, 0)
        choose_estimator(self.sampling, Exact())
        thread_count(self.threads)

    def sample(self, factor: PairFactor, data: Any, neighbours: Neighbours, **options: Any) -> PartitionResult:
        """`sample_partition` with these settings, unless `options` overrule them."""
        own: dict[str, Any] = {"sampling": self.sampling, "seed": self.seed, "threads": self.threads}
        return sample_partition(factor, data, neighbours, **own | options)


def listed(columns: str | Iterable[str]) -> list[str]:
    """For options that take one column or several."""
    return [columns] if isinstance(columns, str) else list(columns)
