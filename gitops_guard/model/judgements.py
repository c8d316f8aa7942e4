"""The outcome of judging a change. Approvals, advice and the repair stand beside the findings, and alter none."""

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
    allowed: Mapping[Change, str] = field(default_factory=dict)  # the id of the permit that allowed each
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
    """Other values for some of a change's edits."""

    passes: bool  # with these edits alone
    edits: tuple[ValueEdit, ...] = ()
    fixes: Mapping[Finding, tuple[ValueEdit, ...]] = MappingProxyType({})  # the errors that go, and by which edits
    fixed_by_undo: frozenset[Finding] = frozenset()  # these go once the edits that other errors refuse are undone
    waiting: frozenset[Finding] = frozenset()  # the values that fix these depend on whether those edits are undone
    keeps_capacity: bool = False  # it moves more than the errors ask for, or less would be left than before
    # The written edits that must be undone with an error's own, since they serve the same aim.
    undone_with: Mapping[Finding, tuple[Change, ...]] = MappingProxyType({})

    def settles(self, error: Finding) -> bool:
        """Whether the error's own edit need not be undone."""
        return error in self.fixes or error in self.fixed_by_undo or error in self.waiting


class Action(StrEnum):
    """What an error asks of its author. The values are those of `action` in the JSON report."""

    REPAIR = "repair"
    UNDO = "undo"
    ASK = "ask"


class Advice(NamedTuple):
    """The `help:` line of one finding, in place of the finding's own remedy."""

    remedy: str
    group_remedy: str = ""  # for several such findings, where it reads differently
    notes: tuple[Note, ...] = ()
    action: Action | None = None
    suggested_rule: str = ""  # follows the remedy
    blamed: tuple[Change, Place] | None = None  # the edit that the repair alters, where the finding points at another
    shared_row: str = ""  # one permit for this and the same edit to other resources
