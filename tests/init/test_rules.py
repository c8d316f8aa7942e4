"""Which past edits become a permit, and which become a question in the draft."""

import pytest

from tests.support.histories import deployment, resource


def commit_each(repo, file, *bodies):
    return [repo.write(file, body).commit(f"Edit {file}") for body in bodies]


def release(version, name="db", **values):
    spec = {"chart": {"spec": {"version": version}}, "values": values}
    return resource("HelmRelease", name, "helm.toolkit.fluxcd.io/v2", spec=spec)


@pytest.fixture
def apps(repo):
    for name in ("api", "web", "worker"):
        repo.write(f"apps/{name}.yaml", deployment(name))
    return repo.land()


def test_image_bumps_across_a_folder_are_one_rule_that_names_its_commits(apps, init):
    [first] = commit_each(apps, "apps/api.yaml", deployment("api", "1.0.1"))
    [second] = commit_each(apps, "apps/web.yaml", deployment("web", "1.1.0"))
    drafted = init()
    assert drafted.permits == {"image-bumps": {"file": "apps/**", "operation": "image", "bound": {"semver": "minor"}}}
    assert f"# 2 commits ({second[:7]}, {first[:7]})" in drafted.text


def test_a_lone_major_release_counts_as_a_bump_and_stays_a_question(apps, init):
    commit_each(apps, "apps/api.yaml", deployment("api", "1.0.1"))
    commit_each(apps, "apps/web.yaml", deployment("web", "2.0.0"))
    drafted = init()
    assert drafted.permits["image-bumps"]["bound"] == {"semver": "minor"}
    assert "image of Deployment/web" in drafted.under("happened once")


def test_recurring_edits_to_one_resource_give_a_permit_for_that_resource_only(apps, init):
    commit_each(apps, "apps/api.yaml", deployment("api", "main-1a2b3c4"), deployment("api", "main-2b3c4d5"))
    [rule] = init().permits.values()
    assert rule["resource"] == "Deployment/api"
    assert apps.land().write("apps/api.yaml", deployment("api", "main-3c4d5e6")).check().kinds == []


def test_a_rollback_does_not_remove_the_bound(apps, init):
    commit_each(apps, "apps/api.yaml", deployment("api", "1.0.1"), deployment("api", "1.0.0"))
    commit_each(apps, "apps/web.yaml", deployment("web", "1.0.1"))
    assert init().permits["image-bumps"]["bound"] == {"semver": "minor"}


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ("main-1a2b3c4", "main-0123456", True),
        ("1.0.0", "1.1.0", True),
        *(("1.0.0", new, False) for new in ("2.0.0", "0.9.0", "latest", "main-0123456")),
    ],
)
def test_tags_with_hashes_let_no_other_kind_of_tag_pass(apps, init, old, new, passes):
    apps.write("apps/worker.yaml", deployment("worker", old)).land()
    commit_each(apps, "apps/api.yaml", deployment("api", "1.0.1"), deployment("api", "main-1a2b3c4"))
    commit_each(apps, "apps/web.yaml", deployment("web", "1.0.1"), deployment("web", "main-f00dfee"))
    init()
    assert apps.land().write("apps/worker.yaml", deployment("worker", new)).check().status == (0 if passes else 1)


def test_tags_such_as_latest_and_stable_get_no_rule(apps, init):
    for name in ("api", "web"):
        commit_each(apps, f"apps/{name}.yaml", *(deployment(name, tag) for tag in ("latest", "stable")))
    drafted = init()
    assert drafted.permits == {}
    assert "image of Deployment/api" in drafted.under("These recur")


def test_a_permit_for_dated_tags_refuses_an_older_date(repo, init):
    commit_each(repo, "api.yaml", *(deployment("api", tag) for tag in ("20260101", "20260301", "20260501")))
    init()
    assert repo.land().write("api.yaml", deployment("api", "20260701")).check().kinds == []
    assert repo.write("api.yaml", deployment("api", "20200101")).check().kinds == ["out-of-bounds"]


