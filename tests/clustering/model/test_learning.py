import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import minimize

from benchmarks.clustering.people import people
from sameas import Clusterer, SameasError
from sameas.clustering.comparisons.levels import Sense
from sameas.clustering.model.file import model_as_json, model_from_json
from sameas.clustering.model.prior import Prior, all_tags, built_in
from sameas.clustering.model.regression import logistic_regression, signed_regression
from sameas.clustering.model.weights import senses
from sameas.evaluation.clusters import b_cubed
from tests.clustering.tables import groups, merged, strangers, table, with_ids


def saved(result, path):
    result.save_model(path)
    return json.loads(path.read_text())


def test_logistic_regression_finds_the_minimum():
    generator = np.random.default_rng(0)
    features, centre, counts = generator.normal(size=(200, 4)), np.array([3.0, 0, -3, 1]), generator.random(200)
    targets = features[:, 1] + generator.normal(size=200) > 0

    def loss(weights):
        margins = np.where(targets, 1, -1) * (features @ weights)
        return counts @ np.log1p(np.exp(-margins)) + np.sum((weights - centre) ** 2)

    found = logistic_regression(features, targets, centre, np.full(4, 2.0), counts)
    assert found == pytest.approx(minimize(loss, centre).x, abs=1e-3)


def test_a_weight_against_its_sign_is_held_at_zero():
    features = np.random.default_rng(0).normal(size=(300, 3))
    targets, zeros, ones = features.sum(axis=1) > 0, np.zeros(3), np.ones(3)
    found = signed_regression(features, targets, zeros, ones, np.ones(300), signs=np.array([1, -1, 0]))
    assert found[1] == 0
    assert found[::2] == pytest.approx(logistic_regression(features[:, ::2], targets, zeros[1:], ones[1:]), abs=1e-3)


def test_copies_of_a_column_share_its_weight(tmp_path):
    data = people(4_000)[0].select(["first", "last", "born", "town"])

    def weight_of_birth(columns):
        fields = saved(Clusterer().run(columns), tmp_path / "model.json")["fields"]
        return sum(
            field["weights"]["same"] - field["weights"]["different"]
            for field in fields
            if field["comparison"] == "dates"
        )

    tripled = data.append_column("b2", data["born"]).append_column("b3", data["born"])
    assert weight_of_birth(tripled) == pytest.approx(weight_of_birth(data), rel=0.35)


def test_meaningless_headers_work():
    data, person = people(1_000)
    assert b_cubed(person, Clusterer().run(data.rename_columns(list("abcdefgh"))).clusters).f1 > 0.995


def conflicts_of(model):
    return [
        model.weights[at, : len(senses(each))][senses(each) == Sense.CONFLICTS]
        for at, each in enumerate(model.comparisons)
    ]


