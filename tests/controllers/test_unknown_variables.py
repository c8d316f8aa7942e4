"""A Flux variable that lives outside git is an unknown value wherever it lands, and `$${NAME}` is known text."""

import pytest
import yaml

from gitops_guard.render.unknown_fields import with_unknowns
from gitops_guard.values.unknown import placeholders_of
from tests.controllers.objects import BOOKING, RELEASE, deployment, kustomization, rendered, resource, set_spec
from tests.support.needs import CEL_ENGINE

pytestmark = pytest.mark.needs("kustomize", "helm")

OUTSIDE = {"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}, {"kind": "Secret", "name": "vault"}]}
WEB, TEMPLATE = "apps/booking/web.yaml", "charts/service/templates/deployment.yaml"
CAUSE = "holds a Flux variable that cannot be known"
NOT_LATEST = {"not": {"matches": "(.*:)?latest"}}


@pytest.fixture
def flux(flux):
    """Any variable except BOOKING_PODS may come from a Secret that is not in git."""
    set_spec(flux, BOOKING, postBuild=OUTSIDE).write(WEB, deployment("web", args=["--log=info"]))
    return flux.policy(permit=[], invariants=[]).land()


def permit(flux, *rules, resource="Deployment/*"):
    rules = [
        {"id": f"p{number}", "resource": resource, "operation": "change"} | rule for number, rule in enumerate(rules)
    ]
    return flux.policy(permit=rules).land()


def invariant(flux, **rule):
    everything = {"id": "all", "resource": "*/*", "operation": "any"}
    return flux.policy(permit=[everything], invariants=[{"id": "rule", "why": "It must.", **rule}]).land()


def web(flux, **container):
    return flux.write(WEB, deployment("web", **{"args": ["--log=info"]} | container))


@pytest.mark.parametrize("bound", [{"not": {"one_of": ["0"]}}, {"matches": ".+"}, {"any_of": [{"matches": ".+"}]}])
def test_a_permits_bound_refuses_an_unknown_variable(flux, bound):
    [finding] = web(permit(flux, {"env": "DB_POOL_SIZE", "bound": bound}), pool="${POOL}").check().errors
    assert finding.kind == "out-of-bounds"
    assert finding.message.endswith(f'would be "${{POOL}}", which {CAUSE}, and so meets no bound')
    assert web(flux, pool="$${POOL}").check().kinds == []


def test_a_permit_with_no_bound_allows_an_unknown_variable(flux):
    assert web(permit(flux, {"env": "DB_POOL_SIZE"}), pool="${POOL}").check().kinds == []


def test_the_same_name_is_unknown_in_one_field_and_known_in_a_script(flux):
    permit(flux, {"field": "**.args", "bound": {"matches": ".+"}}, {"env": "DB_POOL_SIZE"})
    assert web(flux, pool="${POOL}", args=["echo $${POOL}"]).check().kinds == []
    assert web(flux, pool="$${POOL}", args=["echo ${POOL}"]).check().kinds == ["out-of-bounds"]


def test_a_flags_value_is_unknown_too(flux):
    permit(flux, {"field": "**.args[--log]", "bound": {"not": {"one_of": ["debug"]}}})
    assert web(flux, args=["--log=${LEVEL}"]).check().kinds == ["out-of-bounds"]


def test_a_bound_on_removals_refuses_an_unknown_variable(flux):
    web(permit(flux, {"operation": "remove", "field": "**.args", "bound": {"matches": "-.*"}}), args=["a", "-${X}"])
    assert web(flux.land(), args=["a"]).check().kinds == ["out-of-bounds"]


def test_an_old_value_that_is_unknown_has_no_direction(flux):
    permit(flux, {"env": "DB_POOL_SIZE", "bound": {"direction": "up"}})
    web(flux, pool="${APP}-2026-01-01").land()
    assert web(flux, pool="${APP}-2026-02-01").check().kinds == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("bound", "tag", "kinds"),
    [
        ({"semver": "minor"}, "1.3.0", []),
        ({"semver": "minor"}, "2.0.0", ["out-of-bounds"]),
        (NOT_LATEST, "1.3.0", ["out-of-bounds"]),
    ],
)
def test_a_tag_behind_an_unknown_registry_is_known_except_to_a_not_bound(flux, bound, tag, kinds):
    web(permit(flux, {"operation": "image", "bound": bound}), image="${REGISTRY}/web:1.2.0").land()
    assert web(flux, image=f"${{REGISTRY}}/web:{tag}").check().kinds == kinds


