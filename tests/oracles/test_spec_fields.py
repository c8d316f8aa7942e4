"""Compares the tables of `spec` fields with the schemas that Flux and Argo CD publish."""

import subprocess

import pytest
import yaml

from gitops_guard.kube.argocd_fields import ARGOCD_SPECS
from gitops_guard.kube.flux_fields import FLUX_SPECS
from tests.support.argocd import PROGRAMS
from tests.support.repos import clean_env
from tests.support.schemas import unclassed_fields

# These send messages or write commits. They are neither parents nor sources.
OTHER_GROUPS = ("notification.toolkit.fluxcd.io", "image.toolkit.fluxcd.io")
# Argo CD's API description shows these Go types as if they had fields, although they hold any value.
FREE_FORM = ("runtimeRawExtension", "v1JSON", "intstrIntOrString")
# The description also shows these embedded Go structs as fields. A manifest has their own fields instead.
EMBEDDED = {"v1alpha1KustomizeResId": "gvk", "v1alpha1KustomizeSelector": "resId"}


def flux_schemas(home):
    """Returns the kind and the `spec` of each version of each of Flux's CustomResourceDefinitions."""
    command = ["flux", "install", "--export", "--components-extra=source-watcher"]
    manifests = subprocess.run(command, env=clean_env(HOME=str(home)), capture_output=True, check=True).stdout
    return [
        (manifest["spec"]["names"]["kind"], version["schema"]["openAPIV3Schema"]["properties"]["spec"])
        for manifest in yaml.load_all(manifests, yaml.CSafeLoader)
        if manifest["kind"] == "CustomResourceDefinition" and manifest["spec"]["group"] not in OTHER_GROUPS
        for version in manifest["spec"]["versions"]
    ]


def argocd_schemas(argo):
    definitions = argo.api_description()["definitions"] | {name: {} for name in FREE_FORM}
    for name, embedded in EMBEDDED.items():
        fields = definitions[name]["properties"]
        fields |= definitions[fields.pop(embedded)["$ref"].rpartition("/")[2]]["properties"]
    return definitions


@pytest.mark.needs("flux")
def test_every_field_of_flux_is_classed(tmp_path):
    schemas = flux_schemas(tmp_path)
    assert {kind for kind, _ in schemas} == set(FLUX_SPECS)
    assert [(kind, field) for kind, spec in schemas for field in unclassed_fields(FLUX_SPECS[kind], spec)] == []


@pytest.mark.needs(*PROGRAMS)
@pytest.mark.xdist_group("argocd")
@pytest.mark.parametrize("kind", ARGOCD_SPECS)
def test_every_field_of_argocd_is_classed(argo, kind):
    definitions = argocd_schemas(argo)
    spec = definitions[f"v1alpha1{kind}Spec"]
    assert spec["properties"]
    assert list(unclassed_fields(ARGOCD_SPECS[kind], spec, definitions)) == []


def test_a_new_field_is_found_at_any_depth():
    def holding(name, schema):
        return {"properties": {name: schema}}

    in_a_list = holding("patches", {"items": holding("target", holding("owner", {}))})
    below_a_scalar = holding("interval", holding("jitter", {}))
    table = FLUX_SPECS["Kustomization"]
    assert list(unclassed_fields(table, in_a_list)) == ["spec.patches.target.owner"]
    assert list(unclassed_fields(table, below_a_scalar)) == ["spec.interval.jitter"]
