"""Decides which permit allows a change under Flux and Argo CD. `effect_findings.py` writes the refusals.

Causes and effects form a graph: an edit to a file alters a HelmRelease, which alters a Deployment. A permission moves
along that graph in two directions.

- Down: a change whose causes are all permitted needs no permit of its own.
- Up: a *feed* needs no permit if all its effects are permitted. A feed is a change that only gives values to a build,
  such as an edit to a Helm value.

In both directions a permit keeps its limits, which `effect_limits.py` lists.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from ...kube.authority import Authority, is_parent
from ...kube.controllers import GROUPS, is_control_field, only_feeds_a_build
from ...kube.resource_sets import is_in_templates
from ...model.changes import Cause, Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc
from ...model.findings import Finding
from ...model.states import State
from ...policy.rules import ListRule
from ...values.data import leaves
from ...values.words import either, word_in
from .coverage import permit_covers
from .created import created_refusal
from .effect_limits import Grant, Limit, grant_of, leaves_out, limit_of
from .made_parents import is_a_value, new_authorities
from .new_autoscalers import NewAutoscalers
from .permits import PermitList

HOLDS_SETTINGS = ("ConfigMap", "Secret")
# The permits whose selectors exclude a cause above a change. They cannot allow that cause through its effects.
_Barred = frozenset[ListRule]


class CauseAndEffect:
    """The graph of causes and effects in one environment, with the permit that allows each change.

    `stopped` has the changes that a forbid or a guardrail refuses. No permission passes through those changes.
    """

    def __init__(self, diff: EnvironmentDiff, permit_list: PermitList, stopped: Collection[Change]) -> None:
        self._diff, self.permit_list, self.stopped = diff, permit_list, stopped
        self._causes_of: dict[Change, list[Cause]] = defaultdict(list)
        self._as_cause: dict[Change, Cause] = {}
        for cause in diff.causes:
            self._as_cause |= dict.fromkeys(cause.changes, cause)
            for effect in cause.effects:
                self._causes_of[effect] += [cause] if effect not in cause.changes else []
        self._verdicts: dict[Change, ListRule | Finding] = {}
        self._grants: dict[Change, list[Grant]] = {}
        self._allowing: dict[tuple[Change, _Barred], ListRule | None] = {}
        self.new_autoscalers = NewAutoscalers(diff)

    def judges(self, change: Change) -> bool:
        """Whether this is a rendered change with a cause or an effect. The list judges any other change alone."""
        return change.doc.is_rendered and (change in self._causes_of or change in self._as_cause)

    def causes_of(self, effect: Change) -> list[Cause]:
        return self._causes_of.get(effect, [])

    def as_cause(self, change: Change) -> Cause | None:
        """Returns the cause that this change is a part of, if there is one."""
        return self._as_cause.get(change)

    def own_verdict(self, change: Change) -> ListRule | Finding:
        """Returns the list's permit or refusal for the change alone, without its causes and effects."""
        if change not in self._verdicts:
            self._verdicts[change] = self.permit_list.judge(change)
        return self._verdicts[change]

    def permit_for(self, change: Change, barred: _Barred = frozenset()) -> ListRule | None:
        if (key := (change, barred)) not in self._allowing:
            # A ConfigMap may feed the build that makes it, so the search can come back here. It then finds no permit.
            self._allowing[key] = None
            if change not in self.stopped:
                usable = (permit for permit in self._permits_for_itself(change) if permit not in barred)
                self._allowing[key] = next(usable, None) or self._permit_by_what_follows(change, barred)
        return self._allowing[key]

    def _permits_for_itself(self, change: Change) -> list[ListRule]:
        if self.judges(change):
            return [grant.permit for grant in self.grants(change)]
        if isinstance(verdict := self.own_verdict(change), Finding):
            return []
        return [verdict]

    # Down: from causes to their effects.

    def grants(self, change: Change) -> list[Grant]:
        """Returns the permits that allow the change or all its causes. Only these pass down to its effects."""
        if change not in self._grants:
            self._grants[change] = []
            if change not in self.stopped:
                own = [grant_of(permit, change.doc) for permit in self._own_permits(change)]
                self._grants[change] = list(dict.fromkeys(own + self._grants_by_causes(change)))
        return self._grants[change]

    def _own_permits(self, change: Change) -> list[ListRule]:
        permits = self.permit_list.covering(change)
        if change.doc.is_written:
            # An edit to a file is judged by its effect, unless a permit selects that file.
            permits = [permit for permit in permits if permit.selector.file]
        if not permits or change.is_chart_code or isinstance(self.own_verdict(change), Finding):
            return []
        return [permit for permit in permits if not self.permit_list.refusal(permit, change)]

    def _grants_by_causes(self, effect: Change) -> list[Grant]:
        """Returns the grants that reach an effect. The list is empty unless every part of every cause has one."""
        found = []
        for change in self._parts_of_causes(effect):
            reaching = [grant for grant in self.grants(change) if not limit_of(grant, effect, self.permit_list)]
            if not reaching:
                return []
            found += reaching
        return [] if not found or self.limit_on(effect) else found

    def _parts_of_causes(self, effect: Change) -> Iterator[Change]:
        return (change for cause in self.causes_of(effect) for change in cause.changes)

    def has_permitted_causes(self, effect: Change) -> bool:
        return bool(self.causes_of(effect)) and all(map(self.grants, self._parts_of_causes(effect)))

    def limit_on(self, effect: Change) -> Limit | None:
        """Returns the limit that stops an effect from being allowed by its causes, whichever permits they have."""
        if effect.operation == "create":
            if created_refusal(effect, self.permit_list):
                return Limit.CREATED_OUT_OF_BOUNDS
            return Limit.NEW_AUTHORITY if self.new_authorities(effect) else None
        if not is_control_field(effect.doc, effect.path):
            return None
        parts = [part for part in self._parts_of_causes(effect) if self._is_template_filled_in(part)]
        may_be_set = not parts and all(_may_set_control_field(cause, effect) for cause in self.causes_of(effect))
        return None if may_be_set else Limit.CONTROL_FIELD

    def _is_template_filled_in(self, change: Change) -> bool:
        """Whether a variable or a patch alters a ResourceSet's template, and no permit names that change itself."""
        if not change.doc.is_rendered or not is_in_templates(change.doc, change.path) or self._own_permits(change):
            return False
        return not all(_may_set_control_field(cause, change) for cause in self.causes_of(change))

    def new_authorities(self, creation: Change) -> list[Authority]:
        if not self._is_parent_made_by_a_value(creation, visited=set()):
            return []
        return new_authorities(creation, self._diff, self.permit_list)

    def _is_parent_made_by_a_value(self, change: Change, visited: set[Change]) -> bool:
        """Whether the change creates a parent because a value was filled into a template or a patch.

        A parent that such a parent deploys counts too, unless the proposal writes its manifest.
        """
        if change.operation != "create" or not is_parent(change.doc) or change in visited:
            return False
        visited.add(change)
        if any(cause.is_written and spells_out(cause, change) for cause in self.causes_of(change)):
            return False
        parts = list(self._parts_of_causes(change))
        if any(map(self._is_template_filled_in, parts)):
            return True
        return any(is_a_value(part, change) or self._is_parent_made_by_a_value(part, visited) for part in parts)

    # Up: from effects to their causes.

    def _permit_by_what_follows(self, change: Change, barred: _Barred) -> ListRule | None:
        """Returns a permit that allows the change through what follows from it.

        A feed is allowed by its effects. The removal of `spec.replicas` is allowed by a new autoscaler.
        """
        creations = self.new_autoscalers.taking_over(change)
        cause = self.as_cause(change)
        if not creations and not (cause and is_feed(cause)):
            return None
        barred |= self._leaving_out(change)
        by_autoscalers = (self.permit_for(creation, barred) for creation in creations)
        return next(filter(None, by_autoscalers), None) or self.permit_by_effects(change, barred)

    def _leaving_out(self, change: Change) -> _Barred:
        return frozenset(permit for permit in self._with_exceptions if leaves_out(permit, change, self.permit_list))

    @cached_property
    def _with_exceptions(self) -> list[ListRule]:
        return [permit for permit in self.permit_list.permits if permit.selector.has_exceptions]

    def permit_by_effects(self, change: Change, barred: _Barred = frozenset()) -> ListRule | None:
        cause = self.as_cause(change)
        if not cause or not is_feed(cause):
            return None
        are_all_effects_known = not cause.has_unseen_effects and not cause.breaks_a_build
        if not are_all_effects_known:
            return None
        permits = [self.permit_for(effect, barred) for effect in cause.effects if effect not in cause.changes]
        if not permits or not all(permits) or is_mounted(change.doc, self._diff.after):
            return None
        return permits[0]


