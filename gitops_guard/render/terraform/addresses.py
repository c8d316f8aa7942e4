"""Handles addresses, such as `module.db.aws_db_instance.this["eu"]`, and references that are not evaluated."""

import json
from typing import NamedTuple

from ...model.documents import TERRAFORM, Identity
from ...read.faults import ReadError
from ...read.hcl.parser import parse_expression
from ...read.hcl.tree import Attribute, Expression, Index, Literal, Name, Splat, Traversal, TupleOf
from .evaluator import Evaluator
from .faults import Invalid, Refused
from .values import Opaque, unmarked

InstanceKey = str | int | None


class Step(NamedTuple):
    kind: str  # a resource's type, or the type of any other block
    name: str
    key: InstanceKey = None

    @property
    def name_with_key(self) -> str:
        return self.name + key_text(self.key)


Address = tuple[Step, ...]


def key_text(key: InstanceKey) -> str:
    return "" if key is None else f"[{json.dumps(key, ensure_ascii=False)}]"


def address_text(address: Address) -> str:
    return ".".join(f"{step.kind}.{step.name_with_key}" for step in address)


def identity_at(address: Address, namespace: str) -> Identity:
    """Returns the identity of the block at an address. `namespace` is the namespace of the source."""
    namespace = ".".join(filter(None, (namespace, address_text(address[:-1]))))
    return Identity(TERRAFORM, address[-1].kind, namespace, address[-1].name_with_key)


def as_written(expression: Expression) -> Expression:
    """Parses a reference or a type that is in quotes, as in JSON and in Terraform before 0.12. Raises Invalid."""
    if not isinstance(expression, Literal) or not isinstance(expression.value, str):
        return expression
    try:
        return parse_expression(expression.value)
    except ReadError:
        raise Invalid("it is not a reference") from None


def reference_parts(expression: Expression, evaluator: Evaluator) -> list[str | tuple[InstanceKey]]:
    """Returns the parts of a reference: each name as a string, and each key in a tuple of one. Raises Invalid."""
    expression = as_written(expression)
    if isinstance(expression, Name):
        return [expression.name]
    if not isinstance(expression, Traversal):
        raise Invalid("a reference is needed")
    parts = reference_parts(expression.source, evaluator)
    for step in expression.steps:
        if isinstance(step, Splat):
            raise Invalid("a reference with no `*` is needed")
        parts.append((_key_in(step, evaluator),) if isinstance(step, Index) else step)
    return parts


def _key_in(index: Index, evaluator: Evaluator) -> InstanceKey:
    key = unmarked(evaluator.value(index.key))
    if isinstance(key, Opaque):
        return f"(unknown {key.digest.shape[:8]})"
    if not isinstance(key, str | int):
        raise Invalid("a key must be a string or a whole number")
    return key if isinstance(key, str) else int(key)


def reference_text(expression: Expression, evaluator: Evaluator) -> str:
    parts = reference_parts(expression, evaluator)
    return "".join(f".{part}" if isinstance(part, str) else key_text(part[0]) for part in parts).removeprefix(".")


def listed_in(attribute: Attribute) -> list[Expression]:
    """Returns the items of a list of references. `ignore_changes = all` has no brackets, and is one item."""
    value = attribute.value
    return [element.value for element in value.elements] if isinstance(value, TupleOf) else [value]


def address_in(attribute: Attribute, evaluator: Evaluator) -> Address:
    """Returns the address in an argument such as the `from` of a `moved` block. Raises Refused."""
    refusal = Refused(f"`{attribute.name}` is not the address of a resource or a module", "write TYPE.NAME", attribute)
    try:
        parts = reference_parts(attribute.value, evaluator)
    except Invalid:
        raise refusal from None
    steps: list[Step] = []
    while parts:
        length = 3 if parts[0] in ("data", "resource") else 2
        names, parts = [part for part in parts[:length] if isinstance(part, str)], parts[length:]
        if len(names) != length or (steps and steps[-1].kind != "module"):
            raise refusal
        kind, *rest = names[names[0] == "resource" :]
        key = parts.pop(0)[0] if parts and isinstance(parts[0], tuple) else None
        steps.append(Step(kind, ".".join(rest), key))
    return tuple(steps)
