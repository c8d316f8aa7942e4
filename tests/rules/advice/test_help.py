"""Every value or permit that `help:` offers must pass."""

import copy
import re

import pytest
import yaml
from hypothesis import event, given, settings
from hypothesis import strategies as st

from gitops_guard.values.timeline import Timeline
from tests.support.memory import GONE, Memory, autoscaler, container, cronjob, resource, workload

API, VACUUM = "Deployment/api", "CronJob/vacuum"
SCALE = f"resource: {API}, operation: scale"
POOL = "resource: Deployment/*, operation: change, env: POOL"
WINDOW = f"{{resource: {VACUUM}, duration: 45m}}"
IMAGE = '"spec.template.spec.containers[api].image"'
DIGEST = "@sha256:" + "a" * 64


def ceiling(limit, more=""):
    return f"ceiling: {{limit: {limit}, sum: {{resource: Deployment/*, env: POOL, times: pods}}, {more}}}"


def offer(shop, **context):
    [finding] = shop.check(**context).errors
    return finding.remedy.split("; for ")[0]


@settings(max_examples=40)
@given(
    replicas=st.integers(1, 9),
    old=st.integers(1, 30),
    limit=st.integers(20, 400),
    bound=st.fixed_dictionaries(
        {}, optional={"min": st.integers(0, 10), "max": st.integers(10, 60), "step": st.sampled_from([3, 20, "50%"])}
    ),
    more=st.sampled_from(["", "surge: true", "headroom: 10%"]),
    scaler=st.none() | st.integers(1, 12),
)
def test_the_value_offered_passes_and_the_next_one_up_fails(replicas, old, limit, bound, more, scaler):
    shop = Memory().add(workload(API, replicas, POOL=str(old)), workload("Deployment/worker", 2, POOL="5"))
    shop.add(*[autoscaler(API, scaler)] if scaler else []).land().invariant(ceiling(limit, more))
    shop.permit(POOL + (f", bound: {bound}" if bound else ""))
    errors = shop.env("api", POOL="500").check().errors
    assert errors
    for finding in errors:
        match = re.match(r'(?:POOL (?:up to|at|from \d+ to) |set POOL to ")(\d+)', finding.remedy)
        event(f"a value is offered: {bool(match)}")
        if match:
            assert shop.env("api", POOL=match[1]).check().status == 0
            assert shop.env("api", POOL=str(int(match[1]) + 1)).check().status == 1 or int(match[1]) + 1 == old
        else:
            # Then the old value lies outside the bound, and the ceiling leaves no room inside it.
            nearest = min(max(old, bound.get("min", 0)), bound.get("max", old))
            assert nearest != old
            assert shop.env("api", POOL=str(nearest)).check().status == 1


@settings(max_examples=12)
@given(
    hour=st.integers(0, 23),
    minute=st.integers(0, 59),
    hours=st.integers(1, 10),
    takes=st.integers(1, 180),
    zone=st.sampled_from(["UTC", "Europe/Amsterdam", "America/New_York"]),
    days=st.sampled_from(["*", "1-5", "sun"]),
)
def test_a_safe_time_offered_passes(hour, minute, hours, takes, zone, days):
    shop = Memory().add(cronjob("vacuum", "0 0 30 2 *", timeZone=zone)).land().permit_all()
    batch = f"{{cron: '0 {hour} * * *', duration: {hours}h, timezone: {zone}}}"
    shop.invariant(f"schedule: {{window: {{resource: {VACUUM}, duration: {takes}m}}, avoid: {batch}, every: 15d}}")
    times = re.findall(r'"([^"]+)"', offer(shop.set(VACUUM, "spec.schedule", f"{minute} {hour} * * {days}")))
    assert len(times) == 2
    for time in times:
        assert time.endswith(days)
        assert shop.set(VACUUM, "spec.schedule", time).check().findings == []


