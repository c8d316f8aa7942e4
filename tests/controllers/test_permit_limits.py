"""A permit's limits also apply to the effects of the changes that it allows."""

import pytest

from tests.controllers.objects import (
    BOOKING,
    RELEASE,
    SIZES,
    deployment,
    errors,
    kustomization,
    patch,
    resource,
    set_spec,
)
from tests.support.advice import with_suggested_rules

pytestmark = pytest.mark.needs("kustomize", "helm")

DATABASE = "apps/booking/database.yaml"
FEWER_INSTANCES = patch("Cluster", "/spec/instances", 1)
SCALE = {"id": "scale", "resource": "Deployment/*", "operation": "scale", "bound": {"min": 1, "max": 12}}
SETTINGS = {"id": "settings", "resource": "ConfigMap/*", "operation": "change"}
NEW_FILES = {"id": "new", "file": "apps/**", "operation": "create"}


def permitting(repo, *permits):
    return repo.policy(permit=list(permits), forbid=None, invariants=None).land()


def permit_to_change(**selector):
    return {"id": "most", "operation": "change", **selector}


@pytest.mark.parametrize(
    ("selector", "reason"),
    [
        ({"resource": ["*/*", "!Cluster/*"]}, "leaves out Cluster/tickets"),
        ({"resource": "!cluster.postgresql.cnpg.io/tick*"}, "leaves out Cluster/tickets"),
        ({"namespace": "!tickets"}, "outside that rule's `namespace`"),
        ({"file": ["**", f"!{DATABASE}"]}, f"leaves out {DATABASE}, where Cluster/tickets is written"),
        ({"file": "!apps/booking/"}, f"leaves out {DATABASE}"),
    ],
)
def test_a_resource_that_a_permit_excludes_is_not_allowed_as_an_effect(flux, selector, reason):
    result = set_spec(permitting(flux, permit_to_change(**selector)), BOOKING, patches=[FEWER_INSTANCES]).check()
    assert errors(result) == [("unlisted", "Cluster/tickets")]
    assert reason in result.errors[0].detail["reason"]
    assert with_suggested_rules(flux, result).kinds == []


@pytest.mark.parametrize(
    "selector",
    [
        {"resource": ["*/*", "!Cluster/other"]},
        {"file": ["**", f"!{RELEASE}", "!components/**"]},
    ],
)
def test_an_effect_on_a_resource_that_is_not_excluded_is_allowed(flux, selector):
    assert (
        set_spec(permitting(flux, permit_to_change(**selector)), BOOKING, patches=[FEWER_INSTANCES]).check().kinds == []
    )


def test_an_excluded_resource_is_found_two_levels_down(flux):
    permitting(flux, permit_to_change(resource="!Deployment/*")).replace(SIZES, '"3"', '"4"')
    assert errors(flux.check()) == [("unlisted", "Deployment/booking")]


def test_a_resource_does_not_belong_to_a_charts_template(flux):
    assert (
        permitting(flux, permit_to_change(file=["**", "!charts/**"])).replace(SIZES, '"3"', '"4"').check().kinds == []
    )


def test_a_resource_that_a_permit_excludes_is_not_allowed_as_a_cause(flux):
    result = permitting(flux, permit_to_change(resource="!ConfigMap/sizes")).replace(SIZES, '"3"', '"4"').check()
    assert errors(result) == [("unlisted", "ConfigMap/sizes")]
    assert "as by most, but only by rules that leave out ConfigMap/sizes" in result.errors[0].detail["reason"]
    assert with_suggested_rules(flux, result).kinds == []


@pytest.mark.parametrize(
    "permits", [[permit_to_change(resource="!ConfigMap/sizes"), SCALE], [SCALE | {"namespace": "!flux-system"}]]
)
def test_a_cause_is_still_allowed_by_a_permit_that_does_not_leave_it_out(flux, permits):
    assert permitting(flux, *permits).replace(SIZES, '"3"', '"4"').check().kinds == []


@pytest.mark.parametrize(("operation", "kinds"), [("create", ["unlisted"]), (["create", "delete"], [])])
def test_a_permit_to_create_allows_no_deletion(flux, operation, kinds):
    permitting(flux, NEW_FILES | {"operation": operation})
    flux.write("apps/booking/kustomization.yaml", {"resources": ["release.yaml"]})
    assert flux.check().kinds == kinds


def test_the_suggested_rule_covers_a_new_file_that_also_alters_a_resource(flux):
    permitting(flux, SCALE)
    listing = {"resources": ["release.yaml", "database.yaml", "extra.yaml"], "patches": [FEWER_INSTANCES]}
    flux.write("apps/booking/kustomization.yaml", listing)
    flux.write("apps/booking/extra.yaml", resource("v1", "Service", "extra"))
    assert with_suggested_rules(flux, flux.check()).kinds == []


def test_a_permit_to_create_allows_all_that_a_new_parent_creates(flux):
    permitting(flux, NEW_FILES, SCALE).write("apps/booking/second.yaml", second_release(flux, pods=12))
    assert flux.check().kinds == []


def second_release(repo, pods):
    return repo.read(RELEASE).replace("name: booking", "name: second").replace("${BOOKING_PODS}", str(pods))


