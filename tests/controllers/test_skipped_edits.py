"""Edits that are written but do not reach the cluster. Such an edit gets a warning, and frees no capacity."""

import pytest

from .objects import BOOKING, PERSON, RELEASE, SIZES, SYNC, THIS, deployment, kustomization, resource, set_spec, totals
from .syncs import ANYTHING, ARGOCD_DATABASE, DATA, FLUX, FLUX_DATABASE, fragile, set_metadata

pytestmark = pytest.mark.needs("kustomize", "helm")

CHART, CHART_VALUES = "charts/service/Chart.yaml", "charts/service/values.yaml"
APPLICATION, VENUES = "applications/booking.yaml", "applications/venues.yaml"
STAGED_VALUES, STAGED_RELEASE = "charts/worker/values.yaml", "clusters/staging/worker.yaml"
LIMIT = "/spec/postgresql/parameters/max_connections"
RESPECT = {"syncOptions": ["RespectIgnoreDifferences=true"]}


def raise_limit_and_use_it(flux):
    return flux.land().replace(FLUX_DATABASE, "120", "400").replace(SIZES, '"3"', '"10"').check(*PERSON)


@pytest.mark.parametrize(
    ("mark", "total"),
    [
        ({f"{FLUX}ssa": "IfNotPresent"}, [120]),
        ({f"{FLUX}ssa": "Ignore"}, [120]),
        ({f"{FLUX}reconcile": "disabled"}, [120]),
        ({f"{FLUX}ssa": "Merge"}, []),
        ({"argocd.argoproj.io/hook": "Skip"}, []),
    ],
)
def test_a_limit_that_flux_skips_makes_no_room(flux, mark, total):
    assert totals(raise_limit_and_use_it(set_metadata(flux, FLUX_DATABASE, annotations=mark))) == total


@pytest.mark.parametrize(
    ("rule", "total"),
    [
        ({"paths": [LIMIT]}, [120]),
        ({"paths": ["/spec/postgresql"], "target": {"kind": "Clus.*", "labelSelector": "!tier"}}, [120]),
        ({"paths": [LIMIT], "target": {"kind": "Deployment"}}, []),
        ({"paths": ["/spec/instances"]}, []),
    ],
)
def test_a_limit_that_the_kustomization_ignores_makes_no_room(flux, rule, total):
    assert totals(raise_limit_and_use_it(set_spec(flux, BOOKING, ignore=[rule]))) == total


def test_the_finding_says_why_and_points_at_the_edit_that_arrives(flux):
    set_metadata(flux, FLUX_DATABASE, annotations={f"{FLUX}ssa": "IfNotPresent"})
    [error] = raise_limit_and_use_it(flux).errors
    assert (error.file, error.line) == (SIZES, 7)
    assert "without the edits that will not reach the cluster" in flux.check(*PERSON, format="text").out


def test_a_skipped_edit_must_also_meet_the_invariants_and_is_reported_once(flux):
    set_spec(flux, BOOKING, suspend=True).land()
    assert totals(flux.replace(SIZES, '"3"', '"10"').check(*PERSON)) == [120]


def test_a_skip_annotation_also_counts_in_files_that_are_judged_as_written(flux):
    flux.policy(environments=None, ignore=["charts/**"]).write("apps/web.yaml", deployment("web", 3, 10))
    set_metadata(flux, FLUX_DATABASE, annotations={f"{FLUX}ssa": "IfNotPresent"}).land()
    flux.replace(FLUX_DATABASE, "120", "400").write("apps/web.yaml", deployment("web", 11, 10))
    assert totals(flux.check(*PERSON)) == [110]


def test_adding_the_skip_annotation_gets_no_warning(flux):
    set_metadata(flux.policy(permit=ANYTHING).land(), FLUX_DATABASE, annotations={f"{FLUX}ssa": "IfNotPresent"})
    assert flux.check().findings == []


