"""A variable file that the policy does not list must not hide a deleted database in silence."""

import pytest

from tests.support.repos import PERMIT_ALL
from tests.terraform.estate import FILES, VALUES

STAGING = "infra/staging.tfvars"


@pytest.fixture
def unlisted(estate):
    """The root's databases come from a file that is not under `var_files`, and a permit allows every file."""
    return estate.policy(environments={"prod": {"terraform": "infra"}}, permit=PERMIT_ALL, invariants=None).land()


def unseen(result):
    return [(finding.severity, finding.file) for finding in result.findings if finding.kind == "unseen"]


def test_an_edit_to_a_file_that_sets_an_unknown_variable_is_unseen(unlisted):
    result = unlisted.replace(VALUES, "orders", "shop").check()
    assert unseen(result) == [("warning", VALUES)]
    assert "`var_files`" in result.warnings[0].remedy


def test_under_unseen_error_it_fails_also_when_the_file_is_deleted(unlisted):
    assert unlisted.policy(unseen="error").land().delete(VALUES).check().kinds == ["unseen"]


def test_lint_warns_of_the_file_before_anyone_edits_it(unlisted):
    assert unseen(unlisted.run("lint", "--format", "json")) == [("warning", VALUES)]


def test_an_ignored_file_gets_no_warning(unlisted):
    unlisted.policy(ignore=VALUES).land().replace(VALUES, "orders", "shop")
    assert unseen(unlisted.check()) + unseen(unlisted.run("lint", "--format", "json")) == []


def test_another_stages_file_gets_no_warning_if_the_root_has_all_its_values(estate):
    estate.write(STAGING, FILES[VALUES]).policy(permit=PERMIT_ALL).land().replace(STAGING, "orders", "shop")
    assert unseen(estate.check()) + unseen(estate.run("lint", "--format", "json")) == []


def test_a_file_that_no_longer_parses_is_still_unseen(unlisted):
    assert unseen(unlisted.write(VALUES, "databases = {\n").check()) == [("warning", VALUES)]


def test_a_draft_for_terraform_alone_suggests_a_permit_for_terraform(repo):
    for path, text in FILES.items():
        repo.write(path, text)
    draft = repo.land().run("init", "--stdout").out
    assert ("allocated_storage" in draft, "Deployment" in draft) == (True, False)
