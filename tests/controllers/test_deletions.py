"""Resources that a controller deletes although the repository still has them. Forbids see each such deletion."""

import pytest
import yaml

from gitops_guard.render.archives import packed

from .objects import BOOKING, RELEASE, SYNC, application, kustomization, resource, set_spec
from .syncs import (
    ANYTHING,
    ARGOCD_CLAIM,
    CLAIM,
    DATA,
    DATABASE,
    FLUX,
    FLUX_CLAIM,
    FLUX_DATABASE,
    SYNC_OPTIONS,
    claim,
    deleted,
    fragile,
    set_metadata,
)

pytestmark = pytest.mark.needs("kustomize", "helm")

STATE, TEMPLATE = "PersistentVolumeClaim/state", "charts/service/templates/state.yaml"
KEEP = {"helm.sh/resource-policy": "keep"}
FINALIZER = ["resources-finalizer.argocd.argoproj.io"]
DEFINITION = resource(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    "clusters.postgresql.cnpg.io",
    spec={"group": "postgresql.cnpg.io", "scope": "Namespaced", "names": {"kind": "Cluster", "plural": "clusters"}},
)


@pytest.fixture
def flux(flux):
    return flux.policy(permit=ANYTHING).land()


@pytest.fixture
def argocd(argocd):
    return argocd.policy(permit=ANYTHING).land()


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("10Gi", "5Gi", [CLAIM]),
        ("10Gi", "20Gi", []),
        ("ReadWriteOnce", "ReadWriteMany", [CLAIM]),
        ("spec:\n", "spec:\n  storageClassName: fast\n", [CLAIM]),
    ],
)
def test_under_force_an_immutable_edit_deletes_the_claim(flux, old, new, lost):
    assert deleted(set_spec(flux, BOOKING, force=True).land().replace(FLUX_CLAIM, old, new).check()) == lost


def test_a_resource_with_its_own_force_label_is_deleted_despite_a_prune_mark(flux):
    set_metadata(flux, FLUX_CLAIM, labels={f"{FLUX}force": "Enabled"}, annotations={f"{FLUX}prune": "disabled"}).land()
    result = flux.replace(FLUX_CLAIM, "10Gi", "5Gi").check()
    assert (deleted(result), fragile(result)) == ([CLAIM], [])
    assert (result.errors[0].file, result.errors[0].line) == (FLUX_CLAIM, 14)


def test_without_force_the_sync_stalls_and_nothing_is_deleted(flux):
    result = flux.replace(FLUX_CLAIM, "10Gi", "5Gi").check()
    assert (deleted(result), ["the sync will stall" in text for text in fragile(result)]) == ([], [True])


def test_the_force_annotation_also_counts_in_files_that_are_judged_as_written(flux):
    set_metadata(flux.policy(environments=None), FLUX_CLAIM, annotations={f"{FLUX}force": "enabled"}).land()
    assert deleted(flux.replace(FLUX_CLAIM, "10Gi", "5Gi").check()) == [CLAIM]


@pytest.mark.parametrize(
    ("annotations", "lost"),
    [
        ({SYNC_OPTIONS: "Replace=true, Force=true"}, [CLAIM]),
        ({SYNC_OPTIONS: "Replace=true"}, []),
        ({"argocd.argoproj.io/hook": "PreSync"}, [CLAIM]),
        ({"helm.sh/hook": "post-install"}, [CLAIM]),
        ({"argocd.argoproj.io/hook": "Skip"}, []),
        ({f"{FLUX}force": "enabled"}, []),
    ],
)
def test_some_annotations_make_argocd_delete_the_claim(argocd, annotations, lost):
    assert deleted(set_metadata(argocd, ARGOCD_CLAIM, annotations=annotations).check()) == lost


def test_a_kustomization_ignores_helm_hook_annotations(flux):
    assert deleted(set_metadata(flux, FLUX_CLAIM, annotations={"helm.sh/hook": "pre-install"}).check()) == []


@pytest.mark.parametrize("hook", ["pre-upgrade", "pre-delete"])
def test_a_claim_that_becomes_a_helm_hook_is_deleted(flux, hook):
    flux.write(TEMPLATE, claim("state")).land()
    assert deleted(set_metadata(flux, TEMPLATE, annotations={"helm.sh/hook": hook}).check()) == [STATE]


def test_renaming_a_kustomization_deletes_the_resources_of_its_releases_too(flux):
    flux.write(TEMPLATE, claim("state")).land()
    result = set_metadata(flux, BOOKING, name="sales").check()
    assert deleted(result) == [DATABASE, CLAIM, STATE]
    assert {error.file for error in result.errors} == {BOOKING}
    text = flux.check(format="text").out
    assert f"{FLUX}prune: disabled" in text and "deleting HelmRelease/booking deletes" in text


