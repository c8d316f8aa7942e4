"""Finds the blind spots under Flux and Argo CD, and the changes that affect them."""

from collections.abc import Hashable, Iterable, Iterator

from ..kube.authority import is_parent
from ..model.changes import Change
from ..model.comparisons import Unseen
from ..model.documents import Identity
from ..render.output import Output
from ..render.plans import BlindSpot
from ..render.specs import ENCRYPTED
from .build_diff import BuildDiff, Status
from .graph_pair import GraphPair, leading_builds, relevant_builds
from .hidden_builds import as_blind_spot
from .instances import moved_instances
from .other_clusters import ADD_THE_DESTINATION, bound_for_other_clusters
from .render_diff import RenderDiff
from .revisions import other_revisions

_ChangesByIdentity = dict[Identity | None, list[Change]]


def blind_spots(render: RenderDiff) -> Iterator[Unseen]:
    for build in _blind_builds(render):
        if build.new:
            spot = _why_blind(build)
            yield Unseen(render.name, spot.reason, spot.cure, build.node.named_by, unlisted=spot.unlisted)


def unseen_changes(render: RenderDiff) -> list[Unseen]:
    """Returns the changes whose effect on the environment cannot be worked out."""
    changes: _ChangesByIdentity = {}
    for change in render.changes:
        changes.setdefault(change.doc.identity, []).append(change)
    moved = moved_instances(render)
    reported = {unseen.doc.identity for unseen in moved if unseen.doc}
    return [
        *_in_blind_spots(render, changes),
        *_behind_unknowns(render),
        *_told_by_controllers(render),
        *_in_unfetched_fleets(render),
        *_parents_of_other_controller(render),
        *moved,
        *(
            unseen
            for unseen in other_revisions(render, changes)
            if not unseen.doc or unseen.doc.identity not in reported
        ),
    ]


def _in_blind_spots(render: RenderDiff, changes: _ChangesByIdentity) -> Iterable[Unseen]:
    """Returns one entry for each parent whose blind spot the change affects, or whose build becomes a blind spot."""
    found: dict[Hashable, Unseen] = {}
    edits = render.written_changes
    for build in _blind_builds(render):
        reaching = [change for identity in build.reads for change in changes.get(identity, ())]
        reaching += filter(build.reads_file_of, edits)
        spot = _why_blind(build)
        was_rendered = bool(build.old and build.new and isinstance(build.old.result, Output))
        if not reaching and not was_rendered and not (spot.is_unfetched and build.differs):
            continue
        # A failed fetch does not blind the guard: with a network, it would see as much as before.
        is_blinding = was_rendered and not spot.is_unfetched
        parent = build.node.named_by
        name = parent.label if parent else "the first build" if build.node.controller.has_children else render.name
        what = f"{name} could no longer be rendered" if is_blinding else f"what this does to {name} is not seen"
        unseen = Unseen(
            render.name, f"{what}: {spot.reason}", spot.cure, parent, _first(reaching), is_blinding, spot.unlisted
        )
        found.setdefault((parent and parent.identity, is_blinding), unseen)
    return found.values()


def _told_by_controllers(render: RenderDiff) -> Iterable[Unseen]:
    found: dict[Hashable, Unseen] = {}
    for build in render.with_status(Status.COMPARED):
        effects = build.node.controller.unseen_effects(build.changes, build.old, build.new) if build.differs else ()
        for change, problem, cure, file in effects:
            doc = change.doc if change else None
            change = change or next((edit for edit in render.written_changes if edit.doc.file == file), None)
            found.setdefault((doc and doc.key, file), Unseen(render.name, problem, cure, doc, change))
    return found.values()


def _in_unfetched_fleets(render: RenderDiff) -> Iterator[Unseen]:
    for spot in (node.result for node in render.graphs.unfetched_fleets if isinstance(node.result, BlindSpot)):
        problem = f"what this does to {render.name} is not seen: {spot.reason}"
        yield Unseen(render.name, problem, spot.cure, unlisted=spot.unlisted)


