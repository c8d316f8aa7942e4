"""The results of a policy's own tests, and the rules that none of them reaches."""

from dataclasses import dataclass
from typing import Any

from ..errors import PolicyError
from ..policy.rules import Policy, Rule
from ..report import markdown_text as md
from ..report.json import finding_data
from ..report.masking import without_url_passwords
from ..report.phrases import columns, merged, printable
from ..report.text import Writer
from ..report.view import FindingView, Report
from ..values.plurals import count
from .cases import Case

_MOST_SHOWN = 5


@dataclass(slots=True)
class CaseResult:
    case: Case
    outcome: Report | PolicyError  # an error if the case's edit could not be made

    @property
    def source(self) -> str:
        return f"{self.case.at.file}:{self.case.at.line}"

    @property
    def reached(self) -> set[str]:
        """The rules that allowed a change, refused one, or gave a warning."""
        if isinstance(self.outcome, PolicyError):
            return set()
        rules = [
            *(change.rule for change in self.outcome.changes),
            *(finding.rule for finding in self.outcome.findings),
        ]
        others = [rule for finding in self.outcome.findings for _, rule in finding.other_refusals]
        return set(filter(None, [*rules, *others]))

    @property
    def problem(self) -> str | None:
        case, report = self.case, self.outcome
        if isinstance(report, PolicyError):
            return without_url_passwords(f"{report.cause}; {report.cure}")
        if not report.changes and not report.findings:
            return "the guard sees no change in the edit: the new value is equivalent, or the file is ignored"
        if report.verdict != case.verdict:
            return f"it should {case.verdict}, but it {'passes' if case.verdict == 'fail' else 'fails'}"
        # If the check fails, only its errors count: a rule that allowed another part of the edit is not the cause.
        findings = report.errors or report.findings
        refusals = [pair for finding in findings for pair in ((finding.kind, finding.rule), *finding.other_refusals)]
        rules = {rule for _, rule in refusals} if report.errors else self.reached
        kinds = {kind for kind, _ in refusals}
        if "unreadable" in kinds - set(case.kinds) and report.errors:
            return "it fails only because the edit cannot be read or rendered"
        does = "fails" if report.errors else "passes"
        if missing := [rule for rule in case.rules if rule not in rules]:
            return f"it {does}, but not by {', '.join(missing)}"
        if missing := [kind for kind in case.kinds if kind not in kinds]:
            return f"it {does}, but with no `{missing[0]}` finding"
        return None

    @property
    def evidence(self) -> list[str]:
        if isinstance(self.outcome, PolicyError):
            return []
        lines = [_one_line(finding) for finding, _ in merged(self.outcome.findings)]
        lines += dict.fromkeys(
            f"allowed by {change.rule}: {change.action}" for change in self.outcome.changes if change.rule
        )
        return lines[:_MOST_SHOWN] + ([f"and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else [])


def _one_line(finding: FindingView) -> str:
    source = ", ".join(filter(None, (finding.kind, finding.rule)))
    first_line = finding.message.partition("\n")[0]
    return f"{finding.severity} ({source}): {first_line}"


@dataclass(slots=True)
class CasesPage:
    policy: Policy
    results: list[CaseResult]

    @property
    def verdict(self) -> str:
        return "fail" if any(result.problem for result in self.results) else "pass"

    def as_data(self) -> dict[str, Any]:
        tests = [
            {
                "name": result.case.name,
                "file": result.case.at.file,
                "line": result.case.at.line,
                "ok": not result.problem,
                "expected": result.case.verdict,
                "verdict": report.verdict if report else None,
                "problem": result.problem,
                "rules": sorted(result.reached),
                "findings": list(map(finding_data, report.findings)) if report else [],
            }
            for result in self.results
            for report in [result.outcome if isinstance(result.outcome, Report) else None]
        ]
        return {"verdict": self.verdict, "tests": tests, "unreached": [rule.id for rule in self._unreached()]}

    def as_text(self, colour: bool) -> str:
        writer, lines = Writer(colour), []
        for result in self.results:
            if not (problem := result.problem):
                lines.append(f"{writer.paint('pass', 'ok')}      {printable(result.case.name)}")
                continue
            lines.append(f"{writer.paint('error', 'FAILED')}  {printable(f'{result.case.name} ({result.source})')}")
            lines += [
                f"        {printable(line)}" for line in (f"- {problem}", *(f"= {one}" for one in result.evidence))
            ]
        if unreached := self._unreached():
            lines += ["", f"{writer.paint('warning', 'warning')}: no test reaches {count(len(unreached), 'rule')}"]
            lines += columns([(f"- {rule.id}", str(rule.source)) for rule in unreached], "  ")
        return "\n".join((*lines, "", f"{writer.verdict(self.verdict)}: {self._summary()}"))

    def as_markdown(self) -> str:
        rows = [
            (
                "failed" if result.problem else "ok",
                md.text(result.case.name),
                md.code(result.source),
                "<br>".join(map(md.text, (result.problem, *result.evidence))) if result.problem else "",
            )
            for result in self.results
        ]
        blocks = [f"## gitops-guard test: {'passed' if self.verdict == 'pass' else 'failed'}", f"{self._summary()}."]
        blocks.append(md.table(("Result", "Test", "Where", "Problem"), rows))
        if unreached := self._unreached():
            blocks.append(f"No test reaches {', '.join(md.code(rule.id) for rule in unreached)}.")
        return "\n\n".join(blocks)

    def _unreached(self) -> list[Rule]:
        reached = {rule for result in self.results for rule in result.reached}
        return [rule for rule in self.policy.rules if rule.id not in reached]

    def _summary(self) -> str:
        good, rules = sum(not result.problem for result in self.results), len(self.policy.rules)
        reached = f"{rules - len(self._unreached())} of {count(rules, 'rule')} reached"
        return f"{good} of {count(len(self.results), 'test')} ok, {reached}"
