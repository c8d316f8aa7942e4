"""A ResourceSet is judged like any parent."""

import pytest

from tests.controllers.objects import (
    PERSON,
    SIZES,
    THIS,
    deployment,
    errors,
    kustomization,
    line_of,
    rendered,
    resource,
    set_spec,
    totals,
)
from tests.controllers.operator import (
    NAMESPACE,
    PROVIDER,
    SET,
    TEAM,
    annotated,
    placed,
    provider,
    resource_set,
    stream,
    team_folder,
    unseen,
    worker,
)
from tests.controllers.syncs import ANYTHING, claim, deleted, fragile

pytestmark = pytest.mark.needs("kustomize", "helm")

RED = {"team": "red", "pods": 2}
INPUTS_PERMIT = [{"id": "inputs", "resource": "ResourceSet/*", "operation": "change", "field": "spec.inputs"}]
LEDGER = placed(claim("ledger"))


@pytest.fixture(params=["inputs", "a provider", "the entry itself"])
def red_team(flux, request):
    """Writes the red team's two pods in one of three places. Returns the repository, the file and the key."""
    if request.param == "inputs":
        return flux.write(SET, resource_set(worker(), inputs=[RED])).land(), SET, "pods"
    if request.param == "a provider":
        flux.write(SET, resource_set(worker(), inputsFrom=[{"name": "red"}]))
        return flux.write(PROVIDER, provider("red", **RED)).land(), PROVIDER, "pods"
    return flux.write(SET, resource_set(worker(2), inputs=[{"team": "red"}])).land(), SET, "replicas"


def test_a_value_is_allowed_by_its_effect(red_team):
    repo, file, key = red_team
    assert repo.replace(file, f"{key}: 2", f"{key}: 3").check().findings == []


def test_a_finding_points_at_the_value_and_fix_repairs_it(red_team):
    repo, file, key = red_team
    result = repo.replace(file, f"{key}: 2", f"{key}: 9").check()
    assert totals(result) == [126]
    assert [(error.file, error.line) for error in result.errors] == [(file, line_of(repo, file, f"{key}: 9"))]
    repo.run("fix")
    assert f"{key}: 6" in repo.read(file)


def test_an_action_needs_a_permit_of_its_own(flux):
    flux.write(SET, resource_set(worker(), inputs=[RED])).land()
    assert flux.write(SET, resource_set(worker("<< add inputs.pods 1 >>"), inputs=[RED])).check().kinds == ["unlisted"]


def test_the_tree_and_scope_show_what_a_resource_set_deploys(flux):
    flux.write(SET, resource_set(worker(), inputs=[RED])).land()
    tree = flux.run("render", "--format", "tree").out
    assert tree.index("ResourceSet/teams") < tree.index("Deployment/red")
    assert f"{SET}:{line_of(flux, SET, 'pods: 2')}" in flux.run("scope", "Deployment/red").out
    assert "ResourceSet/teams" not in flux.run("lint").out


def test_files_below_a_parent_whose_kind_and_path_are_templated_are_inputs(flux):
    folder = team_folder() | {"apiVersion": "<< inputs.tool >>.toolkit.fluxcd.io/v1", "kind": "<< inputs.kind >>"}
    flux.write("clusters/prod/sets.yaml", kustomization("sets", "./sets"))
    flux.write("sets/set.yaml", resource_set(folder, inputs=[RED | {"tool": "kustomize", "kind": "Kustomization"}]))
    flux.write("teams/red/app.yaml", deployment("red", 2, 10)).land()
    assert totals(flux.replace("teams/red/app.yaml", "replicas: 2", "replicas: 9").check()) == [126]


@pytest.mark.parametrize("path", [f"./teams/{TEAM}", "./teams/red"])
def test_files_below_a_blind_set_are_unseen(flux, path):
    flux.write(SET, resource_set(team_folder(path), inputsFrom=[{"name": "reviews"}])).policy(permit=ANYTHING)
    flux.write(PROVIDER, provider("reviews", "GitHubPullRequest")).write("teams/red/app.yaml", deployment("red")).land()
    assert flux.write("notes/app.yaml", {"a": 1}).check().findings == []
    [(_, message)] = unseen(flux.replace("teams/red/app.yaml", "replicas: 1", "replicas: 9").check())
    assert "ResourceSet/teams" in message


def test_adding_a_provider_that_asks_a_service_blinds_the_guard(flux):
    flux.write(SET, resource_set(worker(), inputs=[RED])).policy(permit=ANYTHING).land()
    set_spec(flux, SET, inputsFrom=[{"name": "reviews"}]).write(PROVIDER, provider("reviews", "GitHubPullRequest"))
    assert flux.check().kinds == ["unseen"]


