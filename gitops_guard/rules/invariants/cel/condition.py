"""The `cel` invariant: an expression must be true for each selected resource."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Self

from ....errors import GuardError, PolicyError
from ....model.selectors import Selector
from ....policy.condition import Condition
from ....policy.located import Located
from ....policy.parts import Names
from .assessment import CelAssessment

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TEXT = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'""")
_TAKEN = ("object", "oldObject", "true", "false", "null", "in")


@dataclass(frozen=True)
class Cel(Condition):
    selector: Selector
    lists: tuple[tuple[str, Selector], ...]  # the named lists under `with`
    expression: str
    message: str | None
    assessment, is_per_resource = CelAssessment, True

    @classmethod
    def compile(cls, at: Located, names: Names) -> Self:
        if not find_spec("cel_expr_python"):
            # This is not a PolicyError, because the policy is correct and no edit to it would help.
            cause = f"{at.file}:{at.line}: a `cel` rule needs the CEL engine, which is not installed"
            raise GuardError(cause, "install the extra gitops-guard[cel], or run: pip install cel-expr-python")
        for name, selector_at in at["with"].items():
            if not _NAME.fullmatch(name) or name in _TAKEN:
                raise selector_at.error(
                    f"`{name}` cannot name a list in an expression", "use a plain word such as budgets"
                )
        lists = tuple((name, names.selector(selector_at)) for name, selector_at in at["with"].items())
        _check(at["expression"], tuple(name for name, _ in lists))
        message = at["message"].value and " ".join(at["message"].value.split())
        return cls(names.selector(at), lists, at["expression"].value, message)

    @cached_property
    def keys(self) -> frozenset[str]:
        """Every word and string literal in the expression. These include every key that it names."""
        texts = (double or single for double, single in _TEXT.findall(self.expression))
        return frozenset((*_NAME.findall(_TEXT.sub(" ", self.expression)), *texts))

    @property
    def one_line(self) -> str:
        return " ".join(self.expression.split())

    def describe(self) -> str:
        lists = "".join(f", with {name} = {selector}" for name, selector in self.lists)
        return f"for each {self.selector}{lists}: {self.one_line}"

    def subjects(self) -> list[Selector | None]:
        return [self.selector]

    def selectors(self) -> list[Selector]:
        return list(dict.fromkeys((self.selector, *(selector for _, selector in self.lists))))


def _check(at: Located, lists: tuple[str, ...]) -> None:
    from .engine import CompileError, compiled

    try:
        compiled(at.value, lists)
    except CompileError as error:
        style = getattr(at.node, "style", None)
        line = at.line + (error.line if style == "|" else 1 if style == ">" else 0)
        cure = f"fix it; its variables are {', '.join(('object', 'oldObject', *lists))}"
        raise PolicyError(at.file, line, f"the expression does not compile: {error.problem}", cure) from None
