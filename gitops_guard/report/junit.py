"""The report as JUnit XML: a test case for each finding, and for each other change or each stage of `verify`."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..model.findings import ERROR
from .phrases import headline, message_lines, name_of, printable
from .text import Writer
from .view import ChangeView, FindingView, Report


def render(report: Report, colour: bool = False) -> str:
    cases = list(_cases(report)) or [_case("gitops-guard", headline(report))]
    _tell_apart(cases)
    totals = {
        "name": "gitops-guard",
        "tests": str(len(cases)),
        "failures": str(sum(case.find("failure") is not None for case in cases)),
        "errors": "0",
        "skipped": str(sum(case.find("skipped") is not None for case in cases)),
    }
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals).extend(cases)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _cases(report: Report) -> Iterator[Element]:
    for finding in report.findings:
        subject = " ".join(filter(None, (finding.resource or finding.file, finding.field)))
        case = _case(name_of(finding), subject or message_lines(finding)[0], finding)
        if finding.severity == ERROR:
            body = SubElement(case, "failure", type=finding.kind, message=printable(message_lines(finding)[0]))
        else:
            body = SubElement(case, "system-out")
        body.text = "\n".join(next(Writer(colour=False).findings([finding])))
        yield case
    with_findings = {id(finding.change) for finding in report.findings}
    for change in report.changes:
        if id(change) not in with_findings and not report.stages:
            yield _case(change.rule or "change", change.action, change)
    for stage in report.stages:
        case = _case("stage", stage.name)
        if stage.outcome != "passed":
            SubElement(case, "skipped" if stage.outcome == "skipped" else "failure", message=stage.outcome)
        if stage.lines:
            SubElement(case, "system-out").text = "\n".join(f"- {printable(line)}" for line in stage.lines)
        yield case


def _case(group: str, name: str, item: FindingView | ChangeView | None = None) -> Element:
    if item and item.environment:
        name = f"{name} (in {item.environment})"
    place = {"file": item.file, "line": item.line} if item else {}
    attributes = {"classname": group, "name": name, **place}
    return Element("testcase", {key: printable(str(value)) for key, value in attributes.items() if value})


def _tell_apart(cases: list[Element]) -> None:
    """Numbers the cases that share a name, because GitLab would keep only one of them."""
    seen: Counter[tuple[str, str]] = Counter()
    for case in cases:
        key = case.attrib["classname"], case.attrib["name"]
        seen[key] += 1
        if seen[key] > 1:
            case.set("name", f"{key[1]} ({seen[key]})")
