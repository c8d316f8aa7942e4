from gitops_guard.model.documents import Doc, identity_of
from gitops_guard.policy.load import load_policy
from gitops_guard.rules.invariants.kinds import KINDS
from tests.policy.loading import load, refusal

PERMIT = "permit: {id: %s, file: a, operation: any}\n"
FORBID = "forbid: {id: %s, file: a, why: Because.}\n"


def test_an_empty_policy_permits_nothing():
    for policy in (load(""), load("permit:\nforbid: []\nwindows:\ninvariants:\nenvironments:")):
        assert (policy.permits, policy.forbids, policy.invariants, bool(policy.people)) == ([], [], [], False)


def test_a_policy_may_have_a_bom_crlf_a_separator_or_utf_16():
    text = "---\r\nversion: 1\r\nowner: Zoë\r\n---\r\n"
    assert {load_policy("p", text.encode(code), KINDS).owner for code in ("utf-8", "utf-8-sig", "utf-16")} == {"Zoë"}


def test_a_rule_without_an_owner_gets_the_owner_of_its_file():
    permits = "permit: [{id: a, file: a, operation: any}, {id: b, file: a, operation: any, owner: shop}]"
    policy = load(f"owner: platform\ninclude: data.yaml\n{permits}", data="owner: data\n" + PERMIT % "c")
    assert [rule.owner for rule in policy.permits] == ["platform", "shop", "data"]


def test_a_single_value_means_the_same_as_a_list_of_one():
    text = """
        windows: {w: {days: <mon>}}
        invariants: <{id: a, why: b, schedule: {window: <{resource: <CronJob/a>, duration: 1h}>, avoid: <w>}}>
        permit: <{id: c, file: <a>, operation: <change>, field: <f>, env: <E>, during: <w>, bound: {one_of: <x>}}>
        people: <dana>
    """
    single, listed = (load(text.replace("<", a).replace(">", b)) for a, b in (("", ""), "[]"))
    assert single.invariants[0].meaning == listed.invariants[0].meaning.replace("['mon']", "'mon'")
    assert repr(single.permits) == repr(listed.permits).replace("['mon']", "'mon'")
    assert str(single.people) == str(listed.people) == "dana"


def test_rules_may_share_keys_through_anchors():
    policy = load("permit:\n- &a {id: a, file: x, operation: move}\n- {<<: *a, id: b}")
    assert [(rule.id, rule.operations, rule.source.line) for rule in policy.permits] == [
        ("a", ("move",), 3),
        ("b", ("move",), 4),
    ]


def test_a_version_keeps_its_last_zero_and_a_mode_is_octal_as_in_a_manifest():
    rule = "{id: a, labels: {version: 1.10}, operation: change, bound: {one_of: [1.10, 0644], default: 1.20}}"
    [permit] = load(f"permit: {rule}").permits
    assert permit.selector.labels == (("version", "1.10"),)
    assert [value for value in ("1.10", "1.1", 420, 644) if not permit.bound.lone_fault(value)] == ["1.10", 420]
    assert permit.bound.default == "1.20"


def test_included_rules_add_up_and_may_use_each_others_windows():
    uses_window = "forbid: {id: c, file: a, why: b, during: w}"
    policy = load("include: '*.yaml'\n" + PERMIT % "a", b=PERMIT % "b" + uses_window, z="windows: {w: {days: mon}}")
    assert [rule.id for rule in policy.permits + policy.forbids] == ["a", "b", "c"]
    assert load("include: ['*.yaml', '!old.yaml', 'none/*']", old=PERMIT % "a").permits == []


def test_an_included_file_holds_only_rules_and_windows_or_what_may_lists():
    for key in ("people: dana", "ignore: '**'", "include: b.yaml", "guardrails: []", "budget: {changes: 9}"):
        assert refusal("include: a.yaml", a=key).cause.startswith("a.yaml:2: this included file may not hold")
    narrow = "{file: a.yaml, may: forbid}"
    assert len(load(f"include: {narrow}", a="owner: x\n" + FORBID % "a").forbids) == 1
    for include in (narrow, f"['*.yaml', {narrow}]", f"[{narrow}, '*.yaml']"):
        assert "may not hold `permit`" in refusal(f"include: {include}", a=PERMIT % "a").cause


