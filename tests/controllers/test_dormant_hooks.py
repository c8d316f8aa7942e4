"""Test, delete and rollback hooks never run beside the release."""

import pytest

from .objects import PERSON, RELEASE, deployment, errors, set_spec, totals
from .syncs import ANYTHING

pytestmark = pytest.mark.needs("kustomize", "helm")

TEMPLATE = "charts/service/templates/drain.yaml"
CHART_CODE = {"id": "code", "file": "charts/**", "operation": "any"}


def hook(when, key="helm.sh/hook", **container):
    return deployment("drain", 9, 20, **container) | {"metadata": {"name": "drain", "annotations": {key: when}}}


@pytest.mark.parametrize(
    ("when", "total"),
    [
        ("pre-delete", []),
        ("post-rollback, pre-rollback", []),
        ("pre-upgrade", [216]),
        ("pre-delete,pre-install", [216]),
        ("test", []),
        ("test,post-upgrade", [216]),
    ],
)
def test_dormant_hooks_count_in_no_invariant(flux, when, total):
    assert totals(flux.write(TEMPLATE, hook(when)).check(*PERSON)) == total


@pytest.mark.parametrize("body", [hook("test"), hook("PostDelete", "argocd.argoproj.io/hook")])
def test_dormant_hooks_need_no_permit_under_argocd(argocd, body):
    assert argocd.policy(permit=[CHART_CODE]).land().write(TEMPLATE, body).check().findings == []


def test_forbids_still_see_dormant_hooks(flux):
    result = (
        flux.policy(permit=[CHART_CODE]).land().write(TEMPLATE, hook("pre-delete", spec={"hostNetwork": True})).check()
    )
    assert errors(result) == [("no-host-network", "Deployment/drain")]


def test_a_kustomization_deploys_a_hook_like_any_other_resource(flux):
    assert totals(flux.write("apps/booking/drain.yaml", hook("pre-delete")).check(*PERSON)) == [216]


def test_an_annotation_from_a_post_renderer_may_come_too_late_for_helm(flux):
    set_spec(flux, RELEASE, commonMetadata={"annotations": {"helm.sh/hook": "test"}})
    assert totals(flux.replace(RELEASE, "connections: 12", "connections: 50").check(*PERSON)) == [150]


def test_a_hook_that_becomes_an_ordinary_resource_is_created(flux):
    notes = {"id": "notes", "resource": "Deployment/*", "operation": "change", "field": "metadata.annotations"}
    flux.policy(permit=[CHART_CODE, notes], invariants=None).write(TEMPLATE, hook("pre-delete")).land()
    result = flux.write(TEMPLATE, hook("pre-delete", key="note")).check()
    assert [error.message for error in result.errors] == ["creating Deployment/drain is not on the list"]


def test_forbids_see_a_test_hook_that_flux_does_not_run_yet(flux):
    flux.policy(permit=[CHART_CODE]).land().write(TEMPLATE, hook("test", spec={"hostNetwork": True}))
    assert errors(flux.check()) == [("no-host-network", "Deployment/drain")]


@pytest.mark.parametrize(("when", "found"), [("test", [("no-host-network", "Deployment/drain")]), ("pre-delete", [])])
def test_turning_tests_on_creates_their_hooks_for_forbids(flux, when, found):
    flux.policy(permit=ANYTHING).write(TEMPLATE, hook(when, spec={"hostNetwork": True})).land()
    result = set_spec(flux, RELEASE, test={"enable": True}).check()
    assert errors(result) == found
    assert all(error.file == RELEASE for error in result.errors)
