import pyarrow as pa
import pytest

from sameas import KnowledgeBase, Linker
from sameas.views.entities import distinct_glosses
from sameas.views.links import for_view
from sameas.views.reasons import tie


@pytest.mark.parametrize(
    ("edge", "reason"),
    [
        ("in", "A is in B"),
        ("in (reversed) (inherited)", "B is in A"),
        ("near (reversed)", "B is near A"),
        ("borders", "A borders B"),
        ("member of", "A is member of B"),
        ("consists of", "A consists of B"),
        ("located in", "A is located in B"),
        ("played for", "A played for B"),
        ("is a", "A is a B"),
        ("has_part", "A has part B"),
        ("subClassOf", "A is a kind of B"),
        ("birthPlace (reversed)", "The birth place of B is A"),
        ("status", "The status of A is B"),
        ("both tied to {0}", "A and B are both tied to {0}"),
    ],
)
def test_an_edge_is_a_sentence(edge, reason):
    assert tie("A", edge, "B")["reason"] == reason


def test_a_name_that_no_other_helped_has_local_reasons(examples):
    linker = Linker(KnowledgeBase.build(examples / "mercury" / "kb"))

    def reasons(text, end):
        return for_view(linker.link(text, [(0, end)]), linker.kb)["mentions"][0]["reasons"]

    assert reasons("Mercury is a toxic liquid.", 7) == [
        "Its description shares “toxic”, “liquid” with the text",
        "It is one of 5 with this name",
    ]
    assert reasons("Venus", 5) == ["It is the best known of 2 with this name"]
    assert reasons("Cinnabar", 8) == ["Nothing else in the knowledge base has this name"]
    assert reasons("Zxqv", 4) == ["Nothing in the knowledge base has this name"]
    assert reasons("Mercury sang in Queen.", 7) == []


def test_namesakes_that_would_read_alike_are_told_apart():
    long = "A cordless drill with two batteries, a charger, a belt clip and a case, for wood and steel, in "
    columns = {
        "id": list("abcde"),
        "name": ["Drill", "Drill", "Lee", "Lee", "Ada"],
        "description": [f"{long}red", f"{long}blue", "Nurse", "Nurse", "Nurse"],
        "popularity": [1, 1, 1200, 7, 3],
    }
    glosses = distinct_glosses(KnowledgeBase.build(pa.table(columns)), "abcde")
    assert list(glosses.values()) == [
        *(f"{long}red", f"{long}blue", "Nurse; popularity 1,200", "Nurse; popularity 7", "Nurse")
    ]
