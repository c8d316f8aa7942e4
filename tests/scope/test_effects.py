"""`scope` shows no range for a value if a bound on its effect may narrow that range."""

import pytest

from tests.support.repos import EXAMPLES

pytestmark = pytest.mark.needs("kustomize", "helm")

PODS = {"id": "pods", "resource": "HelmRelease/*", "operation": "change", "field": "spec.values.pods"}
SCALE = {"id": "scale", "resource": "Deployment/*", "operation": "scale", "bound": {"max": 12}}


def first_value(repo, **policy):
    repo.lay(EXAMPLES / "flux").policy(invariants=None, **policy).land()
    return repo.run("scope", "--format", "json").json["permits"][0]["values"][0]


@pytest.mark.parametrize(("others", "room"), [([], [{"min": None, "max": None}]), ([SCALE], None)])
def test_a_value_has_no_range_where_another_permit_may_limit_its_effect(repo, others, room):
    assert first_value(repo, permit=[PODS, *others])["room"] == room


def test_a_rendered_value_is_forbidden_by_a_rule_that_names_its_manifest(repo):
    forbid = {"id": "keep", "file": "apps/booking/release.yaml", "why": "It must stay."}
    assert first_value(repo, permit=[PODS], forbid=[forbid])["forbidden_by"] == "keep"
