"""A cluster that a FluxInstance syncs, and artifacts that are pushed from a subfolder."""

import pytest

from tests.controllers.objects import (
    blind_spots,
    deployment,
    kustomization,
    patch,
    rendered,
    resource,
    set_spec,
    totals,
)
from tests.controllers.operator import ARTIFACT, instance, placed, resource_set, stream, unseen
from tests.controllers.syncs import ANYTHING

pytestmark = pytest.mark.needs("kustomize")

SOURCE = {"kind": "OCIRepository", "name": "flux-system"}
INSTANCE, TILL = "clusters/edge/flux.yaml", "tills/till.yaml"
POOLS = {"limit": 100, "sum": {"resource": "Deployment/*", "env": "DB_POOL_SIZE", "times": "pods"}}
VARIABLES = patch("Kustomization", "/spec/postBuild", {"substitute": {"PODS": "2"}})


def edge(repo, root="", source=SOURCE, **policy):
    """Writes the cluster `edge` without its FluxInstance. The till takes 20 of 100 connections."""
    invariants = [{"id": "pools", "why": "The database takes a hundred.", "ceiling": POOLS}]
    repo.policy(
        environments={"edge": {"flux": f"{root}clusters/edge"}}, permit=ANYTHING, invariants=invariants, **policy
    )
    tills = kustomization("tills", "./tills", sourceRef=source, targetNamespace="tills")
    return repo.write(f"{root}clusters/edge/tills.yaml", tills).write(root + TILL, deployment("till", 2, 10))


def with_more_pods(repo, root=""):
    return totals(repo.land().replace(root + TILL, "replicas: 2", "replicas: 11").check())


def release(**spec):
    spec = {"chartRef": {"kind": "OCIRepository", "name": "flux-instance"}, **spec}
    return resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux-instance", "flux-system", spec=spec)


@pytest.mark.parametrize("root", ["", "deploy/"])
@pytest.mark.parametrize("kind", ["GitRepository", "OCIRepository", "Bucket"])
def test_the_source_that_an_instance_makes_is_this_repository(repo, kind, root):
    edge(repo, root, {"kind": kind, "name": "fleet"}).write(root + INSTANCE, instance(kind=kind, name="fleet"))
    assert with_more_pods(repo, root) == [110]


@pytest.mark.parametrize("kind", ["GitRepository", "OCIRepository", "Bucket"])
def test_without_patches_an_instance_makes_the_objects_that_kustomize_would_print(repo, kind):
    edge(repo, source={"kind": kind, "name": "flux-system"})
    unbuilt = rendered(repo.write(INSTANCE, instance(kind=kind)))
    no_change = patch("Kustomization", "/spec/prune", True)
    built = rendered(repo.write(INSTANCE, instance([no_change], kind=kind)))
    for name in (f"{kind}/flux-system", "Kustomization/flux-system"):
        assert unbuilt[name] == built[name]


def test_an_overlay_may_set_an_instances_path_and_patches(repo):
    edge(repo).write("flux/flux.yaml", instance(path="somewhere")).write(
        "flux/kustomization.yaml", {"resources": ["flux.yaml"]}
    )
    patches = [
        patch("FluxInstance", "/spec/sync/path", "clusters/edge"),
        patch("FluxInstance", "/spec/kustomize/patches/-", VARIABLES),
    ]
    repo.write(
        "clusters/edge/kustomization.yaml", {"resources": ["../../flux", "tills.yaml", "app.yaml"], "patches": patches}
    )
    repo.write("clusters/edge/app.yaml", placed(deployment("app", "${PODS}")))
    assert rendered(repo)["Deployment/app"]["spec"]["replicas"] == 2
    assert with_more_pods(repo) == [118]


