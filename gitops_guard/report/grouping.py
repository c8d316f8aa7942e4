"""Gathers findings that are better read together."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from ..values.plurals import count
from .phrases import Merged, folded, location
from .view import FindingView

_LEAST_GROUPED = 3
_MOST_LISTED = 20
_VERDICTS = {"unlisted": "are not on the list", "forbidden": "are forbidden", "guardrail": "touch a guardrail"}


class Group(NamedTuple):
    """Findings that have the same rule and the same cure. The first one supplies the heading and the reason."""

    first: Merged
    message: str
    location: str
    rows: list[tuple[int | None, str]]  # the lines to list: a line number in `location`, and the text to show for it
    help: str
    suggested_rule: str = ""  # a rule to ask for, which is printed after the help

    @property
    def remedy(self) -> str:
        return f"{self.help} {self.suggested_rule}".rstrip()

    @property
    def first_rows(self) -> list[tuple[int | None, str]]:
        more = len(self.rows) - _MOST_LISTED
        return self.rows[:_MOST_LISTED] + (
            [(None, f"... and {more} more; --format json has them all")] if more > 0 else []
        )


def grouped(findings: list[FindingView]) -> list[Merged | Group]:
    """Returns the findings with similar ones gathered into groups. A group takes the position of its first finding."""
    blocks: dict[int, Merged | Group] = dict(enumerate(folded(findings)))
    for key, gather in ((_resource_key, _in_one_resource), (_edit_key, _of_one_edit), (_existing_key, _existing)):
        for members in _alike(blocks, key):
            group = gather([block for index in members if isinstance(block := blocks.pop(index), Merged)])
            blocks[members[0]] = group
    return [blocks[index] for index in sorted(blocks)]


def _alike(blocks: dict[int, Merged | Group], key: Callable[[FindingView], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, block in blocks.items():
        if isinstance(block, Merged) and (own := key(finding := block.finding)):
            groups[own, finding.kind, finding.severity, finding.rule, *block.environments].append(index)
    return [members for members in groups.values() if len(members) >= _LEAST_GROUPED]


def _resource_key(finding: FindingView) -> Hashable:
    return (finding.resource, finding.file) if finding.kind in _VERDICTS and finding.change else None


def _edit_key(finding: FindingView) -> Hashable:
    change = finding.change
    return (change.operation, change.name, change.step, change.loss) if finding.kind in _VERDICTS and change else None


def _existing_key(finding: FindingView) -> Hashable:
    return finding.kind == "invariant" and finding.severity == "warning" and not finding.detail and not finding.change


def _in_one_resource(members: list[Merged]) -> Group:
    first = members[0].finding
    changes = [(finding.line, finding.change) for finding, _ in members if finding.change]
    rows = [(line, f"{change.field}: {change.step}" if change.step else change.action) for line, change in changes]
    message = f"{count(len(members), 'change')} to {first.resource or first.file} {_VERDICTS[first.kind]}"
    return Group(members[0], message, location(first), rows, first.group_help or first.help, first.suggested_rule)


def _of_one_edit(members: list[Merged]) -> Group:
    first = members[0].finding
    assert first.change
    message = f"{count(len(members), 'change')} {_VERDICTS[first.kind]}"
    if first.change.step:
        field = first.field if all(each.field == first.field for each, _ in members) else first.change.name
        message += f", each of {field}: {first.change.step}"
    if first.change.loss:
        message += f": {first.change.loss}"
    rows: list[tuple[int | None, str]] = []
    for finding, _ in members:
        assert finding.change
        subject = finding.resource if finding.change.step else finding.change.action
        is_named = subject and finding.file and subject.endswith(finding.file)
        rows.append((None, "  ".join(filter(None, (subject, None if is_named else location(finding))))))
    return Group(
        members[0], message, "", rows, first.group_help or first.help, first.shared_rule or first.suggested_rule
    )


def _existing(members: list[Merged]) -> Group:
    rows: list[tuple[int | None, str]] = [(None, f"{each.message} ({location(each)})") for each, _ in members]
    return Group(members[0], f"{len(members)} values break it", "", rows, members[0].finding.help)
