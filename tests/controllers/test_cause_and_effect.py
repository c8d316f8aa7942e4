import pytest
import yaml

from tests.controllers.objects import (
    BOOKING,
    MAILER,
    RELEASE,
    SIZES,
    deployment,
    errors,
    kustomization,
    patch,
    resource,
    set_spec,
)
from tests.support.repos import PERMIT_ALL, POLICY

pytestmark = pytest.mark.needs("kustomize", "helm")


VALUES = {"id": "values", "resource": "HelmRelease/*", "operation": "change", "field": "spec.values"}


def test_a_variable_is_allowed_by_its_effect_two_levels_down(flux):
    result = flux.replace(SIZES, '"3"', '"5"').check()
    assert result.findings == []
    assert {(each.resource, each.rule, each.file, each.line) for each in result.changes} == {
        (name, "scale", SIZES, 7) for name in ("ConfigMap/sizes", "HelmRelease/booking", "Deployment/booking")
    }


def test_a_refused_variable_gets_the_one_finding_of_its_effect_with_the_chain(flux):
    [finding] = flux.policy(invariants=None).land().replace(SIZES, '"3"', '"13"').check().errors
    assert (finding.kind, finding.resource, finding.file, finding.line) == (
        "out-of-bounds",
        "Deployment/booking",
        SIZES,
        7,
    )
    assert finding.chain.endswith("Kustomization/booking → HelmRelease/booking → Deployment/booking")


def test_if_no_rule_covers_the_effects_the_finding_names_them(flux):
    [finding] = flux.append(RELEASE, "    image: other:1\n").check().errors
    assert (finding.kind, finding.resource, finding.field) == ("unlisted", "HelmRelease/booking", "spec.values.image")
    assert [each.rpartition(" ")[2] for each in finding.detail["effects"]] == ["Deployment/booking"]


def test_an_allowed_cause_excuses_its_effects_from_the_list_and_not_from_forbids(flux):
    assert flux.policy(permit=[VALUES]).land().append(RELEASE, "    image: other:1\n").check().kinds == []
    assert errors(flux.append(RELEASE, "    hostNetwork: true\n").check()) == [
        ("no-host-network", "Deployment/booking")
    ]


def test_an_effect_with_an_allowed_and_an_unlisted_cause_needs_a_rule(flux):
    flux.replace("charts/service/templates/deployment.yaml", ".Values.image }}", ".Values.image }}{{ .Values.suffix }}")
    flux.policy(permit=[VALUES | {"field": "spec.values.image"}]).land()
    [finding] = flux.append(RELEASE, "    image: other:1\n    suffix: -debug\n").check().errors
    assert finding.field == "spec.values.suffix"