def as_generated_values(repo, spec):
    generator = {"name": "flux-values", "files": ["values.yaml"], "options": {"disableNameSuffixHash": True}}
    settings = {"namespace": "flux-system", "resources": ["set.yaml"], "configMapGenerator": [generator]}
    repo.write("flux/set.yaml", resource_set(release(valuesFrom=[{"kind": "ConfigMap", "name": "flux-values"}])))
    repo.write("flux/kustomization.yaml", settings).write("flux/values.yaml", {"instance": spec})
    repo.write("clusters/edge/flux.yaml", kustomization("flux", "./flux", sourceRef=SOURCE))
    return "flux/values.yaml"


def as_inline_values(repo, spec):
    repo.write(INSTANCE, release(values={"instance": spec}))
    return INSTANCE


def as_object(repo, spec):
    repo.write(INSTANCE, instance() | {"spec": spec})
    return INSTANCE


def as_file_that_nothing_deploys(repo, spec):
    repo.write("bootstrap/flux.yaml", instance() | {"spec": spec})
    return "bootstrap/flux.yaml"


FORMS = [as_object, as_inline_values, as_generated_values, as_file_that_nothing_deploys]


@pytest.mark.parametrize("form", FORMS)
def test_an_instances_patches_alter_the_first_build(repo, form):
    for_a_controller = {"patch": stream(resource("apps/v1", "Deployment", "helm-controller"))}
    file = form(edge(repo), instance([for_a_controller, VARIABLES])["spec"])
    repo.write("clusters/edge/app.yaml", placed(deployment("app", "${PODS}", 10))).land()
    assert totals(repo.write(file, repo.read(file).replace("''2''", "''9''").replace("'2'", "'9'")).check()) == [110]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("old", "new"), [("tickets/fleet", "other/fleet"), ("latest", "mine"), ("clusters/edge", "clusters/mine")]
)
def test_a_new_url_ref_or_path_for_the_sync_blinds_the_guard(repo, form, old, new):
    file = form(edge(repo), instance()["spec"])
    result = repo.land().replace(file, old, new).check()
    assert set(result.kinds) == {"unseen"}
    assert file in {error.file for error in result.errors}


@pytest.mark.parametrize(
    "moving", [patch("Kustomization", "/spec/path", "./tills"), patch("OCIRepository", "/spec/ref/digest", "sha256:0")]
)
def test_a_patch_that_moves_the_sync_blinds_the_guard(repo, moving):
    edge(repo).write(INSTANCE, instance()).land()
    assert repo.write(INSTANCE, instance([moving])).check().kinds == ["unseen"]


def test_deleting_the_instance_blinds_the_guard_even_if_its_file_stays(repo):
    edge(repo).write(INSTANCE, instance()).land()
    result = repo.write("clusters/edge/kustomization.yaml", {"resources": ["tills.yaml"]}).check()
    assert ["uninstalls" in error.message for error in result.errors] == [True]
    assert any("uninstalls" in error.message for error in repo.delete(INSTANCE).check().errors)


def test_an_instances_other_settings_pass_with_a_permit_for_their_field(repo):
    permit = {"id": "pace", "resource": "FluxInstance/flux", "operation": "change", "field": "spec.sync.interval"}
    edge(repo).policy(permit=[permit]).write(INSTANCE, instance(interval="1m")).land()
    assert repo.write(INSTANCE, instance(interval="5m")).check().findings == []


def test_an_instance_that_nothing_deploys_cannot_hide_a_resource_silently(repo):
    edge(repo, source={"kind": "GitRepository", "name": "flux-system"}).land()
    hiding = patch("GitRepository", "/spec/ignore", "till.yaml")
    repo.write("notes/flux.yaml", instance([hiding], kind="GitRepository", ref="refs/heads/main"))
    assert "unseen" in repo.check().kinds


def test_a_second_instance_that_the_environment_does_not_start_from_is_unseen(repo):
    edge(repo).write(INSTANCE, instance()).land()
    other = instance(path="elsewhere") | {"metadata": {"name": "flux"}}
    assert "does not start from" in unseen(repo.write("tills/flux.yaml", other).check())[0][1]


