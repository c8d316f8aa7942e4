"""Finds the changes after which a FluxInstance would sync something other than the policy's environment."""

from collections.abc import Iterator
from typing import Any

from ..kube.controllers import INSTANCE, is_control_field, is_kind, source_address
from ..model.changes import Change
from ..model.comparisons import Unseen
from ..model.documents import Doc
from ..render.flux.instance import MadeByInstance
from ..render.nodes import Node
from ..render.specs import text_at
from ..values.addresses import repository_key
from ..values.data import map_at
from ..values.globs import tidy_path
from .build_diff import BuildDiff, Status
from .render_diff import RenderDiff

_CURE = "undo it, or have a person change the cluster and `environments` together"


def moved_instances(render: RenderDiff) -> list[Unseen]:
    """Returns the changes after which Flux would not sync the files that the guard judges."""
    builds = (build for build in render.with_status(Status.COMPARED) if build.old and build.new)
    of_first = [unseen for build in builds for unseen in _of_first_build(build, render)]
    return of_first or list(_of_other_instances(render))


def _of_first_build(build: BuildDiff, render: RenderDiff) -> Iterator[Unseen]:
    old, new = build.nodes
    was, now = _instance_of(old), _instance_of(new)
    if not was and not now:
        return
    source = next((doc for doc in (new if now else old).docs if doc.kind != "Kustomization"), None)
    edit = _edit_to(build, {instance.file for instance in (was, now) if instance}, render)
    if problem := _why_moved(old, new):
        yield Unseen(render.name, problem, _CURE, source, edit, is_blinding=True)
    elif was and now and not now.holder and now.patches != was.patches:
        problem = "nothing in the environment deploys this FluxInstance, so it is not known when its patches apply"
        yield Unseen(render.name, problem, "review the change by hand", source, edit)


def _why_moved(old: Node, new: Node) -> str | None:
    was, now = _instance_of(old), _instance_of(new)
    if not old.docs:
        return None  # The change adds the cluster.
    if not now or (was and was.holder and not now.holder):
        return (
            "the FluxInstance would no longer sync this environment's folder; deleting a FluxInstance uninstalls Flux"
        )
    # Any release may have values that look like a FluxInstance's. Patches in those values would alter the guard's
    # render, but not the cluster.
    if not was or was.holder != now.holder:
        return "another FluxInstance would decide how this environment is built"
    moved = (name for name, value in _aim_of(new).items() if _aim_of(old)[name] != value)
    return next(
        (f"the FluxInstance would sync from another {name} than the one that is judged" for name in moved), None
    )


def _instance_of(node: Node) -> MadeByInstance | None:
    return node.plan.finish if isinstance(node.plan.finish, MadeByInstance) else None


def _aim_of(node: Node) -> dict[str, Any]:
    """Returns what the source and the Kustomization of a FluxInstance point at, after its patches."""
    sources = [doc for doc in node.docs if doc.kind != "Kustomization"]
    syncing = [doc for doc in node.docs if doc.kind == "Kustomization"]
    return {
        "source": [(doc.identity, map_at(doc.body, "spec", "sourceRef")) for doc in node.docs],
        "address": [repository_key(source_address(doc)) for doc in sources],
        "revision": [map_at(doc.body, "spec", "ref") for doc in sources],
        "path": [tidy_path(text_at(doc.body, "spec", "path")) for doc in syncing],
    }


def _edit_to(build: BuildDiff, files: set[str], render: RenderDiff) -> Change | None:
    edits = [change for change in render.changes if change.doc.identity in build.reads]
    edits += (edit for edit in render.written_changes if edit.doc.file in files)
    return min(edits, key=lambda edit: "sync" not in edit.path, default=None)


def _of_other_instances(render: RenderDiff) -> Iterator[Unseen]:
    """Yields the changes to the `sync` of each FluxInstance that the environment does not start from.

    Such an instance may be in another cluster, or may sync another folder.
    """
    followed = {doc.key for node in render.graphs.new.nodes if _instance_of(node) for doc in node.reads}
    found: dict[Doc, Change] = {}
    for change in render.changes:
        if is_kind(change.doc, INSTANCE) and change.doc.key not in followed and _alters_the_sync(change):
            found.setdefault(change.doc, change)
    for doc, change in found.items():
        problem = f"what this does to {doc.label} is not seen: the environment does not start from its `sync`"
        yield Unseen(render.name, problem, "review the change by hand", doc, change)


def _alters_the_sync(change: Change) -> bool:
    if change.operation == "create":
        return bool(map_at(change.doc.body, "spec", "sync"))
    return change.operation == "delete" or change.path == ("spec", "sync") or is_control_field(change.doc, change.path)
