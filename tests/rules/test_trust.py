"""Who is restricted to the list, and which approval waives what."""

import pytest

from tests.support.memory import key_of
from tests.support.repos import Repo

API = "Deployment/api"
SCALE = f"resource: {API}, operation: scale"
HEAD = "abcdef0123456789abcdef0123456789abcdef01"
TOO_FEW = f"require: {{resource: {API}, field: spec.replicas, bound: {{min: 2}}}}"


@pytest.fixture
def shop(shop):
    return shop.rules(people=["dana", "*@example.com"], approvers=["dana", "sam"]).scale("api", 1)


@pytest.mark.parametrize(
    ("context", "reason"),
    [
        ({"author": "Dana"}, None),
        ({"author": "LEE@example.com"}, None),
        ({"author": "12+dana@users.noreply.github.com"}, None),
        ({"author": "dana", "branch": "fix/claude"}, None),
        ({}, "no author is known"),
        ({"author": "lee"}, "is not one of `people`"),
        ({"author": "dana", "is_agent": True}, "--agent was given"),
        ({"author": "dana", "branch": "Copilot/fix/1"}, "the branch Copilot/fix/1 is an agent's"),
        ({"author": "dana", "branch": "origin/codex/fix"}, "the branch origin/codex/fix is an agent's"),
        ({"author": "dana", "branch": "refs/heads/devin/1"}, "the branch refs/heads/devin/1 is an agent's"),
    ],
)
def test_only_a_person_with_no_sign_of_an_agent_is_free_of_the_list(shop, context, reason):
    result = shop.check(**context)
    assert (result.json["held"], result.kinds) == ((True, ["unlisted"]) if reason else (False, []))
    assert result.json["reason"] == (reason or "is one of `people`")


def test_with_no_people_every_author_is_restricted(shop):
    del shop.policy["people"]
    assert shop.land().scale("api", 3).check(author="dana").kinds == ["unlisted"]


@pytest.mark.parametrize("author", ["renovate[bot]", "9+ci[bot]@users.noreply.github.com", "Copilot"])
def test_a_bot_is_never_a_person(shop, author):
    assert shop.rules(people="*").check(author=author).kinds == ["unlisted"]


@pytest.mark.parametrize(
    ("variable", "value", "is_restricted"),
    [("CLAUDECODE", "1", True), ("CLAUDECODE", "", False), ("OUR_BOT", "1", True)],
)
def test_an_environment_variable_is_a_sign_of_an_agent(shop, monkeypatch, variable, value, is_restricted):
    monkeypatch.setenv(variable, value)
    assert shop.rules(agent_signs={"variables": "OUR_*"}).check(author="dana").json["held"] == is_restricted


@pytest.mark.parametrize("branch", ["auto/x", "claude/x"])
def test_own_signs_add_to_the_defaults_and_take_none_away(shop, branch):
    assert (
        shop.rules(agent_signs={"branches": ["Auto/**", "!claude/**"]}).check(author="dana", branch=branch).json["held"]
    )


@pytest.mark.parametrize(
    ("trailer", "env", "is_restricted"),
    [
        ("Co-Authored-By: Claude <noreply@anthropic.com>", {}, True),
        ("Co-authored-by: Helper <1+Copilot@users.noreply.github.com>  ", {}, True),
        ("Assisted-by: Claude Code", {}, True),
        ("Co-authored-by: Claude Martin <claude@example.com>", {}, False),
        ("Reported-by: Copilot", {}, False),
        ("Agent-Run: 7", {}, True),
        ("Co-authored-by: Fixer <fixer@bots.example.com>", {}, True),
        ("", {"GIT_AUTHOR_NAME": "fixer[bot]"}, True),
        ("", {"GIT_AUTHOR_EMAIL": "cursoragent@cursor.com"}, True),
    ],
)
def test_any_commit_of_the_change_may_show_an_agent(repo: Repo, trailer, env, is_restricted):
    repo.policy(people="dana", agent_signs={"trailers": ["Agent-Run", "*@bots.example.com"]}).land()
    repo.git("switch", "--quiet", "--create", "fix")
    repo.write("run.sh", "true\n").commit(f"Fix\n\n{trailer}", env=env)
    repo.commit("Tidy")
    assert repo.check("--base", "main", "--author", "dana").kinds == (["unlisted"] if is_restricted else [])


def test_the_invariants_apply_to_a_person_and_the_list_does_not(shop):
    shop.rules(budget={"changes": 1}).forbid(SCALE).write("CODEOWNERS", "*\n")
    assert shop.check(author="dana").findings == []
    assert shop.invariant(TOO_FEW).write("bad.yaml", "a: [\n").check(author="dana").kinds == ["invariant", "unreadable"]


@pytest.mark.parametrize(("author", "serves"), [("Scaler[bot]", True), ("scalerb", False), (None, False)])
def test_a_rule_with_author_applies_to_those_alone(shop, author, serves):
    report = shop.permit(f"{SCALE}, author: 'scaler[bot]'").report(author=author)
    assert [each.notes for each in report.errors] == ([] if serves else [("p1 covers it, but only for scaler[bot]",)])


