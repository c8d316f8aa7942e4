"""Compares every format with a snapshot. Renew with `pytest tests/report --snapshot-update`, and read the diff."""

from importlib.metadata import version
from pathlib import Path

import pytest

from gitops_guard.report.formats import FORMATS, render
from gitops_guard.report.view import ChangeView, FindingView, Report, StageView

API = "apps/api.yaml"


@pytest.fixture
def matches(snapshot):
    snapshot.snapshot_dir = Path(__file__).parent / "snapshots"
    own_version = f'"version": "{version("gitops-guard")}"'
    return lambda text, name: snapshot.assert_match(text.replace(own_version, '"version": "VERSION"'), name)


@pytest.mark.parametrize("name", FORMATS)
def test_a_passing_report_matches_its_snapshot(shop, matches, name):
    shop.replace(API, "replicas: 4", "replicas: 6").replace(API, "api:3.2.0", "api:3.2.1")
    output = shop.check("--author", "repair-agent[bot]", format=name).out
    matches(output.replace(shop.git("rev-parse", "HEAD"), "BASE"), f"pass.{name}")


@pytest.mark.parametrize("name", FORMATS)
def test_a_refusal_matches_its_snapshot(shop, matches, name):
    shop.replace(API, "replicas: 4", "replicas: 7").replace(API, '"15"', '"30"').replace(API, "info", "debug")
    output = shop.delete("data/invoices.yaml").check("--author", "repair-agent[bot]", format=name).out
    matches(output.replace(shop.git("rev-parse", "HEAD"), "BASE"), f"refusal.{name}")


@pytest.mark.parametrize("name", FORMATS)
def test_a_verify_report_with_a_finding_in_no_file_matches_its_snapshot(matches, name):
    alert = FindingView("alert", "error", *[None] * 7, "CheckoutErrorsHigh is firing", None, None, "revert it", {})
    stages = [StageView("applied", "passed", ("1 value",)), StageView("soak", "failed"), StageView("again", "skipped")]
    change = ChangeView("change", "Deployment/api", None, None, "spec.replicas", 4, 6, API, 9, None, "scaling", "4 → 6")
    report = Report(False, "BASE", "HEAD", changes=[change], findings=[alert], stages=stages, undo="git revert HEAD")
    matches(render(report, name), f"stages.{name}")
