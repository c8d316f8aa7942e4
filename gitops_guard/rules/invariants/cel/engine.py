"""Compiles and evaluates CEL expressions. This is the only module that imports cel-expr-python."""

import re
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from cel_expr_python import cel

from .library import addresses, ordered, sequences, unknowns

_EXTENSIONS = ("strings", "optional", "sets", "lists", "two-var-comprehensions")
_PROBLEM = re.compile(r"ERROR: <input>:(-?[0-9]+):-?[0-9]+: (.*)")
# The engine runs these operations, as Kubernetes does, but its type checker does not know them.
_UNCHECKED = re.compile(
    r"for '_[<>]=?_' applied to '\((?:u?int|double), (?:u?int|double)\)'|reference to '(?:unwrapOpt|unwrap|optional)'"
)


class CompileError(Exception):
    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(problem)
        self.problem, self.line = problem, line


class Answer(NamedTuple):
    holds: bool | None  # None if the expression could not be evaluated
    problem: str = ""
    is_past_a_limit: bool = False
    reads_unknown: bool = False


def _type(name: str) -> Any:
    return cel.Type.Map(cel.Type.STRING, cel.Type.DYN) if name == "string_map" else getattr(cel.Type, name.upper())


@cache
def _environment(lists: tuple[str, ...], checks_unknowns: bool = False) -> Any:
    overloads = defaultdict(list)
    checks = unknowns.FUNCTIONS if checks_unknowns else []
    for function in (*ordered.FUNCTIONS, *addresses.FUNCTIONS, *sequences.FUNCTIONS, *checks):
        result, *parameters = map(_type, (function.result, *function.parameters))
        name = "_".join(("kubernetes", function.name, str(function.is_member), *function.parameters))
        overloads[function.name].append(cel.Overload(name, result, parameters, function.is_member, function.run))
    # The engine lets a function share its name with a built-in one only if it is declared in an extension.
    library = cel.CelExtension("kubernetes", [cel.FunctionDecl(name, variants) for name, variants in overloads.items()])
    extensions = ", ".join(f"{{name: {name}}}" for name in (*_EXTENSIONS, *(["bindings"] if checks else [])))
    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml(f"extensions: [{extensions}]"),
        variables={"object": cel.Type.DYN, "oldObject": cel.Type.DYN} | dict.fromkeys(lists, cel.Type.LIST),
        extensions=[library],
    )


@cache
def compiled(text: str, lists: tuple[str, ...]) -> Any:
    """Returns the compiled expression, or raises CompileError. `lists` has the names under `with`."""
    try:
        program = _environment(lists).compile(text)
    except RuntimeError as error:
        problems = _PROBLEM.findall(str(error)) or [("1", _plain(str(error)))]
        if real := [(line, problem) for line, problem in problems if not _UNCHECKED.search(problem)]:
            raise CompileError(_plain(real[0][1]), max(1, int(real[0][0]))) from None
        return _environment(lists).compile(text, disable_check=True)
    if (kind := program.return_type().name()) not in ("BOOL", "DYN"):
        raise CompileError(f"it gives {kind.lower()}, and not true or false")
    return program


@cache
def compiled_with_checks(text: str, lists: tuple[str, ...]) -> Any:
    """Compiles the expression for variables in which stand-ins replace the unknown values.

    The type check is off, because `compiled` has already checked the expression's types.
    """
    return _environment(lists, checks_unknowns=True).compile(unknowns.with_checks(text), disable_check=True)


def evaluate(text: str, lists: tuple[str, ...], variables: dict[str, Any], has_unknowns: bool = False) -> Answer:
    try:
        program = compiled_with_checks(text, lists) if has_unknowns else compiled(text, lists)
        result = program.eval(data=variables)
        kind = result.type()
        if kind == cel.Type.BOOL:
            return Answer(result.plain_value() is True)
        return Answer(None, _plain(result.value()) if kind == cel.Type.ERROR else "it gives neither true nor false")
    except (RuntimeError, MemoryError) as error:
        if "Iteration budget" in str(error):
            return Answer(None, "it is past the limit of 10,000 iterations", is_past_a_limit=True)
        return Answer(None, _plain(str(error)))


def _plain(message: str) -> str:
    """Returns the first line of the engine's message, without its status codes."""
    return re.sub(r"^[A-Z_]+: | \[[A-Z_]+\]$| \(in container ''\)", "", message.partition("\n")[0])
