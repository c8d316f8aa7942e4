"""Many blind spots are reported once, accepted ones stay warnings, and a total says what it left out."""

import pytest

from tests.controllers.objects import MAILER, PERSON, RELEASE, SIZES, kustomization, resource, set_spec
from tests.support.documents import stream
from tests.support.repos import PERMIT_ALL, guard

pytestmark = pytest.mark.needs("kustomize", "helm")
SHARED = "apps/shared/source.yaml"


def source(name, host="charts"):
    spec = {"url": f"oci://{host}.example.com/acme/{name}", "ref": {"tag": "4.1.0"}}
    return resource("source.toolkit.fluxcd.io/v1", "OCIRepository", name, "shared", spec=spec)


def release(name, chart):
    spec = {"chartRef": {"kind": "OCIRepository", "name": chart}}
    return resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "shared", spec=spec)


@pytest.fixture
def many(flux):
    """37 more releases of one chart, and 20 of a chart each, on 20 hosts."""
    flux.write("clusters/prod/shared.yaml", kustomization("shared", "apps/shared")).write(SHARED, source("template"))
    flux.write("apps/shared/releases.yaml", stream(*(release(f"app-{number}", "template") for number in range(37))))
    for name in (f"own-{number}" for number in range(20)):
        flux.write(f"apps/shared/{name}.yaml", stream(source(name, host=name), release(name, name)))
    return flux.policy(permit=PERMIT_ALL).land()


def test_a_bump_of_a_shared_chart_is_one_finding_except_in_json(many):
    many.replace(SHARED, "4.1.0", "4.1.1")
    assert [each.kind for each in many.check().findings] == ["unseen"] * 37
    for name in ("text", "markdown", "github"):
        out = many.check(format=name).out
        assert (out.count("is not seen"), "1 warning" in out) == (1, True), out
        assert "37 blind spots in all: HelmRelease/app-0, HelmRelease/app-1, " in out.replace("\\", "")
        assert len(out.splitlines()) <= 25


def test_a_bump_of_a_shared_chart_is_one_finding_in_an_agents_hook(many):
    many.policy(unseen="error").land().replace(SHARED, "4.1.0", "4.1.1")
    out = guard(many.path, "agent-hook", "claude", stdin=b'{"hook_event_name": "Stop"}').out
    assert (out.count("is not seen"), "37 blind spots" in out) == (1, True)


def test_another_edit_or_another_severity_is_another_finding(many):
    many.policy(unseen={"level": "error", "except": {"resource": "HelmRelease/app-1*"}}).land()
    out = many.replace(SHARED, "4.1.0", "4.1.1").replace(MAILER, "5.2.0", "5.2.1").check(format="text").out
    assert ("26 blind spots" in out, "11 blind spots" in out, "2 errors and 1 warning" in out) == (True, True, True)


def test_lint_groups_blind_spots_by_their_cure(many):
    set_spec(many, RELEASE, valuesFrom=[{"kind": "Secret", "name": "login"}])
    assert (
        sum(
            each.detail["lint"] == "blind-spot"
            for each in many.run("lint", "--format", "json").warnings
            if each.kind == "unseen"
        )
        == 59
    )
    for name in ("text", "markdown"):
        out = many.run("lint", "--format", name).out
        assert (out.count("is not rendered"), "58 blind spots" in out, "and 19 more" in out) == (2, True, True), out
        assert len(out.splitlines()) <= 40


def test_a_total_says_how_many_blind_spots_it_could_not_count(many):
    many.replace(SIZES, '"3"', '"10"')
    assert [each.detail["blind_spots"] for each in many.check().errors] == [58]
    assert "it could not count what is in 58 blind spots" in many.check(format="text").out
    assert "it could not count what is in 58 blind spots" in many.run("scope").out


def test_a_total_ignores_the_blind_spots_of_other_namespaces(many):
    total = {"resource": "Deployment/*", "namespace": "tickets", "field": "spec.replicas"}
    many.policy(invariants=[{"id": "pods", "why": "Room.", "ceiling": {"limit": 3, "sum": total}}]).land()
    assert [each.detail.get("blind_spots", 0) for each in many.replace(SIZES, '"3"', '"4"').check().errors] == [0]


@pytest.mark.parametrize(
    ("accepted", "severity"),
    [
        ({"resource": "HelmRelease/mail*"}, "warning"),
        ({"resource": "HelmRelease/mail*", "namespace": "other"}, "error"),
        ({"resource": "Kustomization/mailer"}, "error"),
        ({"environment": "prod"}, "warning"),
    ],
)
def test_except_names_the_parents_whose_blind_spots_stay_warnings(flux, accepted, severity):
    flux.policy(unseen={"level": "error", "except": [accepted]}).land()
    findings = flux.replace(MAILER, "5.2.0", "5.2.1").check(*PERSON).findings
    assert [(each.kind, each.severity) for each in findings] == [("unseen", severity)]


def test_except_does_not_let_a_change_make_a_blind_spot(flux):
    flux.policy(unseen={"level": "error", "except": {"resource": "HelmRelease/*"}}, permit=PERMIT_ALL).land()
    assert set_spec(flux, RELEASE, valuesFrom=[{"kind": "Secret", "name": "login"}]).check().kinds == ["unseen"]
