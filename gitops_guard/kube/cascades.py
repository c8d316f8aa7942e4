"""Decides when a controller deletes a resource that it has deployed, and which settings prevent that."""

from typing import NamedTuple

from ..model.documents import Doc, Place
from ..values.data import Path, fingerprint, list_at, map_at, value_at
from .controllers import is_kind, suspension_of
from .marks import (
    FLUX,
    HELM_HOOK,
    OPERATOR,
    SYNC_OPTIONS,
    annotation_items,
    annotation_path,
    flux_mark,
    operator_mark,
    sync_options,
)

_CONTENT = {
    "Kustomization": (("path",),),
    "HelmRelease": (("chart", "spec", "chart"), ("chartRef", "name")),
    "Application": (("source", "path"), ("source", "chart"), ("sources",)),
}
# helm-controller uninstalls a release when one of these changes, and installs another.
RELEASE_IDENTITY = (("spec", "releaseName"), ("spec", "targetNamespace"), ("spec", "storageNamespace"))
_RESOURCE_POLICY = "helm.sh/resource-policy"
_DELETION_POLICY = ("spec", "deletionPolicy")
_PRESERVE = ("spec", "syncPolicy", "preserveResourcesOnDeletion")


class Departure(NamedTuple):
    """A resource that leaves the parent which deploys it on the base."""

    resource: Doc
    parent: Doc | None  # None for the folder that Flux syncs first, whose Kustomization is not in git
    parent_after: Doc | None = None
    is_parent_deleted: bool = False
    rewritten: Doc | None = None  # the resource as its new owner may have written it by then

    @property
    def _kind(self) -> str:
        return self.parent.kind if self.parent else "Kustomization"

    def kept_by(self) -> Place | None:
        """Returns the setting on the base that keeps the old parent from deleting the resource, if there is one."""
        return self._own_mark() or self._setting_of_parent()

    def how_to_keep(self) -> str:
        if self._kind == "ApplicationSet":
            return "set spec.syncPolicy.preserveResourcesOnDeletion"
        if self._kind == "HelmRelease" and _is_replaced_at_install(self.resource):
            keep = f"give it the annotation {_RESOURCE_POLICY}: keep"
            return f"turn {self.resource.label} from a hook into an ordinary resource, and {keep}"
        marks = {
            "HelmRelease": f"{_RESOURCE_POLICY}: keep",
            "ResourceSet": f"{OPERATOR}prune: disabled",
            "Application": f"{SYNC_OPTIONS}: {'Delete' if self.is_parent_deleted else 'Prune'}=false",
        }
        return f"add the annotation {marks.get(self._kind, f'{FLUX}prune: disabled')} to {self.resource.label}"

    def _own_mark(self) -> Place | None:
        doc = self.resource
        if self._kind == "Kustomization":
            path = flux_mark(doc, None, "prune: disabled", "reconcile: disabled", "ssa: Ignore")
            return Place(doc, path) if path else None
        if self._kind == "ResourceSet":
            path = operator_mark(doc, None, "prune: disabled")
            return Place(doc, path) if path else None
        is_kept_by_helm = "keep" in annotation_items(doc, _RESOURCE_POLICY)
        if self._kind == "HelmRelease":
            if _is_replaced_at_install(doc):
                return None
            is_still_marked = "keep" in annotation_items(self.rewritten or doc, _RESOURCE_POLICY)
            return Place(doc, annotation_path(_RESOURCE_POLICY)) if is_kept_by_helm and is_still_marked else None
        if self._kind != "Application":
            return None
        if is_kept_by_helm and self.is_parent_deleted:
            return Place(doc, annotation_path(_RESOURCE_POLICY))
        option = "delete" if self.is_parent_deleted else "prune"
        is_kept = sync_options(doc, self.parent) & {f"{option}=false", f"{option}=confirm"}
        return Place(doc, annotation_path(SYNC_OPTIONS)) if is_kept else None

    def _setting_of_parent(self) -> Place | None:
        parent = self.parent
        if not parent:
            return None
        if parent.kind == "ApplicationSet":
            # The Application is deleted anyway. Without a finalizer, its resources stay.
            is_kept = value_at(parent.body, _PRESERVE) is True and not cascades(self.resource)
            return Place(parent, _PRESERVE) if is_kept else None
        if self.is_parent_deleted:
            return None if cascades(parent) else Place(parent, _setting_against_cascade(parent))
        # The setting of either the base or the proposal may be in force when the controller sees the new files.
        sides = [side for side in (parent, self.parent_after) if side]
        never_prunes = all(value_at(side.body, ("spec", "prune")) is not True for side in sides)
        return Place(parent, ("spec", "prune")) if parent.kind == "Kustomization" and never_prunes else None


def _setting_against_cascade(parent: Doc) -> Path:
    """Returns the field that keeps a deleted parent's resources.

    For an Application the path is empty, because the cause is a missing finalizer.
    """
    if parent.kind == "Application":
        return ()
    is_orphaning = value_at(parent.body, _DELETION_POLICY) == "Orphan"
    return suspension_of(parent) or (_DELETION_POLICY if is_orphaning else ("spec", "prune"))


def _is_replaced_at_install(doc: Doc) -> bool:
    """Returns whether a resource is an install hook whose earlier object Helm deletes before it runs the hook.

    Helm does so even if the object is marked to be kept.
    """
    policy = annotation_items(doc, "helm.sh/hook-delete-policy")
    runs = annotation_items(doc, HELM_HOOK) & {"pre-install", "post-install"}
    return bool(runs) and (not policy or "before-hook-creation" in policy)


def is_never_pruned(doc: Doc) -> bool:
    """Returns whether no controller would prune the resource.

    No controller tracks a chart's CRDs or an untracked resource, and a `generateName` is not the name of any object.
    """
    return doc.is_chart_crd or doc.is_untracked or doc.has_generated_name


def content_of(doc: Doc) -> tuple[str, str] | None:
    """Returns a key that is equal for two parents that deploy the same folder or chart."""
    if not is_kind(doc, *_CONTENT):
        return None
    return doc.kind, fingerprint([value_at(doc.body, ("spec", *path)) for path in _CONTENT[doc.kind]])


def cascades(doc: Doc) -> bool:
    """Returns whether deleting this parent deletes its resources."""
    spec = map_at(doc.body, "spec")
    if suspension_of(doc) and doc.kind != "Application":
        return False
    if doc.kind == "Kustomization":
        policy = spec.get("deletionPolicy") or "MirrorPrune"
        return spec.get("prune") is True if policy == "MirrorPrune" else policy != "Orphan"
    if doc.kind == "Application":
        finalizers = list_at(doc.body, "metadata", "finalizers")
        return any(str(finalizer).startswith("resources-finalizer.") for finalizer in finalizers)
    return True


def release_of(doc: Doc) -> tuple[object, ...]:
    """Returns a HelmRelease's release name, target namespace and storage namespace, with the defaults filled in."""
    name, target, storage = (map_at(doc.body, "spec").get(key) for _, key in RELEASE_IDENTITY)
    return name or (f"{target}-{doc.name}" if target else doc.name), target or doc.namespace, storage or doc.namespace


def reinstalls_for_chart_name(release: Doc) -> bool:
    return map_at(release.body, "spec", "upgrade").get("chartNameChangeStrategy") != "InPlaceUpdate"
