"""A reviewer's decisions: their file, and the pairs of rows that they add up to."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sameas.clustering.constraints.fingerprints import are_strangers, by_id, fingerprints, named_by, recognise
from sameas.clustering.constraints.labels import Given, read_links
from sameas.clustering.rows import Rows
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, string_table
from sameas.formats.storage.files import StrPath, atomic_output, display_name, is_stream, open_binary, read_text
from sameas.formats.storage.versions import DECISIONS, checksum, is_altered
from sameas.formats.tables.databases.places import DatabaseTable, located
from sameas.formats.tables.formulas import unguarded
from sameas.formats.tables.layout import find_column
from sameas.runtime.progress import notes
from sameas.text.messages import counted, some_of

ACTIONS = ("confirm", "split", "merge", "answer")
"""The first three are about whole clusters. An answer is about one pair of rows."""

# A chain would do as constraints. As labels, a few more pairs teach more.
_MATES = 4


class Decision(NamedTuple):
    """The `same` rows are one entity, and none of `apart_from` is that entity. It overrules earlier decisions."""

    action: str
    same: Sequence[str]
    apart_from: Sequence[str]
    continues: bool = False
    """Whether it was made in one step with the one before, and so is undone with it."""

    @property
    def names(self) -> list[str]:
        return [*self.same, *self.apart_from]


def steps(made: Sequence[Decision]) -> int:
    """How many decisions the reviewer would count."""
    return sum(not decision.continues for decision in made)


@dataclass
class Decisions:
    name: str
    """What messages call them."""
    id_column: str | None
    """None if rows are named by number."""
    rows: int
    digest: str
    made: list[Decision] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    fingerprints: dict[str, str] = field(default_factory=dict)
    """Of those columns, for each row that is named. Version 1 has none, only the `digest` of the whole table."""

    @classmethod
    def about(cls, rows: Rows, id_column: str | None = None) -> "Decisions":
        """`id_column` is where the rows' ids come from, if they do not say."""
        id_column = id_column or rows.id_column
        digest = _digest(rows, rows.table.column_names)
        return cls("the decisions", id_column, len(rows), digest, columns=_content(rows, id_column))

    def holding(self, made: list[Decision], rows: Rows) -> "Decisions":
        """With these decisions instead, which are about these rows."""
        named = dict.fromkeys(name for decision in made for name in decision.names)
        new = by_id(rows, [name for name in named if name not in self.fingerprints])
        added = fingerprints(rows.take(np.array(list(new.values()), int)), self.columns)
        known = self.fingerprints | dict(zip(new, added, strict=True))
        return replace(self, made=made, fingerprints={name: known[name] for name in named})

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
            columns, known = list(map(str, table.get("columns", []))), dict(stored.get("fingerprints", {}))
            if any(len(bytes.fromhex(digits)) != 4 * len(columns) for digits in known.values()):
                raise ValueError
            id_column = table["id_column"] and str(table["id_column"])
            return cls(name, id_column, int(table["rows"]), table["digest"], made, columns, known)
        except SameasError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
            raise SameasError(
                f"{name}: this is not a whole file of review decisions. Download it again from `sameas serve`."
            ) from None

    def encoded(self) -> bytes:
        table = {"id_column": self.id_column, "rows": self.rows, "digest": self.digest, "columns": self.columns}
        made = [{key: value for key, value in one._asdict().items() if value is not False} for one in self.made]
        total = checksum(DECISIONS.header | {"table": table, "decisions": made, "fingerprints": self.fingerprints})
        head = json.dumps(DECISIONS.header | {"checksum": total, "table": table})
        lines, known = ",\n".join(map(json.dumps, made)), json.dumps(self.fingerprints, indent=0)
        return f'{head[:-1]}, "decisions": [\n{lines}\n], "fingerprints": {known}}}\n'.encode()

    def save(self, path: StrPath) -> None:
        with atomic_output(path) as stream:
            stream.write(self.encoded())

    def as_labels(self, rows: Rows) -> Given:
        return labels_of(self.name, self.within(rows))

    def as_clusters(self, rows: Rows) -> Given:
        """As id,cluster."""
        groups = _groups(self.within(rows))
        return Given(self.name, string_table(["id", "cluster"], [list(groups), list(map(min, groups.values()))]))

    def within(self, rows: Rows) -> list[Decision]:
        """Those that fit these rows, in their names. Says what does not."""
        found = self.find(rows)
        fitting, gone = self.renamed(found, rows), [name for name in self._names if name not in found]
        if gone and not fitting:
            raise SameasError(
                f"{self.name}: none of these decisions fit {rows.described}, which lacks the rows that they are about. "
                "Give the table that was reviewed, or a later version of it."
            )
        if gone:
            notes.warning(
                f"{self.name}: {steps(fitting):,} of {counted(steps(self.made), 'decision')} fit. "
                f"Skipped {counted(len(gone), 'row')} that the table lacks: {some_of(gone)}."
            )
        return fitting

    def find(self, rows: Rows) -> dict[str, int]:
        """The row that each name stands for, if it is among these."""
        if not self.fingerprints:
            return self._find_without_fingerprints(rows)
        rows = named_by(rows, self.id_column)
        found = recognise(rows, self.columns, self.fingerprints, has_ids=self.id_column is not None)
        added_by_hand = [name for name in self._names if name not in self.fingerprints]
        return found | (by_id(rows, added_by_hand) if found and self.id_column else {})

    def renamed(self, found: dict[str, int], rows: Rows) -> list[Decision]:
        """Those that still say something about the rows that were `found`."""
        names, fitting, is_begun = {name: rows.name_of(row) for name, row in found.items()}, [], False
        for decision in self.made:
            same, others = ([names[name] for name in side if name in names] for side in decision[1:3])
            is_begun &= decision.continues
            if same and len(same + others) >= min(2, len(decision.names)):
                fitting.append(Decision(decision.action, same, others, is_begun))
                is_begun = True
        return fitting

    def as_links(self, rows: Rows, must_link: Given | None, cannot_link: Given | None) -> Given:
        """With the other constraints, as one table that serves as both `must_link` and `cannot_link`."""
        pairs = self.as_labels(rows).rows()
        for given, together in ((must_link, True), (cannot_link, False)):
            found = read_links(given, rows, together).tolist()
            pairs += [(rows.name_of(a), rows.name_of(b), "yes" if together else "no") for a, b in found]
        return _pair_table(self.name, pairs)

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(name for decision in self.made for name in decision.names))

    def _find_without_fingerprints(self, rows: Rows) -> dict[str, int]:
        """Numbers count only in the rows that were reviewed. Ids count unless they would join strangers."""
        first = rows.take(np.arange(min(self.rows, len(rows))))
        own = [name for name in rows.table.column_names if name not in rows.earlier_results]
        is_same = self.digest in (_digest(first, rows.table.column_names), _digest(first, own, is_guarded=True))
        if self.id_column is None:
            if not is_same:
                raise SameasError(
                    f"{self.name}: these decisions name rows by number, and {rows.described} does not start with the "
                    f"{counted(self.rows, 'row')} that were reviewed. Open their review, and download them again."
                )
            return by_id(numbered(rows), self._names)
        if not find_column(rows.columns, self.id_column):
            raise SameasError(
                f"{self.name}: these decisions name rows by the column {self.id_column!r}. Give a table that has it."
            )
        found = by_id(named_by(rows, self.id_column), self._names)
        sides = (decision.same if len(decision.same) > 1 else decision.names[:2] for decision in self.made)
        pairs = np.array([pair for side in sides for pair in pairwise(found[name] for name in side if name in found)])
        return found if is_same or not are_strangers(rows, _content(rows, self.id_column), pairs) else {}