@pytest.mark.parametrize("permit", [NEW_FILES, {"id": "new", "resource": "HelmRelease/*", "operation": "create"}])
def test_the_resources_of_a_new_parent_must_meet_the_bounds(flux, permit):
    result = permitting(flux, permit, SCALE).write("apps/booking/second.yaml", second_release(flux, pods=50)).check()
    assert (result.kinds, errors(result)) == (["out-of-bounds"], [("scale", "Deployment/second")])
    repair = result.json["repair"]
    assert (repair["passes"], [edit["value"] for edit in repair["edits"]]) == (True, [12])


def test_the_suggested_rule_for_a_new_parent_covers_a_value_that_is_out_of_bounds(flux):
    result = permitting(flux, SCALE).write("apps/booking/second.yaml", second_release(flux, pods=50)).check()
    assert result.kinds == ["unlisted"]
    assert with_suggested_rules(flux, result).kinds == []


def test_the_suggested_rule_for_a_parent_covers_its_effects_in_another_namespace(flux):
    permitting(flux, SCALE).write("apps/extra/web.yaml", deployment("web"))
    flux.land().write("clusters/prod/extra.yaml", kustomization("extra", "./apps/extra", targetNamespace="extra"))
    assert with_suggested_rules(flux, flux.check()).kinds == []


@pytest.mark.parametrize("cause", [SETTINGS, {"id": "values", "resource": "HelmRelease/*", "operation": "change"}])
def test_a_permit_with_no_bound_does_not_overrule_the_bound_of_its_effect(flux, cause):
    result = permitting(flux, cause, SCALE).replace(SIZES, '"3"', '"50"').check()
    assert (result.kinds, errors(result)) == (["out-of-bounds"], [("scale", "Deployment/booking")])
    assert "1 to 12 passes" in result.errors[0].remedy
    assert [edit["value"] for edit in result.json["repair"]["edits"]] == ["12"]
    assert "does not overrule the bound" in result.errors[0].detail["reason"]


def test_a_permit_with_no_bound_does_not_overrule_the_approvers_of_its_effect(flux):
    permitting(flux, SETTINGS, SCALE | {"approvers": "kim"}).replace(SIZES, '"3"', '"4"')
    assert flux.check().kinds == ["needs-approval"]
    assert flux.check("--approved-by", "kim").kinds == []


@pytest.mark.parametrize(
    "permits",
    [
        [SETTINGS | {"bound": {"max": 60}}, SCALE],
        [{"id": "sizes", "file": SIZES, "operation": "change"}, SCALE],
        [SETTINGS, SCALE | {"author": "somebody-else"}],
        [SETTINGS, SCALE, SCALE | {"id": "wide", "bound": {"max": 60}}],
    ],
    ids=["with a bound", "by file", "the bound is another author's", "another rule allows the effect"],
)
def test_other_permits_for_a_cause_allow_its_effect_despite_a_bound(flux, permits):
    assert permitting(flux, *permits).replace(SIZES, '"3"', '"50"').check().kinds == []


def test_the_suggested_rule_for_a_parent_covers_an_effect_that_needs_an_approval(flux):
    permitting(flux, {"id": "removals", "resource": "Cluster/*", "operation": "delete", "approvers": "kim"})
    result = flux.delete(BOOKING).check()
    assert result.kinds == ["unlisted"]
    assert with_suggested_rules(flux, result).kinds == []


# Created parents

VENUES = "applications/venues.yaml"
ELEMENTS = {"id": "venues", "resource": "ApplicationSet/*", "operation": "change", "field": "spec.generators"}
FLEET = "https://git.example.com/tickets/fleet"
GATES = {"project": "gates", "url": FLEET}


def with_venues(repo, **elements):
    generator = {"list": {"elements": [{"venue": venue, **more} for venue, more in elements.items()]}}
    return set_spec(repo, VENUES, generators=[generator])


@pytest.fixture
def venues(argocd):
    """Each element chooses its project and its repository."""
    argocd.replace(VENUES, "project: default", 'project: "{{ .project }}"').replace(VENUES, FLEET, '"{{ .url }}"')
    return with_venues(argocd, arena=GATES)


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ({"project": "default"}, 'it has the project "default", unlike the parents that ApplicationSet/venues'),
        ({"url": "https://git.example.com/other"}, 'it has the repository "https://git.example.com/other"'),
    ],
)
def test_an_element_may_not_bring_a_new_project_or_repository(venues, choice, reason):
    result = with_venues(permitting(venues, ELEMENTS), arena=GATES, club=GATES | choice).check()
    assert errors(result) == [("unlisted", "Application/gate-club")]
    assert reason in result.errors[0].detail["reason"]
    assert with_suggested_rules(venues, result).kinds == []


def test_an_element_may_use_what_the_others_use_in_any_spelling(venues):
    club = GATES | {"url": "git@git.example.com:tickets/fleet.git"}
    assert with_venues(permitting(venues, ELEMENTS), arena=GATES, club=club).check().kinds == []


