"""Writes the report as SARIF 2.1.0, within the limits of GitHub's code scanning."""

import json
import re
from hashlib import sha256
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from ..policy.rules import DEFAULT_POLICY
from ..values.plurals import count
from .json import escaped
from .phrases import Merged, explanation, merged, name_of, printable, shortened
from .view import FindingView, Report

MOST_RESULTS = 25_000
MOST_BYTES = 10_000_000
_LONGEST_MESSAGE = 4000
_LONGEST_DESCRIPTION = 1000


def render(report: Report, colour: bool = False) -> str:
    findings = merged(report.findings)
    shown = min(len(findings), MOST_RESULTS)
    while True:
        text = escaped(json.dumps(_log(report, findings[:shown], len(findings) - shown), ensure_ascii=False, indent=1))
        size = len(text.encode()) + 1
        if size <= MOST_BYTES:
            return text + "\n"
        shown = int(shown * 0.98 * MOST_BYTES / size)


def _log(report: Report, findings: list[Merged], cut: int) -> dict[str, Any]:
    first_of_rule: dict[str, FindingView] = {}
    for finding, _ in findings:
        first_of_rule.setdefault(name_of(finding), finding)
    invocation: dict[str, Any] = {"executionSuccessful": True}
    if cut:
        notice = f"Cut to fit code scanning: {count(cut, 'more finding')}. The JSON report has them all."
        invocation["toolExecutionNotifications"] = [{"level": "warning", "message": _message(notice)}]
    rules = [_rule(finding, report.manual_url) for finding in first_of_rule.values()]
    run = {
        "tool": {"driver": {"name": "gitops-guard", "version": version("gitops-guard"), "rules": rules}},
        "invocations": [invocation],
        "results": [_result(each) for each in findings],
        "properties": {"verdict": report.verdict, "held": report.held, "base": report.base, "head": report.head},
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(finding: FindingView, manual_url: str) -> dict[str, Any]:
    summary = f"The change breaks the policy's rule {finding.rule}" if finding.rule else f"A finding: {finding.kind}"
    reason = _message(shortened(printable(finding.why or summary), _LONGEST_DESCRIPTION))
    return {
        "id": name_of(finding),
        "shortDescription": _message(shortened(printable(summary), _LONGEST_DESCRIPTION)),
        "fullDescription": reason,
        "help": reason,
        **({"helpUri": f"{manual_url}#{finding.kind}"} if manual_url else {}),
    }


def _result(each: Merged) -> dict[str, Any]:
    finding = each.finding
    # Code scanning refuses a result with no location, so a finding about the whole change points at the policy.
    file = finding.file or (finding.rule_source or DEFAULT_POLICY).partition(":")[0]
    place = {
        "artifactLocation": {"uri": quote(file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line or 1},
    }
    about = {key: getattr(finding, key) for key in ("kind", "resource", "namespace", "field", "owner")}
    identity = json.dumps([finding.rule, file, each.environments, about])
    return {
        "ruleId": name_of(finding),
        "level": finding.severity,
        "message": _message(explanation(each, _LONGEST_MESSAGE)),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"gitopsGuard/v1": sha256(identity.encode()).hexdigest()[:32]},
        "properties": {key: value for key, value in (about | {"environments": each.environments}).items() if value},
    }


def _message(text: str) -> dict[str, str]:
    """Returns a SARIF message.

    Escapes `{0}`, which SARIF reads as a placeholder, and `[text](target)`, which is a link.
    """
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}
