"""Each format can be read by a common library for it, and stays within the limits of the service that reads it."""

import json

import pytest
from junitparser import JUnitXml
from sarif_pydantic import Sarif

from gitops_guard.report import markdown, sarif
from gitops_guard.report.formats import FORMATS, render
from gitops_guard.report.view import FindingView, Report


def many(errors, warnings=0, message="is wrong"):
    severities = ["error"] * errors + ["warning"] * warnings
    findings = [
        FindingView("unlisted", severity, *[None] * 5, "a.yaml", line, message, None, None, "undo it", {})
        for line, severity in enumerate(severities, 1)
    ]
    return Report(True, None, None, findings=findings)


@pytest.fixture
def refused(shop):
    return shop.replace("apps/api.yaml", "replicas: 4", "replicas: 1").replace("apps/api.yaml", '"15"', '"16"')


def test_a_sarif_library_reads_the_rule_and_the_place(refused):
    log = Sarif.model_validate_json(refused.write("a folder/é#1.sh", "true\n").check(format="sarif").out)
    [run] = log.runs
    places = {each.rule_id: each.locations[0].physical_location for each in run.results}
    assert {rule: (place.artifact_location.uri, place.region.start_line) for rule, place in places.items()} == {
        "scale-api": ("apps/api.yaml", 9),
        "unlisted": ("a%20folder/%C3%A9%231.sh", 1),
    }
    assert (log.version, {rule.id for rule in run.tool.driver.rules}) == ("2.1.0", set(places))


def test_a_junit_library_counts_the_cases(refused):
    [suite] = JUnitXml.fromstring(refused.check(format="junit").out.encode())
    assert (suite.tests, suite.failures) == (2, 1)
    assert [(case.classname, case.is_passed) for case in suite] == [("scale-api", False), ("pools", True)]


def test_junit_always_has_a_case_and_no_two_cases_share_a_name(shop):
    assert [suite.tests for suite in JUnitXml.fromstring(shop.check(format="junit").out.encode())] == [1]
    [suite] = JUnitXml.fromstring(render(many(2, 1), "junit").encode())
    assert (len({case.name for case in suite}), suite.failures) == (3, 2)


def test_output_writes_every_format_beside_the_printed_one(refused, tmp_path):
    assert refused.check(*(f"--output={name}={tmp_path / name}" for name in FORMATS)).status == 1
    for name in FORMATS:
        assert (tmp_path / name).read_text(encoding="utf-8") == refused.check(format=name).out


def test_github_gets_ten_annotations_of_each_severity_and_a_notice_of_the_rest():
    lines = render(many(12, 11, "x" * 9000), "github").splitlines()
    assert [line.split()[0] for line in lines] == ["::error"] * 10 + ["::warning"] * 10 + ["::notice", "FAILED:"]
    assert "2 more errors and 1 more warning." in lines[-2]
    assert all(len(line) < 4096 and line.endswith("(cut)%0Ahelp: undo it") for line in lines[:20])


def test_markdown_fits_a_job_summary():
    page = render(many(2000, message="é" * 2000), "markdown")
    shown = page.count("### ")
    assert markdown.MOST_SUMMARY_BYTES // 2 < len(page.encode()) <= 1024 * 1024
    assert f"**Cut to fit:** {2000 - shown} more findings." in page
    assert page.count("<details>") == page.count("</details>") == 1


@pytest.mark.parametrize(("limit", "value"), [("MOST_RESULTS", 25), ("MOST_BYTES", 20_000)])
def test_sarif_is_cut_to_its_limits_and_drops_warnings_before_errors(monkeypatch, limit, value):
    monkeypatch.setattr(sarif, limit, value)
    text = render(many(20, 80), "sarif")
    [run] = json.loads(text)["runs"]
    [notice] = run["invocations"][0]["toolExecutionNotifications"]
    assert (len(run["results"]) if limit == "MOST_RESULTS" else len(text.encode())) <= value
    assert [each["level"] for each in run["results"]].count("error") == 20
    assert f"{100 - len(run['results'])} more findings" in notice["message"]["text"]