@pytest.mark.parametrize(
    ("rule", "container", "kinds"),
    [
        ({"env": "DB_POOL_SIZE", "bound": {"not": {"one_of": [0]}}}, {"pool": "${POOL}"}, ["out-of-bounds"]),
        ({"operation": "image", "bound": {"not": {"one_of": ["edge"]}}}, {"image": "${IMAGE}"}, ["out-of-bounds"]),
        ({"field": "**.args", "bound": {"extract": r"n=(\d+)", "max": 5}}, {"args": ["n=${N}"]}, ["out-of-bounds"]),
        ({"field": "**.args", "bound": {"extract": r"n=(\d+)", "max": 5}}, {"args": ["${HOST}", "n=5"]}, []),
    ],
)
def test_a_created_resource_may_not_have_an_unknown_variable_under_a_bound(flux, rule, container, kinds):
    permit(flux, {"operation": "create"}, rule)
    assert flux.write("apps/booking/new.yaml", deployment("new", **container)).check().kinds == kinds


def test_a_variable_stays_unknown_through_a_chart_whose_own_scripts_are_known(flux):
    flux.append(TEMPLATE, '          args: ["echo ${HOME}"]\n')
    permit(flux, {"field": ["**.env", "**.args"], "bound": {"matches": ".+"}})
    assert flux.replace(RELEASE, "12", "${POOL}").check().kinds == ["out-of-bounds"]
    assert flux.replace(RELEASE, "${POOL}", "$${POOL}").check().kinds == []


def test_a_charts_script_meets_a_bound_beside_an_unknown_value(flux):
    flux.append(TEMPLATE, '          args: ["echo ${HOME}"]\n').replace(RELEASE, "12", "${POOL}")
    invariant(flux, require={"resource": "Deployment/*", "field": "**.args", "bound": {"matches": ".+"}})
    assert flux.replace(RELEASE, "${BOOKING_PODS}", "2").check().findings == []


def test_a_variable_stays_unknown_through_values_from_a_config_map(flux):
    flux.write("apps/booking/values.yaml", resource("v1", "ConfigMap", "values", data={"values.yaml": "image: a:1\n"}))
    set_spec(flux, RELEASE, valuesFrom=[{"kind": "ConfigMap", "name": "values"}])
    permit(flux, {"field": "**.image", "bound": NOT_LATEST})
    assert flux.replace("apps/booking/values.yaml", "a:1", "a:2").check().kinds == []
    assert flux.replace("apps/booking/values.yaml", "a:2", "a:${TAG}").check().kinds == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"postBuild": {"substitute": {"SIZE": "${OUTER}"}}}, "**.env[DB_POOL_SIZE].value"),
        ({"images": [{"name": "app", "newName": "${OUTER}"}]}, "**.image"),
        ({"commonMetadata": {"labels": {"team": "${OUTER}"}}}, "metadata.labels.team"),
    ],
)
def test_a_variable_stays_unknown_in_what_a_child_kustomization_deploys(flux, spec, field):
    invariant(flux, require={"resource": "Deployment/inner", "field": field, "bound": {"matches": ".+"}})
    flux.write("apps/inner/inner.yaml", deployment("inner", pool="${SIZE}"))
    child = kustomization("inner", "./apps/inner", targetNamespace="tickets", **spec)
    child["spec"]["sourceRef"] = child["spec"]["sourceRef"] | {"namespace": "flux-system"}
    [finding] = flux.write("apps/booking/inner.yaml", child).check().errors
    assert (finding.kind, finding.message.endswith(CAUSE)) == ("unknown", True)


def test_in_embedded_configuration_only_the_settings_with_the_variable_are_unknown(flux):
    settings = resource("v1", "ConfigMap", "app", data={"app.yaml": "host: ${HOST}\nlog: info\n"})
    flux.write("apps/booking/app.yaml", settings)
    permit(flux, {"field": 'data["app.yaml"].log', "bound": {"not": {"one_of": ["debug"]}}}, resource="ConfigMap/app")
    assert flux.replace("apps/booking/app.yaml", "info", "$${HOST}").check().kinds == []
    assert flux.replace("apps/booking/app.yaml", "$${HOST}", "${HOST}").check().kinds == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("more", "image", "message"),
    [
        ({}, "app:${TAG}", None),
        ({"bound": {"extract": r":(\d+)$", "max": 5}}, "${REGISTRY}/app:2", None),
        ({"bound": NOT_LATEST}, "app:${TAG}", 'image of Deployment/web is "app:${TAG}", a placeholder'),
        ({"bound": NOT_LATEST}, "${REGISTRY}/app:2", f"image of Deployment/web {CAUSE}"),
        ({"bound": {"matches": ".+"}}, "app:${TAG}", f"image of Deployment/web {CAUSE}"),
    ],
)
def test_require_cannot_be_worked_out_where_its_bound_needs_the_value(flux, more, image, message):
    invariant(flux, require={"resource": "Deployment/web", "field": "**.image", **more})
    findings = web(flux, image=image).check().findings
    assert [(finding.kind, finding.message.endswith(message)) for finding in findings] == [("unknown", True)] * bool(
        message
    )


