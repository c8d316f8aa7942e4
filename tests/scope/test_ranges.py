"""For every range that `scope` prints, each end passes `check` and the next value outside it fails."""

import re
import tempfile

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.repos import EXAMPLES, NOW, Repo

SIZES = {"Mi": 1, "Gi": 1024}
SECONDS = {"s": 1, "m": 60, "h": 3600}


def beside(edge, by, value):
    """Returns the amount `by` steps from the edge, in the smallest unit that the field is written in."""
    if "cpu" in value["field"]:
        return f"{(int(edge[:-1]) if edge.endswith('m') else int(edge) * 1000) + by}m"
    if edge[-2:] in SIZES:
        return f"{int(edge[:-2]) * SIZES[edge[-2:]] + by}Mi"
    if edge[-1] in SECONDS:
        parts = re.findall("([0-9]+)([smh])", edge)
        return f"{sum(int(number) * SECONDS[unit] for number, unit in parts) + by}s"
    return str(int(edge) + by)


def edit_line(repo, value, amount):
    lines = repo.read(value["file"]).split("\n")
    old = str(value["value"])
    new = re.sub(r"(?<=limit=)\d+", amount, old) if "limit=" in old else amount
    head, found, tail = lines[value["line"] - 1].rpartition(old)
    assert found
    lines[value["line"] - 1] = head + new + tail
    repo.write(value["file"], "\n".join(lines).encode())


def prove(repo, *args, edit=edit_line):
    """Tests each range against `check`. Returns the ranges, so that a test can say which ones it expects."""
    scope = repo.run("scope", "--now", NOW, "--format", "json", *args).json
    proved = {}
    for value in (each for rule in scope["permits"] + scope["invariants"] for each in rule["values"]):
        trials = []
        for span in value["room"] or ():
            if span["min"]:
                trials += [(span["min"], 0), (beside(span["min"], -1, value), 1)]
            if span["max"]:
                trials += [(span["max"], 0), (beside(span["max"], 1, value), 1)]
            trials += [] if span["max"] else [("1000000", 0)] if str(value["value"]).isdigit() else []
        if value["room"] == []:
            trials = [(beside(str(value["value"]), by, value), 1) for by in (-1, 1)]
        for amount, status in trials:
            if amount != str(value["value"]):
                edit(repo, value, amount)
            result = repo.check(*args, format="text")
            assert result.status == status, f"{value} at {amount}\n{result.out}{result.err}"
            repo.git("checkout", "--quiet", "--", ".")
        if value["room"] is not None:
            name = " ".join(filter(None, (value["environment"], value["resource"].partition("/")[2], value["name"])))
            proved[name] = [(span["min"], span["max"]) for span in value["room"]]
    return proved


def test_the_ranges_of_the_shop_example_agree_with_check(shop):
    assert prove(shop) == {
        "api spec.replicas": [("2", "8")],
        "api DB_POOL_SIZE": [("5", "40")],
        "worker DB_POOL_SIZE": [("5", "60")],
        "api resources.limits.memory": [("256Mi", "2Gi")],
    }


def test_the_ranges_for_the_agent_in_the_three_parties_example_agree_with_check(repo):
    repo.lay(EXAMPLES / "three-parties").land()
    assert prove(repo, "--author", "repair-agent[bot]") == {
        "orders spec.replicas": [("2", "9")],
        "orders DB_POOL_SIZE": [("5", "30")],
    }


def test_a_person_has_the_room_that_the_invariants_leave(shop):
    shop.policy(people=["dana"]).land()
    proved = prove(shop, "--author", "dana")
    assert proved["api spec.replicas"] == [(None, "10")]
    assert proved["pg spec.postgresql.parameters.max_connections"] == [("100", None)]


def test_ranges_follow_steps_directions_units_and_extracts(shop):
    shop.append("apps/api.yaml", '            - {name: TIMEOUT, value: "30s"}\n')
    shop.append("apps/api.yaml", '            - {name: URL, value: "pg://db/shop?limit=12&ssl=on"}\n')
    api = {"resource": "Deployment/api", "operation": "change"}
    bounds = [
        ({"field": "**.cpu"}, {"step": "50%"}),
        ({"field": "**.memory"}, {"direction": "up", "max": "1Gi"}),
        ({"env": "TIMEOUT"}, {"min": "5s", "max": "2m"}),
        ({"env": "URL"}, {"extract": r"limit=(\d+)", "min": 2, "step": 5}),
        ({"field": "spec.replicas"}, {"min": 2, "max": 5}),
        ({"field": "spec.replicas"}, {"min": 8, "max": 20}),
    ]
    shop.policy(
        permit=[{"id": f"rule-{n}", **api, **at, "bound": bound} for n, (at, bound) in enumerate(bounds)]
    ).land()
    assert prove(shop) == {
        "api resources.limits.cpu": [("250m", "750m")],
        "api resources.limits.memory": [("512Mi", "1Gi")],
        "api TIMEOUT": [("5s", "2m")],
        "api URL": [("7", "17")],
        "api spec.replicas": [("2", "5"), ("8", "10")],
    }