@pytest.mark.parametrize(
    ("author", "approval", "head", "counts"),
    [
        ("bot", "Sam", HEAD, True),
        (None, "sam", None, True),
        ("bot", "7+sam@users.noreply.github.com", HEAD, True),
        ("bot", f"sam@{HEAD[:7].upper()}", HEAD, True),
        ("bot", "sam@0123456", HEAD, False),
        ("bot", f"sam@{HEAD}", None, False),
        ("bot", "lee", HEAD, False),
        ("7+sam@users.noreply.github.com", "SAM", HEAD, False),
    ],
)
def test_an_approval_counts_unless_it_is_ones_own_or_for_another_commit(shop, author, approval, head, counts):
    [finding] = shop.check(author=author, approved_by=[approval], head=head).findings
    assert (finding.kind, finding.severity) == ("unlisted", "warning" if counts else "error")


def test_an_empty_name_is_no_approval(shop):
    assert shop.rules(approvers="*").check(author="bot", approved_by=[""]).kinds == ["unlisted"]


REFUSALS = {
    "unlisted": lambda shop: shop,
    "out-of-bounds": lambda shop: shop.permit(f"{SCALE}, bound: {{min: 2}}"),
    "outside-window": lambda shop: shop.rules(windows={"sunday": {"days": "sun"}}).permit(f"{SCALE}, during: sunday"),
    "needs-approval": lambda shop: shop.permit(f"{SCALE}, approvers: kim"),
    "budget": lambda shop: shop.permit_all().rules(budget={"changes": 1}).scale("worker", 1),
    "forbidden": lambda shop: shop.permit_all().forbid(f"{SCALE}, approvers: kim"),
    "invariant": lambda shop: shop.permit_all().invariant(f"approvers: kim, {TOO_FEW}"),
    "unknown": lambda shop: shop.permit_all().invariant(f"approvers: kim, {TOO_FEW}").scale("api", "${N}"),
    "unreadable": lambda shop: shop.permit_all().write("bad.yaml", "a: [\n"),
}


@pytest.mark.parametrize("kind", REFUSALS)
def test_the_policys_approvers_waive_the_list_and_a_rules_approvers_waive_that_rule(shop, kind):
    assert REFUSALS[kind](shop).check(author="bot").kinds == [kind]
    by_sam = kind in ("unlisted", "out-of-bounds", "outside-window", "needs-approval", "budget")
    by_kim = kind in ("needs-approval", "forbidden", "invariant", "unknown")
    for name, waives in (("sam", by_sam), ("kim", by_kim)):
        result = shop.check(author="bot", approved_by=[name])
        assert result.kinds == ([] if waives else [kind])
        assert [each.kind for each in result.findings] == ([] if (name, kind) == ("kim", "needs-approval") else [kind])


def test_a_waived_forbid_lifts_neither_the_list_nor_another_forbid(shop):
    assert shop.forbid(f"{SCALE}, approvers: kim").check(approved_by=["kim"]).kinds == ["unlisted"]
    shop.permit_all().forbid(f"{SCALE}, approvers: kim", SCALE)
    assert [finding.rule for finding in shop.check(approved_by=["kim"]).errors] == ["f2"]


def test_a_guardrail_is_waived_only_in_a_change_that_touches_nothing_else(shop):
    shop.permit_all().write("CODEOWNERS", "*\n")
    assert shop.check(approved_by=["sam"]).kinds == ["guardrail"]
    assert shop.scale("api", 4).check(approved_by=["sam"]).kinds == []
    assert shop.check(approved_by=["lee"]).kinds == ["guardrail"]


def test_the_permit_that_only_needs_an_approval_is_reported_and_the_help_names_the_others(shop):
    shop.rules(windows={"sunday": {"days": "sun"}})
    permits = [f"{SCALE}, approvers: kim", f"{SCALE}, during: sunday", f"{SCALE}, bound: {{min: 2}}"]
    [finding] = shop.permit(*permits).check().errors
    assert (finding.kind, finding.rule) == ("needs-approval", "p1")
    assert "keep to p3, which needs none: at least 2" in finding.remedy
    assert "p2 would allow it: check again from 2026-12-27T00:00:00Z" in finding.remedy
    assert shop.permit(*permits[1:]).check().kinds == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("permits", "kinds"),
    [
        ([{"approvers": "kim"}], []),
        ([{"bound": {"max": 1}}, {"approvers": "kim"}], []),
        ([{"bound": {"max": 1}}], ["out-of-bounds"]),
    ],
)
def test_the_hook_leaves_an_approval_to_ci(repo, permits, kinds):
    repo.policy(
        permit=[{"id": f"p{n}", "file": "v.yaml", "operation": "change", **permit} for n, permit in enumerate(permits)]
    )
    repo.write("v.yaml", "a: 1\n").land().write("v.yaml", "a: 2\n").git("add", "--all")
    assert repo.check("--staged").kinds == kinds


def test_no_message_shows_a_password(shop):
    shop.env("api", DB_PASSWORD="hunter2", URL=key_of("Secret/db", "url")).land().env("api", DB_PASSWORD="hunter3")
    shop.permit(f"resource: {API}, operation: change, env: DB_PASSWORD, bound: {{matches: x}}")
    result = shop.invariant(f"require: {{resource: {API}, env: DB_PASSWORD, bound: {{matches: x}}}}").check()
    assert (result.kinds, "hunter" in result.out) == (["invariant", "out-of-bounds"], False)


def test_the_approval_of_a_guardrail_does_not_lift_a_forbid_on_it(shop):
    shop.scale("api", 4).forbid("file: CODEOWNERS").write("CODEOWNERS", "*\n")
    assert shop.check(approved_by=["sam"]).kinds == ["forbidden"]


def test_an_error_that_no_approval_waives_does_not_stop_the_approval_of_the_others(shop):
    assert shop.write("bad.yaml", "a: [\n").check(approved_by=["sam"]).kinds == ["unreadable"]
