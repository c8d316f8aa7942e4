"""Tests each command with one entry of `environments` that describes many clusters."""

import shutil

import pytest

from tests.controllers.objects import PERSON, URL, application, deployment, kustomization, resource, set_spec
from tests.support.fleets import FLEET, KEEP, POOLS, add_cluster, found, lay_fleet, set_pods, stream
from tests.support.remotes import raw_answer, web_server
from tests.support.repos import NOW, PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

SHOP = "https://git.example.com/tickets/shop"
FLOOR = {
    "id": "up",
    "why": "One must run.",
    "floor": {"limit": 1, "sum": {"resource": "Deployment/api", "field": "spec.replicas"}},
}
SITES = {
    "site-{site}": {
        "argocd": {
            "from": {"helm": {"chart": "sites", "values": ["sites/values-{site}.yaml"]}},
            "destination": "{site}",
        }
    }
}


@pytest.fixture
def fleet(repo):
    return lay_fleet(repo, "edge", "prod").land()


@pytest.fixture
def sites(repo):
    repo.write("sites/Chart.yaml", {"apiVersion": "v2", "name": "sites", "version": "1.0.0"})
    repo.write(
        "sites/templates/app.yaml", application("shop", "shop", {"name": "{{ .Values.site }}", "namespace": "shop"})
    )
    repo.write("shop/api.yaml", deployment("api", pods=2, pool=10))
    repo.write("shop/claim.yaml", resource("v1", "PersistentVolumeClaim", "orders"))
    for site in ("east", "west"):
        repo.write(f"sites/values-{site}.yaml", {"site": site})
    return repo.policy(repository=URL, environments=SITES, permit=PERMIT_ALL, forbid=[KEEP], invariants=[POOLS]).land()


def remove(repo, folder):
    shutil.rmtree(repo.path / folder)
    return repo


def rename(repo, old, new):
    return add_cluster(remove(remove(repo, f"clusters/{old}"), f"overlays/{old}"), new)


def environments(repo, *args):
    return sorted({entry["environment"] for entry in repo.run("render", "--format", "json", *args).json["resources"]})


def lints(repo):
    return {finding.detail.get("lint"): finding for finding in repo.run("lint", "--format", "json").findings}


def test_a_shared_file_is_judged_in_every_cluster(fleet):
    set_pods(fleet, "prod", 8).land()
    assert found(fleet.replace("apps/shop/api.yaml", "'10'", "'20'").check().errors) == [("pools", "prod")]


@pytest.mark.parametrize("way", ["work tree", "staged", "commits"])
def test_a_cluster_that_the_change_adds_is_created_and_must_meet_the_invariants(fleet, way):
    add_cluster(fleet, "new", pods=11)
    fleet.git("add", "--all")
    args = {"work tree": (), "staged": ("--staged",)}.get(way)
    result = fleet.check(*(("--base", "main", "--head", fleet.propose()) if args is None else args))
    assert found(result.errors) == [("pools", "new")]
    assert {(change.environment, change.operation) for change in result.changes} == {("new", "create")}


@pytest.mark.parametrize("spec", [{"url": "https://git.example.com/other/fleet"}, {"ref": {"branch": "mine"}}])
def test_a_new_cluster_with_an_address_or_branch_that_no_other_has_blinds_the_guard(fleet, spec):
    set_spec(add_cluster(fleet, "new"), "clusters/new/flux-system/gotk-sync.yaml", **spec)
    assert found(fleet.check().errors) == [("unseen", "new")]


def test_the_first_cluster_can_be_added(repo):
    assert add_cluster(lay_fleet(repo).land(), "edge").check().findings == []


def test_a_forbid_sees_what_a_new_cluster_creates(fleet):
    fleet.policy(forbid=[KEEP | {"operation": "create"}]).land()
    assert found(add_cluster(fleet, "new").check().errors) == [("keep", "new")]


def test_an_unknown_field_in_a_new_cluster_is_unseen(fleet):
    add_cluster(fleet, "new").append("clusters/new/apps.yaml", "  novelty: true\n")
    assert found(fleet.check().warnings) == [("unseen", "new")]


def test_a_cluster_that_the_change_removes_is_deleted(fleet):
    result = remove(fleet, "clusters/edge").check()
    assert found(result.errors) == [("keep", "edge")]
    assert {(change.environment, change.operation) for change in result.changes} == {("edge", "delete")}


def test_a_site_is_deleted_with_its_values_file(sites):
    result = sites.delete("sites/values-east.yaml").check()
    assert found(result.errors) == [("keep", "site-east")]


