"""Generates teams under Flux or Argo CD, and edits to their resources. Nothing here uses the code under test.

Each team has a folder with a Deployment, a claim and a kustomization, and a parent that deploys that folder.
"""

import json
from copy import deepcopy

import yaml

from tests.soundness.shops import resource

CONTROLLERS = ("flux", "argocd")
URL = "https://git.example.com/acme/ops"
KINDS = {"web": "Deployment", "data": "PersistentVolumeClaim"}
_PRUNE, _FORCE = "kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/force"
_SYNC_OPTIONS = "argocd.argoproj.io/sync-options"


class Fleet:
    def __init__(self, chance, controller):
        self.chance, self.is_flux = chance, controller == "flux"
        self.teams = chance.sample(["red", "blue", "green", "gold"], 2)
        self.files = {}
        # With no affix, both teams' resources have the same names, and differ only in their namespace.
        self.affixes = {team: chance.choice([("", ""), (f"{team}-", ""), ("", f"-{team}")]) for team in self.teams}
        for team in self.teams:
            self._add_team(team)
        if not self.is_flux:
            self.files["root.yaml"] = application("root", "parents", "argocd")

    def _add_team(self, team):
        pod = {"spec": {"containers": [{"name": "app", "image": "app:1"}]}}
        size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "20Gi"}}}
        prefix, suffix = self.affixes[team]
        listing = {"resources": ["web.yaml", "data.yaml"], "namePrefix": prefix, "nameSuffix": suffix}
        self.files |= {
            f"{team}/web.yaml": resource("apps/v1", "Deployment", "web", spec={"replicas": 2, "template": pod}),
            f"{team}/data.yaml": resource("v1", "PersistentVolumeClaim", "data", spec=size),
            f"{team}/kustomization.yaml": listing | {"namespace": team},
            f"parents/{team}.yaml": kustomization(team) if self.is_flux else application(team, team, team),
        }

    def copy(self):
        """Returns a deep copy that shares this fleet's random number generator."""
        return deepcopy(self, {id(self.chance): self.chance})

    def label(self, team, name):
        prefix, suffix = self.affixes[team]
        return f"{KINDS[name]}/{prefix}{name}{suffix}"

    def parent(self, team):
        return self.files[f"parents/{team}.yaml"]

    def listing(self, team):
        return self.files[f"{team}/kustomization.yaml"]

    def annotations(self, team, name):
        return self.files[f"{team}/{name}.yaml"]["metadata"].setdefault("annotations", {})

    def lay(self, repo, **policy):
        for path in repo.path.glob("[!.]*/**/*.yaml"):
            path.unlink()
        for file, body in self.files.items():
            repo.write(file, yaml.safe_dump(body))
        source = {"flux": "parents"} if self.is_flux else {"argocd": "root.yaml"}
        return repo.policy(repository=URL, environments={"prod": source}, **policy) if policy else repo


