"""A source of this repository must keep naming the revision that is judged. Any spelling of it will do."""

import json

import pytest

from tests.controllers.objects import BOOKING, SYNC, application, set_spec
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

DATA = "applications/data.yaml"


def renamed(argocd, old, new):
    argocd.policy(permit=PERMIT_ALL).replace(DATA, "Revision: main", f"Revision: {old}").land()
    return argocd.replace(DATA, f"Revision: {old}", f"Revision: {new}")


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("HEAD", "main", []),
        ("main", "HEAD", []),
        ("refs/heads/main", "''", []),
        ("main", "master", ["unseen"]),
        ("HEAD", "master", ["unseen"]),
        ("staging", "HEAD", ["unseen"]),
    ],
)
def test_head_is_the_default_branch_and_no_other(argocd, old, new, kinds):
    assert renamed(argocd, old, new).check().kinds == kinds


def test_the_remotes_head_gives_the_default_branch(argocd):
    renamed(argocd, "HEAD", "trunk")
    argocd.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    argocd.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    assert argocd.check().kinds == []
    assert argocd.replace(DATA, "trunk", "main").check().kinds == ["unseen"]


def test_without_a_remote_head_the_ci_job_gives_the_default_branch(argocd, tmp_path):
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"repository": {"default_branch": "trunk"}}))
    assert renamed(argocd, "HEAD", "trunk").check().kinds == ["unseen"]
    assert argocd.check(env={"CI_DEFAULT_BRANCH": "trunk"}).kinds == []
    assert argocd.check(env={"GITHUB_EVENT_PATH": str(event)}).kinds == []


@pytest.mark.parametrize(("revision", "kinds"), [("HEAD", []), ("master", ["unseen"])])
def test_a_new_application_may_name_the_default_branch(argocd, revision, kinds):
    argocd.policy(permit=PERMIT_ALL).land()
    argocd.write("applications/x.yaml", application("x", "charts/service", targetRevision=revision))
    assert argocd.check().kinds == kinds


@pytest.mark.parametrize(("ref", "kinds"), [({"name": "refs/heads/main"}, []), (None, ["unseen"])])
def test_without_a_ref_flux_reads_master(flux, ref, kinds):
    assert set_spec(flux.policy(permit=PERMIT_ALL).land(), SYNC, ref=ref).check().kinds == kinds


@pytest.mark.parametrize(
    ("file", "content"),
    [("clusters/prod/notes.yaml", "todo: tidy up\n"), ("clusters/prod/kustomization.yaml", "resources: [\n")],
)
def test_mending_the_first_build_names_no_other_revision(flux, file, content):
    set_spec(flux, SYNC, ref={"branch": "production"})
    set_spec(flux, BOOKING, patches=[]).policy(permit=PERMIT_ALL).write(file, content).land()
    assert flux.delete(file).check().errors == []
    assert "unseen" in set_spec(flux, SYNC, ref={"branch": "main"}).check().kinds