def test_digest_updates_give_a_permit_for_digests_only(apps, init):
    for name in ("api", "web"):
        commit_each(apps, f"apps/{name}.yaml", *(deployment(name, f"latest@sha256:{each * 64}") for each in "ab"))
    assert init().permits == {"image-bumps": {"file": "apps/**", "operation": "image", "bound": {"semver": "digest"}}}


def test_a_range_from_small_workloads_does_not_cut_down_a_large_one(apps, init):
    apps.write("apps/large.yaml", deployment("large", replicas=40)).land()
    for name in ("api", "web", "worker"):
        commit_each(apps, f"apps/{name}.yaml", deployment(name, replicas=4))
    assert init().permits["scale-deployment"]["bound"] == {"min": 2, "max": 4, "step": 2}
    assert apps.land().write("apps/large.yaml", deployment("large", replicas=4)).check().kinds == ["out-of-bounds"]


def test_replicas_memory_and_variables_get_the_range_that_was_seen(repo, init):
    sizes = [(3, "512Mi", "10"), (6, "1Gi", "25"), (2, "768Mi", "15")]
    commit_each(repo, "api.yaml", *(deployment("api", "1", count, size, {"POOL": pool}) for count, size, pool in sizes))
    assert {name: rule["bound"] for name, rule in init().permits.items()} == {
        "scale-api": {"min": 2, "max": 6},
        "api-memory": {"min": "512Mi", "max": "1Gi"},
        "api-pool": {"min": 10, "max": 25},
    }


def test_scaling_to_zero_is_left_out_of_the_range(apps, init):
    commit_each(apps, "apps/api.yaml", *(deployment("api", replicas=count) for count in (4, 0, 3)))
    drafted = init()
    assert drafted.permits["scale-api"]["bound"] == {"min": 2, "max": 4}
    assert "spec.replicas of Deployment/api" in drafted.under("happened once")


@pytest.mark.parametrize(
    ("versions", "level"),
    [
        (["1.0.1", "1.0.2"], "patch"),
        (["1.0.1", "1.1.0"], "minor"),
        (["1.0.1", "1.1.0", "2.0.0"], "minor"),
        (["2.0.0", "3.0.0"], "major"),
    ],
)
def test_chart_versions_get_the_level_that_recurs(repo, init, versions, level):
    commit_each(repo, "mail.yaml", *(release(version, "mail") for version in ["1.0.0", *versions]))
    assert init().permits["mail-chart-versions"]["bound"] == {"semver": level}


def test_a_database_gets_no_more_than_patch_releases_whatever_recurs(repo, init):
    commit_each(repo, "db.yaml", *map(release, ["1.0.0", "1.0.1", "1.0.2", "2.0.0", "3.0.0"]))
    assert init().permits["db-chart-versions"]["bound"] == {"semver": "patch"}


def test_log_levels_get_the_values_that_were_seen(repo, init):
    commit_each(repo, "api.yaml", *(deployment("api", env={"LOG_LEVEL": each}) for each in ("info", "debug", "info")))
    [rule] = init().permits.values()
    assert (rule["env"], rule["bound"]) == ("LOG_LEVEL", {"one_of": ["debug", "info"]})


def test_a_restart_counter_may_keep_rising(repo, init):
    commit_each(repo, "api.yaml", *(deployment("api", env={"RESTART_ME": each}) for each in "123"))
    assert init().permits["api-restart-me"]["bound"] == {"direction": "up"}


def test_recurring_restarts_get_a_permit(repo, init):
    body = deployment("api")
    commit_each(repo, "api.yaml", body)
    for day in ("2026-01-01", "2026-01-02"):
        body["spec"]["template"]["metadata"] = {"annotations": {"kubectl.kubernetes.io/restartedAt": day}}
        commit_each(repo, "api.yaml", body)
    assert init().permits == {"api-restarts": {"resource": "Deployment/api", "operation": "restart"}}


