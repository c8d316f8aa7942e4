"""The examples in docs/findings.md that need a cluster show what `verify` really prints."""

import json
import re
import shlex

import yaml

from tests.manual.steps import shows
from tests.support.manual import named_blocks
from tests.support.sites import LIVE

pytestmark = LIVE


def assert_prints_what_is_shown(site, console, kind):
    """Runs the block's command against the test's own servers."""
    command, _, shown = console.partition("\n")
    command = command.replace("https://prometheus.example.com", site.metrics.url)
    report = site.repo.path.parent / "report.json"
    options = shlex.split(command.removeprefix("$ gitops-guard verify "))
    output = site.verify(*options, "--output", f"json={report}", format="text").out
    assert [finding["kind"] for finding in json.loads(report.read_text())["findings"]] == [kind]
    assert shows(masked(shown), masked(output)), output


def masked(text):
    """Hides elapsed times, and how far a rollout had come when `verify` stopped waiting."""
    return re.sub(r"(?<=is not ready after ).*|[\d.]+s(?= into the soak)", "N", text)


def test_the_example_of_not_applied(repair):
    [console] = named_blocks("finding-not-applied")
    assert_prints_what_is_shown(repair(synced=False), console, "not-applied")


def test_the_example_of_not_ready(live_shop):
    [console] = named_blocks("finding-not-ready")
    live_shop.repo.replace("apps/api.yaml", "api:3.2.0", "api:broken")
    assert_prints_what_is_shown(live_shop.land(), console, "not-ready")


def test_the_example_of_not_durable(repair):
    [console] = named_blocks("finding-not-durable")
    site = repair()
    old_manifest = yaml.safe_load(site.repo.git("show", "HEAD^:apps/api.yaml"))

    def apply_the_old_manifest_at_a_restart(pod):
        if "restartedAt" in str(pod["metadata"]):
            site.apply(old_manifest)

    site.plane.on_new_pod[site.namespace] = apply_the_old_manifest_at_a_restart
    assert_prints_what_is_shown(site, console, "not-durable")


def test_the_example_of_an_indicator(repair):
    policy, console = named_blocks("finding-indicator")
    site = repair(**yaml.safe_load(policy)["verify"])
    site.metrics.values["orders_waiting"] = 250
    site.metrics.until("orders_waiting")
    assert_prints_what_is_shown(site, console, "indicator")


def test_the_example_of_an_alert(repair):
    policy, console = named_blocks("finding-alert")
    site = repair(**yaml.safe_load(policy)["verify"])
    try:
        site.metrics.values["checkout_is_failing"] = 1
        site.metrics.until('ALERTS{alertname="CheckoutErrorsHigh", alertstate="firing"}')
        assert_prints_what_is_shown(site, console, "alert")
    finally:
        site.metrics.values["checkout_is_failing"] = 0
        site.metrics.until('absent(ALERTS{alertname="CheckoutErrorsHigh"})')
