"""What a text says of a name, whatever the KB holds: how ordinary its words are, and what it reads as.

Nothing here depends on which other spans are mentions, so a span that is given reads as it does when it is found.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import lru_cache

from sameas.linking.mentions import Span
from sameas.linking.passages import Name
from sameas.text.english import CALENDAR_WORDS, COMMON_WORDS, FUNCTION_WORDS, IRREGULAR_ADJECTIVES, PEOPLE
from sameas.text.english_vocabulary import HEADS, NOT_NAMES, TITLES, is_everyday
from sameas.text.languages import language_of, prose_roles
from sameas.text.legal_forms import legal_words
from sameas.text.lexicon import lexicon
from sameas.text.model_numbers import EDITIONS, has_model_number, is_model_number
from sameas.text.words import content_codes

Evidence = dict[str, float]
"""By feature name. A feature that is absent is 0."""

_USES, _REACH = 5, 48
_CACHED = 1 << 15
_WORD = re.compile(r"[^\W_]+")
_BEFORE, _AFTER = re.compile(r"([\W_]*)([^\W_]*)[\W_]*([^\W_]*)"), re.compile(r"([\W_]*)([^\W_]*)([\W_]*)([^\W_]*)")
_SENTENCE_BREAK = re.compile(r"[.!?:…]\W*\s|[\n\t\"“„«¿¡•|*#>]|\s[-–—]+\s")
_RUN = re.compile(r"\b[^\W\d_a-z][\w'’-]*(?:(?:(?<=\b\w)\.)? [^\W\d_a-z][\w'’-]*)+")
_MID_SENTENCE_RUN = re.compile(r"(?<=[a-z,] )(?:[A-Z][\w.-]* )*([A-Z][a-z]{2,})")
_ROLE_BEFORE = re.compile(r"\b(?:[Tt]he|[Oo]ur|[Mm]y)((?: [a-z-]{3,}){1,2})(?<!ed)(?<!s)(?<!ing),? $")
_APPOSITION = re.compile(r"(?:, \d\d)?(?:,| is| was) (?:an?|the|our|my) ([\w' -]{3,60})")
_AGE = re.compile(r", \d\d,")
_ROLES_BEFORE = ("place_before", "preposition", "article", "possessive", "greeting", "speech", "conjunction")
_ROLES_AFTER = ("article", "possessive", "speech", "place_after", "conjunction", "firm_beside")
_OF_NEIGHBOUR = ("capital", "given", "head", "title", "legal", "number", "model", "edition", "word", "verb", "rare")

WORDING_FEATURES = (
    *("words", "letters", "lower_case", "upper_case", "mixed_case", "has_digit", "has_model", "has_full_stop"),
    *("least_zipf", "most_zipf", "ordinary", "only_ordinary", "proper", "common", "no_name", "head", "legal"),
    *(
        "people",
        "given",
        "family",
        "uses",
        "lower_elsewhere",
        "caseless",
        "forced",
        "loud",
        "alone",
        "has_age",
        "apostrophe",
    ),
    *("ends_run", "opens_run", "run_given", "run_unknown", "run_head", "run_titled", "pronoun", "firm_nearby"),
    *("comma_before", "comma_after", "capital_after_comma", "hyphen", "listed", "ends_line", "dash_after", "modifies"),
    *(f"{role} before" for role in (*_ROLES_BEFORE, *_OF_NEIGHBOUR)),
    *(f"{role} after" for role in (*_ROLES_AFTER, *_OF_NEIGHBOUR)),
)


class Wording:
    def __init__(self, text: str, start: int, end: int) -> None:
        """Of the stretch of `text` that holds a passage."""
        part = text[start:end]
        self._text, self._language, self._words = text, language_of(part), set(_WORD.findall(part))
        self._extent, self._is_caseless = (start, end), part.islower()
        self._runs: dict[str, Evidence] = defaultdict(dict)
        for run in _RUN.findall(part):
            for word, evidence in _ends_of_run(run, self._language):
                _raise(self._runs[word], evidence)

    def __call__(self, name: Name, spans: list[Span]) -> Evidence:
        """`spans` are its uses, and those of names that differ from it only in case or qualifier."""
        found = _form(name.definition or name.text, self._language) | self._runs.get(name.text.lower(), {})
        found |= {"uses": len(spans), "caseless": self._is_caseless}
        found["lower_elsewhere"] = not name.text.islower() and name.text.lower() in self._words
        uses = spans[:_USES]
        for start, end in uses:
            for feature, value in self._around(start, end).items():
                found[feature] = found.get(feature, 0) + value / len(uses)
        # As in "Mobile phones" and "Nice work".
        found["modifies"] = found["ordinary"] * found["forced"] * found.get("word after", 0)
        return found

    def descriptors(self, spans: list[Span]) -> list[int]:
        """The codes of the words that say what a name is, as in "the surgeon X" and "X, a young violinist,"."""
        found = []
        for start, end in spans[:_USES]:
            said = _ROLE_BEFORE.search(self._text, max(0, start - _REACH), start), _APPOSITION.match(self._text, end)
            found += [word for phrase in said if phrase for word in content_codes(phrase[1])]
        return found

    def unmarked(self, spans: list[Span]) -> int:
        """How many of the text's proper names no span touches."""
        starts, ends = sorted(start for start, _ in spans), sorted(end for _, end in spans)
        return len(
            {
                found[0]
                for found in _MID_SENTENCE_RUN.finditer(self._text, *self._extent)
                if bisect_left(starts, found.end()) == bisect_right(ends, found.start())
                and not is_everyday(found[1].lower())
            }
        )

    def _around(self, start: int, end: int) -> Evidence:
        left, right = self._text[max(0, start - _REACH) : start], self._text[end : end + _REACH]
        behind, ahead = _BEFORE.match(left[::-1]), _AFTER.match(right)
        assert behind and ahead
        gap_before, before, earlier = (part[::-1] for part in behind.groups())
        gap_after, after, _, later = ahead.groups()
        roles = prose_roles(self._language)
        is_titled = before.lower() in TITLES and gap_before in (" ", ". ", ".")
        opens = not before or (not is_titled and bool(_SENTENCE_BREAK.search(gap_before)))
        line = f"{left.rpartition(chr(10))[2]} {right.partition(chr(10))[0]}"
        nearby = _WORD.findall(line)
        long = [word for word in nearby if len(word) > 3 and word.isalpha()]
        is_loud = len(long) > 1 and not any(map(str.islower, long))
        found: Evidence = {
            "forced": opens or is_loud,
            "loud": is_loud,
            "alone": not nearby,
            "has_age": bool(_AGE.match(right)),
            "apostrophe": gap_after.strip() in ("'", "’") and after == "s",
            "comma_before": gap_before.strip() == ",",
            "comma_after": gap_after.strip() == ",",
            "capital_after_comma": gap_after.strip() == "," and after[:1].isupper(),
            "hyphen": "-" in (gap_before, gap_after),
            "listed": gap_after.strip() == "," and "conjunction" in roles.get(later, ()),
            "ends_line": not after or "\n" in gap_after,
            "dash_after": bool(re.match(r"\s*(?:[–—(:]|-\W)", right)),
            "pronoun": any("pronoun" in roles.get(word.lower(), ()) for word in _WORD.findall(right)),
            "firm_nearby": any("firm_beside" in roles.get(word.lower(), ()) for word in nearby),
        }
        if (
            gap_before in (" ", "-")
            or is_titled
            or (gap_before == ", " and "greeting" in roles.get(before.lower(), ()))
        ):
            found |= _neighbour(before, "before", self._language)
            if "article" in roles.get(before, ()) and "place_before" in roles.get(earlier.lower(), ()):
                found["place_before before"] = 0.5
        if gap_after in (" ", "-"):
            found |= _neighbour(after, "after", self._language)
        return found


