"""A check that builds as little as it can gives the same report as one that builds everything with plain kustomize."""

import json
import random

import pytest
import yaml
from deepdiff import DeepDiff

from tests.soundness import fleets
from tests.soundness.build_shortcuts import turn_off
from tests.support.documents import resource
from tests.support.seeds import seeds

pytestmark = pytest.mark.needs("kustomize", "helm")

PERMITS = [{"id": "scale", "resource": "Deployment/*", "operation": "scale", "bound": {"max": 8}}]
FORBIDS = [{"id": "keep", "resource": "PersistentVolumeClaim/*", "operation": "delete", "why": "It holds data."}]
PODS = {"resource": "Deployment/*", "env": "POOL", "times": "pods"}
INVARIANTS = [{"id": "connections", "why": "Logins fail.", "ceiling": {"limit": 55, "sum": PODS}}]
CHART = {"apiVersion": "v2", "name": "chart", "version": "1.0.0"}


def workload(name, replicas=2):
    container = {"name": "app", "image": "app:1", "env": [{"name": "POOL", "value": "5"}]}
    spec = {"replicas": replicas, "template": {"spec": {"containers": [container]}}}
    return resource("Deployment", name, "apps/v1") | {"spec": spec}


class Estate(fleets.Fleet):
    """Two teams, plus builds whose share of the total cannot be seen by a quick look at their files."""

    def __init__(self, chance, controller):
        super().__init__(chance, controller)
        self.texts = {}
        for team in self.teams:
            self.files[f"{team}/web.yaml"] = workload("web")

    def add_build(self, name, listing, parents="parents", namespace="more", **files):
        parent = fleets.kustomization(name) if self.is_flux else fleets.application(name, name, namespace)
        self.files |= {f"{name}/{file}.yaml": body for file, body in files.items()}
        resources = [f"{file}.yaml" for file in files]
        self.files[f"{name}/kustomization.yaml"] = {"namespace": namespace, "resources": resources} | listing
        self.files[f"{parents}/{name}.yaml"] = parent
        return parent

    def lay(self, repo, **policy):
        super().lay(repo, **policy)
        for file, respell in self.texts.items():
            repo.write(file, respell(repo.read(file)).encode())
        return repo


def with_escapes(word):
    """Returns a function that rewrites a file as JSON, with the first letter of the word as an escape."""
    return lambda text: json.dumps(yaml.safe_load(text)).replace(word, f"\\u{ord(word[0]):04x}{word[1:]}")


# Each of these traps adds builds to an estate, and returns an edit that matters only through those builds.


def a_parent_inside_a_build(estate):
    namespace = "flux-system" if estate.is_flux else "argocd"
    estate.add_build("outer", {"resources": ["inner.yaml"]}, namespace=namespace)
    estate.add_build("inner", {}, parents="outer", worker=workload("worker"))
    estate.texts["outer/inner.yaml"] = with_escapes("kustomize.toolkit" if estate.is_flux else "argoproj")
    return lambda changed: changed.files["inner/worker.yaml"]["spec"].update(replicas=8)


def an_autoscaler_in_another_build(estate):
    team = estate.teams[0]
    target = {"kind": "Deployment", "name": estate.label(team, "web").partition("/")[2]}
    spec = {"scaleTargetRef": target, "maxReplicas": 5}
    scaler = resource("HorizontalPodAutoscaler", "scaler", "autoscaling/v2") | {"spec": spec}
    estate.add_build("scalers", {}, namespace=team, scaler=scaler)
    return lambda changed: changed.files[f"{team}/web.yaml"]["spec"]["template"]["spec"]["containers"][0].update(
        env=[{"name": "POOL", "value": "11"}]
    )


def a_workload_that_no_file_spells(estate):
    estate.add_build("hidden", {}, worker=workload("hidden", 6))
    estate.texts["hidden/worker.yaml"] = with_escapes(estate.chance.choice(["POOL", "Deployment"]))
    return lambda changed: fleets.edit_the_manifest(changed, estate.teams[1])


def variables_from_another_build(estate):
    if not estate.is_flux:
        return a_chart_that_asks_for_an_api(estate)
    prefix = estate.chance.choice(["", "cluster-"])
    generator = {"name": "settings", "literals": ["SIZE=2", "UNUSED=1"], "options": {"disableNameSuffixHash": True}}
    estate.add_build("settings", {"namePrefix": prefix, "configMapGenerator": [generator]}, namespace="flux-system")
    parent = estate.add_build("sized", {}, worker=workload("sized", "${SIZE}"))
    parent["spec"]["postBuild"] = {"substituteFrom": [{"kind": "ConfigMap", "name": f"{prefix}settings"}]}
    if estate.chance.random() < 0.5:
        estate.texts["sized/worker.yaml"] = with_escapes("SIZE")

    def edit(changed):
        changed.files["settings/kustomization.yaml"]["configMapGenerator"][0]["literals"][0] = "SIZE=9"

    return edit


