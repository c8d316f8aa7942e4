"""A build that kustomize renders but Flux refuses is `unreadable`, if the change causes the refusal."""

import pytest

from tests.controllers.objects import (
    BOOKING,
    ENCRYPTED,
    PERSON,
    RELEASE,
    SIZES,
    SYNC,
    deployment,
    kustomization,
    line_of,
    resource,
    set_spec,
)
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

WEB, COMPONENTS = "apps/booking/web.yaml", "clusters/prod/flux-system/gotk-components.yaml"
GATE_OFF, GATE_ON = (f"--feature-gates=StrictPostBuildSubstitutions={value}" for value in ("false", "true"))


def script(flux, text):
    return flux.write(WEB, deployment("web", args=[text]))


def problems(flux):
    return [(finding.kind, finding.message) for finding in flux.check(*PERSON).errors]


def controller(tag, *args):
    found = deployment("kustomize-controller", pool=0, image=f"ghcr.io/fluxcd/kustomize-controller:{tag}", args=[*args])
    return found | {"metadata": {"name": "kustomize-controller", "namespace": "flux-system"}}


def namespace(version):
    labels = {"app.kubernetes.io/part-of": "flux", "app.kubernetes.io/version": version}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "flux-system", "labels": labels}}


def instance(version):
    spec = {"distribution": {"version": version}}
    return resource("fluxcd.controlplane.io/v1", "FluxInstance", "flux", "flux-system", spec=spec)


@pytest.mark.parametrize("use", ["${HOME}", "${HOME^^}", "${#HOME}", "${BOOKING_PODS:=${HOME}}"])
def test_a_variable_with_no_value_is_reported_at_its_line(flux, use):
    flux.write(WEB, deployment("web", args=["$${HOME}"], command=["a"])).land()
    flux.replace(RELEASE, "12", "11").write(WEB, deployment("web", args=["$${HOME}"], command=[f"cd {use}"]))
    [finding] = flux.check(*PERSON).errors
    assert (finding.kind, finding.file, finding.line) == ("unreadable", WEB, line_of(flux, WEB, "cd "))
    assert "write $${HOME}" in flux.check(*PERSON, format="text").out


@pytest.mark.parametrize("use", ["$${HOME}", "$HOME", "${HOME:=/}", "${HOME:-}", "${BOOKING_PODS}", "${EMPTY}"])
def test_a_variable_that_flux_can_fill_in_or_leaves_alone_does_not_stop_the_build(flux, use):
    assert problems(script(flux.append(SIZES, '  EMPTY: ""\n'), f"cd {use}")) == []


def test_a_variable_does_not_stop_the_build_where_nothing_is_substituted(flux):
    opted_out = deployment("web", args=["${HOME}"])
    opted_out["metadata"]["annotations"] = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
    flux.write(WEB, opted_out).write("apps/mailer/web.yaml", deployment("other", args=["${HOME}"]))
    assert problems(flux.append(RELEASE, "# ${HOME}\n")) == []


def test_a_variable_that_a_source_outside_git_may_set_does_not_stop_the_build(flux):
    sources = [{"kind": "ConfigMap", "name": "sizes"}, {"kind": "Secret", "name": "vault"}]
    assert problems(script(set_spec(flux, BOOKING, postBuild={"substituteFrom": sources}).land(), "${HOME}")) == []


def test_removing_a_variable_that_is_still_used_names_both_places(flux):
    script(flux.append(SIZES, '  EMPTY: ""\n'), "cd /${EMPTY}").land()
    [finding] = flux.replace(SIZES, '  EMPTY: ""\n', "").check(*PERSON).errors
    assert (finding.kind, finding.file, finding.line) == ("unreadable", SIZES, line_of(flux, SIZES, "BOOKING_PODS") - 1)
    assert f"{WEB}:{line_of(flux, WEB, 'EMPTY')}" in finding.message


def test_an_unset_variable_on_the_base_blocks_nothing_but_a_new_one_does(flux):
    script(flux, "cd ${HOME}/a").land()
    assert problems(script(flux, "cd ${HOME}/b")) == []
    assert "${USER}" in problems(script(flux, "cd ${HOME}/${USER}"))[0][1]


INSTALLATIONS = {
    "an old label": (COMPONENTS, namespace("v2.8.8"), False),
    "a new label": (COMPONENTS, namespace("v2.10.0"), True),
    "an old image": (COMPONENTS, controller("v1.8.1"), False),
    "the gate off": (COMPONENTS, controller("v1.9.4", GATE_OFF), False),
    "the gate on": (COMPONENTS, controller("v1.8.1", GATE_ON), True),
    "an old instance": ("bootstrap/flux.yaml", instance("2.7.x"), False),
    "a range with an end": ("clusters/prod/flux.yaml", instance(">=2.4.0 <2.9.0"), False),
    "an instance that follows releases": ("clusters/prod/flux.yaml", instance("2.x"), True),
    "another cluster": (COMPONENTS.replace("prod", "staging"), namespace("v2.8.8"), True),
}