def test_the_safe_times_are_the_nearest_on_each_side(open_shop):
    open_shop.invariant(
        f"schedule: {{window: {{resource: {VACUUM}, duration: 45m}}, avoid: {{cron: '0 2 * * *', duration: 2h}}}}"
    )
    open_shop.set(VACUUM, "spec.schedule", "0 3 * * *")
    assert offer(open_shop) == 'the nearest spec.schedule that passes is "0 4 * * *" or "15 1 * * *"'


def test_a_search_for_a_safe_time_keeps_no_timeline_of_the_times_that_it_tried(open_shop, monkeypatch):
    kept, lay = [], Timeline.lay
    monkeypatch.setattr(Timeline, "lay", lambda self, window: kept.append(len(self._laid)) or lay(self, window))
    open_shop.invariant(
        f"schedule: {{window: {{resource: {VACUUM}, duration: 45m}}, avoid: {{cron: '0 6 * * *', duration: 12h}}}}"
    )
    open_shop.set(VACUUM, "spec.schedule", "0 12 * * *")
    assert '"0 18 * * *"' in offer(open_shop)
    assert max(kept) <= 4


@pytest.mark.parametrize(
    ("rule", "times"), [("avoid", '"30 2 * * *" or "15 5 * * *"'), ("within", '"15 3 * * *" or "30 4 * * *"')]
)
def test_safe_times_are_also_offered_for_the_other_window_of_a_clash(open_shop, rule, times):
    open_shop.add(cronjob("batch", "0 0 * * *" if rule == "avoid" else "0 4 * * *")).land()
    open_shop.invariant(f"schedule: {{window: {WINDOW}, {rule}: {{resource: CronJob/batch, duration: 2h}}}}")
    open_shop.set("CronJob/batch", "spec.schedule", "0 4 * * *" if rule == "avoid" else "0 16 * * *")
    assert sorted(re.findall('"[^"]+"', offer(open_shop))) == sorted(re.findall('"[^"]+"', times))


def test_a_time_is_not_offered_where_the_list_or_a_forbid_would_refuse_it(shop):
    shop.invariant(
        f"schedule: {{window: {{resource: {VACUUM}, duration: 45m}}, avoid: {{cron: '0 2 * * *', duration: 2h}}}}"
    )
    shop.set(VACUUM, "spec.timeZone", "UTC").land().set(VACUUM, "spec.timeZone", "Europe/Amsterdam")
    back = 'spec.timeZone as it was, "UTC", passes'
    assert offer(shop.permit(f"resource: {VACUUM}, operation: change, field: spec.timeZone")) == back
    assert offer(shop.permit_all().forbid(f"resource: {VACUUM}, field: spec.schedule")) == back
    assert "nearest" in offer(shop.forbid(f"resource: {VACUUM}, field: spec.schedule, severity: warning"))


def test_a_value_is_not_offered_where_a_forbid_would_refuse_it(open_shop):
    open_shop.invariant(ceiling(180)).forbid(f"resource: {API}, env: POOL").env("api", POOL="60")
    result = open_shop.check()
    assert ([each.action for each in result.errors], result.json["repair"]["edits"]) == (["undo", "undo"], [])


@pytest.mark.parametrize(
    ("bounds", "replicas", "help"),
    [
        (["min: 2, max: 8"], 9, "spec.replicas from 2 to 8 passes"),
        (["min: 2"], 1, "spec.replicas from 2 up passes"),
        (["step: 50%"], 9, "spec.replicas from 2 to 6 passes"),
        (["min: 1, max: 2", "min: 3, max: 5", "min: 7, max: 7"], 9, "spec.replicas from 1 to 5 or at 7 passes"),
        (["one_of: [2, 4]"], 9, "set spec.replicas to 4 (shop/deployment-api.yaml:9)"),
        (["min: 2, max: 8"], GONE, "keep the value; p1 allows: 2 to 8"),
    ],
)
def test_out_of_bounds_says_what_would_pass(shop, bounds, replicas, help):
    assert offer(shop.permit(*(f"{SCALE}, bound: {{{bound}}}" for bound in bounds)).scale("api", replicas)) == help


