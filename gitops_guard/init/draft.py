"""Lays out the draft as one page. The rules come first, and advice gets the lines that remain."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..policy.write import wrapped
from ..values.plurals import count
from .environment_lines import environment_lines, remote_lines
from .invariants import proposals
from .open_folder import offer_lines
from .people import owner_lines, people_lines
from .permit_list import PermitDraft, permit_draft
from .permits import Permit, evidence_for, with_ids
from .questions import question_lines, questions
from .schedules import window_lines
from .survey import DraftInvariant, Survey
from .writing import MOST_COLUMNS, comment, fits, lines_under, naming, paragraph, yaml_lines

_MOST_LINES = 120
# A draft shows at most this many cases under each question. The same number limits its CronJobs.
_MOST_CASES = 12
_PERMIT = "permit:  # anything not listed here is refused"
_FORBID = "forbid:  # wins over every permit"
_PATCHES = Permit("patch-releases", {"resource": "Deployment/*", "operation": "image", "bound": {"semver": "patch"}})
_SCALE = Permit("scale", {"resource": "Deployment/*", "operation": "scale", "bound": {"min": 2, "max": 8}})
_DISK = Permit(
    "larger-disk",
    {
        "resource": "aws_db_instance/*",
        "operation": "change",
        "field": "allocated_storage",
        "bound": {"direction": "up"},
    },
)


class Draft(NamedTuple):
    text: str
    permits: int
    commits: int
    covered: int  # the number of commits that the draft permits in full
    dropped: list[str]  # the YAML lines of the permits that did not fit on the page


def draft(survey: Survey, listed: PermitDraft | None = None) -> Draft:
    listed = listed or permit_draft(survey)
    page = _Page(survey, listed, proposals(survey))
    for permit in [permit for permit in listed.permits if not fits(page.permit_lines([permit]))]:
        listed.drop(permit)
    # The permit for `--open` is the first one and is never dropped, because the user asked for it.
    while len(listed.permits) > bool(survey.open) and not _is_one_page(page.text(cases=0, asked={})):
        listed.drop(listed.permits[-1])
    listed.judge_history()
    asked = questions(survey, listed.refused, listed.has_release_permits)
    text = next((text for text in page.texts(asked) if _is_one_page(text)), None) or page.text(cases=0, asked={})
    dropped = page.permit_lines(listed.dropped, after=listed.permits)
    return Draft(text, len(listed.permits), len(survey.history), listed.covered, dropped)


def _is_one_page(text: str) -> bool:
    return text.count("\n") <= _MOST_LINES


class _Page(NamedTuple):
    survey: Survey
    listed: PermitDraft
    invariants: list[DraftInvariant]

    def texts(self, asked: dict[str, list[str]]) -> Iterator[str]:
        """Yields the page with less advice each time. The most serious questions are the last to be dropped."""
        yield from (self.text(cases, asked) for cases in range(_MOST_CASES, 0, -1))
        for cases in (1, 0):
            yield from (self.text(cases, dict(list(asked.items())[:number])) for number in range(len(asked), -1, -1))

    def text(self, cases: int, asked: dict[str, list[str]]) -> str:
        """Returns the page with at most `cases` cases for each question.

        With `cases=1`, the only invariant proposed is a ceiling. With `cases=0`, no invariant is proposed.
        """
        survey, forbids = self.survey, self.listed.forbids
        sections: Iterable[list[str]] = [
            [*self._heading(), "version: 1", *owner_lines(survey)],
            people_lines(survey),
            yaml_lines("ignore", survey.ignore) if survey.ignore else [],
            [*environment_lines(survey.deployments, cases), *remote_lines(survey.deployments, 2 + cases // 2)],
            [
                *offer_lines(survey),
                *(self._permits() if self.listed.permits else self._starter(cases)),
                *self._dropped(),
            ],
            [_FORBID, *wrapped("forbid", forbids, MOST_COLUMNS)[1:]] if forbids else [],
            self._to_confirm(cases) if cases else [],
            self._to_answer(question_lines(asked, cases)),
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"

    def _heading(self) -> list[str]:
        history = self.survey.history
        if not history:
            return [comment("A starter from `gitops-guard init`: there was no history to learn from.")]
        span = "commit" if len(history) == 1 else f"{len(history)} commits"
        passed = f"It would have let {self.listed.covered} through."
        return [
            comment(f"Drafted by `gitops-guard init` from the last {span}, up to {history[0].commit.id[:7]}."),
            comment(f"{passed} It shows what was done, not what is safe: read every rule."),
        ]

    def permit_lines(
        self, permits: list[Permit], after: Iterable[Permit] = (), is_commented: bool = False
    ) -> list[str]:
        taken = [rule["id"] for rule in (*self.listed.forbids, *(guess.keys for guess in self.invariants))]
        taken += [rule["id"] for rule in with_ids(list(after), taken)]
        lines = []
        for permit, rule in zip(permits, with_ids(permits, taken), strict=True):
            lines += [] if is_commented else evidence_for(permit)
            lines += lines_under("permit", [rule], is_commented)
        return lines

    def _permits(self) -> list[str]:
        return [_PERMIT, *self.permit_lines(self.listed.permits)]

    def _starter(self, cases: int) -> list[str]:
        reason = "No change recurred, so nothing" if self.survey.history else "Nothing"
        offered = [permit for permit in self.listed.offered if fits(self.permit_lines([permit], is_commented=True))]
        sources = [source for sources in self.survey.environments.values() for source in sources]
        is_only_terraform = sources and all("terraform" in source for source in sources)
        examples = [_DISK] if is_only_terraform else [*((cases > 1 and offered) or [_PATCHES]), _SCALE]
        lines = self.permit_lines(examples, is_commented=True)
        return [comment(f"{reason} is permitted yet. Rules to start from:"), f"# {_PERMIT}", *lines]

    def _dropped(self) -> list[str]:
        if not (dropped := self.listed.dropped):
            return []
        names = naming([permit.name for permit in dropped], lines=1)
        return paragraph(f"There was no room for {count(len(dropped), 'permit')}, which `init` has printed: {names}.")

    def _to_confirm(self, cases: int) -> list[str]:
        wanted = [guess for guess in self.invariants if cases > 1 or "ceiling" in guess.keys]
        guesses = [(note, lines_under("invariants", [rule], is_commented=True)) for rule, note in wanted]
        guesses = [(note, lines) for note, lines in guesses if fits(lines)][: max(1, cases // 2)]
        lines = (window_lines(self.survey, cases - 1) if cases > 1 else []) + (["# invariants:"] if guesses else [])
        for note, own in guesses:
            lines += [*paragraph(note, before="#   "), *own]
        advice = "These are guesses. Invariants apply to everyone, so correct them before you uncomment them."
        if self.survey.deployments.is_partly_rendered and any("ceiling" in guess.keys for guess in self.invariants):
            advice += " Only a part was rendered for these numbers; `gitops-guard lint` adds up the whole."
        return [*paragraph(advice), *lines] if lines else []

    def _to_answer(self, lines: list[str]) -> list[str]:
        advice = "Questions. None of these is permitted; `gitops-guard replay` shows them in full."
        return [comment(advice), *lines] if lines else []
