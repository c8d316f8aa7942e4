"""How a name with placeholders expands into environments."""

import pytest
import yaml

from gitops_guard.errors import PolicyError
from gitops_guard.policy.load import load_policy
from gitops_guard.policy.rules import Flux, Helm, Kustomize, OtherRepository, Terraform
from gitops_guard.rules.invariants.kinds import KINDS
from tests.policy.loading import V1

FLEET = {"{cluster}": {"flux": "clusters/{cluster}"}}


def load(environments, paths="", **keys):
    keys = {"version": 1, "repository": "https://git.example.com/ops", "environments": environments, **keys}
    return load_policy("policy.yaml", yaml.safe_dump(keys, sort_keys=False).encode(), KINDS, paths.split)


def names(environments, paths):
    return list(load(environments, paths).environments)


@pytest.mark.parametrize(
    ("source", "paths"),
    [
        ({"flux": "./c/{x}/"}, "c/a/deep/k.yaml c/b/Kustomization c/README.md c/top.yaml c/docs/README.md"),
        ({"kustomize": "c/{x}"}, "c/a/kustomization.yaml c/b/kustomization.yml c/d/deep/kustomization.yaml"),
        (
            {"kustomize": "apps/*/{x}"},
            "apps/web/a/kustomization.yaml apps/db/a/kustomization.yaml apps/db/b/Kustomization",
        ),
        ({"helm": {"chart": "c/{x}"}}, "c/a/Chart.yaml c/b/Chart.yaml c/d/values.yaml"),
        (
            {"helm": {"chart": "c", "values": ["v-{x}.yaml", "s/{x}.yaml"]}},
            "v-a.yaml v-b.yaml v-d.yaml s/a.yaml s/b.yaml s/e.yaml",
        ),
        ({"helm": {"chart": "c", "values": "v-{x}.yaml"}}, "v-a.yaml v-b.yaml v-.yaml v-d/e.yaml v-f.yaml/g"),
        ({"files": ["c/{x}/**", "**/{x}.json", "!c/*/old/**"]}, "c/a/k.yaml any/where/b.json c/d/README.md"),
        ({"argocd": "c/{x}"}, "c/a/app.yaml c/b/app.yaml c/README.md"),
        ({"argocd": {"from": [{"files": "root.yaml"}, {"kustomize": "c/{x}"}]}}, "c/a/Kustomization c/b/Kustomization"),
        ({"terraform": "c/{x}"}, "c/a/main.tf c/b/main.tofu c/modules/db/main.tf"),
        ({"terraform": {"path": "c", "var_files": ["c/{x}.tfvars"]}}, "c/main.tf c/a.tfvars c/b.tfvars"),
        ({"flux": "{x}"}, "a/k.yaml b/k.yaml .github/workflows/ci.yaml"),
        ({"flux": "c/{x}/{x}"}, "c/a/a/k.yaml c/b/b/k.yaml c/d/e/k.yaml"),
        ([{"flux": "c/{x}"}, {"terraform": "t/{x}"}], "c/a/k.yaml c/b/k.yaml t/a/a.tf t/b/b.tf t/shared/a.tf"),
    ],
)
def test_a_placeholder_takes_only_values_for_which_every_path_can_be_built(source, paths):
    assert names({"{x}": source}, paths) == ["a", "b"]


def test_the_released_policy_with_fleets_gives_the_same_environments():
    content = (V1.parent / "v1-fleets/policy.yaml").read_bytes()
    paths = [f"clusters/{folder}/sync.yaml" for folder in ("dev/00", "dev/base", "prod/00")]
    environments = load_policy("policy.yaml", content, KINDS, lambda: paths).environments
    assert {name: environment.builds for name, environment in environments.items()} == {
        "dev-00": (Flux("clusters/dev/00"),),
        "prod-00": (Kustomize("special"),),
    }


