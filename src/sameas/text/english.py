"""The little that the linker knows of English. Other languages lose only these refinements."""

import re


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


FUNCTION_WORDS = _words(
    """an and are as at be been but by for from had has have he her his in into is it its of on or s she that the
    their them they this to was we were which who will with would you"""
)

COMMON_WORDS = FUNCTION_WORDS | _words(
    """a about above across after again against ago all along also although am among another any anyone around ask
    back bad bar bath bay bear because before behind being bell below bend best better between big both boom buy call
    came can central change city come could date day deal dear did do does done down during each early east eight
    either even ever every fair far federal few find first five four front get give go god going golden good got grand
    great green half he hello help here hi high him hit hold home hope how however i if imperial just keep last late
    later least less let liberal life like little long look lower made make male man many may me men might mission
    mobile more most much must my name near neither never new next nice nine no none nor normal north not nothing now
    off officer often oh old once one only open oral orange other our out over own paradise pare part pay people per
    perhaps please plan police put reading real rich run said sale same save say second see send set seven several
    shall should since six so some soon south spring split start still stop such summit sun sunrise sunset superior
    surprise take tell ten than thanks then there these think those though three through thus time today together
    tomorrow too tours try turn two under union university until up upon us use very wait want well went west what
    when where whether while whose why within without work yes yesterday yet young your"""
)
"""Words that usually mean no name when they open a sentence, though some place or title shares them."""

CALENDAR_WORDS = _words(
    """january february march april may june july august september october november december monday tuesday wednesday
    thursday friday saturday sunday"""
)

SHORT_WORDS = {"st": "saint", "ste": "sainte", "mt": "mount", "ft": "fort", "co": "county", "twp": "township"} | {
    initial: word for word in ("north", "south", "east", "west") for initial in word[0]
}

ADJECTIVE_ENDINGS = ("ian", "ean", "an", "ese", "ish", "ite", "er", "ic", "i", "n")
"""What turns a place into its people: Canad-ian, Leban-ese, London-er, Iraq-i."""

PEOPLE = re.compile(r"\w{3,}(?:(?:an|i)s?|ese|ish)")
"""The shape of most such words."""

IRREGULAR_ADJECTIVES = {
    "america": "united states",
    "american": "united states",
    "britain": "united kingdom",
    "british": "united kingdom",
    "briton": "united kingdom",
    "cypriot": "cyprus",
    "dane": "denmark",
    "danish": "denmark",
    "dutch": "netherlands",
    "emirati": "united arab emirates",
    "english": "england",
    "filipino": "philippines",
    "finn": "finland",
    "finnish": "finland",
    "flemish": "flanders",
    "french": "france",
    "greek": "greece",
    "irish": "ireland",
    "norwegian": "norway",
    "palestinian": "palestinian territory",
    "peruvian": "peru",
    "polish": "poland",
    "portuguese": "portugal",
    "scot": "scotland",
    "scottish": "scotland",
    "spaniard": "spain",
    "spanish": "spain",
    "swede": "sweden",
    "swiss": "switzerland",
    "thai": "thailand",
    "turk": "turkey",
    "turkish": "turkey",
    "welsh": "wales",
}