def test_an_optional_argument_may_be_the_unknown_one(flux):
    bound = {"extract": r"n=(\d+)", "max": 5}
    invariant(flux, require={"resource": "Deployment/web", "field": "**.args", "optional": True, "bound": bound})
    assert web(flux, args=["${HOST}", "n=5"]).check().findings == []
    assert web(flux, args=["n=${N}"]).check().kinds == ["unknown"]


@pytest.mark.parametrize(
    ("url", "kinds"),
    [
        ("//${HOST}?n=5", []),
        ("//${HOST}?n=50", ["invariant"]),
        ("//db?n=5${ZEROS}", ["unknown"]),
        ("//db?n=${N}", ["unknown"]),
        ("//db", []),
    ],
)
def test_a_ceiling_reads_the_known_part_of_a_value_and_takes_no_default_for_an_unknown_one(flux, url, kinds):
    term = {"resource": "Deployment/web", "env": "DB_POOL_SIZE", "extract": r"n=(\d+)", "default": 1}
    assert web(invariant(flux, ceiling={"limit": 10, "sum": term}), pool=url).check().kinds == kinds


def test_an_unknown_strategy_makes_a_ceiling_with_surge_unknown(flux):
    invariant(
        flux,
        ceiling={
            "limit": 99,
            "surge": True,
            "sum": {"resource": "Deployment/web", "env": "DB_POOL_SIZE", "times": "pods"},
        },
    )
    [finding] = set_spec(flux, WEB, strategy={"type": "${STRATEGY}"}).check().errors
    assert finding.message.endswith(f"type of Deployment/web {CAUSE}")
    assert "under `variables`" in flux.check(format="text").out


def test_an_amount_and_a_window_give_one_reason_each(flux):
    job = resource("batch/v1", "CronJob", "sweep", spec={"schedule": "0 3 * * *", "timeZone": "UTC"})
    flux.write("apps/booking/job.yaml", job)
    rules = {
        "ceiling": {"limit": 99, "sum": {"resource": "Deployment/web", "env": "DB_POOL_SIZE", "times": "pods"}},
        "schedule": {"window": {"resource": "CronJob/sweep", "duration": "1h"}, "every": "2d"},
    }
    flux.policy(permit=[{"id": "all", "resource": "*/*", "operation": "any"}])
    flux.policy(invariants=[{"id": kind, "why": "It must.", kind: rule} for kind, rule in rules.items()]).land()
    set_spec(flux, WEB, replicas="${PODS}").replace("apps/booking/job.yaml", "UTC", "${ZONE}")
    text = flux.check(format="text").out
    assert 'replicas of Deployment/web is "${PODS}", which is not an amount' in text
    assert "`${ZONE}` is not a time zone" in text
    assert CAUSE not in text


@pytest.mark.needs(CEL_ENGINE)
def test_a_cel_rule_is_unknown_only_if_it_reads_the_variable(flux):
    expression = "object.spec.template.spec.containers.all(c, !c.image.endsWith(':latest'))"
    invariant(flux, cel={"resource": "Deployment/web", "expression": expression})
    assert web(flux, pool="${POOL}").check().findings == []
    [finding] = web(flux, pool="${POOL}", image="app:${TAG:=latest}").check().errors
    assert (finding.kind, finding.message.endswith(f"image of Deployment/web {CAUSE}")) == ("unknown", True)
    assert web(flux.land(), pool="${POOL}", image="app:${TAG:=latest}", args=["more"]).check().errors == []


def test_an_unknown_variables_default_counts_in_no_permit_and_no_invariant(flux):
    permit(flux, {"field": "**.image", "bound": {"not": {"one_of": ["app:0"]}}}, {"env": "DB_POOL_SIZE"})
    term = {"resource": "Deployment/web", "env": "DB_POOL_SIZE"}
    rules = {
        "ceiling": {"limit": 10, "sum": term},
        "require": {"resource": "Deployment/web", "field": "**.image", "bound": {"matches": ".+"}},
    }
    flux.policy(invariants=[{"id": kind, "why": "It must.", kind: rule} for kind, rule in rules.items()]).land()
    result = web(flux, pool="${POOL:=1}", image="app:${TAG:=1}").check()
    assert sorted(result.kinds) == ["out-of-bounds", "unknown", "unknown"]


