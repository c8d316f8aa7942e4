"""Reads marks, which are the labels and annotations by which a resource tells its controller how to apply it.

Each controller reads only its own marks. `parent` is the object that deploys the resource. If the guard does not know
who deploys the resource, `parent` is None, and the marks of every controller count.
"""

from ..model.documents import Doc
from ..values.data import Path, list_at, map_at, text_of, value_at

FLUX = "kustomize.toolkit.fluxcd.io/"
OPERATOR = "fluxcd.controlplane.io/"
HELM_HOOK = "helm.sh/hook"
ARGOCD_HOOK = "argocd.argoproj.io/hook"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
_TESTS = {"test", "test-success", "test-failure"}
_NOT_BESIDE_THE_RELEASE = {
    *_TESTS,
    *("pre-delete", "post-delete", "predelete", "postdelete"),
    *("pre-rollback", "post-rollback"),
}


def may_be(parent: Doc | None, *kinds: str) -> bool:
    return parent is None or parent.kind in kinds


def annotation_path(key: str) -> Path:
    return "metadata", "annotations", key


def annotation_items(doc: Doc, key: str) -> set[str]:
    """Returns the items of a comma-separated annotation, in lower case."""
    text = map_at(doc.body, "metadata", "annotations").get(key)
    return {item.strip() for item in text.lower().split(",")} - {""} if isinstance(text, str) else set()


def flux_mark(doc: Doc, parent: Doc | None, *marks: str) -> Path | None:
    """Returns the path at which the resource has one of these marks, such as `ssa: Ignore`.

    Flux accepts a label as well as an annotation, and ignores the letter case of the value.
    """
    return _mark_among(doc, FLUX, marks) if may_be(parent, "Kustomization") else None


def operator_mark(doc: Doc, parent: Doc | None, *marks: str) -> Path | None:
    """Like `flux_mark`, for the marks that a ResourceSet reads."""
    return _mark_among(doc, OPERATOR, marks) if may_be(parent, "ResourceSet") else None


def _mark_among(doc: Doc, prefix: str, marks: tuple[str, ...]) -> Path | None:
    for mark in marks:
        name, _, wanted = mark.partition(": ")
        for holder in ("annotations", "labels"):
            path = ("metadata", holder, prefix + name)
            if isinstance(value := value_at(doc.body, path), str) and value.lower() == wanted.lower():
                return path
    return None


def sync_options(doc: Doc, parent: Doc | None) -> set[str]:
    """Returns Argo CD's sync options of the resource and of its Application, in lower case."""
    if not may_be(parent, "Application"):
        return set()
    of_application = list_at(parent.body, "spec", "syncPolicy", "syncOptions") if parent else []
    return annotation_items(doc, SYNC_OPTIONS) | {text_of(option).lower() for option in of_application}


def hooks_of(doc: Doc, parent: Doc | None) -> set[str]:
    """Returns the phases in which the resource runs as a hook, in lower case.

    Argo CD uses Helm's hook annotation if its own is not set.
    """
    if may_be(parent, "Application") and (own := annotation_items(doc, ARGOCD_HOOK)):
        return own - {"skip"}
    if parent and parent.kind == "Application":
        return annotation_items(doc, HELM_HOOK) - {"crd-install"}
    return annotation_items(doc, HELM_HOOK) if may_be(parent, "HelmRelease") else set()


def is_test_hook(doc: Doc) -> bool:
    return bool(annotation_items(doc, HELM_HOOK) & _TESTS)


def is_dormant_hook(doc: Doc, parent: Doc | None) -> bool:
    """Returns whether a hook runs only in a test, a deletion or a rollback, and so never beside the other resources."""
    hooks = hooks_of(doc, parent)
    if not hooks or not hooks <= _NOT_BESIDE_THE_RELEASE:
        return False
    # Helm may pick out the hooks before it runs the post-renderers. A resource that only a post-renderer marks as a
    # hook is then deployed as usual.
    later_steps = (
        [map_at(parent.body, "spec").get(key) for key in ("postRenderers", "commonMetadata")] if parent else []
    )
    return "helm.sh" not in text_of(later_steps) or "hook" not in text_of(later_steps)
