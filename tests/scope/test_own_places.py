"""If a line is shared, `scope` says who shares it, and names a place that only this workload reads.

Most tests make the edit that the page suggests, and let `check` render it.
"""

import re
from itertools import pairwise

import pytest
import yaml

from tests.scope.layouts import (
    POOLS,
    SCALE,
    SETTINGS,
    config_map,
    deployment,
    text_of_scope,
    value_of_scope,
)
from tests.support.repos import EXAMPLES

pytestmark = pytest.mark.needs("kustomize", "helm")

RELEASE = "apps/booking/release.yaml"


def with_field(body, field, value):
    """Sets a field that is written as `scope` prints it. A step in brackets is the name of a list item."""
    steps = re.findall(r"\[[^\]]+\]|[^.\[]+", field)
    holder = body
    for step, following in pairwise(steps):
        if not step.startswith("["):
            holder = holder.setdefault(step, [] if following.startswith("[") else {})
            continue
        if not any(item["name"] == step[1:-1] for item in holder):
            holder.append({"name": step[1:-1]})
        holder = next(item for item in holder if item["name"] == step[1:-1])
    holder[steps[-1]] = value
    return body


def follow(repo, place, value):
    """Makes the edit as a reader of the page would: sets a key, or adds a strategic merge patch."""
    docs = list(yaml.safe_load_all(repo.read(place["file"])))
    named = (
        doc for doc in docs if "metadata" in doc and f"{doc['kind']}/{doc['metadata']['name']}" == place["resource"]
    )
    doc = next(named, docs[0])
    if place["patch"]:
        kind, name = place["patch"]["resource"].split("/")
        patch = with_field(
            {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}, place["patch"]["field"], value
        )
        *parents, key = place["key"].split(".")
        for parent in parents:
            doc = doc.setdefault(parent, {})
        doc.setdefault(key, []).append({"target": {"kind": kind, "name": name}, "patch": yaml.safe_dump(patch)})
    else:
        with_field(doc, place["key"], value)
    repo.write(place["file"], yaml.safe_dump_all(docs, sort_keys=False))


def assert_own_place(repo, subject, name, new, *, shared, file, key, environment="prod"):
    value = value_of_scope(repo.land(), subject, name, environment)
    assert {(reader["resource"], reader["environment"]) for reader in value["shared_with"]} == shared
    place = value["own_place"]
    assert (place["file"], place["key"]) == (file, key)
    assert file in text_of_scope(repo, subject)
    follow(repo, place, new)
    result = repo.check("--agent")
    assert result.kinds == []
    deployed = [
        change for change in result.changes if (change.resource or "").startswith(("Deployment/", "ConfigMap/"))
    ]
    assert {(change.resource, change.environment, str(change.new)) for change in deployed if change.field} in (
        {(value["resource"], environment, str(new))},
        {(subject, environment, str(new))},
    )
    return place


def test_a_line_of_its_own_is_shared_with_nobody(overlays):
    value = value_of_scope(overlays, "Deployment/orders", "spec.replicas")
    assert (value["file"], value["shared_with"], value["own_place"]) == ("overlays/prod/size.yaml", [], None)


def test_a_chart_default_that_two_environments_read_is_overridden_in_a_values_file(chart):
    chart.replace("values/prod.yaml", "replicas: 3\n", "")
    for_staging = value_of_scope(chart, "Deployment/search", "spec.replicas", "staging")
    assert (for_staging["file"], for_staging["own_place"]["file"]) == (
        "charts/search/values.yaml",
        "values/staging.yaml",
    )
    shared = {("Deployment/search", "staging")}
    assert_own_place(
        chart, "Deployment/search", "spec.replicas", 2, shared=shared, file="values/prod.yaml", key="replicas"
    )


def test_a_boolean_chart_default_is_overridden_in_a_values_file(chart):
    permit = {"id": "debug", "resource": "Deployment/*", "operation": "change", "field": "**.privileged"}
    chart.replace("charts/search/templates/deployment.yaml", ".Values.debug", ".Values.privileged")
    chart.replace("charts/search/values.yaml", "debug:", "privileged:").policy(permit=[permit], forbid=None)
    name, shared = "securityContext.privileged", {("Deployment/search", "staging")}
    assert_own_place(chart, "Deployment/search", name, True, shared=shared, file="values/prod.yaml", key="privileged")


