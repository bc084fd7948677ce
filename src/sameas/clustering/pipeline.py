"""How anything is clustered: records, authors and unknown names, on one machine or in a Spark task."""

from collections.abc import Iterator
from contextlib import contextmanager

from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domain import Domain, F, R, TableDomain
from sameas.clustering.state.memory import StateOptions, remembered


def find_clusters(domain: Domain[F], constraints: Constraints) -> F:
    encoded = domain.encode(constraints)
    fitted = domain.fit(encoded)
    candidates = domain.block(fitted)
    return domain.sample(fitted, candidates)


@contextmanager
def clustering(domain: TableDomain[R], links: Links = Links(), state: StateOptions = StateOptions()) -> Iterator[R]:  # noqa: B008
    """The state is saved only if the block ends well, so that a failed output loses no report of changes."""
    with remembered(domain, links, state) as memory:
        constraints = memory.links.constraints(memory.domain)
        found = find_clusters(memory.domain, constraints)
        with memory.numbering(found) as (clusters, update):
            yield domain.result(clusters, found.confidence, update, found)