@pytest.mark.parametrize(("severity", "most"), [("error", 5), ("warning", 8)])
def test_the_offered_range_keeps_to_the_room_that_the_invariants_leave(shop, severity, most):
    shop.permit(f"{SCALE}, bound: {{min: 2, max: 8}}").invariant(f"severity: {severity}, {ceiling(100)}").scale(
        "api", 1
    )
    assert offer(shop) == f"spec.replicas from 2 to {most} passes"


@pytest.mark.parametrize(
    ("field", "bound", "value", "help"),
    [
        ("**.memory", "min: 256Mi, max: 2Gi", "3Gi", "resources.limits.memory from 256Mi to 2Gi passes"),
        ("**.cpu", "max: 1.5", 2, "resources.limits.cpu up to 1500m passes"),
        ("**.args[1]", "extract: 'workers=(\\d+)', max: 8", "--workers=9", "args[1] with `--workers=` up to 8 passes"),
    ],
)
def test_a_range_is_offered_in_the_values_own_units(shop, field, bound, value, help):
    assert (
        offer(
            shop.permit(f"resource: {API}, operation: change, field: '{field}', bound: {{{bound}}}").set(
                API, field, value
            )
        )
        == help
    )


def test_a_person_is_offered_what_the_invariants_leave_whatever_the_list_says(shop):
    shop.rules(people="dana").permit(f"{POOL}, bound: {{max: 20}}").invariant(ceiling(180)).env("api", POOL="60")
    assert offer(shop, author="dana") == "POOL up to 40 passes"


def test_a_new_workload_is_offered_the_room_that_is_left_under_the_ceiling(open_shop):
    open_shop.permit("resource: '*/*', operation: create").invariant(ceiling(100)).add(
        workload("Deployment/new", 2, POOL="11")
    )
    assert offer(open_shop) == "POOL up to 10 passes"


def test_a_required_value_is_offered_with_its_range_or_put_back(open_shop):
    open_shop.invariant(
        "approvers: kim, require: {resource: Cluster/pg, field: spec.instances, bound: {min: 2, max: 5}}"
    )
    assert offer(open_shop.set("Cluster/pg", "spec.instances", 1)) == (
        "spec.instances from 2 to 5 passes; in an emergency, kim may approve it"
    )
    assert offer(open_shop.set("Cluster/pg", "spec.instances", GONE)).startswith("put back spec.instances, which was 3")


@pytest.mark.parametrize(
    ("level", "old", "new", "help"),
    [
        ("patch", "api:3.2.0", "api:3.3.0", "3.2.x above 3.2.0"),
        ("minor", "api:v3.2.0", "api:latest", "v3.x above v3.2.0"),
        ("major", "api:3.2.0", "api:next", "any version above 3.2.0"),
        ("patch", "api:3.2", "api:3.3", "3.2.x above 3.2"),
        ("patch", "api:3.2.0-alpine", "api:3.2.1", "3.2.x-alpine above 3.2.0-alpine"),
        ("patch", f"api:3.2.0{DIGEST}", "api:3.2.1", "3.2.x above 3.2.0, with its digest"),
        ("patch", "api:3.2.0", "other:3.2.1", "3.2.x above 3.2.0, from api"),
        ("patch", "api:latest", "api:3.2.1", None),
    ],
)
def test_semver_names_the_releases_that_would_pass(shop, level, old, new, help):
    shop.permit(f"resource: {API}, operation: image, bound: {{semver: {level}}}").set(API, "**.image", old).land()
    assert offer(shop.set(API, "**.image", new)) == (
        f"image passes at {help}" if help else "p1 allows: a patch release"
    )


