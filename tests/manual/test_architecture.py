"""The code on the architecture page runs, and the files, names and layers that the page mentions exist."""

import ast
import re
import tomllib

import pytest

from tests.support.manual import named_blocks, prose_of, read
from tests.support.repos import ROOT
from tests.support.sealed import agents_context, api_with, scaling_policy

PAGE = ROOT / "docs/architecture.md"
PACKAGE = ROOT / "gitops_guard"


def spans_like(pattern, text=None):
    return [span for span in re.findall(r"`([^`]+)`", text or prose_of(PAGE)) if re.fullmatch(pattern, span)]


def section(heading):
    return prose_of(PAGE).partition(f"# {heading}\n")[2].partition("\n#")[0]


def defined_in(body):
    """Yields each name that the statements define. A member of a class is yielded as `Class.member`."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield node.name
            yield from (f"{node.name}.{member}" for member in defined_in(node.body))
        elif isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.AnnAssign):
            yield ast.unparse(node.target)
        elif isinstance(node, ast.Assign):
            yield from map(ast.unparse, node.targets)


@pytest.mark.parametrize(("pods", "broken_rules"), [(10, []), (11, ["connections"])])
def test_the_python_example_judges_two_documents(pods, broken_rules):
    [code] = named_blocks("architecture-judge")
    context = agents_context(lambda environment: pytest.fail("these rules do not read another environment"))
    names = {"old": api_with(4), "new": api_with(pods), "policy": scaling_policy(), "context": context}
    exec(code, names)
    assert [error.rule for error in names["errors"]] == broken_rules


def test_each_path_that_the_page_names_exists():
    outside_the_package = ("gitops_guard/", "tests/", "schemas/", "pyproject.toml")
    paths = spans_like(r"[\w.-]+/[\w./-]*|\w+\.(py|json|toml)")
    missing = [
        path for path in paths if not ((ROOT if path.startswith(outside_the_package) else PACKAGE) / path).exists()
    ]
    assert paths and missing == []


def test_each_class_member_and_constant_that_the_page_names_is_defined():
    defined = {name for file in PACKAGE.rglob("*.py") for name in defined_in(ast.parse(read(file)).body)}
    named = set(spans_like(r"[A-Z]\w+(\.\w+)?")) - {"None"}
    assert named and named - defined == set()


def test_the_table_of_layers_has_the_layers_of_import_linter_in_their_order():
    def modules_in(text):
        return {span.removesuffix("/").removesuffix(".py") for span in spans_like(r"\w+(/|\.py)", text)}

    contracts = tomllib.loads(read(ROOT / "pyproject.toml"))["tool"]["importlinter"]["contracts"]
    [layers] = [contract["layers"] for contract in contracts if contract.get("containers") == ["gitops_guard"]]
    _heading, _rule, *cells = re.findall(r"^\| (.*?) \|", section("Layers"), re.MULTILINE)
    shown = [modules_in(section("The features") if "#the-features" in cell else cell) for cell in cells]
    assert shown == [set(layer.split(" | ")) for layer in layers]