@pytest.mark.parametrize("setting", [{"prune": False}, {"deletionPolicy": "Orphan"}, {"suspend": True}])
def test_a_parent_that_deletes_nothing_may_be_renamed(flux, setting):
    result = set_metadata(set_spec(flux, BOOKING, **setting).land(), BOOKING, name="sales").check()
    assert deleted(result) == []
    assert any("only a setting on the base keeps" in text for text in fragile(result))


def test_turning_prune_off_in_the_same_change_as_a_rename_is_too_late(flux):
    set_metadata(set_spec(flux, BOOKING, prune=False), BOOKING, name="sales")
    assert deleted(flux.check()) == [DATABASE, CLAIM]


def move_database(flux):
    flux.write("clusters/prod/data.yaml", kustomization("data", "./data", targetNamespace="tickets", prune=True))
    return flux.move(FLUX_DATABASE, "data/database.yaml")


@pytest.mark.parametrize(("is_marked_on_base", "lost"), [(True, []), (False, [DATABASE])])
def test_only_a_prune_mark_on_the_base_keeps_a_resource_that_is_handed_over(flux, is_marked_on_base, lost):
    set_metadata(flux, FLUX_DATABASE, annotations={f"{FLUX}prune": "disabled"})
    result = move_database(flux.land() if is_marked_on_base else flux).check()
    assert (deleted(result), len(fragile(result))) == (lost, 1 - len(lost))


def test_the_orphan_policy_does_not_apply_to_a_parent_that_is_not_deleted(flux):
    assert deleted(move_database(set_spec(flux, BOOKING, deletionPolicy="Orphan").land()).check()) == [DATABASE]


def test_a_marked_resource_that_nothing_deploys_is_still_deleted(flux):
    set_metadata(flux, FLUX_CLAIM, annotations={f"{FLUX}prune": "disabled"}).land()
    assert deleted(set_spec(flux, BOOKING, components=None).check()) == [CLAIM]


def test_a_move_inside_one_parent_deletes_nothing(flux):
    result = flux.move(FLUX_DATABASE, "apps/booking/data/postgres.yaml").check()
    assert (result.errors, fragile(result)) == ([], [])


def test_writing_down_the_first_kustomization_hands_nothing_over(flux):
    both = flux.read(SYNC)
    flux.write("clusters/prod/archive.yaml", claim("archive", namespace="tickets"))
    flux.write(SYNC, both.partition("---")[0]).land()
    assert deleted(flux.write(SYNC, both).check()) == []


def test_a_blind_spot_that_moves_to_another_parent_is_unseen(flux):
    flux.write("clusters/prod/post.yaml", kustomization("post", "./post", targetNamespace="mailer", prune=True))
    flux.write("post/settings.yaml", resource("v1", "ConfigMap", "post")).land()
    flux.move("apps/mailer/release.yaml", "post/release.yaml").write(
        "apps/mailer/a.yaml", resource("v1", "Secret", "a")
    )
    [unseen] = [warning for warning in flux.check().warnings if warning.kind == "unseen"]
    assert "would delete HelmRelease/mailer" in unseen.message


@pytest.mark.parametrize(
    ("spec", "lost"),
    [
        ({"releaseName": "other"}, [STATE]),
        ({"storageNamespace": "flux-system"}, [STATE]),
        ({"releaseName": "booking", "storageNamespace": "tickets"}, []),
    ],
)
def test_a_new_release_name_or_storage_namespace_uninstalls_the_release(flux, spec, lost):
    assert deleted(set_spec(flux.write(TEMPLATE, claim("state")).land(), RELEASE, **spec).check()) == lost


@pytest.mark.parametrize(
    ("annotations", "upgrade", "lost", "warnings"),
    [({}, {}, [STATE], 0), (KEEP, {}, [], 1), ({}, {"chartNameChangeStrategy": "InPlaceUpdate"}, [], 0)],
)
def test_a_new_chart_name_uninstalls_the_release(flux, annotations, upgrade, lost, warnings):
    set_spec(flux.write(TEMPLATE, claim("state", annotations=annotations)), RELEASE, upgrade=upgrade).land()
    result = flux.replace("charts/service/Chart.yaml", "name: service", "name: app").check()
    assert (deleted(result), len(fragile(result))) == (lost, warnings)