@pytest.mark.parametrize(
    "edit",
    [
        lambda shop: shop.scale("api", 5),
        lambda shop: shop.env("api", LOG="debug", NEW={"fieldRef": {"fieldPath": "x"}}),
        lambda shop: shop.set(API, "**.image", "images.example.com/api:2"),
        lambda shop: shop.set(API, "**.image", "other:2"),
        lambda shop: shop.set(API, 'spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]', "now"),
        lambda shop: shop.set(API, 'metadata.annotations["a.io/it\'s: #1"]', "x"),
        lambda shop: shop.set(API, "**.limits.cpu", 1).set(API, "**.resources.requests.cpu", 1),
        lambda shop: shop.set(API, "spec.template.spec.initContainers", [container("init", A="1")]),
        lambda shop: shop.add(resource("ClusterRole/system:view", namespace=None)).delete(VACUUM),
        lambda shop: shop.move(API, "attic/api.yaml"),
        lambda shop: shop.write("v.yaml", {"a": 1}).land().move("v.yaml", "old values/v.yaml"),
        lambda shop: shop.write("run.sh", "a\n").land().write("run.sh", "b\n").write("true", "c\n"),
        lambda shop: shop.rules(environments={"prod": {"files": "shop/**"}}).scale("api", 5),
    ],
)
def test_the_rules_to_ask_for_can_be_pasted_and_allow_the_change_and_no_other(shop, edit):
    permits = [yaml.safe_load(finding.remedy.partition("`permit`: ")[2]) for finding in edit(shop).check().errors]
    assert permits
    assert shop.rules(permit=permits).check().kinds == []
    assert copy.deepcopy(shop).scale("worker", 9).check().kinds == ["unlisted"]


@pytest.mark.parametrize(
    ("field", "new", "permit"),
    [
        ("tag", "2", 'image, field: tag, bound: {one_of: ["2"]}'),
        ("image", "a:2", 'image, field: image, bound: {one_of: ["2"]}'),
        ("image", "b:1", 'change, field: image, bound: {one_of: ["b:1"]}'),
        ("items", ["a", "b"], 'add, field: "items[*]", bound: {one_of: [b]}'),
    ],
)
def test_the_rule_keeps_an_image_to_its_repository_and_names_no_position(shop, field, new, permit):
    shop.write("web/kustomization.yaml", {"tag": "1", "image": "a:1", "items": ["a"]}).land()
    whole = f"{{id: web-{field}, file: web/kustomization.yaml, operation: {permit}}}"
    assert offer(shop.set("web/kustomization.yaml", field, new)).endswith(whole)


def test_a_changed_flux_marker_is_named(shop):
    shop.write("v.yaml", 'tag: a # {"$imagepolicy": "flux:a"}\n').land()
    [finding] = shop.write("v.yaml", 'tag: a # {"$imagepolicy": "flux:b"}\n').check().errors
    assert finding.message == "changing an $imagepolicy comment in v.yaml is not on the list"


def test_a_refusal_says_whom_to_ask(shop):
    [finding] = (
        shop.rules(approvers=["dana", "sam"])
        .permit(f"{SCALE}, bound: {{max: 8}}, owner: sre")
        .scale("api", 9)
        .check()
        .errors
    )
    assert finding.remedy.endswith("for more, get an approval from dana or sam, or ask sre")


def test_no_value_is_offered_as_passing_while_another_cannot_be_worked_out(shop):
    shop.permit(f"{SCALE}, bound: {{max: 8}}").invariant(ceiling(100)).env("worker", POOL="${POOL}").land().scale(
        "api", 9
    )
    assert [each.remedy.split(";")[0] for each in shop.check().errors if each.rule == "p1"] == ["p1 allows: at most 8"]


def test_a_value_is_offered_in_place_of_a_refused_placeholder(shop):
    shop.permit(f"{POOL}, bound: {{min: 5}}").invariant(ceiling(100)).env("api", POOL="${POOL}")
    assert [each.remedy.split(";")[0] for each in shop.check().errors if each.rule == "p1"] == [
        "POOL from 5 to 20 passes"
    ]


