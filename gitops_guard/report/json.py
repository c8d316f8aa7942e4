"""Writes the report as JSON. Later releases must keep its fields working."""

import json
import re
from dataclasses import asdict
from typing import Any

from ..values.data import ABSENT
from .view import ChangeView, FindingView, Report

_PLACE = ("resource", "namespace", "environment", "field")
_CHANGE = ("operation", *_PLACE, "old", "new", "file", "line", "rule")
_FINDING = ("kind", "severity", "rule", *_PLACE, "file", "line", "message", "why", "owner", "remedy", "detail")


def change_data(change: ChangeView) -> dict[str, Any]:
    data = {key: value for key in _CHANGE if (value := getattr(change, key)) is not ABSENT}
    return data | ({"parent": change.chain[-1]} if change.chain else {})


def finding_data(finding: FindingView) -> dict[str, Any]:
    optional = {key: value for key in ("action", "chain") if (value := getattr(finding, key))}
    return {key: getattr(finding, key) for key in _FINDING} | optional


def report_data(report: Report) -> dict[str, Any]:
    data: dict[str, Any] = {
        "version": 1,
        "verdict": report.verdict,
        "held": report.held,
        "author": report.author,
        "reason": report.reason,
        "base": report.base,
        "head": report.head,
        "changes": [change_data(change) for change in report.changes],
        "findings": [finding_data(finding) for finding in report.findings],
    }
    if report.other_commits:
        data["repositories"] = [other._asdict() for other in report.other_commits]
    if repair := report.repair:
        edits = [{key: getattr(edit, key) for key in ("file", "line", "field", "value")} for edit in repair.edits]
        data["repair"] = {"passes": repair.passes, "edits": edits}
    return data | {"stages": [asdict(stage) for stage in report.stages], "undo": report.undo} if report.stages else data


def dumps(data: dict[str, Any]) -> str:
    """Returns JSON with one list item on each line.

    This is easy to read and to grep, and can use Python's fast encoder.
    """

    def value_text(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(json.dumps(item, ensure_ascii=False) for item in value) + "\n  ]"
        return json.dumps(value, ensure_ascii=False)

    text = "{\n" + ",\n".join(f"  {json.dumps(key)}: {value_text(value)}" for key, value in data.items()) + "\n}\n"
    return escaped(text)


def escaped(text: str) -> str:
    """Returns equivalent JSON in which everything that a terminal or a CI runner would obey is escaped."""
    if not text.isascii():
        text = re.sub(
            "[\x80-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text
        )
    return text.replace("##[", "##\\u005b")


def render(report: Report, colour: bool = False) -> str:
    return dumps(report_data(report))