def is_mounted(doc: Doc, state: State) -> bool:
    """Whether a workload reads this ConfigMap or Secret. If one does, the document does more than feed a build."""
    if doc.kind not in HOLDS_SETTINGS:
        return False
    candidates = state.near(doc).candidates(None, either([word_in(doc.name)]))
    neighbours = (other for other in candidates if other.namespace in (doc.namespace, ""))
    return any(_refers_to(other, doc) for other in neighbours if other.kind not in GROUPS)


def is_feed(cause: Cause) -> bool:
    """Whether a cause does nothing but give values to a build."""
    return all(change.operation == "change" and only_feeds_a_build(change.doc, change.path) for change in cause.changes)


def under_file_permits(causes: Iterable[Cause], permit_list: PermitList) -> Iterator[Change]:
    """Yields the edits to files that are covered by a permit with `file`."""
    written = (change for cause in causes if cause.is_written for change in cause.changes)
    for change in written:
        permits = [] if change.is_chart_code else permit_list.permits_on(change.doc, change.environment)
        if any(permit.selector.file and permit_covers(permit, change) for permit in permits):
            yield change


def spells_out(cause: Cause, effect: Change) -> bool:
    """Whether a part of the cause has the effect's own operation, path and kind, and so writes the effect directly."""
    wanted = (effect.operation, effect.path, effect.doc.kind)
    return any((change.operation, change.path, change.doc.kind) == wanted for change in cause.changes)


def _refers_to(workload: Doc, config: Doc) -> bool:
    """Whether a workload refers to a ConfigMap or a Secret.

    Such a reference has the kind in one of its last two keys, as `configMapRef.name` and `secret.secretName` do.
    """
    kind = config.kind.lower()
    return any(value == config.name and kind in str(path[-2:]).lower() for path, value in leaves(workload.body))


def _may_set_control_field(cause: Cause, effect: Change) -> bool:
    """Whether the cause may set a field that controls a parent, such as its path, source or service account.

    A permit for a variable or a patch must not let its author choose those fields too.
    """
    if cause.is_written:
        return spells_out(cause, effect)
    return not any(
        only_feeds_a_build(change.doc, change.path) or change.doc.kind in HOLDS_SETTINGS for change in cause.changes
    )
