import json
import shutil

import pytest

from tests.render.remote.deployments import FIRST, HARMLESS, Flux, Origin
from tests.support.remotes import raw_answer, web_server
from tests.support.repos import POLICY


def test_a_refusal_is_in_the_log_the_annotations_the_summary_and_the_outputs(unlisted):
    step = unlisted.run()
    [annotation] = step.annotations("error")
    assert annotation.startswith("::error file=apps/api.yaml,line=27,")
    assert "error[unlisted]" in step.log.out
    assert step.summary.startswith("## ❌ gitops-guard failed")
    assert (step.status, step.outputs["verdict"]) == (1, "fail")
    assert unlisted.workspace.git("status", "--porcelain") == ""


def test_warn_only_passes_the_job_and_keeps_the_verdict(unlisted):
    step = unlisted.run(warn_only="true")
    assert (step.status, step.outputs["verdict"]) == (0, "fail")
    assert "warn-only" in step.summary


def test_a_switch_that_is_neither_true_nor_false_is_refused(unlisted):
    step = unlisted.run(warn_only="no")
    assert (step.status, step.log.err) == (2, "error: the input `warn-only` is `no`\nhelp:  write true or false\n")


def test_the_policy_input_names_another_file(shop, job):
    shop.move(POLICY, "guard/policy.yaml").land().replace("apps/api.yaml", "replicas: 4", "replicas: 5")
    assert job.open_pull_request().checkout().run().status == 2
    assert job.run(policy="guard/policy.yaml").report.changes[0].rule == "scale-api"


@pytest.mark.parametrize(("environment", "status"), [("ops", 0), ("ops, apps", 1), ("ops\napps\n", 1), ("typo", 2)])
def test_the_environment_input_takes_a_list(shop, job, environment, status):
    shop.policy(environments={"apps": {"files": ["apps/**"]}, "ops": {"files": ["ops/**"]}}, invariants=None).land()
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 1")
    assert job.open_pull_request().checkout().run(environment=environment).status == status


def test_sarif_file_is_written_with_its_folder(unlisted):
    unlisted.run(sarif_file="out/guard.sarif")
    [result] = json.loads(unlisted.workspace.read("out/guard.sarif"))["runs"][0]["results"]
    assert result["ruleId"] == "unlisted"


@pytest.mark.parametrize(("link", "target"), [("out", ""), ("out/guard.sarif", "guard.sarif")])
def test_sarif_file_is_not_written_through_a_link_that_the_change_made(shop, job, tmp_path, link, target):
    shop.link(link, tmp_path / target)
    assert job.open_pull_request().checkout().run(sarif_file="out/guard.sarif").status == 2
    assert not (tmp_path / "guard.sarif").exists()


def test_a_job_with_no_checkout_is_told_so(unlisted):
    shutil.rmtree(unlisted.workspace.path / ".git")
    assert "actions/checkout" in unlisted.run().log.err


@pytest.mark.needs("kustomize", "helm")
def test_the_action_fetches_charts_even_if_the_offline_variable_is_set(shop, job, tmp_path):
    with web_server(tmp_path / "web") as web:
        web.on_request = lambda path: [raw_answer(429, Retry_After=600)]
        origin = Origin("index", f"{web.url}/charts", web.requests)
        deployer = Flux(shop).allow(origin.url)
        deployer.chart(origin, FIRST).policy(invariants=None, windows=None, verify=None).land()
        deployer.chart(origin, HARMLESS)
        step = job.open_pull_request().checkout().run({"GITOPS_GUARD_OFFLINE": "1"})
        assert (step.status, "429" in step.log.err) == (2, True)
        step = job.run(warn_only="true")
        assert (step.status, step.outputs["verdict"], len(step.annotations("warning"))) == (0, "error", 1)
