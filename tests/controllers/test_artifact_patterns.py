"""An ArtifactGenerator's `from` and `strategy`, as source-watcher reads them."""

import pytest

from tests.controllers.objects import THIS, kustomization, rendered, resource

pytestmark = pytest.mark.needs("kustomize", "helm")


def generated(flux, *copy):
    """Returns the ConfigMaps that the artifact deploys, with their data."""
    spec = {"sources": [THIS | {"alias": "repo"}], "artifacts": [{"name": "store", "copy": list(copy)}]}
    generator = resource("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "all", "flux-system", spec=spec)
    source = {"kind": "ExternalArtifact", "name": "store"}
    flux.write("clusters/prod/generator.yaml", generator)
    flux.write("clusters/prod/store.yaml", kustomization("store", "./", sourceRef=source))
    objects = rendered(flux).values()
    return {body["metadata"]["name"]: body["data"] for body in objects if body["metadata"].get("namespace") == "store"}


def config_map(name, **data):
    return resource("v1", "ConfigMap", name, "store", data=data)


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("store/**/*.yaml", {"one"}), ("store/**", {"top", "one", "two"}), ("store/*/b", {"two"})],
)
def test_two_stars_match_one_step_and_a_folder_is_copied_whole(flux, pattern, names):
    for path, name in (("top.yaml", "top"), ("a/one.yaml", "one"), ("a/b/two.yaml", "two")):
        flux.write(f"store/{path}", config_map(name, key="value"))
    assert set(generated(flux, {"from": f"@repo/{pattern}", "to": "@artifact/"})) == names


@pytest.mark.parametrize(
    ("pattern", "to", "is_merged"),
    [
        ("over/app/map.yaml", "app/", True),
        ("over/app/**", "app/", True),
        ("over/app", "", False),
        ("over/**", "", False),
    ],
)
def test_merge_overwrites_the_files_of_a_folder(flux, pattern, to, is_merged):
    flux.write("under/app/map.yaml", config_map("map", a="1")).write("over/app/map.yaml", config_map("map", b="2"))
    over = {"from": f"@repo/{pattern}", "to": f"@artifact/{to}", "strategy": "Merge"}
    data = generated(flux, {"from": "@repo/under/app", "to": "@artifact/"}, over)["map"]
    assert set(data) == ({"a", "b"} if is_merged else {"b"})
