"""Generates policies. Each permit comes with an independent description of what it covers."""

from typing import Any, NamedTuple

from tests.soundness.shops import CONTAINER, VALUES, Edit

MOVES = [{"id": "moves", "file": "**", "operation": "move"}]
COMINGS_AND_GOINGS = [{"id": "lifecycle", "resource": "*/*", "operation": ["create", "delete"]}]


class Permit(NamedTuple):
    rule: dict[str, Any]
    edit: Edit  # an edit that the rule allows; the rule covers only that path of that document

    def may_cover(self, edit):
        shared = min(len(edit.path), len(self.edit.path))
        repeats_variable = isinstance(edit.value, dict) and edit.value.get("name", "") == self.rule.get("env")
        return edit.label == self.edit.label and (edit.path[:shared] == self.edit.path[:shared] or repeats_variable)


def permits(chance, shop):
    found = []

    def add(label, path, value, **rule):
        selector = {"file": "**/values.y*ml"} if label == VALUES else {"resource": label}
        rule = {"id": f"rule-{len(found)}", **selector, "operation": "change", **rule}
        found.append(Permit(rule, Edit(label, path, value)))

    for label in (label for label in shop if label.startswith("Deployment/")):
        image = f"example.com/{label.partition('/')[2]}:1.2.4"
        add(label, ("spec", "replicas"), 5, operation="scale", bound={"min": 1, "max": 8})
        add(label, (*CONTAINER, "env", 0, "value"), "debug", env="LOG")
        add(label, (*CONTAINER, "resources", "limits", "memory"), "1Gi", field="**.limits.memory")
        add(label, (*CONTAINER, "image"), image, operation="image", field="**.containers[app].image")
    add("HorizontalPodAutoscaler/main", ("spec", "maxReplicas"), 7, operation="scale")
    add("CronJob/vacuum", ("spec", "schedule"), "0 4 * * *", field="spec.schedule")
    add("ConfigMap/shared", ("data", "app.yaml"), "db: {timeout: 9}\n", field='data["app.yaml"].db.timeout')
    return chance.sample(found, chance.randint(3, len(found)))


def invariant(chance, name):
    workloads = chance.choice(
        [
            {"resource": "Deployment/*"},
            {"resource": ["deployment.apps/api", "DEPLOYMENT/w*", "Deployment/n?"]},
            {"labels": {"tier": "back"}},
            {"resource": "!Deployment/worker", "namespace": "shop"},
            {"resource": "Deployment/*", "file": "apps/**"},
        ]
    )
    ceiling = {
        "limit": {"resource": "Cluster/pg", "field": "spec.max_connections"},
        "headroom": chance.choice([0, "10%"]),
        "surge": chance.random() < 0.3,
        "sum": [{**workloads, "env": "POOL", "times": "pods"}],
    }
    jobs = {"resource": "CronJob/*", "duration": "45m"}
    rules = [
        {"ceiling": ceiling},
        {"ceiling": ceiling},
        {"ceiling": {"limit": 11, "sum": {**workloads, "field": "spec.replicas"}}},
        {"schedule": {"window": jobs, "avoid": [jobs, {"range": "02:00-04:00"}], "every": "2d"}},
        {"require": {"resource": "Deployment/*", "env": "POOL", "bound": {"max": 10}}},
    ]
    return {"id": name, "why": "It must hold.", **chance.choice(rules)}


def forbid(chance, name, labels):
    label = chance.choice(labels)
    selectors = [{"file": "apps/**"}, {"namespace": "shop"}, *[{"resource": label}] * 2 * (label != VALUES)]
    targets = [{}, {}, {"field": "spec"}, {"field": "**.replicas"}, {"env": "POOL"}, {"operation": "delete"}]
    return {"id": name, "why": "Leave it.", **chance.choice(selectors), **chance.choice(targets)}


def any_policy(chance, shop):
    everything = [{"id": "all", "resource": "*/*", "operation": "any"}]
    policy = {
        "version": 1,
        "people": "dana",
        "approvers": "sam",
        "permit": chance.choice([everything, [permit.rule for permit in permits(chance, shop)]]),
        "forbid": [forbid(chance, "kept", sorted(shop))] if chance.random() < 0.2 else [],
        "invariants": [invariant(chance, f"holds-{index}") for index in range(chance.randint(1, 2))],
    }
    return policy | chance.choice(
        [{}, {}, {"environments": {"prod": {"files": "apps/**"}}}, {"budget": {"changes": 1}}]
    )
