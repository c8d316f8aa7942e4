"""The second process that validates policies. Each test runs in a new interpreter, since pytest's has threads."""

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


def test_it_finds_the_same_policies_valid_as_jsonschema_in_this_process():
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


def test_once_it_has_died_it_finds_nothing_valid():
    script = """
with process.running():
    before = process.finds_valid({"version": 1}, "policy")
    os.kill(*children, signal.SIGKILL)
    os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
    print(json.dumps([before, process.finds_valid({"version": 1}, "policy")]))
"""
    assert printed_by(script) == [True, False]


def test_it_ends_with_the_block():
    script = """
with process.running():
    during = os.path.exists(f"/proc/{children[0]}")
print(json.dumps([during, os.path.exists(f"/proc/{children[0]}")]))
"""
    assert printed_by(script) == [True, False]


def test_it_ends_when_the_command_is_killed():
    # It shares the command's output, so one that lived on would keep this call waiting.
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


def test_the_command_leaves_a_valid_policy_to_it_and_explains_an_invalid_one_itself(shop):
    done, imports = check_with_imports(shop)
    assert (done.returncode, imports) == (0, 1)
    shop.write(POLICY, "version: 1\npermitt: []\n").land()
    done, imports = check_with_imports(shop)
    assert (done.returncode, imports) == (2, 2)
    assert "unknown key `permitt`" in done.stderr