def numbered(rows: Rows) -> Rows:
    """Named from 1 in each file, as the rows of tables without ids are."""
    files = np.unique(rows.files.to_pylist(), return_index=True, return_inverse=True)
    return replace(rows, ids=from_numpy(np.arange(1, len(rows) + 1) - files[1][files[2]]).cast(pa.string()))


def _content(rows: Rows, id_column: str | None) -> list[str]:
    return [name for name in rows.columns if name != id_column and name not in rows.earlier_results]


def holds_decisions(labels: Any) -> bool:
    """As against a table of labels, or its path."""
    if not isinstance(labels, str | PathLike) or is_stream(labels) or isinstance(located(labels), DatabaseTable):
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


def labels_of(name: str, made: Sequence[Decision]) -> Given:
    """As left,right,match."""
    return _pair_table(name, _pairs(made))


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
    for _, same, others, _ in made:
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
    if decision.action not in ACTIONS or not isinstance(decision.continues, bool):
        raise ValueError
    if not set(decision.same).isdisjoint(decision.apart_from):
        raise ValueError
    return decision


def _digest(rows: Rows, columns: Sequence[str], is_guarded: bool = False) -> str:
    """Of the text, so that a table may be saved in another format."""
    digest = hashlib.sha256()
    for texts in map(rows.text, columns):
        digest.update(json.dumps((unguarded(texts) if is_guarded else texts).to_pylist()).encode())
    return digest.hexdigest()
