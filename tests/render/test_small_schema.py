"""Kustomize gets a small schema only where its output, and its messages, stay those of plain `kustomize build`."""

import json
import os
import shutil

import pytest

from tests.support.kustomize_runs import guards_build, plain_build

pytestmark = pytest.mark.needs("kustomize")

WIDGET = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: widget}\nspec:\n  parts:\n  - {name: NAME}\n"
SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: PORT}]}\n"
KUSTOMIZATION = "resources: [all.yaml]\npatches:\n- path: patch.yaml\n"
AS_JSON = json.dumps({"resources": ["all.yaml"], "patches": [{"path": "patch.yaml"}]})
POD_SPEC = '# {"%s": "#/definitions/io.k8s.api.core.v1.PodSpec"}'
PARTS = {"type": "array", "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"}
OWN_SCHEMA = {
    "definitions": {
        "Widget": {
            "properties": {"spec": {"properties": {"parts": PARTS | {"items": {}}}}},
            "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
        }
    }
}


@pytest.fixture
def app(repo):
    repo.write("app/all.yaml", f"{WIDGET.replace('NAME', 'old')}---\n{SERVICE.replace('PORT', '80')}")
    repo.write("app/patch.yaml", f"{WIDGET.replace('NAME', 'new')}---\n{SERVICE.replace('PORT', '443')}")
    return repo.write("app/kustomization.yaml", KUSTOMIZATION)


def built(repo, folder="app"):
    """Returns the output, which must equal that of plain kustomize, and whether the small schema was used."""
    output, has_small_schema, result = guards_build(repo, folder)
    assert (result.status, output) == (0, plain_build(repo.path / folder).stdout), result.err
    return output, has_small_schema


@pytest.mark.parametrize(
    "text",
    [
        KUSTOMIZATION,
        f"---\n# yaml-language-server: $schema=x\n\n{KUSTOMIZATION}",
        f"# A note\n--- # and another\n{KUSTOMIZATION}",
        f"---\n{KUSTOMIZATION}".replace("\n", "\r\n"),
        KUSTOMIZATION + "commonAnnotations:\n  note: |+\n    no newline ends this file",
        AS_JSON,
        f"---\n{AS_JSON}\n",
    ],
)
def test_a_kustomization_gets_the_small_schema_in_any_common_format(app, text):
    output, has_small_schema = built(app.write("app/kustomization.yaml", text.encode()))
    assert has_small_schema
    assert b"port: 80" in output and b"name: old" not in output


@pytest.mark.parametrize("text", ["\ufeff" + KUSTOMIZATION, "  resources: [all.yaml]\n", f"&all\n{KUSTOMIZATION}"])
def test_a_kustomization_that_starts_in_an_unusual_way_is_built_unchanged(app, text):
    assert not built(app.write("app/kustomization.yaml", text.encode()))[1]


@pytest.mark.parametrize("folder", ["app", "overlay"])
def test_the_repositorys_own_schema_is_kept_even_in_a_base(app, folder):
    app.write("app/own.json", json.dumps(OWN_SCHEMA)).append("app/kustomization.yaml", "OpenAPI: {path: own.json}\n")
    output, _ = built(app.write("overlay/kustomization.yaml", "resources: [../app]\n"), folder)
    assert b"name: old" in output and b"port: 80" not in output


@pytest.mark.parametrize("key", ["$ref", r"\u0024ref"])
def test_a_comment_may_refer_to_any_type_of_the_whole_schema(app, key):
    for file, name in (("app/all.yaml", "old"), ("app/patch.yaml", "new")):
        widget = WIDGET.replace("NAME", name).replace("spec:\n  parts:", f"spec: {POD_SPEC % key}\n  volumes:")
        app.write(file, widget)
    assert b"name: old" in built(app)[0]


def test_an_escaped_comment_in_an_inline_patch_may_refer_to_the_whole_schema(app):
    patch = WIDGET.replace("NAME", "new").replace("spec:\n  parts:", f"spec: {POD_SPEC % '$ref'}\n  volumes:")
    app.write("app/all.yaml", WIDGET.replace("NAME", "old").replace("parts", "volumes"))
    escaped = json.dumps(patch).replace("$", "\\x24")
    app.write("app/kustomization.yaml", f"resources: [all.yaml]\npatches:\n- patch: {escaped}\n")
    assert b"name: old" in built(app)[0]


@pytest.mark.parametrize("content", [b"curl --silent \\\n  example.com\n", b"\x89PNG\0", b'{"$ref": "#/panel"}'])
def test_a_generators_file_does_not_prevent_the_small_schema(app, content):
    app.write("app/data", content).append("app/kustomization.yaml", "configMapGenerator: [{name: a, files: [data]}]\n")
    assert built(app)[1]


def test_a_kustomization_that_is_also_data_is_not_edited(app):
    app.append("app/kustomization.yaml", "configMapGenerator: [{name: self, files: [kustomization.yaml]}]\n")
    assert b"openapi" not in built(app)[0]


def test_a_kustomization_behind_a_link_is_not_edited(app):
    app.move("app/kustomization.yaml", "app/real.yaml").link("app/kustomization.yaml", "real.yaml")
    app.append("app/real.yaml", "configMapGenerator: [{name: self, files: [real.yaml]}]\n")
    assert b"openapi" not in built(app)[0]


@pytest.mark.parametrize("text", ["{}\n", "kind: Kustomization\n", KUSTOMIZATION + "namespace: [a]\n"])
def test_a_build_fails_in_the_words_of_plain_kustomize(app, text):
    app.write("app/kustomization.yaml", text)
    _, has_small_schema, result = guards_build(app, "app")
    message = plain_build(app.path / "app").stderr.decode().strip().splitlines()[-1]
    assert not has_small_schema
    assert message.startswith("Error: ") and message in result.out + result.err


def test_a_kustomize_with_another_schema_version_does_not_get_the_small_schema(app, tmp_path, monkeypatch):
    script = tmp_path / "bin" / "kustomize"
    script.parent.mkdir()
    newer = '[ "$1" = openapi ] && echo "{title:Kubernetes,version:v1.36.0}" && exit'
    script.write_text(f'#!/bin/sh\n{newer}\nexec "{shutil.which("kustomize")}" "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")
    assert not built(app)[1]
