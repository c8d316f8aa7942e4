"""The sources that a policy lists by hand: one build each, or one for each folder of a glob."""

import posixpath
from dataclasses import replace

from ..policy.rows import Capabilities, Helm, Kustomize
from ..read.kustomization import NAMES
from ..values.globs import is_literal, path_matcher
from .capabilities import cluster_capabilities
from .controller import Controller, View
from .plans import Nothing, Plan


class Listed(Controller[Kustomize | Helm]):
    has_children = False
    has_blind_spots = False
    merges_copies = False
    permits_causes = False
    fails_as_a_whole = True
    needs_every_build = True
    obeys_allow_remote = True

    def roots(self, source: Kustomize | Helm, view: View) -> list[Plan]:
        layout = view.layout
        if isinstance(source, Helm):
            plan = Plan(source, layout)
            told = cluster_capabilities(Capabilities(source.kube_version, source.api_versions), source, plan, view)
            plan.build = replace(source, api_versions=told.api_versions)
            return [plan]
        if is_literal(source.folder) or layout.is_folder(source.folder):
            return [Plan(source, layout)]
        matches = path_matcher(source.folder)
        folders = {posixpath.dirname(path) for path in layout.below("") if posixpath.basename(path) in NAMES}
        plans = [Plan(Kustomize(folder), layout, part=folder) for folder in sorted(filter(matches, folders))]
        return plans or [Plan(Nothing(f"no folder that matches {source.folder} has a kustomization"), layout)]
