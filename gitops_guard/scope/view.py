"""A scope as plain data, located and masked. The fields are those of the JSON."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(slots=True, frozen=True)
class ReaderView:
    resource: str
    namespace: str | None
    environment: str | None


@dataclass(slots=True, frozen=True)
class OwnPlaceView:
    """Where to set a value so that no other workload or environment gets it."""

    file: str
    line: int | None  # None if the file lacks the key so far
    key: str
    resource: str | None  # the document of that file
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
    value: Any  # None also where it is not set
    shown: str
    room: list[dict[str, str | None]] | None  # None: not worked out. Empty: no other amount passes
    limited_by: list[str]
    forbidden_by: str | None
    rate_left: int | None
    rate_opens: str | None
    revert_to: list[Any]
    decided_by: str | None = None  # the autoscaler that overwrites it
    shared_with: list[ReaderView] | None = None  # None: not worked out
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
    value: str | None  # the values that a forbid is about, in words
    author: list[str]
    during: dict[str, Any] | None
    applies_now: bool
    applies_to: list[str]  # those of the subject's resources and files that it selects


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


class Figures(NamedTuple):
    """How an invariant stands in one environment."""

    environment: str | None
    faults: list[str]
    lines: list[str]  # without the terms of other resources than the subject
    terms_left_out: int
