import shutil
import tarfile

import pytest


@pytest.fixture
def copy_of(tmp_path):
    """A stored example where it can be changed, unpacked if it is a folder."""

    def copy(example):
        target = tmp_path / example.name.removesuffix(".tar.xz")
        if not example.name.endswith(".tar.xz"):
            return shutil.copyfile(example, target)
        with tarfile.open(example) as archive:
            archive.extractall(target, filter="data")
        return target

    return copy
