import pytest

from sameas import Clusterer, SameasError
from sameas.kb.store import meanings
from sameas.text.encoder import Encoder
from tests.clustering.tables import table, with_ids
from tests.text.encoders import SYNONYMS, write_encoder

ORGANS, TROUBLES = SYNONYMS[:5], SYNONYMS[5:9]
TERMS = [f"{organ[side]} {trouble[side]}" for side in (0, 1) for organ in ORGANS for trouble in TROUBLES]
DATA = with_ids(table("term|ward", *(f"{term}|" for term in TERMS), "|West"))


@pytest.fixture
def options(tmp_path):
    return {"semantic": True, "encoder": write_encoder(tmp_path / "synonyms"), "kind": "term=name"}


def test_meaning_counts_for_synonyms_and_against_strangers_and_is_explained(options):
    plain, semantic = Clusterer(kind="term=name").run(DATA), Clusterer(**options).run(DATA)
    for other, sign in (("r20", 1), ("r25", -1)):  # kidney failure; renal insufficiency, cardiac calculus
        before, after = plain.explain("r0", other), semantic.explain("r0", other)
        (meaning,) = [each.weight for each in after.evidence if each.about == "meaning"]
        assert sign * meaning > 0.5
        assert after.score == pytest.approx(before.score + meaning, abs=1e-4)
        assert after.score == pytest.approx(sum(each.weight for each in after.evidence), abs=1e-4)
    assert semantic.explain("r0", "r40").score == plain.explain("r0", "r40").score


@pytest.mark.parametrize("most_searched_exactly", [100, 0])
def test_synonyms_that_share_no_letters_are_neighbours(options, monkeypatch, most_searched_exactly):
    monkeypatch.setattr(meanings, "MOST_SEARCHED_EXACTLY", most_searched_exactly)
    left, right = table("term", *TERMS[20:]), table("term", *TERMS[:20])
    assert Clusterer(kind="term=name", strictness=-8).match(left, right)["match"].null_count == 20
    assert Clusterer(**options, strictness=-8).match(left, right)["match"].to_pylist() == list(range(1, 21))


def test_a_table_without_such_a_column_is_clustered_as_ever(options, caplog):
    people = table("first_name|email", "Ana|ana@example.org", "Anna|ana@example.org", "Bo|bo@example.org")
    assert Clusterer(**options | {"kind": ()}).run(people).table == Clusterer().run(people).table
    assert "--semantic changes nothing" in caplog.text


def test_an_encoder_is_loaded_only_if_asked_for(options, monkeypatch):
    monkeypatch.delattr(Encoder, "load")
    assert len(Clusterer().run(DATA).clusters) == len(DATA)
    with pytest.raises(SameasError, match="only with --semantic"):
        Clusterer(encoder=options["encoder"])


@pytest.mark.parametrize("command", ["cluster", "match"])
def test_the_commands_take_it(sameas, options, tmp_path, command):
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for file, rows in zip(files, (range(20), range(20, 40)), strict=True):
        file.write_text("id,name\n" + "".join(f"r{row},{TERMS[row]}\n" for row in rows))
    flags = ["--semantic", "--encoder", options["encoder"], "--kind", "name=name", "--explain", "r0", "r20"]
    assert "meaning" in sameas(command, *files, *flags).out