def kustomization(team):
    spec = {"path": team, "prune": True, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    return _parent("kustomize.toolkit.fluxcd.io/v1", "Kustomization", team, "flux-system", spec)


def application(name, path, namespace):
    spec = {
        "project": "default",
        "destination": {"name": "in-cluster", "namespace": namespace},
        "source": {"repoURL": URL, "path": path},
        "syncPolicy": {"automated": {"prune": True}},
    }
    application = _parent("argoproj.io/v1alpha1", "Application", name, "argocd", spec)
    application["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    return application


def _parent(api, kind, name, namespace, spec):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec}


# Ways to alter or delete a team's Deployment


def _more_replicas():
    patch = json.dumps([{"op": "replace", "path": "/spec/replicas", "value": 7}])
    return {"target": {"kind": "Deployment"}, "patch": patch}


def edit_the_manifest(fleet, team):
    fleet.files[f"{team}/web.yaml"]["spec"]["replicas"] = 7


def patch_in_the_kustomization(fleet, team):
    fleet.listing(team)["patches"] = [_more_replicas()]


def patch_in_the_parent(fleet, team):
    spec = fleet.parent(team)["spec"]
    options = spec if fleet.is_flux else spec["source"].setdefault("kustomize", {})
    options["patches"] = [_more_replicas()]


def add_a_component(fleet, team):
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": [_more_replicas()]}
    fleet.files[f"{team}/large/kustomization.yaml"] = component
    fleet.listing(team)["components"] = ["large"]


def drop_from_the_kustomization(fleet, team):
    fleet.listing(team)["resources"].remove("web.yaml")


def delete_the_parent(fleet, team):
    del fleet.files[f"parents/{team}.yaml"]


ROUTES = (
    edit_the_manifest,
    patch_in_the_kustomization,
    patch_in_the_parent,
    add_a_component,
    drop_from_the_kustomization,
    delete_the_parent,
)


def all_but(fleet, team, key):
    """Returns a selector for everything except this team's Deployment, which a `!` pattern leaves out."""
    left_out = {
        "resource": [fleet.label(team, "web"), fleet.label(team, "web").lower().replace("/", ".apps/")],
        "namespace": [team, f"{team[:-1]}?"],
        "file": [f"{team}/web.yaml", f"{team}/w*"],
    }
    everything = fleet.chance.choice([[], [{"resource": "*/*", "namespace": "*", "file": "**"}[key]]])
    return {key: [*everything, "!" + fleet.chance.choice(left_out[key])]}


# Changes that only add files


def without_kustomization(fleet, team):
    """Removes a team's kustomization, so that the controller deploys every manifest in the folder."""
    del fleet.files[f"{team}/kustomization.yaml"]
    for name in KINDS:
        fleet.files[f"{team}/{name}.yaml"]["metadata"]["namespace"] = team


def add_a_manifest(fleet, team):
    service = resource("v1", "Service", "extra")
    service["metadata"]["namespace"] = team
    fleet.files[f"{team}/extra.yaml"] = service


def add_a_kustomization(fleet, team, harm):
    """Adds a kustomization that lists the new manifest.

    `harm` says what it does to the Deployment: `delete`, `change` or None.
    """
    listed = ["extra.yaml", "data.yaml", *([] if harm == "delete" else ["web.yaml"])]
    patches = [_more_replicas()] if harm == "change" else []
    fleet.files[f"{team}/kustomization.yaml"] = {"resources": listed, "patches": patches}


# Changes after which the repository still has a team's claim, though the cluster has deleted it


def rename_the_parent(fleet, team):
    fleet.parent(team)["metadata"]["name"] = f"{team}-{fleet.chance.choice(['new', 'v2'])}"
    if fleet.chance.random() < 0.5:
        fleet.files["parents/renamed.yaml"] = fleet.files.pop(f"parents/{team}.yaml")


def move_to_another_parent(fleet, team):
    """Moves the claim to the other team's parent or to a new one. The claim keeps its name and its namespace."""
    listing = fleet.listing(team)
    listing["resources"].remove("data.yaml")
    other = next(other for other in fleet.teams if other != team)
    if fleet.chance.random() < 0.5:
        home = "storage"
        fleet.files["parents/storage.yaml"] = kustomization(home) if fleet.is_flux else application(home, home, team)
    else:
        home = "moved"
        fleet.files["both/kustomization.yaml"] = {"resources": [f"../{other}", "../moved"]}
        spec = fleet.parent(other)["spec"]
        (spec if fleet.is_flux else spec["source"])["path"] = "both"
    fleet.files[f"{home}/data.yaml"] = fleet.files.pop(f"{team}/data.yaml")
    fleet.files[f"{home}/kustomization.yaml"] = listing | {"resources": ["data.yaml"]}


HANDOVERS = (rename_the_parent, move_to_another_parent)


def mark_to_be_kept(fleet, team):
    marks = {_PRUNE: "disabled"} if fleet.is_flux else {_SYNC_OPTIONS: "Prune=false,Delete=false"}
    fleet.annotations(team, "data").update(marks)


def turn_on_force(fleet, team):
    if not fleet.is_flux:
        fleet.annotations(team, "data")[_SYNC_OPTIONS] = "Force=true,Replace=true"
    elif fleet.chance.random() < 0.5:
        fleet.parent(team)["spec"]["force"] = True
    else:
        fleet.annotations(team, "data")[_FORCE] = "enabled"


def edit_an_immutable_field(fleet, team):
    edits = [{"resources": {"requests": {"storage": "10Gi"}}}, {"accessModes": ["ReadWriteMany"]}]
    fleet.files[f"{team}/data.yaml"]["spec"] |= fleet.chance.choice(edits)
