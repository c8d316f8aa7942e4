"""The Action's reports link to docs/findings.md, in the version of the Action that the workflow uses."""

import json

import pytest

VERSION = {"GUARD_REPOSITORY": "example/gitops-guard", "GUARD_REF": "v1"}
COMMAND = "For examples and cures, run `gitops-guard explain unlisted`."


def publish(job, github, variables):
    """Runs the Action. Returns the step, its summary and comment, and the rule in its SARIF file."""
    step = job.run(variables, comment="true", sarif_file="guard.sarif")
    [comment] = github.comments
    [rule] = json.loads(job.workspace.read("guard.sarif"))["runs"][0]["tool"]["driver"]["rules"]
    return step, (step.summary, comment["body"]), rule


def test_the_summary_the_comment_and_sarif_link_to_the_section_on_the_kind(unlisted, github):
    step, pages, rule = publish(unlisted, github, VERSION)
    url = f"{github.url}/example/gitops-guard/blob/v1/docs/findings.md#unlisted"
    for page in pages:
        assert (f"Examples and cures: [unlisted]({url})." in page, COMMAND in page) == (True, False)
    assert rule["helpUri"] == url
    assert COMMAND in step.log.out


def test_a_finding_with_a_rule_links_to_its_kind_and_not_to_the_rules_id(shop, job, github):
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 1")
    _, pages, rule = publish(job.open_pull_request().checkout(), github, VERSION)
    assert (rule["id"], rule["helpUri"].rpartition("/")[2]) == ("scale-api", "findings.md#out-of-bounds")
    assert all(f"({rule['helpUri']})" in page for page in pages)


# GitHub leaves both variables empty for a local Action, as in `uses: ./`.
@pytest.mark.parametrize("empty", [["GUARD_REPOSITORY"], ["GUARD_REF"], list(VERSION)], ids=" ".join)
def test_without_the_actions_version_the_reports_name_the_command(unlisted, github, empty):
    _, pages, rule = publish(unlisted, github, VERSION | dict.fromkeys(empty, ""))
    for page in pages:
        assert (COMMAND in page, "findings.md" in page) == (True, False)
    assert "helpUri" not in rule


def test_a_summary_with_no_findings_has_no_link(shop, job):
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 5")
    step = job.open_pull_request().checkout().run(VERSION)
    assert (step.status, "cures" in step.summary) == (0, False)
