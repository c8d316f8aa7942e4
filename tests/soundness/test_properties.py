"""Properties that must hold for any policy and any change."""

import json
import random
import shutil

import pytest

from gitops_guard.compare import file_state
from gitops_guard.compare.file_state import FileState
from gitops_guard.model import states
from gitops_guard.read import kubeyaml, libyaml, spans
from gitops_guard.report import view
from tests.soundness import policies, shops, styles
from tests.support.repos import NOW, POLICY, guard
from tests.support.seeds import seeds


def lay(folder, files, policy):
    shutil.rmtree(folder / "apps", ignore_errors=True)
    for file, content in (files | {POLICY: json.dumps(policy).encode()}).items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(content)
    return folder


@pytest.fixture
def check(tmp_path):
    def between_folders(policy, before, after, *args):
        old, new = lay(tmp_path / "before", before, policy), lay(tmp_path / "after", after, policy)
        return guard(tmp_path, "check", "--before", old, "--after", new, "--now", NOW, "--format", "json", *args)

    return between_folders


def any_change(chance):
    """Returns a policy, the files of the base and of the proposal, and the labels of the documents that differ."""
    shop = shops.make_shop(chance)
    layout, new_shop = styles.scatter(chance, shop), shops.changed(chance, shop)
    before = styles.files_of(chance, shop, layout)
    after = styles.files_after(chance, before, layout, shop, new_shop)
    labels = [label for label in shop | new_shop if repr(shop.get(label)) != repr(new_shop.get(label))]
    return policies.any_policy(chance, shop), before, after, labels or [shops.VALUES]


def allowed_and_not(chance):
    """Returns a shop, its rules, the shop after some edits that they allow, and one more edit that no rule covers."""
    shop = allowed = shops.make_shop(chance)
    permits = policies.permits(chance, shop)
    for permit in permits[: chance.randrange(3)]:
        allowed = permit.edit.on(allowed)
    edit = shops.any_edit(chance, allowed)
    while any(permit.may_cover(edit) for permit in permits):
        edit = shops.any_edit(chance, allowed)
    rules = [permit.rule for permit in permits] + policies.MOVES + chance.choice([[], policies.COMINGS_AND_GOINGS])
    return shop, rules, allowed, edit


def refused(result):
    return {finding.resource or shops.VALUES for finding in result.errors if finding.kind == "unlisted"}


@seeds(80)
def test_an_edit_that_no_rule_covers_fails_however_the_files_are_restyled_split_moved_or_encoded(check, seed):
    chance = random.Random(seed)
    shop, rules, allowed, edit = allowed_and_not(chance)
    policy, layout = {"version": 1, "permit": rules}, styles.scatter(chance, shop)
    before = styles.files_of(chance, shop, layout)
    layout = chance.choice([layout, styles.scatter(chance, shop)])
    assert check(policy, before, styles.files_of(chance, allowed, layout)).errors == [], "the disguise alone passes"
    result = check(policy, before, styles.files_of(chance, edit.on(allowed), layout))
    assert result.status == 1 and refused(result) == {edit.label}, edit


@seeds(15)
def test_an_edit_that_no_rule_covers_fails_when_it_comes_as_a_second_copy_of_the_resource(check, seed):
    chance = random.Random(f"twin {seed}")
    shop, rules, _, edit = allowed_and_not(chance)
    while edit.label == shops.VALUES:
        shop, rules, _, edit = allowed_and_not(chance)
    policy = {"version": 1, "permit": [*rules, {"id": "new", "file": "**", "operation": "create"}]}
    before = styles.files_of(chance, shop, styles.scatter(chance, shop))
    twin = styles.files_of(chance, {edit.label: edit.on(shop)[edit.label]}, {})
    assert refused(check(policy, before, before | twin)) == {edit.label}, edit


@pytest.mark.needs("kustomize")
@seeds(5)
def test_an_edit_that_no_rule_covers_fails_when_it_comes_through_kustomize(check, seed):
    chance = random.Random(f"kustomize {seed}")
    shop, rules, allowed, edit = allowed_and_not(chance)
    while edit.label == shops.VALUES or edit.path[0] == "metadata" or edit.value in (None, {}):
        shop, rules, allowed, edit = allowed_and_not(chance)  # kustomize drops or refuses these edits
    rules.append({"id": "listing", "file": "apps/kustomization.yaml", "operation": "change"})
    policy = {"version": 1, "permit": rules, "environments": {"prod": {"kustomize": "apps"}}}

    def build(docs):
        docs = {label: doc for label, doc in docs.items() if label != shops.VALUES}
        files = styles.files_of(chance, docs, styles.scatter(chance, docs), ("block", "list", "escapes", "windows"))
        listed = [file.removeprefix("apps/") for file in files]
        return files | {"apps/kustomization.yaml": json.dumps({"resources": listed}).encode()}

    before = build(shop)
    assert check(policy, before, build(allowed)).errors == [], "the disguise alone passes"
    assert edit.label in refused(check(policy, before, build(edit.on(allowed)))), edit


