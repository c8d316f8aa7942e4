"""The result of judging a change. Approvals, advice and the repair are stored beside the findings, and alter none."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from .changes import Change
from .documents import Place
from .findings import ERROR, Finding, Note
from .frozen import freeze_fields


@dataclass(frozen=True, eq=False, slots=True)
class Judgement:
    changes: tuple[Change, ...]
    findings: tuple[Finding, ...]
    # For each allowed change, the id of the permit that allowed it.
    allowed: Mapping[Change, str] = field(default_factory=dict)
    waivers: Mapping[Finding, str] = field(default_factory=dict)  # why an error does not count, such as an approval

    def __post_init__(self) -> None:
        freeze_fields(self)

    def is_error(self, finding: Finding) -> bool:
        return finding.severity == ERROR and finding not in self.waivers

    @property
    def errors(self) -> list[Finding]:
        return list(filter(self.is_error, self.findings))

    def adding(self, findings: Iterable[Finding]) -> "Judgement":
        return replace(self, findings=(*self.findings, *findings))

    def waiving(self, waivers: Mapping[Finding, str]) -> "Judgement":
        return replace(self, waivers={**waivers, **self.waivers})


class TextEdit(NamedTuple):
    file: str
    line: int  # from 1
    column: int  # from 0
    old: str
    new: str = ""


class ValueEdit(NamedTuple):
    place: Place  # in a file
    proposed: Any
    value: Any
    text: TextEdit
    shown_at: tuple[Place, ...]  # where the rules see it


class Repair(NamedTuple):
    """The edits that the guard proposes so that the check passes: other values for some of the edited fields."""

    passes: bool  # True if these edits alone make the check pass
    edits: tuple[ValueEdit, ...] = ()
    # Each error that is fixed, with the edits that fix it.
    fixes: Mapping[Finding, tuple[ValueEdit, ...]] = MappingProxyType({})
    # The errors that disappear once the edits that other errors refuse are undone.
    fixed_by_undo: frozenset[Finding] = frozenset()
    # The errors whose correct values depend on whether those refused edits are undone.
    waiting: frozenset[Finding] = frozenset()
    # The repair alters more than the errors require, because less capacity would otherwise be left than before.
    keeps_capacity: bool = False
    # For each error, the written edits that must be undone together with its own edit, because they serve the same aim.
    undone_with: Mapping[Finding, tuple[Change, ...]] = MappingProxyType({})

    def settles(self, error: Finding) -> bool:
        """Returns whether the error can be resolved without undoing its own edit."""
        return error in self.fixes or error in self.fixed_by_undo or error in self.waiting


class Action(StrEnum):
    """The step that the author must take about an error. The values are used as `action` in the JSON report."""

    REPAIR = "repair"
    UNDO = "undo"
    ASK = "ask"


class Advice(NamedTuple):
    """The `help:` line of one finding. It replaces the finding's own remedy."""

    remedy: str
    group_remedy: str = ""  # the remedy for a group of such findings, if it differs from `remedy`
    notes: tuple[Note, ...] = ()
    action: Action | None = None
    suggested_rule: str = ""  # printed after the remedy
    # The edit that the repair alters, if the finding points at a different one.
    blamed: tuple[Change, Place] | None = None
    shared_rule: str = ""  # one permit that covers this edit and the same edit to other resources
