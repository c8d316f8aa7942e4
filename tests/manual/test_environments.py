"""The policies of docs/environments.md that read another repository. A server on loopback is its mirror."""

import pytest

from tests.manual.steps import Example
from tests.support.manual import Block, named_blocks
from tests.support.remotes import web_server
from tests.support.repos import EXAMPLES, ROOT, guard

pytestmark = pytest.mark.needs("kustomize", "helm")

TENANT = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: shop, namespace: flux-system}
spec: {url: "https://git.example.com/acme/shop", ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec: {sourceRef: {kind: GitRepository, name: shop}, path: apps, targetNamespace: tenant}
"""


@pytest.fixture
def site(tmp_path):
    with web_server(tmp_path / "site") as site:
        yield site


def start_example(repo, name, policy, other, site):
    mirrors = f"mirrors:\n  https://git.example.com/acme/{other}: {site.url}/{other}.git\n"
    Example(repo, name).run(Block(ROOT / "docs/environments.md", 1, "yaml", policy + mirrors))


def test_a_limit_in_another_repository_counts_in_a_ceiling(repo, site):
    [policy] = named_blocks("environments-other-repository")
    infra = site.git("infra.git").lay(EXAMPLES / "terraform")
    infra.replace("infra/prod.tfvars", "db.t4g.medium", "db.t4g.small")
    infra.land()
    start_example(repo, "terraform", policy, "infra", site)
    # The copy of infra/ in this repository has the larger class, under which this pool would pass.
    repo.replace("apps/orders/api.yaml", '"30"', '"31"')
    result = guard(repo.path, "check")
    assert result.status == 1, result.err
    assert "error[db-connections]" in result.out


def test_a_fleet_deploys_the_work_tree_of_its_tenant(repo, site):
    [policy] = named_blocks("environments-tenant")
    fleet = site.git("fleet.git").lay(EXAMPLES / "terraform")
    fleet.write("clusters/prod/shop.yaml", TENANT)
    fleet.land()
    start_example(repo, "shop", policy, "fleet", site)
    repo.replace("apps/api.yaml", "replicas: 4", "replicas: 5")
    resources = guard(repo.path, "render", "--format", "json").json["resources"]
    deployed = [entry["object"] for entry in resources if entry["parent"] == "Kustomization/shop"]
    [api] = [body for body in deployed if (body["kind"], body["metadata"]["name"]) == ("Deployment", "api")]
    assert (api["metadata"]["namespace"], api["spec"]["replicas"]) == ("tenant", 5)