def variables_that_the_change_leaves_alone(estate):
    if not estate.is_flux:
        return a_workload_that_no_file_spells(estate)
    estate.add_build("settings", {}, namespace="flux-system", all=resource("ConfigMap", "settings", data={"SIZE": "6"}))
    parent = estate.add_build("sized", {}, worker=workload("sized", "${SIZE}"))
    parent["spec"]["postBuild"] = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}
    return lambda changed: fleets.edit_the_manifest(changed, estate.teams[1])


def a_chart_that_asks_for_an_api(estate):
    replicas = '{{ if .Capabilities.APIVersions.Has "example.com/v1" }}9{{ else }}1{{ end }}'
    estate.files |= {"chart/Chart.yaml": CHART, "chart/templates/all.yaml": workload("charted", "REPLICAS")}
    estate.texts["chart/templates/all.yaml"] = lambda text: text.replace("REPLICAS", replicas)
    if estate.is_flux:
        source = {"kind": "GitRepository", "name": "flux-system"}
        release = resource("HelmRelease", "chart", "helm.toolkit.fluxcd.io/v2")
        release["metadata"]["namespace"] = "flux-system"
        estate.files["parents/chart.yaml"] = release | {
            "spec": {"chart": {"spec": {"chart": "chart", "sourceRef": source}}}
        }
    else:
        estate.files["parents/chart.yaml"] = fleets.application("chart", "chart", "more")
    spec = {"group": "example.com", "names": {"kind": "Widget"}, "versions": [{"name": "v1", "served": False}]}
    definition = resource("CustomResourceDefinition", "widgets.example.com", "apiextensions.k8s.io/v1")
    estate.add_build("definitions", {}, widget=definition | {"spec": spec})
    return lambda changed: changed.files["definitions/widget.yaml"]["spec"]["versions"][0].update(served=True)


TRAPS = (
    a_parent_inside_a_build,
    an_autoscaler_in_another_build,
    a_workload_that_no_file_spells,
    variables_from_another_build,
    variables_that_the_change_leaves_alone,
    a_chart_that_asks_for_an_api,
)


def checked_both_ways(repo, monkeypatch):
    lazy = repo.check()
    turn_off(monkeypatch)
    eager = repo.check("--no-cache")
    # The terms of a total are listed in the order in which their builds were needed, so order is ignored.
    assert not DeepDiff(lazy.json, eager.json, ignore_order=True, report_repetition=True)
    return eager


@seeds(2)
@pytest.mark.parametrize("controller", fleets.CONTROLLERS)
@pytest.mark.parametrize("trap", TRAPS)
def test_a_lazy_check_reports_the_same_as_a_check_that_builds_everything(repo, monkeypatch, trap, controller, seed):
    chance = random.Random(f"lazy builds {trap.__name__} {controller} {seed}")
    estate = Estate(chance, controller)
    edit = trap(estate)
    estate.lay(repo, permit=PERMITS, forbid=FORBIDS, invariants=INVARIANTS).land()
    changed = estate.copy()
    edit(changed)
    # Every other seed has one more edit, by any route.
    if seed % 2:
        chance.choice(fleets.ROUTES + fleets.HANDOVERS)(changed, estate.teams[1])
    result = checked_both_ways(changed.lay(repo), monkeypatch)
    assert seed % 2 or "connections" in {finding.rule for finding in result.errors}, "the trap alone breaks the ceiling"


def json_patch(path, value, operation="replace"):
    patch = json.dumps([{"op": operation, "path": path, ("value" if operation == "replace" else "from"): value}])
    return {"patches": [{"target": {"name": "other"}, "patch": patch}]}


def merge_patch(metadata, **more):
    patch = json.dumps({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "counted"} | metadata})
    return {"patches": [{"target": {"name": "other"}, "patch": patch, **more}]}


ALLOWED = {"annotations": {"internal.config.kubernetes.io/allowNameChange": "enabled"}}
# Ways to rename a manifest to Deployment/counted. Each has the kustomization's keys and the manifest's own name.
RENAMINGS = {
    "a JSON patch": (json_patch("/metadata/name", "counted"), "other"),
    "a JSON patch with a word before its path": (json_patch("x/metadata/name", "counted"), "other"),
    "a JSON patch that copies": (json_patch("/metadata/name", "/spec/alias", "copy"), "other"),
    "a JSON patch in a file": ({"patches": [{"target": {"name": "other"}, "path": "patch.yaml"}]}, "other"),
    "a component": ({"components": ["part"]}, "other"),
    "a merge patch with an option": (merge_patch({}, options={"allowNameChange": True}), "other"),
    "a merge patch with an annotation": (merge_patch(ALLOWED), "other"),
    "a label": ({"labels": [{"pairs": {"name": "counted"}, "fields": [{"path": "metadata"}]}]}, "other"),
    "a configuration": ({"configurations": ["fields.yaml"], "commonLabels": {"name": "counted"}}, "other"),
    "a variable": ({}, "${NAME}"),
}


