"""An object is found by the name that it is deployed under, whichever build yields it."""

import pytest

from tests.controllers.objects import (
    PERSON,
    RELEASE,
    SIZES,
    THIS,
    blind_spots,
    kustomization,
    rendered,
    resource,
    set_spec,
    totals,
)

pytestmark = pytest.mark.needs("kustomize", "helm")
VALUES = {"values.yaml": "connections: 30"}
REWRITES_REFERENCES = {
    "nameReference": [
        {"kind": "ConfigMap", "version": "v1", "fieldSpecs": [{"kind": "HelmRelease", "path": "spec/valuesFrom/name"}]}
    ]
}


def takes_values(flux, kind="ConfigMap", name="booking-values"):
    """Makes the release take values from an object. With those values, a fourth pod needs 120 connections."""
    return set_spec(flux, RELEASE, values={"pods": 3}, valuesFrom=[{"kind": kind, "name": name, "optional": True}])


def deploy_folder(flux, folder="extra", **spec):
    body = kustomization(folder, f"./{folder}", targetNamespace="tickets", **spec)
    return flux.write(f"clusters/prod/{folder}.yaml", body)


def totals_with_a_fourth_pod(flux):
    return totals(flux.land().replace(RELEASE, "pods: 3", "pods: 4").check())


@pytest.mark.parametrize(
    ("name", "in_file", "in_parent"),
    [
        ("values", {"namePrefix": "booking-"}, {}),
        ("book", {"nameSuffix": "ing-values"}, {}),
        ("values", {}, {"namePrefix": "booking-"}),
        ("${APP}", {"nameSuffix": "-values"}, {"postBuild": {"substitute": {"APP": "booking"}}}),
    ],
)
def test_a_name_that_no_file_spells_is_found(flux, name, in_file, in_parent):
    flux.write("extra/values.yaml", resource("v1", "ConfigMap", name, data=VALUES))
    flux.write("extra/kustomization.yaml", {"resources": ["values.yaml"]} | in_file)
    assert totals_with_a_fourth_pod(deploy_folder(takes_values(flux), **in_parent)) == [120]


def test_a_secret_that_a_chart_yields_is_found(flux):
    flux.write("charts/extra/Chart.yaml", {"apiVersion": "v2", "name": "extra", "version": "1.0.0"})
    secret = resource("v1", "Secret", '{{ printf "%s-values" .Values.app }}', stringData=VALUES)
    spec = {"chart": {"spec": {"chart": "charts/extra", "sourceRef": THIS | {"namespace": "flux-system"}}}}
    release = resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "x", spec=spec | {"values": {"app": "booking"}})
    flux.write("charts/extra/templates/secret.yaml", secret).write("extra/release.yaml", release)
    assert totals_with_a_fourth_pod(deploy_folder(takes_values(flux, "Secret"))) == [120]


def test_a_source_with_a_prefix_is_found(flux):
    spec = {"url": "https://git.example.com/tickets/fleet", "ref": {"branch": "main"}}
    flux.write("extra/source.yaml", resource("source.toolkit.fluxcd.io/v1", "GitRepository", "fleet", spec=spec))
    chart = {"chart": "charts/service", "sourceRef": {"kind": "GitRepository", "name": "own-fleet"}}
    set_spec(deploy_folder(flux, namePrefix="own-"), RELEASE, chart={"spec": chart}).policy(invariants=[]).land()
    result = flux.replace(SIZES, '"3"', '"4"').check()
    assert ([change.new for change in result.changes if change.resource == "Deployment/booking"], result.findings) == (
        [4],
        [],
    )


def test_a_build_that_cannot_produce_the_name_is_not_run(flux, builds):
    flux.write("extra/values.yaml", resource("v1", "ConfigMap", "values", data=VALUES))
    deploy_folder(takes_values(flux), namePrefix="mailer-").policy(invariants=[]).land()
    flux.replace(RELEASE, "pods: 3", "pods: 4").check(*PERSON)
    folders = {getattr(build, "folder", None) for build in builds}
    assert "apps/booking" in folders and "extra" not in folders


def generate_values(flux, **more):
    generator = {"name": "booking-values", "literals": ["values.yaml=connections: 30"]}
    body = {"resources": ["release.yaml", "database.yaml"], "configMapGenerator": [generator]} | more
    return flux.write("apps/booking/kustomization.yaml", body).write("apps/booking/names.yaml", REWRITES_REFERENCES)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, []),
        ({"configurations": ["names.yaml"]}, [120]),
        ({"generatorOptions": {"disableNameSuffixHash": True}}, [120]),
    ],
)
def test_a_generator_with_a_hash_is_found_only_if_the_reference_has_it_too(flux, options, expected):
    assert totals_with_a_fourth_pod(generate_values(takes_values(flux), **options)) == expected


def test_two_generators_of_one_name_are_told_apart_by_their_hashes(flux):
    generate_values(takes_values(flux), configurations=["names.yaml"])
    other = {"name": "booking-values", "literals": ["values.yaml=connections: 1"]}
    deploy_folder(flux).write("extra/kustomization.yaml", {"configMapGenerator": [other]})
    assert "HelmRelease/booking" not in blind_spots(flux)
    assert rendered(flux)["Deployment/booking"]["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"] == "30"
