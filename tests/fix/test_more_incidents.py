"""Thirty incidents. Each starts with a change that goes too far, which is then repaired from the text of `check`.

Ten have an autoscaler, and ten have two values that trade against each other. Each must end with a pass that deploys
what is expected here, or with the right person to ask. None may end with less capacity than both the base and the first
change.
"""

from typing import NamedTuple

import pytest

from tests.fix.reader import Reader
from tests.support.estates import CONNECTIONS, SCALED, Estate, Service, below_both, permit

pytestmark = pytest.mark.needs("kustomize", "helm")

API, WORKER = Service("api", replicas=4, pool=15), Service("worker", replicas=2, pool=10)
SCALING = API._replace(autoscaler=(3, 6))
PLATFORM = "@example/platform"
PERMITS = [
    permit("scale", "scale", SCALED, bound={"min": 2, "max": 20}),
    permit("pool", "change", env="POOL", bound={"min": 4, "max": 60}),
    permit("memory", "change", field="**.limits.memory", bound={"min": "128Mi", "max": "2Gi"}),
    permit("patches", "image", bound={"semver": "patch"}),
]
FEW_PODS = [permit("scale", "scale", SCALED, bound={"min": 2, "max": 8}), *PERMITS[1:]]
NEW_AUTOSCALERS = permit("autoscalers", "create", "HorizontalPodAutoscaler/*")
VALUES = permit("values", "change", "HelmRelease/*", field="spec.values")
LOGINS = permit("logins", "change", "Database/pg", field="spec.maxConnections", bound={"max": 400})
PARENTS = [*SCALED, "HelmRelease/*"]


class Incident(NamedTuple):
    layout: str
    api: Service  # the service after the change that goes too far
    ends: dict | str  # some of the levels that are expected in the end, or whom to ask
    permits: list = PERMITS
    was: Service = API
    worker: Service = WORKER
    max_connections: int = 200
    says: str = ""


def api(**levels):
    return {("api", what): amount for what, amount in levels.items()}


