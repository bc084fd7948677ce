"""The English words that stand beside names, and telling a name from a word that has a capital anyway."""

from functools import lru_cache

from sameas.text.english import CALENDAR_WORDS, COMMON_WORDS
from sameas.text.lexicon import lexicon


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


TITLES = _words(
    """actor actress adm admiral adviser advisor ambassador analyst archbishop attorney aunt author bishop brig capt
    captain cardinal ceo cfo chair chairman chairperson chairwoman chancellor chief cllr cmdr coach col colonel
    commander commissioner congressman congresswoman constable coordinator coroner councillor councilman councilor
    councilwoman cpl cto dame dear deputy det detective director doctor dr editor emperor empress engineer executive
    father founder frau gen general gov governor herr imam inspector judge justice king lady leader lieutenant lord lt
    madam madame maj manager marshal mayor minister miss mlle mme monsieur mp mr mrs ms mx officer pastor pm pope
    premier pres president prince princess principal prof professor prosecutor pvt queen rabbi rep representative reps
    rev reverend secretary sen senator sens sergeant sgt sheikh sheriff singer sir sister speaker spokesman spokesperson
    spokeswoman sr sra sultan superintendent supervisor treasurer trooper uncle"""
)
"""They stand before a person's name and are no part of it."""

HEADS = _words(
    """academy act administration agency airlines airport airways alliance arena army assembly association authority ave
    avenue award bank bay beach blvd board boulevard bridge building bureau canal castle cathedral center centre chamber
    championship church clinic club college commission committee company conference congress council county court creek
    cup department district drive embassy exchange federation festival force forest foundation front fund gallery games
    gazette government group gulf hall harbor harbour herald highway hospital hotel house institute island islands isle
    journal kingdom lake lane league library ministry mountain mountains movement museum navy network news office
    organisation organization palace parish park parliament party police post prize province railway rd republic river
    road school sea senate service society square st stadium station street theater theatre times tower township treaty
    tribune trust union university valley war"""
)
"""They say what kind of thing a name is of, so the "New York Times" is not New York."""

LEGAL_FORMS = _words("ag bv co corp corporation gmbh inc limited llc llp ltd nv plc sa")

OPENERS = _words(
    """big black blue cape central east federal first fort general golden good grand great green high holy international
    lake little long lower middle mount national new north old port real red royal saint south united upper west white
    world"""
)
"""Everyday words with which names often begin."""

REGIONS = _words(
    """central downtown eastern greater metro metropolitan northeast northeastern northern northwest northwestern
    southeast southeastern southern southwest southwestern western"""
)

PARTICLES = _words("al ben bin da das de del della den der di dos du el ibn la le ten ter van von y zu")

NOT_NAMES = _words(
    """ad aka am asap bc bce cc cd ce cet dj dna dvd edt eg est eta etc faq fw fwd fyi gdp gmt hr id ie ii iii iv jr mph
    nb ok pc pdf pdt phd pr ps pst re rna rsvp suv tv url utc vat vi vii viii vip vs"""
)
"""Abbreviations that are written with capitals."""

_LISTED = COMMON_WORDS.union(CALENDAR_WORDS, TITLES, HEADS, OPENERS, REGIONS)
_LEAST_EVERYDAY_ZIPF = 3.0


@lru_cache(1 << 16)
def is_everyday(word: str, language: str = "en") -> bool:
    """Whether a word in lower case is a frequent one of the dictionary, and not as well a usual name."""
    entry = lexicon(language).word(word)
    return word in _LISTED or (entry.is_only_ordinary and entry.zipf >= _LEAST_EVERYDAY_ZIPF and entry.given < 2)
