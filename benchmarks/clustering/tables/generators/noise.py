"""Slips: the ways in which one value comes to be written differently."""

from random import Random

from .words import pick, plain

KEYS = "qwertyuiopasdfghjklzxcvbnm"
CONFUSIONS = [
    pair.split(">")
    for pair in """ph>f f>ph ck>k c>k k>c ie>ei y>i i>y ee>ea s>z z>s ll>l l>ll tt>t nn>n n>m m>n son>sen ou>o th>t v>w
    a>e e>a o>a d>t b>p m>rn rn>m l>1 o>0 i>l e>c h>b cl>d u>v S>5 B>8 g>q""".split()  # noqa: SIM905
]
SHORT = dict(
    pair.replace("_", " ").split(">")
    for pair in """Street>St Avenue>Ave Road>Rd Drive>Dr Lane>Ln Boulevard>Blvd Court>Ct Place>Pl North>N West>W South>S
    East>E Apartment>Apt Suite>Ste Straße>Str. avenue>av. boulevard>bd Calle>C/ Avenida>Av. Rua>R. ulica>ul. улица>ул.
    Piazza>P.za Saint>St. Mount>Mt. and>& &>and Limited>Ltd Ltd>Limited Inc>Incorporated Corporation>Corp Company>Co
    International>Intl Center>Ctr Services>Svcs University>Univ. Association>Assn Brothers>Bros Technologies>Tech
    School>Sch Manufacturing>Mfg Black>Blk White>Wht with>w/ Part>Pt. II>2 Volume>Vol. LLC>L.L.C.""".split()  # noqa: SIM905
)
NICKNAMES = dict(
    pair.split(">")
    for pair in """William>Bill Robert>Bob Richard>Dick James>Jim John>Jack Michael>Mike Elizabeth>Liz Margaret>Peggy
    Katherine>Kate Jennifer>Jenny Thomas>Tom Joseph>Joe Charles>Chuck Anthony>Tony David>Dave Susan>Sue Edward>Ted
    Andrew>Andy Rebecca>Becky Steven>Steve Stephen>Steve Nicholas>Nick Deborah>Debbie Mary>Molly Sarah>Sally José>Pepe
    Francisco>Paco Giuseppe>Beppe Johannes>Hans Александр>Саша Katarzyna>Kasia Victoria>Vicky""".split()  # noqa: SIM905
)


def typo(rng: Random, text: str) -> str:
    if len(text) < 3:
        return text
    at, way = rng.randrange(len(text) - 1) + (rng.random() < 0.7), rng.random()
    if way < 0.3:
        for old, new in rng.sample(CONFUSIONS, 8):
            if old in text:
                return text.replace(old, new, 1)
    if way < 0.5:
        return text[:at] + text[at + 1 :]
    if way < 0.65:
        return text[:at] + text[at : at + 2][::-1] + text[at + 2 :]
    if way < 0.8:
        return text[:at] + rng.choice([text[at], text[at], " ", rng.choice(text).lower()]) + text[at:]
    key = KEYS.find(text[at].lower())
    return text[:at] + (KEYS[key - 1] if key >= 0 else rng.choice(text)) + text[at + 1 :]


def digit_slip(rng: Random, text: str) -> str:
    places = [at for at, c in enumerate(text) if c.isdigit()]
    if len(places) < 3:
        return text
    at, way = rng.choice(places), rng.random()
    if way < 0.35 and at + 1 in places:
        return text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return text[:at] + ("" if way > 0.85 else str(rng.randrange(10))) + text[at + 1 :]


def abbreviate(text: str) -> str:
    return " ".join([SHORT.get(word, word) for word in text.replace("straße", "str.").split()])


def nickname(rng: Random, name: str) -> str:
    return name[:1] + pick(rng, "|.") if rng.random() < 0.35 else NICKNAMES.get(name, name[: rng.randint(3, 5)])


def text_slip(rng: Random, text: str) -> str:
    words, way = text.split(), rng.random()
    if way < 0.45 or len(words) < 2:
        return typo(rng, text)
    at = rng.randrange(1, len(words))
    if way < 0.58:
        return abbreviate(plain(text)).replace(",", "").replace("-", " ")
    if way < 0.7 and len(words) > 2:
        del words[at]
    elif way < 0.78:
        words = words[at:] + words[:at]
    elif way < 0.85:
        words[at - 1 : at + 1] = [words[at - 1] + pick(rng, "|-") + words[at]]
    elif way < 0.93 and words[at].isalpha():
        words[at] = words[at][: rng.randint(1, 4)] + pick(rng, "|.")
    else:
        return text[: max(8, int(len(text) * rng.uniform(0.7, 0.95)))]
    return " ".join(words)


def slip(rng: Random, text: str, kind: str) -> str:
    """The cell after one accident that suits its kind."""
    if kind == "digits":
        return digit_slip(rng, text)
    if kind == "word":
        return typo(rng, text)
    if kind == "number":
        return text[:-1].rstrip(".") if "." in text[-7:-1] and text[-1].isdigit() else text
    if kind == "label":
        return rng.choice([text.lower(), text.upper(), text, ""])
    return text_slip(rng, text)
