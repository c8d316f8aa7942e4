import pytest

from gitops_guard.values.windows import parse_window
from tests.policy.test_released import released
from tests.support.needs import CEL_ENGINE

pytestmark = pytest.mark.needs(CEL_ENGINE)


def test_released_bounds_and_operations_keep_their_meaning():
    assert [(*permit.operations, str(permit.bound or "")) for permit in released("v1-language").permits] == [
        ("change", "0 or 5s to 1min, not 7s (a bare number is in ms; -1 means no limit)"),
        ("add", "remove", ""),
        ("image", "a compatible release or another digest of the same tag, what staging has on the base"),
        ("change", "what tags/staging/ has on the base"),
    ]


def test_released_windows_keep_their_meaning():
    backup, evening = (parse_window(window.values) for window in released("v1-language").windows.values())
    assert (str(backup.zone), backup.shape.cron.hours, backup.shape.cron.minutes) == ("Europe/Amsterdam", {2}, {30})
    assert evening.shape == parse_window({"days": "mon,thu", "from": "21:00", "to": "23:30"}).shape


def test_released_invariants_keep_their_meaning():
    assert [invariant.condition.describe() for invariant in released("v1-language").invariants] == [
        "**.image of */*, where it is set: not matching `(.*:)?latest`",
        "the sum of **.max_db_connections of Pooler/* (0 means no limit) is at most 100",
        "the sum of POOL of Deployment/* × pods is at least 60, plus 10%",
        "for each Deployment/*, with budgets = PodDisruptionBudget/*: "
        "budgets.all(b, object.spec.replicas > b.spec.minAvailable)",
    ]