@pytest.mark.parametrize(
    ("bound", "old", "new", "help"),
    [
        ("max: 2.5", 1, 3, "x up to 2.5 passes"),
        ("min: 10s, max: 2m", "30s", "5m", "x from 10s to 2m passes"),
        ("max: 1Gi", 1024, "2Gi", "x up to 1Gi passes"),
        ("semver: patch", "1.2.3", "2", "x passes at 1.2.x above 1.2.3"),
        ("semver: patch, extract: 'v=(.+)'", "v=1.2.3", "v=2.0.0", "x passes at 1.2.x above 1.2.3"),
        ("semver: patch", "no version", "2.0.0", "p1 allows: a patch release"),
        ("semver: patch, one_of: [1.2.9]", "1.2.3", "2.0.0", "p1 allows: 1.2.9, a patch release"),
    ],
)
def test_help_offers_decimals_durations_quantities_and_versions(shop, bound, old, new, help):
    shop.write("v.yaml", {"x": old}).land().permit(f"file: v.yaml, operation: change, bound: {{{bound}}}")
    assert offer(shop.set("v.yaml", "x", new)) == help


def test_help_offers_a_number_inside_a_url_that_a_ceiling_reads(open_shop):
    open_shop.invariant(
        "ceiling: {limit: 100, sum: {resource: Deployment/*, env: URL, extract: 'limit=(\\d+)', times: pods}}"
    )
    open_shop.env("api", URL="db?limit=5").land().env("api", URL="db?limit=50")
    assert offer(open_shop) == "URL with `limit=` up to 25 passes"


@pytest.mark.parametrize(
    ("edit", "operation"),
    [
        (lambda shop: shop.scale("api", 5), "scale, bound: {min: 4, max: 5}"),
        (lambda shop: shop.env("api", LOG="debug"), "change, env: LOG, bound: {one_of: [debug]}"),
        (lambda shop: shop.set(API, "**.image", "images.example.com/api:2"), 'image, bound: {one_of: ["2"]}'),
        (lambda shop: shop.set(API, "**.image", GONE), f"remove, field: {IMAGE}"),
        (lambda shop: shop.set(API, "**.image", "a:b c"), f'change, field: {IMAGE}, bound: {{one_of: ["a:b c"]}}'),
    ],
)
def test_the_suggested_rule_is_the_narrowest_that_allows_the_change(shop, edit, operation):
    assert offer(edit(shop)).endswith(f"resource: {API}, operation: {operation}}}")


def test_the_suggested_rule_for_replacing_an_invalid_image_names_the_field_and_the_value(shop):
    shop.write("v.yaml", {"image": "a:b c"}).land().set("v.yaml", "image", "a:1")
    assert offer(shop).endswith('operation: change, field: image, bound: {one_of: ["a:1"]}}')


def test_a_clash_that_no_time_in_the_change_explains_says_what_to_keep_clear_of(open_shop):
    open_shop.add(cronjob("batch", "0 4 * * *"), cronjob("report", "0 9 * * *"))
    open_shop.set("CronJob/report", "metadata.labels.io", "heavy").land().set(
        "CronJob/batch", "metadata.labels.io", "heavy"
    )
    open_shop.invariant(f"schedule: {{window: {WINDOW}, avoid: {{labels: {{io: heavy}}, duration: 1h}}}}")
    [finding] = open_shop.check().errors
    assert (finding.field, finding.remedy) == ("metadata.labels.io", "keep it clear of CronJob/batch")


def test_a_window_outside_one_that_never_opens_is_still_drawn(open_shop):
    open_shop.invariant(f"schedule: {{window: {WINDOW}, within: {{start: 2020-01-01, end: 2020-01-02}}}}")
    [finding] = open_shop.set(VACUUM, "spec.schedule", "0 5 * * *").report().errors
    assert (finding.notes[-2].count("#"), finding.notes[-1].count("#")) == (9, 0)


def test_an_author_who_lowers_a_value_that_is_already_too_high_is_not_told_to_ask_for_more(shop):
    [finding] = shop.permit(f"{SCALE}, bound: {{max: 2}}").scale("api", 3).check().errors
    assert "; for another value, ask" in finding.remedy
