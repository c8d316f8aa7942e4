"""A scope as plain data, located and masked. The fields are those of the JSON."""

from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

from ..model.comparisons import Comparison
from ..model.documents import Place
from ..policy.rows import Invariant, ListRow
from ..read.spans import locate
from ..report.masking import without_url_passwords
from ..report.view import Viewer
from ..rules.changes.forbidden_values import values_text
from ..rules.changes.forbids import in_force
from ..rules.invariants.judge_invariants import faults_today
from ..rules.wording import HIDDEN, instant_text, shown
from ..values.amounts import duration_text
from ..values.data import ABSENT, Path, value_at
from ..values.fields import path_text, short_text
from ..workspace.inventory import Match
from .limits import Scope, ValueLimits
from .week import WindowWeek, window_weeks

_MOST_FAULTS = 3


@dataclass(slots=True, eq=False)
class ValueView:
    resource: str | None
    namespace: str | None
    environment: str | None
    file: str | None
    line: int | None
    field: str | None
    name: str
    value: Any  # None also where it is not set
    shown: str
    room: list[dict[str, str | None]] | None  # None: not worked out. Empty: no other amount passes
    limited_by: list[str]
    forbidden_by: str | None
    rate_left: int | None
    rate_opens: str | None
    revert_to: list[Any]


@dataclass(slots=True, kw_only=True)
class RowView:
    rule: str
    why: str | None
    owner: str | None
    source: str
    severity: str
    approvers: list[str]


@dataclass(slots=True, kw_only=True)
class ListRowView(RowView):
    resource: str
    operation: list[str]
    field: list[str]
    env: list[str]
    value: str | None  # the values that a forbid is about, in words
    author: list[str]
    during: dict[str, Any] | None
    applies_now: bool


@dataclass(slots=True, kw_only=True)
class PermitView(ListRowView):
    bound: str | None
    rate: dict[str, Any] | None
    revert: str | None
    values: list[ValueView]
    values_left_out: int


@dataclass(slots=True, kw_only=True)
class InvariantView(RowView):
    says: str
    state: str  # holds, broken or unknown
    today: list[str]
    values: list[ValueView] = field(default_factory=list)
    values_left_out: int = 0


@dataclass(slots=True)
class WindowView:
    name: str
    environments: list[str]
    schedule: str
    open: bool
    until: str | None
    week: str


@dataclass(slots=True)
class ScopeView:
    policy: str
    now: str
    subject: str | None
    author: str | None
    held: bool
    owner: str | None
    approvers: list[str]
    budget: dict[str, int]
    guardrails: list[str]
    ignore: list[str]
    unrendered: list[str]
    permits: list[PermitView]
    forbids: list[ListRowView]
    invariants: list[InvariantView]
    windows: list[WindowView]