def test_a_site_is_created_with_its_values_file(sites):
    result = sites.write("sites/values-north.yaml", {"site": "north"}).check()
    assert result.findings == []
    assert {(change.environment, change.operation) for change in result.changes} == {("site-north", "create")}


def test_the_last_cluster_can_be_removed(repo):
    assert remove(lay_fleet(repo, "edge").land(), "clusters/edge").check(*PERSON).findings == []


def test_an_invariant_that_names_a_removed_cluster_stops_only_a_restricted_author(fleet):
    fleet.policy(forbid=None, invariants=[FLOOR | {"environment": "edge"}]).land()
    remove(fleet, "clusters/edge")
    assert found(fleet.check().errors) == [("up", "edge")]
    assert fleet.check(*PERSON).findings == []


@pytest.mark.parametrize(
    "rules",
    [
        {"invariants": [POOLS | {"id": "own", "environment": "prod"}], "forbid": None},
        {"forbid": [KEEP | {"id": "own", "operation": "change", "environment": "prod"}]},
    ],
)
def test_renaming_a_cluster_does_not_escape_the_rules_for_its_name(fleet, rules):
    rename(fleet.policy(**rules).land(), "prod", "main")
    assert set(found(fleet.check().errors)) == {("own", "prod")}
    assert found(fleet.check(*PERSON).warnings) == [("own", "prod")]
    assert fleet.check(*PERSON).errors == []


def test_a_rename_within_a_rule_s_glob_passes(fleet):
    fleet.policy(forbid=[KEEP | {"operation": "change", "environment": "prod*"}]).land()
    assert rename(fleet, "prod", "prod-eu").check().errors == []


def test_environment_picks_a_cluster_of_either_side_and_refuses_a_name_that_neither_has(fleet):
    add_cluster(remove(fleet, "clusters/edge"), "new", pods=11)
    assert found(fleet.check("--environment", "new").errors) == [("pools", "new")]
    assert ("keep", "edge") in found(fleet.check("--environment", "edge").errors)
    result = fleet.check("--environment", "prud")
    assert (result.status, "did you mean `prod`" in result.err) == (2, True)


def test_a_fixed_name_wins_and_an_empty_list_leaves_a_match_out(fleet):
    fleet.write("clusters/base/patch.yaml", deployment("half"))
    fleet.write("clusters/README.md", "Ours.\n").write("clusters/docs/README.md", "Ours.\n")
    fleet.policy(environments=FLEET | {"base": [], "prod": {"kustomize": "apps/shop"}})
    resources = fleet.run("render", "--format", "json").json["resources"]
    assert {entry["environment"] for entry in resources} == {"edge", "prod"}
    assert len([entry for entry in resources if entry["environment"] == "prod"]) == 2


@pytest.mark.parametrize("name", ["a*", "!a", "a b", "a?\x1b[31m", ".hidden", "{cluster}"])
def test_an_odd_name_stays_text(repo, name):
    repo.policy(environments={"{cluster}": {"files": "clusters/{cluster}/**"}}, permit=PERMIT_ALL, invariants=[POOLS])
    repo.write("clusters/a1/api.yaml", deployment("api", pods=9, pool=10)).land()
    repo.write(f"clusters/{name}/web.yaml", deployment("web", pods=9, pool=10))
    assert repo.check().findings == []
    repo.write(f"clusters/{name}/web.yaml", deployment("web", pods=11, pool=10))
    assert [finding.detail["total"] for finding in repo.check().errors] == [110]
    assert "\x1b[31m" not in repo.check(format="text").out


def test_a_link_to_a_folder_is_a_cluster(repo):
    repo.policy(environments={"{name}": {"kustomize": "overlays/{name}"}}, permit=PERMIT_ALL, invariants=[POOLS])
    for folder, pods in (("overlays/prod", 2), ("big", 11)):
        repo.write(f"{folder}/api.yaml", deployment("api", pods=pods, pool=10))
        repo.write(f"{folder}/kustomization.yaml", {"resources": ["api.yaml"]})
    assert found(repo.land().link("overlays/edge", "../big").check().errors) == [("pools", "edge")]


@pytest.fixture
def with_extras(fleet):
    sources = [{"flux": "clusters/{cluster}"}, {"files": "extras/{cluster}/**"}]
    for name in ("edge", "prod"):
        fleet.write(f"extras/{name}/web.yaml", deployment("web", pods=1, pool=10))
    return fleet.policy(environments={"{cluster}": sources}).land()


def test_a_cluster_that_loses_one_source_is_still_judged_on_the_others(with_extras):
    result = set_pods(remove(with_extras, "extras/edge"), "edge", 11).check()
    assert found(result.errors) == [("pools", "edge")]


