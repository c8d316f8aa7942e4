"""The base class of the `ceiling` and `floor` conditions: a sum and its limit."""

from typing import Any, Self

from ....kube.workloads import SCALING_KINDS
from ....model.selectors import Selector
from ....policy.condition import Condition
from ....policy.located import Located
from ....policy.parts import Names, Reference, amount, references_in
from .terms import Formula, Pods, compile_term


class Total(Formula, Condition):
    @classmethod
    def compile(cls, at: Located, names: Names) -> Self:
        terms = tuple(compile_term(term, names) for term in at["sum"].each())
        headroom = amount(at["headroom"], percent=True) or 0
        return cls(compile_term(at["limit"], names), terms, headroom, bool(at["surge"].value))

    def unlimited(self) -> list[Any]:
        return [value for term in (*self.terms, self.limit) for value in term.unlimited]

    def subjects(self) -> list[Selector | None]:
        return [term.value.selector for term in self.terms if isinstance(term.value, Reference)]

    def references(self) -> list[Reference]:
        return references_in(self._operands())

    def selectors(self) -> list[Selector]:
        return super().selectors() + [
            operand.of for operand in self._operands() if isinstance(operand, Pods) and operand.of
        ]

    def indirect_kinds(self) -> set[str]:
        counts_pods = any(isinstance(operand, Pods) for operand in self._operands())
        return super().indirect_kinds().union(SCALING_KINDS if counts_pods else ())

    def _operands(self) -> list[Any]:
        return [operand for term in (*self.terms, self.limit) for operand in (term.value, *term.times)]
