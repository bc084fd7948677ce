"""The built-in answer to "is this that entity, or nothing in the KB?": boosted trees, fitted across many KBs."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from sameas.linking.calibration.evidence import EVIDENCE
from sameas.linking.calibration.meaning import corrected_for_meaning
from sameas.linking.model.trees import Trees

BUILT_IN_DECISION = Path(__file__).with_name("decision.npz")
OUTCOMES = ("nil", "lead")


@dataclass(frozen=True)
class Decision:
    nil: Trees
    """The log-odds that no candidate is right."""
    lead: Trees
    """What to add to the best candidate's log-odds against the others."""

    def __call__(self, evidence: np.ndarray, is_raw: bool = False) -> np.ndarray:
        """(names, OUTCOMES)"""
        nil = corrected_for_meaning(evidence, self.nil.scores(evidence), is_raw)
        return np.stack([nil, self.lead.scores(evidence)], 1)

    def save(self, path: Path) -> None:
        arrays = {f"{name}.{part}": array for name in OUTCOMES for part, array in vars(getattr(self, name)).items()}
        np.savez_compressed(path, allow_pickle=False, features=np.array(EVIDENCE), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Decision":
        with np.load(path) as stored:
            trees = (Trees(*(stored[f"{name}.{part.name}"] for part in fields(Trees))) for name in OUTCOMES)
            return cls(*(one.renumbered(stored["features"].tolist(), EVIDENCE) for one in trees))


@cache
def built_in_decision() -> Decision:
    return Decision.load(BUILT_IN_DECISION)