AS_BEFORE = api(fewest=4, most=4, connections=60, memory=512)
WITH_AN_AUTOSCALER = {
    "a sale, so an autoscaler of up to 40": Incident(
        "flux", API._replace(autoscaler=(4, 40)), api(fewest=4, most=12), [*PERMITS, VALUES], says="max up to 12 passes"
    ),
    "the same in a values file": Incident(
        "argocd", API._replace(autoscaler=(4, 40)), api(most=12), [*PERMITS, NEW_AUTOSCALERS]
    ),
    "a new autoscaler whose minimum is too high as well": Incident(
        "plain", API._replace(autoscaler=(16, 40)), api(fewest=12, most=12), [*PERMITS, NEW_AUTOSCALERS]
    ),
    "an autoscaler that nobody has permitted": Incident("plain", API._replace(autoscaler=(4, 10)), AS_BEFORE),
    "the autoscaler is at its maximum": Incident(
        "flux", API._replace(autoscaler=(3, 50)), api(fewest=3, most=12), was=SCALING
    ),
    "pods are slow to start, so a minimum past the maximum": Incident(
        "plain",
        API._replace(autoscaler=(30, 6)),
        api(fewest=6, most=6),
        was=SCALING,
        says="up to 12 passes if you raise spec.maxReplicas (apps/api-hpa.yaml:",
    ),
    "both ends of the autoscaler go up": Incident(
        "argocd", API._replace(autoscaler=(18, 30)), api(fewest=12, most=12), was=SCALING
    ),
    "more replicas, under an autoscaler": Incident(
        "argocd", SCALING._replace(replicas=5), api(fewest=5), was=SCALING, says="decides the number of pods"
    ),
    "replicaCount, under an autoscaler, where any value is permitted": Incident(
        "flux", SCALING._replace(more={"replicaCount": 6}), api(fewest=6), [*PERMITS, VALUES], was=SCALING
    ),
    "the autoscaler flaps, so it is turned off": Incident(
        "plain", API._replace(replicas=6), api(fewest=3, most=6), was=SCALING
    ),
}
WITH_A_TRADE = {
    "a smaller pool for an autoscaler that is not permitted": Incident(
        "argocd", API._replace(pool=6, autoscaler=(4, 20)), AS_BEFORE, says="together with the edit to pool"
    ),
    "the same in plain files": Incident("plain", API._replace(pool=6, autoscaler=(4, 20)), AS_BEFORE),
    "a smaller pool for more pods than are permitted": Incident(
        "plain", API._replace(replicas=20, pool=4), api(most=8, connections=64), FEW_PODS
    ),
    "a smaller pool for an autoscaler with too high a maximum": Incident(
        "flux",
        API._replace(pool=5, autoscaler=(4, 30)),
        api(most=8, connections=64),
        [*FEW_PODS, NEW_AUTOSCALERS],
    ),
    "many small pods for a few large ones": Incident(
        "flux", API._replace(replicas=16, memory=128, pool=10), api(most=8, memory=256), FEW_PODS
    ),
    "two large pods for four small ones": Incident(
        "argocd", API._replace(replicas=1, memory=4096), api(most=2, memory=2048)
    ),
    "the worker's connections go to the API": Incident(
        "plain",
        API._replace(pool=17),
        {"connections": 80},
        [PERMITS[0], permit("pool", "change", "Deployment/worker", env="POOL")],
        worker=WORKER._replace(pool=6),
    ),
    "a larger pool, and a permitted limit to match": Incident(
        "flux", API._replace(pool=60), api(connections=240), [*PERMITS, LOGINS], max_connections=400, says="two steps"
    ),
    "a rename, of which only the deletion is permitted": Incident(
        "plain", API._replace(name="api-v2", replicas=6), AS_BEFORE, [*PERMITS, permit("old", "delete", PARENTS)]
    ),
    "a rename, of which only the creation is permitted": Incident(
        "flux", API._replace(name="api-v2"), {"connections": 80}, [*PERMITS, permit("new", "create", PARENTS)]
    ),
}
OTHERS = {
    "a mistyped pool": Incident("argocd", API._replace(more={"poool": 20}), api(connections=80)),
    "a mistyped key, where any value is permitted": Incident(
        "flux", API._replace(more={"replicaCount": 6}), api(most=6), [*PERMITS, VALUES], says="did you mean `replicas`"
    ),
    "a mistyped key with too large a value": Incident(
        "flux", API._replace(more={"memoryLimit": "8Gi"}), api(memory=2048)
    ),
    "a host for an ingress that is off": Incident(
        "argocd", API._replace(more={"ingress": {"host": "a.example.com"}}), AS_BEFORE, says="turn on `ingress.enabled`"
    ),
    "a bad job, so the API is stopped": Incident("flux", API._replace(replicas=0), PLATFORM),
    "a stop in plain files": Incident("plain", API._replace(replicas=0), PLATFORM),
    "a larger pool, and a limit that is not permitted": Incident(
        "plain", API._replace(pool=60), api(connections=180), max_connections=400, says="to move the limit first"
    ),
    "one more pod, and a far larger pool": Incident("argocd", API._replace(replicas=5, pool=55), api(connections=180)),
    "the fix is in the next minor release": Incident("flux", API._replace(tag="1.5.0"), PLATFORM),
    "more memory than a node has": Incident(
        "argocd", API._replace(memory=16384), api(memory=2048), says="memory from 128Mi to 2Gi passes"
    ),
}
INCIDENTS = WITH_AN_AUTOSCALER | WITH_A_TRADE | OTHERS


def eager(repo, incident):
    """Makes the change that goes too far. Returns the estate, and its levels before and after the change."""
    estate = Estate(repo, incident.layout).land(incident.was, WORKER, permit=incident.permits, invariants=[CONNECTIONS])
    base = estate.levels()
    estate.write(incident.api, incident.worker, max_connections=incident.max_connections)
    return estate, base, estate.levels()


@pytest.mark.parametrize("name", INCIDENTS)
def test_the_messages_lead_to_a_useful_pass_or_to_a_person_and_never_to_less_capacity(repo, name):
    incident, reader = INCIDENTS[name], Reader(repo)
    estate, base, proposed = eager(repo, incident)
    person, outcome = reader.follow(), estate.levels()
    assert "help:" in reader.heard and incident.says in reader.heard, reader.heard
    assert below_both(base, proposed, outcome) == {}, reader.heard
    reached = person or {key: outcome.get(key) for key in incident.ends}
    assert reached == incident.ends, reader.heard


@pytest.mark.parametrize("name", WITH_A_TRADE)
def test_undo_keeps_both_halves_of_a_trade_or_neither(repo, name):
    estate, base, proposed = eager(repo, WITH_A_TRADE[name])
    done = estate.fix("--undo")
    assert (done.status, below_both(base, proposed, estate.levels())) == (0, {}), done.out
    assert len([resource for resource in estate.deployed() if resource["kind"] == "Deployment"]) == 2
