"""The guard refuses a change where Argo CD's own servers refuse its result, and nowhere else."""

import json

import pytest

from tests.oracles.applications import address, application
from tests.oracles.manifests import marker
from tests.support.argocd import API, CLUSTER, NAMESPACE, PROGRAMS, Refused
from tests.support.cluster import named

pytestmark = [pytest.mark.needs(*PROGRAMS), pytest.mark.xdist_group("argocd")]

MANIFEST = json.dumps(marker("json"))
CHART = {"apiVersion": "v2", "name": "a", "version": "1.0.0"}


def depending(version):
    """Returns a chart in `app` that depends on the one in `part`, which has the version 1.0.0."""
    dependencies = [{"name": "part", "version": version, "repository": "file://../part"}]
    return {"app/Chart.yaml": CHART | {"dependencies": dependencies}, "part/Chart.yaml": CHART | {"name": "part"}}


STALE_LOCK = {"dependencies": [{"name": "part", "version": "1.0.0", "repository": "file://../part"}], "digest": "old"}
FILES = {
    "a dependency in its range": depending("^1.0.0"),
    "a dependency outside its range": depending("^2.0.0"),
    "a lock file that is behind": depending("^1.0.0") | {"app/Chart.lock": STALE_LOCK},
    "a JSON list": {"app/a.json": "[1, 2]"},
    "a JSON list of manifests": {"app/a.json": f"[{MANIFEST}]"},
    "a JSON number": {"app/a.json": "3"},
    "JSON's null": {"app/a.json": "null"},
    "an empty JSON file": {"app/a.json": ""},
    "broken JSON": {"app/a.json": "{"},
    "two JSON objects": {"app/a.json": '{"a": 1}\n{"b": 2}'},
    "YAML in a JSON file": {"app/a.json": "a: 1\n"},
    "a JSON object that is no manifest": {"app/a.json": '{"sizes": [1, 2]}'},
    "JSON with a byte order mark": {"app/a.json": f"\ufeff{MANIFEST}".encode()},
    "a skipped JSON list": {"app/a.json": '["+argocd:skip-file-rendering"]'},
    "a YAML list": {"app/a.yaml": "[1, 2]"},
    "a file outside": {"app/kustomization.yaml": {"resources": ["../b.yaml"]}, "b.yaml": marker("b")},
    "a base outside": {"app/kustomization.yaml": {"resources": ["../b"]}, "b/kustomization.yaml": {"resources": []}},
    "helmCharts": {
        "app/kustomization.yaml": {"helmCharts": [{"name": "a"}]},
        "app/charts/a/Chart.yaml": CHART,
        "app/charts/a/values.yaml": "{}",
    },
}
CALLS = [
    *("required `a` .a", "tpl .a .", "include .a .", "lookup .a .a .a .a", "getHostByName .a", "toToml ."),
    *("fromJsonArray .a", "toYaml .a", "fromYamlArray .a", "mustToJson .a", "fromJson .a", "durationRound .a"),
]


def landed(repo, body):
    source = {"from": {"files": "root.yaml"}, "kustomize_options": ""}
    repo.policy(repository=address(repo), environments={"prod": {"argocd": source}}, people=["dana"])
    return repo.write("app/first.yaml", marker("first")).write("root.yaml", body).land()


def assert_same_verdict(repo, ask_argocd):
    kinds = repo.check("--author", "dana").kinds
    repo.land()
    try:
        ask_argocd()
    except Refused as refusal:
        assert set(kinds) == {"unreadable"}, refusal
    else:
        assert kinds == []


def app_of(repo, **spec):
    name = repo.path.parent.name.lower().replace("_", "-")
    return application(name, source={"repoURL": address(repo), "path": "app", "targetRevision": "main"}, **spec)


@pytest.mark.parametrize("name", FILES)
def test_the_files_of_a_folder_are_refused_only_if_argocd_refuses_them(argo, repo, name):
    landed(repo, body := app_of(repo))
    for path, content in FILES[name].items():
        repo.write(path, content)
    assert_same_verdict(repo, lambda: argo.manifests(body))


@pytest.mark.parametrize("keys", [("name", "server"), ("server",), ()])
def test_a_destination_is_refused_only_if_argocd_refuses_it(argo, repo, keys):
    cluster = {"name": CLUSTER, "server": argo.cluster_server}
    body = app_of(repo, destination={"namespace": "target"} | {key: cluster[key] for key in keys})
    assert_same_verdict(landed(repo, app_of(repo)).write("root.yaml", body), lambda: argo.manifests(body))


@pytest.mark.parametrize("call", CALLS)
def test_a_template_function_is_refused_only_if_argocd_refuses_it(argo, repo, call):
    def applicationset(name):
        template = {"metadata": {"name": name}, "spec": app_of(repo)["spec"]}
        spec = {"goTemplate": True, "generators": [{"list": {"elements": [{"a": "a"}]}}], "template": template}
        return named("ApplicationSet", "set", API, NAMESPACE, spec=spec)

    body = applicationset(f"a{{{{ if false }}}}{{{{ {call} }}}}{{{{ end }}}}")
    assert_same_verdict(landed(repo, applicationset("a")).write("root.yaml", body), lambda: argo.generate(body))