def test_a_permit_that_needs_approval_does_not_fill_the_gap_between_two_ranges(shop):
    scale = {"resource": "Deployment/api", "operation": "scale"}
    rules = [
        {"id": "low", **scale, "bound": {"min": 2, "max": 5}},
        {"id": "high", **scale, "bound": {"min": 8, "max": 10}},
        {"id": "approved", **scale, "bound": {"min": 2, "max": 10}, "approvers": "dana"},
    ]
    assert prove(shop.policy(permit=rules).land()) == {"api spec.replicas": [("2", "5"), ("8", "10")]}


def test_a_broken_ceiling_leaves_room_only_downwards(shop):
    shop.replace("apps/api.yaml", '"15"', '"50"').land()
    proved = prove(shop)
    assert (proved["api DB_POOL_SIZE"], proved["api spec.replicas"]) == ([("5", "50")], [("2", "4")])


def test_a_value_that_is_pinned_from_both_sides_has_no_room(shop):
    shop.replace("apps/api.yaml", '"15"', '"80"').replace("apps/api.yaml", "replicas: 4", "replicas: 2").land()
    assert prove(shop)["api spec.replicas"] == []


def test_a_file_in_two_environments_must_fit_both(shop):
    scale = {"resource": "Deployment/api", "operation": "scale"}
    shop.policy(
        environments={"east": {"files": ["apps/**"]}, "west": {"files": ["apps/**"]}},
        invariants=None,
        permit=[
            {"id": "east", "environment": "east", **scale, "bound": {"min": 1, "max": 6}},
            {"id": "west", "environment": "west", **scale, "bound": {"min": 3, "max": 9}},
        ],
    ).land()
    assert prove(shop) == {"east api spec.replicas": [("3", "6")], "west api spec.replicas": [("3", "6")]}


@pytest.mark.needs("helm")
def test_the_ranges_of_the_helm_example_agree_with_check(repo):
    def edit(repo, value, amount):
        key = {"spec.replicas": "replicas", "resources.limits.memory": "memory"}.get(value["name"], "cacheEntries")
        file = f"values/{value['environment']}.yaml"
        repo.write(file, yaml.safe_load(repo.read(file)) | {key: yaml.safe_load(amount)})

    proved = prove(repo.lay(EXAMPLES / "helm").land(), edit=edit)
    assert len(proved) == 6
    assert proved["prod search resources.limits.memory"] == [("256Mi", "2730Mi")]
    assert proved["staging search resources.limits.memory"] == [("256Mi", "4Gi")]


@pytest.mark.needs("kustomize")
def test_the_ranges_of_the_kustomize_example_agree_with_check(repo):
    def edit(repo, value, amount):
        file = f"overlays/{value['environment']}/kustomization.yaml"
        if value["name"] == "spec.replicas":
            repo.append(file, f"replicas: [{{name: orders, count: {amount}}}]\n")
        else:
            merged = f"name: orders-settings, behavior: merge, literals: [QUEUE_CONSUMERS={amount}]"
            repo.append(file, f"configMapGenerator: [{{{merged}}}]\n")

    assert prove(repo.lay(EXAMPLES / "kustomize").land(), edit=edit) == {
        "prod orders spec.replicas": [("3", "7")],
        "prod orders-settings data.QUEUE_CONSUMERS": [("1", "15")],
    }


bounds = st.fixed_dictionaries(
    {"min": st.integers(1, 12)},
    optional={
        "max": st.integers(12, 70),
        "step": st.sampled_from([3, 20, "40%"]),
        "direction": st.sampled_from(["up", "down"]),
    },
)


@settings(max_examples=3)
@given(st.integers(1, 9), st.integers(1, 45), st.lists(bounds, min_size=1, max_size=3))
def test_the_ranges_of_generated_rules_and_values_agree_with_check(replicas, pool, permit_bounds):
    pools = {"resource": "Deployment/api", "operation": "change", "env": "DB_POOL_SIZE"}
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(folder).lay(EXAMPLES / "shop")
        repo.replace("apps/api.yaml", "replicas: 4", f"replicas: {replicas}").replace(
            "apps/api.yaml", '"15"', f'"{pool}"'
        )
        repo.policy(
            permit=[{"id": f"rule-{n}", **pools, "bound": bound} for n, bound in enumerate(permit_bounds)]
        ).land()
        proved = prove(repo)
        if any(each["min"] <= pool <= each.get("max", pool) for each in permit_bounds):
            assert "api DB_POOL_SIZE" in proved
