"""English words that show what a name is the name of. Names in other languages are compared without this help."""

from sameas.text import common_names
from sameas.text import english_vocabulary as vocabulary


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


TITLES = vocabulary.TITLES - _words(
    "cardinal chief empress emperor executive general justice king pope prince princess principal queen singer sultan"
)
"""Less those that begin other names: General Motors, King Street."""

LEGAL_FORMS = vocabulary.LEGAL_FORMS | _words("incorporated company lp spa ab oy pty fc and")

ORGANISATION_WORDS = _words(
    """academy administration agency airlines airways alliance army assembly associates association authority bank
    board brothers bureau capital center centre chamber church clinic club coalition college commission committee
    communications conference congress corps council court daily department electric energy enterprises exchange farms
    federation financial force forces foundation front fund gazette group herald holdings hospital hotel industries
    institute insurance international investments journal laboratories labs league library logistics management media
    ministry motors movement museum network news office orchestra organisation organization parliament partners party
    pharmaceuticals police post press products radio railway records resources robotics school securities service
    services society software solutions studios systems team technologies technology television theatre theater times
    tribune trust union united university ventures works"""
)

PLACE_WORDS = _words(
    """avenue bay beach boulevard bridge canal cape city county creek district falls fort gulf harbor harbour heights
    island islands lake los mount mountain mountains mt ocean parish port province region republic river road saint
    san santa sea springs square st state station strait street town township valley village"""
)

JOINING_WORDS = _words("of for the de du des la del der di da van von al el bin")

GENERIC_WORDS = (
    ORGANISATION_WORDS
    | JOINING_WORDS
    | _words(
        """affairs agriculture air central city civil commerce communist community conservative county criminal defence
        defense democratic development east economic education election electoral environment federal finance fire first
        foreign general government green health high home house industry information intelligence interior investigation
        justice labor labour liberal medical national new north people planning public regional republican reserve royal
        security senate social socialist south state stock supreme trade transport transportation water west workers
        world"""
    )
)

COMMON_SURNAMES = _words(
    """adams allen baker bell campbell carter clark collins cook davies diaz edwards evans gomez green hall harris
    hernandez hill hughes jackson kelly king lewis mitchell moore morgan morris murphy nelson parker phillips roberts
    robinson rossi scott stewart thompson turner walker ward watson white wood wright young"""
).union(common_names.COMMON_SURNAMES, common_names.COMMONEST_SURNAMES)
