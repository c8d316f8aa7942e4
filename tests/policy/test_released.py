"""A policy that one release accepted must load in every later release, with the same meaning."""

import re

import pytest
import yaml

from gitops_guard.policy.rules import Helm, Kustomize, OtherRepository, Terraform
from gitops_guard.policy.schema_files import load_schema
from gitops_guard.rules.invariants.totals.terms import Pods
from tests.policy.loading import V1, load_beside_v1
from tests.support.needs import CEL_ENGINE


def v1():
    return load_beside_v1((V1 / "policy.yaml").read_bytes())


def released(name):
    return load_beside_v1((V1.parent / name / "policy.yaml").read_bytes())


def test_the_top_level_keys_of_a_version_1_policy_keep_their_meaning():
    policy = v1()
    assert (str(policy.people), str(policy.approvers)) == ("dana, *@example.com, !ci@example.com", "sam")
    assert policy.signs == (("bots/**",), ("Generated-by",), ("EXAMPLE_AGENT",))
    assert policy.budget == {"resources": 5, "changes": 20}
    assert (policy.ignores("README.md"), policy.ignores("docs/runbook.md")) == (True, False)
    assert all(map(policy.is_guardrail, ["Makefile", "teams/data.yaml", "teams/shop-new.yaml"]))
    prod, staging, spare = policy.environments.values()
    values, versions = ("env/common.yaml", "env/staging.yaml"), ("monitoring.coreos.com/v1",)
    assert staging.builds == (Helm("charts/shop", values, "shop", "shop-staging", versions, "1.34"),)
    assert prod.builds + spare.builds == (Kustomize("overlays/prod"), Kustomize("overlays/spare"))
    assert spare.holds_as_written("spare/a.yaml")
    [indicator] = policy.verify.indicators
    assert (policy.verify.soak, policy.verify.alerts, indicator.bound.max) == (600, ("CheckoutErrorsHigh",), 0.01)


def test_the_permits_and_forbids_of_a_version_1_policy_keep_their_meaning():
    policy = v1()
    assert [(permit.id, *permit.operations, str(permit.bound or "")) for permit in policy.permits] == [
        ("scale", "scale", "2 to 8, in steps of at most 50%, only up"),
        ("release", "image", r"matching `v\d.*`, up to a minor release"),
        ("log-level", "change", "one of info, debug"),
        ("pool", "change", r"at most 20, in `pool=(\d+)`"),
        ("jobs", "create", "delete", "move", "restart", ""),
        ("sandbox", "any", ""),
        ("storage", "change", "at most 1Ti"),
        ("restart-api", "restart", ""),
    ]
    scale, (freeze, volumes) = policy.permits[0], policy.forbids
    assert (scale.why, scale.owner, scale.bound.default) == ("The node pool fits eight.", "@example/shop", 1)
    assert (scale.rate, scale.revert, [window.name for window in scale.during]) == (
        (3, 86400),
        172800,
        ["office", "once"],
    )
    assert (str(scale.authors), str(scale.approvers)) == ("*[bot]", "sam")
    assert scale.selector.labels == (("public", "true"), ("tier", "web"))
    assert (freeze.severity, repr(freeze.fields + freeze.variables)) == ("warning", "(spec.template, DB_*)")
    assert (volumes.owner, str(volumes.source)) == ("@example/data", "teams/data.yaml:6")


def test_the_invariants_and_windows_of_a_version_1_policy_keep_their_meaning():
    policy = v1()
    connections, memory, quiet, timeouts, limits, standby = (invariant.condition for invariant in policy.invariants)
    five, pools, workers = connections.terms
    assert (connections.headroom, connections.surge, connections.limit.value.default) == ("10%", True, 100)
    assert (connections.limit.times[0].target, five.value, pools.times[:2]) == ("spec.replicas", 5, (2, Pods()))
    assert (str(pools.times[2].of), repr(workers.each)) == ("Deployment/gateway in namespace edge", "workers[*]")
    assert (memory.headroom, memory.surge, len(memory.terms)) == (0, False, 1)
    assert ([window.name for window in quiet.avoid], quiet.every) == (["batch", "patching", "backup"], 8 * 86400)
    assert (quiet.within[0].values, quiet.windows[0].values) == ({"days": ["sat", "sun"]}, {"duration": "45m"})
    assert [str(condition.bound) for condition in (timeouts, limits, standby)] == [
        "at most 1m",
        "any value",
        "at least 2",
    ]
    assert policy.windows["office"].values == {"days": "mon-fri", "from": "09:00", "to": "17:30"}
    assert policy.windows["once"].values == {"start": "2026-11-27", "end": "2026-11-30T06:00:00Z"}
    assert policy.windows["patching"].values["range"].default.default == "sun:03:00-sun:04:00"


def policies_of_the_manuals():
    for file in sorted(V1.parent.glob("*-manual/*.yaml")):
        needs = [CEL_ENGINE] if "cel:" in file.read_text(encoding="utf-8") else []
        yield pytest.param(file, id=f"{file.parent.name}/{file.stem}", marks=pytest.mark.needs(*needs))


@pytest.mark.parametrize("file", list(policies_of_the_manuals()))
def test_the_policies_of_each_released_manual_load_with_all_their_rules(file):
    policy, data = load_beside_v1(file.read_bytes()), yaml.safe_load(file.read_bytes())
    loaded = (policy.permits, policy.forbids, policy.invariants, policy.environments, policy.windows)
    keys = ("permit", "forbid", "invariants", "environments", "windows")
    assert list(map(len, loaded)) == [len(data.get(key, ())) for key in keys]


def test_the_released_unseen_key_keeps_its_meaning_and_its_default():
    assert (v1().unseen, released("v1-unseen").unseen) == ("warning", "error")


def test_every_key_of_the_schema_is_in_a_released_policy():
    """If you add a key to the schema, add a new file that uses it under released/."""

    def keys(schema):
        if isinstance(schema, dict):
            yield from schema.get("properties", ())
            for child in schema.values():
                yield from keys(child)

    text = "".join(path.read_text(encoding="utf-8") for path in V1.parent.rglob("*.yaml"))
    assert set(keys(load_schema("policy"))) - set(re.findall(r"(\w+):", text)) == set()


def test_released_terraform_sources_other_repositories_and_tables_keep_their_meaning():
    policy = released("v1-terraform")
    assert policy.environments["prod"].builds == (
        Terraform("infra", ("infra/prod.tfvars",), (("zones", '["a", "b"]'),), "own"),
        Terraform("rds", namespace="rds", git=OtherRepository("https://git.example.com/acme/infra", "main")),
    )
    window = policy.windows["maintenance"].values
    assert (window["days"].table.look_up(1), window["from"].target, window["minute"]) == ("mon", "hour", 30)


def test_released_forbids_with_a_value_keep_their_meaning():
    latest, persistence = released("v1-forbidden-values").forbids
    assert (latest.selector.is_empty, str(latest.values), str(persistence.values)) == (
        True,
        "latest, *:latest",
        "false",
    )
