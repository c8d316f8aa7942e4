"""Writes the report as text, in the style of a compiler's errors."""

from collections import defaultdict
from collections.abc import Iterator

from .grouping import Group, grouped
from .manual import explain_hint
from .phrases import (
    commit_lines,
    credit,
    edit_lines,
    headline,
    location,
    message_lines,
    printable,
    repair_text,
    trust_text,
    within,
)
from .view import ChangeView, FindingView, Report

_COLOURS = {"error": "1;31", "warning": "1;33", "pass": "1;32", "frame": "34", "strong": "1"}
_MOST_LISTED = 20
_MOST_MESSAGE_LINES = 12


def render(report: Report, colour: bool = False) -> str:
    writer = Writer(colour)
    blocks = (*writer.findings(report.findings), writer.repair(report), writer.summary(report))
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


class Writer:
    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def paint(self, style: str, text: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{printable(text)}\x1b[0m" if self._colour else printable(text)

    def verdict(self, verdict: str) -> str:
        return self.paint("pass", "PASSED") if verdict == "pass" else self.paint("error", "FAILED")

    def findings(self, findings: list[FindingView]) -> Iterator[list[str]]:
        for block in grouped(findings):
            yield self._group(block) if isinstance(block, Group) else self._single(*block)

    def repair(self, report: Report) -> list[str]:
        if not report.repair or not report.repair.edits:
            return []
        return [f"{self.paint('strong', 'repair:')} {repair_text(report.repair)}", *edit_lines(report.repair.edits)]

    def summary(self, report: Report) -> list[str]:
        lines = []
        allowed: dict[str, list[str]] = defaultdict(list)
        for change in (change for change in report.changes if change.rule and not change.is_version_label):
            allowed[f"{change.rule}\n{_change_line(change)}"] += [change.environment] if change.environment else []
        # A change that is on the list may still be what breaks an invariant.
        lead = "on the list:" if report.errors else f"{self.paint('pass', 'allowed')} by"
        width = max((key.index("\n") for key in allowed), default=0)
        for key, environments in list(allowed.items())[: 5 * _MOST_LISTED]:
            rule, _, text = key.partition("\n")
            lines.append(f"{lead} {printable(rule):{width}}  {printable(text + within(environments))}")
        if len(allowed) > len(lines):
            lines.append(f"... and {len(allowed) - len(lines)} more allowed changes")
        lines += map(printable, commit_lines(report))
        if report.stages:
            lines += self._stages(report)
        elif not report.held or any(finding.kind != "invariant" for finding in report.errors):
            lines.append(printable(trust_text(report)))
        if report.findings:
            lines.append(explain_hint(report.findings))
        return [*lines, f"{self.verdict(report.verdict)}: {headline(report)}"]

    def _stages(self, report: Report) -> Iterator[str]:
        name_width = max(len(stage.name) for stage in report.stages)
        outcome_width = max(len(stage.outcome) for stage in report.stages)
        for stage in report.stages:
            lead = f"{stage.name:{name_width}}  {stage.outcome:{outcome_width}}"
            for index, line in enumerate(stage.lines or ("",)):
                yield printable(
                    f"{lead if index == 0 else ' ' * len(lead)}  {'- ' if len(stage.lines) > 1 else ''}{line}"
                ).rstrip()
        if report.undo:
            yield f"{self.paint('strong', 'undo:')} {printable(report.undo)}"

    def _head(self, finding: FindingView, message: str, where: str, environments: list[str]) -> list[str]:
        lines = [
            self.paint(finding.severity, f"{finding.severity}[{finding.rule or finding.kind}]")
            + self.paint("strong", f": {message}")
        ]
        if where or environments:
            lines.append(f"  {self.paint('frame', '-->')} {printable((where + within(environments)).strip())}")
        return lines

    def _single(self, finding: FindingView, environments: list[str]) -> list[str]:
        message, *more = message_lines(finding)
        lines = self._head(finding, message, location(finding), environments)
        number = str(finding.line or "").rjust(2)
        gutter = " " * len(number)
        bar = self.paint("frame", f"{gutter} |")
        if snippet := finding.snippet:
            before, marked = (
                printable(snippet.text[: snippet.column]),
                printable(snippet.text[snippet.column : snippet.end]),
            )
            lines += [bar, f"{self.paint('frame', f'{number} |')} {printable(snippet.text)}"]
            carets = f"{'^' * max(1, len(marked))} {snippet.label}".rstrip()
            lines.append(f"{bar} {' ' * len(before)}{self.paint(finding.severity, carets)}")
        elif finding.change and finding.change.step:
            lines.append(f"{bar} {printable(f'{finding.change.field}: {finding.change.step}')}")
        lines += [f"{bar} {printable(line[:1000])}" for line in more[:_MOST_MESSAGE_LINES]]
        return lines + self._tail(finding, gutter, finding.remedy)

    def _group(self, group: Group) -> list[str]:
        first, environments = group.first
        rows = group.first_rows
        digits = max(2, *(len(str(line or "")) for line, _ in rows))
        lines = self._head(first, group.message, group.location, environments)
        for line, text in rows:
            lines.append(f"{self.paint('frame', str(line or '').rjust(digits) + ' |')} {printable(text)}")
        return lines + self._tail(first, " " * digits, group.remedy)

    def _tail(self, finding: FindingView, gutter: str, remedy: str) -> list[str]:
        lines = [f"{gutter} {self.paint('frame', '=')} {printable(note)}" for note in finding.notes]
        source = credit(finding)
        if finding.why:
            lines.append(
                f"{gutter} {self.paint('strong', 'why:')}   {printable(finding.why + (source and f' ({source})'))}"
            )
        elif finding.rule_source:
            lines.append(f"{gutter} {self.paint('strong', 'rule:')}  {printable(source)}")
        if remedy:
            lines.append(f"{gutter} {self.paint('strong', 'help:')}  {printable(remedy)}")
        if finding.action:
            lines.append(f"{gutter} {self.paint('strong', 'action:')} {finding.action}")
        return lines


def _change_line(change: ChangeView) -> str:
    return ", ".join(filter(None, (change.action, change.step, location(change))))
