import gzip

import pytest

from sameas.kb.sources.obo import recognises

ONTOLOGY = r"""! Kept by the bakery.
format-version: 1.2
default-namespace: baking

[Term]
id: BK:1
name: bread

[Term]
id: BK:2 ! the commonest
name: pain de campagne\, 2-{rye} {source="the card"} ! not part of the name
def: "A \"country\" loaf!\nIt keeps." [BK:cards]
synonym: "French sourdough" EXACT []
exact_synonym: "pâte levée" []
synonym: "miche" RELATED
shelf: left
is_a: BK:1 {source="the card"} ! bread
relationship: R:1 BK:3 ! starter

[Term]
id: BK:3
name: sourdough \
starter
namespace: ingredient

[Term]
id: BK:4
name: old loaf
is_obsolete: true

[Instance]
id: BK:5
name: Friday's loaf
instance_of: BK:2

[Typedef]
id: R:1
name: made_with
"""


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_terms_become_entities(built, saved, encoding, end):
    kb = built(saved(ONTOLOGY.replace("\n", end), encoding))
    assert sorted(kb) == ["BK:1", "BK:2", "BK:3", "BK:5"]
    loaf = kb["BK:2"]
    assert (loaf["name"], loaf["type"]) == ("pain de campagne, 2-{rye}", "baking")
    assert loaf["description"] == 'A "country" loaf! It keeps.'
    assert [(r["relation"], r["name"]) for r in loaf["relations"]] == [
        ("is a", "bread"),
        ("made with", "sourdough starter"),
    ]
    for alias in ("French sourdough", "pâte levée", "miche"):
        assert [(match["id"], match["similarity"]) for match in kb.lookup(alias)] == [("BK:2", 1)]


@pytest.mark.parametrize(
    ("kind", "kept"), [("Bread", ["BK:1", "BK:2", "BK:5"]), ("BK:2", ["BK:2", "BK:5"]), ("ingredient", ["BK:3"])]
)
def test_a_type_keeps_a_branch_or_a_namespace(built, saved, kind, kept):
    assert sorted(built(saved(ONTOLOGY), "--type", kind)) == kept


@pytest.mark.parametrize(
    "ending",
    [
        ' {comment="check this!"} ! root',
        ' {comment="a {set}, x=1", source="say \\"no!\\""}',
        '{comment="a"}!root',
        " {derived=true} ! root",
        ' ! root {comment="a"} "',
    ],
)
def test_qualifiers_and_comments_are_no_part_of_a_value(built, saved, ending):
    lines = ["id: X:1", "name: 2-{C=O}", "is_a: BK:1", "relationship: R:1 BK:3"]
    term = built(saved(ONTOLOGY + "[Term]\n" + "".join(f"{line}{ending}\n" for line in lines)))["X:1"]
    assert (term["name"], [relation["target"] for relation in term["relations"]]) == ("2-{C=O}", ["BK:1", "BK:3"])


def test_stanzas_with_one_id_describe_one_term(built, saved):
    kb = built(saved(ONTOLOGY + '[Term]\nid: BK:3\nis_obsolete: true\n[Term]\nid: BK:1\nsynonym: "Brot" EXACT []\n'))
    assert (sorted(kb), kb.lookup("Brot")[0]["name"]) == (["BK:1", "BK:2", "BK:5"], "bread")


def test_an_unknown_type_is_refused(refused, saved):
    assert "no type called 'cake'" in refused(saved(ONTOLOGY), "--type", "cake")


def test_a_bad_stanza_is_reported_and_the_rest_kept(built, saved):
    kb = built(saved(ONTOLOGY.replace("id: BK:3\n", "")))
    assert len(kb) == 3
    assert "line 20: the [Term] has no id" in kb.said


@pytest.mark.parametrize("cut", ["[Inst", "[Instance]\n", "instance_"])
def test_a_file_cut_short_is_refused(refused, saved, cut):
    assert "cut short" in refused(saved(ONTOLOGY[: ONTOLOGY.index(cut) + len(cut)]))


def test_the_human_phenotype_ontology_reads_as_fastobo_reads_it(built, shared_data):
    fastobo = pytest.importorskip("fastobo")
    path = shared_data / "formats/rdf/hp.obo.gz"
    kb, seen = built(path), 0
    with gzip.open(path) as stream:
        for frame in fastobo.iter(stream):
            clauses = [(clause.raw_tag(), clause) for clause in frame]
            tags = dict(clauses)
            if not isinstance(frame, fastobo.term.TermFrame) or "is_obsolete" in tags:
                continue
            seen += 1
            if seen % 40:
                continue
            term = kb[str(frame.id)]
            assert term["name"] == tags["name"].name.strip()
            assert (term["description"] or "").split() == (tags["def"].definition if "def" in tags else "").split()
            assert {r["target"] for r in term["relations"]} == {str(c.term) for tag, c in clauses if tag == "is_a"}
            for synonym in (clause.synonym.desc for tag, clause in clauses if tag == "synonym"):
                assert term["id"] in [match["id"] for match in kb.lookup(synonym)]
    assert len(kb) == seen


def test_a_table_of_ids_is_no_ontology_but_a_bare_header_is():
    assert not recognises(b"HP:1\tis_a\tHP:2\n" * 200)
    assert recognises(b"ontology: bk\n! A remark.\n\n[Term]\nid: BK:1\n")