@pytest.mark.parametrize("copies", [0, 6])
def test_disagreement_never_counts_for_a_match(copies, households):
    """Here the most alike rows always differ in sex, and with labels those are even said to be the matches."""
    data, home = households
    data = data.append_column("sex", pa.array(["f"] * 400 + ["m"] * 400))
    crowd = pa.concat_tables(
        [data, *(data.set_column(1, "first", data["last"].take(home // (n + 2))) for n in range(copies))]
    )
    trained = Clusterer().fit(data, pa.table({"id": data["id"], "cluster": home}))
    for result in (Clusterer().run(crowd.drop_columns(["id"])), trained.run(data)):
        assert np.concatenate(conflicts_of(result.found.fitted.model)).max() <= 0


def test_disagreement_among_the_networks_lowers_confidence_and_changes_no_decision():
    data, built = people(600)[0].select(["first", "last", "town"]), built_in()

    def run(spread):
        clusterer, network = Clusterer(), built.second[0]
        shifted = [network | {"offset bias": network["offset bias"] + shift} for shift in (-spread, spread)]
        clusterer.options = replace(clusterer.options, prior=replace(built, second=shifted))
        return clusterer.run(data)

    agreed, divided = run(0), run(1)
    assert divided.found.fitted.model.weights == pytest.approx(agreed.found.fitted.model.weights / 2.13, abs=0.02)
    assert divided.confidence.mean() < agreed.confidence.mean()


def test_a_prior_can_be_fitted_saved_and_used(tmp_path):
    pytest.importorskip("optax")
    from benchmarks.clustering.tables.examples import generated
    from benchmarks.clustering.tables.lessons import lesson
    from benchmarks.clustering.tables.networks import fit_network

    empty, (data, person) = Prior(all_tags(), [], []), people(500)
    lessons = [lesson(records, empty) for records in generated("customers", 12, "a test") if len(records.gold) < 2_000]
    network = fit_network(list(filter(None, lessons)), 150, 0)
    replace(empty, first=[network], second=[network]).save(tmp_path / "prior.npz")
    clusterer = Clusterer()
    clusterer.options = replace(clusterer.options, prior=Prior.load(tmp_path / "prior.npz"))
    assert b_cubed(person, clusterer.run(data).clusters).f1 > 0.97


def test_strictness_trades_precision_against_recall():
    data, person = people(4_000)
    loose, strict = (
        b_cubed(person, Clusterer(strictness=x).run(data.select(["first", "last", "town"])).clusters) for x in (-3, 3)
    )
    assert strict.precision > loose.precision
    assert strict.recall < loose.recall


def test_look_alikes_are_not_learnt_as_duplicates():
    """Households share a surname, an address and a phone, and are the most alike rows of this table."""
    heads, others = strangers(600), strangers(300, seed=1)
    members = heads.slice(0, 300)
    for name in ("first", "born", "email", "phone"):
        members = members.set_column(members.column_names.index(name), name, others[name])
    assert len(merged(pa.concat_tables([heads, members]))) < 15


@pytest.mark.parametrize(
    "columns", [["first", "last", "born", "street", "town"], ["first", "last", "street", "postcode", "phone", "email"]]
)
def test_a_household_is_not_one_person_even_among_duplicates(columns):
    data, person = people(3_000)
    heads = np.unique(person, return_index=True)[1][:200]
    members, others = data.take(heads), strangers(200, seed=1)
    for name in ("first", "born", "email"):
        members = members.set_column(members.column_names.index(name), name, others[name])
    clusters = Clusterer().run(pa.concat_tables([data, members]).select(columns)).clusters
    assert np.mean(clusters[len(data) :] == clusters[heads]) < 0.1
    assert b_cubed(person, clusters[: len(data)]).f1 > 0.99


def test_a_mailing_list_keeps_spouses_apart_and_knows_nicknames():
    lines = [
        "William Ashby|4 Fen Road|Ely",
        "Bill Ashby|4 Fen Rd|Ely",
        "Susan Ashby|4 Fen Road|Ely",
        "Omar Haddad|9 Cliff St|Hove",
    ]
    assert merged(table("name|address|town", *lines)) == [[0, 1]]


def test_a_date_that_is_new_in_every_row_hides_no_duplicates():
    data, person = people(3_000)
    seen = data.append_column("seen", strangers(3_000, seed=2)["born"])
    assert b_cubed(person, Clusterer().run(seen).clusters).f1 > 0.99


def test_a_saved_model_gives_the_same_result(tmp_path):
    data = people(1_000)[0].select(["first", "last", "town"])
    learnt = Clusterer().run(data)
    learnt.save_model(tmp_path / "model.json")
    assert Clusterer(tmp_path / "model.json").run(data).table == learnt.table


@pytest.fixture
def edited(tmp_path):
    data = table("name|town", "Ana Reyes|Leeds", "Ana Reyes|York", "Bo Lindgren|Hull", "Bo Lindgren|Hull ")
    path = tmp_path / "model.json"

    def run(edit):
        model = saved(Clusterer().run(data), path)
        del model["checksum"]
        edit(model)
        path.write_text(json.dumps(model))
        return Clusterer(path).run(data)

    return run


def test_an_edited_model_is_obeyed(edited):
    assert groups(edited(lambda model: model["fields"][1].update(kind="ignored")).clusters) == [[0, 1], [2, 3]]
    limited = edited(lambda model: model.update(prior=50, rules=[{"when": {"town": ["different"]}, "at_most": -9}]))
    assert groups(limited.clusters) == [[0], [1], [2, 3]]


def test_a_broad_level_stands_for_its_finer_cases(edited):
    def broadly(model):
        model["fields"][0]["weights"] = {"nearly the same": 2, "abbreviated": 1, "different": -4}

    model = edited(broadly).found.fitted.model
    weights = dict(zip((level.name for level in model.comparisons[0].levels), model.weights[0], strict=False))
    assert [weights[name] for name in ("the same words", "abbreviated", "another usual value", "same")] == [2, 1, -4, 0]


def test_a_model_that_compared_websites_as_spellings_still_opens():
    weights = {"same": 4, "one leaves a little out": 2, "close in a series": 0.4, "half alike": 0.1, "different": -1}
    field = {"columns": ["site"], "kind": "website", "comparison": "spellings", "weights": weights}
    rule = {"when": {"site": ["the next number", "different"]}, "at_most": -9}
    stored = {"format": "sameas cluster model", "version": 2, "prior": 0, "fields": [field], "rules": [rule]}
    read = model_as_json(model_from_json(stored, "model.json"))
    found = read["fields"][0]["weights"]
    assert [found[name] for name in ("same", "one leaves the page out", "another subdomain")] == [4, 2, 0.1]
    assert read["rules"][0]["when"] == {"site": ["different", "another usual value"]}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda model: model.update(version=99), "version 99"),
        (lambda model: model.update(format="other"), "not a cluster model"),
        (lambda model: model.update(prior=float("nan")), '"prior": expected a number'),
        (lambda model: model.update(whole_row=[1]), "must be 11 numbers"),
        (lambda model: model["fields"][0].update(kind="human"), "field 1: the kind 'human'"),
        (lambda model: model.update(rules=[{"when": {"city": ["same"]}, "at_most": 0}]), "rule 1.*'city' is unknown"),
        (lambda model: model.update(rules=[{"when": {"town": ["equal"]}, "at_most": 0}]), "'equal' is unknown"),
        (lambda model: model["fields"][1]["weights"].update(equal=1), "field 2.*'equal' is unknown"),
        (lambda model: model.update(rules=[]) or model["fields"][1].update(columns=["city"]), "no column 'city'"),
    ],
)
def test_a_badly_edited_model_is_refused(edited, edit, message):
    with pytest.raises(SameasError, match=message):
        edited(edit)


@pytest.fixture(scope="module")
def households():
    """Labels can teach another meaning of "the same": here, rows that share a home."""
    heads, others = strangers(400), strangers(400, seed=1)
    for name in ("street", "town", "postcode"):
        others = others.set_column(others.column_names.index(name), name, heads[name])
    return with_ids(pa.concat_tables([heads, others])), np.tile(np.arange(400), 2)


def test_training_from_partial_clusters(households):
    data, home = households
    known = np.flatnonzero(home < 100)
    trained = Clusterer().fit(data, pa.table({"id": data["id"].take(known), "cluster": home[known]}))
    assert b_cubed(home, Clusterer().run(data).clusters).f1 < 0.7
    assert b_cubed(home, trained.run(data).clusters).f1 > 0.98


def test_training_from_pairs(households):
    data, home = households
    pairs = [f"r{row}|r{row + 400}|yes" for row in range(50)] + [f"r{row}|r{row + 1}|no" for row in range(50)]
    assert b_cubed(home, Clusterer().fit(data, table("left|right|match", *pairs)).run(data).clusters).f1 > 0.95


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (table("id|cluster", "r1|a", "nobody|a"), "data row 2: no row .* 'nobody'"),
        (table("id|cluster", "r1|a", "r1|b"), "already in another cluster"),
        (table("id|cluster", "r1|"), "nothing to learn"),
        (table("left|right|match", "r1|r2|perhaps"), "yes or no"),
        (table("left|right|match", "r1|r2|yes", "r2|r1|no"), "the opposite"),
        (table("row|group", "r1|a"), "need the columns"),
    ],
)
def test_bad_labels_are_refused(households, labels, message):
    with pytest.raises(SameasError, match=message):
        Clusterer().fit(households[0], labels)
