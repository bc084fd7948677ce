import numpy as np
import pytest

from sameas import KnowledgeBase, Linker, SameasError, evaluate
from sameas.formats.corpora.reading import read_documents
from sameas.linking.coherence.scoring import StarModel
from sameas.linking.feature_sets import FEATURE_SETS, RICH
from sameas.linking.model.weights import built_in
from sameas.linking.training.boosting import as_arrays
from sameas.linking.training.folds import topic_folds
from sameas.linking.training.hinge import loss_and_gradient
from sameas.linking.training.shrinkage import is_gain
from sameas.linking.training.trainer import Trainer
from tests.linking.conftest import marked


def scores(linker, documents):
    return evaluate(documents, list(linker.link_all(documents)))


def test_training_learns_context_that_carries_over_to_unseen_entities(league, trained):
    assert scores(Linker(league.kb), league.unseen)["in_kb_accuracy"] < 0.85
    after = scores(trained, league.unseen)
    assert after["overall_accuracy"] == 1 and after["calibration_error"] < 0.05


def test_training_teaches_aliases(league, trained):
    text = "The Owls won."
    assert [mention["entity"] for mention in trained.link(text)["mentions"]] == ["Alton club"]
    assert Linker(league.kb).link(text, [(0, 8)])["mentions"][0]["entity"] is None


def test_the_papers_model_learns_from_edges(league):
    linker = Linker.train(league.training, league.kb, dev=league.unseen, features="paper")
    about_strikers = [document for document in league.unseen if "Ivo" in document["text"]]
    assert scores(linker, about_strikers)["in_kb_accuracy"] == 1
    assert scores(Linker(league.kb, linker.pipeline.model, coherence="none"), about_strikers)["in_kb_accuracy"] == 0.5


def test_a_saved_boosted_model_answers_as_before(league, tmp_path):
    pytest.importorskip("lightgbm")
    linker = Linker.train(league.documents(league.entities["id"].to_pylist()[:24], 400), league.kb, scorer="boosted")
    linker.save(tmp_path / "model")
    assert linker.pipeline.model.trees is not None and scores(linker, league.unseen)["in_kb_accuracy"] == 1
    assert list(Linker(league.kb, tmp_path / "model").link_all(league.unseen)) == list(linker.link_all(league.unseen))


def test_our_trees_predict_as_lightgbm_does():
    lightgbm = pytest.importorskip("lightgbm")
    rows = np.random.default_rng(0).normal(size=(500, 4)).round(1).astype(np.float32)
    data = lightgbm.Dataset(rows, rows[:, 0] * rows[:, 1])
    booster = lightgbm.train({"verbose": -1, "use_missing": False, "num_threads": 1}, data, 20)
    assert as_arrays(booster.dump_model()).scores(rows) == pytest.approx(booster.predict(rows))


def test_the_model_depends_on_no_order_of_documents_and_no_thread_count(league, trained, tmp_path):
    trained.save(tmp_path / "a")
    Linker.train(league.training[::-1], league.kb, threads=2).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("features", FEATURE_SETS)
@pytest.mark.parametrize("fix_labelled", [False, True])
def test_weight_gradients_match_finite_differences(mercury, examples, features, fix_labelled):
    documents = list(read_documents(examples / "mercury" / "labelled.jsonl"))
    for document in documents:
        if len(document["mentions"]) > 2:
            del document["mentions"][1]["entity"]
    random, compared = np.random.default_rng(1), 0
    for case in Trainer(mercury, FEATURE_SETS[features], 0, 1).prepare(documents, None).cases[:10]:
        cut = case.shortlist.local_features.shape[1]
        weights = random.normal(0, 0.3, cut + case.shortlist.edge_features.shape[1])

        def at(values, case=case, cut=cut):
            return loss_and_gradient(StarModel(values[:cut], values[cut:], 1, 2.0), case, fix_labelled)

        numeric = [(at(weights + step)[0] - at(weights - step)[0]) / 2e-6 for step in np.eye(len(weights)) * 1e-6]
        assert at(weights)[1] == pytest.approx(numeric, abs=1e-4)
        compared += at(weights)[1][cut:].any()
    assert compared >= 2