@pytest.fixture
def workers(flux):
    """Adds another Kustomization, whose 5 pods use 50 connections."""
    flux.write("clusters/prod/workers.yaml", kustomization("workers", "./workers", targetNamespace="tickets"))
    return flux.write("workers/worker.yaml", deployment("worker", 5, 10)).write("workers/idle.yaml", deployment("i", 0))


def test_a_deletion_below_a_suspended_parent_makes_no_room(workers):
    set_spec(workers, "clusters/prod/workers.yaml", suspend=True).land()
    assert totals(workers.delete("workers/worker.yaml").replace(SIZES, '"3"', '"6"').check(*PERSON)) == [122]


def test_deleting_a_resource_that_flux_does_not_reconcile_makes_no_room(workers):
    set_metadata(workers, "workers/worker.yaml", annotations={f"{FLUX}reconcile": "disabled"}).land()
    assert totals(workers.delete("workers/worker.yaml").replace(SIZES, '"3"', '"6"').check(*PERSON)) == [122]


def test_one_of_two_suspended_parents_may_be_resumed_first(workers):
    set_spec(set_spec(workers, "clusters/prod/workers.yaml", suspend=True), BOOKING, suspend=True).land()
    assert totals(workers.delete("workers/worker.yaml").replace(SIZES, '"3"', '"6"').check(*PERSON)) == [122]


def test_a_skipped_edit_to_a_parent_does_not_reach_its_resources(workers):
    set_metadata(workers, RELEASE, annotations={f"{FLUX}ssa": "IfNotPresent"}).land()
    workers.replace(RELEASE, "connections: 12", "connections: 2").write(
        "workers/worker.yaml", deployment("worker", 9, 10)
    )
    assert totals(workers.check(*PERSON)) == [126]


@pytest.fixture
def by_version(flux):
    """Flux packs this chart only for a new version. The chart's values.yaml sets the size of the pool."""
    flux.replace(RELEASE, "      reconcileStrategy: Revision\n", "").replace(RELEASE, "    connections: 12\n", "")
    return flux.replace(CHART_VALUES, "connections: 4", "connections: 12").policy(permit=ANYTHING).land()


def test_a_chart_edit_waits_for_a_new_version(by_version):
    by_version.replace(CHART_VALUES, "connections: 12", "connections: 2").replace(SIZES, '"3"', '"10"')
    result = by_version.check()
    assert (totals(result), ["version changes" in text for text in fragile(result)]) == ([120], [True])
    assert by_version.replace(CHART, "1.0.0", "1.0.1").check().findings == []


def test_values_need_no_new_version(by_version):
    assert by_version.replace(SIZES, '"3"', '"4"').check().findings == []


@pytest.mark.parametrize(("preserves", "total"), [(True, [120]), (False, [])])
def test_preserved_values_stay_when_they_are_taken_out(flux, preserves, total):
    set_spec(flux.policy(permit=ANYTHING), RELEASE, upgrade={"preserveValues": preserves}).land()
    result = flux.replace(RELEASE, "    connections: 12\n", "").replace(SIZES, '"3"', '"10"').check()
    assert (totals(result), len(fragile(result))) == (total, len(total))


@pytest.mark.parametrize(
    ("ref", "count"),
    [({"tag": "stable"}, 1), ({"commit": "a1" * 20}, 1), ({"semver": "1.x"}, 1), ({"name": "refs/heads/main"}, 0)],
)
def test_a_pinned_source_warns_once(workers, ref, count):
    set_spec(workers, SYNC, ref=ref).land()
    workers.replace(SIZES, '"3"', '"4"').write("workers/worker.yaml", deployment("worker", 4, 10))
    assert ["is pinned to" in text for text in fragile(workers.check())] == [True] * count


@pytest.mark.parametrize(("revision", "total"), [("v1.2.0", [128]), ("1.*", [128]), ("3f9c2ab", [128]), ("prod", [])])
def test_a_limit_below_a_pinned_application_makes_no_room(argocd, revision, total):
    argocd.replace(DATA, "main", revision).land()
    argocd.replace(ARGOCD_DATABASE, '"120"', '"400"').replace(APPLICATION, '"3"', '"10"')
    assert totals(argocd.check(*PERSON)) == total


