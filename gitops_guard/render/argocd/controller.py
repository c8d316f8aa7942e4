"""Follows Applications and ApplicationSets to the builds that they ask for."""

from ...kube.controllers import ARGOCD_PARENTS, is_kind
from ...model.documents import Doc
from ...policy.rules import ArgoCD, Flux
from ...repo.search import may_hide_words
from ..controller import Controller, View
from ..inputs import Layout
from ..nodes import Node
from ..other_repositories import first_plans
from ..output import Output
from ..plans import Plan
from ..sources import controller_of
from .application import Application
from .applicationset import applicationset_plans


class ArgoCDController(Controller[ArgoCD]):
    def roots(self, source: ArgoCD, view: View) -> list[Plan]:
        plans = []
        for index, start in enumerate(source.starts):
            for plan in first_plans(start, view):
                plan.part, plan.is_bound = (index, plan.part), not source.destinations
                plans.append(plan)
        return plans

    def is_parent(self, source: ArgoCD, doc: Doc) -> bool:
        return is_kind(doc, *ARGOCD_PARENTS) or any(controller_of(flux).is_parent(flux, doc) for flux in _flux(source))

    def children(self, source: ArgoCD, doc: Doc, view: View) -> list[Plan]:
        if doc.kind == "Application":
            return Application(doc, source, view).plans()
        if doc.kind == "ApplicationSet":
            return applicationset_plans(doc, source, view)
        flux = _flux(source)[0]
        plans = controller_of(flux).children(flux, doc, view)
        for plan in plans:
            plan.is_bound = not source.destinations
        return plans

    def finds_nothing(self, source: ArgoCD, nodes: list[Node]) -> str | None:
        if problem := super().finds_nothing(source, nodes):
            return problem
        applications = [node for node in nodes if node.named_by and node.named_by.kind == "Application"]
        if any(node.plan.is_bound for node in applications) or any(node.plan.is_unfetched_start for node in nodes):
            return None
        if applications:
            return f"no Application has a destination that matches {', '.join(source.destinations)}"
        faults = [node.result for node in nodes if node.result and not isinstance(node.result, Output)]
        if any(node.named_by for node in nodes) and faults:
            return None
        return "its first build gives no Application" + (f": {' '.join(faults[0][0].split())}" if faults else "")

    def may_name_parent(self, source: ArgoCD, text: str, layout: Layout) -> bool:
        if ("argoproj.io/v1alpha1" in text and "Application" in text) or may_hide_words(text.encode(errors="replace")):
            return True
        return any(controller_of(flux).may_name_parent(flux, text, layout) for flux in _flux(source))

    def may_name_chart(self, text: str) -> bool:
        return "helm.toolkit.fluxcd.io/" in text


def _flux(source: ArgoCD) -> list[Flux]:
    """Returns the Flux sources among the starts, because Flux may install the first Applications."""
    return [start for start in source.starts if isinstance(start, Flux)]
