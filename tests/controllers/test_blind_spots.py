import shutil

import pytest

from tests.controllers.objects import (
    BOOKING,
    ENCRYPTED,
    MAILER,
    PERSON,
    RELEASE,
    SIZES,
    SYNC,
    THIS,
    URL,
    application,
    blind_spots,
    deployment,
    kustomization,
    rendered,
    resource,
    set_spec,
    totals,
)
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")


OUTSIDE = {"substituteFrom": [{"kind": "Secret", "name": "vault"}]}


def unseen(result):
    return [each.severity for each in result.findings if each.kind == "unseen"]


@pytest.mark.parametrize(("setting", "expected"), [(None, ["warning"]), ("error", ["error"]), ("ignore", [])])
def test_a_change_to_a_blind_spot_is_unseen(flux, setting, expected):
    assert unseen(flux.policy(unseen=setting).land().replace(MAILER, "5.2.0", "5.3.0").check()) == expected


def test_a_change_to_a_blind_spot_is_not_reported_without_forbids_or_invariants(flux):
    assert flux.policy(forbid=None, invariants=None).land().replace(MAILER, "5.2.0", "5.3.0").check().findings == []


def test_a_change_to_the_source_of_a_blind_spot_is_unseen_too(flux):
    assert unseen(flux.replace(MAILER, "charts.example.com", "other.example.com").check(*PERSON)) == ["warning"]


BLINDING = {
    "a remote chart": lambda repo: set_spec(
        repo,
        RELEASE,
        chart={
            "spec": {"chart": "x", "sourceRef": {"kind": "HelmRepository", "name": "vendor", "namespace": "mailer"}}
        },
    ),
    "values outside git": lambda repo: set_spec(repo, RELEASE, valuesFrom=[{"kind": "Secret", "name": "vault"}]),
    "an unknown source": lambda repo: set_spec(repo, BOOKING, sourceRef={"kind": "GitRepository", "name": "other"}),
    "a remote base": lambda repo: repo.write(
        "apps/booking/kustomization.yaml", {"resources": ["https://example.com/a/b//c"]}
    ),
    "a second copy of the variables": lambda repo: repo.write(
        "apps/mailer/sizes.yaml", repo.read(SIZES).replace('"3"', '"50"')
    ).replace("clusters/prod/mailer.yaml", "Namespace: mailer", "Namespace: flux-system"),
    "another branch": lambda repo: repo.replace(SYNC, "branch: main", "branch: mine"),
    "a tag": lambda repo: repo.replace(SYNC, "branch: main", "branch: main\n    tag: v1"),
    "another address": lambda repo: repo.replace(SYNC, "tickets/fleet", "mine/fleet"),
}


@pytest.mark.parametrize("edit", BLINDING.values(), ids=BLINDING)
def test_a_restricted_author_may_not_blind_the_guard_and_nothing_counts_as_deleted(flux, edit):
    edit(flux.policy(permit=PERMIT_ALL, unseen="ignore").land())
    assert set(flux.check().kinds) == {"unseen"}


def test_the_old_output_of_a_blinded_build_still_counts(flux):
    BLINDING["values outside git"](flux).write("apps/mailer/big.yaml", deployment("big", 20))
    result = flux.check(*PERSON)
    assert (totals(result), unseen(result)) == ([36 + 80], ["warning"])


def test_a_second_repository_called_flux_system_is_not_taken_for_this_one(flux):
    other = resource(
        "source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", "mine", spec={"url": "https://example.com/mine"}
    )
    flux.write("clusters/prod/mine.yaml", other).policy(permit=PERMIT_ALL).land()
    assert set_spec(flux, BOOKING, sourceRef=THIS | {"namespace": "mine"}).check().kinds == ["unseen"]


def test_a_build_that_the_change_breaks_is_unreadable_and_deletes_nothing(flux):
    [finding] = (
        flux.policy(permit=PERMIT_ALL).land().replace(BOOKING, "./apps/booking", "./apps/bokking").check().errors
    )
    assert (finding.kind, finding.file, finding.line) == ("unreadable", BOOKING, 11)


def test_a_build_that_fails_on_both_sides_blocks_nothing_else_and_can_be_fixed(flux):
    flux.replace("clusters/prod/mailer.yaml", "./apps/mailer", "./apps/gone").policy(permit=PERMIT_ALL).land()
    assert flux.replace(SIZES, '"3"', '"4"').check().findings == []
    assert flux.replace("clusters/prod/mailer.yaml", "./apps/gone", "./apps/mailer").check().kinds == []


def test_a_resource_set_whose_provider_is_not_in_git_is_a_blind_spot(flux):
    spec = {"inputsFrom": [{"name": "reviews"}]}
    flux.write("clusters/prod/set.yaml", resource("fluxcd.controlplane.io/v1", "ResourceSet", "apps", spec=spec))
    assert "ResourceSetInputProvider/reviews" in blind_spots(flux)["ResourceSet/apps"]


def test_a_variable_from_outside_git_stays_as_text_until_the_policy_gives_it(flux):
    set_spec(flux, BOOKING, postBuild=OUTSIDE).replace(RELEASE, "${BOOKING_PODS}", "${BOOKING_PODS:=2}").land()
    assert rendered(flux)["Deployment/booking"]["spec"]["replicas"] == "${BOOKING_PODS}"
    assert flux.replace(RELEASE, "12", "13").check().kinds == ["unknown"]
    flux.git("stash")
    flux.policy(environments={"prod": {"flux": {"path": "clusters/prod", "variables": {"BOOKING_PODS": 8}}}}).land()
    assert totals(flux.replace(RELEASE, "12", "13").check()) == [104]


