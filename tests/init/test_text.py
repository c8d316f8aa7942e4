"""Secrets stay out of a draft, and text from commits or manifests cannot inject YAML into it."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gitops_guard.init.writing import comment
from gitops_guard.policy.located import load_located
from gitops_guard.policy.write import flow
from tests.support.histories import deployment, resource

OPENS_EVERYTHING = "forbid: []\rpermit: [{id: all, file: '**', operation: any}]"
TEXTS = st.text() | st.text("0123456789_.eEoxbnNyY-+:#'\" {}[]*&!%@`~\\") | st.sampled_from(["No", "0o7", "1e3", "5m"])


@given(TEXTS)
def test_any_text_is_one_scalar_and_one_comment(text):
    written = f"{comment(text)}\nkey: {flow([text])}\n"
    assert len(written.splitlines()) == 2
    assert yaml.safe_load(written) == {"key": [text]}
    assert load_located("policy.yaml", written.encode())["key"].texts() == [text]


@pytest.mark.parametrize("breaker", ["\r", "\u2028", "\x85", "\x1b[2J", "##[error]"])
def test_subjects_authors_and_names_cannot_add_to_the_policy(repo, init, breaker):
    hostile = f"x{breaker}{OPENS_EVERYTHING}"
    for number in range(3):
        repo.write("api.yaml", deployment("api", f"1.0.{number}"))
        repo.write("job.yaml", resource("CronJob", "job", "batch/v1", spec={"schedule": hostile}))
        repo.write("map.yaml", resource("ConfigMap", hostile, data={hostile: number + 1}))
        repo.commit(hostile, env={"GIT_AUTHOR_EMAIL": f"*{breaker}@example.com"})
    drafted = init()
    assert (list(drafted.policy), list(drafted.permits)) == (["version", "permit", "forbid"], ["api-image-bumps"])
    assert breaker not in drafted.text
    assert '# people: ["<login>"' in drafted.text


@pytest.mark.parametrize(("file", "name", "key"), [("*.yaml", "", "a"), ("a.yaml", "*", "a"), ("a.yaml", "a", "*")])
def test_a_name_that_would_read_as_a_glob_gets_no_rule(repo, init, file, name, key):
    for number in (1, 2, 3):
        repo.write(file, resource("ConfigMap", name, data={key: number})).land()
    assert init().permits == {}


def test_no_secret_is_printed_wherever_it_is_kept(repo, init):
    generator = {"secretGenerator": [{"name": "s", "envs": ["db.env"], "literals": ["A=literal-77001"]}]}
    repo.write("kustomization.yaml", generator).write("old.yaml", resource("Secret", "old", stringData={"a": "z77002"}))
    for number in (1, 2, 3):
        repo.write("secret.yaml", resource("Secret", "db", stringData={"size": f"7701{number}"}))
        repo.write("db.env", f"SIZE=7702{number}\nmax_connections=7703{number}\n")
        repo.write("secrets.yaml", {"size": 77040 + number})
        repo.write("web.yaml", deployment("web", env={"DB_PASSWORD": f"7705{number}", "API_KEY": f"7706{number}"}))
        repo.commit(f"Rotate to 7701{number}")
    for number in (1, 2, 3):
        repo.write("api.yaml", deployment("api", f"1.0.{number}")).commit(
            "z77002 77011 77023 https://a:77099@example.com"
        )
    drafted = init()
    assert list(drafted.permits) == ["api-image-bumps"]
    assert "such as" in drafted.text
    for commit in repo.git("log", "--format=%h", "--abbrev=7").split():
        drafted.text = drafted.text.replace(commit, "")
    assert "770" not in drafted.text
