"""The draft as one page."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..policy.write import flow
from .environments import environment_lines
from .forbids import forbid_rows
from .invariants import proposals
from .people import owner_lines, people_lines
from .permit_list import PermitDraft, permit_draft
from .permits import Permit, permit_lines
from .questions import question_lines, questions
from .schedules import window_lines
from .survey import DraftInvariant, Survey
from .writing import comment, commented_out, paragraph, row_lines

_MOST_LINES = 120
_PERMIT = "permit:  # anything not listed here is refused"
_STARTER = [
    "  - id: patch-releases",
    "    resource: Deployment/*",
    "    operation: image",
    "    bound: {semver: patch}",
    "  - id: scale",
    "    resource: Deployment/*",
    "    operation: scale",
    "    bound: {min: 2, max: 8}",
]


class Draft(NamedTuple):
    text: str
    rows: int
    commits: int
    covered: int  # the commits whose every change it permits


class _Layout(NamedTuple):
    width: int | None  # None puts each row on one line
    forbid_width: int | None
    cases: int  # of each question, and CronJobs
    invariants: int


def _layouts() -> Iterator[_Layout]:
    """The most readable first. Rows are given up only if the last does not fit."""
    yield from (_Layout(120, 120, cases, 6) for cases in range(20, 4, -1))
    yield from (_Layout(120, 120, cases, invariants) for cases, invariants in ((4, 4), (3, 3), (2, 2)))
    yield from (_Layout(width, width, 2, 2) for width in (140, 160, 200))
    yield from (_Layout(width, None, 2, 2) for width in (120, 160, 200, 10_000))
    yield _Layout(None, None, 2, 1)


def draft(survey: Survey, listed: PermitDraft | None = None) -> Draft:
    listed = listed or permit_draft(survey)
    forbids, invariants = forbid_rows(survey), proposals(survey)
    ids = [row["id"] for row in (*forbids, *(each.row for each in invariants))]
    head = [["version: 1", *owner_lines(survey)], people_lines(survey)]
    head += [[f"ignore: {flow(survey.ignore)}  # prose"] if survey.ignore else []]
    while True:
        rows, covered = listed.rows, listed.covered
        asked = questions(survey, listed.refused, listed.has_release_rows)
        for layout in _layouts():
            forbid_lines = [line for row in forbids for line in row_lines(row, layout.forbid_width)]
            sections = [
                environment_lines(survey.deployments, layout.width),
                [_PERMIT, *permit_lines(rows, ids, layout.width)] if rows else _starter(survey, listed.offered, layout),
                ["forbid:  # wins over every permit", *forbid_lines] if forbids else [],
                _to_confirm(survey, invariants, layout),
                _to_answer(question_lines(asked, layout.cases)),
            ]
            text = _page([_heading(survey, covered), *head, *sections])
            if text.count("\n") <= _MOST_LINES:
                return Draft(text, len(rows), len(survey.history), covered)
        if not listed.give_up_a_row():
            return Draft(text, len(rows), len(survey.history), covered)


def _page(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _heading(survey: Survey, covered: int) -> list[str]:
    if not survey.history:
        return [comment("A starter from `gitops-guard init`: there was no history to learn from.")]
    span = "commit" if len(survey.history) == 1 else f"{len(survey.history)} commits"
    return [
        comment(f"Drafted by `gitops-guard init` from the last {span}, up to {survey.history[0].commit.id[:7]}."),
        comment(f"It would have let {covered} through. It shows what was done, not what is safe: read every row."),
    ]


def _starter(survey: Survey, offered: list[Permit], layout: _Layout) -> list[str]:
    reason = "Nothing recurred, so nothing" if survey.history else "Nothing"
    lines = [*permit_lines(offered, (), layout.width), *_STARTER[4:]] if offered else _STARTER
    return [comment(f"{reason} is permitted yet. Rows to start from:"), *commented_out([_PERMIT, *lines])]


def _to_confirm(survey: Survey, invariants: list[DraftInvariant], layout: _Layout) -> list[str]:
    lines = window_lines(survey, layout.cases - 1) + (["invariants:"] if invariants else [])
    for row, note in invariants[: layout.invariants]:
        lines += [comment(note, "  "), *row_lines(row, layout.width)]
    advice = "Guesses from the tree. Invariants hold for everyone, so correct these before you uncomment them."
    if survey.deployments.is_partly_rendered and any("ceiling" in each.row for each in invariants):
        advice += " Only a part was rendered for these numbers; `gitops-guard lint` adds up the whole."
    return [*paragraph(advice), *commented_out(lines)] if lines else []


def _to_answer(lines: list[str]) -> list[str]:
    advice = "Questions. None of these is permitted; `gitops-guard replay` shows them in full."
    return [*paragraph(advice), *lines] if lines else []
