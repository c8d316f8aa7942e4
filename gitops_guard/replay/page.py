"""Past commits under today's policy: each verdict, a tally by rule, and what is most often not on the list."""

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
    subject: str = ""  # once it is masked

    @classmethod
    def of(cls, commit: Commit, policy: Policy, guard: Guard) -> "Replayed":
        # A merge is made by whoever pressed the button; the change is by whoever wrote the branch.
        written = guard.repository.log("--max-count=1", commit.parents[1])[0] if commit.parents[1:] else commit
        request = CheckRequest(commit.time, written.author_email, is_agent=True, evidence="none", is_past=True)
        report = guard.check(between_commits(guard.blobs, commit.parents[0], commit.id), request, PolicyChoice(policy))
        return cls(commit, written.author_email, report)

    @property
    def reasons(self) -> list[str]:
        errors = [each.finding for each in merged(self.report.errors)]
        lines = [f"{each.rule or each.kind}: {_first_line(each)}" for each in errors[:_MOST_ERRORS_SHOWN]]
        return lines + ([f"and {len(errors) - len(lines)} more"] if len(errors) > len(lines) else [])


@dataclass(slots=True)
class Tally:
    """Counted in commits."""

    rule: str
    allowed: int = 0
    refused: int = 0
    warned: int = 0


@dataclass(slots=True)
class Unlisted:
    change: str
    commits: int
    row: str  # would allow the newest of them


@dataclass(slots=True)
class ReplayPage:
    policy: Policy
    commits: list[Replayed]  # newest first
    is_cut_short: bool = False

    def as_data(self) -> dict[str, Any]:
        commits = [
            {
                "commit": each.commit.id,
                "subject": each.subject,
                "author": each.author,
                "time": instant_text(int(each.commit.time.timestamp())),
                "verdict": each.report.verdict,
                "findings": list(map(finding_data, each.report.findings)),
            }
            for each in self.commits
        ]
        return {
            "commits": commits,
            "rules": list(map(asdict, self._tallies())),
            "unlisted": list(map(asdict, self._unlisted())),
            "shallow": self.is_cut_short,
        }

    def as_text(self, colour: bool) -> str:
        writer, lines = Writer(colour), []
        for each in self.commits:
            verdict = writer.paint("pass" if each.report.verdict == "pass" else "error", each.report.verdict)
            title = printable(f"{each.subject} ({each.author})")
            lines.append(f"{verdict}  {each.commit.id[:10]}  {each.commit.time:%Y-%m-%d}  {title}")
            lines += [f"      - {printable(reason)}" for reason in each.reasons]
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
                    md.code(each.commit.id[:10]),
                    md.text(each.subject),
                    md.code(each.author),
                    each.report.verdict,
                    "<br>".join(map(md.text, each.reasons)),
                )
                for each in self.commits
            ]
            tallies = [(md.code(rule), *numbers) for rule, *numbers in self._tally_rows()]
            blocks.append(md.table(("Commit", "Subject", "Author", "Verdict", "Refused by"), commits))
            blocks += ["### Commits by rule", md.table(("Rule", "Allowed", "Refused", "Warned"), tallies)]
        if unlisted := self._unlisted()[:_MOST_UNLISTED_SHOWN]:
            rows = [(str(each.commits), md.text(each.change), md.code(each.row)) for each in unlisted]
            blocks += ["### Most often not on the list", md.table(("Commits", "Change", "A rule for the newest"), rows)]
        return "\n\n".join(blocks)

    def _summary(self) -> str:
        if not self.commits:
            return "There is no commit to replay: the first one is a change to nothing."
        passed = sum(each.report.verdict == "pass" for each in self.commits)
        return f"{passed} of {count(len(self.commits), 'commit')} would pass."

    def _tallies(self) -> list[Tally]:
        """Every rule of the policy, used or not, and then the kinds of finding that no rule stands behind."""
        tallies = {row.id: Tally(row.id) for row in self.policy.rules}
        for each in self.commits:
            for rule in {change.rule for change in each.report.changes if change.rule}:
                tallies[rule].allowed += 1
            for rule, severity in sorted({(one.rule or one.kind, one.severity) for one in each.report.findings}):
                tally = tallies.setdefault(rule, Tally(rule))
                tally.refused += severity == ERROR
                tally.warned += severity != ERROR
        return list(tallies.values())

    def _tally_rows(self) -> list[tuple[str, ...]]:
        return [
            (each.rule, *(str(n or "-") for n in (each.allowed, each.refused, each.warned))) for each in self._tallies()
        ]

    def _unlisted(self) -> list[Unlisted]:
        commits: dict[str, set[str]] = defaultdict(set)
        rows: dict[str, str] = {}
        for each in self.commits:
            for finding in (one for one in each.report.findings if one.kind == "unlisted" and one.suggested_rule):
                commits[kind := _kind_of_change(finding)].add(each.commit.id)
                rows.setdefault(kind, finding.suggested_rule)
        return sorted((Unlisted(kind, len(commits[kind]), rows[kind]) for kind in rows), key=lambda one: -one.commits)


def with_subjects_masked(commits: list[Replayed], today: Mask) -> list[Replayed]:
    """A subject may quote a secret that an earlier or a later commit holds."""
    masks = [today, *(each.report.mask for each in commits if each.report.mask)]
    secrets = {text for mask in masks for text in mask.for_subjects()}
    return [each._replace(subject=masked_subject(each.commit.subject, secrets)) for each in commits]


def _first_line(finding: FindingView) -> str:
    where = location(finding)
    return finding.message.partition("\n")[0] + (f" ({where})" if where else "")


def _kind_of_change(finding: FindingView) -> str:
    """The same field of any resource of a kind, or of any file of a name, is one kind of change."""
    subject = finding.resource.partition("/")[0] if finding.resource else (finding.file or "").rpartition("/")[2]
    if finding.change and finding.change.operation == "change" and finding.field:
        return f"{_CONTAINER.sub('', finding.field)} of {subject}"
    return f"{finding.change.operation if finding.change else 'change'} {subject}"
