"""The tagger's features for the spans that the KB or the rules propose.

The strings in a feature are hashed into stored models, so they must not be reworded.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from sameas.kb.baseline.spotting import LONGEST_KEY, link_share
from sameas.linking.mentions import Span
from sameas.linking.mentions.capitals import Capitals
from sameas.linking.mentions.rules import CLIPPED, Rules
from sameas.linking.mentions.tagger.relatedness import relatedness
from sameas.linking.mentions.tagger.tokens import CACHED, Stretch, Tokens, feature_code, kind, shape
from sameas.runtime.ragged import flatten
from sameas.text.abbreviations import definitions
from sameas.text.words import fold, fold_word

RULED = feature_code("a span of the rules")

_BEARERS, _POOLED_USES = 48, 6
# How likely a name is to be a mention if the rules take it whole, as part of a longer name, or not at all.
_WHOLE, _PART, _UNRULED = 1.0, 0.3, 0.05
_IN_LIST = (",", "and")


class Known(NamedTuple):
    """What the KB says of a name, mostly of its likeliest entity."""

    route: str
    type: str | None = None
    standing: int = -1
    features: tuple[int, ...] = ()
    bearers: tuple[int, ...] = ()


def _bucket(value: float, base: float = 2) -> int:
    return int(np.log1p(value) / np.log(base))


class SpanFeatures:
    def __init__(self, rules: Rules) -> None:
        self._rules, self._kb, self._variants = rules, rules.kb, rules.matcher.variants
        self._known = lru_cache(CACHED)(self._look_up)

    def in_kb(self, capitals: Capitals) -> Iterator[Span]:
        """Every span that may be a name in the KB, nested ones too."""
        words, proper = capitals.words, self._rules.matcher.proper_names
        folded = [fold_word(word[0]) for word in words]
        line, places = " ".join(folded) + " ", accumulate((len(word) + 1 for word in folded), initial=0)
        for number, (word, place) in enumerate(zip(words, places, strict=False)):
            if proper and word[0].islower():
                continue
            ahead = line[place : place + LONGEST_KEY]
            for key in self._kb.names.keys.prefixes(ahead):
                if len(key) > 1 and ahead.startswith(" " if proper else (" ", "s "), len(key)) and not key.isdigit():
                    last = words[number + key.count(" ")]
                    if not (proper and last[0].islower()):
                        yield word.start(), last.end()
            if word[0].istitle() and self._rules.is_demonym(folded[number]):
                yield word.span()
            if (clipped := CLIPPED.match(capitals.text, word.start())) and self._known(clipped[0]).route == "clipped":
                yield clipped.span()

    def _key(self, name: str, key: str) -> tuple[int | None, str]:
        keys, variants = self._kb.names.keys, self._variants
        if not variants.is_prominent(key):
            if CLIPPED.fullmatch(name) and (others := variants.clipped(key)):
                return others[0], "clipped"
            if " " not in key and self._rules.is_demonym(key) and (others := variants.adjective(key)):
                return others[0], "people"
        if key in keys:
            return keys[key], "named"
        if others := variants.respelt(key):
            return others[0], "respelt"
        if name.isupper() and (others := variants.acronym(key)):
            return others[0], "acronym"
        if (singular := keys.get(key.removesuffix("s"))) is not None:
            return singular, "plural"
        return next(iter(variants.longer(key)), None), "start of a name"

    def _look_up(self, name: str) -> Known:
        kb, key = self._kb, fold(name)
        number, route = self._key(name, key)
        if number is None:
            return Known("unknown")
        postings, share, is_phrase = kb.names.postings(number), link_share(kb.names, number), " " in key
        bearers = kb.names.entity[postings][:_BEARERS].tolist()
        if not bearers:
            return Known("unknown")
        type, standing = kb.type_names[kb.type.item(bearers[0])], _bucket(kb.names.standing.item(number), 6)
        features = (
            ("type", type, is_phrase),
            ("standing", standing, is_phrase),
            ("type and standing", type, standing),
            ("bearers", _bucket(len(bearers)), is_phrase),
            ("spelt", kb.names.is_spelt(number, name), fold(kb.name[bearers[0]]) == key, shape(name.split()[0])),
            ("prominent", self._variants.is_prominent(key), kind(name)),
            ("linked", None if share is None else _bucket(100 * share)),
        )
        return Known(route, type, standing, tuple(map(feature_code, features)), tuple(bearers))

    def __call__(self, tokens: Tokens, ruled: list[Stretch], in_kb: list[Stretch]) -> dict[Stretch, list[int]]:
        words, kinds, defined = tokens.words, tokens.kinds, definitions(tokens.text)
        holder = {token: (a, b) for a, b in ruled for token in range(a, b + 1)}
        opening, closing = dict(sorted(in_kb)), {b for _, b in in_kb}
        uses: dict[str, list[Stretch]] = defaultdict(list)
        for stretch in sorted({*ruled, *in_kb, *_parts(tokens, ruled)}):
            uses[fold(tokens[stretch])].append(stretch)

        def place(a: int, b: int) -> tuple[object, ...]:
            """Where the span lies in the rules' name, and what kind of name that is."""
            if a not in holder:
                return ("outside",)
            low, high = holder[a]
            return low == a, high == b, high < b, low < a and kinds[low], high > b and kinds[high]

        proposed = {}
        for (key, stretches), fit in zip(uses.items(), self._relatedness(tokens, uses, holder), strict=True):
            pooled = [
                ((c, d), (("elsewhere", place(c, d)), ("once before", words[c - 1]), ("once after", words[d + 1])))
                for c, d in stretches[:_POOLED_USES]
            ]
            for a, b in stretches:
                name, where = tokens[a, b], place(a, b)
                known = self._known(name)
                in_list = words[a - 1] in _IN_LIST and a - 2 in closing, words[b + 1] in _IN_LIST and b + 2 in opening
                features: list[object] = [
                    ("route", known.route, min(b - a, 3)),
                    ("name", key),
                    ("place", known.route, where),
                    ("place and type", known.type, where[:3]),
                    ("holder", where[:3], a in holder and words[holder[a][1]]),
                    ("before", known.route, words[a - 1]),
                    ("after", known.route, words[b + 1]),
                    ("between", known.type, kinds[a - 1], kinds[b + 1]),
                    ("listed", known.route, in_list),
                    ("uses", known.route, _bucket(len(stretches))),
                    *(feature for other, seen in pooled if other != (a, b) for feature in seen),
                ]
                if words[b + 1] == "," and b + 2 in opening:
                    features.append(("qualifier", *self._known(tokens[b + 2, opening[b + 2]])[:2]))
                if opening.get(a, b) > b:
                    features.append(("starts a longer one", self._known(tokens[a, opening[a]]).route))
                if name in defined:
                    meaning = tokens.text[slice(*defined[name])]
                    features += [("defined", self._known(meaning).route), ("defined as", meaning.split()[-1].lower())]
                if known.bearers:
                    best = min(max(fit), 4)
                    features += [("company", n, step) for n, most in enumerate(fit) for step in range(most + 1)]
                    features += [("company and place", where[:2], best), ("company and standing", known.standing, best)]
                is_ruled = holder.get(a) == (a, b)
                proposed[a, b] = sorted({*known.features, *map(feature_code, features), *[RULED] * is_ruled})
        return proposed

    def _relatedness(
        self, tokens: Tokens, uses: dict[str, list[Stretch]], holder: dict[int, Stretch]
    ) -> list[list[int]]:
        """Each name's relatedness to the others, in logarithmic buckets."""
        weights = [
            max(_WHOLE if holder.get(a) == (a, b) else _PART if a in holder else _UNRULED for a, b in stretches)
            for stretches in uses.values()
        ]
        names = (max((tokens[stretch] for stretch in stretches), key=len) for stretches in uses.values())
        fits = relatedness(self._kb, flatten([self._known(name).bearers for name in names]), np.array(weights))
        return np.log2(1 + 30 * fits).astype(int).tolist()


def _parts(tokens: Tokens, ruled: list[Stretch]) -> Iterator[Stretch]:
    """Parts of a longer name that occur alone, or end at a head word: "Elm Creek" in "Elm Creek School"."""
    alone = {tokens[stretch].lower() for stretch in ruled}
    for a, b in ruled:
        for cut in range(a, b):
            yield from (part for part in ((a, cut), (cut + 1, b)) if tokens[part].lower() in alone)
            if "Head" in (tokens.kinds[cut + 1], cut > a and tokens.kinds[cut]):
                yield a, cut
