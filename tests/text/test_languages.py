import pytest

from sameas import Linker
from sameas.clustering.domains.records.encoding.vocabulary import FIRST_COLOUR, FIRST_NAME, FIRST_VARIANT
from sameas.text import languages
from sameas.text.language_detection import language_of
from sameas.text.languages import ENGLISH, Language
from sameas.text.lexicon import lexicon

GERMAN = "Die Rede ist von Kanzlerin Tova Brandt und nicht von der Firma."


def test_a_list_takes_in_others_and_leaves_words_out():
    assert ENGLISH.only_titles < ENGLISH.titles and "king" in ENGLISH.titles - ENGLISH.only_titles
    assert ENGLISH.function < ENGLISH.common < ENGLISH.everyday


def test_a_list_that_no_file_has_is_an_error():
    with pytest.raises(AttributeError, match="no list of words called titels"):
        _ = ENGLISH.titels


def test_the_words_of_all_languages_are_pooled_for_tables():
    assert {"red", "rot", "rouge"} <= set(languages.phrases("colours")["red"])
    assert languages.meanings("months")["fevrier"] == "2" and "n a" in languages.missing_values()
    assert {languages.number_words()[word] for word in ("two", "second", "2nd", "ii", "2")} == {2}


def test_every_list_fits_its_range_of_meanings():
    assert max(languages.number_words().values()) < FIRST_VARIANT
    assert len(languages.phrases("sizes")) <= FIRST_COLOUR - FIRST_VARIANT
    assert len(languages.phrases("colours")) <= FIRST_NAME - FIRST_COLOUR
    assert len(languages.phrases("units")) < 63  # a bit each


def test_a_texts_language_says_whether_nouns_have_capitals():
    assert language_of(GERMAN).capitalises_nouns and not language_of("It is the end of it.").capitalises_nouns


def test_a_languages_own_words_add_to_the_english_ones(monkeypatch):
    def names():
        return [mention["text"] for mention in Linker().link("They thanked Magistra Quenby for it.")["mentions"]]

    assert names() == ["Magistra Quenby"]
    monkeypatch.setattr(languages, "_file", {"en": languages._file("en"), "xx": {"words": {"titles": "magistra"}}}.get)
    monkeypatch.setattr("sameas.linking.mentions.capitals.language_of", lambda text: Language("xx"))
    english = lexicon()
    monkeypatch.setattr("sameas.text.lexicon._lexicon", lambda code: english)
    assert Language("xx").titles == ENGLISH.titles | {"magistra"}
    assert names() == ["Quenby"]
