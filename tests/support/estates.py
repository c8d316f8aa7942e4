"""Writes the same few services as plain manifests, for Flux or for Argo CD, and works out what each layout deploys."""

import shutil
from typing import NamedTuple

import yaml

from tests.support.repos import NOW

LAYOUTS = ("plain", "flux", "argocd")
URL = "https://git.example.com/acme/ops"
CHART = {
    "Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}\n",
    "values.yaml": """\
replicas: 1
pool: 5
memory: 256Mi
tag: 1.4.2
logLevel: info
autoscaling: {enabled: false, min: 2, max: 4, cpu: 70}
ingress: {enabled: false, host: app.example.com}
""",
    "templates/deployment.yaml": """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  template:
    spec:
      containers:
        - name: app
          image: example.com/app:{{ .Values.tag }}
          resources: {limits: {memory: {{ .Values.memory }}}}
          env:
            - {name: POOL, value: {{ .Values.pool | quote }}}
            - {name: LOG_LEVEL, value: {{ .Values.logLevel }}}
""",
    "templates/hpa.yaml": """\
{{- if .Values.autoscaling.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: {{ .Release.Name }}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}}
  minReplicas: {{ .Values.autoscaling.min }}
  maxReplicas: {{ .Values.autoscaling.max }}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {averageUtilization: {{ .Values.autoscaling.cpu }}}}}
{{- end }}
""",
    "templates/ingress.yaml": """\
{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: {{ .Release.Name }}}
spec: {rules: [{host: {{ .Values.ingress.host }}}]}
{{- end }}
""",
}


class Service(NamedTuple):
    name: str
    replicas: int = 4
    pool: int = 10
    memory: int = 512  # in Mi
    autoscaler: tuple[int, int] | None = None
    tag: str = "1.4.2"
    more: dict | None = None  # other values of the chart

    def values(self):
        values = {"replicas": self.replicas, "pool": self.pool, "memory": f"{self.memory}Mi", "tag": self.tag}
        if self.autoscaler:
            values["autoscaling"] = {"enabled": True, "min": self.autoscaler[0], "max": self.autoscaler[1], "cpu": 80}
        return values | (self.more or {})


def _resource(api, kind, name, namespace, **more):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "namespace": namespace}, **more}


def _plain(service):
    container = {
        "name": "app",
        "image": f"example.com/app:{service.tag}",
        "resources": {"limits": {"memory": f"{service.memory}Mi"}},
        "env": [{"name": "POOL", "value": str(service.pool)}],
    }
    spec = {} if service.autoscaler else {"replicas": service.replicas}
    spec["template"] = {"spec": {"containers": [container]}}
    files = {f"apps/{service.name}.yaml": _resource("apps/v1", "Deployment", service.name, "shop", spec=spec)}
    if service.autoscaler:
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": service.name}
        spec = {"scaleTargetRef": target, "minReplicas": service.autoscaler[0], "maxReplicas": service.autoscaler[1]}
        autoscaler = _resource("autoscaling/v2", "HorizontalPodAutoscaler", service.name, "shop", spec=spec)
        files[f"apps/{service.name}-hpa.yaml"] = autoscaler
    return files


def _flux(service):
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    chart = {"spec": {"chart": "./chart", "reconcileStrategy": "Revision", "sourceRef": source}}
    spec = {"interval": "10m", "chart": chart, "values": service.values()}
    release = _resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", service.name, "shop", spec=spec)
    return {f"apps/{service.name}.yaml": release}