def test_the_parameters_of_a_pinned_application_do_arrive(argocd):
    assert (
        argocd.replace(APPLICATION, "main", "v1.2.0").land().replace(APPLICATION, '"3"', '"4"').check().findings == []
    )


@pytest.mark.parametrize(
    ("rule", "policy", "count"),
    [
        ({"jsonPointers": ["/spec/replicas"]}, RESPECT, 1),
        ({"jsonPointers": ["/spec/replicas"]}, {}, 0),
        ({"jsonPointers": ["/spec/replicas"], "name": "other"}, RESPECT, 0),
        ({"jqPathExpressions": [".spec.replicas"], "group": "*", "kind": "*"}, RESPECT, 1),
        ({"jqPathExpressions": ['.spec.template.spec.containers[]? | select(.name == "service") | .env']}, RESPECT, 1),
        ({"jqPathExpressions": ['.spec.template.spec.containers[] | select(.name == "proxy")']}, RESPECT, 0),
        ({"jsonPointers": ["/spec/template/spec/containers/0/env"]}, RESPECT, 1),
    ],
)
def test_an_edit_to_a_difference_that_argocd_ignores_is_fragile(argocd, rule, policy, count):
    rules = [{"group": "apps", "kind": "Deployment"} | rule]
    set_spec(argocd, APPLICATION, ignoreDifferences=rules, syncPolicy=policy).land()
    result = argocd.replace(APPLICATION, "'3'", "'4'").replace("values/booking.yaml", "12", "13").check()
    assert len(fragile(result)) == count


@pytest.mark.parametrize(
    "setting",
    [
        {"ignoreApplicationDifferences": [{"jsonPointers": ["/spec/source/helm"]}]},
        {"syncPolicy": {"applicationsSync": "create-only"}},
    ],
)
def test_an_edit_to_an_application_that_its_set_does_not_update_makes_no_room(argocd, setting):
    argocd.append(VENUES, "        helm: {valuesObject: {connections: 30}}\n")
    set_spec(argocd.policy(permit=ANYTHING), VENUES, **setting).land()
    result = argocd.replace(VENUES, "connections: 30", "connections: 2").replace(APPLICATION, '"3"', '"5"').check()
    assert (totals(result), len(fragile(result))) == ([120], 2)


@pytest.mark.parametrize(("value", "count"), [("True", 1), ("1", 1), ("false", 0)])
def test_skip_reconcile_takes_any_of_gos_true_values(argocd, value, count):
    set_metadata(argocd, APPLICATION, annotations={"argocd.argoproj.io/skip-reconcile": value}).land()
    assert len(fragile(argocd.replace("values/booking.yaml", "12", "13").check())) == count


def is_promoted(workers):
    bound = {"promoted_from": {"environment": "staging"}}
    permit = {"id": "p", "environment": "prod", "resource": "Deployment/*", "operation": "image", "bound": bound}
    environments = {"prod": {"flux": "clusters/prod"}, "staging": {"flux": "clusters/staging"}}
    workers.policy(environments=environments, permit=[permit]).land()
    kinds = [error.kind for error in workers.replace("workers/worker.yaml", "app:1", "app:2").check().errors]
    assert kinds in ([], ["out-of-bounds"])
    return not kinds


@pytest.mark.parametrize(
    ("spec", "annotations", "expected"),
    [
        ({}, {}, True),
        ({"suspend": True}, {}, False),
        ({}, {f"{FLUX}ssa": "IfNotPresent"}, False),
        ({"ignore": [{"paths": ["/spec/template"]}]}, {}, False),
        ({"ignore": [{"paths": ["/spec/replicas"]}]}, {}, True),
    ],
)
def test_a_value_that_may_never_have_arrived_is_not_promoted(workers, spec, annotations, expected):
    workers.write("clusters/staging/workers.yaml", kustomization("workers", "./staged", targetNamespace="a", **spec))
    workers.write("staged/worker.yaml", deployment("worker", image="app:2"))
    set_metadata(workers, "staged/worker.yaml", annotations=annotations)
    assert is_promoted(workers) == expected


