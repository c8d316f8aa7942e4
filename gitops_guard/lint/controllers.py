"""Warns about blind spots, and about Flux and Argo CD objects that no environment follows."""

from collections.abc import Iterator
from dataclasses import replace

from ..kube.controllers import ARGOCD_PARENTS, FLUX_PARENTS, is_kind
from ..model.comparisons import Comparison, EnvironmentDiff
from ..model.documents import Doc, Place
from ..model.findings import WARNING, Finding, FindingKind
from ..policy.rules import ArgoCD, Flux, Policy
from ..report.phrases import some
from ..rules.unseen import finding_about
from ..values.words import Word

_APIS = {"flux": (Word("toolkit.fluxcd.io"), Word("fluxcd.controlplane.io")), "argocd": (Word("argoproj.io"),)}
_KINDS = {"flux": FLUX_PARENTS, "argocd": ARGOCD_PARENTS}


def lint_controllers(policy: Policy, comparison: Comparison) -> Iterator[Finding]:
    for spot in comparison.blind_spots:
        message = f"{spot.doc.label if spot.doc else 'the first build'} is not rendered: {spot.problem}"
        finding = finding_about(spot._replace(problem=message))
        source, detail = policy.environments[spot.environment or ""].source, {"lint": "blind-spot", **finding.detail}
        yield replace(finding, severity=WARNING, source=source, detail=detail)
    for controller in _KINDS:
        parents = {diff: _parents(diff, controller) for diff in comparison.diffs}
        followed = {
            doc.resource for diff, docs in parents.items() for doc in docs if _follows(policy, diff, doc, controller)
        }
        for diff, docs in parents.items():
            if others := [doc for doc in docs if doc.resource not in followed]:
                yield _unfollowed(others, controller, diff, policy)


def _parents(diff: EnvironmentDiff, source: str) -> list[Doc]:
    return [doc for doc in diff.after.candidates(None, (_APIS[source],)) if is_kind(doc, *_KINDS[source])]


def _follows(policy: Policy, diff: EnvironmentDiff, doc: Doc, source: str) -> bool:
    builds = policy.environments[diff.environment].builds if diff.environment and doc.is_rendered else ()
    starts = (start for build in builds if isinstance(build, ArgoCD) for start in build.starts)
    return any(isinstance(build, Flux if source == "flux" else ArgoCD) for build in (*builds, *starts))


def _unfollowed(docs: list[Doc], source: str, diff: EnvironmentDiff, policy: Policy) -> Finding:
    names = list(dict.fromkeys(doc.label for doc in docs))
    message = (
        f"no environment follows {some(names)}, so what {'they deploy' if names[1:] else 'it deploys'} is not judged"
    )
    cure = f"if no cluster syncs these files, list them under `ignore`; otherwise add an environment with `{source}:`"
    return Finding(
        FindingKind.UNSEEN,
        message,
        cure,
        WARNING,
        environment=diff.environment,
        place=Place(docs[0]),
        source=policy.environments[diff.environment].source if diff.environment else None,
        detail={"lint": "not-followed", "resources": names},
    )