def test_several_placeholders_take_the_split_that_all_paths_agree_on():
    source = {"helm": {"chart": "c", "values": ["{region}-{stage}.yaml", "regions/{region}.yaml"]}}
    assert names({"{stage}@{region}": source}, "eu-pre-prod.yaml regions/eu.yaml") == ["pre-prod@eu"]


def test_placeholders_are_filled_in_every_text_of_the_entry():
    flux = {"path": "c/{x}", "variables": {"NAME": "{x}", "KEPT": "${x} {y}"}, "values": {"Secret/{x}": {"of": "{x}"}}}
    sources = [
        {"flux": flux | {"destination": "{x}-*"}},
        {"helm": {"chart": "chart", "release": "{x}", "namespace": "ns-{x}"}},
        {"git": {"url": "https://git.example.com/infra", "ref": "{x}"}, "terraform": "t/{x}", "namespace": "{x}"},
    ]
    policy = load({"{x}": sources}, "c/a/k.yaml", remote=["https://git.example.com/infra"])
    variables, values = (("KEPT", "${x} {y}"), ("NAME", "a")), (("Secret/a", '{"of": "a"}'),)
    assert policy.environments["a"].builds == (
        Flux("c/a", variables, values=values, destinations=("a-*",)),
        Helm("chart", release="a", namespace="ns-a"),
        Terraform("t/a", namespace="a", git=OtherRepository("https://git.example.com/infra", "a")),
    )


def test_the_more_exact_of_two_entries_for_the_same_paths_wins():
    exact = {"prod-{x}": {"flux": {"path": "clusters/prod-{x}", "variables": {"TIER": "prod"}}}}
    for environments in (FLEET | exact, exact | FLEET):
        loaded = load(environments, "clusters/dev/k.yaml clusters/prod-eu/k.yaml").environments
        assert {name: bool(found.builds[0].variables) for name, found in loaded.items()} == {
            "dev": False,
            "prod-eu": True,
        }


@pytest.mark.parametrize("left_out", ["*-base", "{stage}-base"])
def test_an_empty_list_leaves_out_each_name_that_it_matches(left_out):
    environments = {"{stage}-{x}": {"flux": "c/{stage}/{x}"}, left_out: []}
    assert names(environments, "c/dev/00/k.yaml c/dev/base/k.yaml c/prod/base/k.yaml") == ["dev-00"]


def test_braces_that_are_not_placeholders_keep_their_literal_meaning():
    environments = {"{prod}": {"kustomize": "prod"}, "dev": {"kustomize": "{dev}"}, "{x}": {"kustomize": "c/{x}"}}
    loaded = load(environments, "c/{x}/kustomization.yaml", forbid={"id": "a", "environment": "{x}", "why": "So."})
    assert {name: environment.builds for name, environment in loaded.environments.items()} == {
        "{prod}": (Kustomize("prod"),),
        "dev": (Kustomize("{dev}"),),
        "{x}": (Kustomize("c/{x}"),),
    }


def test_a_rule_may_name_a_cluster_that_is_not_there_if_the_name_fits():
    def load_for(name):
        permit = {"id": "a", "environment": name, "operation": "any"}
        return load({"site-{site}": {"flux": "sites/{site}"}, "site-base": []}, permit=permit)

    assert load_for("site-east").permits[0].selector.applies_in("site-east")
    for name, cure in (("east", ""), ("site-base", ""), ("site-{site}", 'write "site-*"')):
        with pytest.raises(PolicyError, match="no environment is named") as refusal:
            load_for(name)
        assert cure in refusal.value.cure


@pytest.mark.parametrize(
    ("environments", "problem"),
    [({"prod": []}, "`prod` is empty"), ({"{x}": {"flux": "../{x}"}}, "is not in this repository")],
)
def test_a_faulty_entry_is_refused_though_it_matches_nothing(environments, problem):
    with pytest.raises(PolicyError, match=problem):
        load(environments)
