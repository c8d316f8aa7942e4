"""A `valuesFrom` that is encrypted or outside git. One value is unknown, or the policy supplies the values."""

import base64

import pytest

from tests.controllers.objects import (
    ENCRYPTED,
    PERSON,
    RELEASE,
    SIZES,
    blind_spots,
    errors,
    rendered,
    resource,
    set_spec,
    totals,
)

pytestmark = pytest.mark.needs("kustomize", "helm")
TEMPLATE, LOGIN = "charts/service/templates/deployment.yaml", "apps/booking/login.yaml"
SECRET = """
apiVersion: v1
kind: Secret
metadata: {name: made}
data: {url: {{ printf "%s:%s" .Values.auth.user (required "a password" .Values.auth.password) | b64enc }} }
"""


@pytest.fixture(params=["outside git", "encrypted"])
def hidden(request, flux):
    """Secret/login has the keys `word` and `values.yaml`, and git shows neither."""
    if request.param == "encrypted":
        flux.write(LOGIN, resource("v1", "Secret", "login", stringData={"word": ENCRYPTED, "values.yaml": ENCRYPTED}))
    return flux


def take(repo, path, *others, **more):
    reference = {"kind": "Secret", "name": "login", "valuesKey": "word", "targetPath": path, **more}
    return set_spec(repo, RELEASE, valuesFrom=[reference, *others])


def stand_in(repo, values):
    return repo.policy(environments={"prod": {"flux": {"path": "clusters/prod", "values": {"Secret/login": values}}}})


def test_one_password_hides_nothing_else(hidden):
    hidden.write("charts/service/templates/secret.yaml", SECRET)
    hidden.write("charts/service/values.schema.json", '{"properties": {"auth": {"type": "integer"}}}')
    take(hidden, "auth.password").land()
    assert list(blind_spots(hidden)) == ["HelmRelease/mailer"]
    assert hidden.replace(SIZES, '"3"', '"4"').check().findings == []
    assert totals(hidden.replace(SIZES, '"4"', '"10"').check()) == [120]


@pytest.mark.parametrize(
    "expression",
    ["quote", "int | quote", "mul 2 | quote", "upper | quote", "toString | b64enc", "empty | ternary 90 1"],
)
@pytest.mark.parametrize("optional", [False, True])
def test_an_invariant_that_reads_the_value_is_unknown_however_the_chart_transforms_it(hidden, expression, optional):
    hidden.replace(TEMPLATE, "connections | quote", f"connections | {expression}")
    take(hidden, "connections", optional=optional).land()
    [error] = hidden.replace(SIZES, '"3"', '"4"').check().errors
    assert (error.kind, "valuesfrom" in error.message.lower(), "`values`" in error.remedy) == ("unknown", True, True)


def test_a_change_cannot_move_a_value_out_of_git_to_pass_a_bound(flux):
    flux.replace(TEMPLATE, "Values.pods }}", "Values.pods | int }}")
    flux.policy(permit=[{"id": "release", "resource": "HelmRelease/booking", "operation": "change"}]).land()
    result = take(flux, "pods").check()
    assert (result.kinds, [each.kind for each in result.warnings]) == (["unknown"], ["unseen"])


def test_a_template_may_print_the_unknown_value_inside_brackets(flux):
    flux.replace(TEMPLATE, "          env:", "          args: [--word={{ .Values.word }}]\n          env:")
    [container] = rendered(take(flux, "word").land())["Deployment/booking"]["spec"]["template"]["spec"]["containers"]
    assert container["args"] == ["--word=${valuesfrom_Secret_login_word}"]


def test_a_new_encrypted_value_is_unseen(flux):
    flux.write(LOGIN, resource("v1", "Secret", "login", stringData={"word": ENCRYPTED}))
    take(flux, "auth.password").land()
    assert [each.kind for each in flux.replace(LOGIN, "AAAA", "DDDD").check(*PERSON).findings] == ["unseen"]


def test_a_known_secret_beside_the_unknown_one_stays_masked(flux):
    flux.write("charts/service/templates/secret.yaml", SECRET)
    flux.write("apps/booking/user.yaml", resource("v1", "Secret", "user", stringData={"user": "hunter2-hunter2"}))
    user = {"kind": "Secret", "name": "user", "valuesKey": "user", "targetPath": "auth.user"}
    take(flux, "auth.password", user).land().replace("apps/booking/user.yaml", "hunter2-", "hunter3-")
    shown = flux.run("render").out + flux.check().out
    assert "Secret/made" in shown
    assert [word for word in ("hunter", base64.b64encode(b"hunter").decode()) if word in shown] == []


def test_the_policy_can_supply_a_whole_source(hidden):
    set_spec(hidden, RELEASE, valuesFrom=[{"kind": "Secret", "name": "login"}], values={"pods": "${BOOKING_PODS}"})
    assert "HelmRelease/booking" in blind_spots(hidden.land())
    stand_in(hidden, {"connections": 30, "pods": 99}).land()
    assert totals(hidden.replace(SIZES, '"3"', '"4"').check()) == [120]


@pytest.mark.parametrize("values", [{"word": 30}, {"connections": 30}])
def test_the_policy_can_supply_one_value_by_its_key_or_its_path(hidden, values):
    set_spec(stand_in(take(hidden, "connections"), values), RELEASE, values={"pods": "${BOOKING_PODS}"}).land()
    assert totals(hidden.replace(SIZES, '"3"', '"4"').check()) == [120]


def test_a_value_in_git_wins_over_the_policy(flux):
    flux.write(LOGIN, resource("v1", "Secret", "login", stringData={"values.yaml": "hostNetwork: false"}))
    set_spec(stand_in(flux, {"hostNetwork": False}), RELEASE, valuesFrom=[{"kind": "Secret", "name": "login"}]).land()
    assert ("no-host-network", "Deployment/booking") in errors(flux.replace(LOGIN, "false", "true").check())


def test_a_name_without_its_kind_is_refused(flux):
    flux.policy(environments={"prod": {"flux": {"path": "clusters/prod", "values": {"login": {}}}}})
    result = flux.run("lint")
    assert (result.status, "Secret/NAME" in result.err) == (2, True)


def test_a_new_target_path_is_unseen_even_if_the_output_stays_the_same(hidden):
    take(hidden, "auth.password").land()
    assert [each.kind for each in take(hidden, "backups.enabled").check(*PERSON).findings] == ["unseen"]
