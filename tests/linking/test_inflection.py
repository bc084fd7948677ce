"""The sentences and their labels were written by a model."""

from pathlib import Path

import pytest

from sameas import KnowledgeBase, Linker
from sameas.text.inflection import base_forms
from sameas.text.language_detection import language_of
from sameas.text.languages import Language

FAULTS = Path(__file__).parent / "faults"


def linker_for(names):
    return Linker(KnowledgeBase.build([{"id": name, "name": name} for name in names.split(", ")]))


def links(linker, text):
    return [mention["entity"] for mention in linker.link(text)["mentions"] if mention["entity"]]


@pytest.fixture(scope="module")
def linker():
    return linker_for(
        "Kraków, Łódź, Praga, Piła, Brzękowice, Lech Wałęsa, Unia Europejska, Fryderyk Chopin, Budimex S.A., "
        "Орёл, Зюзюкино, Квантоприбор, Лев Толстой, Le Havre, Carrefour, Crédit agricole, "
        "Halle, Köln, Duesseldorf, Siemens, Deutsche Telekom AG"
    )


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de", ["db muc", "de eu", "", "sie vw", "muc kol", "sie vw", "sie", "muc sie"]),
        ("ru", ["msk ru", "msk gaz", "spb msk", "push tula", "sber nn"]),
        # The second sentence needs to know that Santander is a bank there.
        ("es", ["rm mad", None, "tel eeuu", "tel", "mad leon sanc", ""]),
    ],
)
def test_the_names_of_a_small_kb_are_found_in_its_language(language, expected):
    linker = Linker(KnowledgeBase.build(FAULTS / f"{language}_kb.csv"))
    texts = (FAULTS / f"{language}.csv").read_text(encoding="utf-8").splitlines()[1:]
    for text, ids in zip(texts, expected, strict=True):
        assert ids is None or links(linker, text) == ids.split(), text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pociąg z Łodzi do Krakowa stoi w Pradze.", ["Łódź", "Kraków", "Praga"]),
        ("Rozmowa z Lechem Wałęsą o Unii Europejskiej jest w radiu.", ["Lech Wałęsa", "Unia Europejska"]),
        ("Koncert Chopina odbył się w Brzękowicach.", ["Fryderyk Chopin", "Brzękowice"]),
        ("Akcje Budimexu wzrosły.", ["Budimex S.A."]),
        ("Романы Льва Толстого читают в Орле и в Зюзюкине.", ["Лев Толстой", "Орёл", "Зюзюкино"]),
        ("Он работает с директором Квантоприбора в банке.", ["Квантоприбор"]),
        ("Kölns Bürgermeister ist in Düsseldorf.", ["Köln", "Duesseldorf"]),
        ("Der Chef der Deutschen Telekom ist da.", ["Deutsche Telekom AG"]),
        ("Heute meldet Siemens Verluste.", ["Siemens"]),
        ("Il est né au Havre et travaille chez Carrefour.", ["Le Havre", "Carrefour"]),
    ],
)
def test_inflected_and_respelt_names_link(linker, text, expected):
    assert links(linker, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Płynęli w łodzi przez jezioro, a piła leżała na dnie.",
        "Spotkał się z Lechem Nowakiem w domu.",
        "В небе не видно орла.",
        "Die Hallen sind leer.",
        "Ce port est un havre de paix, après le carrefour.",
    ],
)
def test_ordinary_words_and_strangers_do_not(linker, text):
    assert links(linker, text) == []


def test_a_womans_surname_is_no_form_of_a_mans():
    forms = base_forms("Ивановой", Language("ru"))
    assert "иванова" in forms and "иванов" not in forms


def test_a_given_span_is_uninflected_and_keeps_its_own_text(linker):
    (mention,) = linker.link("Byliśmy w Pradze.", spans=[(10, 16)])["mentions"]
    assert (mention["text"], mention["entity"]) == ("Pradze", "Praga")


def test_terms_inflect_in_lower_case():
    linker = linker_for("Сахарный диабет, Грипп, Бронхиальная астма")
    assert links(linker, "Пациент с сахарным диабетом заболел гриппом.") == ["Сахарный диабет", "Грипп"]
    trades = linker_for("Plomberie, Comptabilité, Menuiserie")
    assert links(trades, "Il a une formation dans la plomberie.") == ["Plomberie"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Gestern kaufte Siemens Aktien.", "de"),
        ("Ayer Telefónica anunció despidos.", "es"),
        ("Wracam do Warszawy.", "pl"),
        ("Акции Сбербанка выросли", "ru"),
        ("Obama met Xi Jinping.", "en"),
        ("Vitória da Conquista, Bahia", "en"),
        ("pls fix, wont conect", "en"),
        ("Hallitus kokoontui eilen Helsingissä.", "en"),
        ("", "en"),
    ],
)
def test_a_short_texts_language_is_told_by_its_words(text, code):
    assert language_of(text).code == code
