"""A reviewer's decisions: their file, and the pairs of rows that they add up to."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from sameas.clustering.constraints.labels import Given, read_links
from sameas.clustering.rows import Rows
from sameas.errors import SameasError
from sameas.formats.arrays import string_table
from sameas.formats.storage.files import StrPath, atomic_output, display_name, is_stream, open_binary, read_text
from sameas.formats.storage.versions import DECISIONS, checksum, is_altered
from sameas.runtime.progress import notes
from sameas.text.messages import counted, some_of

ACTIONS = ("confirm", "split", "merge")

# A chain would do as constraints. As labels, a few more pairs teach more.
_MATES = 4


class Decision(NamedTuple):
    """The `same` rows are one entity, and none of `apart_from` is that entity. It overrules earlier decisions."""

    action: str
    same: Sequence[str]
    apart_from: Sequence[str]


@dataclass
class Decisions:
    name: str
    """What messages call them."""
    id_column: str | None
    """None if rows are named by number. Then `rows` and `digest` say of which table."""
    rows: int
    digest: str
    made: list[Decision] = field(default_factory=list)

    @classmethod
    def about(cls, rows: Rows) -> "Decisions":
        return cls("the decisions", rows.id_column, len(rows), _digest(rows, len(rows)))

    @classmethod
    def of(cls, path: "StrPath | Decisions") -> "Decisions":
        if isinstance(path, Decisions):
            return path
        return cls.parse(read_text(path), display_name(path))

    @classmethod
    def parse(cls, text: str, name: str) -> "Decisions":
        try:
            if not DECISIONS.is_of(stored := json.loads(text)):
                raise ValueError
            DECISIONS.check_version(stored, name)
            table, made = stored["table"], list(map(_decision, stored["decisions"]))
            if is_altered(stored):
                raise SameasError(
                    f"{name}: these decisions are damaged: they do not match their checksum. Restore them from a "
                    'copy, or if you edited them, delete "checksum".'
                )
            return cls(name, table["id_column"] and str(table["id_column"]), int(table["rows"]), table["digest"], made)
        except SameasError:
            raise
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            raise SameasError(
                f"{name}: this is not a whole file of review decisions. Download it again from `sameas serve`."
            ) from None

    def encoded(self) -> bytes:
        table = {"id_column": self.id_column, "rows": self.rows, "digest": self.digest}
        made = [decision._asdict() for decision in self.made]
        total = checksum(DECISIONS.header | {"table": table, "decisions": made})
        head = json.dumps(DECISIONS.header | {"checksum": total, "table": table})
        lines = ",\n".join(map(json.dumps, made))
        return f'{head[:-1]}, "decisions": [\n{lines}\n]}}\n'.encode()

    def save(self, path: StrPath) -> None:
        with atomic_output(path) as stream:
            stream.write(self.encoded())

    def as_labels(self, rows: Rows) -> Given:
        """As left,right,match."""
        return _pair_table(self.name, _pairs(self.within(rows)))

    def as_clusters(self, rows: Rows) -> Given:
        """As id,cluster."""
        groups = _groups(self.within(rows))
        return Given(self.name, string_table(["id", "cluster"], [list(groups), list(map(min, groups.values()))]))

    def within(self, rows: Rows) -> list[Decision]:
        """Without the rows that have left the table since."""
        self._check_table(rows)
        gone = sorted({id for _, same, others in self.made for id in (*same, *others) if not rows.has(id)})
        if gone:
            notes.warning(f"{self.name}: skipped {counted(len(gone), 'id')} that the table lacks: {some_of(gone)}.")
        return [
            Decision(action, present, list(filter(rows.has, others)))
            for action, same, others in self.made
            if (present := list(filter(rows.has, same)))
        ]

    def as_links(self, rows: Rows, must_link: Given | None, cannot_link: Given | None) -> Given:
        """With the other constraints, as one table that serves as both `must_link` and `cannot_link`."""
        pairs = self.as_labels(rows).rows()
        for given, together in ((must_link, True), (cannot_link, False)):
            found = read_links(given, rows, together).tolist()
            pairs += [(rows.name_of(a), rows.name_of(b), "yes" if together else "no") for a, b in found]
        return _pair_table(self.name, pairs)

    def _check_table(self, rows: Rows) -> None:
        if self.id_column is not None and (rows.id_column or "").casefold() != self.id_column.casefold():
            raise SameasError(
                f"{self.name}: these decisions name rows by the column {self.id_column!r}. "
                f"Give a table that has it, with --id {self.id_column}."
            )
        if self.id_column is None and not self._numbers_fit(rows):
            raise SameasError(
                f"{self.name}: these decisions name rows by number, and {rows.described} does not start with the "
                f"{counted(self.rows, 'row')} that were reviewed. Give that table, or the review's result."
            )

    def _numbers_fit(self, rows: Rows) -> bool:
        if rows.id_column is None:
            return _digest(rows, self.rows) == self.digest
        return "reviewed" in rows.table.column_names


def holds_decisions(labels: Any) -> bool:
    """As against a table of labels, or its path."""
    if not isinstance(labels, str | PathLike) or is_stream(labels):
        return isinstance(labels, Decisions)
    with open_binary(labels) as stream:
        return DECISIONS.name.encode() in stream.read(1000).replace(b"\0", b"")


def settle(groups: dict[str, set[str]], decision: Decision) -> None:
    """Bring up to date, for each row that has been decided on, the rows that it is one with."""
    touched = {id(group): group for row in decision.same if (group := groups.get(row))}.values()
    joined = set(decision.same).union(*touched).difference(decision.apart_from)
    for group in touched:
        group -= joined
    groups.update(dict.fromkeys(joined, joined))
    if decision.action == "split" and len(decision.apart_from) == 1:
        groups.setdefault(decision.apart_from[0], set(decision.apart_from))


def _groups(made: Sequence[Decision]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for decision in made:
        settle(groups, decision)
    return groups


def _pairs(made: Sequence[Decision]) -> list[tuple[str, ...]]:
    groups = _groups(made)
    verdicts: dict[tuple[str, str], str] = {}
    for group in {id(group): group for group in groups.values()}.values():
        members = sorted(group)
        verdicts |= {pair: "yes" for step in range(_MATES) for pair in zip(members, members[step + 1 :], strict=False)}
    for _, same, others in made:
        for row in {*same[:_MATES], *{id(groups[row]): row for row in same if row in groups}.values()}:
            verdicts |= {(min(row, other), max(row, other)): "no" for other in others if other not in groups[row]}
    return sorted((*pair, verdict) for pair, verdict in verdicts.items())


def _pair_table(name: str, pairs: Iterable[tuple[str, ...]]) -> Given:
    return Given(name, string_table(["left", "right", "match"], list(zip(*pairs, strict=True)) or [[], [], []]))


def _decision(stored: dict[str, Any]) -> Decision:
    decision = Decision(**stored)
    for ids in (decision.same, decision.apart_from):
        if not isinstance(ids, list) or not all(isinstance(id, str) for id in ids):
            raise TypeError
    if decision.action not in ACTIONS or not set(decision.same).isdisjoint(decision.apart_from):
        raise ValueError
    return decision


def _digest(rows: Rows, count: int) -> str:
    """Of the text of the first rows, so that a table may grow or be saved in another format."""
    first, digest = rows.take(np.arange(min(count, len(rows)))), hashlib.sha256()
    for column in rows.table.column_names:
        digest.update(json.dumps(first.text(column).to_pylist()).encode())
    return digest.hexdigest()
