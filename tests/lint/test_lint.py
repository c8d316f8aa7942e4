import pytest

from tests.support.repos import EXAMPLES, NOW, POLICY

API = {"resource": "Deployment/api"}
CHANGE_API = API | {"operation": "change"}
PAST = {"start": "2025-12-20", "end": "2026-01-02"}


@pytest.fixture
def shop(shop):
    return shop.policy(approvers=["dana"])


def lint(repo):
    return repo.run("lint", "--now", NOW, "--format", "json")


def test_a_sound_policy_has_no_findings(shop):
    result = lint(shop)
    assert (result.status, result.json["verdict"], result.findings) == (0, "pass", [])


@pytest.mark.parametrize(
    ("rule", "name", "says"),
    [
        ({"resource": "Deployment/apii", "operation": "scale"}, "selects-nothing", "`Deployment/api`?"),
        ({"resource": "Deploymnet/*", "operation": "scale"}, "selects-nothing", "`Deployment/*`?"),
        ({"resource": "StatefulSet/api", "operation": "scale"}, "selects-nothing", "`Deployment/api`?"),
        ({"resource": "Cluster.cnpg/pg", "operation": "change"}, "selects-nothing", "Cluster.postgresql.cnpg.io/pg"),
        ({"resource": ["Deployment/api", "Deployment/wrker"], "operation": "scale"}, "selects-nothing", "/worker`?"),
        (CHANGE_API | {"namespace": "shops"}, "selects-nothing", "`shop`?"),
        (CHANGE_API | {"labels": {"app": "apy"}}, "selects-nothing", "`app: api`?"),
        ({"file": "app/*.yaml", "operation": "change"}, "selects-nothing", "`apps/*.yaml`?"),
        ({"file": "NOTES.md", "operation": "change"}, "selects-nothing", "under `ignore`"),
        (CHANGE_API | {"env": "DB_POOLSIZE"}, "no-such-field", "`DB_POOL_SIZE`?"),
        (CHANGE_API | {"field": "spec.replica"}, "no-such-field", "`spec.replicas`?"),
        (CHANGE_API | {"field": "**.limit.memory"}, "no-such-field", "`**.limits.memory`?"),
        (CHANGE_API | {"field": "spec.image"}, "no-such-field", "containers[api].image`?"),
        ({"resource": "Cluster/pg", "operation": "scale"}, "no-such-field", "`scale`"),
        ({"resource": "Cluster/pg", "operation": "image"}, "no-such-field", "`image`"),
        ({"resource": "Cluster/pg", "operation": "delete"}, "shadowed", "keep-data"),
        ({"file": POLICY, "operation": "change"}, "guardrail", "guardrail"),
        (API | {"operation": "scale", "bound": {"min": 8, "max": 2}}, "empty-bound", "`min` (8) is above `max` (2)"),
        (API | {"operation": "scale", "bound": {"min": "1Gi", "max": "512Mi"}}, "empty-bound", "is above"),
        (API | {"operation": "scale", "bound": {"one_of": [1, 2], "min": 3}}, "empty-bound", "`one_of`"),
        (CHANGE_API | {"env": "LOG_LEVEL", "bound": {"step": 1}}, "incomparable", "cannot be compared"),
        (API | {"operation": "scale", "during": "last-year"}, "dead-window", "last-year has passed"),
        (API | {"operation": "scale", "during": "never"}, "dead-window", "does not open"),
        (API | {"operation": "scale", "during": "lost"}, "unknown-window", "never applies"),
    ],
)
def test_a_useless_permit_is_a_warning_that_names_the_cure(shop, rule, name, says):
    windows = {
        "last-year": PAST,
        "never": {"cron": "0 0 30 2 *", "duration": "1h"},
        "lost": {"resource": "CronJob/gone", "duration": "1h"},
    }
    shop.write("NOTES.md", "Notes\n").policy(permit=[{"id": "rule", **rule}], windows=windows, invariants=None)
    result = lint(shop)
    [finding] = result.findings
    assert (result.status, finding.severity, finding.rule, finding.detail["lint"]) == (0, "warning", "rule", name)
    assert says in f"{finding.message} {finding.remedy}"
    assert "id: rule" in shop.read(finding.file).split("\n")[finding.line - 1]


@pytest.mark.parametrize(
    "rule",
    [
        {"resource": "Job/*", "operation": "create"},
        API | {"operation": "restart"},
        CHANGE_API | {"env": "GOMAXPROCS", "bound": {"max": 8, "default": 2}},
        CHANGE_API | {"field": "**.cpu", "bound": {"min": "500m", "max": 2}},
        {"resource": "*/*", "operation": "delete"},
        {"resource": ["Deployment/*", "StatefulSet/*"], "operation": "image"},
        {"file": "run.sh", "operation": "change"},
    ],
)
def test_a_permit_that_can_apply_gets_no_finding(shop, rule):
    assert lint(shop.write("run.sh", "true\n").policy(permit=[{"id": "rule", **rule}])).findings == []


