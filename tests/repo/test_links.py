"""A symlink in the work tree counts as edited only if it points at another path."""

import os

import pytest

from tests.support.repos import EXAMPLES, Repo


@pytest.fixture(params=["sha1", "sha256", "core.symlinks=false"])
def linked(request, tmp_path):
    folder = tmp_path / "linked"
    object_format = "sha256" if request.param == "sha256" else "sha1"
    Repo(tmp_path).git("init", "--quiet", "--initial-branch=main", f"--object-format={object_format}", folder)
    repo = Repo(folder).lay(EXAMPLES / "shop").link("latest", "apps").land()
    if request.param == "core.symlinks=false":
        repo.git("config", "core.symlinks", "false")
        repo.delete("latest").git("checkout", "latest")
        assert repo.read("latest") == "apps"
    return repo


def test_a_link_that_was_only_touched_is_no_change(linked):
    os.utime(linked.path / "latest", (1, 1), follow_symlinks=False)
    assert linked.check().changes == []


def test_a_link_with_a_new_target_is_a_change(linked):
    point = linked.link if (linked.path / "latest").is_symlink() else linked.write
    result = point("latest", "data").check()
    assert (result.status, [change.file for change in result.changes]) == (1, ["latest"])
