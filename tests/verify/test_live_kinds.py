import pytest

from tests.support.needs import CEL_ENGINE
from tests.support.sites import LIVE, workload

pytestmark = LIVE


@pytest.mark.needs(CEL_ENGINE)
def test_a_floor_and_an_expression_are_judged_on_the_live_objects(site):
    pods = {"resource": "Deployment/web", "field": "spec.minReadySeconds", "times": "pods"}
    named = {"resource": "Deployment/*", "expression": "object.spec.replicas > 1"}
    rules = {"floor": {"limit": 2, "sum": pods | {"default": 1}}, "cel": named}
    site.repo.policy(invariants=[{"id": kind, "why": "It must.", kind: rule} for kind, rule in rules.items()])
    site.repo.write("web.yaml", workload("web", spec={"replicas": 2})).write(
        "db.yaml", workload("db", spec={"replicas": 2})
    )
    site.land().repo.write("db.yaml", workload("db", spec={"replicas": 3}))
    assert site.land().verify().findings == []
    site.apply(workload("web", spec={"replicas": 1}))
    assert sorted(each.rule for each in site.verify().errors) == ["cel", "floor"]
