"""The result of `replay`: each commit's verdict, a count for each rule, and the most common unlisted changes."""

import re
from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ..check.guard import CheckRequest, Guard
from ..check.policy_choice import PolicyChoice
from ..model.context import Commit
from ..model.findings import ERROR
from ..policy.rules import Policy
from ..repo.proposals import between_commits
from ..report import markdown_text as md
from ..report.json import finding_data
from ..report.masking import Mask, masked_subject
from ..report.phrases import columns, location, merged, printable
from ..report.text import Writer
from ..report.view import FindingView, Report
from ..rules.wording import instant_text
from ..values.plurals import count

_MOST_ERRORS_SHOWN = 3
_MOST_UNLISTED_SHOWN = 10
_CONTAINER = re.compile(r"^.*\b(containers|initContainers)\[[^\]]*\]\.")
_SHALLOW = "This clone is shallow and ends here; `git fetch --unshallow` brings the older commits."


class Replayed(NamedTuple):
    commit: Commit
    author: str
    report: Report
    subject: str = ""  # empty until `with_subjects_masked` fills it in

    @classmethod
    def of(cls, commit: Commit, policy: Policy, guard: Guard) -> "Replayed":
        # The author of a merge commit only pressed the button. The tip of the merged branch shows who wrote the change.
        written = guard.repository.log("--max-count=1", commit.parents[1])[0] if commit.parents[1:] else commit
        request = CheckRequest(commit.time, written.author_email, is_agent=True, evidence="none", is_past=True)
        report = guard.check(between_commits(guard.blobs, commit.parents[0], commit.id), request, PolicyChoice(policy))
        return cls(commit, written.author_email, report)

    @property
    def reasons(self) -> list[str]:
        errors = [group.finding for group in merged(self.report.errors)]
        lines = [f"{error.rule or error.kind}: {_first_line(error)}" for error in errors[:_MOST_ERRORS_SHOWN]]
        return lines + ([f"and {len(errors) - len(lines)} more"] if len(errors) > len(lines) else [])


@dataclass(slots=True)
class Tally:
    """The number of commits that a rule allowed, refused or warned about."""

    rule: str
    allowed: int = 0
    refused: int = 0
    warned: int = 0


@dataclass(slots=True)
class Unlisted:
    change: str
    commits: int
    row: str  # a permit that would allow the newest of these changes


