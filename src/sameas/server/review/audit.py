"""A review's audit: a sample of pairs, kept on disk. The answers are among the review's decisions."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sameas.clustering.audit.estimates import Stratum, estimate_quality
from sameas.clustering.audit.sample import Population, Question
from sameas.clustering.constraints.decisions import Decision
from sameas.clustering.domains.records.found import FoundRecords
from sameas.errors import SameasError
from sameas.formats.storage.files import atomic_output
from sameas.server.review import showing
from sameas.server.review.clusters import ReviewedClusters


class Audit:
    def __init__(self, path: Path, table: str) -> None:
        """`table` is a digest. A sample that is damaged or is of other rows is drawn again, which loses no answer."""
        self._path, self._table = path, table
        self.skipped: set[int] = set()
        self.questions: list[Question] | None = None
        try:
            if (stored := json.loads(path.read_bytes()))["table"] == table:
                self.questions = [Question(a, b, Stratum(*stratum)) for a, b, stratum in stored["questions"]]
        except (OSError, ValueError, LookupError, TypeError):
            pass

    def draw(self, clusters: ReviewedClusters, seed: int) -> None:
        """From the clusters as they now stand."""
        if not isinstance(found := clusters.run.found, FoundRecords):
            raise SameasError("Only a review of records can be audited.")
        questions = Population(found.fitted, np.unique(clusters.numbers, return_inverse=True)[1]).draw(seed=seed)
        with atomic_output(self._path) as stream:
            stream.write(json.dumps({"table": self._table, "questions": questions}).encode())
        self.questions, self.skipped = questions, set()

    def shown(self, clusters: ReviewedClusters, made: Sequence[Decision]) -> dict[str, Any]:
        """The estimates so far, and the next pair. Whether that is merged would sway the answer, so is not said."""
        given = {frozenset(each.names): not each.apart_from for each in made if each.action == "answer"}
        questions = self.questions or []
        answers = [given.get(frozenset(map(clusters.rows.name_of, question[:2]))) for question in questions]
        quality = estimate_quality(zip([question.stratum for question in questions], answers, strict=True))
        place = next((at for at, answer in enumerate(answers) if answer is None and at not in self.skipped), None)
        return quality._asdict() | {
            "limits": quality.limits(),
            "question": place,
            "pair": None if place is None else showing.pair(clusters, *questions[place][:2]),
        }