def readings(found: Evidence) -> dict[str, float]:
    """How strongly the words around a name make it each kind of thing, from 0 to 1."""

    def strongest(*features: str) -> float:
        return min(1.0, 2 * max(found.get(feature, 0) for feature in features))

    is_surname = found.get("ends_run") and not found.get("run_head") and (found["run_given"] or found["run_unknown"])
    return {
        "person": max(
            strongest("title before", "has_age", "run_titled"),
            0.9 * bool(is_surname),
            0.6 * strongest("greeting before", "speech after", "given before"),
        ),
        "place": max(strongest("place_before before", "place_after after"), 0.3 * strongest("preposition before")),
        "organisation": max(strongest("legal", "legal after", "firm_beside after"), 0.6 * strongest("firm_nearby")),
        "other": strongest("possessive before", "has_model", "model after"),
    }


def _raise(evidence: Evidence, other: Evidence) -> None:
    evidence.update({feature: max(value, evidence.get(feature, 0)) for feature, value in other.items()})


@lru_cache(_CACHED)
def _form(typed: str, language: str) -> Evidence:
    words = re.findall(r"[^\W_]+(?:&[^\W_]+)*", typed.lower()) or [""]
    telling = [word for word in words if word not in FUNCTION_WORDS] or words
    entries = [lexicon(language).word(word) for word in telling]
    return {
        "words": len(telling),
        "letters": sum(map(len, words)),
        "lower_case": typed.islower(),
        "upper_case": typed.isupper(),
        "mixed_case": typed[0].isupper() and typed.split()[-1].islower(),
        "has_digit": any(map(str.isdigit, typed)),
        "has_model": has_model_number(typed),
        "has_full_stop": "." in typed,
        "least_zipf": min(entry.zipf for entry in entries),
        "most_zipf": max(entry.zipf for entry in entries),
        "ordinary": all(entry.is_ordinary for entry in entries),
        "only_ordinary": sum(entry.is_only_ordinary for entry in entries) / len(entries),
        "proper": all(entry.is_proper for entry in entries),
        "common": COMMON_WORDS.issuperset(words),
        "no_name": all(word in CALENDAR_WORDS or word in NOT_NAMES or word in TITLES for word in words)
        and not entries[0].family,
        "head": words[-1] in HEADS,
        "legal": len(words) > 1 and words[-1] in legal_words(),
        "people": bool(PEOPLE.fullmatch(words[-1])) or words[-1] in IRREGULAR_ADJECTIVES,
        "given": entries[0].given,
        "family": entries[-1].family,
    }