def _application(name, namespace, **source):
    spec = {"project": "default", "destination": {"name": "in-cluster", "namespace": namespace}}
    spec["source"] = {"repoURL": URL, "targetRevision": "main", **source}
    return _resource("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)


def _argocd(service):
    helm = {"valueFiles": [f"../values/{service.name}.yaml"]}
    return {
        f"apps/{service.name}.yaml": _application(service.name, "shop", path="chart", helm=helm),
        f"values/{service.name}.yaml": service.values(),
    }


class Estate:
    def __init__(self, repo, layout):
        self.repo, self.layout = repo, layout

    def land(self, *services, max_connections=200, **policy):
        repo = self.repo
        for file, text in CHART.items() if self.layout != "plain" else ():
            repo.write(f"chart/{file}", text)
        if self.layout == "flux":
            spec = {"interval": "1m", "url": URL, "ref": {"branch": "main"}}
            source = _resource("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", "flux-system", spec=spec)
            spec = {"prune": True, "path": "./apps", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
            apps = _resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", "flux-system", spec=spec)
            repo.write("cluster/source.yaml", source).write("cluster/apps.yaml", apps)
            policy = {"repository": URL, "environments": {"prod": {"flux": "cluster"}}} | policy
        elif self.layout == "argocd":
            repo.write("root.yaml", _application("root", "argocd", path="apps"))
            policy = {"repository": URL, "environments": {"prod": {"argocd": "root.yaml"}}} | policy
        self.write(*services, max_connections=max_connections)
        repo.policy(owner="@example/platform", **policy).land()
        return self

    def write(self, *services, max_connections=200):
        """Writes these services, and removes all others."""
        for folder in ("apps", "values"):
            shutil.rmtree(self.repo.path / folder, ignore_errors=True)
        files_of = {"plain": _plain, "flux": _flux, "argocd": _argocd}[self.layout]
        for service in services:
            for file, content in files_of(service).items():
                self.repo.write(file, content)
        spec = {"maxConnections": max_connections}
        self.repo.write("apps/pg.yaml", _resource("example.com/v1", "Database", "pg", "shop", spec=spec))
        return self

    def fix(self, *args):
        return self.repo.run("fix", "--now", NOW, *args)

    def deployed(self):
        if self.layout == "plain":
            return [yaml.safe_load(file.read_text()) for file in sorted((self.repo.path / "apps").iterdir())]
        return [found["object"] for found in self.repo.run("render", "--format", "json").json["resources"]]

    def levels(self):
        """Returns the amounts that a repair must not leave below both the base and the proposal.

        They are worked out without the guard's own code. A name that ends in `-v2` counts as the name without that
        suffix.
        """
        resources = self.deployed()
        by_kind = {kind: {} for kind in ("Deployment", "HorizontalPodAutoscaler")}
        levels = {"connections": 0}
        for resource in resources:
            name = resource["metadata"]["name"]
            levels[resource["kind"], name.removesuffix("-v2")] = 1
            by_kind.get(resource["kind"], {})[name] = resource["spec"]
        for name, spec in by_kind["Deployment"].items():
            [container] = spec["template"]["spec"]["containers"]
            limit, pool = container["resources"]["limits"]["memory"], int(container["env"][0]["value"])
            memory = int(limit[:-2]) * (1024 if limit.endswith("Gi") else 1)
            autoscaler = by_kind["HorizontalPodAutoscaler"].get(name)
            replicas = spec.get("replicas", 1)
            fewest, most = (autoscaler["minReplicas"], autoscaler["maxReplicas"]) if autoscaler else [replicas] * 2
            levels["connections"] += pool * most
            own = {"fewest": fewest, "most": most, "connections": pool * most, "memory": memory}
            own |= {"least memory in all": memory * fewest, "most memory in all": memory * most}
            levels |= {(name.removesuffix("-v2"), what): amount for what, amount in own.items()}
        return levels


def below_both(base, proposed, outcome):
    least = {key: min(base[key], proposed[key]) for key in base.keys() & proposed.keys()}
    return {key: (outcome.get(key, 0), amount) for key, amount in least.items() if outcome.get(key, 0) < amount}


def permit(id, operation, resource="Deployment/*", **more):
    return {"id": id, "resource": resource, "operation": operation, **more}


SCALED = ["Deployment/*", "HorizontalPodAutoscaler/*"]
CONNECTIONS = {
    "id": "connections",
    "why": "The database refuses logins past its limit.",
    "owner": "@example/dba",
    "ceiling": {
        "limit": {"resource": "Database/pg", "field": "spec.maxConnections"},
        "sum": {"resource": "Deployment/*", "env": "POOL", "times": "pods"},
    },
}
