"""Plans the builds of a `flux` source by following Flux's objects."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from ...kube.controllers import FLUX_PARENTS, is_kind
from ...model.documents import Doc
from ...policy.rules import Flux
from ...repo.search import may_hide_words
from ...values.data import map_at
from ..controller import Controller, View
from ..destinations import takes_in
from ..inputs import Layout, RenderFault
from ..nodes import Node
from ..plans import Artifact, Nothing, Plan
from .first_build import FirstBuild, Rest, names_first_folder
from .helm_release import release_build
from .ignore import without_ignored
from .instance import instance_build
from .kustomization import kustomization_build, manifests_in
from .sources import artifact_of, below_root, first_repository, own_addresses, start_in
from .start import start_of
from .substitution import IN_CLUSTER, cluster_of, post_build

_OPERATOR_API = "fluxcd.controlplane.io/v"
_HELM_API = "helm.toolkit.fluxcd.io/"


class FluxController(Controller[Flux]):
    def roots(self, source: Flux, view: View) -> list[Plan]:
        return [_bound(Plan(None, view.layout).made_by(partial(_first_build, source, view)), source)]

    def is_parent(self, source: Flux, doc: Doc) -> bool:
        return is_kind(doc, *FLUX_PARENTS)

    def children(self, source: Flux, doc: Doc, view: View) -> list[Plan]:
        view = replace(view, git=source.git, first_folder=source.path)
        if doc.kind == "ResourceSet":
            # This import is late because few clusters have a ResourceSet.
            from .resource_set import resource_set_plans

            plans = resource_set_plans(doc, view)
        else:
            plans = [Plan(None, view.layout).made_by(partial(_build, source, doc, view))]
        return [_bound(plan, source, cluster_of(doc)) for plan in plans]

    def finds_nothing(self, source: Flux, nodes: list[Node]) -> str | None:
        if problem := super().finds_nothing(source, nodes):
            return problem
        # A failed build has its own finding, and its output might have included the matching parents.
        if any(
            node.plan.is_bound or node.plan.is_unfetched_start or isinstance(node.result, RenderFault) for node in nodes
        ):
            return None
        return f"no Kustomization or HelmRelease has a `kubeConfig` that matches {', '.join(source.destinations)}"

    def may_name_parent(self, source: Flux, text: str, layout: Layout) -> bool:
        if "kustomize.toolkit.fluxcd.io/v" in text or may_hide_words(text.encode(errors="replace")):
            return True
        if _OPERATOR_API in text and "ResourceSet" in text:
            return True
        is_from_files = any(kind in text for kind in ("GitRepository", "ExternalArtifact", "HelmChart", "Bucket"))
        return _HELM_API in text and is_from_files and _has_charts(layout)

    def may_name_chart(self, text: str) -> bool:
        return _HELM_API in text


def _has_charts(layout: Layout) -> bool:
    return layout.once_per_tree(
        "has charts", lambda: any(path.endswith(("Chart.yaml", ".tgz")) for path in layout.below(""))
    )


def _bound(plan: Plan, source: Flux, cluster: str = "") -> Plan:
    plan.is_bound = takes_in(source.destinations, [cluster or IN_CLUSTER])
    return plan


def _first_build(source: Flux, view: View, plan: Plan) -> Hashable:
    addresses = own_addresses(replace(view, git=source.git))
    start = start_of(view.layout, source.path, addresses)
    folder = start.folder_in_artifact
    plan.finish = FirstBuild(source=replace(source, path=folder), addresses=addresses)
    plan.build_from(without_ignored(below_root(Artifact(view.layout), start.root), "", ()))
    if not manifests_in(plan.layout, folder):
        return Nothing(f"Flux finds no manifests in {source.path or 'the repository'}")
    if start.instance:
        return instance_build(start, start.instance, source, view, plan)
    return kustomization_build({"path": folder}, plan)


def _build(source: Flux, doc: Doc, view: View, plan: Plan) -> Hashable:
    if doc.kind == "HelmRelease":
        return release_build(doc, source, view, plan)
    spec = map_at(doc.body, "spec")
    plan.finish = finish = post_build(doc, source, view, plan)
    already_read = len(view.reads)
    plan.build_from(artifact_of(view, map_at(spec, "sourceRef"), doc))
    start = start_in(view)
    folder = start.folder_in_artifact
    first_artifact = below_root(first_repository(view), start.root)
    if (plan.revisions or source.git) and plan.in_repository is first_artifact.in_repository and not cluster_of(doc):
        own = (doc, *view.reads[already_read:])
        # The policy says which folder the cluster syncs. `compare/instances.py` reports a change that says otherwise.
        if start.instance and (doc.namespace, doc.name) == (start.namespace, start.name):
            plan.finish, spec = Rest(finish, (), tuple(made.identity for made in own)), spec | {"path": folder}
        elif names_first_folder(doc, replace(source, path=folder), view.reads):
            plan.finish, spec = (
                Rest(finish, tuple((kept.identity, kept.content) for kept in own)),
                spec | {"path": folder},
            )
    return kustomization_build(finish.protected(spec), plan)
