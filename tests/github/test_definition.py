"""action.yml, its installer and the example workflows, under the real linters and the real runner."""

import json
import os
import re
import sys
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.github import TOKEN
from tests.support.installs import PINS, SMALL_POOL, pip_env, release
from tests.support.needs import CEL_ENGINE, PACKAGE_INDEX
from tests.support.repos import EXAMPLES, POLICY, ROOT
from tests.support.workflows import actionlint_with_the_action, assert_zizmor_finds_nothing, run

WORKFLOWS = sorted((EXAMPLES / "workflows").glob("*.yml"))
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def test_the_pins_meet_what_the_project_asks_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    pins = re.findall(r"^([\w.-]+)==(\S+)", PINS.read_text(), re.MULTILINE)
    needed = project["project"]["dependencies"] + project["project"]["optional-dependencies"]["cel"]
    for wanted in map(Requirement, needed + project["build-system"]["requires"]):
        versions = [version for name, version in pins if canonicalize_name(name) == canonicalize_name(wanted.name)]
        assert versions and all(version in wanted.specifier for version in versions), wanted


def test_every_input_reaches_a_step():
    passed = {name: value for step in ACTION["runs"]["steps"] for name, value in step["env"].items()}
    for name in ACTION["inputs"]:
        assert passed[f"INPUT_{name.upper().replace('-', '_')}"] == f"${{{{ inputs.{name} }}}}"


@pytest.mark.needs("actionlint")
def test_actionlint_accepts_the_workflows_and_their_use_of_the_action(repo):
    assert run("actionlint", *WORKFLOWS) == (0, "")
    assert actionlint_with_the_action(repo, {file.name: file.read_text() for file in WORKFLOWS}) == (0, "")


@pytest.mark.needs("zizmor")
def test_zizmor_finds_nothing():
    assert_zizmor_finds_nothing("action.yml", *WORKFLOWS)


class TestInstaller:
    """The interpreters here are scripts that report a version, and fail at anything else."""

    @pytest.fixture
    def install(self, tmp_path):
        cached = [(version, f"cache/Python/{version}/x64/bin") for version in ("3.98.0", "3.14.1")]
        for version, folder in (("3.9.2", "old"), *cached, ("3.100.1", "bin")):
            python = tmp_path / folder / "python3"
            python.parent.mkdir(parents=True)
            python.write_text(f'#!/bin/sh\n[ "$2" = -c ] && echo "{version} $0"\n')
            python.chmod(0o755)
        for name in ("bash", "dirname", "mktemp", "awk", "sort", "grep"):
            (tmp_path / "bin" / name).symlink_to(run("sh", "-c", f"command -v {name}")[1].strip())

        def install(python):
            path = os.pathsep.join(str(tmp_path / folder) for folder in ("old", "bin"))
            folders = {"RUNNER_TEMP": str(tmp_path), "RUNNER_TOOL_CACHE": str(tmp_path / "cache")}
            env = {"PATH": path, "INPUT_PYTHON": python, **folders}
            return run("bash", ROOT / "action/install.sh", cwd=tmp_path, env=env)

        return install

    @pytest.mark.parametrize(
        ("python", "said"),
        [
            ("", "with Python 3.14.1, 3.100.1, 3.98.0;"),
            ("3.98", "with Python 3.98.0;"),
            ("3.9", "Python 3.9.2 is too old: gitops-guard needs 3.11"),
            ("old/python3", "Python 3.9.2 is too old"),
            ("python9", "Found no Python by the name python9"),
        ],
    )
    def test_it_tries_the_newest_with_a_cel_engine_first_and_says_why_it_stops(self, install, python, said):
        status, output = install(python)
        assert (status, output.startswith("::error "), said in output) == (2, True, True), output


@pytest.mark.needs("act", PACKAGE_INDEX)
class TestUnderAct:
    @pytest.fixture
    def act(self, job, tmp_path):
        def act():
            workflow = yaml.safe_load((EXAMPLES / "workflows/guard.yml").read_text())
            workflow["on"] = workflow.pop(True)
            steps = workflow["jobs"]["guard"]["steps"]
            sarif = str(tmp_path / "guard.sarif")
            steps[-1] |= {"id": "guard", "with": {"python": sys.executable, "sarif-file": sarif}}
            show = 'echo "verdict=$VERDICT report=$(head -c 1 "$REPORT") python=$(command -v python3)"'
            outputs = {name.upper(): f"${{{{ steps.guard.outputs.{name} }}}}" for name in ("verdict", "report")}
            check_pins = '"$RUNNER_TEMP"/gitops-guard-*/venv/bin/python -I -m pip check'
            steps.append({"if": "always()", "env": outputs, "run": f"{show}\n{check_pins}\ncat {sarif} || true"})
            (tmp_path / "guard.yml").write_text(json.dumps(workflow))
            given = job.open_pull_request().checkout().environment()
            return run(
                *("act", "pull_request", "-W", tmp_path / "guard.yml", "-e", given["GITHUB_EVENT_PATH"]),
                *("-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server"),
                *("--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"),
                *("--action-offline-mode", "--action-cache-path", tmp_path / "act", "-s", f"GITHUB_TOKEN={TOKEN}"),
                *("--local-repository", f"OWNER/gitops-guard@v1={release(tmp_path / 'release').path}"),
                *(f"--env={name}={value}" for name, value in given.items() if name.endswith("_URL")),
                cwd=job.workspace.path,
                env=pip_env(ACT_DISABLE_VERSION_CHECK="1"),
            )

        return act

    def test_a_good_change_passes_and_nothing_of_it_is_run(self, shop, act, tmp_path):
        for module in ("gitops_guard/__init__", "click", "pip", "venv", "sitecustomize"):
            shop.write(f"{module}.py", f"open({str(tmp_path / 'ran')!r}, 'w')\n")
        shop.policy(ignore=["**/*.py"]).land().replace("apps/api.yaml", "replicas: 4", "replicas: 6")
        status, log = act()
        assert status == 0, log
        assert "allowed by scale-api" in log
        assert f"verdict=pass report={{ python={run('sh', '-c', 'command -v python3')[1]}" in log
        assert "No broken requirements found" in log
        assert not (tmp_path / "ran").exists()

    @pytest.mark.needs(CEL_ENGINE)
    def test_a_bad_change_fails_with_an_annotation_on_its_line(self, shop, act):
        shop.policy(invariants=[*yaml.safe_load(shop.read(POLICY))["invariants"], SMALL_POOL]).land()
        shop.replace("apps/api.yaml", 'value: "15"', 'value: "50"')
        status, log = act()
        assert status == 1, log
        assert "title=gitops-guard[small-pool]::Deployment/api: its pool is too large" in log
        assert re.search(r"::error file=apps/api\.yaml,line=29,title=gitops-guard\[db-connections\]::.*220", log), log
        assert "verdict=fail report={" in log
        assert "/OWNER/gitops-guard/blob/v1/docs/findings.md#invariant" in log