def test_a_value_that_another_workload_computes_from_is_shared(chart):
    template = chart.read("charts/search/templates/deployment.yaml").replace(
        "name: {{ .Release.Name }}\nspec", "name: w\nspec"
    )
    chart.write("charts/search/templates/w.yaml", template.replace(".Values.replicas", "mul .Values.replicas 2"))
    value = value_of_scope(chart.policy(invariants=None).land(), "Deployment/search", "spec.replicas")
    assert ([reader["resource"] for reader in value["shared_with"]], value["own_place"]) == (["Deployment/w"], None)


def test_a_subchart_default_is_overridden_under_the_name_of_the_subchart(chart):
    chart.move("charts/search", "inner").write(
        "charts/search/Chart.yaml", "{apiVersion: v2, name: all, version: 1.0.0}"
    )
    chart.move("inner", "charts/search/charts/search").policy(permit=[SCALE])
    shared = {("Deployment/search", "staging")}
    assert_own_place(
        chart, "Deployment/search", "spec.replicas", 2, shared=shared, file="values/prod.yaml", key="search.replicas"
    )


@pytest.mark.parametrize(
    ("environment", "other", "file", "key"),
    [
        ("prod", "staging", "overlays/prod/size.yaml", "spec.template.spec.containers[orders].resources.limits.memory"),
        ("staging", "prod", "overlays/staging/kustomization.yaml", "patches"),
    ],
)
def test_a_base_is_overridden_in_the_patch_of_an_overlay_or_in_a_new_one(overlays, environment, other, file, key):
    overlays.policy(permit=[{"id": "memory", "resource": "Deployment/*", "operation": "change", "field": "**.memory"}])
    name, shared = "resources.limits.memory", {("Deployment/orders", other)}
    assert_own_place(
        overlays, "Deployment/orders", name, "1Gi", shared=shared, file=file, key=key, environment=environment
    )


def test_a_generated_config_map_in_a_base_is_overridden_by_a_patch(overlays):
    shared, file = {("Deployment/orders", "staging")}, "overlays/prod/kustomization.yaml"
    assert_own_place(
        overlays, "Deployment/orders", "data.QUEUE_CONSUMERS", "9", shared=shared, file=file, key="patches"
    )


@pytest.fixture
def two_releases(repo):
    """The Flux example, where `billing` is a copy of `booking`, and reads the same variable."""
    repo.lay(EXAMPLES / "flux").replace(RELEASE, "    connections: 12\n", "")
    return repo.write("apps/booking/billing.yaml", repo.read(RELEASE).replace("name: booking", "name: billing"))


def test_a_flux_variable_is_replaced_in_the_line_that_names_it(two_releases):
    shared = {("Deployment/billing", "prod")}
    place = assert_own_place(
        two_releases, "Deployment/booking", "spec.replicas", 4, shared=shared, file=RELEASE, key="spec.values.pods"
    )
    assert place["line"] == 16


def test_a_default_of_a_chart_is_overridden_in_the_release(two_releases):
    shared, key = {("Deployment/billing", "prod")}, "spec.values.connections"
    place = assert_own_place(
        two_releases, "Deployment/booking", "DB_POOL_SIZE", 6, shared=shared, file=RELEASE, key=key
    )
    assert place["line"] is None


def test_a_release_that_two_clusters_deploy_is_patched_by_its_kustomization(repo):
    repo.lay(EXAMPLES / "flux")
    for name in ("flux-system", "booking", "sizes"):
        text = repo.read(f"clusters/prod/{name}.yaml").replace("clusters/prod", "clusters/staging")
        repo.write(f"clusters/staging/{name}.yaml", text)
    repo.policy(environments={"{cluster}": {"flux": "clusters/{cluster}"}})
    shared, file = {("Deployment/booking", "staging")}, "clusters/prod/booking.yaml"
    place = assert_own_place(
        repo, "Deployment/booking", "DB_POOL_SIZE", 6, shared=shared, file=file, key="spec.patches"
    )
    assert place["patch"] == {"resource": "HelmRelease/booking", "field": "spec.values.connections"}


