"""Tests how the templates of a ResourceSet expand."""

import pytest

from tests.controllers.objects import blind_spots, kustomization, rendered, resource
from tests.controllers.operator import (
    NAMESPACE,
    PROVIDER,
    SET,
    TEAM,
    annotated,
    provider,
    resource_set,
    stream,
)
from tests.controllers.syncs import ANYTHING

pytestmark = pytest.mark.needs("kustomize", "helm")

INPUTS = {"team": "Red & Co_", "pods": 3000000, "on": True, "tag": "1.10", "zones": [{"name": "a", "size": 2}]}


@pytest.fixture
def fleet(repo):
    return repo.policy(environments={"prod": {"flux": "clusters/prod"}}, permit=ANYTHING)


def note(value, name="note"):
    return resource("example.com/v1", "Note", name, "tickets", value=value)


def as_text(value):
    return f"apiVersion: example.com/v1\nkind: Note\nmetadata: {{name: note, namespace: tickets}}\nvalue: {value}\n"


def names(fleet, kind="Namespace"):
    return sorted(name.partition("/")[2] for name in rendered(fleet) if name.startswith(f"{kind}/"))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("<< inputs.tag >>", 1.1),
        ("<< inputs.tag | quote >>", "1.10"),
        ("a: << inputs.tag | quote >>", 'a: "1.10"'),
        ("<< inputs.on >>", True),
        ("<< inputs.pods >>", 3000000),
        ("<< if eq inputs.pods 3000000 >>many<< end >>", "many"),
        ("<< range inputs.zones >><< .name >><< if gt .size 1 >>+<< end >><< end >>", "a+"),
        ("<< inputs.team | slugify >>", "red-and-co"),
        ('<< repeat 13 "word " | slugify >>', "-".join(["word"] * 12)),
        ('<< get inputs "absent" | default "none" >>', "none"),
        ("<< (first inputs.zones).name >>", "a"),
        ('<< "[1]" | fromJson | len >>', 1),
        ("<< toYaml inputs.on | len >>", 5),
        ("<< inputs.provider.kind >>/<< inputs.provider.name >>", "ResourceSet/teams"),
        ("a{{ .Values }}{<< lower inputs.tag >>}", "a{{ .Values }}{1.10}"),
        ('a <<- " >> " ->> b', "a >> b"),
        (["yes", "010", "", None, "1:30", "<< inputs.on >>"], ["yes", "010", "", None, "1:30", True]),
    ],
)
def test_an_entry_is_written_as_yaml_before_its_actions_run(fleet, written, expected):
    fleet.write(SET, resource_set(note(written), inputs=[INPUTS]))
    assert rendered(fleet)["Note/note"]["value"] == expected


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        ("<< inputs.absent >>", "no key absent"),
        ("<< range inputs.zones >><< .absent >><< end >>", "no key absent"),
        ("<< (first inputs.zones).absent >>", "a template fails"),
        ("<< .inputs.team >>", "no key inputs"),
        ('<< lookup "v1" "Secret" "a" "b" >>', "no function `lookup`"),
        ("<< if false >><< tpl inputs.team . >><< end >>", "no function `tpl`"),
        ("<< kebabcase inputs.team >>", "no function `kebabcase`"),
        ("<< now >>", "no function `now`"),
        ("<< inputs.team", "no `>>` closes"),
        ("[<< inputs.team >>", "the output of its `resourcesTemplate`"),
    ],
)
def test_a_template_that_the_operator_refuses_is_unreadable(fleet, action, reason):
    fleet.write(SET, resource_set(resourcesTemplate=as_text("1"), inputs=[INPUTS])).land()
    result = fleet.write(SET, resource_set(resourcesTemplate=as_text(action), inputs=[INPUTS])).check()
    assert [(error.kind, error.file) for error in result.errors] == [("unreadable", SET)]
    assert reason in result.errors[0].message


@pytest.mark.parametrize("action", ["<< randInt 1 9 >>", '<< define "a" >><< end >>', '<< slugify "café" >>'])
def test_a_template_that_the_guard_cannot_evaluate_is_a_blind_spot(fleet, action):
    assert list(blind_spots(fleet.write(SET, resource_set(resourcesTemplate=as_text(action))))) == ["ResourceSet/teams"]


def test_the_first_resource_with_a_name_wins_and_a_disabled_resource_is_left_out(fleet):
    marked = annotated(NAMESPACE, reconcile="<< inputs.state >>")
    inputs = [{"team": "red", "state": "enabled"}, {"team": "blue", "state": "disabled"}]
    common = {"labels": {"owner": "platform"}}
    spec = {"inputs": inputs, "resourcesTemplate": as_text("later"), "commonMetadata": common}
    found = rendered(fleet.write(SET, resource_set(marked, note(TEAM), **spec)))
    assert set(found) == {"ResourceSet/teams", "Namespace/red", "Note/note"}
    assert (found["Note/note"]["value"], found["Note/note"]["metadata"]["labels"]) == ("red", common["labels"])