def test_no_training_case_has_seen_its_own_labels(league):
    lone = {"text": "Zyx won.", "mentions": [{"start": 0, "end": 3, "entity": "Halby club"}]}
    cases = Trainer(league.kb, RICH, 0, 1).prepare([*league.training, lone], None).cases
    assert [len(case.shortlist.log_p) for case in cases if case.labelled.passage.text == lone["text"]] == [0, 0]


def test_documents_on_one_topic_are_held_out_together():
    folds = topic_folds([{0, 1 + document % 20} for document in range(100)], np.random.default_rng(0))
    assert (folds.reshape(5, 20) == folds[:20]).all() and np.bincount(folds).tolist() == [20] * 5


def test_settings_are_chosen_by_held_out_loss(trained):
    trials, attention = trained.pipeline.model.training["trials"], trained.pipeline.model.attention
    assert len({trial["k"] for trial in trials}) > 4 and len({trial["beta"] for trial in trials}) == 4
    best = min(trials, key=lambda trial: trial["loss"])
    assert (attention.k, attention.beta) == (best["k"], best["beta"])


def test_a_model_works_with_a_kb_that_lacks_things_and_says_so(league, trained, caplog):
    smaller = KnowledgeBase.build(league.entities.take([23, 47]).drop_columns("age"))
    linked = Linker(smaller, trained.pipeline.model).link("Halwick beat The Owls 2-0.")
    assert linked["mentions"][0]["entity"] == "Halwick club"
    assert "The KB lacks 45 of the 45 entities" in caplog.text and "column 'age', links" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda documents: documents[:3], "at least 5 labelled documents"),
        (lambda documents: [{"text": d["text"]} for d in documents], "no mention has the id"),
        (
            lambda documents: [d | {"mentions": [d["mentions"][0] | {"entity": "Q1"}]} for d in documents],
            "not ids in the KB",
        ),
    ],
)
def test_unusable_labels_are_explained(league, change, message):
    with pytest.raises(SameasError, match=message):
        Linker.train(change(league.training), league.kb)


def test_accuracy_on_real_development_data(shared_data):
    folder = shared_data / "linking" / "diseases"
    kb, dev = KnowledgeBase.build(folder / "kb"), list(read_documents(folder / "dev.jsonl.gz"))
    assert scores(Linker(kb, nil_threshold=1), dev)["in_kb_accuracy"] > 0.78
    assert scores(Linker.train(folder / "train.jsonl.gz", kb), dev)["in_kb_accuracy"] > 0.86


def test_a_few_labels_that_teach_no_ranking_keep_the_built_in_weights_and_add_their_names():
    towns = ["Oslo", "Lima", "Quito", "Accra", "Hanoi", "Nairobi"]
    kb = KnowledgeBase()
    documents = [marked(f"Rain fell in [{town}|{kb.lookup(town)[0]['id']}].") for town in towns]
    linker = Linker.train([*documents, marked("We love [Auld Reekie|2650225].")], kb)
    assert (
        not linker.pipeline.model.training["beats_built_in"]
        and "built-in" in linker.pipeline.model.training["held_out_accuracy"]
    )
    assert linker.pipeline.model.attention == built_in().attention
    assert [mention["name"] for mention in linker.link("They moved to Auld Reekie.")["mentions"]] == ["Edinburgh"]


def test_a_few_labels_that_agree_outweigh_the_built_in_weights():
    frames = ["Rain fell in {}.", "We drove to {}.", "{} has a new mayor.", "A fair opens in {}."]
    documents = [marked(f"{frame.format('[Paris|4717560]')} Day {day}.") for frame in frames for day in range(3)]
    assert Linker.train(documents).link("Snow fell in Paris.")["mentions"][0]["entity"] == "4717560"


def test_a_name_that_is_labelled_nil_becomes_nil(linker_of):
    untrained = linker_of("Johnson & Johnson", "Acme Foods Ltd")
    documents = [marked(f"[Johnson|] wrote to [Acme|Acme Foods Ltd] on day {day}.") for day in range(10)]
    trained = Linker.train(documents, untrained.kb)
    answers = [linker.link("Shares of Johnson and Acme fell.")["mentions"] for linker in (untrained, trained)]
    assert [[bool(mention["entity"]) for mention in found] for found in answers] == [[True, True], [False, True]]


def test_a_gain_must_be_spread_over_the_documents():
    assert is_gain([1] * 6, [0] * 6) and not is_gain([40, 1, 1], [0, 1, 1]) and not is_gain([1, 1], [1, 1])
