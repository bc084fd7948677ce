"""The features of the built-in NIL decision, which says whether a name means its best candidate or nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

import numpy as np

from sameas.linking.calibration.kinds import KINDS, kind_of_name, kind_of_type
from sameas.linking.calibration.mismatch import MISMATCH_FEATURES, mismatched_words
from sameas.linking.calibration.support import SUPPORT_FEATURES, edge_support, list_support
from sameas.linking.calibration.wording import WORDING_FEATURES, Evidence, Wording, readings
from sameas.linking.candidates.matcher import NameMatcher
from sameas.linking.coherence.scoring import Scored
from sameas.linking.features.general import ROUTE_FEATURES
from sameas.linking.features.table import COLUMN
from sameas.linking.mentions import Span
from sameas.linking.passages import Name, Passage
from sameas.linking.shortlist import Shortlist
from sameas.runtime.ragged import span
from sameas.text.abbreviations import looks_abbreviated
from sameas.text.legal_forms import bare_words
from sameas.text.lexicon import lexicon
from sameas.text.words import code, fold, stem

_LOCAL = (
    *ROUTE_FEATURES,
    *("reworded", "spelt", "own_name", "unsaid", "unmatched", "in_no_alias", "numbers_differ", "plain", "described"),
    *("text_overlap", "name_overlap", "neighbour_overlap", "selective", "unrated"),
    *("meaning_only", "meaning_aliases", "meaning_lead"),
)
_OF_ENTITY = (
    *(f"is_{kind}" for kind in KINDS),
    *("name_words", "name_in_lower_case", "name_ordinary", "is_bare_name", "type_in_text", "recogniser_agrees"),
    *("reads_as_entity", "reads_as_other", "strangers_given", "strangers_family", "lost_capital", "holds_name"),
    *("misdescribed", "is_loose", "replaced"),
)
_OF_KB = (
    *("kb_size", "kb_ordinary", "proper_names", "rank", "degree", "fame_gap"),
    *("context_words", "overlap", "firm_others", "unmarked"),
)
_OF_RANKING = ("candidates", "local_p", "gap", "several_antecedents", "defined")
EVIDENCE = (*WORDING_FEATURES, *_LOCAL, *_OF_ENTITY, *_OF_KB, *_OF_RANKING, *SUPPORT_FEATURES, *MISMATCH_FEATURES)

_CLOSE_ROUTES = ("named", "taught", "derived", "code", "respelt", "reworded", "clipped", "acronym", "adjective")
_PLACE = {name: column for column, name in enumerate(EVIDENCE)}
_LOCAL_PLACES, _LOCAL_COLUMNS = np.array([(_PLACE[name], COLUMN[name]) for name in _LOCAL]).T
_SAMPLED_ENTITIES, _CACHED_ENTITIES = 4096, 1 << 15
# A supporter that is typed as an ordinary word, or that fits its own name loosely, counts this much.
_WEAK_SUPPORT = 0.2
_WIDEST_GAP, _SAMPLED_NAMES = 10, 200


class EvidenceReader:
    def __init__(self, matcher: NameMatcher) -> None:
        self._kb, self._proper_names = matcher.kb, matcher.proper_names
        self._of_entity = lru_cache(_CACHED_ENTITIES)(self._describe)

    def __call__(self, shortlist: Shortlist, scored: Scored, labels: Mapping[Span, str]) -> np.ndarray:
        """(names that have candidates, EVIDENCE). `labels` are a recogniser's types."""
        candidates, passage = shortlist.candidates, shortlist.passage
        best, wording = candidates.best(scored.scores), Wording(passage.text, *passage.extent)
        owners, entities = candidates.owner[best], candidates.entity[best]
        is_loose = ~candidates.features[best][:, [COLUMN[route] for route in _CLOSE_ROUTES]].any(1)
        is_mismatch = is_loose & (candidates["in_no_alias"][best] > 0)
        table = self._of_names(passage, wording, zip(owners, entities, is_mismatch, strict=True), labels)
        table[:, _LOCAL_PLACES] = candidates.features[best][:, _LOCAL_COLUMNS]
        others = scored.scores.copy()
        others[best] = -np.inf
        named, rank = np.maximum(candidates["named"], candidates["taught"])[best], self._log_ranks(entities)
        is_exact = named + table[:, [_PLACE[route] for route in ("bare", "adjective", "reworded")]].sum(1) > 0
        values = {
            "named": named,
            "is_loose": is_loose,
            "replaced": np.maximum(_replaced(table, "opening", "before"), _replaced(table, "closing", "after")),
            "kb_size": np.log(len(self._kb.ids)),
            "proper_names": self._proper_names,
            "kb_ordinary": self._ordinary_share,
            "rank": rank,
            # High if the word is far more frequent than the entity is popular, as with the small town of Obama.
            "fame_gap": table[:, _PLACE["least_zipf"]] + rank / np.log(10),
            "degree": np.log1p(self._kb.graph.degree(entities)),
            "context_words": np.log1p(len(set(passage.word_list))),
            "overlap": sum(candidates[f"{part}_overlap"][best] for part in ("text", "name", "neighbour")),
            "candidates": candidates.sizes[owners],
            "local_p": np.exp(shortlist.log_p[best]),
            "gap": np.minimum(scored.scores[best] - candidates.peak(others)[best], _WIDEST_GAP),
            "firm_others": (is_exact.sum() - is_exact + 1) / (len(passage.names) + 1),
            # If many proper names have no span, someone picked the spans out. One or two may be an oversight.
            "unmarked": max(wording.unmarked(passage.spans) - 2, 0),
        }
        if scored.is_joint:
            is_word = (table[:, _PLACE["only_ordinary"]] == 1) & (table[:, _PLACE["comma_before"]] == 0)
            is_reliable = (is_exact | (candidates["clipped"][best] > 0)) & ~is_word
            values |= list_support(passage, owners, is_exact)
            values |= edge_support(shortlist, best, np.where(is_reliable, 1, _WEAK_SUPPORT), values["degree"])
        for feature, column in values.items():
            table[:, _PLACE[feature]] = column
        return table[_long_forms(passage, owners, entities)]

    def _of_names(
        self, passage: Passage, wording: Wording, pairs: Iterable[tuple[int, int, bool]], labels: Mapping[Span, str]
    ) -> np.ndarray:
        """The features that are computed a name at a time.

        Each of `pairs` is a name's number, its entity, and whether it has words that no alias has.
        """
        words, uses, rows = set(passage.word_list), defaultdict[tuple[str, bool], list[Span]](list), []
        for name in passage.names:
            uses[name.key, name.text.islower()] += name.spans
        for number, entity, is_mismatch in pairs:
            name = passage.names[number]
            found = wording(name, spans := sorted(uses[name.key, name.text.islower()]))
            found["misdescribed"] = self._misdescribed(int(entity), wording.descriptors(spans), words)
            found |= self._of_pair(name, int(entity), found, words, labels)
            found |= mismatched_words(name.definition or name.text, self._kb.name[entity]) if is_mismatch else {}
            rows.append(row := np.zeros(len(EVIDENCE), np.float32))
            row[[_PLACE[feature] for feature in found]] = list(found.values())
        return np.array(rows)

    @cached_property
    def _popularity(self) -> np.ndarray:
        """The sorted popularity of a sample of the entities."""
        size = len(self._kb.ids)
        return np.sort(self._kb.popularity[np.arange(0, size, -(-size // _SAMPLED_ENTITIES))])

    @cached_property
    def _ordinary_share(self) -> float:
        """The share of dictionary words in a sample of the KB's names. It is high in a vocabulary of terms."""
        size = len(self._kb.ids)
        sample = range(0, size, -(-size // _SAMPLED_NAMES))
        return float(np.mean([self._of_entity(entity)[0]["name_ordinary"] for entity in sample]))

    def _log_ranks(self, entities: np.ndarray) -> np.ndarray:
        """The log of each entity's rank by popularity, which is comparable between KBs as popularity is not."""
        above = len(self._popularity) - self._popularity.searchsorted(self._kb.popularity[entities])
        return np.log1p(above * len(self._kb.ids) / len(self._popularity))

    def _describe(self, entity: int) -> tuple[Evidence, str | None, list[int], str]:
        """Its evidence, its kind, the codes of its type's words, and its name without article or legal form."""
        name, type = self._kb.name[entity], self._kb.type_names[self._kb.type.item(entity)]
        kind, words = kind_of_type(type), bare_words(fold(name.partition(" (")[0]))
        kind = kind if kind in KINDS else kind_of_name(name) or kind
        found: Evidence = {
            "name_words": len(words),
            "name_in_lower_case": name.islower() or any(len(word) > 4 and word.islower() for word in name.split()),
            "name_ordinary": sum(lexicon().word(word).is_only_ordinary for word in words) / max(len(words), 1),
        }
        found |= {f"is_{kind}": 1} if kind in KINDS else {}
        return found, kind, [code(stem(word)) for word in fold(type).split()], " ".join(words)

    def _misdescribed(self, entity: int, descriptors: list[int], words: set[int]) -> bool:
        """Whether the text says what the name is, and none of its words is in what the KB says of the entity."""
        if not descriptors:
            return False
        described = self._kb.text_words.word[span(self._kb.text_words.first, entity)].tolist()
        return bool(described) and words.isdisjoint([*described, *self._of_entity(entity)[2]])

    def _of_pair(
        self, name: Name, entity: int, said: Evidence, words: set[int], labels: Mapping[Span, str]
    ) -> Evidence:
        found, kind, type_words, bare = self._of_entity(entity)
        label = kind_of_type(labels.get(name.spans[0], "")) if labels else None
        reads, keys = readings(said), self._kb.names.keys
        return found | {
            "reads_as_entity": reads.pop(kind or "other"),
            "reads_as_other": max(reads.values()) if kind in KINDS else reads["person"] * (1 if kind else 0.5),
            "strangers_given": said["given"] * (kind != "person"),
            "strangers_family": said["family"] * (kind != "person"),
            "lost_capital": said["lower_case"] and not said["caseless"] and kind in KINDS,
            "holds_name": " " in name.key
            and (name.key.partition(" ")[2] in keys or name.key.rpartition(" ")[0] in keys),
            "is_bare_name": name.key == bare,
            "type_in_text": not words.isdisjoint(type_words),
            "recogniser_agrees": 0 if None in (kind, label) else 1 if kind == label else -1,
            "several_antecedents": len(name.antecedents),
            "defined": bool(name.definition),
        }


def _long_forms(passage: Passage, owners: np.ndarray, entities: np.ndarray) -> np.ndarray:
    """Each name's row, or that of its long form: after "myotonic dystrophy (DM)", DM is as sure as that is."""
    rows, row_of = np.arange(len(owners)), {name: row for row, name in enumerate(owners.tolist())}
    names = [passage.names[number] for number in row_of]
    for long, name in enumerate(names):
        if (short := row_of.get(name.qualifier)) is not None and looks_abbreviated(typed := names[short].text):
            is_short = [other.text == typed and len(typed) < len(name.text) for other in names]
            rows[(entities == entities[long]) & is_short] = long
    return rows


def _replaced(table: np.ndarray, end: str, side: str) -> np.ndarray:
    """Whether the text has another word where the key has one that the name leaves out.

    So it has for "diabetes" in "Type 1 diabetes", against the key "type 2 diabetes".
    """
    beside = table[:, [_PLACE[f"{kind} {side}"] for kind in ("number", "model", "edition", "capital", "rare", "word")]]
    # If the passage shares words with the entity's text or type, the other word may be a synonym.
    plain = np.where(table[:, _PLACE["text_overlap"]] + table[:, _PLACE["type_in_text"]] > 0, 0.3, 1)
    strength = np.maximum(beside[:, :3].max(1), plain * (beside[:, 3:] * [0.8, 0.8, 0.4]).max(1))
    return table[:, _PLACE["derived"]] * (1 - table[:, _PLACE[end]]) * strength
