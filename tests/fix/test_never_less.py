"""`fix` never ends on a pass with less capacity than both the base and the proposal have."""

import random

import pytest

from gitops_guard.rules.advice.least_capacity import RemainingCapacity
from tests.support.estates import CONNECTIONS, LAYOUTS, SCALED, Estate, Service, below_both, permit
from tests.support.repos import EXAMPLES, NOW
from tests.support.seeds import seeds

pytestmark = pytest.mark.needs("kustomize", "helm")

API = Service("api")
PARENTS = ["HelmRelease/*", "Application/*"]


def any_service(chance, name):
    replicas = chance.randint(2, 5)
    autoscaler = (replicas, replicas + chance.randint(0, 3)) if chance.random() < 0.3 else None
    return Service(name, replicas, chance.randint(6, 14), chance.choice([256, 512, 1024]), autoscaler)


def any_permits(chance):
    sure = [
        permit("scale", "scale", SCALED, bound={"min": 1, "max": chance.randint(8, 14)}),
        permit("pool", "change", env="POOL", bound={"min": chance.randint(1, 5), "max": chance.randint(15, 40)}),
        permit("memory", "change", field="**.limits.memory", bound={"min": "64Mi", "max": "2Gi"}),
    ]
    possible = [
        permit("new-autoscalers", "create", "HorizontalPodAutoscaler/*"),
        permit("old-autoscalers", "delete", "HorizontalPodAutoscaler/*"),
        permit("no-replicas", "remove", field="spec.replicas"),
        permit("new-services", "create", [*SCALED, *PARENTS]),
        permit("old-services", "delete", [*SCALED, *PARENTS]),
        permit("values", "change", "HelmRelease/*", field="spec.values"),
        {"id": "files", "file": "values/*", "operation": ["create", "delete"]},
    ]
    return [rule for rule in sure if chance.random() < 0.85] + [rule for rule in possible if chance.random() < 0.45]


def edited(chance, service):
    def scaled(amount, *factors):
        return max(1, int(amount * chance.choice(factors)))

    def more_pods(service):
        if not service.autoscaler:
            return service._replace(replicas=scaled(service.replicas, 2, 3, 6))
        return service._replace(autoscaler=(service.autoscaler[0], scaled(service.autoscaler[1], 2, 6)))

    def other_autoscaler(service):
        fewest = scaled(service.replicas, 0.5, 1, 2, 4)
        return service._replace(autoscaler=(fewest, scaled(fewest, 1, 3, 8)), replicas=scaled(service.replicas, 1, 0))

    edits = [
        more_pods,
        other_autoscaler,
        lambda service: service._replace(replicas=scaled(service.replicas, 0.4), autoscaler=None),
        lambda service: service._replace(pool=scaled(service.pool, 0.2, 0.5)),
        lambda service: service._replace(pool=scaled(service.pool, 0.5, 2, 5)),
        lambda service: service._replace(memory=scaled(service.memory, 0.25, 0.5, 3, 8)),
        lambda service: service._replace(name=service.name + "-v2") if chance.random() < 0.6 else service,
    ]
    for edit in chance.sample(edits, chance.randint(2, 3)):
        service = edit(service)
    return service


@pytest.mark.parametrize("layout", LAYOUTS)
@seeds(8)
def test_after_fix_no_level_is_below_both_the_base_and_the_proposal(repo, layout, seed):
    chance = random.Random(f"never less {layout} {seed}")
    services = [any_service(chance, name) for name in ("api", "worker")]
    used = sum(service.pool * (service.autoscaler or [service.replicas])[-1] for service in services)
    limit = used + chance.randrange(120)
    estate = Estate(repo, layout).land(
        *services, max_connections=limit, permit=any_permits(chance), invariants=[CONNECTIONS]
    )
    base = estate.levels()
    while not repo.check().status:
        worker = edited(chance, services[1]) if chance.random() < 0.5 else services[1]
        estate.write(edited(chance, services[0]), worker, max_connections=limit)
    proposed = estate.levels()
    done = estate.fix() if seed % 2 else None
    if done:
        # The result of a plain `fix` may pass later, once the rest is permitted, so it must not have less either.
        assert below_both(base, proposed, estate.levels()) == {}, done.out
    if not done or done.status:
        done = estate.fix("--undo")
    assert done.status == 0, done.out + done.err
    outcome = estate.levels()
    assert below_both(base, proposed, outcome) == {}, done.out
    assert all(outcome[name, "fewest"] <= outcome[name, "most"] for name in ("api", "worker"))


def test_a_file_and_its_kustomization_entry_are_restored_together_and_the_rest_is_repaired(repo):
    repo.lay(EXAMPLES / "kustomize").land().delete("overlays/prod/size.yaml")
    listing = "overlays/prod/kustomization.yaml"
    repo.write(listing, repo.read(listing).partition("patches:")[0])
    repo.replace("base/settings.env", "CONSUMERS=8", "CONSUMERS=100")
    text = repo.run("check", "--now", NOW).out
    assert "without patches[0].path, renders as 4 → 1" in text and "undo the removal of patches[0].path" in text
    assert "together with the deletion of Deployment/orders (overlays/prod/size.yaml)" in text
    assert repo.run("fix", "--undo", "--now", NOW).status == 0
    assert repo.git("diff", "--name-only") == "base/settings.env"


def test_fix_writes_nothing_if_it_cannot_find_the_edit_that_causes_a_loss(repo, monkeypatch):
    estate = Estate(repo, "plain").land(API, permit=[permit("pool", "change", env="POOL")], invariants=[CONNECTIONS])
    proposed = estate.write(API._replace(pool=5, replicas=20)).levels()
    monkeypatch.setattr(RemainingCapacity, "causes_of", lambda self, shortfall: [])
    done = estate.fix("--undo")
    assert (done.status, estate.levels()) == (1, proposed)
    assert "would leave less than before" in done.out


def test_a_repair_that_waits_for_an_undo_is_made_after_it(repo):
    pools = [permit("pool", "change", env="POOL")]
    estate = Estate(repo, "plain").land(API._replace(pool=15), permit=pools, invariants=[CONNECTIONS])
    proposed = estate.write(API._replace(replicas=1, pool=300)).levels()
    assert (estate.fix().status, estate.levels()) == (1, proposed), "with 1 pod, a pool that fits 4 would be too small"
    assert estate.fix("--undo").status == 0
    assert (estate.levels()["api", "most"], estate.levels()["connections"]) == (4, 200)