def test_a_removed_input_deletes_its_namespace(flux):
    forbid = {"id": "keep-data", "resource": "Namespace/*", "operation": "delete", "why": "All that it holds goes."}
    flux.policy(permit=INPUTS_PERMIT, forbid=[forbid])
    flux.write(SET, resource_set(NAMESPACE, inputs=[RED, {"team": "blue"}])).land()
    assert deleted(set_spec(flux, SET, inputs=[RED]).check()) == ["Namespace/blue"]


def test_an_input_may_not_choose_a_path(flux):
    flux.policy(permit=INPUTS_PERMIT).write("teams/a/app.yaml", deployment("red")).write(
        "teams/b/app.yaml", deployment("red")
    )
    flux.write(SET, resource_set(team_folder("./teams/<< inputs.at >>"), inputs=[RED | {"at": "a"}])).land()
    assert errors(flux.replace(SET, "at: a", "at: b").check()) == [("unlisted", "Kustomization/red")]


@pytest.mark.parametrize("is_text", [False, True])
def test_a_variable_in_a_template_may_not_choose_a_path(flux, is_text):
    folder = team_folder("./teams/${AT}")
    templates = {"resourcesTemplate": stream(folder)} if is_text else {"resources": [folder]}
    flux.policy(permit=[{"id": "sizes", "resource": "ConfigMap/at", "operation": "change"}])
    flux.write("teams/a/app.yaml", deployment("red")).write("teams/b/app.yaml", deployment("red"))
    variables = {"substituteFrom": [{"kind": "ConfigMap", "name": "at"}]}
    flux.write("clusters/prod/sets.yaml", kustomization("sets", "./sets", postBuild=variables))
    flux.write("clusters/prod/at.yaml", resource("v1", "ConfigMap", "at", "flux-system", data={"AT": "a"}))
    flux.write("sets/set.yaml", resource_set(inputs=[RED], **templates)).land()
    result = flux.replace("clusters/prod/at.yaml", "AT: a", "AT: b").check()
    assert errors(result) == [("unlisted", "Kustomization/red")]


@pytest.mark.parametrize(("account", "expected"), [("tenant", []), ("admin", ["unlisted"])])
def test_a_new_input_keeps_to_the_service_accounts_in_use(flux, account, expected):
    folder, red = team_folder(serviceAccountName="<< inputs.account >>"), {"team": "red", "account": "tenant"}
    flux.write("teams/red/app.yaml", deployment("red")).write("teams/blue/app.yaml", deployment("blue"))
    flux.policy(permit=INPUTS_PERMIT).write(SET, resource_set(folder, inputs=[red])).land()
    assert set_spec(flux, SET, inputs=[red, {"team": "blue", "account": account}]).check().kinds == expected


@pytest.mark.parametrize(
    ("ledger", "marks", "expected"),
    [
        (LEDGER, {}, ["PersistentVolumeClaim/ledger"]),
        (annotated(LEDGER, prune="disabled"), {}, []),
        (LEDGER, {"reconcile": "disabled"}, []),
        (
            placed(claim("ledger", annotations={"kustomize.toolkit.fluxcd.io/prune": "disabled"})),
            {},
            ["PersistentVolumeClaim/ledger"],
        ),
    ],
)
def test_a_renamed_set_deletes_what_the_operators_marks_do_not_keep(flux, ledger, marks, expected):
    flux.policy(permit=ANYTHING).write(SET, annotated(resource_set(ledger), **marks)).land()
    assert deleted(flux.write(SET, resource_set(ledger, name="squads")).check()) == expected


@pytest.mark.parametrize("forced", [None, "set", "resource"])
def test_an_immutable_edit_deletes_only_under_force(flux, forced):
    body = resource_set(annotated(LEDGER, force="enabled") if forced == "resource" else LEDGER)
    flux.policy(permit=ANYTHING).write(SET, annotated(body, force="enabled") if forced == "set" else body).land()
    result = flux.replace(SET, "ReadWriteOnce", "ReadWriteMany").check()
    assert deleted(result) == (["PersistentVolumeClaim/ledger"] if forced else [])


@pytest.mark.parametrize("suspended", [SET, PROVIDER])
def test_an_edit_below_a_suspended_object_makes_no_room(flux, suspended):
    bodies = {SET: resource_set(worker(), inputsFrom=[{"name": "red"}]), PROVIDER: provider("red", team="red", pods=6)}
    for file, body in bodies.items():
        flux.write(file, annotated(body, reconcile="disabled") if file == suspended else body)
    result = flux.land().replace(PROVIDER, "pods: 6", "pods: 1").replace(SIZES, '"3"', '"5"').check()
    assert totals(result) == [120]
    assert "is suspended" in fragile(result)[0]