@lru_cache(_CACHED)
def _neighbour(word: str, side: str, language: str) -> Evidence:
    lower, entry = word.lower(), lexicon(language).word(word)
    roles = [role for role in prose_roles(language).get(lower, ()) if f"{role} {side}" in WORDING_FEATURES]
    is_telling = word.isalpha() and lower not in COMMON_WORDS and not roles
    is_telling &= not (language == "de" and entry.is_proper and not entry.given)  # any noun has a capital
    is_verb = lower.endswith(("ed", "ly")) or lower in ("is", "was", "has", "had", "will")
    kinds = {
        "capital": is_telling and word[0].isupper(),
        "given": entry.given * (is_telling and (word[0].isupper() or not entry.is_ordinary)),
        "head": lower in HEADS,
        "title": lower in TITLES,
        "legal": is_telling and lower in legal_words(),
        "number": word.isdigit(),
        "model": is_model_number(word),
        "edition": lower in EDITIONS or lower in ("jr", "sr") or (len(word) == 1 and word.isupper() and word != "I"),
        "word": is_telling and entry.is_ordinary and not is_verb,
        "verb": is_verb,
        "rare": is_telling and not entry.is_only_ordinary,
    }
    return {f"{kind} {side}": value for kind, value in (kinds | dict.fromkeys(roles, 1)).items() if value}


@lru_cache(_CACHED)
def _ends_of_run(run: str, language: str) -> list[tuple[str, Evidence]]:
    """What capitalised words in a row say of later uses of the first and the last, as "Paris Hilton" does."""
    words = [re.sub(r"['’]s$|\.$", "", word).lower() for word in run.split() if word[0].isupper()]
    titles = [number for number, word in enumerate(words[:-1]) if word in TITLES]
    words = words[titles[-1] + 1 :] if titles else words
    while len(words) > 1 and words[0] in COMMON_WORDS and len(words[0]) > 1:
        words = words[1:]
    if language == "de" and words and not lexicon(language).word(words[0]).given:
        return []
    if len(words) < 2:
        return [(word, {"run_titled": 1}) for word in words if titles]
    first, before = lexicon(language).word(words[0]), lexicon(language).word(words[-2])
    shared: Evidence = {
        "run_given": max(first.given, before.given),
        "run_unknown": not (first.is_ordinary or first.is_proper),
        "run_head": words[-1] in HEADS or words[-1] in legal_words(),
        "run_titled": bool(titles),
    }
    return [(words[-1], shared | {"ends_run": 1}), (words[0], shared | {"opens_run": 1})]
