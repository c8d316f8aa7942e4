"""A new kind of invariant needs only one file, one registration and one schema entry."""

import ast

import pytest

from gitops_guard.policy.schema_files import load_schema
from gitops_guard.rules.invariants.kinds import KINDS
from tests.rules.invariants.toy_kind import AtMost
from tests.support.memory import workload
from tests.support.repos import ROOT


@pytest.fixture
def limited(repo, monkeypatch):
    monkeypatch.setitem(KINDS, "at_most", lambda: AtMost)
    monkeypatch.setitem(load_schema("policy")["$defs"]["invariant"]["properties"], "at_most", {"type": "object"})

    def limit(count, resource="Deployment/*"):
        invariant = {"id": "few", "why": "Each costs.", "at_most": {"resource": resource, "count": count}}
        permit = {"id": "new", "resource": "*/*", "operation": "create"}
        repo.policy(approvers=["lead"], invariants=[invariant], permit=[permit])
        return repo.write("a.yaml", workload("Deployment/api")).write("b.yaml", workload("Deployment/web")).land()

    return limit


def test_check_judges_a_new_kind(limited):
    assert limited(3).write("c.yaml", workload("Deployment/c")).check().kinds == []
    [error] = limited(3).write("d.yaml", workload("Deployment/d")).check().errors
    assert (error.rule, error.message, error.file) == ("few", "there are 4", "d.yaml")


def test_lint_finds_a_new_kind_broken_or_mistyped(limited):
    assert [each.message for each in limited(1).run("lint", "--format", "json").errors] == ["there are 2"]
    [error] = limited(1, "Deployment/apy").run("lint", "--format", "json").errors
    assert error.remedy == "did you mean `Deployment/api`?"


def test_scope_describes_a_new_kind(limited):
    [shown] = limited(3).run("scope", "--format", "json").json["invariants"]
    assert (shown["says"], shown["state"], shown["today"]) == ("at most 3 of Deployment/*", "holds", ["2 today"])


@pytest.mark.parametrize("key", KINDS)
def test_only_a_kinds_own_files_import_it(key):
    name, importers = KINDS[key]().__name__, []
    for file in (ROOT / "gitops_guard").rglob("*.py"):
        imports = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)]
        if any(alias.name in (name, f"{name}Assessment") for node in imports for alias in node.names):
            importers.append(file)
    assert [file for file in importers if file.parent.name != key] == []
