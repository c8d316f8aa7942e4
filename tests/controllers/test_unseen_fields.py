"""A change to a field of a parent or a source is unseen, unless the guard models that field or knows it to be inert."""

import pytest
import yaml

from tests.controllers.objects import (
    BOOKING,
    PERSON,
    RELEASE,
    SYNC,
    application,
    kustomization,
    patch,
    resource,
    set_spec,
)

pytestmark = pytest.mark.needs("kustomize", "helm")

APPLICATION, VENUES = "applications/booking.yaml", "applications/venues.yaml"


def unseen(repo):
    """Returns the resource and the message of each `unseen` finding."""
    return [(found.resource, found.message) for found in repo.check(*PERSON).findings if found.kind == "unseen"]


def assert_unseen(repo, resource, field):
    [(named, message)] = unseen(repo)
    assert named == resource and field in message


@pytest.mark.parametrize(
    ("file", "keys", "parent", "field"),
    [
        (BOOKING, {"overlayFrom": {"kind": "Bucket", "name": "later"}}, "Kustomization/booking", "spec.overlayFrom"),
        (RELEASE, {"upgrade": {"remediation": {"wipe": False}}}, "HelmRelease/booking", "upgrade.remediation.wipe"),
        (RELEASE, {"dependsOn": [{"name": "booking", "adopt": True}]}, "HelmRelease/booking", "adopt"),
        (SYNC, {"mirror": "elsewhere"}, "GitRepository/flux-system", "spec.mirror"),
        (BOOKING, {"patchesStrategicMerge": [{"kind": "Job"}]}, "Kustomization/booking", "patchesStrategicMerge"),
    ],
)
def test_an_unknown_field_is_unseen_when_it_is_added_and_when_it_is_removed(flux, file, keys, parent, field):
    assert_unseen(set_spec(flux, file, **keys), parent, field)
    assert_unseen(set_spec(flux.land(), file, **dict.fromkeys(keys)), parent, field)


def test_an_unknown_field_that_the_change_leaves_alone_is_not_reported(flux):
    set_spec(flux, BOOKING, overlayFrom="later").land()
    assert unseen(set_spec(flux, BOOKING, interval="1m")) == []


def test_an_unknown_field_is_unseen_in_a_created_parent_and_in_a_deleted_one(flux):
    flux.write("apps/notes/notes.yaml", resource("v1", "ConfigMap", "notes", "tickets"))
    flux.write("clusters/prod/notes.yaml", kustomization("notes", "apps/notes", overlayFrom="later"))
    assert_unseen(flux, "Kustomization/notes", "spec.overlayFrom")
    assert_unseen(flux.land().delete("clusters/prod/notes.yaml"), "Kustomization/notes", "spec.overlayFrom")


def test_an_unknown_field_that_a_patch_sets_is_unseen(flux):
    set_spec(flux, BOOKING, patches=[patch("HelmRelease", "/spec/overlayFrom", "later")])
    assert_unseen(flux, "HelmRelease/booking", "spec.overlayFrom")


def test_the_policy_can_make_an_unknown_field_an_error(flux):
    set_spec(flux.policy(unseen="error").land(), BOOKING, overlayFrom="later")
    assert flux.check(*PERSON).kinds == ["unseen"]


def test_everyday_edits_to_flux_raise_no_alarm(flux):
    checks = [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "booking", "namespace": "tickets"}]
    set_spec(flux, BOOKING, interval="1m", retryInterval="1m", timeout="2m", wait=True, healthChecks=checks)
    set_spec(flux, SYNC, interval="5m", secretRef={"name": "deploy-key"})
    set_spec(
        flux,
        RELEASE,
        install={"createNamespace": True, "remediation": {"retries": 3}},
        upgrade={"cleanupOnFail": True, "remediation": {"strategy": "rollback"}},
        driftDetection={"mode": "enabled", "ignore": [{"paths": ["/spec/replicas"], "target": {"kind": "Job"}}]},
    )
    flux.replace(RELEASE, "connections: 12", "connections: 12\n    anyValue: {at: [any, {depth: 1}]}")
    assert unseen(flux) == []


