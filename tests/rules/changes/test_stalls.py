"""Warnings about changes that stall a sync."""

import pytest

from tests.support.memory import resource

API = "Deployment/api"


@pytest.fixture
def shop(shop):
    return shop.permit_all().land()


def cures(shop):
    return [warning.remedy for warning in shop.check().warnings if warning.kind == "fragile"]


def kustomization(name, spec="path: a"):
    return resource(f"Kustomization/{name}", spec, apiVersion="kustomize.toolkit.fluxcd.io/v1")


@pytest.mark.parametrize(("value", "count"), [(6, 1), (True, 1), ("6", 0)])
@pytest.mark.parametrize(
    ("target", "field"),
    [("ConfigMap/flags", "data.N"), ("Kustomization/a", "spec.postBuild.substitute.N"), (API, "metadata.labels.n")],
)
def test_a_number_where_the_api_server_wants_text_gets_a_warning(shop, target, field, value, count):
    shop.add(resource("ConfigMap/flags", data={"A": "b"})).add(kustomization("a")).land()
    assert cures(shop.set(target, field, value)) == ["put the value in quotes"] * count


def test_a_number_in_a_created_resource_gets_the_warning_too(shop):
    assert cures(shop.add(resource("ConfigMap/flags", data={"N": 6}))) == ["at data.N, put the value in quotes"]


def test_a_number_inside_an_embedded_file_is_text(shop):
    assert cures(shop.add(resource("ConfigMap/flags", data={"a.yaml": "n: 6\n"}))) == []


@pytest.mark.parametrize(("side", "value", "count"), [("requests", "1500m", 1), ("limits", 0.2, 1), ("requests", 1, 0)])
def test_a_request_above_its_limit_gets_a_warning(shop, side, value, count):
    field = "spec.template.spec.containers[*].resources"
    shop.set(API, field, {"requests": {"cpu": "500m"}, "limits": {"cpu": "1"}}).land()
    assert cures(shop.set(API, f"{field}.{side}.cpu", value)) == ["keep requests.cpu at or below limits.cpu"] * count


@pytest.mark.parametrize(("name", "count"), [("base", 0), ("bsae", 1), ("${NAME}", 0)])
def test_a_dependency_on_a_missing_object_gets_a_warning(shop, name, count):
    shop.add(kustomization("base")).add(kustomization("apps", "path: b")).land()
    assert len(cures(shop.set("Kustomization/apps", "spec.dependsOn", [{"name": name}]))) == count


def test_renaming_an_object_that_another_depends_on_gets_a_warning(shop):
    shop.add(kustomization("base")).add(kustomization("apps", "path: b, dependsOn: [{name: base}]")).land()
    [warning] = shop.set("Kustomization/base", "metadata.name", "core").check().warnings
    assert warning.message.startswith("Kustomization/apps depends on Kustomization/base")