class ScopeViewer:
    """Only the first `most_values` of a row are worked out."""

    def __init__(self, scope: Scope, comparison: Comparison, most_values: int | None) -> None:
        self._scope, self._comparison, self._most = scope, comparison, most_values
        self._viewer = Viewer(comparison)
        self.rendered: dict[ValueView, tuple[Match, Path]] = {}  # the values that stand in no file of their own

    def view(self, subject: str | None) -> ScopeView:
        scope, policy, mask = self._scope, self._scope.policy, self._viewer.mask
        invariants = [each for each in policy.invariants if self._concerns(each)]
        permits, forbids = scope.concerning(policy.permits), scope.concerning(policy.forbids)
        included = [pattern for globs in policy.includes for pattern in globs.patterns]
        return ScopeView(
            policy.file,
            instant_text(int(scope.context.now.timestamp())),
            subject,
            scope.trust.author,
            scope.trust.held,
            policy.owner,
            list(policy.approvers.patterns),
            policy.budget,
            [policy.file, *included, *policy.guardrails.patterns, *policy.agent_files],
            list(policy.ignore.patterns),
            [mask.fault(each.problem.partition("\n")[0]) for each in self._comparison.unreadable],
            list(map(self._permit, permits)),
            [
                ListRowView(**self._list_row(row), applies_now=in_force(row, scope.permit_list_for(row)))
                for row in forbids
            ],
            list(map(self._invariant, invariants)),
            list(map(self._window, self._weeks([*permits, *forbids], invariants))),
        )

    def _concerns(self, invariant: Invariant) -> bool:
        if self._scope.subjects is None:
            return True
        selectors = invariant.rule.selectors()
        for diff, doc in self._scope.subjects:
            own = [each for each in self._scope.environments[diff].assessments if each.invariant is invariant]
            is_read = any(place.doc is doc for each in own for place in each.places)
            if is_read or (own and any(selector.matches(doc, diff.environment) for selector in selectors)):
                return True
        return False

    def _weeks(self, rows: list[ListRow], invariants: list[Invariant]) -> list[WindowWeek]:
        return window_weeks(rows, invariants, self._scope.inventory.diffs, self._scope.context.now)

    def _list_row(self, row: ListRow) -> dict[str, Any]:
        during = None
        if row.during:
            window = self._scope.permit_list_for(row).window_of(row)
            until = instant_text(window.until) if window.until else None
            during = {"windows": self._viewer.mask.message(window.names), "open": window.is_open, "until": until}
        return _common(row) | {
            "resource": str(row.selector),
            "operation": list(row.operations),
            "field": [each.text for each in row.fields],
            "env": [each.name for each in row.variables],
            "value": values_text(row) if row.values else None,
            "author": list(row.authors.patterns) if row.authors else [],
            "during": during,
        }

    def _permit(self, row: ListRow) -> PermitView:
        permit_list = self._scope.permit_list_for(row)
        return PermitView(
            **self._list_row(row),
            **self._values(row, self._scope.targets(row)),
            applies_now=row in permit_list.rows and permit_list.applies_now(row),
            bound=without_url_passwords(str(row.bound)) if row.bound else None,
            rate={"max": row.rate.max, "per": duration_text(row.rate.per)} if row.rate else None,
            revert=duration_text(row.revert) if row.revert else None,
        )

    def _invariant(self, invariant: Invariant) -> InvariantView:
        own = [
            each
            for rules in self._scope.environments.values()
            for each in rules.assessments
            if each.invariant is invariant
        ]
        kinds, today = set() if own else {"unknown"}, []
        for assessment in own:
            faults = [each for each in faults_today(assessment) if each.severity == invariant.severity]
            kinds |= {each.kind for each in faults}
            lines = [self._viewer.finding(each).message for each in faults[:_MOST_FAULTS]]
            lines += [self._viewer.mask.message(self._viewer.note(note)) for note in assessment.explain()]
            where = assessment.diff.environment
            today += [f"{where}: {line}" if where else line for line in lines]
        return InvariantView(
            **_common(invariant),
            **self._values(None, [] if self._scope.trust.held else self._scope.read_by(invariant.id)),
            says=invariant.rule.describe() + (f", in {invariant.environments}" if invariant.environments else ""),
            state="broken" if "invariant" in kinds else "unknown" if kinds else "holds",
            today=today,
        )

    def _values(self, row: ListRow | None, targets: list[tuple[Match, Path]]) -> dict[str, Any]:
        values = [self._value(self._scope.limits(row, *target)) for target in targets[: self._most]]
        pairs = zip(values, targets, strict=False)
        self.rendered |= {value: target for value, target in pairs if not value.file and value.value is not None}
        return {"values": values, "values_left_out": len(targets) - len(values)}

    def _value(self, limits: ValueLimits) -> ValueView:
        (diff, doc), path, mask = limits.match, limits.path, self._viewer.mask
        value = value_at(doc.body, path) if path else ABSENT
        is_hidden = value is not ABSENT and mask.hides(doc, path, value)
        room = [{"min": each.low, "max": each.high} for each in limits.ranges]
        masked = value if value is ABSENT or mask.is_name(doc, path, value) else mask.value(value)
        text = "not set" if value is ABSENT else _plain(shown(Place(doc, path), masked))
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
            # A range that is a step around a secret would give it away.
            room if (room or limits.is_pinned) and not is_hidden else None,
            limits.limited_by,
            limits.forbidden_by,
            limits.rate.left if limits.rate else None,
            instant_text(limits.rate.opens) if limits.rate and limits.rate.opens else None,
            [] if is_hidden else mask.value(limits.reverts),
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


def _common(row: ListRow | Invariant) -> dict[str, Any]:
    return {
        "rule": row.id,
        "why": row.why,
        "owner": row.owner,
        "source": str(row.source),
        "severity": row.severity,
        "approvers": list(row.approvers.patterns),
    }


def _plain(text: str) -> str:
    """Quotes only where a value would run into the words around it."""
    return text[1:-1] if text.startswith('"') and len(text) > 2 and not set(text) & set(" ,;\\") else text