@pytest.mark.parametrize("way", RENAMINGS)
def test_a_lazy_check_finds_a_resource_that_its_build_renames(repo, monkeypatch, way):
    estate, (listing, name) = Estate(random.Random(way), "flux"), RENAMINGS[way]
    worker, renaming = workload(name, 6), json_patch("/metadata/name", "counted")
    worker["spec"]["alias"] = "counted"
    parent = estate.add_build("renamed", listing, worker=worker)
    parent["spec"]["postBuild"] = {"substitute": {"NAME": "counted"}}
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
    estate.files |= {
        "renamed/patch.yaml": json.loads(renaming["patches"][0]["patch"]),
        "renamed/part/kustomization.yaml": component | renaming,
        "renamed/fields.yaml": {"commonLabels": [{"path": "metadata"}]},
    }
    pods = PODS | {"resource": ["Deployment/counted", *(estate.label(team, "web") for team in estate.teams)]}
    estate.lay(repo, permit=PERMITS, invariants=[INVARIANTS[0] | {"ceiling": {"limit": 55, "sum": pods}}]).land()
    fleets.edit_the_manifest(estate, estate.teams[0])
    assert checked_both_ways(estate.lay(repo), monkeypatch).kinds == ["invariant"]


def test_a_build_that_only_mentions_a_name_is_skipped_even_if_it_has_a_binary_file(repo, builds):
    estate = Estate(random.Random("mentions"), "flux")
    watcher = workload("watcher")
    watcher["metadata"]["annotations"] = {"watches": "counted"}
    estate.add_build("counted", {}, worker=workload("counted"))
    icons = {"configMapGenerator": [{"name": "icons", "files": ["icon.png"]}]}
    estate.add_build("watcher", json_patch("/spec/replicas", 3) | icons, worker=watcher)
    repo.write("watcher/icon.png", b"\x89PNG\0\0!!")
    ceiling = {"limit": 55, "sum": PODS | {"resource": ["Deployment/counted", estate.label(estate.teams[0], "web")]}}
    estate.lay(repo, permit=PERMITS, invariants=[INVARIANTS[0] | {"ceiling": ceiling}]).land()
    fleets.edit_the_manifest(estate, estate.teams[0])
    assert estate.lay(repo).check().kinds == []
    assert {"counted", "watcher"} & {build.folder for build in builds} == {"counted"}


@pytest.mark.parametrize("way", ["a JSON patch with a word before its path", "a label"])
def test_a_rate_counts_past_edits_to_a_resource_that_its_build_renames(repo, way):
    estate, (listing, name) = Estate(random.Random(way), "flux"), RENAMINGS[way]
    estate.add_build("renamed", listing, worker=(worker := workload(name)))
    estate.lay(repo, permit=[PERMITS[0] | {"rate": {"max": 1, "per": "24h"}}]).land()
    worker["spec"]["replicas"] = 3
    estate.lay(repo).land(at="2026-12-25T01:00:00Z")
    worker["spec"]["replicas"] = 4
    assert estate.lay(repo).check().kinds == ["rate"]


@seeds(4)
def test_a_rate_counts_the_same_edits_as_rendering_every_past_commit_would(repo, monkeypatch, seed):
    chance = random.Random(f"lazy history {seed}")
    estate = Estate(chance, chance.choice(fleets.CONTROLLERS))
    team, other = estate.teams
    if seed % 2:
        # An edit to the claim's file then scales the Deployment.
        estate.files[f"{team}/data.yaml"]["spec"]["pods"] = 2
        source = {"kind": "PersistentVolumeClaim", "fieldPath": "spec.pods"}
        target = {"select": {"kind": "Deployment"}, "fieldPaths": ["spec.replicas"]}
        estate.listing(team)["replacements"] = [{"source": source, "targets": [target]}]
    estate.lay(repo, permit=[PERMITS[0] | {"rate": {"max": 2, "per": "24h"}}]).land()
    file, field = (f"{team}/data.yaml", "pods") if seed % 2 else (f"{team}/web.yaml", "replicas")
    past = [(file, field), (file, field), (f"{other}/web.yaml", "replicas")]
    for hour, (edited, key) in enumerate(chance.sample(past, len(past))):
        estate.files[edited]["spec"][key] += 1
        estate.lay(repo).land(at=f"2026-12-25T0{hour}:00:00Z")
    estate.files[file]["spec"][field] += 1
    assert "rate" in checked_both_ways(estate.lay(repo), monkeypatch).kinds
