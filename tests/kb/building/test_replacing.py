import json
import os
import shutil
from pathlib import Path

import pytest

from sameas import KnowledgeBase, SameasError
from sameas.formats.storage import versions
from sameas.kb.building import replacing

TOWNS = [{"id": "1", "name": "Oslo"}, {"id": "2", "name": "Lima"}]
SHIPS = [{"id": "1", "name": "Fram"}, {"id": "2", "name": "Vasa"}]
LINKS = [{"source": "1", "target": "2"}]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (home := tmp_path / "project").mkdir()
    monkeypatch.chdir(home)
    Path("towns.csv").write_text("id,name,type\n1,Oslo,city\n2,Lima,capital\n")
    Path("ships.csv").write_text("id,name\n1,Fram\n2,Vasa\n")
    return home


def names(path="kb"):
    kb = KnowledgeBase(path)
    return sorted(kb[id]["name"] for id in kb)


def edit_manifest(change):
    manifest = json.loads(Path("kb/manifest.json").read_text())
    change(manifest)
    Path("kb/manifest.json").write_text(json.dumps(manifest | {"checksum": versions.checksum(manifest)}))


@pytest.mark.parametrize("other", [["ships.csv"], ["towns.csv", "--type", "city"], ["--empty"]])
def test_another_build_is_refused_before_anything_is_read(sameas, monkeypatch, other):
    KnowledgeBase.build("towns.csv", path="kb")
    with monkeypatch.context() as patch:
        patch.setattr("sameas.kb.building.inputs.Inputs.of", None)
        refused = sameas("kb", "build", *other, "-o", "kb")
    assert refused.code == 2 and all(said in refused.err for said in ("entities 2", "towns.csv", "--replace"))
    assert names() == ["Lima", "Oslo"]
    assert sameas("kb", "build", *other, "-o", "kb", "--replace").code == 0
    assert "Lima" not in names()


def test_the_same_build_may_be_repeated_with_edited_files_from_anywhere(project, monkeypatch):
    KnowledgeBase.build("towns.csv", path="kb")
    monkeypatch.chdir(project.parent)
    moved = shutil.copytree(project, project.with_name("moved"))
    (moved / "towns.csv").write_text("id,name\n3,Riga\n")
    KnowledgeBase.build("moved/towns.csv", path=moved / "kb", seed=1, threads=1)
    assert names("moved/kb") == ["Riga"]
    with pytest.raises(SameasError, match="other sources"):
        KnowledgeBase.build("moved/towns.csv", path=project / "kb")


def test_updates_are_discarded_only_when_asked():
    KnowledgeBase.build("towns.csv", path="kb").update(remove="2")
    with pytest.raises(SameasError, match="updates 1.*discard its updates"):
        KnowledgeBase.build("towns.csv", path="kb")
    assert names() == ["Oslo"]
    assert len(KnowledgeBase.build("towns.csv", path="kb", replace=True)) == 2


def test_a_trained_linker_is_discarded_only_when_asked():
    KnowledgeBase.build("towns.csv", path="kb")
    edit_manifest(lambda manifest: manifest.update(linker={"training_pages": 20}))
    with pytest.raises(SameasError, match="discard its linker"):
        KnowledgeBase.build("towns.csv", path="kb", train=False)


def test_an_empty_kb_has_nothing_to_lose():
    KnowledgeBase.build(path="kb")
    assert len(KnowledgeBase.build("towns.csv", path="kb")) == 2


def test_tables_in_memory_are_the_same_build_if_nothing_is_lost():
    KnowledgeBase.build(TOWNS, LINKS, path="kb")
    with pytest.raises(SameasError, match="lacks 2 of its entities, such as 'Lima'"):
        KnowledgeBase.build(SHIPS, LINKS, path="kb")
    with pytest.raises(SameasError, match="lacks its links"):
        KnowledgeBase.build(TOWNS, path="kb")
    KnowledgeBase.build([*TOWNS, {"id": "3", "name": "Riga"}], LINKS, path="kb")
    assert names() == ["Lima", "Oslo", "Riga"]


@pytest.mark.parametrize("source", ["mercury/kb", "shop/catalogue.csv"])
def test_a_kb_with_no_recipe_is_compared_with_sources_that_are_quickly_read(examples, monkeypatch, source):
    size = len(KnowledgeBase.build(examples / source, path="kb"))
    edit_manifest(lambda manifest: manifest.pop("recipe"))
    with pytest.raises(SameasError, match=f"lacks {size} of its entities"):
        KnowledgeBase.build("ships.csv", path="kb")
    with monkeypatch.context() as patch, pytest.raises(SameasError, match="cannot be told"):
        patch.setattr(replacing, "_QUICKLY_READ", 10)
        KnowledgeBase.build(examples / source, path="kb")
    assert len(KnowledgeBase.build(examples / source, path="kb")) == size


def test_a_copy_replaces_only_an_earlier_state_of_its_kb(sameas):
    KnowledgeBase.build("towns.csv", path="kb").copy("copy")
    Path("towns.csv").write_text("id,name\n3,Riga\n")
    assert list(KnowledgeBase.build("towns.csv", path="kb").copy("copy")) == ["3"]
    KnowledgeBase.build("ships.csv", path="ships")
    assert "another KB" in sameas("kb", "update", "ships", "-o", "copy").err
    assert sameas("kb", "update", "ships", "-o", "copy", "--replace").code == 0
    assert names("copy") == ["Fram", "Vasa"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_rebuilt_kb_keeps_its_modes():
    def modes():
        return {(path.is_dir(), path.stat().st_mode & 0o777) for path in everything()}

    def everything():
        return [Path("kb"), *Path("kb").rglob("[!.]*")]

    KnowledgeBase.build("towns.csv", path="kb")
    for path in everything():
        path.chmod(0o750 if path.is_dir() else 0o640)
    KnowledgeBase.build("ships.csv", path="kb", replace=True).update(remove="1")
    assert modes() == {(True, 0o750), (False, 0o640)}
