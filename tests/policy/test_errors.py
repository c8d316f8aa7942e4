"""An error gives the file and the line, says what is wrong, and says what to write."""

import pytest

from gitops_guard.errors import PolicyError
from gitops_guard.policy.load import load_policy
from gitops_guard.rules.invariants.kinds import KINDS
from tests.policy.loading import refusal

PERMIT = "permit:\n- id: a\n  resource: Deployment/api\n  operation: change\n  "
INVARIANT = "invariants:\n- id: a\n  why: Because.\n  "
SUM = INVARIANT + "ceiling:\n    limit: 9\n    sum:\n    - "
WINDOW = "windows:\n  nightly:\n    "

# The policy after `version: 1`, then part of the problem and part of the cure. The fault is on the last line.
FAULTS = [
    ("owner: a\npermits: []", "unknown key `permits`", "`permit`"),
    (PERMIT + "bounds: {max: 1}", "unknown key `bounds`", "`bound`"),
    (PERMIT + "bound:\n    min: 1\n    maximum: 3", "unknown key `maximum`", "`max`"),
    (PERMIT + "severity: warning", "unknown key `severity`", ""),
    ("permit:\n- id: a\n  file: a\n  operaton: any", "unknown key `operaton`", "`operation`"),
    ("permit:\n- id: a\n  file: a\n  operation:\n  - move\n  - scal", "cannot be `scal`", "`scale`"),
    ("permit:\n- {file: a, operation: any}", "`id` is missing", "add `id`"),
    ("permit:\n- {id: a, file: a}", "`operation` is missing", "add `operation`"),
    ("permit:\n- {id: a, operation: any}", "selects nothing", "resource, namespace, labels, file, environment"),
    ("permit:\n- {id: a, operation: any, resource: api}", "names no resource", "Kind/name"),
    ("permit:\n- {id: a, operation: any, resource: apps/Deployment/api}", "too many parts", "Kind.group/name"),
    ("permit:\n- {id: a, operation: scale, file: a, field: b}", "takes no `field` or `env`", "`change`"),
    ("permit:\n- {id: a, operation: create, file: a, bound: {max: 1}}", "no meaning for `create`", "`change` rule"),
    ("permit:\n- {id: 7, operation: any, file: a}", "must be text", "quotes"),
    ("permit:\n- id: a\n  operation: any\n  file: b\n- {id: a, operation: any, file: a}", "policy.yaml:3", "another"),
    ("forbid:\n- {id: a, file: a}", "`why` is missing", "add `why`"),
    ("forbid: {id: a, why: b, file: a}\npermit: {id: c, file: a, operation: any, labels: [a]}", "a map", "Labels"),
    ("permit: {id: a, file: a, operation: any}\nforbid: {id: a, why: b, file: a}", "already used", "another"),
    (PERMIT + "namespace:", "must be text", "give it a value"),
    (PERMIT + "field: []", "is empty", "give it a value"),
    (PERMIT + "field:\n  - spec\n  - a..b", "character 2", "as reports do"),
    (PERMIT + "field: spec.a, spec.b", "comma", "as a list"),
    (PERMIT + "env: ['*', '!TOKEN']", "cannot exclude", "`forbid`"),
    (PERMIT + "bound: {max: lots}", "not an amount", "512Mi"),
    (PERMIT + "bound: {step: -1}", "negative", "0 or more"),
    (PERMIT + "bound: {semver: mayor}", "cannot be `mayor`", "`major`"),
    (PERMIT + "bound: {matches: '(?=a)'}", "not an RE2 expression", "lookaround"),
    (PERMIT + "bound: {extract: a}", "exactly one group", "(?:"),
    (PERMIT + "rate: {max: 0, per: 1h}", "at least 1", "raise"),
    (PERMIT + "rate: {max: 1, per: 32d}", "31d", "24h"),
    (PERMIT + "revert: soon", "not a duration", "2h"),
    (PERMIT + "approvers:\n  - sam\n  - '@example/team'", "is a team", "members"),
    (PERMIT + "author: example/team", "is a team", "members"),
    ("people: '@example/team'", "is a team", "members"),
    ("windows: {nightly: {days: mon}}\n" + PERMIT + "during: nightl", "no window is named", "`nightly`"),
    ("environments: {prod: {files: a}}\n" + PERMIT + "environment: prd", "no environment is named", "`prod`"),
    (PERMIT + "environment: '*'", "no environment is named", "none is defined"),
    ("environments:\n  prod: {kustomize: ../other}", "not in this repository", "root"),
    ("environments:\n  prod: {helm: {chart: 'oci://example.com/a'}}", "not in this repository", "root"),
    ("environments:\n  prod: {helm: {chart: a, kube_version: 1.30}}", "must be text", "quotes"),
    ("include: missing.yaml", "does not exist", "commit it"),
    ("invariants:\n- {id: a, require: {file: a, field: b}}", "`why` is missing", "add `why`"),
    ("invariants:\n- {id: a, why: b}", "`ceiling`, `floor`, `schedule`, `require` and `cel`", "exactly one"),
    (INVARIANT + "require: {file: a}", "`field` or `env`", "exactly one"),
    (INVARIANT + "require: {file: a, field: b, env: C}", "`field` or `env`", "exactly one"),
    (INVARIANT + "require: {file: a, field: b, bound: {step: 1}}", "old value", "min or max"),
    (INVARIANT + "schedule: {window: {days: mon}}", "asks nothing", "`avoid`"),
    (INVARIANT + "schedule: {window: {days: mon}, every: 0s}", "above 0", "8d"),
    (INVARIANT + "schedule: {window: {days: mon}, every: 5000d}", "four years", "8d"),
    (SUM + "-1", "negative", "0 or more"),
    (SUM + "{field: b}", "selects nothing", "resource"),
    (SUM + "{file: a, field: b, times: pod}", "cannot be `pod`", "`pods`"),
    (SUM + "{file: a, field: b, times: {pods: A/b, field: c}}", "beside `pods`", "Kind/name"),
    (WINDOW + "duration: 1h\n    cron: 0 0 * * 7", "weekday must be 0 to 6", "0 2 * * sun"),
    (WINDOW + "cron: '@daily'\n    duration: 45", "not a duration", "45m"),
    (WINDOW + "days: mon\n    timezone: Europe/Amsterdm", "not a time zone", "Europe/Amsterdam"),
    (WINDOW + "days: mon\n    timezone: america/new york", "not a time zone", "America/New_York"),
    (WINDOW + "from: '01:00'\n    to: '25:00'", "not a time of day", "02:30"),
    (WINDOW + "from: '01:00'\n    to: '02:00'\n    days: weekdays", "not a day", "mon"),
    (WINDOW + "start: 2027-01-02\n    end: 2027-01-01", "before it starts", "later"),
    (WINDOW + "period: 1h\n    duration: 0", "above 0", "45m"),
    ("windows:\n  a: {cron: '@daily'}", "make no window", "{cron, duration}"),
    ("windows:\n  a: {resource: CronJob/a}", "a selector and a `duration`", "add `duration`"),
    ("owner: @example/team", "not valid YAML", "quote"),
    ("ignore: *.md", "not valid YAML", "quote"),
    ("budget:\n\tchanges: 1", "not valid YAML", "spaces"),
    ("permit: []\npermit: []", "duplicate key", "one list"),
    ("---\npermit: []", "a second document", "`---`"),
    ("owner: \x01", "a character", "remove"),
    ("ignore: &a [*a]", "too deep", "simplify"),
]


