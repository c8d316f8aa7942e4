"""Tests of the process that validates policies. Each runs in a new interpreter, because pytest's has threads."""

import json
import re
import subprocess
import sys

import pytest

from gitops_guard.policy.schema_files import validator_of
from tests.policy.test_schema import damaged_policies
from tests.support.repos import POLICY, clean_env

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it starts only on Linux")
_START = """
import json, os, signal, sys
from gitops_guard.policy import validating_process

validating_process.usable_cores = lambda: 2
process, real_fork, children = validating_process.VALIDATING_PROCESS, os.fork, []
os.fork = lambda: children.append(real_fork()) or children[-1]
"""


def printed_by(script, given=None):
    command = [sys.executable, "-c", _START + script]
    done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True, timeout=60)
    assert done.stderr == ""
    return json.loads(done.stdout)


def test_the_process_accepts_the_same_policies_as_jsonschema_does_directly():
    policies, validator = list(damaged_policies(300)), validator_of("policy")
    script = """
with process.running():
    print(json.dumps([process.finds_valid(policy, "policy") for policy in json.load(sys.stdin)]))
"""
    answers = printed_by(script, policies)
    assert answers == [validator.is_valid(policy) for policy in policies]
    assert set(answers) == {True, False}


def test_a_value_that_cannot_be_sent_is_not_found_valid_and_the_next_one_is_answered():
    script = """
with process.running():
    print(json.dumps([process.finds_valid(value, "policy") for value in ({"version": object()}, {"version": 1})]))
"""
    assert printed_by(script) == [False, True]


def test_a_process_that_has_died_finds_nothing_valid():
    script = """
with process.running():
    before = process.finds_valid({"version": 1}, "policy")
    os.kill(*children, signal.SIGKILL)
    os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
    print(json.dumps([before, process.finds_valid({"version": 1}, "policy")]))
"""
    assert printed_by(script) == [True, False]


def test_the_process_ends_with_the_with_block():
    script = """
with process.running():
    during = os.path.exists(f"/proc/{children[0]}")
print(json.dumps([during, os.path.exists(f"/proc/{children[0]}")]))
"""
    assert printed_by(script) == [True, False]


def test_the_process_ends_when_the_command_is_killed():
    # The process shares the command's output, so this call would hang if the process lived on.
    script = """
with process.running():
    print(len(children), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert printed_by(script) == 1


def check_with_imports(repo):
    command = [sys.executable, "-X", "importtime", "-c", _START + "import gitops_guard.__main__", "check"]
    done = subprocess.run(command, cwd=repo.path, env=clean_env(), capture_output=True, text=True)
    return done, len(re.findall(r"(?m)\| +jsonschema$", done.stderr))


def test_the_command_imports_jsonschema_itself_only_to_explain_an_invalid_policy(shop):
    done, imports = check_with_imports(shop)
    assert (done.returncode, imports) == (0, 1)
    shop.write(POLICY, "version: 1\npermitt: []\n").land()
    done, imports = check_with_imports(shop)
    assert (done.returncode, imports) == (2, 2)
    assert "unknown key `permitt`" in done.stderr
