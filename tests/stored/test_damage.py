"""A damaged file is refused with the cause, or still says just what it said. KBs have tests of their own."""

import io
import json
import random
import re
import zipfile

import numpy as np
import pytest

from sameas import SameasError
from sameas.clustering.constraints.decisions import Decisions
from sameas.clustering.domains.authors.evidence.model import load_weights
from sameas.clustering.model.file import load_model as load_cluster_model
from sameas.clustering.model.file import model_as_json
from sameas.clustering.state import folder
from sameas.formats.storage.versions import STATE, checksum
from sameas.linking.model.storage import parse_model
from tests.stored.make import CUSTOMERS, HERE

BOOSTED = HERE / "link-model-1" / "boosted.model"


def read_link_model(path):
    model = parse_model(path.read_bytes(), path)
    return model.settings(), [part is None for part in (model.memory, model.cue_weights, model.tagger, model.trees)]


def read_state(path):
    return folder.read_state(path.parent, STATE)


READERS = {
    "link-model-1/boosted.model": read_link_model,
    "cluster-model-1/model.json": lambda path: model_as_json(load_cluster_model(path)),
    "authors-model-1/model.json": load_weights,
    "review-decisions-1/decisions.json": Decisions.of,
    "cluster-state-1/state.tar.xz": read_state,
}


@pytest.mark.parametrize("name", READERS)
def test_cut_or_flipped_bytes_never_pass_unnoticed(name, copy_of):
    path, read, chance = copy_of(HERE / name), READERS[name], random.Random(0)
    path = path / "state.parquet" if path.is_dir() else path
    whole, expected, noticed = path.read_bytes(), read(path), 0
    # A zip and a Parquet file keep their table of contents at the end.
    places = [*chance.choices(range(len(whole)), k=60), *chance.choices(range(len(whole))[-1000:], k=120)]
    flipped = [whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :] for at in places]
    for content in [*flipped, b"", bytes(len(whole)), *(whole[:at] for at in places[:20])]:
        path.write_bytes(content)
        try:
            assert read(path) == expected
        except SameasError as error:
            assert path.name in str(error)
            noticed += 1
    assert noticed > 100


def test_a_state_without_its_file_is_not_taken_for_a_new_one(copy_of, sameas):
    (state := copy_of(HERE / "cluster-state-1" / "state.tar.xz")).joinpath("state.parquet").unlink()
    outcome = sameas("cluster", CUSTOMERS, "--state", state)
    assert outcome.code == 2 and "the state is damaged: state.parquet is missing" in outcome.err


@pytest.mark.parametrize("name", [name for name in READERS if name.endswith(".json")])
def test_a_newer_version_is_refused(name, copy_of):
    path = copy_of(HERE / name)
    newer = json.loads(path.read_bytes()) | {"version": 99}
    path.write_text(json.dumps(newer | {"checksum": checksum(newer)}))
    with pytest.raises(SameasError, match="format version 99.*Upgrade sameas"):
        READERS[name](path)


def test_a_model_with_one_digit_changed_is_refused(copy_of, sameas):
    path = copy_of(HERE / "cluster-model-2" / "model.json")
    path.write_text(re.sub(r'"prior": -?', r"\g<0>1", path.read_text()))
    outcome = sameas("cluster", CUSTOMERS, "--model", path)
    assert (outcome.code, outcome.out) == (2, "") and 'If you edited it, delete its "checksum" line' in outcome.err


def test_an_edited_model_without_its_checksum_is_read_quietly(copy_of, caplog):
    path = copy_of(HERE / "cluster-model-1" / "model.json")
    lines = [line for line in path.read_text().splitlines() if "checksum" not in line]
    path.write_text(json.dumps(json.loads("".join(lines)) | {"prior": -7}))
    assert load_cluster_model(path).prior == -7 and not caplog.text


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("model.json", lambda old: old | {"version": 9}, "format version 9"),
        ("model.json", lambda old: old | {"format": "other"}, "not a linking model"),
        ("model.json", lambda old: old | {"local": {"prior": np.nan}}, "a weight is NaN"),
        ("model.json", lambda old: old | {"local": {"prior": "high"}}, "Expected `float`"),
        ("model.json", lambda old: old | {"attention": old["attention"] | {"k": -1}}, ">= 1"),
        ("model.json", lambda old: old | {"calibrations": {}}, "no calibration"),
        ("memory.json", lambda old: old | {"aliases": [["Hg", 10**6, 1]]}, "do not fit"),
        ("memory.json", lambda old: old | {"ids": [1, 2]}, "Expected `str`"),
        ("tagger.npy", None, "tagger.npy"),
        ("tagger.npy", lambda old: old[:-1], "reshape"),
        ("cue_weights.npy", lambda old: old + np.inf, "cue_weights.npy is not"),
        ("uses.npy", lambda old: old[1:], "do not fit"),
        ("words.first.npy", lambda old: old * 1000, "do not fit"),
        ("words.word.npy", lambda old: old.astype(float), "words.word.npy is not"),
        ("trees.child.npy", lambda old: old + 10**6, "trees are broken"),
        ("trees.child.npy", lambda old: old * 0, "trees are broken"),
        ("trees.feature.npy", lambda old: old + 10**6, "trees are broken"),
        ("trees.roots.npy", lambda old: old[None], "trees.roots.npy is not"),
    ],
)
def test_a_link_model_with_sound_checksums_and_wrong_contents_is_refused(member, change, cause):
    packed = io.BytesIO()
    with zipfile.ZipFile(BOOSTED) as old, zipfile.ZipFile(packed, "w") as new:
        for name in set(old.namelist()) - {member}:
            new.writestr(name, old.read(name))
        if member.endswith(".json"):
            new.writestr(member, json.dumps(change(json.loads(old.read(member)))))
        elif change:
            with new.open(member, "w") as file:
                np.save(file, change(np.load(io.BytesIO(old.read(member)))))
    with pytest.raises(SameasError, match=cause):
        parse_model(packed.getvalue(), "my.model")
