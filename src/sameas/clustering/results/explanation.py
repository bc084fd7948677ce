"""Why two rows were or were not joined."""

from dataclasses import dataclass

from sameas.views.clusters import evidence_html
from sameas.views.pages import fragment


@dataclass(frozen=True)
class Evidence:
    """One line of an explanation."""

    about: str
    """A column, or what else was compared."""
    first: str
    """The first row's value, if a column was compared."""
    second: str
    """The second row's."""
    finding: str
    """How far the two agree."""
    weight: float
    """In log-odds: above 0 speaks for one entity."""


@dataclass(frozen=True)
class Explanation:
    """Why two rows were or were not joined. Print it, or show it in a notebook."""

    first: str
    """The id of one row."""
    second: str
    """The id of the other."""
    joined: bool
    """Whether they are in one cluster."""
    probability: float
    """That the two are one entity, given all other rows too."""
    score: float
    """The log-odds from the two rows alone: the sum of the evidence."""
    evidence: tuple[Evidence, ...]
    """Each column, then the row as a whole, the starting point and any rule."""
    reason: str
    """What decided it, which may be a constraint or a third row."""

    @property
    def verdict(self) -> str:
        """The outcome, its reason and its probability, in words."""
        outcome = "were joined" if self.joined else "were kept apart"
        return (
            f"{self.first} and {self.second} {outcome}: {self.reason}. Probability of a match: {self.probability:.2f}."
        )

    def _repr_html_(self) -> str:
        return fragment(evidence_html(self.verdict, self.first, self.second, self.evidence, self.score))

    def __str__(self) -> str:
        lines = [
            f"{item.weight:+7.2f}  {item.about}: {item.finding}"
            + (f" ({item.first!r}, {item.second!r})" if item.first or item.second else "")
            for item in self.evidence
        ]
        return "\n".join([self.verdict, *lines, f"{self.score:+7.2f}  in all"])
