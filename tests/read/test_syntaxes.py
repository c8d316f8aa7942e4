"""Adding a syntax takes one file and one entry in the table, and every command then handles it."""

import pytest

from gitops_guard.read.manifests import YAML_DISGUISES
from gitops_guard.read.syntaxes import SYNTAXES
from gitops_guard.values.words import NAME, Word, word_at
from tests.read.toy_syntax import Toy
from tests.repo.test_search import search
from tests.support.repos import NOW

API = "sort is Pool\ncalled is api\nsize is 10\nlevel is ^69nfo\n"
SIZES = {"id": "sizes", "resource": "Pool/*", "operation": "change", "field": "size", "bound": {"max": 40}}
TOTAL = {
    "id": "total",
    "why": "It is all there is.",
    "ceiling": {"limit": 50, "sum": {"resource": "Pool/*", "field": "size"}},
}


class ToyWithUnknownDisguises(Toy):
    disguises = None


@pytest.fixture
def toys(repo, monkeypatch):
    monkeypatch.setitem(SYNTAXES, "toy", Toy())
    return repo.policy(permit=[SIZES]).write("api.toy", API).land()


def fix(repo, *args):
    return repo.run("fix", "--now", NOW, *args).status


def test_check_passes_a_value_within_its_bound(toys):
    result = toys.replace("api.toy", "10", "40").check()
    assert (result.kinds, [(change.resource, change.field) for change in result.changes]) == (
        [],
        [("Pool/api", "size")],
    )


def test_check_refuses_a_value_past_its_bound_at_its_line(toys):
    [error] = toys.replace("api.toy", "10", "60").check().errors
    assert (error.kind, error.file, error.line) == ("out-of-bounds", "api.toy", 3)


def test_a_file_that_does_not_parse_is_unreadable(toys):
    [error] = toys.append("api.toy", "nonsense\n").check().errors
    assert (error.kind, error.line) == ("unreadable", 5)


def test_fix_repairs_the_value(toys):
    assert (fix(toys.replace("api.toy", "10", "60")), toys.read("api.toy")) == (0, API.replace("10", "40"))


@pytest.mark.parametrize("level", ["level is debug\n", "", "level is ^69nfo\nmode is fast\n"])
def test_undo_restores_the_text_and_repairs_the_value(toys, level):
    toys.replace("api.toy", "10", "60").replace("api.toy", "level is ^69nfo\n", level)
    assert (fix(toys, "--undo"), toys.read("api.toy")) == (0, API.replace("10", "40"))


def test_a_policy_test_can_edit_a_file_of_a_new_syntax(toys):
    case = {"name": "big", "edit": {"resource": "Pool/api", "field": "size", "to": 41}, "expect": "fail"}
    toys.write(".gitops-guard.test.yaml", {"version": 1, "now": NOW, "tests": [case | {"kind": "out-of-bounds"}]})
    assert toys.run("test").status == 0


@pytest.mark.parametrize("syntax", [Toy, ToyWithUnknownDisguises])
@pytest.mark.parametrize("worker", ["sort is Pool\nsize is 30\n", "sort is ^50ool\ns^69ze is 30\n"])
def test_an_invariant_counts_a_file_that_the_change_leaves_alone(toys, monkeypatch, syntax, worker):
    monkeypatch.setitem(SYNTAXES, "toy", syntax())
    toys.policy(invariants=[TOTAL]).write("worker.toy", f"called is worker\n{worker}").land()
    assert toys.replace("api.toy", "10", "20").check().kinds == []
    assert toys.replace("api.toy", "20", "21").check().kinds == ["invariant"]


FILES = {"spelled.toy": b"size is 1\n", "hidden.toy": b"s^69ze is 1\n", "other.toy": b"a is 1\n", "a.yaml": b"a: ^69"}


def test_the_search_skips_only_files_with_neither_the_word_nor_a_disguise_of_their_own_syntax(toys):
    assert search(FILES, (Word("size"),)) == ["hidden.toy", "spelled.toy"]


def test_the_search_skips_no_file_of_a_syntax_whose_disguises_are_unknown(monkeypatch):
    monkeypatch.setitem(SYNTAXES, "toy", ToyWithUnknownDisguises())
    assert search(FILES, (Word("size"),)) == ["hidden.toy", "other.toy", "spelled.toy"]


def test_the_search_for_a_name_does_not_assume_the_layout_of_yaml(toys):
    assert search({"a.toy": API.encode(), "b.toy": API.encode()}, (word_at(NAME, "api"),)) == ["a.toy", "b.toy"]


def test_a_manifest_with_the_extension_of_another_syntax_is_searched_as_yaml(toys):
    worker = 'apiVersion: v1\nkind: "\\x50ool"\nmetadata: {name: worker}\n"s\\x69ze": 30\n'
    toys.policy(invariants=[TOTAL]).write("kustomization.yaml", "resources: [worker.toy]\n").write("worker.toy", worker)
    assert toys.land().replace("api.toy", "10", "21").check().kinds == ["invariant"]


@pytest.mark.parametrize(
    "syntax", [syntax for syntax in SYNTAXES.values() if syntax.is_embeddable], ids=lambda s: s.name
)
def test_the_search_of_yaml_sees_the_disguises_of_an_embedded_file(syntax):
    assert syntax.disguises is not None
    assert syntax.disguises.items() <= YAML_DISGUISES.items()


@pytest.mark.needs("kustomize")
def test_trial_builds_show_that_both_edits_to_an_input_have_an_effect(toys):
    toys.policy(environments={"prod": {"kustomize": "prod"}}, permit=None).delete("api.toy")
    toys.write("prod/kustomization.yaml", "configMapGenerator: [{name: a, files: [a.toy]}]\n")
    toys.write("prod/a.toy", "a is 1\nb is 1\n").land().write("prod/a.toy", "a is 2\nb is 2\n")
    assert {(error.resource, error.file) for error in toys.check().errors} == {("ConfigMap/a", "prod/a.toy")}
