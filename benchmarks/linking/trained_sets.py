"""What the linking benchmarks share: the data sets, their KBs, and scoring."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.common import OUT
from sameas import KnowledgeBase, Linker, evaluate
from sameas.formats.corpora.reading import read_documents

SPLITS = {"aida": ("testa", "testb"), "places": (None, "test"), "diseases": ("dev", "test")}


@dataclass
class LinkSet:
    data: Path
    name: str

    def file(self, split: str) -> Path:
        return self.data / "linking" / self.name / f"{split}.jsonl.gz"

    def output(self, suffix: str) -> Path:
        OUT.mkdir(exist_ok=True)
        return OUT / f"{self.name}.{suffix}"

    @property
    def dev(self) -> Path | None:
        return (split := SPLITS[self.name][0]) and self.file(split)

    def documents(self, split: str) -> list[dict]:
        return list(read_documents(self.file(split)))

    @cached_property
    def test(self) -> list[dict]:
        return self.documents(SPLITS[self.name][1])

    @cached_property
    def kb(self) -> KnowledgeBase:
        return KnowledgeBase.build(self.data / "linking" / self.name / "kb", path=self.output("kb"), replace=True)


def unlabelled(documents: list[dict]) -> list[dict]:
    """Only the text and the spans."""
    return [
        {"text": document["text"], "mentions": [{"start": m["start"], "end": m["end"]} for m in document["mentions"]]}
        for document in documents
    ]


def score(linker: Linker, documents: list[dict]) -> dict:
    answers = zip(linker.link_all(unlabelled(documents)), documents, strict=True)
    return evaluate(documents, [answer | {"id": document["id"]} for answer, document in answers])
