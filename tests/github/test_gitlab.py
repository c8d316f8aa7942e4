"""The job of docs/gitlab.md, run in a clone such as GitLab makes."""

import subprocess

import pytest
import yaml
from junitparser import JUnitXml

from tests.support.manual import named_blocks
from tests.support.repos import Repo, clean_env


@pytest.mark.parametrize(("replicas", "status"), [(6, 0), (1, 1)])
def test_the_script_of_the_manuals_job_judges_a_merge_request(shop, tmp_path, replicas, status):
    [block] = named_blocks("gitlab-job")
    job = yaml.safe_load(block)["gitops-guard"]
    head = shop.replace("apps/api.yaml", "replicas: 4", f"replicas: {replicas}").propose()
    shop.git("clone", "--quiet", "--single-branch", "--branch=proposal", ".", tmp_path / "build")
    build = Repo(tmp_path / "build")
    env = clean_env(CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main", CI_COMMIT_SHA=head, **job["variables"])
    done = subprocess.run(["sh", "-ec", "\n".join(job["script"])], cwd=build.path, env=env, capture_output=True)
    [suite] = JUnitXml.fromfile(str(build.path / job["artifacts"]["reports"]["junit"]))
    assert (done.returncode, suite.tests, suite.failures) == (status, 1, status)
