import copy
import random

import pytest

from sameas import KnowledgeBase, SameasError, cluster_nil
from sameas.nil.clusters import by_sampler

SURGEON = [
    "The surgeon [{}] treated heart patients at the [hospital=h].",
    "Heart patients thanked [{}], a surgeon on the cardiac ward.",
    "[{}] said the [hospital=h] needs a new cardiac ward.",
]
STRIKER = [
    "The striker [{}] scored two goals for [Rovers=r].",
    "[Rovers=r] won the match after a goal by [{}].",
    "[{}], the injured striker, will miss the match.",
]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["[Ngozi Okafor] leads the heart clinic.", "[Dr. Okafor] opened the clinic."], "a a"),
        (["[Ngozi Okafor] was promoted.", "We met Dr. [Okafor] there."], "a a"),
        (["[Ngozi Okafor] sang.", "[NGOZI OKAFOR'S] garden", "[Okafor, Ngozi] voted."], "a a a"),
        (["[Ngozi Okafor] runs the clinic.", "[Chidi Okafor] runs the clinic."], "a b"),
        (["[William Trask] farms barley.", "[Bill Trask] sells barley.", "[W. J. Trask] grew barley."], "a a a"),
        (["[Mario Vellani] paints murals.", "[Maria Vellani] paints murals."], "a b"),
        (["[Ines Wojciechowski] breeds terriers.", "[Ines Wojciechowsky] shows terriers."], "a a"),
        (["[John Smith], a plumber, fixed boiler pipes.", "[John Smith], a poet, read love sonnets."], "a b"),
        (["[Zoë Lindqvist] rows.", "[Zoe Lindqvist] rows."], "a a"),
        (["[Brightwater Ferries Ltd] sails at night.", "Fares on [the Brightwater Ferries] rose."], "a a"),
        (["[Brightwater Ferries] cut its crossing.", "[Brightwater] raised crossing fares."], "a a"),
        (["[Harbour Pilots Guild] went on strike.", "The [HPG] ended its strike."], "a a"),
        (["[Portugal] voted.", "A [Portuguese] trawler sank.", "[Spain] voted."], "a a b"),
        (["He lives in [Salem], Oregon.", "He lives in [Salem], Ohio.", "Rain in [Salem], Oregon."], "a b a"),
        (["[Vega:PER] resigned.", "Shares in [Vega:ORG] fell."], "a b"),
        (["[Mr. Okafor] runs the clinic.", "Mrs. [Okafor] runs the clinic.", "Mr [Okafor] left the clinic."], "a b a"),
        (["Mr. [Okafor] met Mrs. [Okafor], and [Mrs. Okafor] left."], "abb"),
        (["[Ngozi Okafor] won. Mrs. [Okafor] thanked Mr. [Okafor]."], "aab"),
        (["Mrs. [Ngozi Okafor] thanked Mr. [Okafor]. Mrs. [Okafor] left."], "aba"),
        (["[Terminal 4] is shut.", "[Terminal 5] is shut."], "a b"),
        (["[山田太郎]は医師です。", "[山田太郎]は医師だった。", "[鈴木花子]は医師です。"], "a a b"),
        (["[?!] and [ ]", "[?!]", "[\ud800]"], "ab a c"),
    ],
)
def test_names_across_documents(groups, texts, expected):
    assert groups(*texts) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[Ngozi Okafor] spoke. [Okafor] left, and [Ngozi] slept.", "aaa"),
        ("[Ada Trask] won. [Trask] smiled. [Ben Trask] lost. [Trask] wept.", "aabb"),
        ("The [Harbour Pilots Guild] ([HPG]) met. The [HPG] voted.", "aaa"),
        ("[Hans van Liemt] spoke. [Van Liemt] left.", "aa"),
    ],
)
def test_short_names_follow_their_own_document(groups, text, expected):
    assert groups(text) == expected


def test_a_full_name_counts_though_only_the_surname_is_marked(groups):
    texts = ["Ada Trask won the vote, and [Trask] spoke.", "Ben Trask won the vote, and [Trask] spoke."]
    assert groups(*texts, "We heard [Ada Trask].") == "a b a"


@pytest.mark.parametrize("name", ["John Smith", "Ngozi Okafor"])
def test_two_people_of_one_name_are_split(groups, name):
    texts = [text.format(name) for text in SURGEON + STRIKER]
    assert groups(*texts) == "a a a b b b"
    assert groups(*texts, rule="string") == "a a a a a a"


def test_a_shared_surname_goes_by_context_and_bridges_nobody(groups):
    texts = [SURGEON[0].format("Ngozi Okafor"), STRIKER[0].format("Chidi Okafor")]
    assert groups(*texts, SURGEON[1].format("Dr. Okafor"), STRIKER[1].format("Okafor")) == "a b a b"