@pytest.mark.parametrize(("key", "count"), [("value.yaml", 0), ("other", 1)])
def test_a_field_that_is_not_modelled_may_have_the_value_that_the_guard_assumes(flux, key, count):
    set_spec(flux, BOOKING, kubeConfig={"secretRef": {"name": "remote"}}).land()
    assert len(unseen(set_spec(flux, BOOKING, kubeConfig={"secretRef": {"name": "remote", "key": key}}))) == count


def test_a_kind_of_another_api_has_fields_of_its_own(flux):
    bucket = resource("s3.example.com/v1", "Bucket", "receipts", "tickets", spec={"versioning": True})
    assert unseen(flux.write("clusters/prod/bucket.yaml", bucket)) == []


def test_a_source_listed_by_hand_follows_no_parent(flux):
    flux.policy(environments={"prod": {"kustomize": "apps/notes"}})
    flux.write("apps/notes/kustomization.yaml", {"resources": ["parent.yaml"]})
    flux.write("apps/notes/parent.yaml", kustomization("other", "apps/other")).land()
    assert unseen(set_spec(flux, "apps/notes/parent.yaml", overlayFrom="later")) == []


def test_an_unknown_field_in_an_application_is_unseen(argocd):
    argocd.replace(APPLICATION, "    helm:\n", "    helm:\n      postRenderer: ./mutate\n")
    assert_unseen(argocd, "Application/booking", "spec.source.helm.postRenderer")


def test_another_kustomize_version_is_unseen(argocd):
    argocd.write("notes/kustomization.yaml", {"configMapGenerator": [{"name": "notes"}]})
    argocd.write("applications/notes.yaml", application("notes", "notes", kustomize={"version": "v3.5.4"}))
    assert_unseen(argocd, "Application/notes", "spec.source.kustomize.version")


def test_managed_fields_managers_is_unseen(argocd):
    set_spec(argocd, APPLICATION, ignoreDifferences=[{"kind": "Deployment", "managedFieldsManagers": ["keda"]}])
    assert_unseen(argocd, "Application/booking", "managedFieldsManagers")


def test_a_field_in_a_template_is_reported_once_for_all_its_applications(argocd):
    argocd.replace(VENUES, "      project: default\n", "      project: default\n      mirror: elsewhere\n")
    assert_unseen(argocd, "ApplicationSet/venues", "spec.template.spec.mirror")


def test_a_field_in_a_template_patch_shows_in_each_application(argocd):
    set_spec(argocd, VENUES, templatePatch=yaml.safe_dump({"spec": {"mirror": "elsewhere"}}))
    assert sorted(named for named, _ in unseen(argocd)) == ["Application/gate-arena", "Application/gate-opera"]


def test_an_unknown_field_in_a_nested_generator_is_unseen(argocd):
    venues = {"list": {"elements": [{"venue": "arena"}, {"venue": "opera"}]}}
    zones = {"list": {"elements": [{"zone": "a"}], "limit": 1}}
    set_spec(argocd, VENUES, generators=[{"matrix": {"generators": [venues, zones]}}])
    assert_unseen(argocd, "ApplicationSet/venues", "list.limit")


def test_everyday_edits_to_argocd_raise_no_alarm(argocd):
    policy = {"automated": {"selfHeal": True}, "retry": {"limit": 5, "backoff": {"duration": "5s"}}}
    set_spec(argocd, APPLICATION, revisionHistoryLimit=3, info=[{"name": "Team", "value": "box"}], syncPolicy=policy)
    argocd.replace(VENUES, "- venue: opera", "- {venue: opera, anyKey: {at: any depth}}")
    assert unseen(argocd) == []