@pytest.mark.parametrize("variables", [{"OTHER": "1"}, {"OUTER": "inner"}], ids=["not set", "set too"])
def test_a_child_does_not_substitute_its_parents_variable_again(flux, variables):
    invariant(flux, require={"resource": "Deployment/inner", "field": "**.image", "bound": {"matches": ".*"}})
    flux.write("apps/inner/inner.yaml", deployment("inner", pool="${OUTER:=own}"))
    options = {"images": [{"name": "app", "newName": "${OUTER}"}], "postBuild": {"substitute": variables}}
    child = kustomization("inner", "./apps/inner", targetNamespace="tickets", **options)
    child["spec"]["sourceRef"] = child["spec"]["sourceRef"] | {"namespace": "flux-system"}
    assert flux.write("apps/booking/inner.yaml", child).check().kinds == ["unknown"]
    [container] = rendered(flux)["Deployment/inner"]["spec"]["template"]["spec"]["containers"]
    assert (container["image"], container["env"][0]["value"]) == ("${OUTER}:1", variables.get("OUTER", "own"))


def test_an_unknown_variable_is_printed_named_and_ordered_as_its_text(flux):
    rules = [{"verbs": ["get"], "resourceNames": ["${A}", "b"]}]
    role = resource("rbac.authorization.k8s.io/v1", "Role", "${APP}", rules=rules)
    flux.write("apps/booking/role.yaml", role)
    set_spec(flux, BOOKING, commonMetadata={"labels": {"team": "tickets"}}).land()
    printed = [doc for doc in yaml.safe_load_all(flux.run("render").out) if doc["kind"] == "Role"]
    assert printed == [rendered(flux)["Role/${APP}"]] and printed[0]["rules"] == rules
    rules[0]["resourceNames"].reverse()
    assert flux.write("apps/booking/role.yaml", role).check().errors == []


def test_where_the_two_readings_differ_in_shape_every_placeholder_is_unknown():
    body = with_unknowns({"a": ["${A}", "plain", 1]}, {"a": ["_{A}"]})
    assert placeholders_of(body["a"][0]) == {"${A}"} and type(body["a"][1]) is str


def test_help_offers_a_value_beside_a_placeholder_only_where_the_bound_accepts_it(flux):
    bound = {"extract": r"n=(\d+)", "max": 5}
    web(permit(flux, {"env": "DB_POOL_SIZE", "bound": bound}), pool="//${HOST}?n=1").land()
    assert "//${HOST}?n=5" in web(flux, pool="//${HOST}?n=9").check(format="text").out
    web(flux, pool="//db?n=1${ZEROS}").land()
    help_text = web(flux, pool="//db?n=9${ZEROS}").check(format="text").out.partition("help:")[2]
    assert "n=1${ZEROS}" in help_text and "n=5" not in help_text


@pytest.mark.parametrize(
    ("printed", "escaped_kinds"),
    [("[--log={{ .Values.log }}]", ["unreadable"]), ("[{{ .Values.log | lower | quote }}]", [])],
    ids=["with no quotes", "in lower case"],
)
def test_a_variable_stays_unknown_however_a_chart_prints_it(flux, printed, escaped_kinds):
    flux.append(TEMPLATE, f"          args: {printed}\n").append(RELEASE, "    log: info\n")
    permit(flux, {"field": "**.args", "bound": {"matches": ".+"}})
    assert flux.replace(RELEASE, "log: info", "log: ${LEVEL}").check().kinds == ["out-of-bounds"]
    assert flux.replace(RELEASE, "${LEVEL}", "$${LEVEL}").check().kinds == escaped_kinds


def test_the_suggested_rule_has_no_bound_that_an_unknown_variable_could_never_meet(flux):
    [finding] = web(flux, pool="${POOL}").check().errors
    web(flux).policy(permit=[yaml.safe_load(finding.detail["row"])]).land()
    assert web(flux, pool="${POOL}").check().kinds == []


def test_an_unknown_tag_is_refused_as_unknown(flux):
    [finding] = web(permit(flux, {"operation": "image"}), image="app:${TAG}").check().errors
    assert CAUSE in finding.message
