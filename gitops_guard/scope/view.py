"""The result of `scope` as plain data, with locations added and secrets masked. The fields are the JSON's fields."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

NOT_SET = "not set"  # `ValueView.shown` for a field that the document does not have


@dataclass(slots=True, frozen=True)
class ReaderView:
    resource: str
    namespace: str | None
    environment: str | None


@dataclass(slots=True, frozen=True)
class OwnPlaceView:
    """The place to set a value so that no other workload or environment gets it."""

    file: str
    line: int | None  # None if the file does not have the key yet
    key: str
    resource: str | None  # the resource in that file
    patch: dict[str, str] | None  # if `key` is a list of patches: the `resource` and the `field` for a new one
    whole_list: bool


@dataclass(slots=True, eq=False)
class ValueView:
    resource: str | None
    namespace: str | None
    environment: str | None
    file: str | None
    line: int | None
    field: str | None
    name: str
    value: Any  # also None if the value is not set
    shown: str
    # The passing ranges; None if not worked out, empty if no other value passes.
    room: list[dict[str, str | None]] | None
    limited_by: list[str]
    forbidden_by: str | None
    rate_left: int | None
    rate_opens: str | None
    revert_to: list[Any]
    decided_by: str | None = None  # the autoscaler that overwrites it
    shared_with: list[ReaderView] | None = None  # None if not worked out
    own_place: OwnPlaceView | None = None


@dataclass(slots=True, kw_only=True)
class RuleView:
    rule: str
    why: str | None
    owner: str | None
    source: str
    severity: str
    approvers: list[str]


@dataclass(slots=True, kw_only=True)
class ListRuleView(RuleView):
    resource: str
    operation: list[str]
    field: list[str]
    env: list[str]
    value: str | None  # the values that a forbid refuses, in words
    author: list[str]
    during: dict[str, Any] | None
    applies_now: bool
    applies_to: list[str]  # the subject's resources and files that the rule selects


@dataclass(slots=True, kw_only=True)
class PermitView(ListRuleView):
    bound: str | None
    rate: dict[str, Any] | None
    revert: str | None
    values: list[ValueView]
    values_left_out: int


@dataclass(slots=True, kw_only=True)
class InvariantView(RuleView):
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


@dataclass(slots=True, frozen=True)
class AutoscaledView:
    resource: str
    environment: str | None
    autoscaler: str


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
    forbids: list[ListRuleView]
    invariants: list[InvariantView]
    windows: list[WindowView]
    autoscaled: list[AutoscaledView]


class InvariantFigures(NamedTuple):
    """Today's faults and figures for one invariant in one environment."""

    environment: str | None
    faults: list[str]
    lines: list[str]  # without the terms that belong to other resources
    terms_left_out: int
