"""A fleet of Flux clusters in one templated environment. Each runs 2 pods of 10 connections, and 100 are allowed."""

import yaml

from tests.controllers.objects import URL, deployment, kustomization, resource
from tests.support.repos import PERMIT_ALL

FLEET = {"{cluster}": {"flux": "clusters/{cluster}"}}
POOLS = {
    "id": "pools",
    "why": "The database takes a hundred.",
    "ceiling": {"limit": 100, "sum": {"resource": "Deployment/*", "env": "DB_POOL_SIZE", "times": "pods"}},
}
KEEP = {"id": "keep", "resource": "PersistentVolumeClaim/*", "operation": "delete", "why": "It holds data."}
FROM_SETTINGS = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}


def stream(*docs):
    return yaml.safe_dump_all(docs, sort_keys=False)


def settings(**data):
    return resource("v1", "ConfigMap", "settings", "flux-system", data=data)


def add_cluster(repo, name, pods=2):
    source = resource("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", "flux-system", spec={"url": URL})
    sync = kustomization("flux-system", f"./clusters/{name}", prune=True, postBuild=FROM_SETTINGS)
    repo.write(f"clusters/{name}/flux-system/gotk-sync.yaml", stream(source, sync))
    repo.write(f"clusters/{name}/settings.yaml", settings(PODS=str(pods), CLUSTER=name))
    apps = kustomization("apps", f"./overlays/{name}", prune=True, postBuild=FROM_SETTINGS)
    repo.write(f"clusters/{name}/apps.yaml", apps)
    return repo.write(f"overlays/{name}/kustomization.yaml", {"namespace": "shop", "resources": ["../../apps/shop"]})


def lay_fleet(repo, *names, **policy):
    repo.write("apps/shop/kustomization.yaml", {"resources": ["api.yaml", "claim.yaml"]})
    repo.write("apps/shop/api.yaml", deployment("api", pods="${PODS}", pool=10))
    repo.write("apps/shop/claim.yaml", resource("v1", "PersistentVolumeClaim", "orders"))
    for name in names:
        add_cluster(repo, name)
    keys = {"people": ["dana"], "environments": FLEET, "permit": PERMIT_ALL, "forbid": [KEEP], "invariants": [POOLS]}
    return repo.policy(**keys | policy)


def set_pods(repo, cluster, pods):
    return repo.write(f"clusters/{cluster}/settings.yaml", settings(PODS=str(pods), CLUSTER=cluster))


def found(findings):
    return sorted((finding.rule or finding.kind, finding.environment) for finding in findings)