def test_a_dependency_on_no_parent_is_fragile(flux):
    flux.policy(permit=ANYTHING).write(SET, resource_set(LEDGER)).land()
    waits = [
        {"kind": "CustomResourceDefinition", "name": "notes.example.com"},
        {"kind": "Kustomization", "name": "gone"},
    ]
    [warning] = fragile(set_spec(flux, SET, dependsOn=waits).check())
    assert "Kustomization/gone" in warning


def test_a_field_that_the_guard_does_not_model_is_unseen(flux):
    flux.policy(permit=ANYTHING).write(SET, resource_set(LEDGER)).land()
    assert set_spec(flux, SET, wait=True).check().findings == []
    assert "spec.overlays" in unseen(set_spec(flux, SET, overlays=["a"]).check())[0][1]


def test_an_unknown_variable_stays_unknown_below_a_resource_set(flux):
    outside = {"substituteFrom": [{"kind": "Secret", "name": "vault"}]}
    flux.write("clusters/prod/sets.yaml", kustomization("sets", "./sets", postBuild=outside))
    flux.write("sets/set.yaml", resource_set(placed(deployment(TEAM, 1, "<< inputs.pods >>")), inputs=[RED]))
    any_text = {"id": "pools", "resource": "Deployment/*", "operation": "change", "env": "DB_POOL_SIZE"}
    flux.policy(permit=[any_text | {"bound": {"matches": ".+"}}], invariants=None).land()
    result = flux.replace("sets/set.yaml", "pods: 2", "pods: ${PODS}").check()
    assert result.kinds == ["out-of-bounds"]
    assert "Flux variable" in result.errors[0].message


def with_copy_of(flux, original):
    copy = annotated(resource("v1", "ConfigMap", "copy", "flux-system"), copyFrom=f"flux-system/{original}")
    variables = {"substituteFrom": [{"kind": "ConfigMap", "name": "copy"}]}
    flux.write("teams/red/app.yaml", deployment("red", "${BOOKING_PODS:=1}", 10))
    return flux.write(SET, resource_set(copy, team_folder(postBuild=variables), inputs=[RED])).land()


def test_copied_data_follows_its_original(flux):
    assert totals(with_copy_of(flux, "sizes").replace(SIZES, '"3"', '"5"').check()) == [110]


def test_data_that_is_copied_from_outside_git_is_not_empty(flux):
    assert rendered(with_copy_of(flux, "outside"))["Deployment/red"]["spec"]["replicas"] == "${BOOKING_PODS}"


def test_a_release_finds_a_generated_config_map_whose_name_kustomize_rewrites(flux):
    spec = {
        "chart": {"spec": {"chart": "./charts/service", "sourceRef": THIS}},
        "valuesFrom": [{"kind": "ConfigMap", "name": "red-values"}],
    }
    release = resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "red", "flux-system", spec=spec)
    field = {"kind": "ResourceSet", "path": "spec/resources/spec/valuesFrom/name"}
    generator = {"name": "red-values", "files": ["values.yaml"]}
    settings = {"resources": ["set.yaml"], "configMapGenerator": [generator], "configurations": ["names.yaml"]}
    flux.write("sets/names.yaml", {"nameReference": [{"kind": "ConfigMap", "fieldSpecs": [field]}]})
    flux.write("sets/kustomization.yaml", settings | {"namespace": "flux-system"}).write(
        "sets/values.yaml", {"pods": 1}
    )
    flux.write("sets/set.yaml", resource_set(release)).write("clusters/prod/sets.yaml", kustomization("sets", "./sets"))
    assert flux.land().replace("sets/values.yaml", "1", "2").check().findings == []
    assert rendered(flux)["Deployment/red"]["spec"]["replicas"] == 2


@pytest.mark.parametrize(
    "data", [{"stringData": {"a": "<< inputs.key >>"}}, {"data": {"a": "<< inputs.key | b64enc >>"}}]
)
def test_an_input_that_goes_into_a_secret_is_masked(flux, data):
    secret = resource("v1", "Secret", "login", "tickets", **data)
    flux.write(SET, resource_set(secret, inputs=[{"key": "first-hidden-text"}])).land()
    flux.replace(SET, "first-hidden-text", "other-hidden-text")
    results = [flux.check(), flux.check(format="text"), flux.check(*PERSON, format="markdown"), flux.run("render")]
    assert all("Secret/login" in result.out or "name: login" in result.out for result in results)
    assert [result.out for result in results if "hidden-text" in result.out] == []


def test_deleting_a_namespace_that_a_blind_set_deploys_into_is_unseen(flux):
    flux.write(SET, resource_set(placed(claim(TEAM), "reviews"), inputsFrom=[{"name": "outside"}]))
    flux.write("clusters/prod/reviews.yaml", resource("v1", "Namespace", "reviews")).policy(permit=ANYTHING).land()
    assert "ResourceSet/teams" in unseen(flux.delete("clusters/prod/reviews.yaml").check())[0][1]