def test_a_new_cluster_that_lacks_one_source_is_judged_and_lint_then_names_it(with_extras):
    assert found(add_cluster(with_extras, "new", pods=11).check().errors) == [("pools", "new")]
    assert "extras/new/**" in lints(with_extras)["partial-cluster"].message


@pytest.mark.parametrize("command", ["check", "render", "lint"])
@pytest.mark.parametrize(
    ("entry", "cure"),
    [
        ({"{cluster}": {"flux": "clustres/{cluster}"}}, "fix its path"),
        ({"{cluster}": {"flux": "clusters/{region}/{cluster}"}}, "put {region} into the environment's name"),
        ({"prod": {"flux": "clusters/{cluster}"}}, "a placeholder must appear in the environment's name"),
    ],
)
def test_an_entry_that_matches_nothing_is_exit_2(fleet, entry, cure, command):
    result = set_pods(fleet.policy(environments=entry).land(), "edge", 3).run(command)
    assert result.status == 2
    assert ".gitops-guard.yaml:5" in result.err and cure in result.err


def test_a_match_that_deploys_nothing_is_a_warning_unless_every_match_is_empty(sites):
    sites.write("sites/values-common.yaml", {"site": "none"}).land()
    assert '"site-common": []' in lints(sites)["empty-cluster"].remedy
    assert environments(sites) == ["site-east", "site-west"]
    result = sites.replace("shop/api.yaml", "replicas: 2", "replicas: 3").check()
    assert (result.status, found(result.findings)) == (0, [("unseen", "site-common")])
    sites.delete("sites/values-east.yaml").delete("sites/values-west.yaml").land()
    assert sites.replace("shop/api.yaml", "replicas: 3", "replicas: 4").check().status == 2


def test_two_paths_that_give_one_name_are_exit_2(fleet):
    fleet.policy(environments=FLEET | {"site-{site}": {"flux": "sites/{site}"}})
    fleet.write("sites/east/api.yaml", deployment("api")).land()
    result = add_cluster(fleet, "site-east", pods=11).check()
    assert result.status == 2
    assert "clusters/site-east and sites/east" in result.err


def test_lint_names_a_rule_for_a_cluster_that_is_not_there(fleet):
    fleet.policy(forbid=[KEEP | {"environment": ["prod", "egde"]}])
    assert lints(fleet)["no-such-environment"].remedy == "did you mean `edge`?"


def test_a_person_replaces_fixed_entries_with_a_template_and_nothing_changes(fleet):
    fleet.policy(environments={name: {"flux": f"clusters/{name}"} for name in ("edge", "prod")}).land()
    result = fleet.policy(environments=FLEET).check(*PERSON)
    assert (result.findings, [change for change in result.changes if change.environment]) == ([], [])


def test_a_new_cluster_fetches_nothing_that_the_base_s_remote_lacks(fleet):
    source = resource("source.toolkit.fluxcd.io/v1", "GitRepository", "other", "flux-system")
    add_cluster(fleet, "new").write("clusters/new/source.yaml", source | {"spec": {"url": "https://127.0.0.1:1/other"}})
    other = kustomization("other", "./", sourceRef={"kind": "GitRepository", "name": "other"})
    result = fleet.write("clusters/new/other.yaml", other).policy(remote=["https://127.0.0.1:1/**"]).check(*PERSON)
    assert [finding.detail["unlisted"] for finding in result.findings] == ["https://127.0.0.1:1/other"]


def test_the_values_may_come_from_another_repository(repo, tmp_path):
    with web_server(tmp_path / "web") as web:
        other = lay_fleet(web.git("fleet.git"), "edge", "prod")
        tenant = resource("source.toolkit.fluxcd.io/v1", "GitRepository", "shop", "flux-system", spec={"url": SHOP})
        for name in ("edge", "prod"):
            shop = kustomization("shop", ".", sourceRef={"kind": "GitRepository", "name": "shop"}, targetNamespace="a")
            other.write(f"clusters/{name}/shop.yaml", stream(tenant, shop))
        set_pods(other, "prod", 8).land()
        entry = {"{cluster}": {"git": f"{web.url}/fleet.git", "flux": "clusters/{cluster}"}}
        repo.policy(
            repository=SHOP, remote=[f"{web.url}/**"], environments=entry, permit=PERMIT_ALL, invariants=[POOLS]
        )
        repo.write("kustomization.yaml", {"resources": ["web.yaml"]}).write("web.yaml", deployment("web", 1, 10)).land()
        repo.replace("web.yaml", "replicas: 1", "replicas: 3")
        assert ("unseen", "{cluster}") in found(repo.check("--offline").warnings)
        assert repo.run("fetch").status == 0
        assert found(repo.check("--offline").errors) == [("pools", "prod")]
        assert environments(repo) == ["edge", "prod"]
        web.on_request = lambda path: [raw_answer(404)]
        assert repo.check("--no-cache").status == 2