def test_steps_are_all_deployed_and_may_not_share_a_resource(fleet):
    steps = [{"name": "first", "resources": [NAMESPACE]}, {"name": "then", "resourcesTemplate": as_text(TEAM)}]
    fleet.write(SET, resource_set(steps=steps, inputs=[{"team": "red"}]))
    assert {"Namespace/red", "Note/note"} <= set(rendered(fleet))
    fleet.write(SET, resource_set(steps=[*steps, steps[0] | {"name": "again"}], inputs=[{"team": "red"}]))
    assert "two of its steps produce Namespace/red" in blind_spots(fleet)["ResourceSet/teams"]


def test_static_providers_are_found_by_name_and_by_selector(fleet):
    providers = [
        provider("a", team="red"),
        provider("b", labels={"role": "team"}, team="blue"),
        provider("c", team="no"),
    ]
    references = [{"name": "a"}, {"selector": {"matchExpressions": [{"key": "role", "operator": "Exists"}]}}]
    fleet.write(SET, resource_set(NAMESPACE, inputs=[{"team": "own"}], inputsFrom=references))
    assert names(fleet.write(PROVIDER, stream(*providers))) == ["blue", "own", "red"]


def test_permute_gives_each_combination_under_the_names_of_its_providers(fleet):
    namespace = resource("v1", "Namespace", "<< inputs.teams.team >>-<< inputs.main_zone.zone >>")
    spec = {"inputs": [{"team": "red"}, {"team": "blue"}], "inputsFrom": [{"name": "main-zone"}]}
    fleet.write(SET, resource_set(namespace, inputStrategy={"name": "Permute"}, **spec))
    assert names(fleet.write(PROVIDER, provider("main-zone", zone="eu"))) == ["blue-eu", "red-eu"]


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ({"name": "reviews"}, "asks a service"),
        ({"name": "absent"}, "is not in the environment"),
        ({"selector": {"matchLabels": {"role": "none"}}}, "matches no provider"),
    ],
)
def test_a_provider_that_is_not_seen_leaves_a_blind_spot_beside_the_known_inputs(fleet, reference, reason):
    fleet.write(PROVIDER, provider("reviews", "GitHubPullRequest", team="default"))
    fleet.write(SET, resource_set(NAMESPACE, inputs=[{"team": "own"}], inputsFrom=[reference]))
    assert names(fleet) == ["own"]
    assert reason in blind_spots(fleet)["ResourceSet/teams"]


def below_unknown_variables(fleet, action):
    outside = {"substituteFrom": [{"kind": "Secret", "name": "vault"}]}
    fleet.write("clusters/prod/sets.yaml", kustomization("sets", "./sets", postBuild=outside))
    inputs = [{"stage": "${STAGE}", "team": "red", "apps": [{"name": "${APP}", "size": 1}]}]
    return fleet.write("sets/set.yaml", resource_set(resourcesTemplate=as_text(action), inputs=inputs))


@pytest.mark.parametrize(
    "action",
    [
        '<< if eq inputs.stage "prod" >>1<< end >>',
        "<< inputs.stage | int >>",
        "<< if inputs.stage >>1<< end >>",
        "<< $stage := inputs.stage >><< $stage | b64enc >>",
        "<< range $app := inputs.apps >><< len $app.name >><< end >>",
        "<< range inputs.apps >><< with .name >>1<< end >><< end >>",
        "<< with inputs >><< toJson . | sha1sum >><< end >>",
        '<< get inputs "stage" | upper >>',
        '<< $a := "" >><< $a = inputs.stage >><< len $a >>',
        '<< if eq "${STAGE}" "prod" >>1<< end >>',
    ],
)
def test_computing_with_an_unknown_value_is_a_blind_spot(fleet, action):
    assert "computes with" in blind_spots(below_unknown_variables(fleet, action))["ResourceSet/teams"]


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("<< upper inputs.team >>-<< inputs.stage >>", "RED-${STAGE}"),
        ("<< $stage := inputs.stage >><< $stage | quote >>", "${STAGE}"),
        ("<< range inputs.apps >><< add .size 1 >><< .name >><< end >>", "2${APP}"),
        ('<< printf "%s-%s" inputs.team inputs.stage >>', "red-${STAGE}"),
    ],
)
def test_an_unknown_value_may_be_printed(fleet, action, expected):
    assert rendered(below_unknown_variables(fleet, action))["Note/note"]["value"] == expected


@pytest.mark.parametrize("spec", [{"inputs": "${ALL}"}, {"resources": "${ALL}"}, {"resourcesTemplate": "${ALL}"}])
def test_an_unknown_list_or_template_is_not_empty(fleet, spec):
    below_unknown_variables(fleet, "").write("sets/set.yaml", resource_set() | {"spec": spec})
    assert "a whole list or map" in blind_spots(fleet)["ResourceSet/teams"]


def test_a_static_providers_id_is_unknown(fleet):
    fleet.write(PROVIDER, provider("red")).write(
        SET, resource_set(note("<< inputs.id >>"), inputsFrom=[{"name": "red"}])
    )
    assert rendered(fleet)["Note/note"]["value"] == "${id_of_provider_red}"
    assert (
        "only the cluster knows" in blind_spots(fleet.replace(SET, "inputs.id", "len inputs.id"))["ResourceSet/teams"]
    )