def test_a_written_copy_of_the_instances_objects_is_not_applied(repo):
    copy = kustomization("flux-system", "./clusters/edge", sourceRef=SOURCE, namePrefix="old-")
    found = rendered(edge(repo).write(INSTANCE, instance()).write("clusters/edge/old.yaml", copy))
    assert [name for name in found if "old-" in name] == []
    assert "Deployment/till" in found


def test_nothing_outside_the_root_can_be_read(repo):
    edge(repo, "deploy/").write(f"deploy/{INSTANCE}", instance()).write("shared/app.yaml", deployment("app")).land()
    repo.write("deploy/tills/kustomization.yaml", {"resources": ["till.yaml", "../../shared/app.yaml"]})
    assert [(error.kind, error.file) for error in repo.check().errors] == [
        ("unreadable", "deploy/tills/kustomization.yaml")
    ]


def test_a_written_artifact_under_repository_has_a_root_too(repo):
    source = resource(
        "source.toolkit.fluxcd.io/v1", "OCIRepository", "flux-system", "flux-system", spec={"url": ARTIFACT}
    )
    syncing = kustomization("flux-system", "./clusters/edge", sourceRef=SOURCE)
    edge(repo, "deploy/", repository=ARTIFACT).write(f"deploy/{INSTANCE}", stream(source, syncing))
    assert blind_spots(repo) == {}
    assert with_more_pods(repo, "deploy/") == [110]


def test_another_clusters_instance_gives_a_git_source_no_root(repo):
    tills = kustomization("tills", "./tills", targetNamespace="tills")
    edge(repo).write(INSTANCE, instance(kind="GitRepository")).write("lab/clusters/edge/tills.yaml", tills)
    assert with_more_pods(repo.policy(environments={"lab": {"flux": "lab/clusters/edge"}})) == [110]


def test_a_new_folder_cannot_move_the_root_silently(repo):
    git = {"kind": "GitRepository", "name": "flux-system"}
    edge(repo, "deploy/", git).write(f"deploy/{INSTANCE}", instance(kind="GitRepository")).land()
    repo.write("clusters/edge/note.txt", "A decoy.").write(TILL, deployment("till", 2, 10))
    assert "unseen" in set_spec(repo, f"deploy/{TILL}", replicas=11).check().kinds


def test_a_new_sync_path_is_named_as_a_cause_when_it_moves_the_root_of_another_source(repo):
    spec = {"url": ARTIFACT, "ref": {"branch": "main"}}
    source = resource("source.toolkit.fluxcd.io/v1", "GitRepository", "fleet", "flux-system", spec=spec)
    edge(repo, source={"kind": "GitRepository", "name": "fleet"}).write("clusters/edge/source.yaml", source)
    repo.write(INSTANCE, instance(kind="GitRepository", ref="refs/heads/main")).land()
    errors = repo.replace(INSTANCE, "clusters/edge", "edge").check().errors
    [error] = [error for error in errors if error.resource == "GitRepository/fleet"]
    assert "another root folder" in error.message and "`sync.path`" in error.remedy


def test_a_release_cannot_pose_as_the_instance(repo):
    edge(repo).write(INSTANCE, instance()).land()
    posing = release(values={"instance": instance([patch("OCIRepository", "/spec/ignore", "till.yaml")])["spec"]})
    result = repo.write("clusters/edge/a.yaml", posing).write("tills/other.yaml", deployment("other", 9, 10)).check()
    assert any("another FluxInstance" in error.message for error in result.errors)


@pytest.mark.parametrize(("root", "path"), [("", "${FOLDER}"), ("deploy/", "./clusters/${CLUSTER}")])
def test_an_instances_path_may_have_a_variable(repo, root, path):
    assert with_more_pods(edge(repo, root).write(root + INSTANCE, instance(path=path)), root) == [110]