def test_the_first_element_may_use_what_the_template_spells_out(argocd):
    assert with_venues(permitting(with_venues(argocd), ELEMENTS), arena={}).check().kinds == []


@pytest.mark.parametrize(("project", "kinds"), [("clubs", []), ("admin", ["out-of-bounds"])])
def test_a_project_may_have_its_own_permit(venues, project, kinds):
    own = {"id": "projects", "resource": "Application/*", "operation": "change", "field": "spec.project"}
    permitting(venues, ELEMENTS, own | {"bound": {"one_of": ["gates", "clubs"]}})
    assert with_venues(venues, arena=GATES, club=GATES | {"project": project}).check().kinds == kinds


TENANT = """
{{- range $name, $tenant := .Values.tenants }}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: {{ $name }}}
spec: {url: {{ $tenant.url }}, ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: {{ $name }}}
spec:
  path: ./tenant
  targetNamespace: {{ $name }}
  sourceRef: {kind: GitRepository, name: {{ $name }}}
  {{- with $tenant.account }}
  serviceAccountName: {{ . }}
  {{- end }}
{{- end }}
"""
USUAL_TENANT = {"url": FLEET, "account": "tenant"}


@pytest.mark.parametrize(
    ("tenant", "reason"),
    [
        (USUAL_TENANT, None),
        (USUAL_TENANT | {"account": "admin"}, 'it has the service account "admin"'),
        ({"url": FLEET}, "it has no service account"),
        (USUAL_TENANT | {"url": "https://git.example.com/other"}, "it has the repository"),
    ],
)
def test_a_value_may_not_bring_a_new_service_account_or_source(flux, tenant, reason):
    flux.write("charts/service/templates/tenants.yaml", TENANT).write("tenant/web.yaml", deployment("web"))
    set_spec(flux, RELEASE, values={"tenants": {"one": USUAL_TENANT}})
    permitting(flux, {"id": "values", "resource": "HelmRelease/*", "operation": "change", "field": "spec.values"})
    result = set_spec(flux, RELEASE, values={"tenants": {"one": USUAL_TENANT, "two": tenant}}).check()
    assert errors(result) == ([("unlisted", "Kustomization/two")] if reason else [])
    assert not reason or reason in result.errors[0].detail["reason"]


def test_a_parent_that_is_written_and_listed_is_not_made_by_a_value(flux):
    admin = kustomization("admin", "./tenant", serviceAccountName="admin", targetNamespace="admin")
    flux.write("tenant/web.yaml", deployment("web")).write("apps/booking/admin.yaml", admin)
    flux.write("apps/booking/kustomization.yaml", {"resources": ["release.yaml"]})
    permitting(flux, {"id": "apps", "file": "apps/**", "operation": "change"})
    flux.write("apps/booking/kustomization.yaml", {"resources": ["release.yaml", "admin.yaml"]})
    assert flux.check().kinds == []


def test_the_reason_shows_no_password_of_a_repository(venues):
    club = GATES | {"url": "https://bot:hunter2hunter2@git.example.com/other"}
    result = with_venues(permitting(venues, ELEMENTS), arena=GATES, club=club).check()
    assert "it has the repository" in result.errors[0].detail["reason"]
    assert "hunter2" not in result.out


@pytest.mark.parametrize(("project", "kinds"), [("gates", []), ("admin", ["unlisted"])])
def test_a_file_that_a_generator_finds_is_an_element_too(venues, project, kinds):
    generator = {"git": {"repoURL": FLEET, "revision": "main", "files": [{"path": "venues/*.yaml"}]}}
    set_spec(venues, VENUES, generators=[generator]).write("venues/arena.yaml", GATES | {"venue": "arena"})
    permitting(venues, {"id": "new", "file": "venues/*", "operation": "create"})
    assert venues.write("venues/club.yaml", GATES | {"venue": "club", "project": project}).check().kinds == kinds


def test_a_new_parent_that_overwrites_a_resource_is_refused_at_its_own_file(flux):
    permitting(flux, {"id": "new", "resource": "Kustomization/*", "operation": "create"})
    flux.write("apps/second/database.yaml", flux.read(DATABASE)).land()
    second = kustomization("second", "./apps/second", targetNamespace="tickets", patches=[FEWER_INSTANCES])
    [finding] = flux.write("clusters/prod/second.yaml", second).check().errors
    assert (finding.field, finding.file) == ("spec.instances", "clusters/prod/second.yaml")


def test_a_field_with_a_glob_that_a_created_resource_lacks_is_named_as_the_policy_writes_it(flux):
    field = "**.resources.limits.memory"
    bound = {"max": "2Gi", "default": "100Gi"}
    memory = {"id": "memory", "resource": "Deployment/*", "operation": "change", "field": field, "bound": bound}
    result = permitting(flux, memory).write("apps/booking/web.yaml", deployment("web")).check()
    assert f'field: "{field}"' in result.errors[0].detail["row"]
    assert with_suggested_rules(flux, result).kinds == []
    flux.write("apps/booking/other.yaml", deployment("other")).land()
    [finding] = permitting(flux, memory, NEW_FILES).write("apps/booking/new.yaml", deployment("new")).check().errors
    assert f"lacks {field}," in finding.message
