"""Among many releases, only the charts that a verdict needs are fetched."""

import re

import pytest
import yaml

from gitops_guard.render.archives import packed
from tests.render.remote.deployments import CHART, FIRST, SOURCE_API, ArgoCD, Flux, findings
from tests.support.cluster import named
from tests.support.documents import stream
from tests.support.needs import CEL_ENGINE

pytestmark = pytest.mark.needs("kustomize", "helm")
TEMPLATE = b"""
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}", namespace: "{{ .Values.into | default .Release.Namespace }}"}
spec: {replicas: {{ .Values.replicas }}, template: {spec: {containers: [{name: app, image: "app:1"}]}}}
{{- if .Values.scaled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: "{{ .Release.Name }}"}
spec: {maxReplicas: 50, scaleTargetRef: {kind: Deployment, name: {{ .Values.scaled }} }}
{{- end }}
"""


def chart(name, template=TEMPLATE):
    about = f"{{apiVersion: v2, name: {name}, version: {FIRST}}}".encode()
    return packed({f"{name}/Chart.yaml": about, f"{name}/templates/a.yaml": template})


class Estate:
    """Many releases, each with a chart of its own."""

    def __init__(self, deployer, origin, web, registry=None):
        self.deployer, self.origin, self.web, self.registry = deployer.allow(origin.url), origin, web, registry
        self.repo, self._entries = deployer.repo, {}

    def publish(self, name, template=TEMPLATE):
        if self.registry:
            return self.registry.push_layers(f"charts/{name}", FIRST, (CHART, chart(name, template)))
        (self.web.folder / f"charts/{name}.tgz").write_bytes(chart(name, template))
        self._entries[name] = [{"version": FIRST, "urls": [f"{name}.tgz"]}]
        return (self.web.folder / "charts/index.yaml").write_text(yaml.safe_dump({"entries": self._entries}))

    def deploy(self, name, namespace, **values):
        values, url = {"replicas": 1} | values, self.origin.url
        if self.deployer.key == "argocd":
            where = {"repoURL": f"{url}/{name}", "path": "."} if self.registry else {"repoURL": url, "chart": name}
            source = where | {"targetRevision": FIRST, "helm": {"valuesObject": values}}
            spec = {"project": "default", "source": source, "destination": {"name": "a", "namespace": namespace}}
            body = named("Application", name, "argoproj.io/v1alpha1", "argocd", spec=spec)
            return self.repo.write(f"cluster/{name}.yaml", body)
        source = named("HelmRepository", name, SOURCE_API, namespace, spec={"url": url})
        reference = {"chart": name, "version": FIRST, "sourceRef": {"kind": "HelmRepository", "name": name}}
        spec = {"chart": {"spec": reference}, "values": values}
        release = named("HelmRelease", name, "helm.toolkit.fluxcd.io/v2", namespace, spec=spec)
        return self.repo.write(f"cluster/{name}.yaml", stream(source, release))

    def fill(self, number, namespace_of):
        for index in range(number):
            self.publish(f"app-{index}")
            self.deploy(f"app-{index}", namespace_of(index))
        if self.deployer.key == "argocd":
            self.repo.policy(environments={"prod": {"argocd": "cluster/*.yaml"}})
        return self.repo

    @property
    def fetched(self):
        return sorted({name for path in self.web.requests for name in re.findall(r"app-[0-9]+", path)})


def ceiling(limit, **selector):
    term = {"resource": "Deployment/*", "times": "pods", "field": "spec.replicas"} | selector
    return [{"id": "room", "why": "The nodes hold no more.", "ceiling": {"limit": limit, "sum": term}}]


@pytest.fixture
def estate(deployer, index, web):
    return Estate(deployer, index, web)