OWN_VALUES = "      valueFiles:\n        - /values/booking.yaml\n"


@pytest.mark.parametrize(
    ("options", "file", "key"),
    [
        (OWN_VALUES, "values/booking.yaml", "connections"),
        ("", "applications/booking.yaml", "spec.source.helm.valuesObject.connections"),
        ("      values: 'other: 1'\n", "applications/booking.yaml", "spec.source.helm.parameters[connections].value"),
    ],
)
def test_a_chart_default_under_argo_cd_is_overridden_in_a_values_file_or_the_application(repo, options, file, key):
    repo.lay(EXAMPLES / "argocd").write("values/booking.yaml", "other: 1\n")
    repo.replace("applications/booking.yaml", OWN_VALUES, options)
    shared = {("Deployment/gate-arena", "prod"), ("Deployment/gate-opera", "prod")}
    assert_own_place(repo, "Deployment/booking", "DB_POOL_SIZE", "6", shared=shared, file=file, key=key)


def test_no_override_is_suggested_if_one_application_set_makes_both_workloads(repo):
    value = value_of_scope(repo.lay(EXAMPLES / "argocd").land(), "Deployment/gate-arena", "spec.replicas")
    assert (value["shared_with"][0]["resource"], value["own_place"]) == ("Deployment/gate-opera", None)
    assert "shared with Deployment/gate-opera in prod" in text_of_scope(repo, "Deployment/gate-arena")


@pytest.fixture
def two_readers(repo):
    for name in ("web", "worker"):
        repo.write(f"{name}.yaml", deployment(name, envFrom=[{"configMapRef": {"name": "tuning"}}]))
    return repo.write("tuning.yaml", config_map("tuning", DB_POOL_SIZE="4"))


def test_a_key_that_two_workloads_read_is_overridden_by_a_variable(two_readers):
    key, shared = "spec.template.spec.containers[main].env[DB_POOL_SIZE].value", {("Deployment/worker", None)}
    repo = two_readers.policy(permit=[SETTINGS, POOLS])
    assert_own_place(
        repo, "Deployment/web", "data.DB_POOL_SIZE", "6", shared=shared, file="web.yaml", key=key, environment=None
    )


def test_a_variable_that_no_permit_covers_is_not_offered(two_readers):
    value = value_of_scope(two_readers.policy(permit=[SETTINGS]).land(), "Deployment/web", "data.DB_POOL_SIZE", None)
    assert (value["shared_with"][0]["resource"], value["own_place"]) == ("Deployment/worker", None)


def test_a_plain_file_that_two_environments_deploy_is_shared_and_has_no_override(repo):
    environments = {name: {"files": "apps/**"} for name in ("staging", "prod")}
    repo.write("apps/web.yaml", deployment("web")).policy(permit=[SCALE], environments=environments).land()
    value = value_of_scope(repo, "Deployment/web", "spec.replicas")
    assert (value["shared_with"][0]["environment"], value["own_place"]) == ("staging", None)


def test_a_manifest_under_a_file_permit_is_shared_only_if_it_is_deployed_twice(repo, builds):
    repo.lay(EXAMPLES / "flux")
    permit = {"id": "charts", "file": "apps/**", "operation": "change", "field": "spec.values.replicas"}
    repo.append("apps/mailer/release.yaml", "  values:\n    replicas: 2\n").policy(permit=[permit]).land()
    assert not value_of_scope(repo, "HelmRelease/mailer", "spec.values.replicas")["shared_with"]
    # The line is in the only manifest of a blind spot, so no extra render is needed.
    assert len(builds) == len(set(map(repr, builds)))
    repo.write("clusters/prod/second.yaml", repo.read("clusters/prod/mailer.yaml").replace(": mailer", ": second"))
    [reader] = value_of_scope(repo.land(), "HelmRelease/mailer", "spec.values.replicas")["shared_with"]
    assert reader["resource"] == "HelmRelease/mailer"
