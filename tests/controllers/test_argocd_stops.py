"""Builds that Argo CD refuses although the guard can render them. Only a change that causes such a stop fails."""

import json
import subprocess

import pytest

from tests.controllers.objects import PERSON, application, resource, set_spec, totals
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

APP, VENUES = "applications/booking.yaml", "applications/venues.yaml"
SERVER = "server: https://kubernetes.default.svc"
HELM, UNRESTRICTED = "--enable-helm", "--load-restrictor LoadRestrictionsNone"
SETTINGS = resource("v1", "ConfigMap", "settings")
STOPS = {
    "name and server": lambda repo: repo.replace(APP, SERVER, f"{SERVER}\n    name: in-cluster"),
    "no cluster": lambda repo: repo.replace(APP, SERVER, 'name: ""'),
    "required": lambda repo: repo.replace(VENUES, ".venue", ".venue | required `a venue`"),
    "tpl in a branch": lambda repo: repo.replace(VENUES, "gate-", "gate-{{ if false }}{{ tpl .venue . }}{{ end }}"),
    "a JSON list": lambda repo: repo.write("data/list.json", "[1, 2]"),
    "JSON with no kind": lambda repo: repo.write("data/notes.json", '{"sizes": [1, 2]}'),
}


@pytest.mark.parametrize("stop", STOPS)
def test_a_new_stop_is_unreadable(argocd, stop):
    assert STOPS[stop](argocd).check(*PERSON).kinds == ["unreadable"]


@pytest.mark.parametrize("stop", STOPS)
def test_with_a_stop_on_the_base_the_build_is_judged_as_usual(argocd, stop):
    STOPS[stop](argocd).land()
    argocd.replace(APP, '"3"', '"9"').replace(VENUES, "opera", "club").write("data/more.yaml", SETTINGS)
    result = argocd.check(*PERSON)
    assert (result.kinds, totals(result)) == (["invariant"], [116])


def test_a_stop_on_the_base_is_not_new_in_another_generator(argocd):
    STOPS["required"](argocd).land()
    generators = [{"list": {"elements": [{"venue": venue}]}} for venue in ("arena", "opera")]
    assert set_spec(argocd, VENUES, generators=generators).check(*PERSON).errors == []


def test_the_destination_of_a_blind_spot_is_checked(argocd):
    remote = application("mail", "", repoURL="https://charts.example.com", chart="mail", targetRevision="1.0.0")
    argocd.write("applications/mail.yaml", remote).land()
    argocd.replace("applications/mail.yaml", "name: in-cluster", f"name: in-cluster\n    {SERVER}")
    assert argocd.check(*PERSON).kinds == ["unreadable"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda repo: repo.replace(APP, SERVER, f'{SERVER}\n    name: ""'),
        lambda repo: repo.replace(VENUES, ".venue", "$tpl := .venue }}{{ .required | default $tpl | trimPrefix `tpl`"),
        lambda repo: repo.replace(VENUES, "gate-", "include-"),
        lambda repo: repo.write("data/settings.json", json.dumps(SETTINGS)),
        lambda repo: repo.write("data/list.json", '["+argocd:skip-file-rendering"]'),
        lambda repo: repo.write("data/list.yaml", "[1, 2]").write("data/below/list.json", "[1, 2]"),
    ],
)
def test_an_edit_that_only_looks_like_a_stop_passes(argocd, edit):
    assert edit(argocd).check(*PERSON).errors == []


LABELLER = resource("builtin", "LabelTransformer", "label", labels={"a": "b"})
CHART = {"name": "service", "releaseName": "shop"}
# Each entry has a kustomization for the folder `shop`, and the options that it needs.
KUSTOMIZATIONS = {
    "a base": ({"resources": ["../shared/base"]}, []),
    "a file below": ({"resources": ["below/own.yaml"]}, []),
    "a resource": ({"resources": ["../shared/settings.yaml"]}, [UNRESTRICTED]),
    "a link": ({"resources": ["link.yaml"]}, [UNRESTRICTED]),
    "a folder with a longer name": ({"resources": ["../shop-2/settings.yaml"]}, [UNRESTRICTED]),
    "a base that reads from above": ({"resources": ["below"]}, [UNRESTRICTED]),
    "a patch": ({"resources": ["own.yaml"], "patches": [{"path": "../shared/settings.yaml"}]}, [UNRESTRICTED]),
    "a generator": ({"configMapGenerator": [{"name": "a", "files": ["b=../shared/settings.yaml"]}]}, [UNRESTRICTED]),
    "a transformer": ({"resources": ["own.yaml"], "transformers": ["../shared/labeller.yaml"]}, [UNRESTRICTED]),
    "a chart": ({"helmCharts": [CHART]}, [HELM]),
    "a chart outside": ({"helmCharts": [CHART], "helmGlobals": {"chartHome": "../charts"}}, [HELM, UNRESTRICTED]),
    "a chart outside, with own values": (
        {"helmCharts": [CHART | {"valuesFile": "values.yaml"}], "helmGlobals": {"chartHome": "../charts"}},
        [HELM],
    ),
    "values outside": (
        {"helmCharts": [CHART | {"additionalValuesFiles": ["../values/booking.yaml"]}]},
        [HELM, UNRESTRICTED],
    ),
}