@pytest.mark.parametrize("kind", ["index", pytest.param("oci", marks=pytest.mark.needs("docker-registry"))])
@pytest.mark.needs(CEL_ENGINE)
def test_an_edit_to_one_release_among_100_fetches_only_its_own_chart(deployer, web, request, kind):
    registry = request.getfixturevalue("pushed")[0] if kind == "oci" else None
    estate = Estate(deployer, request.getfixturevalue(kind), web, registry)
    permits = [{"id": "all", "resource": "*/*", "namespace": ["shop", "argocd"], "operation": "any"}]
    least = {"id": "least", "why": "Uptime.", "require": {"resource": "Deployment/*", "field": "spec.replicas"}}
    rule = {"resource": "Deployment/*", "expression": "object.spec.replicas < 9"}
    invariants = [least, {"id": "most", "why": "Room.", "cel": rule}]
    estate.fill(100, lambda index: "shop").policy(permit=permits, invariants=invariants).land()
    result = estate.deploy("app-7", "shop", replicas=2).check()
    assert (result.findings, "Deployment/app-7" in [each.resource for each in result.changes]) == ([], True)
    assert estate.fetched == ["app-7"]
    assert estate.deploy("app-7", "shop", replicas=9).check().kinds == ["invariant"]
    assert estate.fetched == ["app-7"]


def test_a_total_fetches_the_charts_of_its_namespaces(estate):
    estate.fill(6, lambda index: f"team-{index // 2}").policy(invariants=ceiling(4, namespace="team-1")).land()
    [error] = estate.deploy("app-2", "team-1", replicas=2).check().errors
    assert (error.detail["total"], estate.fetched) == (5, ["app-2", "app-3"])


def test_a_total_fetches_the_charts_whose_values_name_one_of_its_namespaces(estate):
    estate.fill(3, lambda index: f"team-{index}").policy(invariants=ceiling(4, namespace="team-1"))
    estate.deploy("app-0", "team-0", into="team-1").land()
    [error] = estate.deploy("app-1", "team-1", replicas=2).check().errors
    assert (error.detail["total"], estate.fetched) == (5, ["app-0", "app-1"])


def test_a_total_counts_an_autoscaler_from_another_chart_of_the_namespace(estate):
    estate.fill(3, lambda index: f"team-{index // 2}").policy(invariants=ceiling(60, namespace="team-0"))
    estate.deploy("app-1", "team-0", scaled="app-0").land()
    [error] = estate.deploy("app-0", "team-0", replicas=2).check().errors
    assert (error.detail["total"], estate.fetched) == (101, ["app-0", "app-1"])


def test_a_total_with_no_namespace_counts_a_chart_that_picks_its_own_namespace(estate):
    estate.fill(2, lambda index: f"team-{index}").policy(invariants=ceiling(52))
    fixed = re.sub(rb"metadata: .*", b"metadata: {name: app-1, namespace: elsewhere}", TEMPLATE)
    estate.publish("app-1", fixed)
    estate.deploy("app-1", "team-1", scaled="app-1").land()
    [error] = estate.deploy("app-0", "team-0", replicas=2).check().errors
    assert error.detail["total"] == 54


def test_a_release_in_fluxs_own_namespace_may_deploy_anywhere(repo, index, web):
    estate = Estate(Flux(repo), index, web)
    estate.fill(2, ["shop", "flux-system"].__getitem__).policy(invariants=ceiling(4, namespace="shop"))
    estate.publish("app-1", TEMPLATE.replace(b".Release.Namespace", b'"shop"'))
    repo.land()
    assert estate.deploy("app-0", "shop", replicas=2).check().kinds == ["invariant"]


def test_the_fragile_warning_fetches_only_the_changed_chart(repo, index, web):
    estate = Estate(ArgoCD(repo), index, web)
    estate.fill(3, lambda index: "shop")
    estate.deploy("app-0", "shop", scaled="app-0").land()
    assert findings(estate.deploy("app-0", "shop", scaled="app-0", replicas=2).check()) == ["fragile"]
    assert estate.fetched == ["app-0"]


def test_lint_and_check_warn_of_a_chart_that_a_total_would_miss(estate):
    estate.fill(2, lambda index: f"team-{index}").policy(invariants=ceiling(9, namespace="team-0"))
    estate.publish("app-1", TEMPLATE.replace(b".Release.Namespace", b'"team-0"'))
    repo = estate.repo.land()
    for result in (repo.run("lint", "--format", "json"), estate.deploy("app-1", "team-1", replicas=2).check()):
        [warning] = (each for each in result.warnings if each.rule == "room")
        assert (warning.resource, "name team-0 in that release's values" in warning.remedy) == (
            "Deployment/app-1",
            True,
        )
    assert estate.deploy("app-1", "team-1", replicas=2, namespace_of_chart="team-0").check().findings == []