@pytest.mark.parametrize(("folder", "lost"), [("templates", [DATABASE]), ("crds", [])])
def test_deleting_a_definition_deletes_its_objects_unless_it_is_in_the_crds_folder(flux, folder, lost):
    file = f"charts/service/{folder}/definition.yaml"
    assert deleted(flux.write(file, DEFINITION).land().delete(file).check()) == lost


def test_a_definition_that_moves_to_another_parent_deletes_its_objects(flux):
    flux.write("clusters/prod/definition.yaml", DEFINITION).land()
    assert deleted(flux.move("clusters/prod/definition.yaml", "apps/booking/definition.yaml").check()) == [DATABASE]


def test_deleting_a_namespace_deletes_what_its_releases_deploy_to_other_namespaces(flux):
    flux.write(TEMPLATE, claim("state", namespace="archive"))
    flux.write("clusters/prod/namespace.yaml", resource("v1", "Namespace", "tickets")).land()
    assert deleted(flux.delete("clusters/prod/namespace.yaml").check()) == [DATABASE, CLAIM, STATE]


@pytest.mark.parametrize(("name", "count"), [("mailer", 1), ("empty", 0)])
def test_deleting_the_namespace_of_a_blind_spot_is_unseen(flux, name, count):
    file = "clusters/prod/namespace.yaml"
    result = flux.write(file, resource("v1", "Namespace", name)).land().delete(file).check()
    assert [warning.kind for warning in result.warnings] == ["unseen"] * count


@pytest.mark.parametrize(
    ("finalizers", "options", "lost"),
    [
        (FINALIZER, "", [DATABASE, CLAIM]),
        (FINALIZER, "Prune=false", [DATABASE, CLAIM]),
        (FINALIZER, "Delete=false", [DATABASE]),
        ([], "", []),
    ],
)
def test_a_renamed_application_deletes_by_its_finalizer(argocd, finalizers, options, lost):
    set_metadata(argocd, ARGOCD_CLAIM, annotations={SYNC_OPTIONS: options})
    set_metadata(argocd, DATA, finalizers=finalizers).land()
    assert deleted(set_metadata(argocd, DATA, name="storage").check()) == lost


@pytest.mark.parametrize(("options", "lost"), [("Delete=false", [CLAIM]), ("Prune=false", [])])
def test_a_claim_that_moves_to_another_application_is_pruned(argocd, options, lost):
    set_metadata(argocd, ARGOCD_CLAIM, annotations={SYNC_OPTIONS: options}).land()
    argocd.write(
        "applications/claims.yaml", argocd.read(DATA).replace("data", "claims").replace("metaclaims", "metadata")
    )
    assert deleted(argocd.move(ARGOCD_CLAIM, "claims/receipts.yaml").check()) == lost


@pytest.mark.parametrize(("preserves", "count"), [(False, 2), (True, 0)])
def test_a_renamed_applicationset_deletes_its_applications(argocd, preserves, count):
    venues = "applications/venues.yaml"
    argocd.write(TEMPLATE, claim("{{ .Release.Name }}"))
    set_spec(argocd, venues, syncPolicy={"preserveResourcesOnDeletion": preserves}).land()
    assert len(deleted(set_metadata(argocd, venues, name="places").check())) == count


def test_with_no_forbid_a_restricted_author_is_warned_and_an_unrestricted_author_is_not(flux):
    set_metadata(flux.policy(forbid=None).land(), BOOKING, name="sales")
    assert ["that deletes" in text for text in fragile(flux.check())] == [True]
    assert flux.check("--author", "dana").findings == []


def test_argocd_reads_force_from_the_old_or_new_resource_and_not_from_the_application(argocd):
    set_spec(argocd, DATA, syncPolicy={"syncOptions": ["Force=true", "Replace=true"]}).land()
    assert deleted(argocd.replace(ARGOCD_CLAIM, "10Gi", "20Gi").check()) == []
    set_metadata(argocd, ARGOCD_CLAIM, annotations={SYNC_OPTIONS: "Force=true"}).land()
    assert deleted(set_metadata(argocd, ARGOCD_CLAIM, annotations={}).check()) == [CLAIM]


def test_force_alone_makes_argocd_replace_what_it_cannot_edit(argocd):
    set_metadata(argocd, ARGOCD_CLAIM, annotations={SYNC_OPTIONS: "Force=true"}).land()
    assert deleted(argocd.replace(ARGOCD_CLAIM, "10Gi", "20Gi").check()) == []
    assert deleted(argocd.replace(ARGOCD_CLAIM, "20Gi", "5Gi").check()) == [CLAIM]


