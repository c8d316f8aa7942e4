"""Drafts for repositories that Flux or Argo CD deploys."""

import pytest

from tests.support.histories import deployment, resource
from tests.support.repos import EXAMPLES, POLICY

pytestmark = pytest.mark.needs("kustomize", "helm")

ADDRESS = "https://git.example.com/tickets/fleet"


def example(repo, name):
    return repo.lay(EXAMPLES / name).delete(POLICY).delete(".gitops-guard.test.yaml").land()


def sync(name, path):
    spec = {"path": path, "prune": True, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    return resource("Kustomization", name, "kustomize.toolkit.fluxcd.io/v1", spec=spec)


def application(name, path, cluster):
    spec = {"source": {"repoURL": ADDRESS, "path": path}, "destination": {"name": cluster, "namespace": name}}
    return resource("Application", name, "argoproj.io/v1alpha1", spec=spec)


@pytest.mark.parametrize(
    ("name", "environments"),
    [("flux", {"prod": {"flux": "clusters/prod"}}), ("argocd", {"cluster": {"argocd": "root.yaml"}})],
)
def test_the_entry_point_is_found_with_the_repositorys_address(repo, init, name, environments):
    example(repo, name)
    policy = init().policy
    assert (policy["environments"], policy["repository"]) == (environments, ADDRESS)


def test_each_flux_cluster_is_an_environment_unless_it_does_not_render(repo, init):
    for cluster in ("prod", "staging", "lab"):
        repo.write(f"clusters/{cluster}/apps.yaml", sync("apps", f"./apps/{cluster}"))
        repo.write(f"apps/{cluster}/api.yaml", deployment("api"))
    repo.write("clusters/lab/kustomization.yaml", {"resources": ["apps.yaml", "missing.yaml"]}).land()
    drafted = init()
    assert drafted.policy["environments"] == {name: {"flux": f"clusters/{name}"} for name in ("prod", "staging")}
    assert "#   lab: {flux: clusters/lab}" in drafted.text


def test_each_destination_of_argocd_is_an_environment(repo, init):
    for cluster in ("east", "west"):
        repo.write(f"applications/{cluster}.yaml", application(f"api-{cluster}", f"apps/{cluster}", cluster))
        repo.write(f"apps/{cluster}/api.yaml", deployment("api"))
    repo.land()
    environments = init().policy["environments"]
    assert {name: each["argocd"]["destination"] for name, each in environments.items()} == {
        "east": "east",
        "west": "west",
    }


def test_chart_addresses_are_suggested_in_a_comment(repo, init):
    example(repo, "flux")
    drafted = init()
    assert "remote" not in drafted.policy
    assert '# remote: ["https://charts.example.com"]' in drafted.text


def test_a_ci_workflow_is_not_taken_for_a_values_file(repo, init):
    repo.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "app", "version": "1.0.0"})
    repo.write("chart/values.yaml", {"name": "app", "env": {}})
    repo.write("chart/templates/map.yaml", resource("ConfigMap", "app"))
    repo.write(".github/workflows/prod.yaml", {"name": "deploy", "env": {}, "jobs": {}}).land()
    assert "environments" not in init().policy


@pytest.mark.parametrize(("name", "today"), [("flux", "36 of 120 in prod"), ("argocd", "44 of 120 in cluster")])
def test_a_ceiling_is_proposed_with_the_rendered_numbers(repo, init, name, today):
    example(repo, name)
    drafted = init()
    assert f"Today: {today}." in drafted.text
    assert repo.write(POLICY, drafted.uncommented("invariants:")).run("lint").status == 0


@pytest.mark.parametrize(
    ("name", "edit", "rule"),
    [
        ("flux", lambda repo: repo.replace("clusters/prod/booking.yaml", "../../components/receipts", ""), "keep-data"),
        ("flux", lambda repo: repo.delete("clusters/prod/booking.yaml"), "keep-data"),
        ("flux", lambda repo: repo.replace("clusters/prod/booking.yaml", "prune: true", "prune: false"), "keep-prune"),
        ("flux", lambda repo: repo.replace("apps/mailer/release.yaml", "charts.example", "x.example"), "keep-sources"),
        ("argocd", lambda repo: repo.delete("applications/data.yaml"), "keep-data"),
        ("argocd", lambda repo: repo.replace("applications/data.yaml", "/tickets/", "/other/"), "keep-sources"),
    ],
)
def test_an_unedited_draft_forbids_deleting_data_and_changing_prune_or_sources(repo, init, name, edit, rule):
    example(repo, name)
    init()
    edit(repo.land())
    assert rule in [finding.rule for finding in repo.check().errors if finding.kind == "forbidden"]
