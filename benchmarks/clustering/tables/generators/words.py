"""Word pools with a Zipf-like head and an invented tail, so that vocabulary grows with the table."""

import unicodedata
from functools import cache
from importlib import import_module
from itertools import accumulate
from random import Random

LOCALES = {"en_US": 44, "en_GB": 18, "de_DE": 8, "fr_FR": 6, "es_ES": 5, "it_IT": 4, "nl_NL": 4, "pl_PL": 3}
LOCALES |= {"pt_BR": 4, "ru_RU": 2, "zh_CN": 1, "ja_JP": 1}
UNSPACED = ("zh_CN", "ja_JP")
CAPITALS = "ABCDEFGHJKLMNPRSTUVWXZ"
# Faker's locales name the same list differently; the first attribute found is used.
LISTS = {
    "F": ("person", "first_names_female"),
    "M": ("person", "first_names_male"),
    "last": ("person", "unisex_last_names last_names"),
    "city": ("address", "cities city_names"),
    "region": ("address", "counties states regions estados region_oblast provinces prefectures"),
    "country": ("address", "countries"),
    "job": ("job", "jobs"),
    "word": ("lorem", "word_list"),
}
STREETS = {
    "en_US": "{} Street|{} Avenue|{} Road|{} Drive|North {} Street|West {} Avenue|{} Lane|{} Boulevard|{} Court",
    "en_GB": "{} Road|{} Street|{} Lane|{} Close|{} Avenue|{} Gardens|{} Place",
    "de_DE": "{}straße|{}weg|{} Straße|{}platz|{}allee",
    "fr_FR": "rue {}|avenue {}|boulevard {}|chemin de {}",
    "es_ES": "Calle {}|Avenida {}|Plaza de {}",
    "it_IT": "Via {}|Viale {}|Piazza {}",
    "nl_NL": "{}straat|{}laan|{}weg",
    "pl_PL": "ulica {}|aleja {}",
    "pt_BR": "Rua {}|Avenida {}|Travessa {}",
    "ru_RU": "улица {}|проспект {}",
    "zh_CN": "{}山路|{}华街",
    "ja_JP": "{}町|{}通り",
}
POSTCODES = {"en_GB": "??# #??", "nl_NL": "#### ??", "pl_PL": "##-###", "pt_BR": "#####-###", "ja_JP": "###-####"}
SCIENCE = """analysis data model systems learning effect study networks evaluation efficient control clinical design
patients approach query distributed treatment optimization dynamic management risk protein adaptive estimation review
performance algorithms trial cell structure processing theory acute database parallel response inference randomized
spatial chronic expression scalable detection outcomes temporal synthesis framework semantic cancer bayesian therapy
mining robust indexing regulation children stochastic retrieval imaging nonlinear infection streams policy thermal
classification molecular selection disease integration quantum cohort graphs transport recognition surgery logic"""


def pick(rng: Random, options: str) -> str:
    """One of the options, which are written with bars between them."""
    return rng.choice(split(options))


@cache
def split(options: str) -> list[str]:
    return options.split("|")


def skewed(rng: Random, items):
    """One of the items, the early ones far more often."""
    return items[min(len(items) - 1, int(2 * (len(items) / 2 + 1) ** rng.random()) - 2)]


def code(rng: Random, pattern: str) -> str:
    """The pattern with a digit for each # and a capital for each ?."""
    return "".join(
        [str(int(rng.random() * 10)) if c == "#" else rng.choice(CAPITALS) if c == "?" else c for c in pattern]
    )


def join(*parts: str, by: str = " ") -> str:
    return by.join(filter(None, parts))


def plain(text: str) -> str:
    """The text without accents; other scripts stay as they are."""
    if text.isascii() or max(text) > "\u024f":
        return text
    return unicodedata.normalize("NFKD", text.replace("ß", "ss").replace("ł", "l")).encode("ascii", "ignore").decode()


def slug(text: str) -> str:
    return "".join(c if c.isascii() else chr(97 + ord(c) % 26) for c in plain(text).lower() if c.isalnum())


def draw_locale(rng: Random, english: float = 0.0) -> str:
    return "en_US" if rng.random() < english else rng.choices(list(LOCALES), list(LOCALES.values()))[0]


