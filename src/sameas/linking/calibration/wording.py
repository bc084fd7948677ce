"""Evidence from the text alone: how ordinary a name's words are, and what the words around it suggest it is.

Nothing here depends on which other spans are mentions, so a span that is given reads as it does when it is found.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import lru_cache

from sameas.linking.candidates.variants import may_be_demonym
from sameas.linking.mentions import Span
from sameas.linking.passages import Name
from sameas.text.figures.model_numbers import has_model_number, is_model_number
from sameas.text.language_detection import language_of
from sameas.text.languages import Language
from sameas.text.legal_forms import legal_words
from sameas.text.lexicon import is_everyday, lexicon
from sameas.text.words import content_codes

Evidence = dict[str, float]
"""By feature name. A feature that is absent is 0."""

_USES, _REACH = 5, 48
_CACHED, _CACHED_USES = 1 << 15, 1 << 12
_WORD = re.compile(r"[^\W_]+")
_BEFORE, _AFTER = re.compile(r"([\W_]*)([^\W_]*)[\W_]*([^\W_]*)"), re.compile(r"([\W_]*)([^\W_]*)([\W_]*)([^\W_]*)")
_SENTENCE_BREAK = re.compile(r"[.!?:…]\W*\s|[\n\t\"“„«¿¡•|*#>]|\s[-–—]+\s")
_RUN = re.compile(r"\b[^\W\d_a-z][\w'’-]*(?:(?:(?<=\b\w)\.)? [^\W\d_a-z][\w'’-]*)+")
_MID_SENTENCE_RUN = re.compile(r"(?<=[a-z,] )(?:[A-Z][\w.-]* )*([A-Z][a-z]{2,})")
_AGE = re.compile(r", \d\d,")
_ROLES_BEFORE = ("place_before", "preposition", "article", "possessive", "greeting", "speech", "conjunction")
_ROLES_AFTER = ("article", "possessive", "speech", "place_after", "conjunction", "firm_beside")
_OF_NEIGHBOUR = ("capital", "given", "head", "title", "legal", "number", "model", "edition", "word", "verb", "rare")

WORDING_FEATURES = (
    *("words", "letters", "lower_case", "upper_case", "mixed_case", "has_digit", "has_model", "has_full_stop"),
    *("least_zipf", "most_zipf", "ordinary", "only_ordinary", "proper", "common", "no_name", "head", "legal"),
    *("people", "given", "family", "uses", "lower_elsewhere", "caseless", "forced", "loud", "alone", "has_age"),
    "apostrophe",
    *("ends_run", "opens_run", "run_given", "run_unknown", "run_head", "run_titled", "pronoun", "firm_nearby"),
    *("comma_before", "comma_after", "capital_after_comma", "hyphen", "listed", "ends_line", "dash_after", "modifies"),
    *(f"{role} before" for role in (*_ROLES_BEFORE, *_OF_NEIGHBOUR)),
    *(f"{role} after" for role in (*_ROLES_AFTER, *_OF_NEIGHBOUR)),
)


class Wording:
    def __init__(self, text: str, start: int, end: int) -> None:
        """`start` and `end` bound the stretch of `text` that holds a passage."""
        part = text[start:end]
        self._text, self._language, self._words = text, language_of(part), set(_WORD.findall(part))
        self._extent, self._is_caseless = (start, end), part.islower()
        self._runs: dict[str, Evidence] = defaultdict(dict)
        for run in _RUN.findall(part):
            for word, evidence in _ends_of_run(run, self._language):
                _update_with_maxima(self._runs[word], evidence)

    def __call__(self, name: Name, spans: list[Span]) -> Evidence:
        """`spans` are its uses, and those of names that differ from it only in case or qualifier."""
        found = _form(name.definition or name.text, self._language) | self._runs.get(name.text.lower(), {})
        found |= {"uses": len(spans), "caseless": self._is_caseless}
        found["lower_elsewhere"] = not name.text.islower() and name.text.lower() in self._words
        uses = spans[:_USES]
        for start, end in uses:
            left, right = self._text[max(0, start - _REACH) : start], self._text[end : end + _REACH]
            for feature, value in _around(left, right, self._language).items():
                found[feature] = found.get(feature, 0) + value / len(uses)
        # As in "Mobile phones" and "Nice work".
        found["modifies"] = found["ordinary"] * found["forced"] * found.get("word after", 0)
        return found

    def descriptors(self, spans: list[Span]) -> list[int]:
        """The codes of the words that say what a name is, as in "the surgeon X" and "X, a young violinist,"."""
        found, role, apposition = [], self._language.patterns["role_before"], self._language.patterns["apposition"]
        for start, end in spans[:_USES]:
            said = role.search(self._text, max(0, start - _REACH), start), apposition.match(self._text, end)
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


@lru_cache(_CACHED_USES)
def _around(left: str, right: str, language: Language) -> Evidence:
    """From the text on either side. It is cached because a text is linked again without its rejected spans."""
    behind, ahead = _BEFORE.match(left[::-1]), _AFTER.match(right)
    assert behind and ahead
    gap_before, before, earlier = (part[::-1] for part in behind.groups())
    gap_after, after, _, later = ahead.groups()
    roles = language.roles
    is_titled = before.lower() in language.titles and gap_before in (" ", ". ", ".")
    opens = not before or (not is_titled and bool(_SENTENCE_BREAK.search(gap_before)))
    line = f"{left.rpartition(chr(10))[2]} {right.partition(chr(10))[0]}"
    nearby = _WORD.findall(line)
    long = [word for word in nearby if len(word) > 3 and word.isalpha()]
    is_headline = len(long) > 1 and not any(map(str.islower, long))
    found: Evidence = {
        "forced": opens or is_headline,
        "loud": is_headline,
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
    if gap_before in (" ", "-") or is_titled or (gap_before == ", " and "greeting" in roles.get(before.lower(), ())):
        found |= _neighbour(before, "before", language)
        if "article" in roles.get(before, ()) and "place_before" in roles.get(earlier.lower(), ()):
            found["place_before before"] = 0.5
    if gap_after in (" ", "-"):
        found |= _neighbour(after, "after", language)
    return found


def readings(found: Evidence) -> dict[str, float]:
    """How strongly the words around a name make it each kind of thing, from 0 to 1."""

    def strongest(*features: str) -> float:
        return min(1.0, 2 * max([found.get(feature, 0) for feature in features]))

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


def _update_with_maxima(evidence: Evidence, other: Evidence) -> None:
    evidence.update({feature: max(value, evidence.get(feature, 0)) for feature, value in other.items()})


@lru_cache(_CACHED)
def _form(typed: str, language: Language) -> Evidence:
    words = re.findall(r"[^\W_]+(?:&[^\W_]+)*", typed.lower()) or [""]
    content = [word for word in words if word not in language.function] or words
    entries = [lexicon(language).word(word) for word in content]
    return {
        "words": len(content),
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
        "common": language.common.issuperset(words),
        "no_name": all(
            word in language.calendar or word in language.not_names or word in language.titles for word in words
        )
        and not entries[0].family,
        "head": words[-1] in language.heads,
        "legal": len(words) > 1 and words[-1] in legal_words(),
        "people": may_be_demonym(words[-1]),
        "given": entries[0].given,
        "family": entries[-1].family,
    }


@lru_cache(_CACHED)
def _neighbour(word: str, side: str, language: Language) -> Evidence:
    lower, entry = word.lower(), lexicon(language).word(word)
    roles = [role for role in language.roles.get(lower, ()) if f"{role} {side}" in WORDING_FEATURES]
    is_content = word.isalpha() and lower not in language.common and not roles
    is_content &= not (language.capitalises_nouns and entry.is_proper and not entry.given)
    is_verb = bool(language.patterns["verb_ending"].search(lower)) or lower in language.auxiliaries
    kinds = {
        "capital": is_content and word[0].isupper(),
        "given": entry.given * (is_content and (word[0].isupper() or not entry.is_ordinary)),
        "head": lower in language.heads,
        "title": lower in language.titles,
        "legal": is_content and lower in legal_words(),
        "number": word.isdigit(),
        "model": is_model_number(word),
        "edition": lower in language.editions
        or lower in language.generations
        or (len(word) == 1 and word.isupper() and word != "I"),
        "word": is_content and entry.is_ordinary and not is_verb,
        "verb": is_verb,
        "rare": is_content and not entry.is_only_ordinary,
    }
    return {f"{kind} {side}": value for kind, value in (kinds | dict.fromkeys(roles, 1)).items() if value}


@lru_cache(_CACHED)
def _ends_of_run(run: str, language: Language) -> list[tuple[str, Evidence]]:
    """Evidence for other uses of the first and last words of a capitalised run, such as "Paris Hilton"."""
    words = [re.sub(r"['’]s$|\.$", "", word).lower() for word in run.split() if word[0].isupper()]
    titles = [number for number, word in enumerate(words[:-1]) if word in language.titles]
    words = words[titles[-1] + 1 :] if titles else words
    while len(words) > 1 and words[0] in language.common and len(words[0]) > 1:
        words = words[1:]
    if language.capitalises_nouns and words and not lexicon(language).word(words[0]).given:
        return []
    if len(words) < 2:
        return [(word, {"run_titled": 1}) for word in words if titles]
    first, before = lexicon(language).word(words[0]), lexicon(language).word(words[-2])
    shared: Evidence = {
        "run_given": max(first.given, before.given),
        "run_unknown": not (first.is_ordinary or first.is_proper),
        "run_head": words[-1] in language.heads or words[-1] in legal_words(),
        "run_titled": bool(titles),
    }
    return [(words[-1], shared | {"ends_run": 1}), (words[0], shared | {"opens_run": 1})]