def test_ids_and_window_names_are_unique_across_files():
    assert "already used at policy.yaml:3" in refusal("include: a.yaml\n" + PERMIT % "x", a=FORBID % "x").cause
    window = "windows: {w: {days: mon}}"
    assert refusal(f"include: a.yaml\n{window}", a=window).cause.startswith("a.yaml:2: the window `w`")


def test_the_guardrails_key_replaces_the_defaults_but_policy_files_stay_guardrails():
    defaults = [".github/workflows/a.yml", ".github/actions/a/action.yml", "CODEOWNERS", "docs/CODEOWNERS"]
    defaults += [".pre-commit-config.yaml", ".gitlab-ci.yml", ".gitattributes", "a/.gitattributes", ".gitmodules"]
    files = [*defaults, "policy.yaml", "teams/new.yaml", "Makefile", ".github/dependabot.yml"]
    assert list(filter(load("").is_guardrail, files)) == [*defaults, "policy.yaml"]
    replaced = load("guardrails: Makefile\ninclude: teams/*.yaml")
    assert list(filter(replaced.is_guardrail, files)) == ["policy.yaml", "teams/new.yaml", "Makefile"]


def test_ignore_never_covers_a_guardrail_or_a_file_of_an_environment():
    policy = load("ignore: '**'\ninclude: teams/*\nenvironments: {edge: {files: edge/**}}")
    files = ["README.md", "policy.yaml", "teams/a.yaml", "CODEOWNERS", "edge/a.yaml"]
    assert list(filter(policy.ignores, files)) == ["README.md"]


def selected(selector, environment="prod"):
    def doc(file, version, kind, **metadata):
        body = {"apiVersion": version, "kind": kind, "metadata": metadata}
        return Doc(body, file, identity_of(body))

    docs = {
        "api": doc("apps/api.yaml", "apps/v1", "Deployment", name="api", namespace="shop", labels={"a": "1", "b": "x"}),
        "pg": doc("data/pg.yaml", "postgresql.cnpg.io/v1", "Cluster", name="pg", labels={"a": "1"}),
        "service": doc("apps/api.yaml", "v1", "Service", name="api", namespace="edge"),
        "values": doc("apps/x/values.yaml", "v1", "Nameless"),
        "listing": doc("apps/kustomization.yaml", "kustomize.config.k8s.io/v1beta1", "Kustomization", name="api"),
    }
    [rule] = load(f"environments: {{prod: {{files: a}}}}\npermit: {{id: a, operation: any, {selector}}}").permits
    return [name for name, document in docs.items() if rule.selector.matches(document, environment)]


def test_resource_is_kind_and_name_with_the_kind_in_any_letter_case():
    assert selected("resource: deployment/api") == selected("resource: DEPLOYMENT.apps/a?i") == ["api"]
    assert selected("resource: Cluster.postgresql.cnpg.io/pg") == selected("resource: '!*/api'") == ["pg"]
    assert selected("resource: [Deployment/API, Cluster.example.com/pg]") == []
    assert selected("resource: '*/*'") == ["api", "pg", "service"]


def test_all_keys_of_a_selector_must_match():
    assert selected("namespace: ''") == ["pg"]
    assert selected("namespace: '!shop'") == ["pg", "service"]
    assert selected("labels: {a: 1}") == ["api", "pg"]
    assert selected("labels: {a: 1, b: x}") == selected("resource: '*/api', namespace: sh*") == ["api"]
    assert selected("labels: {b: '*'}") == selected("resource: Cluster/pg, file: apps/**") == []
    assert selected("file: apps/*") == ["api", "service", "listing"]
    assert selected("file: '**/values.yaml', environment: prod") == ["values"]
    assert selected("environment: prod", environment=None) == []
