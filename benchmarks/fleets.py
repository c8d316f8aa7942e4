"""Measures an edit to one of 50 clusters in a templated environment, against the same edit to one of 5."""

import os
import shutil
from pathlib import Path

from benchmarks.measure import Command, Table, costs, guard, run
from benchmarks.repositories import CEILING, POLICY, Files, build, deployment, fleet

_APPS = 10
_URL = "https://git.example.com/shop/fleet"
_PERMITS = """version: 1
permit:
  - {id: scale, resource: Deployment/*, operation: scale, bound: {max: 12}}
"""
_FLUX = 'environments: {"{cluster}": {flux: "clusters/{cluster}"}}\n'
_ARGOCD = f"repository: {_URL}\nenvironments:\n  site-{{site}}:\n    argocd: "
_VARIABLES = "  postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}\n"


def _kustomization(name: str, path: str, more: str = "") -> str:
    return f"""apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 10m
  prune: true
  path: ./{path}
  sourceRef: {{kind: GitRepository, name: flux-system}}
{more}"""


def _application(name: str, path: str, site: str, more: str = "") -> str:
    return f"""---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {name}, namespace: argocd}}
spec:
  project: default
  destination: {{name: "{site}", namespace: shop}}
  source:
    repoURL: {_URL}
    path: {path}
{more}"""


def _shared(pods: str) -> Files:
    """Returns ten applications and their database. The ceiling leaves room for two more pods."""
    files = {"data/pg.yaml": fleet(0, _APPS)["data/pg.yaml"]}
    for number in range(_APPS):
        manifest = deployment(number, 10)
        files[f"apps/app-{number}/app.yaml"] = manifest if number else manifest.replace("replicas: 2", pods)
        files[f"apps/app-{number}/kustomization.yaml"] = "resources: [app.yaml]\n"
    return files | {"apps/kustomization.yaml": f"resources: [{', '.join(f'app-{n}' for n in range(_APPS))}]\n"}


def _components() -> str:
    """Returns a file as large as the one that `flux bootstrap` writes, which is mostly CRDs."""
    fields = "".join(f"    field{number}:\n      description: {'What it means. ' * 8}\n" for number in range(250))
    head = "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: "
    return "# Flux Version: v2.9.0\n" + "".join(
        f"{head}k{n}.example.com\nspec:\n  schema:\n{fields}" for n in range(10)
    )


def _settings(name: str, pods: int) -> Files:
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: flux-system}\n"
    return {f"clusters/{name}/settings.yaml": f'{head}data: {{CLUSTER: {name}, PODS: "{pods}"}}\n'}


def _flux_cluster(name: str) -> Files:
    source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n"
    source += f"metadata: {{name: flux-system, namespace: flux-system}}\nspec: {{url: {_URL}, ref: {{branch: main}}}}\n"
    folder = f"clusters/{name}"
    return _settings(name, 2) | {
        f"{folder}/flux-system/gotk-components.yaml": _components(),
        f"{folder}/flux-system/gotk-sync.yaml": source + "---\n" + _kustomization("flux-system", folder),
        f"{folder}/flux-system/kustomization.yaml": "resources: [gotk-components.yaml, gotk-sync.yaml]\n",
        f"{folder}/data.yaml": _kustomization("data", "data"),
        f"{folder}/apps.yaml": _kustomization("apps", f"overlays/{name}", _VARIABLES),
        f"overlays/{name}/kustomization.yaml": "resources: [../../apps]\npatches: [{path: region.yaml}]\n",
        f"overlays/{name}/region.yaml": "apiVersion: apps/v1\nkind: Deployment\n"
        "metadata: {name: app-1, namespace: shop, labels: {cluster: '${CLUSTER}'}}\n",
    }


def _flux_fleet(names: list[str], pods: int) -> tuple[Files, Files]:
    files = _shared("replicas: ${PODS}") | {POLICY: _PERMITS + _FLUX + CEILING}
    return files | {path: text for name in names for path, text in _flux_cluster(name).items()}, _settings("c3", pods)


def _replicas(pods: object) -> str:
    return f"    kustomize: {{replicas: [{{name: app-0, count: {pods}}}]}}\n"


def _written_sites(names: list[str], pods: int) -> tuple[Files, Files]:
    def site(name: str, count: int) -> Files:
        apps = _application("apps", "apps", name, _replicas(count)) + _application("data", "data", name)
        return {f"sites/{name}/apps.yaml": apps, f"sites/{name}/kustomization.yaml": "resources: [apps.yaml]\n"}

    policy = _PERMITS + _ARGOCD + '{from: {kustomize: "sites/{site}"}}\n' + CEILING
    files = {path: text for name in names for path, text in site(name, 2).items()}
    return _shared("replicas: 2") | files | {POLICY: policy}, site("c3", pods)


def _charted_sites(names: list[str], pods: int) -> tuple[Files, Files]:
    site = "{{ .Values.site }}"
    files = {f"sites/values-{name}.yaml": f"site: {name}\npods: 2\n" for name in names} | {
        "sites/Chart.yaml": "{apiVersion: v2, name: sites, version: 1.0.0}\n",
        "sites/templates/apps.yaml": _application("apps", "apps", site, _replicas("{{ .Values.pods }}")),
        "sites/templates/data.yaml": _application("data", "data", site),
        POLICY: _PERMITS + _ARGOCD + '{from: {helm: {chart: sites, values: "sites/values-{site}.yaml"}}}\n' + CEILING,
    }
    return _shared("replicas: 2") | files, {"sites/values-c3.yaml": f"site: c3\npods: {pods}\n"}


def _clusters_built(folder: Path, names: list[str]) -> int:
    """Counts the clusters that a check builds. The real programs run behind a script that logs their arguments."""
    spies, log = folder.with_suffix(".spies"), folder.with_suffix(".log")
    spies.mkdir()
    for program in ("kustomize", "helm"):
        (spies / program).write_text(f'#!/bin/sh\necho "$*" >> "{log}"\nexec "{shutil.which(program)}" "$@"\n')
        (spies / program).chmod(0o755)
    run(Command(folder, ("env", f"PATH={spies}{os.pathsep}{os.environ['PATH']}", *guard(folder).args)))
    asked = log.read_text()
    return sum(f"/{name}\n" in asked or f"-{name}.yaml" in asked for name in names)


def fleets(root: Path, table: Table) -> None:
    # A chart can compute any path, so only its output tells what a site reads. That layout has no target.
    layouts = [
        ("Flux cluster", _flux_fleet, True),
        ("Argo CD site", _written_sites, True),
        ("site of an Argo CD chart", _charted_sites, False),
    ]
    names = [f"c{number}" for number in range(50)]
    for what, lay_out, has_target in layouts:
        folders = []
        for size in (50, 5):
            (base, proposal), (_, excess) = lay_out(names[:size], 4), lay_out(names[:size], 5)
            folders.append(build(root / f"{lay_out.__name__}-{size}", base, proposal=proposal, excess=excess))
            run(guard(folders[-1], "excess", status=1))
        built = _clusters_built(folders[0], names)
        table.add(f"an edit to one {what} of 50: those built", built, 1, built, 1 if has_target else None)
        table.times("the same, against one of 5", *costs(*map(guard, folders)), 2 if has_target else None)