@pytest.mark.parametrize(
    ("rule", "severities"),
    [
        ({"resource": "CronJob/db-vacum", "field": "spec.schedule"}, ["error"]),
        ({"resource": "StatefulSet/*", "operation": "delete"}, ["error"]),
        ({"resource": "PersistentVolumeClam/*"}, ["error"]),
        ({"file": "secrets.yaml"}, ["error"]),
        ({"resource": "StatefulSet/*", "operation": "delete", "severity": "warning"}, ["warning"]),
        ({"resource": "Secret/*"}, ["warning"]),
        ({"resource": "CronJob/*", "field": "spec.shedule"}, ["warning"]),
        ({"resource": "Deployment/*", "env": "DB_POOLSIZE"}, ["warning"]),
        ({"resource": "Deployment/*", "env": ["DB_POOL_SIZE", "LD_PRELOAD"]}, []),
        ({"resource": "Deployment/*", "during": "last-year"}, ["warning"]),
        ({"resource": "ClusterRoleBinding/*", "operation": "create"}, []),
        ({"resource": "Deployment/*", "field": "**.securityContext.privileged"}, []),
    ],
)
def test_a_forbid_that_matches_nothing_is_reported_unless_that_looks_intended(shop, rule, severities):
    forbid = [{"id": "rule", "why": "Because.", **rule}]
    result = lint(shop.policy(permit=None, invariants=None, windows={"last-year": PAST}, forbid=forbid))
    assert [finding.severity for finding in result.findings] == severities
    assert result.status == ("error" in severities)


@pytest.mark.parametrize(
    ("more", "is_shadowed"),
    [
        ({}, True),
        ({"field": "spec.replicas"}, True),
        ({"resource": "Deployment/worker"}, False),
        ({"during": "nightly-batch"}, False),
        ({"author": "bot"}, False),
        ({"approvers": "sam"}, False),
        ({"severity": "warning"}, False),
    ],
)
def test_a_permit_is_shadowed_only_by_a_forbid_that_always_stops_all_of_it(shop, more, is_shadowed):
    shop.policy(
        permit=[{"id": "scale", "resource": "Deployment/*", "operation": "scale"}],
        forbid=[{"id": "stop", "resource": "Deployment/*", "why": "Because.", **more}],
    )
    assert [finding.detail["lint"] for finding in lint(shop).findings] == ["shadowed"] * is_shadowed


def test_a_policy_that_nobody_can_change_gets_a_warning(shop):
    [finding] = lint(shop.policy(approvers=None)).findings
    assert (finding.severity, finding.detail["lint"]) == ("warning", "unchangeable")


def test_an_invariant_that_is_already_broken_is_an_error_in_lint(shop):
    shop.replace("apps/api.yaml", '"15"', '"50"').replace("ops/vacuum.yaml", "30 4", "30 2").land()
    ceiling, schedule = lint(shop).errors
    assert (ceiling.rule, ceiling.detail["total"], ceiling.file) == ("db-connections", 220, "apps/api.yaml")
    assert (schedule.rule, schedule.detail["at"]) == ("vacuum-clear-of-batch", "2026-12-26T01:30:00Z")
    assert "only a warning" not in shop.run("lint").out


@pytest.mark.parametrize(
    ("old", "new", "remedy"),
    [
        ("resource: Cluster/pg\n", "resource: Cluster/pgg\n", "`Cluster/pg`"),
        ("parameters.max_connections", "parameters.max_conections", "parameters.max_connections`"),
    ],
)
def test_an_unknown_invariant_is_an_error_with_the_nearest_name(shop, old, new, remedy):
    [finding] = lint(shop.replace(POLICY, old, new)).errors
    assert (finding.kind, finding.rule) == ("unknown", "db-connections")
    assert remedy in finding.remedy


def test_an_invalid_or_missing_policy_is_exit_2(shop):
    result = lint(shop.policy(permits=[]))
    assert result.status == 2
    assert "did you mean `permit`" in result.err
    result = lint(shop.delete(POLICY))
    assert result.status == 2
    assert "gitops-guard init" in result.err


def test_lint_works_in_a_repository_with_no_commit(repo):
    assert lint(repo.lay(EXAMPLES / "shop")).kinds == []


@pytest.mark.needs("kustomize")
def test_an_environment_that_does_not_render_is_the_only_finding(repo):
    repo.lay(EXAMPLES / "kustomize").policy(approvers=["dana"]).delete("overlays/prod/size.yaml")
    [finding] = lint(repo).findings
    assert (finding.kind, finding.severity, finding.environment) == ("unreadable", "error", "prod")


@pytest.mark.needs("kustomize")
def test_a_permit_cannot_select_a_source_by_its_file_but_a_forbid_can(repo):
    repo.lay(EXAMPLES / "kustomize").policy(
        approvers=["dana"],
        permit=[{"id": "by-file", "file": "base/orders.yaml", "operation": "change"}],
        forbid=[{"id": "claim", "file": "base/receipts.yaml", "why": "Data."}],
    )
    [finding] = lint(repo).findings
    assert finding.rule == "by-file"
    assert "judged by what it renders" in finding.message
