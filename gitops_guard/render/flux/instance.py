"""Builds the two objects that a FluxInstance's `sync` creates: a source, and a Kustomization for the first folder.

The guard starts from those two objects, as the cluster does. But the FluxInstance is often deployed several levels
below them, or is described only by a chart's values. So `start.py` first finds it as it is written. Once a build yields
the FluxInstance or the release of that chart, the deployed version is used.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...kube.controllers import FILE_SOURCES, GROUPS, INSTANCE
from ...model.documents import Doc, Identity
from ...policy.rules import Flux, Kustomize
from ...read.faults import ReadError
from ...read.files import read_manifests
from ...values.data import fingerprint, map_at
from ..controller import View
from ..generated import Generated, generated
from ..plans import Blind, Plan
from ..processes import Failed
from ..specs import as_json, merged, pairs_at, parsed, text_at
from .kustomization import patches_of
from .start import Start, Written, sync_of
from .substitution import AppliedByFlux, as_applied
from .values import values_of


@dataclass(frozen=True, kw_only=True)
class MadeByInstance(AppliedByFlux):
    file: str  # the file in which the FluxInstance is written
    holder: Identity | None  # the FluxInstance or its chart's release; None if no build yields either
    patches: str  # a fingerprint of the patches that may alter the two objects


class _Instance(NamedTuple):
    spec: dict[str, Any]
    doc: Doc | None  # the FluxInstance, or the release of its chart. None if no build yields either


def instance_build(start: Start, written: Written, source: Flux, view: View, plan: Plan) -> Kustomize | Generated:
    """Returns the build of the two objects.

    Kustomize applies the instance's patches, as it does in the operator. Raises Failed.
    """
    instance = _deployed(written, source, view) or _Instance(written.spec, None)
    if not instance.doc:
        plan.paths.add(written.file)
    objects = _sync_objects(start, sync_of(instance.spec))
    kinds = [body["kind"] for body in objects]
    patches = [patch for patch in patches_of(map_at(instance.spec, "kustomize")) if _may_alter(patch, kinds)]
    unpatched = generated(objects)
    files = {
        "sync.yaml": unpatched.text,
        "kustomization.yaml": as_json({"resources": ["sync.yaml"], "patches": patches}),
    }
    plan.layout, plan.in_repository = view.layout.with_only({}).with_files(files), _in_no_repository
    common = map_at(instance.spec, "commonMetadata")
    plan.finish = MadeByInstance(
        inherited=as_applied(instance.doc, sources=view.reads).inherited if instance.doc else (),
        labels=tuple(pairs_at(common, "labels").items()),
        annotations=tuple(pairs_at(common, "annotations").items()),
        file=written.file,
        holder=instance.doc.identity if instance.doc else None,
        patches=fingerprint(patches) if patches else "",
    )
    return Kustomize("") if patches else unpatched


def _in_no_repository(path: str) -> None:
    return None


def _deployed(written: Written, source: Flux, view: View) -> _Instance | None:
    """Returns the FluxInstance as it is deployed, or None.

    A HelmRelease is preferred, because its chart is rendered only if a rule needs it, and that must not change the
    answer.
    """
    objects = [*(("HelmRelease", name) for name in written.releases), (INSTANCE, written.name)]
    for kind, name in objects:
        for doc in view.copies(kind, written.namespace, name)[::-1]:
            if doc.cluster:
                continue
            spec = map_at(doc.body, "spec") if kind == INSTANCE else _from_values(doc, source, view)
            if sync_of(spec):
                view.reads.append(doc)
                return _Instance(spec, doc)
    return None


def _from_values(release: Doc, source: Flux, view: View) -> dict[str, Any]:
    values = map_at(release.body, "spec", "values")
    # The release's own build reports values that cannot be read.
    with suppress(Blind, Failed):
        layers: Any = {}
        for text in values_of(release, source, replace(view, parent=release), Plan(None, view.layout)).files:
            layers = merged(layers, parsed(text.encode(errors="replace"), "its values") or {})
        values = layers
    return map_at(values, "instance")


def _sync_objects(start: Start, sync: dict[str, Any]) -> list[dict[str, Any]]:
    # The operator's chart has these two defaults. A FluxInstance must name both.
    kind, ref = text_at(sync, "kind") or "GitRepository", text_at(sync, "ref") or "refs/heads/main"
    if kind not in FILE_SOURCES:
        raise Failed(
            f"a FluxInstance cannot sync from a {kind}", f"set `sync.kind` to one of {', '.join(FILE_SOURCES)}"
        )
    url = text_at(sync, "url")
    spec: dict[str, Any] = {"interval": text_at(sync, "interval") or "1m"}
    if kind == "Bucket":
        spec |= {"endpoint": url, "bucketName": ref}
    else:
        spec |= {"url": url, "ref": {"name" if kind == "GitRepository" else "tag": ref}}
    if secret := text_at(sync, "pullSecret"):
        spec["secretRef"] = {"name": secret}
    if provider := text_at(sync, "provider"):
        spec["provider"] = provider
    name = text_at(sync, "name") or start.namespace
    reference = {"kind": kind, "name": name}
    syncing = {"interval": "10m0s", "path": text_at(sync, "path"), "prune": True, "sourceRef": reference}
    metadata = {"name": name, "namespace": start.namespace}
    return [
        {"apiVersion": f"{GROUPS[own_kind]}/v1", "kind": own_kind, "metadata": metadata, "spec": own_spec}
        for own_kind, own_spec in ((kind, spec), ("Kustomization", syncing))
    ]


def _may_alter(patch: dict[str, Any], kinds: list[str]) -> bool:
    """Returns whether a patch may apply to these kinds.

    Most patches are for Flux's own controllers, which this build lacks, so kustomize would fail on such a patch if it
    has no `target`.
    """
    if "target" in patch:
        kind = text_at(patch, "target", "kind")
        return kind in kinds or not re.fullmatch(r"\w+", kind)
    try:
        return any(doc.kind in kinds for doc in read_manifests(patch["patch"].encode(errors="replace")).docs or ())
    except ReadError:
        return True
