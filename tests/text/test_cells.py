import pytest

from sameas.text.cells import fold_cells


@pytest.mark.parametrize("forms", ["渡邊 渡辺 渡边", "廣告 広告 广告", "張偉 张伟", "ＡＢＣ１２ abc12"])
def test_the_forms_of_a_character_fold_to_one(forms):
    assert len(set(fold_cells(forms.split()))) == 1


@pytest.mark.parametrize("names", ["王芸 王艺", "李乾 李干", "山田 山本"])
def test_characters_that_are_both_in_use_stay_apart(names):
    assert len(set(fold_cells(names.split()))) == 2


def test_signs_between_words_or_before_numbers_are_only_punctuation():
    cells = ["Black+Decker", "A + B", "+44 20", "Apt# 5", "#12"]
    assert fold_cells(cells) == ["black decker", "a b", "44 20", "apt 5", "12"]
