"""How a single sample of an indicator or an alert is judged."""

import math

import pytest

from gitops_guard.model.findings import Source
from gitops_guard.policy.rules import Indicator
from gitops_guard.values.bounds import Bound
from gitops_guard.verify.signals import AlertRule, AlertSignal, IndicatorSignal, Series


@pytest.mark.parametrize(
    "bound, within, outside",
    [
        (Bound(max=0.01), 0.01, 0.010000001),
        (Bound(max=0.01), 1e-300, 1e300),
        (Bound(min=1), 1.0, math.inf),
        (Bound(max="300ms"), 0.3, 0.31),
        (Bound(max="500m"), 0.5, 0.6),
        (Bound(max="1Gi"), 2.0**30, 2.0**30 + 1),
        (Bound(one_of=(0, 1)), 1.0, 0.5),
    ],
)
def test_a_sample_outside_the_bound_is_a_finding(bound, within, outside):
    signal = IndicatorSignal(Indicator(id="it", source=Source("policy"), query="it", bound=bound))
    signal.take([Series({}, within)], 0)
    assert signal.findings() == []
    signal.take([Series({}, within), Series({"pod": "b"}, outside)], 5)
    [finding] = signal.findings()
    assert finding.message.endswith("5s into the soak")
    assert '{pod="b"}' in finding.notes[-1][0]


def test_an_alert_rule_must_be_evaluated_without_error():
    signal = AlertSignal("Down", None, None)
    signal.take([AlertRule("Down", "unknown", "", [], False)], 0)
    assert (signal.samples, signal.findings()) == (0, [])
    signal.take([AlertRule("Down", "ok", "", [], False), AlertRule("Down", "err", "many-to-many", [], False)], 0)
    assert [finding.message for finding in signal.findings()] == ["the alert Down cannot be evaluated: many-to-many"]


def test_a_sample_counts_once_every_rule_of_the_alert_has_been_evaluated_again():
    signal = AlertSignal("Down", None, None)
    for times, samples in [((10, 20), 0), ((10, 20), 0), ((10, 30), 0), ((40, 30), 1), ((40, 30), 2)]:
        signal.take([AlertRule("Down", "ok", "", [], False, time) for time in times], 0)
        assert signal.samples == samples