@cache
def word_list(locale: str, kind: str) -> list[str]:
    if kind == "science":
        return SCIENCE.split() + [word for word in word_list("en_US", "word") if len(word) > 5]
    module, attributes = LISTS[kind]
    try:
        provider = import_module(f"faker.providers.{module}.{locale}").Provider
    except ModuleNotFoundError:
        return word_list("en_US", kind)
    found = next((getattr(provider, name) for name in attributes.split() if hasattr(provider, name)), None)
    if found is None:
        endings = ["ton", "ville", "", "field", "ford", " Park", "bury"] if locale[:2] == "en" else [""]
        found = [name + endings[i % len(endings)] for i, name in enumerate(word_list(locale, "last"))]
    # Sorted, because Faker builds some lists from sets. A few lists hold (code, name) pairs.
    words = sorted({word if isinstance(word, str) else word[-1] for word in found})
    Random(0).shuffle(words)
    return sorted(words, key=found.get, reverse=True) if isinstance(found, dict) else words


@cache
def zipf_weights(count: int, offset: int) -> list[float]:
    return list(accumulate(1 / (rank + offset) for rank in range(count)))


class Words:
    """The vocabulary of one table."""

    def __init__(self, rng: Random, locale: str | None = None):
        self.rng = rng
        self.locale = locale or draw_locale(rng)
        self.offset = rng.choice([3, 8, 20, 60])
        self.tail = rng.uniform(0.15, 0.55)
        self.salt = rng.randrange(10**6)
        self.town_count = rng.choice([1, 8, 40, 300, 3000])
        self.towns: dict[int, dict] = {}

    def common(self, kind: str) -> str:
        words = word_list(self.locale, kind)
        return self.rng.choices(words, cum_weights=zipf_weights(len(words), self.offset))[0]

    def rare(self, kind: str = "last") -> str:
        """The start of one real word and the end of another, which keeps the look of the language."""
        words = word_list(self.locale, kind)
        rank = int(200 * 2000 ** self.rng.random()) + self.salt
        head, end = words[rank % len(words)], words[rank * 2654435761 % 1000003 % len(words)]
        return head[: len(head) // 2 + 1].strip() + end[len(end) // 2 :].strip().lower()

    def draw(self, kind: str) -> str:
        tail = self.tail if kind in ("last", "city") else self.tail / 2.5
        if self.locale == "zh_CN" and kind == "last":
            tail = 0
        return self.rare(kind) if self.rng.random() < tail else self.common(kind)

    def phrase(self, low: int, high: int, kind: str = "word") -> str:
        words = []
        for position in range(self.rng.randint(low, high)):
            if position and self.locale[:2] == "en" and self.rng.random() < 0.22:
                words.append(pick(self.rng, "of|of|in|and|for|of the|with|on|in the|to"))
            words.append(self.draw(kind))
        return ("" if self.locale in UNSPACED else " ").join(words)

    def name(self) -> str:
        first, last = self.draw(pick(self.rng, "F|M")), self.draw("last")
        return last + first if self.locale in UNSPACED else f"{first} {last}"

    def town(self) -> dict:
        rng = self.rng
        rank = skewed(rng, range(self.town_count))
        if rank not in self.towns:
            self.towns[rank] = {
                "city": self.draw("city"),
                "region": self.common("region"),
                "postcode": code(rng, POSTCODES.get(self.locale, "#####")),
                "dial": str(rng.randint(201, 989)),
                "lat": 30 + self.salt % 20 + rng.uniform(-6, 6),
                "lon": self.salt % 240 - 120 + rng.uniform(-9, 9),
            }
        return self.towns[rank]

    def address(self, town: dict | None = None) -> dict:
        rng = self.rng
        town = town or self.town()
        ending = "??" if town["postcode"][-1].isalpha() else "##"
        return town | {
            "number": str(int(3 * (3000 if self.locale == "en_US" else 80) ** rng.random()) - 2),
            "street": skewed(rng, split(STREETS[self.locale])).format(self.draw("last")),
            "flat": code(rng, pick(rng, "Apartment #|Unit 1#|Flat #?|Suite 2##")) if rng.random() < 0.15 else "",
            "postcode": town["postcode"][:-2] + code(rng, ending),
            "country": self.locale[-2:],
            "lat": town["lat"] + rng.gauss(0, 0.04),
            "lon": town["lon"] + rng.gauss(0, 0.04),
            "phone": self.phone(town),
        }

    def phone(self, town: dict) -> str:
        return town["dial"] + str(self.rng.randint(2_000_000, 9_999_999))
