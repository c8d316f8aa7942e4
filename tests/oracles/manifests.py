"""Provides the manifests that the generated repositories deploy, for both Flux and Argo CD."""

import yaml

from tests.support.cluster import named
from tests.support.documents import stream
from tests.support.sites import workload

WEB, JOBS = "images.example.com/web", "images.example.com/jobs"
DIGEST = "sha256:" + "ab" * 32
PATCHES = {
    "strategic merge": {"patch": yaml.safe_dump(named("Deployment", "web", "apps/v1", spec={"replicas": 50}))},
    "JSON 6902": {
        "patch": "- {op: add, path: /spec/replicas, value: 7}",
        "target": {"group": "apps", "version": "v1", "kind": "Deployment", "name": "web|jobs"},
    },
    "by label": {
        "patch": yaml.safe_dump(named("Deployment", "any", "apps/v1", spec={"paused": True})),
        "target": {"labelSelector": "tier=back"},
    },
    "deleting": {
        "patch": yaml.safe_dump(named("Service", "any") | {"$patch": "delete"}),
        "target": {"kind": "Service"},
    },
}


def marker(name, namespace=None, **data):
    """Returns a ConfigMap whose presence in the output shows that its file was read."""
    return named("ConfigMap", name, namespace=namespace, **({"data": data} if data else {}))


def write_workloads(repo, folder):
    """Returns the names of the files."""
    jobs = workload("jobs")
    jobs["metadata"] |= {"namespace": "own", "labels": {"tier": "back", "team": "own"}}
    repo.write(
        f"{folder}/web.yaml", stream(workload("web"), named("Service", "web", spec={"selector": {"app": "web"}}))
    )
    repo.write(f"{folder}/jobs.yml", stream(jobs, named("ClusterRole", "reader", "rbac.authorization.k8s.io/v1")))
    return ["web.yaml", "jobs.yml"]


def write_components(repo, folder):
    head = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
    repo.write(f"{folder}/volume/claim.yaml", named("PersistentVolumeClaim", "data"))
    repo.write(f"{folder}/volume/kustomization.yaml", head | {"resources": ["claim.yaml"]})
    repo.write(f"{folder}/large/kustomization.yaml", head | {"replicas": [{"name": "web", "count": 9}]})


def own_options(case):
    """Returns random options for a folder's own kustomization, which a controller's options must combine with."""
    options = {
        "namespace": "written",
        "namePrefix": "a-",
        "nameSuffix": "-z",
        "commonLabels": {"team": "written"},
        "commonAnnotations": {"note": "written"},
        "labels": [{"pairs": {"zone": "written"}, "includeSelectors": case.random() < 0.5}],
        "images": [{"name": WEB, "newName": "mirror.example.com/web", "newTag": "1.1"}],
        "replicas": [{"name": "web", "count": 2}],
        "patches": [{"patch": "- {op: add, path: /spec/replicas, value: 3}", "target": {"kind": "Deployment"}}],
        "components": ["../parts/large"],
    }
    return {key: value for key, value in options.items() if case.has(f"its own {key}", 0.3)}


def patches(case):
    return [PATCHES[each] for each in dict.fromkeys(case.one("patch", PATCHES) for _ in range(2))]