def test_an_effect_outside_the_permits_namespace_needs_its_own_permit(flux):
    template = (
        "{{ if .Values.admin }}\n"
        + yaml.safe_dump(resource("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "admin"))
        + "{{ end }}"
    )
    flux.write("charts/service/templates/admin.yaml", template).policy(
        permit=[VALUES | {"namespace": "tickets"}]
    ).land()
    assert errors(flux.append(RELEASE, "    admin: true\n").check()) == [("unlisted", "ClusterRoleBinding/admin")]
    assert (
        flux.git("stash")
        and flux.policy(permit=[VALUES]).land().append(RELEASE, "    admin: true\n").check().kinds == []
    )


@pytest.mark.parametrize(("field", "kinds"), [("serviceAccountName", ["unlisted"]), ("timeout", [])])
def test_a_control_field_that_a_patch_sets_needs_its_own_rule(flux, field, kinds):
    flux.policy(
        permit=[{"id": "p", "resource": "Kustomization/*", "operation": "change", "field": "spec.patches"}]
    ).land()
    result = set_spec(flux, BOOKING, patches=[patch("HelmRelease", f"/spec/{field}", "5m")]).check()
    assert (result.kinds, {each.resource for each in result.errors} - {"HelmRelease/booking"}) == (kinds, set())


def test_a_rule_by_file_allows_a_control_field_as_written_and_not_through_a_variable(flux):
    set_spec(flux, RELEASE, serviceAccountName="${ACCOUNT}").append(SIZES, "  ACCOUNT: booking\n")
    flux.policy(permit=[{"id": "f", "file": [SIZES, RELEASE], "operation": "change"}]).land()
    assert flux.replace(RELEASE, "${ACCOUNT}", "admin").check().kinds == []
    flux.git("stash")
    assert errors(flux.replace(SIZES, "ACCOUNT: booking", "ACCOUNT: admin").check()) == [
        ("unlisted", "HelmRelease/booking")
    ]


def test_a_path_needs_its_own_rule_though_all_its_effects_are_allowed(flux):
    flux.write("apps/copy/database.yaml", flux.read("apps/booking/database.yaml"))
    flux.write("apps/copy/release.yaml", flux.read(RELEASE).replace("12", "13")).land()
    [finding] = flux.replace(BOOKING, "./apps/booking", "./apps/copy").check().errors
    assert (finding.kind, finding.field) == ("unlisted", "spec.path")


def test_a_variable_that_nothing_uses_needs_its_own_rule_beside_one_that_is_allowed(flux):
    [finding] = flux.replace(SIZES, '"3"', '"4"\n  LATER: x').check().errors
    assert (finding.kind, finding.field, finding.line) == ("unlisted", "data.LATER", 8)


def test_a_configmap_that_a_workload_reads_too_needs_its_own_rule(flux):
    reader = deployment("reader", envFrom=[{"configMapRef": {"name": "sizes"}}])
    flux.write("clusters/prod/reader.yaml", reader).land()
    assert errors(flux.replace(SIZES, '"3"', '"4"').check()) == [("unlisted", "ConfigMap/sizes")]


def test_a_variable_that_also_feeds_a_blind_spot_is_not_allowed_by_its_other_effects(flux):
    set_spec(flux, "clusters/prod/mailer.yaml", postBuild={"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}]})
    flux.append(MAILER, "  values:\n    pods: ${BOOKING_PODS}\n").land()
    result = flux.replace(SIZES, '"3"', '"4"').check()
    assert (result.kinds, [each.kind for each in result.warnings]) == (["unlisted"], ["unseen"])


def test_a_charts_template_needs_a_rule_as_code_and_one_for_its_effect(flux):
    flux.policy(permit=[{"id": "code", "file": "charts/**", "operation": "change"}]).land()
    flux.replace("charts/service/templates/deployment.yaml", "name: service", "name: service\n          tty: true")
    assert errors(flux.check()) == [("unlisted", "Deployment/booking")]


def test_a_new_element_is_allowed_where_its_application_may_be_created(argocd):
    argocd.policy(permit=[{"id": "apps", "resource": "Application/gate-*", "operation": "create"}]).land()
    result = argocd.replace(
        "applications/venues.yaml", "- venue: opera", "- venue: opera\n          - venue: club"
    ).check()
    assert (result.kinds, {each.rule for each in result.changes}, len(result.changes)) == ([], {"apps"}, 3)


def test_an_element_cannot_choose_the_project_under_a_rule_for_elements(argocd):
    argocd.replace("applications/venues.yaml", "project: default", 'project: "{{ .venue }}"')
    argocd.replace("applications/venues.yaml", "gate-{{ .venue }}", "gate").replace(
        "applications/venues.yaml", "          - venue: opera\n", ""
    ).land()
    [finding] = argocd.replace("applications/venues.yaml", "arena", "admin").check().errors
    assert (finding.resource, finding.field, finding.line) == ("Application/gate", "spec.project", 11)


def test_one_edit_with_many_refused_effects_is_one_finding(argocd):
    [finding] = argocd.replace("charts/service/values.yaml", "2.3.0", "2.4.0").check().errors
    assert (finding.kind, finding.file, len(finding.detail["effects"])) == ("unlisted", "charts/service/values.yaml", 2)


def test_the_budget_counts_a_cause_once(flux):
    assert flux.policy(budget={"changes": 1}).land().replace(SIZES, '"3"', '"5"').check().kinds == []


def test_markdown_groups_effects_by_parent_and_folds_version_labels(flux):
    for name in ("Chart.yaml", "values.yaml", "templates/deployment.yaml"):
        flux.write(
            f"charts/next/{name}",
            flux.read(f"charts/service/{name}").replace("1.0.0", "1.1.0").replace("2.3.0", "2.4.0"),
        )
    flux.write("charts/next/templates/service.yaml", resource("v1", "Service", "booking")).policy(
        permit=PERMIT_ALL
    ).land()
    page = flux.replace(RELEASE, "charts/service", "charts/next").check(format="markdown").out
    assert (
        "**`HelmRelease/booking`** in `prod` creates 1 resource, changes 1 resource, updates 1 version label." in page
    )
    assert ("service:2.4.0" in page, "helm.sh/chart" in page) == (True, False)


def test_a_value_is_promoted_from_what_another_cluster_renders(flux):
    staging = kustomization("booking", "./apps/booking", postBuild={"substitute": {"BOOKING_PODS": "5"}})
    permit = {
        "id": "tried",
        "resource": "Deployment/*",
        "operation": "scale",
        "bound": {"promoted_from": {"environment": "staging"}},
    }
    flux.write("clusters/staging/booking.yaml", staging)
    flux.policy(
        environments={name: {"flux": f"clusters/{name}"} for name in ("prod", "staging")}, permit=[permit]
    ).land()
    assert flux.replace(SIZES, '"3"', '"5"').check().kinds == []
    assert flux.replace(SIZES, '"5"', '"6"').check().kinds == ["out-of-bounds"]


def test_a_rule_by_file_gives_its_own_refusal(flux):
    permit = {"id": "sizes", "file": SIZES, "operation": "change", "bound": {"max": 5}}
    [finding] = flux.policy(permit=[permit]).land().replace(SIZES, '"3"', '"6"').check().errors
    assert (finding.kind, finding.rule, finding.line) == ("out-of-bounds", "sizes", 7)


def test_a_repair_keeps_to_a_rule_that_selects_the_edit_by_its_file(flux):
    policy = yaml.safe_load(flux.read(POLICY))
    permit = {"id": "pool", "file": "apps/**", "operation": "change", "field": "spec.values.connections"}
    flux.write(POLICY, policy | {"permit": [permit | {"bound": {"max": 20}}]}).land()
    repair = flux.replace("apps/booking/release.yaml", "connections: 12", "connections: 40").check().json["repair"]
    assert (repair["passes"], [edit["value"] for edit in repair["edits"]]) == (True, [20])
