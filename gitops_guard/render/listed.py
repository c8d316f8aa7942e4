"""Plans the sources that a policy lists directly: one build for each source, or for each folder of a glob."""

import posixpath
from collections.abc import Hashable
from dataclasses import replace

from ..policy.rules import Capabilities, Files, Helm, Kustomize
from ..read.kustomization import NAMES
from ..read.names import MANIFEST, syntax_of
from ..values.globs import is_literal, path_globs, path_matcher, unescaped
from .applied import Applied
from .capabilities import cluster_capabilities
from .controller import Controller, View
from .inputs import Layout
from .kustomize import may_hold_charts
from .plans import Nothing, Plan


class Listed(Controller[Kustomize | Helm | Files]):
    has_children = False
    has_blind_spots = False
    merges_copies = False
    permits_causes = False
    fails_as_a_whole = True
    needs_every_build = True
    obeys_allow_remote = True

    def roots(self, source: Kustomize | Helm | Files, view: View) -> list[Plan]:
        layout = view.layout
        if isinstance(source, Files):
            return [_files_plan(source, layout)]
        if isinstance(source, Helm):
            return [_chart_plan(source, view)]
        if is_literal(source.folder) or layout.is_folder(source.folder):
            return [_kustomization_plan(source, 0, view)]
        matches = path_matcher(source.folder)
        folders = {posixpath.dirname(path) for path in layout.below("") if posixpath.basename(path) in NAMES}
        plans = [_kustomization_plan(Kustomize(folder), folder, view) for folder in sorted(filter(matches, folders))]
        return plans or [Plan(Nothing(f"no folder that matches {source.folder} has a kustomization"), layout)]


def _chart_plan(build: Helm, view: View) -> Plan:
    plan = Plan(build, view.layout)
    told = cluster_capabilities(Capabilities(build.kube_version, build.api_versions), build, plan, view)
    plan.build = replace(build, api_versions=told.api_versions)
    return plan


def _kustomization_plan(build: Kustomize, part: Hashable, view: View) -> Plan:
    plan = Plan(build, view.layout, part=part)
    if may_hold_charts(build.folder, view.layout):
        plan.build = replace(build, capabilities=cluster_capabilities(Capabilities(), build, plan, view))
    return plan


def _files_plan(source: Files, layout: Layout) -> Plan:
    """Plans the `files` that are not judged as written: Argo CD's first Applications, or another repository's files."""
    from .argocd.directory import Directory

    folders = {pattern for pattern in source.patterns if layout.is_folder(unescaped(pattern).rstrip("/"))}
    globs = path_globs(f"{pattern.rstrip('/')}/**" if pattern in folders else pattern for pattern in source.patterns)
    files = tuple(path for path in layout.below("") if syntax_of(path) == MANIFEST and globs.matches(path))
    nothing = Nothing(f"no manifest matches {path_globs(source.patterns)}")
    return Plan(Directory(files, is_applied_by_hand=True) if files else nothing, layout, Applied())