@pytest.fixture
def shop(argocd):
    for folder in ("shared", "shared/base", "shop-2"):
        argocd.write(f"{folder}/settings.yaml", SETTINGS | {"data": {"is": "shared"}})
    argocd.write("shared/base/kustomization.yaml", {"resources": ["settings.yaml"]})
    argocd.write("shared/labeller.yaml", LABELLER | {"fieldSpecs": [{"path": "metadata/labels", "create": True}]})
    argocd.write("shop/own.yaml", SETTINGS).write("shop/below/own.yaml", SETTINGS).write(
        "shop/values.yaml", "pods: 1\n"
    )
    argocd.write("shop/below/kustomization.yaml", {"resources": ["../own.yaml"]})
    argocd.link("shop/link.yaml", "../shared/settings.yaml")
    for file in ("Chart.yaml", "values.yaml", "templates/deployment.yaml"):
        argocd.write(f"shop/charts/service/{file}", argocd.read(f"charts/service/{file}"))
    argocd.write("shop/kustomization.yaml", {"resources": ["own.yaml"]})
    return argocd.write("applications/shop.yaml", application("shop", "shop")).policy(permit=PERMIT_ALL).land()


def with_options(repo, options):
    source = {"from": {"files": "root.yaml"}, "kustomize_options": options}
    return repo.policy(environments={"prod": {"argocd": source}}).land()


def needing(repo, name, folder="shop"):
    return repo.write(f"{folder}/kustomization.yaml", KUSTOMIZATIONS[name][0])


def kustomize_builds(repo, options):
    command = ["kustomize", "build", *" ".join(options).split(), "shop"]
    return subprocess.run(command, cwd=repo.path, capture_output=True).returncode == 0


@pytest.mark.parametrize("name", KUSTOMIZATIONS)
def test_a_build_stops_where_kustomize_does_with_the_same_options(shop, name):
    needed = KUSTOMIZATIONS[name][1]
    given = needed[:-1]
    needing(with_options(shop, given), name)
    assert (kustomize_builds(shop, needed), kustomize_builds(shop, given)) == (True, not needed)
    assert [needed[-1] in error.message for error in shop.check().errors] == [True] * len(needed[-1:])


def test_with_the_options_that_it_needs_a_build_passes(shop):
    assert needing(with_options(shop, f"{HELM} {UNRESTRICTED}"), "a chart outside").check().findings == []


def test_kustomize_brings_in_no_dependency_of_a_chart(shop):
    needing(with_options(shop, HELM), "a chart").land()
    shop.write("part/Chart.yaml", {"apiVersion": "v2", "name": "part", "version": "1.0.0"})
    dependency = "dependencies: [{name: part, version: 1.0.0, repository: 'file://../../../part'}]\n"
    shop.append("shop/charts/service/Chart.yaml", dependency)
    assert (kustomize_builds(shop, [HELM]), shop.check().kinds) == (False, ["unreadable"])
    shop.move("part/Chart.yaml", "shop/charts/service/charts/part/Chart.yaml")
    assert (kustomize_builds(shop, [HELM]), shop.check().kinds) == (True, [])


def test_the_options_for_plugins_do_not_make_the_guard_run_a_plugin(shop):
    plugin = resource("example.com/v1", "Maker", "maker")
    plugin["metadata"]["annotations"] = {"config.kubernetes.io/function": "exec: {path: ./maker.sh}"}
    with_options(shop, "--enable-alpha-plugins --enable-exec").write("shop/maker.yaml", plugin)
    assert shop.write("shop/kustomization.yaml", {"generators": ["maker.yaml"]}).check().kinds == ["unseen"]


@pytest.mark.parametrize(("name", "option"), [("a resource", UNRESTRICTED), ("a chart", HELM)])
def test_without_kustomize_options_the_first_build_that_needs_an_option_is_fragile(shop, name, option):
    result = needing(shop, name).check()
    assert [(found.kind, found.severity, option in found.message) for found in result.findings] == [
        ("fragile", "warning", True)
    ]


def test_a_chart_that_is_a_blind_spot_still_needs_enable_helm(shop):
    remote = {"helmCharts": [{"name": "mail", "repo": "https://charts.example.com", "version": "1.0.0"}]}
    shop.write("mail/kustomization.yaml", remote).write("applications/mail.yaml", application("mail", "mail"))
    assert [HELM in found.message for found in shop.check().warnings if found.kind == "fragile"] == [True]


def test_an_option_that_another_build_of_the_base_needs_gives_no_warning(shop):
    needing(shop, "a generator", "other").write("applications/other.yaml", application("other", "other")).land()
    assert needing(shop, "a folder with a longer name").check().findings == []
