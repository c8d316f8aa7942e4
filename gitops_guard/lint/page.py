"""The result of `lint`, as JSON, text and Markdown."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ..model.findings import ERROR, Finding, FindingKind
from ..policy.rules import Policy
from ..report import markdown_text as md
from ..report.json import finding_data
from ..report.phrases import folded, location, printable, within
from ..report.text import Writer
from ..report.view import FindingView, Viewer
from ..rules.judge import unreadable_findings
from ..values.plurals import count
from ..workspace.workspace import Workspace
from .checks import lint
from .controllers import lint_controllers
from .fleets import lint_fleets
from .variable_files import lint_variable_files


@dataclass(slots=True)
class LintPage:
    policy: Policy
    findings: list[FindingView]

    @classmethod
    def of(cls, workspace: Workspace, now: datetime) -> "LintPage":
        policy, comparison = workspace.policy, workspace.comparison
        findings = [*unreadable_findings(comparison.unreadable), *lint(policy, workspace.inventory, now)]
        findings += [*lint_controllers(policy, comparison), *lint_fleets(workspace), *lint_variable_files(workspace)]
        viewer = Viewer(comparison)
        views = (viewer.finding(_at_its_line_of_the_policy(finding, workspace)) for finding in findings)
        return cls(policy, sorted(views, key=lambda view: (view.severity != ERROR, view.file or "", view.line or 0)))

    @property
    def verdict(self) -> str:
        return "fail" if any(finding.severity == ERROR for finding in self.findings) else "pass"

    def as_data(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "policy": self.policy.file, "findings": list(map(finding_data, self.findings))}

    def as_text(self, colour: bool) -> str:
        writer = Writer(colour)
        blocks = ["\n".join(block) for block in writer.findings(self.findings)]
        return "\n\n".join((*blocks, f"{writer.verdict(self.verdict)}: {printable(self._summary())}"))

    def as_markdown(self) -> str:
        rows = [
            (
                finding.severity,
                md.code(finding.rule or finding.kind),
                md.code(location(finding)),
                md.text(
                    "; ".join((finding.message + within(environments), *(finding.notes if finding.blind_spot else ())))
                ),
                md.text(finding.remedy),
            )
            for finding, environments in folded(self.findings)
        ]
        table = [md.table(("Severity", "Rule", "Where", "Problem", "Help"), rows)] if rows else []
        title = f"## gitops-guard lint: {'passed' if self.verdict == 'pass' else 'failed'}"
        return "\n\n".join((title, md.text(self._summary()) + ".", *table))

    def _summary(self) -> str:
        severities = [group.finding.severity for group in folded(self.findings)]
        found = " and ".join(
            count(severities.count(severity), severity) for severity in ("error", "warning") if severity in severities
        )
        policy = self.policy
        permits, forbids = count(len(policy.permits), "permit"), count(len(policy.forbids), "forbid")
        return f"{found or 'no faults'} in {permits}, {forbids} and {count(len(policy.invariants), 'invariant')}"


def _at_its_line_of_the_policy(finding: Finding, workspace: Workspace) -> Finding:
    """Points a failed build to its environment in the policy, and attaches the policy's text for quoting."""
    policy, source = workspace.policy, finding.source
    if finding.kind is FindingKind.UNREADABLE and not source:
        source = policy.environments[finding.environment or ""].source
    if source and not finding.content and policy.is_policy_file(source.file):
        return replace(finding, source=source, content=workspace.tree.read(source.file))
    return replace(finding, source=source)
