"""Finds the builds that a controller runs without a part of the proposal, and works out what they deploy."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...kube.controllers import GROUPS, INPUT_PROVIDER, INSTANCE, is_kind
from ...kube.skips import Skip, pin_at, suspension
from ...model.changes import Change
from ...model.documents import Doc, Identity, Place
from ...render.graph import MOST_LEVELS
from ...render.nodes import Node
from ...render.output import Output
from ...render.renderer import Renderer, TrialBuild
from ...render.specs import is_set, merged
from ...repo.trees import EditedTree
from ...values.data import fingerprint, value_at
from ..build_diff import BuildDiff, Status
from ..randomness import like_steady_names
from ..render_diff import RenderDiff
from ..render_faults import edits_that_reach
from ..rendered_changes import change_key
from .parents import Hold, Swap
from .releases import PRESERVE_VALUES, chart_of, chart_request, follows_commits, only_in, values_of

_Objects = dict[Identity, Doc | None]


@dataclass(frozen=True, slots=True)
class _Lag:
    """The part of the proposal that one build does not receive."""

    is_total: bool = False  # the build does not run at all
    old_files: frozenset[str] = frozenset()  # the build reads the base's version of these files
    old_values: Mapping[str, object] = field(default_factory=dict)  # the release keeps these values
    # The build reads the base's version of these objects.
    old_objects: Mapping[Identity, Doc] = field(default_factory=dict)


class HeldBuilds:
    def __init__(self, render: RenderDiff, tree: EditedTree, renderer: Renderer) -> None:
        self._render, self._tree, self._renderer = render, tree, renderer
        self._builds = [build for build in render.with_status(Status.COMPARED) if build.differs]

    def holds(self) -> list[Hold]:
        return list(self._lags)

    @cached_property
    def _lags(self) -> dict[Hold, dict[BuildDiff, _Lag]]:
        found = [(build, *cause) for build in self._builds for cause in self._causes_of_lag(build)]
        outputs = self._outputs([(build, [lag]) for build, _, _, lag in found], {})
        holds: dict[Hashable, Hold] = {}
        lags: dict[Hold, dict[BuildDiff, _Lag]] = {}
        for (build, key, skip, lag), output in zip(found, outputs, strict=True):
            missing = {change_key(change) for change in self._render.compare(output, build.after)} - build.noise
            if missing:
                hold = holds.setdefault(key, Hold(skip))
                lags.setdefault(hold, {})[build] = lag
                hold.changes += [change for change in build.changes if change_key(change) in missing]
                hold.changes = hold.changes or self._written_edits(build)
        return lags

    def _written_edits(self, build: BuildDiff) -> list[Change]:
        """Returns the edits to a build.

        If two edits cancel each other, no rendered change shows the one that is delayed.
        """
        return [replace(edit, environment=self._render.name) for edit in edits_that_reach(build, self._render)]

    def _causes_of_lag(self, build: BuildDiff) -> Iterator[tuple[Hashable, Skip, _Lag]]:
        """Yields each reason why a build lags behind. Builds that one setting delays get the same key."""
        old, new = build.old, build.new
        yield from _by_suspended_objects(old, new) if old and new else ()
        if not new or not (parent := new.named_by):
            return
        if skip := suspension(parent):
            yield parent.key, skip, _Lag(is_total=True)
            return
        yield from self._by_pins(old, new)
        if old and old.run_key != new.run_key and (skip := _chart_is_not_packed_again(old, new)):
            edited = frozenset(path for path in self._tree.edits if old.files.reads(path) or new.files.reads(path))
            yield from [((parent.key, "chart"), skip, _Lag(old_files=edited))] if edited else []
        if old and is_set(parent.body, *PRESERVE_VALUES) and (kept := only_in(values_of(old), values_of(new))):
            reason = f"{parent.label} keeps a value that is taken out, since it has upgrade.preserveValues"
            skip = Skip(reason, "set the value that you want, instead of removing it", Place(parent, PRESERVE_VALUES))
            yield (parent.key, "values"), skip, _Lag(old_values=kept)

    def _by_pins(self, old: Node | None, new: Node) -> Iterator[tuple[Hashable, Skip, _Lag]]:
        pins = [pin_at(revision.place) for revision in new.plan.revisions]
        on_base = {pin.name for revision in old.plan.revisions if (pin := pin_at(revision.place))} if old else None
        for index, pin in enumerate(pins):
            # A change that moves the pin is reported as `unseen` instead.
            if not pin or (on_base is not None and pin.name not in on_base):
                continue
            edited = set(self._tree.edits)
            if not all(pins) and new.files.charts:
                # An Application's chart comes from its first revision, and values files from the others.
                of_chart = {path for path in edited if path.startswith(tuple(new.files.charts))}
                edited = of_chart if index == 0 else edited - of_chart
            yield pin.name, pin.skip, _Lag(old_files=frozenset(edited))

    def rendered_under(self, holds: Sequence[Hold], docs: Mapping[Hashable, Doc | None]) -> Swap:
        of_holds = [self._lags[hold] for hold in holds if hold in self._lags]
        lags = [(build, [lagging[build] for lagging in of_holds if build in lagging]) for build in self._builds]
        objects: _Objects = {}
        # A parent that lags behind alters the builds below it, one level in each round.
        for _ in range(MOST_LEVELS):
            swap = Swap([], [])
            for build, output in zip(self._builds, self._outputs(lags, objects), strict=True):
                applied = build.lasting(_with_held_resources(output, build, docs))
                proposed = build.lasting(build.after)
                shared = set(applied).intersection(proposed)
                swap.removed.extend(doc for doc in proposed if doc not in shared)
                swap.added.extend(doc for doc in applied if doc not in shared)
            earlier, objects = objects, _objects_in(swap)
            if _bodies(earlier) == _bodies(objects):
                break
        return swap

    def _outputs(self, lags: list[tuple[BuildDiff, list[_Lag]]], objects: _Objects) -> list[list[Doc]]:
        planned = [self._planned(build, own, objects) for build, own in lags]
        trials = [plan for plan in planned if isinstance(plan, TrialBuild)]
        results = iter(self._renderer.trials(trials) if trials else ())
        return [
            _deployed(build, next(results)) if isinstance(plan, TrialBuild) else plan
            for (build, _), plan in zip(lags, planned, strict=True)
        ]

    def _as_on_base(self, build: BuildDiff) -> list[Doc]:
        """Returns the build's output on the base.

        A new parent may be a renamed one, so removed builds are searched too.
        """
        if build.old:
            return build.before
        wanted = {doc.key for doc in build.after}
        return [doc for other in self._builds if not other.new for doc in other.before if doc.key in wanted]

    def _planned(self, build: BuildDiff, lags: list[_Lag], objects: _Objects) -> list[Doc] | TrialBuild:
        """Returns the documents that the build deploys, or the trial that must run to find them."""
        swaps = {identity: objects[identity] for identity in build.reads if identity in objects}
        parent = build.node.named_by
        if any(lag.is_total for lag in lags):
            return self._as_on_base(build)
        if not build.new:
            return build.before if parent and parent.identity and swaps.get(parent.identity) else []
        if not lags and not swaps:
            return build.after
        for lag in lags:
            swaps |= lag.old_objects
            if lag.old_values and parent and parent.identity and (release := swaps.get(parent.identity, parent)):
                body = merged({"spec": {"values": dict(lag.old_values)}}, release.body)
                swaps[parent.identity] = replace(release, body=body)
        old_files = {path for lag in lags for path in lag.old_files}
        edits = {path: entry for path, entry in self._tree.edits.items() if path not in old_files}
        tree = EditedTree(self._tree.base, edits) if old_files else self._tree
        return TrialBuild(self._render.graphs.new, build.new, tree, swaps)


def _by_suspended_objects(old: Node, new: Node) -> Iterator[tuple[Hashable, Skip, _Lag]]:
    """Yields a lag for each suspended object that a build reads.

    A suspended input provider keeps exporting its old inputs, and a suspended FluxInstance keeps its old objects.
    """
    on_base = {doc.identity: doc for doc in old.reads}
    for doc in new.reads:
        if is_kind(doc, INPUT_PROVIDER, INSTANCE) and doc.identity in on_base and (skip := suspension(doc)):
            yield doc.key, skip, _Lag(old_objects={doc.identity: on_base[doc.identity]} if doc.identity else {})


def _chart_is_not_packed_again(old: Node, new: Node) -> Skip | None:
    """Returns why Flux keeps the old chart, or None.

    source-controller packs a folder again only for a new chart name or version, or when the HelmChart itself changes.
    """
    was, now = chart_request(old), chart_request(new)
    if not was or not now:
        return None
    doc, path = now
    if follows_commits(doc, path) or value_at(was[0].body, was[1]) != value_at(doc.body, path):
        return None
    if not (chart := chart_of(new)) or chart != chart_of(old):
        return None
    reason = f"Flux packs the chart {chart.name} again only when its version changes"
    return Skip(reason, f"raise the version in its Chart.yaml, which is {chart.version}", Place(doc, path))


def _deployed(build: BuildDiff, result: object) -> list[Doc]:
    """Returns the documents that a trial deploys. A build that fails leaves the cluster as it was."""
    if not isinstance(result, Output):
        return build.before
    elsewhere = {doc.key for doc in build.node.docs} - {doc.key for doc in build.after}
    docs = like_steady_names(result.docs, [*build.after, *build.before])
    return [doc for doc in docs if doc.key not in elsewhere]


def _with_held_resources(output: list[Doc], build: BuildDiff, held: Mapping[Hashable, Doc | None]) -> list[Doc]:
    deployed = {doc.key for doc in output}
    not_pruned = [doc for doc in build.before if doc.key not in deployed and held.get(doc.key) is doc]
    return [kept for doc in output if (kept := held.get(doc.key, doc))] + not_pruned


def _objects_in(swap: Swap) -> _Objects:
    """Returns the swapped resources that a build may read."""
    removed: _Objects = {doc.identity: None for doc in swap.removed if doc.identity and doc.kind in GROUPS}
    return removed | {doc.identity: doc for doc in swap.added if doc.identity and doc.kind in GROUPS}


def _bodies(objects: _Objects) -> dict[Identity, str]:
    return {identity: fingerprint(doc and doc.body) for identity, doc in objects.items()}
