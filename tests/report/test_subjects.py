"""A commit's subject may quote a password from the files that it changes."""

import pytest

from gitops_guard.model.secrets import Secrets
from gitops_guard.read.files import read_manifests
from gitops_guard.report.masking import Mask, masked_subject


@pytest.mark.parametrize("login", ["scott/tiger1234@db", 'scott/"tiger1234\n  more"@db'])
def test_a_password_is_hidden_also_where_it_runs_over_two_lines(login):
    docs = read_manifests(f"login: {login}\n".encode(), "values.yaml").docs
    secrets = Mask(Secrets(holders=docs)).for_subjects()
    assert "tiger1234" not in masked_subject("Log in with tiger1234", secrets)
