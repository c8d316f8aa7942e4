"""`managedNamespaceMetadata` labels a Namespace, and Argo CD never deletes that."""

import pytest

from tests.controllers.objects import URL, application, errors, rendered, resource, set_spec
from tests.support.needs import CEL_ENGINE
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

APP, MANIFEST = "applications/booking.yaml", "spaces/tickets.yaml"
ENFORCE = "pod-security.kubernetes.io/enforce"
FIELD = f'metadata.labels["{ENFORCE}"]'
POD_SECURITY = {"id": "pod-security", "resource": "Namespace/*", "field": FIELD, "why": "It admits pods."}
KEEP = {"id": "keep", "resource": ["Namespace/*", "PersistentVolumeClaim/*"], "operation": "delete", "why": "Data."}
RESTRICTED = {
    "id": "restricted",
    "require": {"resource": "Namespace/*", "field": FIELD, "bound": {"one_of": ["restricted"]}},
    "why": "Safety.",
}
REFUSED = [("pod-security", "Namespace/tickets")]


@pytest.fixture
def argocd(argocd):
    return argocd.policy(permit=PERMIT_ALL, forbid=[POD_SECURITY, KEEP], invariants=None).land()


def labelling(repo, labels, file=APP, options=("CreateNamespace=true",), **more):
    policy = {"syncOptions": list(options), "managedNamespaceMetadata": {"labels": labels, **more}}
    return set_spec(repo, file, syncPolicy=policy)


def namespace(**labels):
    body = resource("v1", "Namespace", "tickets")
    body["metadata"]["labels"] = {ENFORCE: "restricted", **labels}
    return body


def with_manifest_elsewhere(repo):
    repo.write("spaces/other.yaml", resource("v1", "ConfigMap", "other"))
    return repo.write("applications/spaces.yaml", application("spaces", "spaces")).write(MANIFEST, namespace())


def test_a_forbid_sees_a_new_label(argocd):
    [finding] = labelling(argocd, {ENFORCE: "privileged"}).check().errors
    assert (finding.rule, finding.resource, finding.file) == (*REFUSED[0], APP)


@pytest.mark.parametrize("labels", [{ENFORCE: "privileged"}, {}])
def test_a_forbid_sees_a_changed_or_removed_label(argocd, labels):
    labelling(argocd, {ENFORCE: "restricted"}).land()
    assert errors(labelling(argocd, labels).check()) == REFUSED


def test_without_the_sync_option_nothing_is_labelled(argocd):
    assert labelling(argocd, {ENFORCE: "privileged"}, options=()).check().findings == []


@pytest.mark.parametrize("is_dependency", [False, True])
def test_the_label_of_a_blind_spot_is_seen(argocd, is_dependency):
    dependency = {"name": "mail", "version": "1.0.0", "repository": "https://charts.example.com"}
    argocd.write("mail/Chart.yaml", {"apiVersion": "v2", "name": "a", "version": "1.0.0", "dependencies": [dependency]})
    remote = {} if is_dependency else {"repoURL": dependency["repository"], "chart": "mail", "targetRevision": "1.0.0"}
    argocd.write("applications/mail.yaml", application("mail", "mail", **remote)).land()
    assert errors(labelling(argocd, {ENFORCE: "privileged"}, "applications/mail.yaml").check()) == REFUSED


@pytest.mark.parametrize(
    "edit",
    [
        lambda repo: set_spec(repo, APP, syncPolicy=None),
        lambda repo: repo.delete(APP),
        lambda repo: repo.replace(APP, "name: booking", "name: sales"),
    ],
    ids=["the option goes", "the Application goes", "the Application is renamed"],
)
def test_the_namespace_is_not_deleted_when_its_labelling_ends(argocd, edit):
    labelling(argocd, {ENFORCE: "restricted"}).land()
    result = edit(argocd).check()
    assert result.errors == []
    assert [change for change in result.changes if change.resource == "Namespace/tickets"] == []


def test_a_tracked_namespace_is_deleted_with_its_resources(argocd):
    tracking = {"argocd.argoproj.io/tracking-id": "booking:/Namespace:/tickets"}
    labelling(argocd, {}, annotations=tracking).land()
    assert errors(argocd.delete(APP).check()) == [
        ("keep", "Namespace/tickets"),
        ("keep", "PersistentVolumeClaim/receipts"),
    ]


@pytest.mark.parametrize("is_second_source", [False, True])
def test_a_manifest_of_the_same_application_wins(argocd, is_second_source):
    argocd.write(MANIFEST if is_second_source else "charts/service/templates/namespace.yaml", namespace())
    if is_second_source:
        sources = [{"repoURL": URL, "path": path} for path in ("charts/service", "spaces")]
        set_spec(argocd, APP, source=None, sources=sources)
    argocd.land()
    assert labelling(argocd, {ENFORCE: "privileged"}).check().errors == []
    assert rendered(argocd)["Namespace/tickets"] == namespace()


def test_the_labels_add_to_those_of_another_applications_manifest(argocd):
    with_manifest_elsewhere(argocd).policy(invariants=[RESTRICTED]).land()
    assert labelling(argocd, {"team": "sales"}).check().findings == []
    assert errors(labelling(argocd, {ENFORCE: "privileged"}).check()) == [*REFUSED, ("restricted", "Namespace/tickets")]


def test_an_edit_to_the_manifest_of_a_labelled_namespace_is_one_change(argocd):
    labelling(with_manifest_elsewhere(argocd), {"team": "sales"}).policy(invariants=[RESTRICTED]).land()
    result = argocd.write(MANIFEST, namespace(zone="a")).check()
    assert (result.findings, [change.new for change in result.changes]) == ([], ["a"])


def test_the_labels_do_not_keep_a_namespace_whose_manifest_is_deleted(argocd):
    labelling(with_manifest_elsewhere(argocd), {ENFORCE: "restricted"}).land()
    assert ("keep", "PersistentVolumeClaim/receipts") in errors(argocd.delete(MANIFEST).check())


@pytest.mark.parametrize("is_in_manifest", [False, True])
@pytest.mark.needs(CEL_ENGINE)
def test_a_cel_expression_reads_the_labels_of_the_manifest_and_the_application(argocd, is_in_manifest):
    expression = "object.metadata.labels.team == 'sales' && object.metadata.labels.zone == 'a'"
    rule = {"id": "owned", "why": "It is paged.", "cel": {"resource": "Namespace/*", "expression": expression}}
    labelling(with_manifest_elsewhere(argocd), {"team": "sales"}).write(MANIFEST, namespace(zone="a"))
    argocd.policy(invariants=[rule]).land()
    edited = argocd.write(MANIFEST, namespace(zone="b")) if is_in_manifest else labelling(argocd, {"team": "other"})
    assert errors(edited.check()) == [("owned", "Namespace/tickets")]
