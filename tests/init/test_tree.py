"""The parts of a draft that come from the files, and not from the history."""

import os
import shutil

import pytest

from tests.support.histories import BOT, PERSON, Overlays, deployment, resource
from tests.support.repos import EXAMPLES, POLICY

WITH_POLICY = sorted(policy.parent.name for policy in EXAMPLES.glob(f"*/{POLICY}"))


def example(repo, name):
    return repo.lay(EXAMPLES / name).delete(POLICY).land()


@pytest.mark.needs("kustomize", "helm")
@pytest.mark.parametrize("name", WITH_POLICY)
def test_each_example_gets_a_starter_that_passes_lint(repo, init, name):
    example(repo, name)
    assert init().permits == {}


def test_the_proposed_ceiling_and_window_work_once_uncommented(repo, init):
    example(repo, "shop")
    drafted = init()
    assert "invariants" not in drafted.policy
    assert "duration: 30m}  # 30 4 * * *" in drafted.text
    repo.write(POLICY, drafted.uncommented("windows:")).land()
    assert repo.run("lint").status == 0
    repo.replace("apps/api.yaml", '"15"', '"45"').replace("ops/vacuum.yaml", "30 4 ", "30 12 ")
    broken = [finding.rule for finding in repo.check().errors if finding.kind == "invariant"]
    assert sorted(broken) == ["db-connections", "db-vacuum-timing"]


def test_the_starter_rules_work_once_uncommented(repo, init):
    example(repo, "shop")
    repo.write(POLICY, init().uncommented("permit:")).land()
    assert repo.replace("apps/api.yaml", "replicas: 4", "replicas: 5").check().kinds == []


def test_a_limit_in_an_argument_and_a_pool_in_a_configmap_are_found(repo, init):
    database, api = deployment("db"), deployment("api")
    database["spec"]["template"]["spec"]["containers"][0]["args"] = ["-c", "max_connections=10"]
    api["spec"]["template"]["spec"]["containers"][0]["envFrom"] = [{"configMapRef": {"name": "api"}}]
    settings = resource("ConfigMap", "api", data={"DB_POOL_MAX": "20", "THREAD_POOL_SIZE": "9"})
    repo.write("db.yaml", database).write("api.yaml", api).write("settings.yaml", settings).land()
    repo.write(POLICY, init().uncommented("invariants:"))
    [finding] = repo.run("lint", "--format", "json").errors
    assert (finding.detail["total"], finding.detail["allowed"]) == (40, 9)


@pytest.mark.needs("kustomize")
def test_only_overlays_that_render_become_environments(repo, init):
    Overlays(repo, 1)
    repo.write("overlays/dev/kustomization.yaml", {"resources": ["../../base", "missing.yaml"]})
    repo.write("overlays/qa/kustomization.yaml", {"resources": ["../../base", "https://example.com/base"]}).land()
    drafted = init()
    assert drafted.policy["environments"] == {name: {"kustomize": f"overlays/{name}"} for name in ("prod", "staging")}
    assert "rendering fails: overlays/dev" in drafted.text
    assert "needs a source under `remote`: overlays/qa" in drafted.text


@pytest.mark.needs("helm")
def test_a_charts_values_files_become_environments(repo, init):
    example(repo, "helm")
    environments = init().policy["environments"]
    assert {name: each["helm"]["values"] for name, each in environments.items()} == {
        "prod": ["values/prod.yaml"],
        "staging": ["values/staging.yaml"],
    }


@pytest.mark.needs("helm")
def test_environments_are_commented_out_if_fewer_commits_fit_a_rule_with_them(repo, init):
    repo.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "app", "version": "1.0.0"})
    repo.write("chart/values.yaml", {"imageTag": "none"})
    repo.write("chart/templates/build.yaml", resource("ConfigMap", "app", data={"build": "b-{{ .Values.imageTag }}"}))
    for tag in ("1a2b3c4", "2b3c4d5", "3c4d5e6"):
        repo.write("env/prod.yaml", {"imageTag": tag}).land()
    drafted = init()
    assert "\n# environments:\n" in drafted.text
    assert [rule["file"] for rule in drafted.permits.values()] == ["env/prod.yaml"]


def test_without_a_renderer_overlays_are_judged_as_written(repo, init, tmp_path):
    Overlays(repo, 1).add_twenty()
    (tmp_path / "bin").mkdir()
    os.symlink(shutil.which("git"), tmp_path / "bin/git")
    drafted = init(env={"PATH": str(tmp_path / "bin")})
    assert "kustomize is not installed" in drafted.text
    assert "**.images[*].newTag" in drafted.permits["image-releases"]["field"]


@pytest.mark.parametrize(
    ("file", "kinds"),
    [
        ("docs/notes.md", []),
        ("AGENTS.md", ["unlisted"]),
        ("CLAUDE.md", ["unlisted"]),
        (".github/copilot-instructions.md", ["unlisted"]),
        ("site/page.md", ["unlisted"]),
        ("chart/templates/hidden.md", ["unlisted"]),
    ],
)
def test_prose_is_ignored_unless_it_is_deployed_or_instructs_an_agent(repo, init, file, kinds):
    repo.write("docs/notes.md", "a").write("AGENTS.md", "a").write("site/page.md", "a")
    repo.write("site/kustomization.yaml", {"configMapGenerator": [{"name": "site", "files": ["index=page.md"]}]})
    repo.write("chart/Chart.yaml", {"name": "chart"}).land()
    init()
    assert repo.land().write(file, "b").check().kinds == kinds


def test_people_are_suggested_and_bots_are_not(repo, init):
    robot = {"GIT_AUTHOR_NAME": "Example CI", "GIT_AUTHOR_EMAIL": "builds@example.com"}
    on_github = {"GIT_AUTHOR_NAME": "Sam", "GIT_AUTHOR_EMAIL": "7+Sam@users.noreply.github.com"}
    repo.write(".github/CODEOWNERS", "* @example/platform\n/db/ @example/dba\n")
    for author in (PERSON, PERSON, BOT, robot, on_github, PERSON):
        repo.commit(env=author)
    drafted = init()
    assert '# people: ["dana@example.com", sam]' in drafted.text
    assert drafted.policy == {"version": 1, "owner": "@example/platform"}
