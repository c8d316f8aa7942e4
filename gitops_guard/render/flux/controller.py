"""Follows Flux's objects."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from ...kube.controllers import FLUX_PARENTS, is_kind
from ...model.documents import Doc
from ...policy.rows import Flux
from ...repo.search import may_hide_words
from ...values.addresses import repository_key
from ...values.data import map_at
from ..controller import Controller, View
from ..inputs import Layout
from ..plans import Artifact, Blind, Nothing, Plan
from .first_build import FirstBuild, Rest, names_first_folder
from .helm_release import release_build
from .ignore import without_ignored
from .kustomization import kustomization_build, manifests_in
from .sources import artifact_of, first_repository
from .substitution import post_build

_HELM_API = "helm.toolkit.fluxcd.io/"


class FluxController(Controller[Flux]):
    def roots(self, source: Flux, view: View) -> list[Plan]:
        addresses = (repository_key(source.git.url),) if source.git else view.environment.repository
        plan = Plan(None, view.layout, FirstBuild(source=source, addresses=addresses))
        return [plan.made_by(partial(_first_build, source))]

    def is_parent(self, source: Flux, doc: Doc) -> bool:
        return is_kind(doc, *FLUX_PARENTS)

    def children(self, source: Flux, doc: Doc, view: View) -> list[Plan]:
        return [Plan(None, view.layout).made_by(partial(_build, source, doc, replace(view, git=source.git)))]

    def may_name_parent(self, source: Flux, text: str, layout: Layout) -> bool:
        if "kustomize.toolkit.fluxcd.io/v" in text or may_hide_words(text.encode(errors="replace")):
            return True
        is_from_files = any(kind in text for kind in ("GitRepository", "ExternalArtifact", "HelmChart", "Bucket"))
        return _HELM_API in text and is_from_files and _has_charts(layout)

    def may_name_chart(self, text: str) -> bool:
        return _HELM_API in text


def _has_charts(layout: Layout) -> bool:
    if "has charts" not in layout.cache:
        layout.cache["has charts"] = any(path.endswith(("Chart.yaml", ".tgz")) for path in layout.below(""))
    return bool(layout.cache["has charts"])


def _first_build(source: Flux, plan: Plan) -> Hashable:
    plan.build_from(without_ignored(Artifact(plan.layout), "", ()))
    if not manifests_in(plan.layout, source.path):
        return Nothing(f"Flux finds no manifests in {source.path or 'the repository'}")
    return kustomization_build({"path": source.path}, plan)


def _build(source: Flux, doc: Doc, view: View, plan: Plan) -> Hashable:
    if doc.kind == "ResourceSet":
        raise Blind("the Flux Operator expands a ResourceSet, and the guard does not", "review its changes by hand")
    if doc.kind == "HelmRelease":
        return release_build(doc, source, view, plan)
    spec = map_at(doc.body, "spec")
    plan.finish = finish = post_build(doc, source, view, plan)
    already_read = len(view.reads)
    plan.build_from(artifact_of(view, map_at(spec, "sourceRef"), doc))
    is_from_first_repository = plan.in_repository is first_repository(view).in_repository
    if (plan.revisions or source.git) and is_from_first_repository and names_first_folder(doc, source, view.reads):
        plan.finish = Rest(finish, tuple((each.identity, each.content) for each in (doc, *view.reads[already_read:])))
        spec = spec | {"path": source.path}
    return kustomization_build(finish.protected(spec), plan)
