"""`check --staged` refuses the faults that this commit adds, and only warns of those that CI must decide."""

import shutil

import pytest

from tests.support.repos import POLICY, Repo

API = "apps/api.yaml"


def staged(repo, env=None):
    repo.git("add", "--all")
    return repo.check("--staged", env=env)


def on_a_branch(repo):
    repo.git("switch", "--quiet", "--create", "repair")
    return repo


def kinds(findings):
    return [finding.kind for finding in findings]


def test_only_the_index_counts(shop):
    shop.replace(API, "replicas: 4", "replicas: 1")
    assert shop.check("--staged").changes == []
    shop.git("add", API)
    assert shop.replace(API, "replicas: 1", "replicas: 4").check("--staged").kinds == ["out-of-bounds"]


def test_a_missing_approval_is_a_warning(shop):
    shop.replace(POLICY, "    operation: scale\n", "    operation: scale\n    approvers: [dana]\n").land()
    result = staged(shop.replace(API, "replicas: 4", "replicas: 5"))
    assert (result.kinds, kinds(result.warnings)) == ([], ["needs-approval"])
    assert shop.check().kinds == ["needs-approval"]


def test_an_unlisted_change_stays_an_error_although_it_could_be_approved(shop):
    shop.policy(approvers=["dana"]).land().replace(API, "value: info", "value: debug")
    assert staged(shop).kinds == ["unlisted"]


def test_a_missing_renderer_is_a_warning(shop, tmp_path):
    shop.write("apps/kustomization.yaml", {"resources": ["api.yaml"]})
    shop.policy(environments={"prod": {"kustomize": "apps"}}, invariants=None).land()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    only_git = {"PATH": str(tmp_path / "bin")}
    result = staged(shop.replace(API, "replicas: 4", "replicas: 5"), only_git)
    assert (result.kinds, ["kustomize" in each.message for each in result.warnings]) == ([], [True])
    assert shop.check(env=only_git).status == 2


@pytest.mark.needs("kustomize")
def test_a_remote_base_is_a_warning(shop):
    shop.write("apps/kustomization.yaml", {"resources": ["api.yaml", "https://git.example.com/shop/base?ref=v1"]})
    shop.policy(environments={"prod": {"kustomize": "apps"}}, invariants=None).land()
    result = staged(shop.replace(API, "replicas: 4", "replicas: 5"))
    assert (result.kinds, kinds(result.warnings)) == ([], ["unreadable"])


def test_a_fault_that_head_already_has_is_a_warning_and_a_new_one_is_not(shop):
    on_a_branch(shop).replace(API, "value: info", "value: debug").commit()
    result = staged(shop.replace(API, "replicas: 4", "replicas: 5"))
    assert (result.kinds, kinds(result.warnings)) == ([], ["unlisted"])
    assert staged(shop.replace(API, "value: debug", "value: trace")).kinds == ["unlisted"]


@pytest.mark.parametrize(("pool", "errors"), [("45", []), ("55", ["invariant"])])
def test_a_ceiling_that_head_breaks_may_be_eased_and_not_worsened(shop, pool, errors):
    on_a_branch(shop).replace(API, '"15"', '"50"').commit()
    assert staged(shop.replace(API, '"50"', f'"{pool}"')).kinds == errors


@pytest.mark.parametrize("fetched", [["proposal"], ["proposal", "main:refs/remotes/origin/main"]])
def test_a_shallow_checkout_with_nothing_staged_says_that_it_judged_nothing(shop, tmp_path, fetched):
    shop.replace(API, "replicas: 4", "replicas: 5").propose()
    checkout = Repo(tmp_path / "checkout")
    checkout.git("fetch", "--depth=1", shop.path, *fetched)
    checkout.git("checkout", "--detach", shop.git("rev-parse", "proposal"))
    result = staged(checkout)
    assert (result.kinds, ["not judged" in each.message for each in result.warnings]) == ([], [True])
    assert checkout.check().status == checkout.check("--staged", "--base", "origin/main").status == 2
    assert staged(checkout.replace(API, "replicas: 5", "replicas: 6")).status == 2