@pytest.mark.parametrize(("text", "problem", "cure"), FAULTS)
def test_an_error_in_a_policy_names_its_line_its_problem_and_a_cure(text, problem, cure):
    error = refusal(text)
    assert error.cause.startswith(f"policy.yaml:{text.count(chr(10)) + 2}: ")
    assert problem in error.cause
    assert error.cure and cure in error.cure


@pytest.mark.parametrize(
    ("content", "line", "problem"),
    [
        (b"", 1, "empty"),
        (b"# to do\n", 1, "empty"),
        (b"permit: []", 1, "`version` is missing"),
        (b"\nversion: 2", 2, "reads version 1"),
        (b"version: 2\nnovelty: 1", 1, "reads version 1"),
        (b"```yaml\nversion: 1\n```", 1, "code fence"),
        (b"version: 1\n<<<<<<< ours\nowner: a\n=======\n", 2, "merge conflict"),
        ("version: 1\nowner:\xa0a\npermit: []".encode(), 2, "no-break space"),
        (b"- version: 1", 1, "must be a map"),
        (b"version: 1\nowner: \xff", 2, "UTF-8"),
        (b"version: 0x" + b"f" * 5000, 1, "reads version 1"),
        (b"- " * 2000, 1, "too deep"),
        (b"version: !!python/name:os.getcwd", 1, "not valid YAML"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_is_not_a_policy_is_refused_with_a_line_and_a_cure(content, line, problem):
    with pytest.raises(PolicyError) as raised:
        load_policy("policy.yaml", content, KINDS)
    assert (raised.value.line, problem in raised.value.cause, bool(raised.value.cure)) == (line, True, True)


def test_aliases_that_multiply_are_refused_before_they_are_expanded():
    levels = [f"a{level}: &a{level} [{f'*a{level - 1}, ' * 9}]" for level in range(1, 30)]
    assert "aliases expanded" in refusal("\n".join(["a0: &a0 x", *levels])).cause


def test_the_command_exits_2_with_the_place_and_the_cure(repo):
    result = repo.write(".gitops-guard.yaml", "version: 1\nforbids: []\n").land().check()
    assert (result.status, result.out) == (2, "")
    assert ".gitops-guard.yaml:2: unknown key `forbids`" in result.err
    assert "did you mean `forbid`?" in result.err
