"""A cache that other trees, options and programs have filled gives the same reports as a run with no cache.

Each setting below changes what is deployed, through one part of a build's key. The settings are switched one at a time,
so the cache always holds builds that differ from the wanted ones in that part alone.
"""

import json
import random
import shutil

import pytest

from tests.support.documents import config_map_text, resource, stream
from tests.support.seeds import seeds
from tests.support.shims import Shim

pytestmark = pytest.mark.needs("kustomize", "helm")

URL = "https://git.example.com/acme/ops"
OF_CHART = ("content", "path", "mode", "name", "namespace", "kube_version", "version of helm")
SETTINGS = {
    "kustomize": ("content", "patch", "namespace", "variable", "version of kustomize"),
    "helm": OF_CHART,
    "flux": (*OF_CHART, "inline", "optional file", "patch", "version of kustomize"),
    "argocd": (*OF_CHART, "inline", "optional file"),
}
DEPLOYMENT = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app}\nspec: {replicas: %s}\n"
SEEN = """{{ list .Release.Name .Release.Namespace .Capabilities.KubeVersion.Minor .Values.inline .Values.optional
    ((.Files.Glob "files/*").AsConfig) "BY_VERSION" | toJson | quote }}"""
POLICY = {
    "repository": URL,
    "permit": [{"id": "scale", "resource": "Deployment/*", "operation": "scale", "bound": {"max": 5}}],
    "invariants": [
        {
            "id": "pods",
            "why": "The nodes hold no more.",
            "ceiling": {"limit": 4, "sum": {"resource": "Deployment/*", "field": "spec.replicas"}},
        }
    ],
}


def word(turned, setting):
    return "two" if setting in turned else "one"


def patch(turned):
    operation = {"op": "add", "path": "/data/patched", "value": word(turned, "patch")}
    return {"target": {"kind": "ConfigMap"}, "patch": json.dumps([operation])}


def lay_kustomization(repo, turned):
    repo.write("base/settings.yaml", config_map_text(f"{word(turned, 'content')} BY_VERSION"))
    repo.write("base/kustomization.yaml", {"resources": ["settings.yaml"]}).write("app/size.yaml", DEPLOYMENT % 1)
    overlay = {"resources": ["../base", "size.yaml"], "namespace": word(turned, "namespace")}
    repo.write("app/kustomization.yaml", overlay | {"patches": [patch(turned)]})
    return {"kustomize": "app"}


def lay_chart(repo, turned):
    repo.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "app", "version": "1.0.0"})
    repo.write("chart/templates/all.yaml", config_map_text(SEEN) + "---\n" + DEPLOYMENT % " {{ .Values.replicas }} ")
    repo.write("chart/files/content", word(turned, "content")).write(f"chart/files/{word(turned, 'path')}", "text")
    # The alias has the same bytes in git either way. With the other link, the chart also reads the same paths.
    repo.link("chart/files/link", "content")
    (repo.link if "mode" in turned else repo.write)("chart/files/alias", "content")
    repo.write("app/size.yaml", "replicas: 1\n")
    if "optional file" in turned:
        repo.write("app/optional.yaml", "optional: there\n")
    return word(turned, "name"), word(turned, "namespace"), "1.30.0" if "kube_version" in turned else "1.29.0"


def lay_helm(repo, turned):
    name, namespace, kube_version = lay_chart(repo, turned)
    options = {"release": name, "namespace": namespace, "kube_version": kube_version}
    return {"helm": {"chart": "chart", "values": "app/size.yaml", **options}}


def lay_flux(repo, turned):
    name, namespace, kube_version = lay_chart(repo, turned)
    source = resource("GitRepository", "ops", "source.toolkit.fluxcd.io/v1") | {"spec": {"url": URL}}
    chart = {
        "chart": "chart",
        "reconcileStrategy": "Revision",
        "sourceRef": {"kind": "GitRepository", "name": "ops"},
        "valuesFiles": ["app/size.yaml", "app/optional.yaml"],
        "ignoreMissingValuesFiles": True,
    }
    spec = {"chart": {"spec": chart}, "releaseName": name, "targetNamespace": namespace}
    spec |= {"values": {"inline": word(turned, "inline")}}
    spec |= {"postRenderers": [{"kustomize": {"patches": [patch(turned)]}}]}
    release = resource("HelmRelease", "app", "helm.toolkit.fluxcd.io/v2") | {"spec": spec}
    for body in (source, release):
        body["metadata"]["namespace"] = "flux-system"
    repo.write("cluster/all.yaml", stream(source, release)).write(
        "cluster/by.yaml", config_map_text("BY_VERSION", "by")
    )
    return {"flux": {"path": "cluster", "kube_version": kube_version}}


def lay_argocd(repo, turned):
    name, namespace, kube_version = lay_chart(repo, turned)
    helm = {
        "releaseName": name,
        "kubeVersion": kube_version,
        "valueFiles": ["../app/size.yaml", "../app/optional.yaml"],
        "ignoreMissingValueFiles": True,
        "parameters": [{"name": "inline", "value": word(turned, "inline")}],
    }
    spec = {"project": "default", "destination": {"name": "in-cluster", "namespace": namespace}}
    spec |= {"source": {"repoURL": URL, "path": "chart", "helm": helm}}
    repo.write("cluster/app.yaml", resource("Application", "app", "argoproj.io/v1alpha1") | {"spec": spec})
    return {"argocd": "cluster"}


LAYOUTS = {"kustomize": lay_kustomization, "helm": lay_helm, "flux": lay_flux, "argocd": lay_argocd}


@seeds(1)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_warm_cache_gives_the_reports_of_no_cache(repo, tmp_path, cache_misses, layout, seed):
    chance, settings = random.Random(f"warm {layout} {seed}"), SETTINGS[layout]
    shims = {program: Shim(tmp_path / "bin", program, "") for program in ("kustomize", "helm")}
    turned = {setting for setting in settings if chance.random() < 0.5}
    checked, last_render = chance.sample(settings, 2), None
    for setting in (None, *chance.sample(settings, len(settings))):
        turned ^= {setting}
        for folder in ("app", "base", "chart", "cluster"):
            shutil.rmtree(repo.path / folder, ignore_errors=True)
        repo.policy(environments={"prod": LAYOUTS[layout](repo, turned)}, **POLICY).land()
        for program, shim in shims.items():
            shim.choose("v5.9.0" if f"version of {program}" in turned else "v5.8.1")
        env = shims["helm"].env | ({"KUSTOMIZE_ENABLE_MANAGEDBY_LABEL": "on"} if "variable" in turned else {})

        render = repo.run("render", "--no-cache", env=env)
        assert (render.status, render != last_render) == (0, True), (setting, render)
        assert repo.run("render", env=env) == render, setting
        last_render = render

        if setting in checked:
            repo.replace("app/size.yaml", "replicas: 1", f"replicas: {chance.randint(2, 7)}")
            style = chance.choice(["text", "json", "markdown"])
            report = repo.check("--no-cache", format=style, env=env)
            assert (report.status in (0, 1), "Deployment/app" in report.out) == (True, True), report
            assert repo.check(format=style, env=env) == report, setting
            cache_misses.clear()
            assert repo.check(format=style, env=env) == report, setting
            # A folder of plain manifests needs no program, and is not stored.
            assert {type(build).__name__ for build in cache_misses} <= {"Directory"}
