"""Turns the past changes that the draft does not permit into questions for its reader."""

from collections import defaultdict
from collections.abc import Hashable

from ..model.changes import Change
from ..report.phrases import shortened
from ..rules.wording import action
from ..values.fields import path_text, short_text
from .risky_changes import Risk, holds_secret, risk_of_document, risk_of_field
from .survey import PastEdit, Survey, commits_of, recurs
from .updates import updates_in
from .writing import DOTS, comment, short_ids

_RISKS = {
    Risk.DATA: "These delete data, or alter how it is kept. Who must agree to that?",
    Risk.ACCESS: "These touch access rights or secrets. Who must review them?",
}
_RECURRING = "These recur, but no narrow rule fits them. Which values are safe?"
_RELEASES = "The rules above do not allow these releases. Who must review them?"
_ONCE = "These happened once. Is any of them routine?"
_LONGEST_FIELD = 40


def questions(survey: Survey, edits: list[PastEdit], has_release_permits: bool) -> dict[str, list[str]]:
    """Maps each question to its cases: one line for each recurring change, and one for the rest of each commit."""
    alike = defaultdict(list)
    for edit in edits:
        alike[_likeness(edit.change)].append(edit)
    cases: dict[str, dict[Hashable, list[PastEdit]]] = {
        question: defaultdict(list) for question in (*_RISKS.values(), _RECURRING, _RELEASES, _ONCE)
    }
    for group in alike.values():
        change = group[0].change
        risk = risk_of_document(change, survey.secret_files)
        if risk is Risk.TOOLING:
            continue
        if not risk and has_release_permits and updates_in(group):
            question = _RELEASES
        elif risk := risk or risk_of_field(change):
            question = _RISKS[risk]
        else:
            question = _RECURRING if recurs(group) else _ONCE
        cases[question][tuple(commit.id for commit in commits_of(group))] += group
    return {
        question: [_case(group, survey) for group in sorted(groups.values(), key=lambda group: -len(commits_of(group)))]
        for question, groups in cases.items()
        if groups
    }


def question_lines(asked: dict[str, list[str]], most: int) -> list[str]:
    lines = []
    for question, cases in asked.items():
        room = max(1, most // 2 if question == _ONCE else most)
        shown = cases if len(cases) <= room + 1 else [*cases[:room], f"and {len(cases) - room} more"]
        lines += [comment(question), *(comment(f"  - {case}") for case in shown)]
    return lines


def _likeness(change: Change) -> Hashable:
    return change.doc.label, change.doc.file, change.operation, change.path


def _case(group: list[PastEdit], survey: Survey) -> str:
    """Describes a group of edits in one line. The line names fields but never their values, which could be secret."""
    change = min((edit.change for edit in group), key=lambda change: change.operation != "delete")
    # In a file of secrets, text that looks like a key may be part of a value, so the field is hidden too.
    hides_fields = change.operation == "change" and holds_secret(change, survey.secret_files)
    what = f"editing a secret in {change.doc.label}" if hides_fields else _briefly(change)
    others = len({_likeness(edit.change) for edit in group}) - 1
    more = f", and {others} more" if others else ""
    return f"{short_ids(commits_of(group), 2)}: {what}{more}"


def _briefly(change: Change) -> str:
    """Describes a change in a few words. A long field is shortened to its last keys."""
    if change.operation == "move":
        return f"moving {change.doc.label} to another file"
    steps = change.path
    if len(short_text(steps)) <= _LONGEST_FIELD:
        return action(change)
    while len(steps) > 1 and len(path_text(steps)) > _LONGEST_FIELD:
        steps = steps[1:]
    return action(change, field="..." + shortened(path_text(steps), _LONGEST_FIELD, DOTS))
