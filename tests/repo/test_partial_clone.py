"""A blobless clone needs only a few fetches, however many files the check reads."""

import pytest

from tests.support.partial_clones import add_settings, fetches_into, has_blob
from tests.support.repos import NOW, Repo

API = "apps/api.yaml"


@pytest.fixture
def clone(tmp_path):
    def clone(origin):
        origin.git("config", "uploadpack.allowFilter", "true")
        origin.git("clone", "--quiet", "--filter=blob:none", "--no-checkout", origin.path.as_uri(), tmp_path / "clone")
        return Repo(tmp_path / "clone")

    return clone


def check(clone):
    """Returns the result of a check, and how many fetches it took."""
    before = fetches_into(clone)
    return clone.check("--head", "origin/proposal"), fetches_into(clone) - before


def test_300_files_take_one_fetch_that_leaves_out_unread_files(shop, clone):
    add_settings(shop, 300).write("logo.png", b"\x89PNG").land()
    shop.replace(API, '"15"', '"50"').write("notes.md", "Notes\n").propose()
    result, fetches = check(blobless := clone(shop))
    assert ([finding.detail["total"] for finding in result.errors], fetches) == ([220], 1)
    assert not has_blob(blobless, shop.git("rev-parse", "main:logo.png"))
    assert check(blobless)[1] == 0


def test_a_merge_and_the_history_of_a_rate_take_one_fetch_each(shop, clone):
    rule = {"id": "scale", "resource": "Deployment/api", "operation": "scale", "rate": {"max": 5, "per": "24h"}}
    add_settings(shop, 300).policy(permit=[rule]).land()
    for replicas in range(4, 9):
        shop.replace(API, f"replicas: {replicas}", f"replicas: {replicas + 1}").land(at=NOW)
    shop.replace(API, "replicas: 9", "replicas: 2").propose()
    shop.replace(API, '"15"', '"16"').land(at=NOW)
    result, fetches = check(clone(shop))
    assert (result.kinds, fetches) == (["rate"], 2)


@pytest.mark.needs("helm")
def test_the_templates_of_a_chart_are_fetched_together(chart, clone):
    [templates] = chart.path.glob("**/templates")
    for index in range(20):
        (templates / f"_{index}.tpl").write_text(f"{{{{/* {index} */}}}}\n")
    add_settings(chart, 300).land().append("values/prod.yaml", "unused: 1\n").propose()
    result, fetches = check(clone(chart))
    assert (result.json["findings"], fetches) == (chart.check("--head", "proposal").json["findings"], 2)


def test_a_remote_that_does_not_answer_is_named_as_the_cause(shop, clone):
    shop.replace(API, '"15"', '"20"').propose()
    (blobless := clone(shop)).git("remote", "set-url", "origin", (shop.path / "gone").as_uri())
    result, _ = check(blobless)
    assert (result.status, "partial clone" in result.err, "fsck" in result.err) == (2, True, False)


def test_offline_a_partial_clone_fetches_nothing_and_is_exit_2(shop, clone):
    shop.replace(API, '"15"', '"50"').propose()
    before = fetches_into(blobless := clone(shop))
    result = blobless.check("--head", "origin/proposal", "--offline")
    assert (result.status, "partial clone" in result.err, fetches_into(blobless)) == (2, True, before)
