import pytest

from sameas import KnowledgeBase, SameasError

PART = """<?xml version='1.0' encoding='UTF-8'?>
<knowledge_base>
<entity wiki_title="Ada_Quill_(rower)" type="PER" id="E0000001" name="Ada Quill (rower)">
<facts class="Infobox Rower">
<fact name="fullname">Adaeze Quill</fact>
<fact name="birthplace"><link entity_id="E0000002">the Vessa capital</link>, <link>Vessa</link></fact>
</facts>
<wiki_text><![CDATA[Ada Quill rows. She wrote <!ENTITY & other poems.]]></wiki_text>
</entity>
<entity type="UKN" id="E0000003"/>
</knowledge_base>
"""
OTHER = '<knowledge_base><entity wiki_title="Tørn" type="UKN" id="E0000002" name="Tørn"/></knowledge_base>'


def build(folder, part, encoding="utf-8"):
    (folder / "data").mkdir()
    (folder / "data" / "kb_part-0001.xml").write_bytes(part.encode(encoding))
    (folder / "data" / "kb_part-0002.xml").write_bytes(OTHER.encode(encoding))
    return KnowledgeBase.build(folder / "data", path=folder / "tac.kb")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_parts_become_entities_aliases_and_relations(tmp_path, caplog, encoding):
    kb = build(tmp_path, PART, encoding)
    assert (kb["E0000001"]["type"], kb["E0000002"]["type"], kb["E0000002"]["name"]) == ("PER", None, "Tørn")
    assert kb["E0000001"]["relations"] == [{"relation": "birthplace", "target": "E0000002", "name": "Tørn"}]
    for name, entity in (("Ada Quill", "E0000001"), ("Adaeze Quill", "E0000001"), ("the Vessa capital", "E0000002")):
        assert [(match["id"], match["similarity"]) for match in kb.lookup(name)] == [(entity, 1)]
    assert "kb_part-0001.xml, line 10: an <entity> needs an id and a name" in caplog.text


def test_a_type_is_chosen_in_any_case(built, saved):
    assert list(built(saved(PART), saved(OTHER), "--type", "per")) == ["E0000001"]


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (PART[: PART.index("<wiki_text>")], "kb_part-0001.xml, line 8: the XML is damaged or cut short"),
        ('<!DOCTYPE k [<!ENTITY a SYSTEM "b">]>\n<knowledge_base>&a;</knowledge_base>', "is external"),
    ],
    ids=["cut short", "entities"],
)
def test_a_bad_part_stops_the_build(tmp_path, part, message):
    with pytest.raises(SameasError, match=message):
        build(tmp_path, part)
    assert not (tmp_path / "tac.kb" / "manifest.json").exists()