def read_everything(monkeypatch):
    """Turns off each shortcut in reading: every file of each side is parsed whole, and by libyaml."""

    def every_file(cache, tree, files, clauses):
        return [path for path in tree.entries if not files or files.matches(path)]

    candidates = FileState.candidates
    monkeypatch.setattr(FileState, "candidates", lambda state, files, clauses: candidates(state, files, ()))
    monkeypatch.setattr(file_state.ParseCache, "_search", every_file)
    monkeypatch.setattr(kubeyaml, "_parse_one_by_one", lambda text: libyaml.parse_with_libyaml(text, None))
    monkeypatch.setattr(spans, "LEAST_BYTES", 1 << 30)
    monkeypatch.setattr(view, "sole_edited_line", lambda before, after, value: None)
    monkeypatch.setattr(states, "_SEARCHES_BEFORE_INDEX", 1 << 30)
    monkeypatch.setattr(states, "_SELECTIONS_BEFORE_INDEX", 1 << 30)


def one_edit_in_place(chance):
    """Like `any_change`, but all files are in block style, and the edited file keeps its other lines."""
    shop = shops.make_shop(chance)
    layout, edit, style_seed = styles.scatter(chance, shop), shops.any_edit(chance, shop), chance.random()
    sides = [styles.files_of(random.Random(style_seed), docs, layout, ["block"]) for docs in (shop, edit.on(shop))]
    return policies.any_policy(chance, shop), *sides, [edit.label]


@pytest.mark.parametrize("make_change", [any_change, one_edit_in_place])
@seeds(60)
def test_the_lazy_reader_reports_the_same_as_a_reader_that_parses_every_file(check, seed, make_change, monkeypatch):
    policy, before, after, _ = make_change(random.Random(f"lazy {seed}"))
    # Lower the thresholds, so that the shortcuts for large files and for many lookups are used too.
    monkeypatch.setattr(file_state, "LEAST_BYTES", 0)
    monkeypatch.setattr(spans, "LEAST_BYTES", 0)
    if seed % 3 == 0:
        monkeypatch.setattr(states, "_SEARCHES_BEFORE_INDEX", 0)
        monkeypatch.setattr(states, "_SELECTIONS_BEFORE_INDEX", 0)
    lazy = check(policy, before, after).json
    read_everything(monkeypatch)
    assert lazy == check(policy, before, after).json


@seeds(30)
def test_another_forbid_or_invariant_never_turns_a_failure_into_a_pass(check, seed):
    chance = random.Random(f"more {seed}")
    who = chance.choice([[], [], ["--author", "dana"], ["--approved-by", "kim"], ["--approved-by", "sam"]])
    for _ in range(60):
        policy, before, after, labels = any_change(chance)
        if check(policy, before, after, *who).status == 1:
            break
    else:
        pytest.fail("the generator makes no change that fails")
    for key, rule in (
        ("forbid", policies.forbid(chance, "more", labels)),
        ("invariants", policies.invariant(chance, "more")),
    ):
        rule |= chance.choice([{}, {"severity": "warning"}, {"approvers": "kim"}])
        rules = chance.choice([[rule, *policy[key]], [*policy[key], rule]])
        assert check(policy | {key: rules}, before, after, *who).status == 1, rule


@seeds(15)
def test_the_four_ways_to_call_check_agree(check, seed, repo):
    chance = random.Random(f"four {seed}")
    policy, before, after, _ = any_change(chance)
    if chance.random() < 0.3:
        after[f"apps/moved/{seed}.yaml"] = after.pop(chance.choice(sorted(after)))
    results = {"folders": check(policy, before, after)}
    lay(repo.path, before, policy)
    repo.land()
    lay(repo.path, after, policy)
    results["work tree"] = repo.check()
    repo.git("add", "--all")
    lay(repo.path, before, policy)  # from here on, the work tree must not count
    results["index"] = repo.check("--staged")
    head = repo.git("commit-tree", repo.git("write-tree"), "-p", "main", "-m", "Proposal")
    if chance.random() < 0.5:
        repo.write("notes.txt", "The base has moved on.\n").land()
    results["commits"] = repo.check("--base", "main", "--head", head)

    def essence(result):
        findings = [
            (f.kind, f.severity, f.rule, f.resource, f.field, f.file, f.line, f.message) for f in result.findings
        ]
        return result.status, result.json["changes"], findings

    assert {way: essence(result) for way, result in results.items()} == dict.fromkeys(
        results, essence(results["folders"])
    )