def test_the_string_rule_joins_only_what_is_typed_alike(groups):
    assert groups("[Ada Trask], [Trask]", "[Ada Trask] and [ADA TRASK]", rule="string") == "ab ac"


def test_a_doubtful_mention_is_less_confident(linked):
    texts = [text.format("Ngozi Okafor") for text in SURGEON] + ["[Okafor] is a surgeon who keeps bees and goats."]
    *sure, doubtful = (one["mentions"] for one in cluster_nil(linked(*texts)).documents)
    assert doubtful[0]["cluster_confidence"] < sure[0][0]["cluster_confidence"] <= 1


def _nil(result, key="cluster"):
    return [[one[key] for one in document["mentions"] if one["entity"] is None] for document in result.documents]


def test_a_common_name_is_one_cluster_however_many_documents_have_it(linked):
    texts = [f"[Brightwater Ferries] {'sailed tonight' if n % 2 else 'raised fares'} word{n}" for n in range(1500)]
    assert len({ids[0] for ids in _nil(cluster_nil(linked(*texts)))}) == 1


def test_order_threads_and_gold_clusters_change_nothing(linked):
    names = ["John Smith", "J. Smith", "Smith", "Jane Smith"]
    documents = linked(*(text.format(name) for text in SURGEON + STRIKER for name in names))
    before = copy.deepcopy(documents)

    def partition(result):
        clusters = {}
        for document, (id,) in zip(result.documents, _nil(result), strict=True):
            clusters.setdefault(id, set()).add(document["text"])
        return set(map(frozenset, clusters.values()))

    first = cluster_nil(documents, threads=1)
    assert documents == before
    assert cluster_nil(documents, threads=2).documents == first.documents
    assert list(by_sampler(iter(first.documents), ())) == first.documents
    random.Random(0).shuffle(documents)
    for document in documents:
        document["mentions"] = [one | {"cluster": "gold"} for one in document["mentions"]]
    assert partition(cluster_nil(documents)) == partition(first)


def test_ids_survive_further_documents_and_avoid_those_of_the_kb(linked):
    texts = ["[Dr. Okafor] opened the heart clinic.", "[Ada Trask] sang."]
    first = _nil(cluster_nil(linked(*texts)))
    later = cluster_nil(linked(*texts, "[Ngozi Okafor] leads the heart clinic."))
    assert _nil(later) == [*first, first[0]]
    assert _nil(later, "cluster_name")[0] == ["Ngozi Okafor"]
    assert _nil(cluster_nil(linked("Another [Ada Trask] flew."))) != first[1:]

    kb = KnowledgeBase.build([{"id": first[1][0], "name": "Someone else"}])
    okafor, trask = _nil(cluster_nil(linked(*texts), kb))
    assert okafor == first[0]
    assert trask[0] not in kb


def test_nothing_to_cluster(linked):
    assert cluster_nil([]).documents == []
    result = cluster_nil(linked("", "[Lima=1]"))
    assert "cluster" not in result.documents[1]["mentions"][0]
    assert [len(table) for table in result.tables().values()] == [0, 0, 0]


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        (["Ada Trask sang."], {}, "Item 1 has not been linked"),
        ([{"text": "Ada", "mentions": [{"start": 0, "end": 3}]}], {}, "Item 1 has not been linked"),
        ({"text": "Ada", "mentions": []}, {}, "many linked documents"),
        ([], {"rule": "best"}, "no rule 'best'"),
    ],
)
def test_wrong_input_is_named(documents, options, message):
    with pytest.raises(SameasError, match=message):
        cluster_nil(documents, **options)


@pytest.mark.parametrize(
    ("names", "best"),
    [
        (["Okafor, Ngozi", "Okafor, Ngozi", "Ngozi Okafor"], "Ngozi Okafor"),
        (["Okafor, Maria"], "Maria Okafor"),
        (["Atlanta, Georgia"], "Atlanta, Georgia"),
    ],
)
def test_a_cluster_is_named_with_the_given_name_first(linked, names, best):
    documents = cluster_nil(linked(*(f"[{name}] runs the clinic." for name in names))).documents
    assert {document["mentions"][0]["cluster_name"] for document in documents} == {best}


def test_workers_give_the_same_clusters(linked, monkeypatch):
    documents = linked(
        "[Ngozi Okafor] met [Acme Ltd].", "Nothing here.", "[Okafor] left [Acme].", "[Chidi Okafor] came."
    )
    alone = cluster_nil(documents, threads=1).documents
    monkeypatch.setattr("sameas.runtime.processes.SECONDS_ALONE", 0)
    monkeypatch.setattr("sameas.nil.clusters._BATCH_CHARACTERS", 1)
    assert list(by_sampler(iter(alone), (), threads=2)) == alone
    assert len({mention["cluster"] for document in alone for mention in document["mentions"]}) > 2