def test_a_single_commit_gives_no_permit_however_much_it_changes(apps, init):
    for name in ("api", "web", "worker"):
        apps.write(f"apps/{name}.yaml", deployment(name, "1.0.1"))
    commit = apps.commit()
    drafted = init()
    assert drafted.permits == {}
    assert f"{commit[:7]}: changing image of Deployment/api, and 2 more" in drafted.under("happened once")


def test_many_releases_to_staging_do_not_justify_a_permit_for_production(repo, init):
    files = ["apps/api/staging.yaml", "apps/web/staging.yaml", "apps/api/prod.yaml"]
    for file in files:
        repo.write(file, deployment(file.split("/")[1]))
    repo.land()
    for file in files:
        commit_each(repo, file, deployment(file.split("/")[1], "1.0.1"))
    assert [rule["file"] for rule in init().permits.values()] == ["apps/**/staging.yaml"]


def test_a_resource_that_is_written_twice_is_named_with_its_file(repo, init):
    repo.write("prod/api.yaml", deployment("api"))
    commit_each(repo, "staging/api.yaml", *(deployment("api", replicas=count) for count in (1, 2, 3)))
    assert init().permits["scale-api"]["file"] == "staging/api.yaml"


def test_edits_to_a_resource_that_was_deleted_give_no_rule(apps, init):
    commit_each(apps, "apps/api.yaml", deployment("api", "1.0.1"), deployment("api", "1.0.2"))
    apps.delete("apps/api.yaml").commit()
    assert init().permits == {}


@pytest.mark.parametrize(
    ("file", "body", "question"),
    [
        ("db.yaml", lambda n: release("1.0.0", persistence={"size": f"{n}Gi"}), "delete data"),
        ("db.yaml", lambda n: release("1.0.0", backup={"retention": f"{n}d"}), "delete data"),
        ("db.yaml", lambda n: release("1.0.0", securityContext={"runAsUser": n}), "access rights"),
        ("role.yaml", lambda n: resource("Role", "r", "rbac.authorization.k8s.io/v1", rules=[{"n": n}]), "access"),
        ("job.yaml", lambda n: resource("CronJob", "j", "batch/v1", spec={"schedule": f"0 {n} * * *"}), "These recur"),
        ("api.yaml", lambda n: resource("Service", "api", spec={"ports": [{"port": n}]}), "These recur"),
        ("api.yaml", lambda n: deployment("api", env={"DB_HOST": f"db-{n}"}), "These recur"),
        ("run.sh", lambda n: f"echo {n}\n", "These recur"),
        ("db.yaml", lambda n: release("1.0.0", image=f"mirror-{n}.example.com/db:1.0.0"), "These recur"),
    ],
)
def test_risky_or_unbounded_edits_stay_questions_however_often_they_recur(repo, init, file, body, question):
    *_, last = commit_each(repo, file, *map(body, (1, 2, 3, 4)))
    drafted = init()
    assert drafted.permits == {}
    assert last[:7] in drafted.under(question)


def test_deleted_claims_are_a_question_and_the_rest_are_protected(repo, init):
    for name in ("a", "b", "c"):
        repo.write(f"{name}.yaml", resource("PersistentVolumeClaim", name))
    repo.land().delete("a.yaml").land().delete("b.yaml").land()
    assert "deleting PersistentVolumeClaim/a" in init().under("delete data")
    assert repo.land().delete("c.yaml").check().kinds == ["forbidden"]


@pytest.mark.parametrize("file", [".github/workflows/ci.yml", "Taskfile.yaml", "scripts/values.yaml"])
def test_edits_to_ci_and_tools_get_no_rule_and_no_question(repo, init, file):
    commit_each(repo, file, *({"container": {"image": f"example.com/ci:1.0.{n}"}} for n in range(4)))
    drafted = init()
    assert drafted.permits == {}
    assert file not in drafted.text