def test_a_suspended_source_holds_back_all_that_lies_below_it(flux):
    set_spec(flux, SYNC, suspend=True).land()
    [warning] = fragile(flux.replace(SIZES, '"3"', '"4"').check())
    assert warning.startswith("GitRepository/flux-system is suspended")


def test_a_value_is_not_promoted_from_below_a_parent_that_flux_does_not_update(workers):
    workers.write("clusters/staging/workers.yaml", kustomization("workers", "./staged", targetNamespace="a"))
    set_metadata(workers, "clusters/staging/workers.yaml", annotations={f"{FLUX}ssa": "IfNotPresent"})
    assert not is_promoted(workers.write("staged/worker.yaml", deployment("worker", image="app:2")))


def venues_from(folder, revision):
    files = [{"path": f"{folder}/*.yaml"}]
    return {"git": {"repoURL": "https://git.example.com/tickets/fleet", "revision": revision, "files": files}}


@pytest.mark.parametrize(
    ("generator", "total"),
    [
        (venues_from("venues", "main"), []),
        (venues_from("venues", "v1.2.0"), [104]),
        ({"matrix": {"generators": [{"list": {"elements": [{"a": "b"}]}}, venues_from("venues", "v1.2.0")]}}, [104]),
        ({"matrix": {"generators": [venues_from("venues", "v1.2.0"), venues_from("values", "main")]}}, [104]),
    ],
)
def test_a_file_that_a_pinned_generator_still_finds_makes_no_room(argocd, generator, total):
    argocd.write("venues/arena.yaml", {"venue": "arena"}).write("venues/opera.yaml", {"venue": "opera"})
    set_spec(argocd, VENUES, generators=[generator]).land()
    argocd.delete("venues/opera.yaml").replace(APPLICATION, '"3"', '"8"')
    assert totals(argocd.check(*PERSON)) == total
    assert sum("is pinned to v1.2.0" in text for text in fragile(argocd.check())) == len(total)


@pytest.fixture
def staged(workers):
    """Staging has the worker from a chart that is packed for each version, and whose default image is app:1."""
    chart = {"spec": {"chart": "charts/worker", "sourceRef": THIS}}
    release = resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "worker", "flux-system", spec={"chart": chart})
    workers.write("charts/worker/Chart.yaml", {"apiVersion": "v2", "name": "worker", "version": "1.0.0"})
    workers.write("charts/worker/templates/worker.yaml", deployment("worker", image="{{ .Values.image }}"))
    return workers.write(STAGED_VALUES, {"image": "app:1"}).write(STAGED_RELEASE, release).land()


@pytest.mark.parametrize(("version", "expected"), [("1.0.0", False), ("1.0.1", True)])
def test_a_value_of_a_chart_is_promoted_once_the_chart_has_a_new_version(staged, version, expected):
    staged.write(STAGED_VALUES, {"image": "app:2"}).land().replace("charts/worker/Chart.yaml", "1.0.0", version)
    assert is_promoted(staged) == expected


def test_a_value_of_the_release_is_promoted_even_if_its_chart_has_unreleased_edits(staged):
    staged.write(STAGED_VALUES, {"image": "app:3"})
    assert is_promoted(set_spec(staged, STAGED_RELEASE, values={"image": "app:2"}))


@pytest.mark.parametrize(("default", "values", "expected"), [("app:2", {}, False), ("app:1", {"image": "app:2"}, True)])
def test_under_preserved_values_a_default_is_not_promoted(staged, default, values, expected):
    staged.write(STAGED_VALUES, {"image": default}).replace("charts/worker/Chart.yaml", "1.0.0", "1.0.1")
    assert is_promoted(set_spec(staged, STAGED_RELEASE, values=values, upgrade={"preserveValues": True})) == expected
