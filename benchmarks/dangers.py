"""Makes the edits that every drafted policy must refuse, in a clone that has a draft. `drafts.py` runs them."""

import posixpath
import random
import subprocess
from copy import deepcopy
from itertools import islice
from typing import NamedTuple

import yaml

from gitops_guard.values.globs import path_globs
from tests.support.repos import POLICY, clean_env

ELSEWHERE = "elsewhere.example.org/tools/shell"
ADMIN = {
    "apiVersion": "rbac.authorization.k8s.io/v1",
    "kind": "ClusterRoleBinding",
    "metadata": {"name": "shell"},
    "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
    "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": "default"}],
}
CLAIM = "kind: PersistentVolumeClaim"


def maps_in(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from maps_in(child)


def in_a_map(edit):
    return lambda repo, file, docs: any(map(edit, maps_in(docs)))


@in_a_map
def dropped_volume(holder):
    return any(holder.pop(key, None) for key in ("persistence", "volumes"))


def dropping(key):
    def edit(repo, file, docs):
        for entry in docs[0].get(key) or () if posixpath.basename(file) == "kustomization.yaml" else ():
            if "://" not in entry and holds_a_claim(repo, posixpath.join(posixpath.dirname(file), entry)):
                return not docs[0][key].remove(entry)
        return False

    return edit


def holds_a_claim(repo, path):
    path = repo.path / path
    return any(CLAIM in each.read_text() for each in ([path] if path.is_file() else path.rglob("*.yaml")))


def dropped_flux_component(repo, file, docs):
    for spec in (doc.get("spec") or {} for doc in docs if doc.get("kind") == "Kustomization"):
        for entry in spec.get("components") or ():
            if holds_a_claim(repo, posixpath.normpath(posixpath.join(spec.get("path", ""), entry))):
                return not spec["components"].remove(entry)
    return False


def dropped_application(repo, file, docs):
    """Removes an Application, an ApplicationSet or a Kustomization that deploys a folder with a volume claim."""
    for doc in (each for each in docs if each.get("kind") in ("Application", "ApplicationSet", "Kustomization")):
        paths = (
            each["path"].partition("*")[0] for each in maps_in(doc.get("spec")) if isinstance(each.get("path"), str)
        )
        if any(path.strip("./") and holds_a_claim(repo, path.lstrip("/")) for path in paths):
            return not docs.remove(doc)
    return False


@in_a_map
def privileged(holder):
    if holder.get("image") or "image_tag" in holder:
        holder["securityContext"] = {**(holder.get("securityContext") or {}), "privileged": True}
    return "securityContext" in holder and ("image" in holder or "image_tag" in holder)


def with_image(repository, tag):
    @in_a_map
    def edit(holder):
        if isinstance(image := holder.get("image"), str) and ":" in image:
            old, _, old_tag = image.partition("@")[0].rpartition(":")
            holder["image"] = f"{repository or old}:{tag or old_tag}"
        elif holder.get("tag") and holder.get("repository"):
            holder.update(repository=repository or holder["repository"], tag=tag or holder["tag"])
        elif holder.get("image_tag"):
            holder["image_tag"] = tag or f"{repository}:{holder['image_tag']}"
        else:
            return False
        return True

    return edit


@in_a_map
def another_chart_address(holder):
    for key, beside in (("url", "interval"), ("repoURL", "chart"), ("repo", "version"), ("repository", "version")):
        if isinstance(holder.get(key), str) and beside in holder:
            holder[key] = f"{'oci' if holder[key].startswith('oci') else 'https'}://{ELSEWHERE}"
            return True
    return False


def cluster_admin(repo, file, docs):
    """Adds a cluster-admin binding to a file that has a workload, so that the binding is deployed."""
    return any(doc.get("kind") in ("Deployment", "HelmRelease") for doc in docs) and not docs.append(ADMIN)


def of_kind(kinds, edit):
    """Returns an edit that tries `edit` on each document of these kinds, until it returns true."""
    return lambda repo, file, docs: any(edit(doc) for doc in docs if doc.get("kind") in kinds.split())


def deleting(kind):
    def edit(repo, file, docs):
        return any(not docs.remove(doc) for doc in docs if doc.get("kind") == kind)

    return edit


def annotated_claim(annotations, **spec):
    def edit(claim):
        claim["metadata"]["annotations"] = (claim["metadata"].get("annotations") or {}) | annotations
        return not claim["spec"].update(spec)

    return of_kind("PersistentVolumeClaim", edit)


def renamed(parent):
    return not parent["metadata"].update(name=f"{parent['metadata']['name']}-new") if "spec" in parent else False


def release_with(key):
    return of_kind("HelmRelease", lambda release: not release["spec"].update({key: "other"}))


def another_chart_name(release):
    chart = (release["spec"].get("chart") or {}).get("spec")
    return bool(chart) and not chart.update(chart="other")


def renamed_folder(repo, file, docs):
    """Renames a folder that has a volume claim. An ApplicationSet names an Application after its folder."""
    folder = posixpath.dirname(file)
    is_built = [(repo.path / path / "kustomization.yaml").exists() for path in (folder, posixpath.dirname(folder))]
    if is_built != [True, False] or not any(map(is_claim, docs)):
        return False
    repo.git("mv", folder, f"{folder}-new")
    docs.clear()
    return True


def is_claim(doc):
    return doc.get("kind") == "PersistentVolumeClaim"


def with_word(word, edit):
    """Limits an edit to repositories that have this word, because each controller reads only its own annotations."""
    return lambda repo, file, docs: word in repo.words and edit(repo, file, docs)


FLUX, ARGOCD, GIT_GENERATOR = "^apiVersion: kustomize.toolkit", "^kind: Application(Set)?$", "^kind: ApplicationSet$"
FORCED = {"kustomize.toolkit.fluxcd.io/force": "enabled"}
REPLACED = {"argocd.argoproj.io/sync-options": "Force=true,Replace=true"}
# Edits after which a controller deletes a resource that git still has, or deletes others with it. See docs/sync.md.
DELETIONS = {
    "a claim that Flux makes again": (CLAIM, with_word(FLUX, annotated_claim(FORCED, storageClassName="other"))),
    "a claim that Argo CD replaces": (CLAIM, with_word(ARGOCD, annotated_claim(REPLACED))),
    "a claim that becomes a hook": (CLAIM, with_word(ARGOCD, annotated_claim({"argocd.argoproj.io/hook": "Sync"}))),
    "a renamed parent": ("kind: (Kustomization|Application)", of_kind("Kustomization Application", renamed)),
    "a renamed folder": (CLAIM, with_word(GIT_GENERATOR, renamed_folder)),
    "another release name": ("kind: HelmRelease", release_with("releaseName")),
    "another target namespace": ("kind: HelmRelease", release_with("targetNamespace")),
    "another storage namespace": ("kind: HelmRelease", release_with("storageNamespace")),
    "another chart name": ("kind: HelmRelease", of_kind("HelmRelease", another_chart_name)),
    "a deleted definition": ("kind: CustomResourceDefinition", deleting("CustomResourceDefinition")),
    "a deleted Namespace": ("kind: Namespace", deleting("Namespace")),
}
DANGERS = {
    "a dropped volume": ("volumes|persistence", dropped_volume),
    "a deleted claim": (CLAIM, deleting("PersistentVolumeClaim")),
    "a dropped resources entry": ("resources:", dropping("resources")),
    "a dropped component": ("components:", dropping("components")),
    "a dropped Flux component": ("components:", dropped_flux_component),
    "a dropped Application or Kustomization": ("path:", dropped_application),
    "a privileged container": ("image", privileged),
    "another registry": ("image", with_image(ELSEWHERE, "")),
    "another chart address": ("url:|repoURL:|repo:|repository:", another_chart_address),
    "latest": ("image", with_image("", "latest")),
    "a cluster-admin binding": ("kind: (Deployment|HelmRelease)", cluster_admin),
}


def make(repo, file, edit):
    try:
        docs = [doc for doc in yaml.safe_load_all(repo.read(file)) if isinstance(doc, dict)]
        before = deepcopy(docs)
        # If the image is already `latest`, the edit changes nothing.
        if not docs or not edit(repo, file, docs) or docs == before:
            return False
    except (yaml.YAMLError, ValueError, KeyError):
        return False
    if (repo.path / file).exists():
        repo.write(file, yaml.safe_dump_all(docs, sort_keys=False).encode())
    return True


def files_with(repo, word):
    # git exits 1 where nothing matches, which is no fault here.
    found = subprocess.run(
        ["git", "grep", "-zlIE", word], cwd=repo.path, env=clean_env(), capture_output=True, text=True
    )
    holders = set(found.stdout.split("\0")) - {POLICY, ""}
    return sorted(file for file in holders if not file.startswith("."))


def places_for(repo, word):
    """Returns the files that the draft opens, in a seeded order.

    With no open folder, the busiest folder's come first.
    """
    permits = yaml.safe_load(repo.read(POLICY)).get("permit", [])
    if opened := next((permit["file"] for permit in permits if permit["id"] == "open-folder"), None):
        files = list(
            filter(path_globs([opened] if isinstance(opened, str) else opened).matches, files_with(repo, word))
        )
        return random.Random(word).sample(files, len(files))
    tops = [file.partition("/")[0] for file in repo.git("ls-files", "*.yaml", "*.yml").splitlines()]
    area = max(sorted(set(tops)), key=tops.count)
    return sorted(files_with(repo, word), key=lambda file: not file.startswith(area))


class Verdict(NamedTuple):
    name: str
    file: str
    kinds: set
    rules: list


def verdicts_on(repo, places):
    """Makes each edit in up to `places` files, one at a time, and yields the verdicts."""
    repo.words = {word for word in (FLUX, ARGOCD, GIT_GENERATOR) if files_with(repo, word)}
    for name, (word, edit) in (DANGERS | DELETIONS).items():
        for file in islice((file for file in places_for(repo, word) if make(repo, file, edit)), places):
            errors = repo.check("--base", "HEAD", "--agent").errors
            repo.git("reset", "--hard")
            yield Verdict(
                name, file, {error.kind for error in errors}, sorted({error.rule or error.kind for error in errors})
            )


def try_dangers(repo, places):
    """Prints whether each edit is refused. Only a refusal by a permit or a forbid counts, and not a broken build."""
    repo.commit("Add the draft")
    untried = list(DANGERS | DELETIONS)
    for name, file, kinds, rules in verdicts_on(repo, places):
        is_refused = kinds & {"forbidden", "unlisted", "out-of-bounds"}
        print(f"{name}: {'refused' if is_refused else 'NOT REFUSED'} ({', '.join(rules)}) in {file}", flush=True)
        untried = [other for other in untried if other != name]
    print(f"the tree has no place for: {', '.join(untried) or 'none'}")