def test_a_new_default_for_a_variable_from_outside_git_is_unseen(flux):
    set_spec(flux, BOOKING, postBuild=OUTSIDE).replace(RELEASE, "${BOOKING_PODS}", "${BOOKING_PODS:=2}").land()
    assert unseen(flux.replace(RELEASE, ":=2", ":=50").check(*PERSON)) == ["warning"]


def test_only_the_keys_of_an_encrypted_secret_are_unknown_and_a_change_to_one_is_unseen(flux):
    flux.write(
        "clusters/prod/vault.yaml", resource("v1", "Secret", "vault", "flux-system", stringData={"POOL": ENCRYPTED})
    )
    set_spec(flux, BOOKING, postBuild=OUTSIDE).replace(RELEASE, "${BOOKING_PODS}", "${BOOKING_PODS:=2}").replace(
        RELEASE, "12", "${POOL:=1}"
    ).land()
    assert rendered(flux)["HelmRelease/booking"]["spec"]["values"] == {"pods": 2, "connections": "${POOL}"}
    assert unseen(flux.replace("clusters/prod/vault.yaml", "AAAA", "DDDD").check(*PERSON)) == ["warning"]


@pytest.mark.parametrize("source", [{"flux": "clusters/prd"}, {"argocd": "root.yml"}, {"argocd": "clusters/prod/*"}])
def test_a_source_that_finds_nothing_is_exit_2(flux, source):
    flux.policy(environments={"prod": source}, repository=URL).land().replace(SIZES, '"3"', '"4"')
    assert [flux.run(command).status for command in ("check", "lint", "render")] == [2, 2, 2]


def test_lint_lists_blind_spots_and_objects_that_nothing_follows(flux):
    flux.write("clusters/other/shop.yaml", kustomization("shop", "./apps/shop"))
    found = [(each.detail["lint"], each.resource) for each in flux.run("lint", "--format", "json").findings]
    assert sorted(found) == [("blind-spot", "HelmRelease/mailer"), ("not-followed", "Kustomization/shop")]


def test_without_the_renderers_the_hook_warns_and_check_is_exit_2(flux, tmp_path):
    (only_git := tmp_path / "bin").mkdir()
    (only_git / "git").symlink_to(shutil.which("git"))
    flux.replace(SIZES, '"3"', '"4"').git("add", "--all")
    hook = flux.check("--staged", env={"PATH": str(only_git)})
    assert (hook.status, [each.kind for each in hook.warnings]) == (0, ["unreadable"])
    assert flux.check(env={"PATH": str(only_git)}).status == 2


@pytest.mark.parametrize(
    ("source", "files", "word"),
    [({"plugin": {"name": "sops"}}, "keys.txt", "plugin"), ({}, "main.jsonnet", "jsonnet")],
)
def test_a_change_to_the_files_of_a_plugin_or_of_jsonnet_is_unseen(argocd, source, files, word):
    argocd.write("applications/odd.yaml", application("odd", "odd", **source)).write(f"odd/{files}", "1\n").land()
    assert word in blind_spots(argocd)["Application/odd"]
    assert unseen(argocd.write(f"odd/{files}", "2\n").check(*PERSON)) == ["warning"]


def test_a_generator_that_asks_a_service_leaves_the_others_to_be_judged(argocd):
    argocd.replace(
        "applications/venues.yaml", "  template:", "    - pullRequest: {github: {repo: x}}\n  template:"
    ).land()
    assert "pullRequest" in blind_spots(argocd)["ApplicationSet/venues"]
    assert "Deployment/gate-opera" in rendered(argocd)


@pytest.mark.parametrize("old_and_new", [("Revision: main", "Revision: mine"), ("tickets/fleet", "mine/fleet")])
def test_an_application_may_not_be_pointed_elsewhere(argocd, old_and_new):
    assert argocd.policy(permit=PERMIT_ALL).land().replace("applications/data.yaml", *old_and_new).check().kinds == [
        "unseen"
    ]


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        (
            BOOKING,
            {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}, *OUTSIDE["substituteFrom"]]}},
        ),
        (RELEASE, {"valuesFrom": [{"kind": "Secret", "name": "vault", "optional": True}]}),
    ],
)
def test_a_new_source_of_values_outside_git_is_unseen(flux, file, keys):
    assert unseen(set_spec(flux, file, **keys).check(*PERSON)) == ["warning"]


def test_a_new_application_may_not_name_another_revision(argocd):
    argocd.policy(permit=PERMIT_ALL).land()
    assert argocd.write(
        "applications/x.yaml", application("x", "charts/service", targetRevision="mine")
    ).check().kinds == ["unseen"]


def test_a_rule_for_staging_does_not_let_a_file_into_a_blind_spot_of_prod(flux):
    flux.write(
        "clusters/staging/booking.yaml",
        kustomization("booking", "./apps/booking", postBuild={"substitute": {"BOOKING_PODS": "1"}}),
    )
    flux.write(
        "components/receipts/kustomization.yaml", {"kind": "Component", "resources": ["https://example.com/a.yaml"]}
    )
    permits = [{"id": "staging", "environment": "staging", "operation": "any"}]
    flux.policy(
        environments={name: {"flux": f"clusters/{name}"} for name in ("prod", "staging")},
        permit=permits,
        invariants=None,
    ).land()
    [finding] = flux.replace("apps/booking/database.yaml", "100Gi", "1Gi").check().errors
    assert (finding.kind, finding.environment) == ("unlisted", "prod")


def test_an_object_of_the_other_controller_is_unseen(argocd):
    assert unseen(argocd.write("data/flux.yaml", kustomization("more", "./more")).check(*PERSON)) == ["warning"]
