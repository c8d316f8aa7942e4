"""Decides which permit allows a change under Flux and Argo CD. `effect_findings.py` words the refusals.

Causes and effects form a graph: an edit to a file alters a HelmRelease, which alters a Deployment. A permission moves
along that graph in two directions.

- Down: a change whose causes are all permitted needs no permit of its own.
- Up: a change that only feeds a build, such as a Helm value, needs none if all its effects are permitted.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from ...kube.controllers import GROUPS, is_control_field, only_feeds_a_build
from ...model.changes import Cause, Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc
from ...model.findings import Finding
from ...model.selectors import Selector
from ...policy.rows import ListRow
from ...values.data import leaves
from ...values.words import either, word_in
from .coverage import permit_covers
from .permits import PermitList

HOLDS_SETTINGS = ("ConfigMap", "Secret")


class CauseAndEffect:
    """`stopped` has the changes that a forbid or a guardrail refuses. Those pass no permission on."""

    def __init__(self, diff: EnvironmentDiff, permit_list: PermitList, stopped: Collection[Change]) -> None:
        self._diff, self.permit_list, self.stopped = diff, permit_list, stopped
        self._causes_of: dict[Change, list[Cause]] = defaultdict(list)
        self._as_cause: dict[Change, Cause] = {}
        for cause in diff.causes:
            self._as_cause |= dict.fromkeys(cause.changes, cause)
            for effect in cause.effects:
                self._causes_of[effect] += [cause] if effect not in cause.changes else []
        self._verdicts: dict[Change, ListRow | Finding] = {}
        self._granting: dict[Change, list[ListRow]] = {}
        self._allowing: dict[Change, ListRow | None] = {}

    def judges(self, change: Change) -> bool:
        """Whether this is a rendered change with a cause or an effect. The list judges any other by itself."""
        return change.doc.is_rendered and (change in self._causes_of or change in self._as_cause)

    def causes_of(self, effect: Change) -> list[Cause]:
        return self._causes_of.get(effect, [])

    def as_cause(self, change: Change) -> Cause | None:
        """The cause that this change is a part of."""
        return self._as_cause.get(change)

    def own_verdict(self, change: Change) -> ListRow | Finding:
        """What the list says of the change, if its causes and effects are left aside."""
        if change not in self._verdicts:
            self._verdicts[change] = self.permit_list.judge(change)
        return self._verdicts[change]

    def permit_for(self, change: Change) -> ListRow | None:
        if change not in self._allowing:
            # A ConfigMap may feed the build that makes it, so the search can come back here. It then finds no permit.
            self._allowing[change] = None
            granting = self.granting(change)
            self._allowing[change] = granting[0] if granting else self._permit_by_effects(change)
        return self._allowing[change]

    def granting(self, change: Change) -> list[ListRow]:
        """The permits that allow the change or all its causes. Only these pass a permission down to its effects."""
        if change not in self._granting:
            self._granting[change] = []
            if change not in self.stopped:
                self._granting[change] = self._own_permits(change) + self._permits_by_causes(change)
        return self._granting[change]

    def _own_permits(self, change: Change) -> list[ListRow]:
        permit_list = self.permit_list
        permits = permit_list.rows_on(change.doc, change.environment)
        if change.doc.is_written:
            # An edit to a file is judged by its effect, unless a permit selects that file.
            permits = [permit for permit in permits if permit.selector.file]
        if not permits or change.is_chart_code or isinstance(self.own_verdict(change), Finding):
            return []
        covering = [permit for permit in permits if permit_list.is_for_author(permit) and permit_covers(permit, change)]
        return [permit for permit in covering if not permit_list.refusal(permit, change)]

    def _permits_by_causes(self, effect: Change) -> list[ListRow]:
        """Nothing, unless every part of every cause has a permit that reaches this effect."""
        found = []
        for cause in self.causes_of(effect):
            if is_control_field(effect.doc, effect.path) and not _may_set_control_field(cause, effect):
                return []
            for change in cause.changes:
                reaching = [permit for permit in self.granting(change) if _reaches(permit, effect)]
                if not reaching:
                    return []
                found += reaching
        return list(dict.fromkeys(found))

    def _permit_by_effects(self, change: Change) -> ListRow | None:
        cause = self.as_cause(change)
        if not cause or not is_feed(cause):
            return None
        are_all_effects_known = not cause.has_unseen_effects and not cause.breaks_a_build
        if not are_all_effects_known:
            return None
        permits = [self.permit_for(effect) for effect in cause.effects if effect not in cause.changes]
        if not permits or not all(permits) or change in self.stopped or self._is_mounted(change.doc):
            return None
        return permits[0]

    def _is_mounted(self, doc: Doc) -> bool:
        """A ConfigMap or a Secret that a workload reads too does more than feed a build."""
        if doc.kind not in HOLDS_SETTINGS:
            return False
        candidates = self._diff.after.candidates(None, either([word_in(doc.name)]))
        neighbours = (other for other in candidates if other.namespace in (doc.namespace, ""))
        return any(_refers_to(other, doc) for other in neighbours if other.kind not in GROUPS)


def is_feed(cause: Cause) -> bool:
    """Whether a cause does nothing but give values to a build."""
    return all(change.operation == "change" and only_feeds_a_build(change.doc, change.path) for change in cause.changes)


def under_file_rows(causes: Iterable[Cause], permit_list: PermitList) -> Iterator[Change]:
    """The edits, as written, that a permit with `file` covers."""
    written = (change for cause in causes if cause.is_written for change in cause.changes)
    for change in written:
        permits = [] if change.is_chart_code else permit_list.rows_on(change.doc, change.environment)
        if any(permit.selector.file and permit_covers(permit, change) for permit in permits):
            yield change


def spells_out(cause: Cause, effect: Change) -> bool:
    """Whether a part of the cause makes this very change."""
    wanted = (effect.operation, effect.path, effect.doc.kind)
    return any((change.operation, change.path, change.doc.kind) == wanted for change in cause.changes)


def _refers_to(workload: Doc, config: Doc) -> bool:
    """Such a reference has the kind in one of its last keys, as `configMapRef.name` and `secret.secretName` do."""
    kind = config.kind.lower()
    return any(value == config.name and kind in str(path[-2:]).lower() for path, value in leaves(workload.body))


def _reaches(permit: ListRow, effect: Change) -> bool:
    """A permit's `namespace` and `environment` hold for its effects too."""
    selector = permit.selector
    within = Selector(namespace=selector.namespace, environment=selector.environment, is_of_permit=True)
    return all(within.matches(doc, effect.environment) for doc in effect.docs)


def _may_set_control_field(cause: Cause, effect: Change) -> bool:
    """A permit for a variable or a patch must not also choose a parent's path, source or service account."""
    if cause.is_written:
        return spells_out(cause, effect)
    return not any(
        only_feeds_a_build(change.doc, change.path) or change.doc.kind in HOLDS_SETTINGS for change in cause.changes
    )
