"""Compiles the terms and factors of a ceiling or a floor."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ....model.selectors import Selector, resource_globs
from ....policy import parts
from ....policy.located import Located
from ....values.amounts import parse_amount
from ....values.fields import Field
from ....values.globs import Globs


class Pods(NamedTuple):
    of: Selector | None = None  # None means the pods of the same resource


class Term(NamedTuple):
    value: Any  # an amount as written, or a Reference
    times: tuple[Any, ...] = ()  # each factor is an amount as written, Pods or a Reference
    each: Field | None = None
    unlimited: tuple[Any, ...] = ()

    @property
    def files(self) -> Globs | None:
        return self.value.selector.file if self.value.selector else None

    def __str__(self) -> str:
        factors = (
            (f"pods of {part.of}" if part.of else "pods") if isinstance(part, Pods) else parts.value_text(part)
            for part in (self.value, *self.times)
        )
        note = f" ({' or '.join(map(parts.value_text, self.unlimited))} means no limit)" if self.unlimited else ""
        return " × ".join(factors) + (f" for each {self.each}" if self.each else "") + note


@dataclass(frozen=True)
class Formula:
    limit: Term
    terms: tuple[Term, ...]
    headroom: Any = 0
    surge: bool = False


def compile_term(at: Located, names: parts.Names) -> Term:
    if not isinstance(at.value, dict):
        return Term(parts.amount(at))
    each = names.field(at["each"]) if "each" in at else None
    reference = names.reference(at, may_be_whole=each is not None)
    return Term(reference, tuple(_factor(factor, names) for factor in at["times"].each()), each, parts.unlimited(at))


def _factor(at: Located, names: parts.Names) -> Any:
    if at.value == "pods":
        return Pods()
    if not isinstance(at.value, dict):
        if parse_amount(at.value) is None:
            raise at.error(
                f"`times` cannot be `{at.value}`", "write a number, `pods`, {pods: Kind/name} or a reference"
            )
        return parts.amount(at)
    if "pods" not in at:
        return names.reference(at, may_be_relative=True)
    if extra := sorted(set(at.value) - {"pods", "namespace"}):
        raise at[extra[0]].error(f"`{extra[0]}` is not allowed beside `pods`", "write {pods: Kind/name}")
    beside = names.optional_selector(at)
    resource = at["pods"].parsed(lambda name: resource_globs([name]))
    return Pods(Selector(resource, beside.namespace if beside else None))