def test_a_rate_counts_in_a_history_from_before_the_cluster_was_there(repo):
    scale = {"id": "scale", "resource": "Deployment/*", "operation": "scale", "rate": {"max": 1, "per": "24h"}}
    lay_fleet(repo, "prod", permit=[scale]).land()
    set_pods(repo, "prod", 3).land(at="2026-12-25T08:00:00Z")
    add_cluster(repo, "edge").land(at="2026-12-25T09:00:00Z")
    assert set_pods(repo, "edge", 3).check().errors == []
    repo.land(at="2026-12-25T10:00:00Z")
    assert found(set_pods(repo, "edge", 4).check().errors) == [("scale", "edge")]


def test_a_value_is_promoted_from_a_cluster_only_while_the_cluster_exists(fleet):
    bound = {"promoted_from": {"environment": "edge"}}
    fleet.policy(permit=[{"id": "scale", "resource": "Deployment/*", "operation": "scale", "bound": bound}])
    set_pods(fleet, "edge", 3).land()
    assert set_pods(fleet, "prod", 3).check().errors == []
    remove(set_pods(fleet, "prod", 2), "clusters/edge").land()
    assert found(set_pods(fleet, "prod", 3).check().errors) == [("scale", "prod")]


def test_replay_judges_a_cluster_that_is_gone_today(fleet):
    set_pods(fleet, "edge", 11).land()
    remove(fleet, "clusters/edge").land()
    out = fleet.run("replay").out
    assert "pools: " in out and "keep: " in out


def test_fix_repairs_a_cluster(fleet):
    assert set_pods(fleet, "edge", 11).run("fix", "--now", NOW).status == 0
    assert "PODS: '10'" in fleet.read("clusters/edge/settings.yaml")


def test_scope_render_and_test_know_the_clusters(fleet):
    assert environments(fleet, "--environment", "edge") == ["edge"]
    assert environments(add_cluster(fleet, "new")) == ["edge", "new", "prod"]
    assert environments(fleet, "--rev", "HEAD") == ["edge", "prod"]
    assert "new" in fleet.run("scope", "Deployment/api").out
    edit = {"file": "clusters/new/settings.yaml", "field": "data.PODS", "to": "11"}
    fleet.write("tests.yaml", {"version": 1, "tests": [{"name": "too many", "edit": edit, "expect": "fail"}]})
    result = fleet.run("test", "tests.yaml")
    assert result.status == 0, result.out + result.err


def test_a_job_for_one_environment_also_judges_a_newly_added_cluster(fleet):
    assert found(add_cluster(fleet, "new", pods=11).check("--environment", "prod").errors) == [("pools", "new")]


def test_a_restricted_author_does_not_get_past_a_floor_by_removing_the_whole_cluster(fleet):
    remove(fleet.policy(forbid=None, invariants=[POOLS, FLOOR]).land(), "clusters/edge")
    assert found(fleet.check().errors) == [("up", "edge")]
    assert fleet.check(*PERSON).findings == []


def test_ignore_does_not_hide_the_files_of_a_removed_cluster(repo):
    environments = {"{cluster}": {"files": "clusters/{cluster}/**"}}
    repo.policy(environments=environments, ignore=["clusters/**"], permit=PERMIT_ALL, forbid=[KEEP])
    for name in ("edge", "prod"):
        repo.write(f"clusters/{name}/claim.yaml", resource("v1", "PersistentVolumeClaim", "orders"))
    assert found(remove(repo.land(), "clusters/edge").check().errors) == [("keep", "edge")]


def test_shared_files_are_created_and_deleted_with_a_cluster(repo):
    environments = {"{cluster}": [{"files": "clusters/{cluster}/**"}, {"files": "shared/**"}]}
    repo.policy(environments=environments, permit=PERMIT_ALL, forbid=[KEEP | {"operation": ["create", "delete"]}])
    repo.write("shared/claim.yaml", resource("v1", "PersistentVolumeClaim", "orders"))
    repo.write("clusters/edge/api.yaml", deployment("api")).land()
    repo.move("clusters/edge/api.yaml", "clusters/new/api.yaml")
    assert found(repo.check().errors) == [("keep", "edge"), ("keep", "new")]
    repo.append("shared/claim.yaml", "spec: {}\n")
    assert found(repo.check().errors) == [("keep", "edge"), ("keep", "new")]