@dataclass(slots=True)
class ReplayPage:
    policy: Policy
    commits: list[Replayed]  # newest first
    is_cut_short: bool = False

    def as_data(self) -> dict[str, Any]:
        commits = [
            {
                "commit": replayed.commit.id,
                "subject": replayed.subject,
                "author": replayed.author,
                "time": instant_text(int(replayed.commit.time.timestamp())),
                "verdict": replayed.report.verdict,
                "findings": list(map(finding_data, replayed.report.findings)),
            }
            for replayed in self.commits
        ]
        return {
            "commits": commits,
            "rules": list(map(asdict, self._tallies())),
            "unlisted": list(map(asdict, self._unlisted())),
            "shallow": self.is_cut_short,
        }

    def as_text(self, colour: bool) -> str:
        writer, lines = Writer(colour), []
        for replayed in self.commits:
            verdict = writer.paint("pass" if replayed.report.verdict == "pass" else "error", replayed.report.verdict)
            title = printable(f"{replayed.subject} ({replayed.author})")
            lines.append(f"{verdict}  {replayed.commit.id[:10]}  {replayed.commit.time:%Y-%m-%d}  {title}")
            lines += [f"      - {printable(reason)}" for reason in replayed.reasons]
        blocks = [lines]
        if self.commits:
            blocks.append(columns([("commits by rule", "allowed", "refused", "warned"), *self._tally_rows()]))
        if unlisted := self._unlisted()[:_MOST_UNLISTED_SHOWN]:
            blocks.append([writer.paint("strong", "most often not on the list, each with a rule for its newest case")])
            for kind in unlisted:
                blocks[-1] += [f"{kind.commits:4}  {printable(kind.change)}", f"      - {printable(kind.row)}"]
        blocks.append([self._summary(), *([_SHALLOW] if self.is_cut_short else [])])
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def as_markdown(self) -> str:
        blocks = ["## gitops-guard replay", self._summary() + (f" {_SHALLOW}" if self.is_cut_short else "")]
        if self.commits:
            commits = [
                (
                    md.code(replayed.commit.id[:10]),
                    md.text(replayed.subject),
                    md.code(replayed.author),
                    replayed.report.verdict,
                    "<br>".join(map(md.text, replayed.reasons)),
                )
                for replayed in self.commits
            ]
            tallies = [(md.code(rule), *numbers) for rule, *numbers in self._tally_rows()]
            blocks.append(md.table(("Commit", "Subject", "Author", "Verdict", "Refused by"), commits))
            blocks += ["### Commits by rule", md.table(("Rule", "Allowed", "Refused", "Warned"), tallies)]
        if unlisted := self._unlisted()[:_MOST_UNLISTED_SHOWN]:
            rows = [(str(kind.commits), md.text(kind.change), md.code(kind.row)) for kind in unlisted]
            blocks += ["### Most often not on the list", md.table(("Commits", "Change", "A rule for the newest"), rows)]
        return "\n\n".join(blocks)

    def _summary(self) -> str:
        if not self.commits:
            return "There is no commit to replay: the first commit has no parent to compare it with."
        passed = sum(replayed.report.verdict == "pass" for replayed in self.commits)
        return f"{passed} of {count(len(self.commits), 'commit')} would pass."

    def _tallies(self) -> list[Tally]:
        """Returns a tally for every rule, used or not, and then for each kind of finding that comes from no rule."""
        tallies = {rule.id: Tally(rule.id) for rule in self.policy.rules}
        for replayed in self.commits:
            for rule in {change.rule for change in replayed.report.changes if change.rule}:
                tallies[rule].allowed += 1
            for rule, severity in sorted({(one.rule or one.kind, one.severity) for one in replayed.report.findings}):
                tally = tallies.setdefault(rule, Tally(rule))
                tally.refused += severity == ERROR
                tally.warned += severity != ERROR
        return list(tallies.values())

    def _tally_rows(self) -> list[tuple[str, ...]]:
        return [
            (tally.rule, *(str(n or "-") for n in (tally.allowed, tally.refused, tally.warned)))
            for tally in self._tallies()
        ]

    def _unlisted(self) -> list[Unlisted]:
        commits: dict[str, set[str]] = defaultdict(set)
        permits: dict[str, str] = {}
        for replayed in self.commits:
            for finding in (one for one in replayed.report.findings if one.kind == "unlisted" and one.suggested_rule):
                commits[kind := _kind_of_change(finding)].add(replayed.commit.id)
                permits.setdefault(kind, finding.suggested_rule)
        unlisted = [Unlisted(kind, len(commits[kind]), permit) for kind, permit in permits.items()]
        return sorted(unlisted, key=lambda one: -one.commits)


def with_subjects_masked(commits: list[Replayed], today: Mask) -> list[Replayed]:
    """Masks each subject with the secrets of all commits, because it may quote a secret that another commit holds."""
    masks = [today, *(replayed.report.mask for replayed in commits if replayed.report.mask)]
    secrets = {text for mask in masks for text in mask.for_subjects()}
    return [replayed._replace(subject=masked_subject(replayed.commit.subject, secrets)) for replayed in commits]


def _first_line(finding: FindingView) -> str:
    where = location(finding)
    return finding.message.partition("\n")[0] + (f" ({where})" if where else "")


def _kind_of_change(finding: FindingView) -> str:
    """Returns a name that groups changes: the field or operation, and the resource's kind or the file's name."""
    subject = finding.resource.partition("/")[0] if finding.resource else (finding.file or "").rpartition("/")[2]
    if finding.change and finding.change.operation == "change" and finding.field:
        return f"{_CONTAINER.sub('', finding.field)} of {subject}"
    return f"{finding.change.operation if finding.change else 'change'} {subject}"
