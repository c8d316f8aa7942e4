"""Fills in the view of `scope`: locates each value, and masks secrets."""

from datetime import UTC
from typing import Any

from ..kube.workloads import REPLICAS
from ..model.comparisons import Comparison
from ..model.documents import Doc, Place
from ..model.findings import FindingKind
from ..policy.rules import Invariant, ListRule
from ..read.spans import locate
from ..report.masking import without_url_passwords
from ..report.view import Viewer
from ..rules.changes.forbidden_values import values_text
from ..rules.changes.forbids import in_force
from ..rules.invariants.assessment import Assessment
from ..rules.invariants.judge_invariants import faults_today
from ..rules.wording import HIDDEN, instant_text, shown
from ..values.amounts import duration_text
from ..values.data import ABSENT, Path, value_at
from ..values.fields import path_text, short_text
from ..workspace.inventory import Match
from .governors import Tie, deciding_autoscalers
from .limits import Scope, ValueLimits
from .view import (
    NOT_SET,
    AutoscaledView,
    InvariantFigures,
    InvariantView,
    ListRuleView,
    PermitView,
    ScopeView,
    ValueView,
    WindowView,
)
from .week import WindowWeek, window_weeks

_MOST_FAULTS = 3


class ScopeViewer:
    """Builds a `ScopeView`. Only the first `most_values` values of each rule are worked out."""

    def __init__(self, scope: Scope, comparison: Comparison, most_values: int | None) -> None:
        self._scope, self._comparison, self._most = scope, comparison, most_values
        self._viewer = Viewer(comparison)
        self.places: dict[ValueView, tuple[Match, Path]] = {}  # only values that are set
        self.figures: dict[str, list[InvariantFigures]] = {}  # by the invariant's id

    def view(self, subject: str | None) -> ScopeView:
        scope, policy, mask = self._scope, self._scope.policy, self._viewer.mask
        invariants = [invariant for invariant in policy.invariants if self._concerns(invariant)]
        permits, forbids = scope.concerning(policy.permits), scope.concerning(policy.forbids)
        included = [pattern for globs in policy.includes for pattern in globs.patterns]
        return ScopeView(
            policy.file,
            instant_text(int(scope.context.now.timestamp())),
            subject,
            scope.trust.author,
            scope.trust.is_restricted,
            policy.owner,
            list(policy.approvers.patterns),
            policy.budget,
            [policy.file, *included, *policy.guardrails.patterns, *policy.agent_files],
            list(policy.ignore.patterns),
            [mask.fault(fault.problem.partition("\n")[0]) for fault in self._comparison.unreadable],
            list(map(self._permit, permits)),
            [
                ListRuleView(**self._list_rule_fields(rule), applies_now=in_force(rule, scope.permit_list_for(rule)))
                for rule in forbids
            ],
            list(map(self._invariant, invariants)),
            list(map(self._window, self._weeks([*permits, *forbids], invariants))),
            self._autoscaled(),
        )

    def _autoscaled(self) -> list[AutoscaledView]:
        deployed = (subject.match for subject in self._scope.subjects or () if subject.tie in (Tie.NAMED, Tie.BESIDE))
        found = (
            AutoscaledView(match.doc.label, match.diff.environment, autoscaler.label)
            for match in deployed
            for autoscaler in deciding_autoscalers(match)
        )
        return list(dict.fromkeys(found))

    def _concerns(self, invariant: Invariant) -> bool:
        if self._scope.subjects is None:
            return True
        selectors = invariant.condition.selectors()
        for subject in self._scope.subjects:
            diff, doc = subject.match
            own = [
                assessment
                for assessment in self._scope.environments[diff].assessments
                if assessment.invariant is invariant
            ]
            is_read = any(
                place.doc is doc and subject.holds(place.path) for assessment in own for place in assessment.places
            )
            may_select = [selector for selector in selectors if selector.file or subject.tie is not Tie.INPUT]
            if is_read or (own and any(selector.matches(doc, diff.environment) for selector in may_select)):
                return True
        return False

    def _weeks(self, rules: list[ListRule], invariants: list[Invariant]) -> list[WindowWeek]:
        return window_weeks(rules, invariants, self._scope.inventory.diffs, self._scope.context.now)

    def _list_rule_fields(self, rule: ListRule) -> dict[str, Any]:
        during = None
        if rule.during:
            window = self._scope.permit_list_for(rule).window_of(rule)
            until = instant_text(window.until) if window.until else None
            during = {"windows": self._viewer.mask.message(window.names), "open": window.is_open, "until": until}
        return _common(rule) | {
            "resource": str(rule.selector),
            "operation": list(rule.operations),
            "field": [field.text for field in rule.fields],
            "env": [variable.name for variable in rule.variables],
            "value": values_text(rule) if rule.values else None,
            "author": list(rule.authors.patterns) if rule.authors else [],
            "during": during,
            "applies_to": list(
                dict.fromkeys(_name_for(rule, subject.match.doc) for subject in self._scope.subjects_of(rule))
            ),
        }

    def _permit(self, rule: ListRule) -> PermitView:
        permit_list = self._scope.permit_list_for(rule)
        return PermitView(
            **self._list_rule_fields(rule),
            **self._values(rule, self._scope.targets(rule)),
            applies_now=rule in permit_list.permits and permit_list.applies_now(rule),
            bound=without_url_passwords(str(rule.bound)) if rule.bound else None,
            rate={"max": rule.rate.max, "per": duration_text(rule.rate.per)} if rule.rate else None,
            revert=duration_text(rule.revert) if rule.revert else None,
        )

    def _invariant(self, invariant: Invariant) -> InvariantView:
        own = [
            assessment
            for rules in self._scope.environments.values()
            for assessment in rules.assessments
            if assessment.invariant is invariant
        ]
        kinds, today = set() if own else {FindingKind.UNKNOWN}, []
        for assessment in own:
            faults = [fault for fault in faults_today(assessment) if fault.severity == invariant.severity]
            kinds |= {fault.kind for fault in faults}
            messages = [self._viewer.finding(fault).message for fault in faults[:_MOST_FAULTS]]
            docs = [subject.match.doc for subject in self._scope.subjects or ()]
            notes = assessment.explain(docs)
            lines = [self._viewer.mask.message(self._viewer.note(note)) for note in notes]
            where = assessment.diff.environment
            today += [f"{where}: {line}" if where else line for line in (*messages, *lines)]
            if self._is_near(assessment):
                others = self._other_resources(assessment)
                terms = assessment.explained_terms(docs)
                left_out = {index for index, doc in enumerate(terms) if doc and doc.label in others}
                kept = [line for index, line in enumerate(lines) if index not in left_out]
                self.figures.setdefault(invariant.id, []).append(
                    InvariantFigures(where, messages, kept, len(lines) - len(kept))
                )
        return InvariantView(
            **_common(invariant),
            **self._values(None, [] if self._scope.trust.is_restricted else self._scope.read_by(invariant.id)),
            says=invariant.condition.describe() + (f", in {invariant.environments}" if invariant.environments else ""),
            state="broken" if FindingKind.INVARIANT in kinds else "unknown" if kinds else "holds",
            today=today,
        )

    def _is_near(self, assessment: Assessment[Any]) -> bool:
        """Tells whether a subject is in the assessment's environment."""
        return any(subject.match.diff is assessment.diff for subject in self._scope.subjects or ())

    def _other_resources(self, assessment: Assessment[Any]) -> set[str]:
        own = {subject.match.doc.label for subject in self._scope.subjects or ()}
        return {doc.label for doc in assessment.subjects} - own

    def _values(self, rule: ListRule | None, targets: list[tuple[Match, Path]]) -> dict[str, Any]:
        values = [self._value(self._scope.limits(rule, *target)) for target in targets[: self._most]]
        pairs = zip(values, targets, strict=False)
        self.places |= {value: target for value, target in pairs if value.value is not None}
        return {"values": values, "values_left_out": len(targets) - len(values)}

    def _value(self, limits: ValueLimits) -> ValueView:
        (diff, doc), path, mask = limits.match, limits.path, self._viewer.mask
        value = value_at(doc.body, path) if path else ABSENT
        is_hidden = value is not ABSENT and mask.hides(doc, path, value)
        room = [{"min": span.low, "max": span.high} for span in limits.ranges]
        masked = value if value is ABSENT or mask.is_name(doc, path, value) else mask.value(value)
        text = NOT_SET if value is ABSENT else _plain(shown(Place(doc, path), masked))
        span = locate(doc, path) if value is not ABSENT else None
        return ValueView(
            doc.resource,
            doc.namespace or None,
            diff.environment,
            doc.file,
            span.line if span else None,
            without_url_passwords(path_text(path)) or None,
            without_url_passwords(short_text(path)),
            HIDDEN if is_hidden else None if value is ABSENT else masked,
            HIDDEN if is_hidden else text,
            # The range of a secret is hidden too: a step on each side of the value would reveal it.
            room if (room or limits.is_pinned) and not is_hidden else None,
            limits.limited_by,
            limits.forbidden_by,
            limits.rate.left if limits.rate else None,
            instant_text(limits.rate.opens) if limits.rate and limits.rate.opens else None,
            [] if is_hidden else mask.value(limits.reverts),
            next((scaler.label for scaler in deciding_autoscalers(limits.match)), None) if path == REPLICAS else None,
        )

    def _window(self, week: WindowWeek) -> WindowView:
        window = week.match.window
        notes = [*([] if window.zone is UTC else [str(window.zone)]), *(["suspended"] if window.suspended else [])]
        return WindowView(
            week.match.label,
            week.environments,
            ", ".join((window.text, *notes)),
            week.is_open,
            instant_text(week.until) if week.until else None,
            "".join("#" if is_open else "." for is_open in week.slots),
        )


def _common(rule: ListRule | Invariant) -> dict[str, Any]:
    return {
        "rule": rule.id,
        "why": rule.why,
        "owner": rule.owner,
        "source": str(rule.source),
        "severity": rule.severity,
        "approvers": list(rule.approvers.patterns),
    }


def _name_for(rule: ListRule, doc: Doc) -> str:
    return doc.file if rule.selector.file and doc.file else doc.label


def _plain(text: str) -> str:
    """Removes the quotes from a value, unless they are needed to separate it from the words around it."""
    return text[1:-1] if text.startswith('"') and len(text) > 2 and not set(text) & set(" ,;\\") else text