@pytest.mark.parametrize(("file", "content", "is_certain"), INSTALLATIONS.values(), ids=INSTALLATIONS)
def test_the_stop_is_certain_unless_git_shows_a_lenient_flux(flux, file, content, is_certain):
    assert bool(problems(script(flux.write(file, content).land(), "cd /${HOME}"))) == is_certain


def test_an_upgrade_of_flux_causes_the_stop(flux):
    script(flux.write(COMPONENTS, namespace("v2.8.8")), "cd /${HOME}").land()
    [(kind, message)] = problems(flux.write(COMPONENTS, namespace("v2.9.0")))
    assert kind == "unreadable" and WEB in message


def test_flux_builds_no_helm_charts(flux):
    charts = {"helmGlobals": {"chartHome": "../../charts"}, "helmCharts": [{"name": "service", "releaseName": "more"}]}
    flux.write("apps/booking/kustomization.yaml", {"resources": ["release.yaml", "database.yaml"], **charts})
    [(kind, message)] = problems(flux)
    assert kind == "unreadable" and "helmCharts" in message


@pytest.mark.parametrize(("file", "index", "folder"), [(BOOKING, 0, "apps/booking"), (SYNC, 1, "clusters/prod")])
def test_an_encrypted_secret_needs_decryption(flux, file, index, folder):
    secret = resource("v1", "Secret", "key", "tickets", stringData={"key": ENCRYPTED}, sops={"mac": ENCRYPTED})
    flux.write(f"{folder}/key.yaml", secret)
    assert [kind for kind, _ in problems(flux)] == ["unreadable"]
    assert problems(set_spec(flux, file, index, decryption={"provider": "sops"})) == []
    [(_, message)] = problems(set_spec(flux.land(), file, index, decryption=None))
    assert "Secret/key is encrypted" in message


def definition(scope):
    spec = {"group": "example.com", "names": {"kind": "Till"}, "scope": scope}
    return resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "tills.example.com", spec=spec)


TILL = resource("example.com/v1", "Till", "till")
IGNORED = {"name": "till", "annotations": {"kustomize.toolkit.fluxcd.io/ssa": "Ignore"}}
WITHOUT_NAMESPACE = {
    "a built-in kind": ([resource("v1", "ConfigMap", "till")], True),
    "a kind of Flux": ([resource("source.toolkit.fluxcd.io/v1", "HelmRepository", "till")], True),
    "a kind defined as namespaced": ([TILL, definition("Namespaced")], True),
    "a kind defined as cluster-scoped": ([TILL, definition("Cluster")], False),
    "a kind of unknown scope": ([TILL], False),
    "a cluster-scoped kind": ([resource("rbac.authorization.k8s.io/v1", "ClusterRole", "till")], False),
    "one that is never applied": ([resource("v1", "ConfigMap", "till") | {"metadata": IGNORED}], False),
}


@pytest.mark.parametrize(("objects", "stops"), WITHOUT_NAMESPACE.values(), ids=WITHOUT_NAMESPACE)
def test_flux_gives_no_default_namespace(flux, objects, stops):
    for number, body in enumerate(objects):
        flux.write(f"apps/till/{number}.yaml", body)
    flux.write("clusters/prod/till.yaml", kustomization("till", "./apps/till"))
    assert [kind for kind, message in problems(flux) if "has no namespace" in message] == ["unreadable"] * stops
    assert problems(set_spec(flux, "clusters/prod/till.yaml", targetNamespace="till")) == []


def test_helm_charts_are_refused_even_if_the_chart_is_not_fetched(flux):
    chart = {"name": "more", "repo": "https://charts.example.com", "version": "1.0.0"}
    flux.write("apps/booking/kustomization.yaml", {"resources": ["release.yaml"], "helmCharts": [chart]})
    assert [kind for kind, _ in problems(flux)] == ["unreadable"]


def test_under_an_older_flux_the_variable_is_only_fragile(flux):
    script(flux.write(COMPONENTS, namespace("v2.8.8")).policy(permit=PERMIT_ALL), "cd /").land()
    [finding] = script(flux, "cd ${HOME}/api").check().findings
    assert (finding.kind, finding.severity) == ("fragile", "warning")
    assert (finding.file, finding.line) == (WEB, line_of(flux, WEB, "HOME"))
