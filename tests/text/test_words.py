import random

import pytest

from sameas.text.abbreviations import definitions
from sameas.text.languages import ENGLISH
from sameas.text.words import WORD, code, content_codes, fold, stem, stems


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("São  Paulo", "sao paulo"),
        ("Sa\u0303o-PAULO", "sao paulo"),
        ("İzmir", "izmir"),
        ("Straße", "strasse"),
        ("Łódź", "lodz"),
        ("U.S.", "us"),
        ("दिल्ली", "दिल्ली"),
        ("!!!", "!!!"),
        ("C++", "c++"),
        ("C♯ and C#.", "c# and c#"),
        ("C++11, a++b, page#top, No#1", "c++ 11 a b page top no 1"),
        ("東京タワーはTokyoの", "東 京 タワー は tokyo の"),
        ("ﾊﾟﾘ", "ハ\u309aリ"),
        ("เชียงใหม่", "เชี ย ง ให ม่"),
    ],
)
def test_folding(name, key):
    assert fold(name) == key


def test_stems_set_aside_plurals_british_spelling_and_numerals():
    assert stems(fold("Tumours of the oesophagus, type II")) == stems(fold("tumor esophagus type 2"))
    assert stems("type 2") != stems("type 3")


def test_a_text_defines_its_abbreviations():
    text = "We saw Wilson disease (WD), a low count (NB), and glucose-6-phosphate dehydrogenase (G6PD; see above)."
    found = {short: text[start:end] for short, (start, end) in definitions(text).items()}
    assert found == {"WD": "Wilson disease", "G6PD": "glucose-6-phosphate dehydrogenase"}


def test_plain_text_is_read_as_the_pattern_reads_it():
    chance = random.Random(0)
    for _ in range(3000):
        text = "".join(chance.choices(["a", "B", "The", "7", "colours", " ", " ", *".,()'#+_-"], k=5))
        words = [word.lower().replace(".", "") for word in WORD.findall(text)]
        assert fold(text) == (" ".join(words) or text.strip())
        content = [word for word in words if word not in ENGLISH.function and not word.isdigit()]
        assert content_codes(text) == [code(stem(word)) for word in content]
