"""Findings: the errors and warnings that the rules give. A finding is immutable."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from ..values.amounts import Number
from ..values.data import Path
from .changes import Change
from .documents import Doc, Place
from .documents import Source as Source

ERROR = "error"
WARNING = "warning"


class FindingKind(StrEnum):
    """The kinds of findings. The values are used as `kind` in the JSON report."""

    # From the list.
    UNLISTED = "unlisted"
    OUT_OF_BOUNDS = "out-of-bounds"
    OUTSIDE_WINDOW = "outside-window"
    RATE = "rate"
    NEEDS_APPROVAL = "needs-approval"
    FORBIDDEN = "forbidden"
    GUARDRAIL = "guardrail"
    BUDGET = "budget"
    FRAGILE = "fragile"
    # From the invariants.
    INVARIANT = "invariant"
    UNKNOWN = "unknown"
    # About what the guard can read.
    UNSEEN = "unseen"
    UNREADABLE = "unreadable"
    POLICY = "policy"
    CONFLICT = "conflict"
    # From `verify`.
    NOT_APPLIED = "not-applied"
    NOT_DURABLE = "not-durable"
    NOT_READY = "not-ready"
    INDICATOR = "indicator"
    ALERT = "alert"


# One line of an explanation. A report prints each place as `file:line`, if the place is in a file.
Note = tuple[str | Place, ...]


class Overrun(NamedTuple):
    """The amount by which a count or a sum exceeds its limit."""

    of: str
    by: Number


class FirstStep(NamedTuple):
    """A step that must land on the base before a change can pass. Either `edit` or `stage` is set."""

    edit: Change | None = None  # a part of the same change
    stage: str = ""  # the environment or the folder that must get the same value
    value_there: str = ""  # the stage's value on the base, if it has exactly one and that value may be shown


class FindingKey(NamedTuple):
    """Identifies one fault, independently of its numbers, its wording and the edit that is blamed for it."""

    kind: FindingKind
    rule: str | None
    environment: str | None
    subject: Hashable


@dataclass(frozen=True, eq=False, slots=True)
class Finding:
    kind: FindingKind
    message: str
    remedy: str = ""
    severity: str = ERROR

    # The rule that gives the finding.
    rule: str | None = None
    why: str | None = None
    owner: str | None = None
    rule_source: Source | None = None

    # The location of the fault.
    environment: str | None = None
    change: Change | None = None
    place: Place | None = None  # the value at fault, if that is not the changed value itself
    source: Source | None = None  # the line at fault, in a file that has no documents
    content: bytes = b""  # the content of that file
    subject: Hashable = None  # distinguishes the faults of one rule, if the change, the place and the file do not
    blind_spot: Doc | None = None  # the parent whose build is not seen
    suspects: tuple[Place, ...] = ()  # the changed values that might pass with another value
    related: tuple[Change, ...] = ()  # further refused changes that this finding also reports
    block: Path = ()  # the path of the entry that these changes remove together
    # Under Flux or Argo CD: all the effects that a permit for these changes must cover.
    refused_effects: tuple[Change, ...] = ()
    written_edit: tuple[Change, ...] = ()  # under Flux or Argo CD, the edit that a rule with `file` could allow

    # Facts for the advice, the repair and the hook, so that they never have to parse the message.
    overrun: Overrun | None = None
    needs_ci: bool = False  # an approval, a renderer or the network is needed to decide
    matches_nothing: bool = False  # the kind is `unknown` because a reference finds nothing
    is_about_a_release: bool = False  # the value is a version, and a version between two others may not exist
    first_step: FirstStep | None = None
    has_no_effect: bool = False  # the edit alters nothing that is deployed, so no permit or other value would help
    # With `has_no_effect`: the keys of the resources that the edit could have altered.
    meant_for: frozenset[Hashable] = frozenset()
    # The kind of refusal and the id of each other permit that covers the change.
    other_refusals: tuple[tuple[FindingKind, str], ...] = ()
    detail: Mapping[str, Any] = field(default_factory=dict)

    # More wording.
    notes: tuple[Note, ...] = ()
    excuse: str = ""  # why the rule gives only a warning this time
    predicate: str = ""  # what the message says of the change, such as "is forbidden"
    group_remedy: str = ""  # the remedy for a group of such findings, if it differs from `remedy`
    alternatives: tuple[str, ...] = ()  # other ways to pass
    render_problem: str = ""  # why a build fails, without the environment's name

    def __post_init__(self) -> None:
        object.__setattr__(self, "detail", MappingProxyType(dict(self.detail)))

    @property
    def key(self) -> FindingKey:
        """A key that is equal for the same fault in two judgements, such as before and after a repair."""
        # Another value for the same field may fail the bound of a different permit, so the key leaves out the rule.
        rule = None if self.kind is FindingKind.OUT_OF_BOUNDS else self.rule
        return FindingKey(self.kind, rule, self.environment, self._subject())

    def _subject(self) -> Hashable:
        if self.subject is not None:
            return self.subject
        if self.change:
            return self.change.doc.key, self.change.doc.file, self.change.path
        if self.place:
            return self.place.doc.key, self.place.doc.file, self.place.path
        return self.source and self.source.file

    @property
    def changes(self) -> list[Change]:
        """All the changes that this finding reports."""
        return [change for change in (self.change, *self.related) if change]

    def exceeds(self, other: "Finding") -> bool:
        """Returns whether this finding exceeds its limit by more than another finding with the same key does."""
        if not self.overrun or not other.overrun:
            return False
        return self.overrun.of != other.overrun.of or self.overrun.by > other.overrun.by

    def excused(self, reason: str) -> "Finding":
        """Returns the same finding as a warning, with the reason for that."""
        return replace(self, severity=WARNING, excuse=reason) if self.severity == ERROR else self