def _blind_builds(render: RenderDiff) -> Iterator[BuildDiff]:
    is_relevant = relevant_builds(render.graphs.nodes)
    for build in render.with_status(Status.BLIND):
        is_blind_spot = isinstance(build.fault, BlindSpot) or (build.fault and build.node.controller.has_blind_spots)
        if is_blind_spot and any(map(is_relevant, build.nodes)):
            yield build


def _why_blind(build: BuildDiff) -> BlindSpot:
    assert build.fault
    return as_blind_spot(build.fault)


def _behind_unknowns(render: RenderDiff) -> Iterable[Unseen]:
    """Returns the changes that no output shows, because they concern values that cannot be known.

    Such a change adds a source of values outside git, edits an encrypted value, or edits the default of an unknown
    variable.
    """
    found: dict[Change, Unseen] = {}
    defaults = [change for change in render.changes_without_effect if _has_text(change, "${")]
    encrypted = list(filter(_is_encrypted_value, render.changes))
    unknowns_on_base = {node.key: node.plan.unknowns for node in render.graphs.old.nodes}
    for node in render.graphs.new.nodes:
        unknowns, parent = node.plan.unknowns, node.named_by
        if not unknowns or not parent:
            continue
        added = [unknown for unknown in unknowns if unknown not in unknowns_on_base.get(node.key, unknowns)]
        reaching = [change for change in render.changes if change.doc in node.reads] if added else []
        reaching += [change for change in defaults if node.files.reads(change.doc.file or "")]
        reaching += [change for change in encrypted if change.doc in node.reads]
        if reaching:
            unknown = (added or unknowns)[-1]
            problem = f"what this does to {parent.label} is not seen: {unknown.reason}"
            found.setdefault(reaching[0], Unseen(render.name, problem, unknown.cure, parent, reaching[0]))
    return found.values()


def _has_text(change: Change, text: str) -> bool:
    return text in repr((change.old, change.new))


def _is_encrypted_value(change: Change) -> bool:
    return change.doc.kind == "Secret" and change.path[:1] != ("sops",) and _has_text(change, ENCRYPTED)


def _parents_of_other_controller(render: RenderDiff) -> Iterator[Unseen]:
    """Yields the changes to Argo CD objects that Flux deploys, and the reverse. The guard plans no build for them."""
    planned = {node.named_by.identity for node in render.graphs.new.nodes if node.named_by}
    builds = (build for build in render.builds.values() if build.node.controller.has_children)
    last_change_of = {change.doc: change for build in builds for change in build.changes if change.after}
    cure = "if Flux deploys the first Applications, write `argocd: {from: {flux: …}}`; otherwise review it by hand"
    for doc, change in last_change_of.items():
        if doc.identity not in planned and is_parent(doc):
            problem = f"what this does to {doc.label} is not seen: the environment does not follow such objects"
            yield Unseen(render.name, problem, cure, doc, change)


def other_destinations(renders: Iterable[RenderDiff], pairs: Iterable[GraphPair]) -> list[Unseen]:
    """Returns the Applications that the change creates or alters, and whose destination is in no environment.

    The result also has the changes that Flux applies to a cluster that is in no environment.
    """
    taken_in = {node.key for pair in pairs for node in leading_builds(pair.new.nodes)}
    found: dict[Hashable, Unseen] = {_key_of(unseen): unseen for unseen in bound_for_other_clusters(renders, pairs)}
    for render in renders:
        olds = {node.key: node for node in render.graphs.old.nodes}
        with_children = {node.parent for node in render.graphs.new.nodes}
        for node in render.graphs.new.nodes:
            doc, old = node.named_by, olds.get(node.key)
            if not doc or doc.kind != "Application" or node.key in taken_in or node in with_children:
                continue
            if old is None or old.signature != node.signature:
                problem = f"{doc.label} deploys to a destination that is in no environment"
                found.setdefault(doc.key, Unseen(render.name, problem, ADD_THE_DESTINATION, doc))
    return list(found.values())


def _first(changes: list[Change]) -> Change | None:
    return changes[0] if changes else None


def _key_of(unseen: Unseen) -> Hashable:
    return unseen.doc and unseen.doc.key
