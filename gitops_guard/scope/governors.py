"""Finds the documents that govern a resource: its autoscaler, its ConfigMaps, its parent, and their files."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from ..kube.authority import is_parent
from ..kube.configmaps import mounted_keys
from ..kube.env import resolve_env
from ..kube.workloads import AUTOSCALERS, autoscalers, containers, is_workload, rollouts
from ..model.documents import Doc
from ..policy.rules import ListRule
from ..values.data import Path, map_at, shared_length
from ..workspace.inventory import Match
from .builds import Builds, in_state, is_chart

if TYPE_CHECKING:
    from ..render.nodes import Node


class Tie(Enum):
    """The reason why a document is on the page of `scope`."""

    NAMED = auto()
    BESIDE = auto()  # it is deployed with the named resource: an autoscaler, a Rollout or a ConfigMap
    ABOVE = auto()  # it decides a build: a parent, or its source, values or variables
    INPUT = auto()  # a build reads it from a file


class PageDocument(NamedTuple):
    """A document that the page is about: the named resource itself, or a document that governs it."""

    match: Match
    named: Match  # the resource that it governs
    tie: Tie = Tie.NAMED
    parts: frozenset[Path] | None = None  # for a ConfigMap, the keys that the named resource reads
    rendered: Match | None = None  # for a manifest or a patch, the resource that it renders to

    def is_selected_by(self, rule: ListRule) -> bool:
        """Tells whether the rule selects this document.

        A rule with no `file` judges a build's output, never its input.
        """
        if self.tie is Tie.INPUT and not rule.selector.file:
            return False
        return rule.selector.matches(self.match.doc, self.match.diff.environment)

    def holds(self, path: Path) -> bool:
        return self.parts is None or not path or path[:2] in self.parts


def with_governors(named: list[Match], builds: Builds) -> list[PageDocument]:
    """Returns the named resources, followed by the documents that govern them.

    A ConfigMap that several of them read is listed once, with all the keys that they read.
    """
    found = {match: PageDocument(match, match) for match in named}
    for subject in (subject for match in named for subject in _governors(match, builds)):
        known = found.setdefault(subject.match, subject)
        if known.parts is not None:
            found[subject.match] = known._replace(parts=subject.parts and known.parts | subject.parts)
    return list(found.values())


def deciding_autoscalers(match: Match) -> list[Doc]:
    """Returns the autoscalers that overwrite the workload's `spec.replicas`."""
    return autoscalers(match.diff.after, match.doc, AUTOSCALERS) if is_workload(match.doc) else []


def config_keys(match: Match) -> dict[Doc, set[Path]]:
    """Returns the keys that a workload reads from each ConfigMap, except keys that a later variable overrides."""
    state, workload = match.diff.after, match.doc
    keys: dict[Doc, set[Path]] = {}
    for path, container in containers(workload):
        for setting in resolve_env(state, workload, path, container, bool).settings.values():
            if setting.place.doc.kind == "ConfigMap":
                keys.setdefault(setting.place.doc, set()).add(setting.place.path)
    for name, key in mounted_keys(workload):
        for config in state.around(workload, "ConfigMap", name):
            held = ((section, entry) for section in ("data", "binaryData") for entry in map_at(config.body, section))
            keys.setdefault(config, set()).update(path for path in held if key in (None, path[1]))
    return keys


def _governors(named: Match, builds: Builds) -> Iterator[PageDocument]:
    deployed = [PageDocument(named, named), *_beside(named)]
    above = [found for subject in deployed for found in _above(subject, builds)]
    yield from (*deployed, *above)
    for subject in (*deployed, *above):
        yield from _inputs(subject, builds)


def _beside(named: Match) -> Iterator[PageDocument]:
    if not is_workload(named.doc):
        return
    runners = [Match(named.diff, rollout) for rollout in rollouts(named.diff.after, named.doc)]
    scalers = [Match(named.diff, scaler) for runner in (named, *runners) for scaler in deciding_autoscalers(runner)]
    yield from (PageDocument(match, named, Tie.BESIDE) for match in (*runners, *scalers))
    for config, keys in config_keys(named).items():
        yield PageDocument(Match(named.diff, config), named, Tie.BESIDE, frozenset(keys))


def _above(subject: PageDocument, builds: Builds) -> Iterator[PageDocument]:
    """Yields the parents up to the first Kustomization or Application, with the objects that they read.

    Parents further up deploy many other things, so they are left out.
    """
    match: Match | None = subject.match
    if is_parent(subject.match.doc):
        for asked_for in builds.asked_for_by(subject.match):
            yield from _read_by(asked_for, subject.named)
    while match and (node := builds.yielding(match)) and node.named_by:
        is_generated = node.named_by.kind in ("ApplicationSet", "ResourceSet")
        if match.doc.kind in ("Kustomization", "Application") and not is_generated:
            return
        yield from _read_by(node, subject.named)
        match = builds.parent_of(match)


def _read_by(node: Node, named: Match) -> Iterator[PageDocument]:
    for doc in node.reads:
        if doc.kind == "Secret" or not (match := in_state(named, doc)):
            continue
        if doc.kind == "ConfigMap" and node.named_by and node.named_by.kind == "Kustomization":
            # A cluster's variables serve all its applications, so keep only those that this build uses.
            text = "\n".join(node.texts)
            if used := frozenset[Path](("data", key) for key in map_at(doc.body, "data") if "${" + key in text):
                yield PageDocument(match, named, Tie.ABOVE, used)
        elif doc is node.named_by or not _is_this_repository(doc, node):
            yield PageDocument(match, named, Tie.ABOVE)


def _is_this_repository(doc: Doc, node: Node) -> bool:
    """Tells whether the document is the source for this repository's own files, which is the same for all workloads."""
    return doc.kind in ("GitRepository", "OCIRepository", "FluxInstance") and bool(node.inputs.paths)


def _inputs(subject: PageDocument, builds: Builds) -> Iterator[PageDocument]:
    """Yields what a rule with `file` may select: manifests, patches, kustomizations, values and templates."""
    policy, diff = builds.workspace.policy, subject.match.diff
    node = builds.yielding(subject.match)
    if not node or not any(rule.selector.file for rule in (*policy.permits, *policy.forbids)):
        return
    manifests = builds.manifests_of(subject.match)
    for manifest in manifests:
        yield PageDocument(Match(diff, manifest), subject.named, Tie.INPUT, subject.parts, subject.match)
    if subject.tie is not Tie.ABOVE or subject.match.doc.kind == "HelmRelease":
        # A build may have hundreds of kustomizations and a brief page names only a few, so the nearest go first.
        files = sorted(builds.files_of(node), key=lambda file: -_nearness(file, manifests))
        for doc in builds.workspace.read(files):
            if is_chart(node) or not doc.identity:
                yield PageDocument(Match(diff, doc), subject.named, Tie.INPUT)


def _nearness(file: str, manifests: list[Doc]) -> int:
    """Returns the number of folders that the file's path shares with the nearest manifest."""
    return max((shared_length(file.split("/"), (doc.file or "").split("/")) for doc in manifests), default=0)
