"""Clustering and linking Spark DataFrames, with the sampler and the linker that one machine uses."""

from typing import TYPE_CHECKING

from sameas.errors import import_extra
from sameas.runtime.lazy import on_first_use

import_extra("pyspark", "spark", "Running on Spark")

if TYPE_CHECKING:
    from sameas.spark.clustering import cluster
    from sameas.spark.linking import link
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "sameas.spark.clustering": ["cluster"],
            "sameas.spark.linking": ["link"],
        },
    )

__all__ = ["cluster", "link"]
