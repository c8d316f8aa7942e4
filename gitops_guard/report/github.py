"""The report as GitHub Actions workflow commands, which become annotations on the lines."""

from ..model.findings import ERROR, WARNING
from ..values.plurals import count
from .phrases import Merged, explanation, folded, headline, name_of, printable, shortened
from .view import Report

# GitHub shows this many annotations of each severity for a step, and silently drops the rest.
MOST_ANNOTATIONS = 10
_LONGEST_MESSAGE = 4000
_LONGEST_TITLE = 250
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report, colour: bool = False) -> str:
    return f"{annotations(report)}{'FAILED' if report.errors else 'PASSED'}: {headline(report)}\n"


def annotations(report: Report, warnings_used: int = 0) -> str:
    """Returns the findings as workflow commands.

    `warnings_used` counts the warnings that the step has already written.
    """
    findings = folded(report.findings)
    lines: list[str] = []
    cut = []
    for severity, room in ((ERROR, MOST_ANNOTATIONS), (WARNING, max(0, MOST_ANNOTATIONS - warnings_used))):
        with_severity = [entry for entry in findings if entry.finding.severity == severity]
        lines += map(_annotation, with_severity[:room])
        if len(with_severity) > room:
            cut.append(count(len(with_severity) - room, f"more {severity}"))
    if cut:
        limit = f"GitHub shows {MOST_ANNOTATIONS} annotations of each kind"
        lines.append(command("notice", f"Cut: {' and '.join(cut)}. {limit}; the JSON report has them all."))
    return "".join(lines)


def command(level: str, message: str, title: str = "gitops-guard", **place: str | int | None) -> str:
    properties = {**place, "title": shortened(title, _LONGEST_TITLE)}
    listed = ",".join(
        f"{key}={printable(str(value)).translate(_IN_PROPERTY)}" for key, value in properties.items() if value
    )
    data = shortened("\n".join(map(printable, message.split("\n"))), _LONGEST_MESSAGE)
    return f"::{level} {listed}::{data.translate(_IN_MESSAGE)}\n"


def _annotation(each: Merged) -> str:
    finding = each.finding
    message, title = explanation(each, _LONGEST_MESSAGE), f"gitops-guard[{name_of(finding)}]"
    return command(finding.severity, message, title, file=finding.file, line=finding.line if finding.file else None)