def test_a_definition_that_moves_to_the_crds_folder_leaves_the_release(flux):
    flux.write("charts/service/templates/definition.yaml", DEFINITION).land()
    flux.move("charts/service/templates/definition.yaml", "charts/service/crds/definition.yaml")
    assert deleted(flux.check()) == [DATABASE]


@pytest.mark.parametrize(("policy", "lost"), [("before-hook-creation", [STATE]), ("hook-failed", [])])
def test_keep_does_not_save_a_hook_that_the_next_install_runs(flux, policy, lost):
    hook = {"helm.sh/hook": "pre-install", "helm.sh/hook-delete-policy": policy}
    flux.write(TEMPLATE, claim("state", annotations=KEEP | hook)).land()
    assert deleted(set_spec(flux, RELEASE, releaseName="other").check()) == lost


def test_force_that_is_removed_in_the_same_change_may_still_apply(flux):
    set_spec(set_spec(flux, BOOKING, force=True).land(), BOOKING, force=None)
    assert deleted(flux.replace(FLUX_CLAIM, "10Gi", "5Gi").check()) == [CLAIM]


def test_a_new_name_in_a_packed_chart_uninstalls_the_release(flux):
    def pack(name):
        files = {
            "Chart.yaml": {"apiVersion": "v2", "name": name, "version": "1.0.0"},
            "templates/a.yaml": claim("state"),
        }
        archive = packed({f"{name}/{path}": yaml.safe_dump(body).encode() for path, body in files.items()})
        return flux.write("packed/chart.tgz", archive)

    # Any pattern turns off the default exclusions, which include archives.
    pack("service").write(".sourceignore", "*.md").replace(RELEASE, "charts/service", "packed/chart.tgz")
    flux.policy(invariants=None).land()
    assert deleted(pack("app").check()) == [STATE]


def test_each_deletion_points_at_the_file_that_moves_its_resource(flux):
    flux.write("apps/booking/archive.yaml", claim("archive")).land()
    errors = move_database(flux).move("apps/booking/archive.yaml", "data/archive.yaml").check().errors
    assert sorted(error.file for error in errors) == ["data/archive.yaml", "data/database.yaml"]


def test_a_second_copy_may_force_the_replacement_of_the_first(flux):
    flux.policy(environments=None, invariants=None).land()
    flux.write("copy.yaml", claim("receipts", annotations={f"{FLUX}force": "enabled"}))
    assert deleted(flux.check()) == [CLAIM]


@pytest.mark.parametrize(
    ("body", "lost"), [(resource("v1", "Namespace", "tickets"), [DATABASE, CLAIM]), (DEFINITION, [DATABASE])]
)
@pytest.mark.parametrize("folder", ["data", "abroad"])
def test_a_copy_on_another_cluster_keeps_nothing_here(argocd, body, lost, folder):
    argocd.write("applications/abroad.yaml", application("abroad", "abroad", {"name": "abroad", "namespace": "a"}))
    argocd.write("abroad/notes.yaml", resource("v1", "ConfigMap", "notes"))
    argocd.write("data/shared.yaml", body).write("abroad/shared.yaml", body).land()
    assert deleted(argocd.delete(f"{folder}/shared.yaml").check()) == (lost if folder == "data" else [])


@pytest.mark.parametrize(("name", "count"), [("vendor", 1), ("vend", 0)])
def test_a_blind_spot_may_get_its_namespace_from_its_own_files(flux, name, count):
    flux.write("clusters/prod/vendor.yaml", kustomization("vendor", "./vendor"))
    flux.write("vendor/kustomization.yaml", {"namespace": "vendor", "resources": ["https://127.0.0.1:1/all.yaml"]})
    file = "clusters/prod/namespace.yaml"
    result = flux.write(file, resource("v1", "Namespace", name)).land().delete(file).check()
    assert [warning.kind for warning in result.warnings] == ["unseen"] * count


def test_a_renamed_application_without_a_finalizer_is_told_what_keeps_its_resources(argocd):
    [warning] = fragile(set_metadata(argocd, DATA, name="storage").check())
    assert "only the lack of a finalizer keeps" in warning


def test_the_cure_for_a_chain_of_deletions_names_its_first_resource(flux):
    flux.write("clusters/prod/definition.yaml", DEFINITION).land().delete("clusters/prod/definition.yaml")
    flux.write("clusters/prod/kinds.yaml", kustomization("kinds", "./kinds")).write("kinds/cluster.yaml", DEFINITION)
    [error] = flux.check().errors
    assert error.resource == DATABASE
    assert "prune: disabled to CustomResourceDefinition/clusters.postgresql.cnpg.io" in error.remedy
