"""One chart in several versions, and a repository that deploys it by Flux or by Argo CD."""

from typing import NamedTuple

from tests.support.cluster import named
from tests.support.documents import stream
from tests.support.repos import PERMIT_ALL
from tests.support.sites import workload

FIRST, HARMLESS, PRIVILEGED = VERSIONS = "1.0.0", "1.1.0", "2.0.0"
OWN = "https://git.example.com/acme/ops"
NO_PRIVILEGE = {"id": "no-privilege", "resource": "Deployment/*", "field": "**.privileged", "why": "It owns the node."}
CHART = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
SOURCE_API = "source.toolkit.fluxcd.io/v1"


class Origin(NamedTuple):
    kind: str  # `index`, `oci` or `git`
    url: str
    requests: list


def api(version):
    more = {"securityContext": {"privileged": True}} if version == PRIVILEGED else {}
    return workload("api", image=f"images.example.com/api:{version}", **more)


def write_chart(repo, folder, version):
    repo.write(f"{folder}/Chart.yaml", {"apiVersion": "v2", "name": "api", "version": version})
    repo.write(f"{folder}/values.yaml", "{}").write(f"{folder}/templates/api.yaml", api(version))
    about = "{apiVersion: v1, kind: ConfigMap, metadata: {name: about}, data: {version: '{{ .Chart.Version }}'}}"
    return repo.write(f"{folder}/templates/about.yaml", about)


def write_umbrella(repo, file, url, version):
    """Writes a local chart that depends on the remote one, or that chart's lock file."""
    chart = {"apiVersion": "v2", "name": "all", "version": "1.0.0"} if file == "Chart.yaml" else {}
    return repo.write(f"all/{file}", chart | {"dependencies": [{"name": "api", "repository": url, "version": version}]})


class Deployer:
    """Writes the manifests that deploy the chart. Its methods edit the work tree."""

    def __init__(self, repo):
        self.repo = repo
        repo.policy(repository=OWN, environments={"prod": {self.key: "cluster"}})
        repo.policy(permit=PERMIT_ALL, forbid=[NO_PRIVILEGE])

    def allow(self, *addresses):
        self.repo.policy(remote=[f"{each}/**" for each in addresses] or None)
        return self

    def _write(self, *bodies):
        return self.repo.write("cluster/api.yaml", stream(*bodies))


class Flux(Deployer):
    key = "flux"

    def chart(self, origin, version):
        if origin.kind == "oci":
            key = "digest" if ":" in version else "tag" if version[0].isalnum() else "semver"
            source = self._source("OCIRepository", url=f"{origin.url}/api", ref={key: version}, insecure=True)
            return self._write(source, self._release(chartRef={"kind": "OCIRepository", "name": "origin"}))
        if origin.kind == "git":
            chart = {"chart": "charts/api", "sourceRef": {"kind": "GitRepository", "name": "origin"}}
            return self._write(self._git(origin.url, version), self._release(chart={"spec": chart}))
        chart = {"chart": "api", "version": version, "sourceRef": {"kind": "HelmRepository", "name": "origin"}}
        more = {"type": "oci", "insecure": True} if origin.url.startswith("oci:") else {}
        source = self._source("HelmRepository", url=origin.url, **more)
        return self._write(source, self._release(chart={"spec": chart}))

    def own_chart(self, folder):
        chart = {"chart": folder, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
        return self._write(self._release(chart={"spec": chart}))

    def folder(self, path, url=None, version=None):
        spec = {"path": path, "sourceRef": {"kind": "GitRepository", "name": "origin" if url else "flux-system"}}
        body = named("Kustomization", "api", "kustomize.toolkit.fluxcd.io/v1", "flux-system", spec=spec)
        return self._write(body, *([self._git(url, version)] if url else []))

    def _git(self, url, version):
        key = "commit" if version.isalnum() else "tag" if version[0].isdigit() else "semver"
        return self._source("GitRepository", url=url, ref={key: version})

    def _source(self, kind, **spec):
        return named(kind, "origin", SOURCE_API, "flux-system", spec=spec)

    def _release(self, **spec):
        return named("HelmRelease", "api", "helm.toolkit.fluxcd.io/v2", "flux-system", spec=spec)


class ArgoCD(Deployer):
    key = "argocd"

    def chart(self, origin, version):
        if origin.kind == "git":
            return self.folder("charts/api", origin.url, version)
        if origin.kind == "oci":
            return self.application(repoURL=f"{origin.url}/api", path=".", targetRevision=version)
        return self.application(repoURL=origin.url.removeprefix("oci://"), chart="api", targetRevision=version)

    def folder(self, path, url=OWN, version="main"):
        return self.application(repoURL=url, path=path, targetRevision=version)

    own_chart = folder

    def application(self, **source):
        spec = {"project": "default", "source": source, "destination": {"name": "in-cluster", "namespace": "shop"}}
        return self._write(named("Application", "api", "argoproj.io/v1alpha1", "argocd", spec=spec))


def page(repo, *args, **how):
    return repo.run("render", "--format", "json", *args, **how).json


def deployed_version(repo, **how):
    found = page(repo, **how)
    assert found["unseen"] == []
    [body] = (each["object"] for each in found["resources"] if each["object"]["kind"] == "Deployment")
    return body["spec"]["template"]["spec"]["containers"][0]["image"].rpartition(":")[2]


def blind_spot(repo, *args):
    [spot] = page(repo, *args)["unseen"]
    return spot["reason"]


def findings(result):
    return [each.kind for each in result.findings]
