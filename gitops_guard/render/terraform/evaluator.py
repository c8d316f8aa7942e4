"""Evaluates one expression. A `Scope` resolves the references in it."""

import operator
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

from ...read.hcl.tree import (
    Attribute,
    Call,
    Conditional,
    Expression,
    For,
    Index,
    Literal,
    Name,
    ObjectOf,
    Operation,
    Splat,
    Template,
    Traversal,
    TraversalStep,
    TupleOf,
)
from . import numbers
from .conversions import equals, to_bool, to_number, to_text, unified
from .faults import Budget, Invalid, Refused, Unsure
from .functions import call_function
from .numbers import Counted, Number
from .values import (
    BOOL,
    NULL,
    NUMBER,
    STRING,
    Collection,
    Null,
    Opaque,
    Value,
    as_possible_text,
    check_length,
    derived,
    is_wholly_known,
    made_from,
    mapping,
    sequence,
    size_of,
    type_of,
)

Steps = tuple[TraversalStep, ...]
_FIX_IT = "fix the expression; if it reads a variable that is set outside git, give that under `variables`"
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Number, Number], Number]] = {
    "+": lambda left, right: numbers.result_of(left + right, left, right),
    "-": lambda left, right: numbers.result_of(left - right, left, right),
    "*": lambda left, right: numbers.result_of(left * right, left, right),
    "/": numbers.quotient,
    "%": numbers.remainder,
}


class Scope(ABC):
    budget: Budget

    @abstractmethod
    def look_up(self, name: str, steps: Steps) -> tuple[Value, Steps]:
        """Returns the value that a reference starts with, and the remaining steps. Raises Refused."""

    @abstractmethod
    def call(self, name: str, arguments: list[Value]) -> Value | None:
        """Calls a function that reads files. Returns None for any other function."""


class Evaluator:
    """Evaluates expressions in a scope. Its methods raise Invalid or Refused.

    `names` holds the variables of `for` loops, and `each` and `count`.
    """

    def __init__(self, scope: Scope, names: Mapping[str, Value] | None = None) -> None:
        self.scope, self.names = scope, names or {}

    def with_names(self, names: Mapping[str, Value]) -> "Evaluator":
        return Evaluator(self.scope, {**self.names, **names}) if names else self

    def argument(self, attribute: Attribute, check: Callable[[Value], Value] | None = None) -> Value:
        """Evaluates an argument, and blames any error on that argument. `check` may convert the value."""
        try:
            value = self.value(attribute.value)
            return _known_or_not(check, value) if check else value
        except Invalid as error:
            raise Refused(f"`{attribute.name}` is not valid: {error}", _FIX_IT, attribute) from None
        except Refused as refusal:
            refusal.at = refusal.at or attribute
            raise

    def value(self, expression: Expression) -> Value:
        self.scope.budget.spend(1)
        return _EVALUATE[type(expression)](self, expression)

    def _literal(self, literal: Literal) -> Value:
        value = literal.value
        if isinstance(value, str | bool):
            return value
        return NULL if value is None else _known_or_not(lambda _: numbers.rounded(value), Fraction(value))

    def _name(self, name: Name) -> Value:
        return self._traversal(Traversal(name, ()))

    def _traversal(self, traversal: Traversal) -> Value:
        source, steps = traversal
        if not isinstance(source, Name):
            return self._after(self.value(source), steps)
        if source.name in self.names:
            return self._after(self.names[source.name], steps)
        return self._after(*self.scope.look_up(source.name, steps))

    def _after(self, value: Value, steps: Steps) -> Value:
        is_in_a_resource = False
        for step in steps:
            if isinstance(step, Splat):
                value = self._splat(value, step.steps)
                continue
            is_in_a_resource |= isinstance(value, Opaque)
            key = self.value(step.key) if isinstance(step, Index) else step
            try:
                value = _member_of(value, key, is_attribute=isinstance(step, str))
            except Invalid:
                # A provider may reshape a written argument, or add to it, so a missing member is only unknown.
                if not is_in_a_resource:
                    raise
                value = derived("member", value, key)
        return value

    def _splat(self, value: Value, steps: Steps) -> Value:
        if isinstance(value, Null):
            if value.type.kind in ("list", "set", "tuple"):
                raise Invalid("a null list has no items")
            return sequence([])
        if isinstance(value, Opaque) and not value.is_one_object:
            return derived("splat", self._attempt(partial(self._after, value.any_item(), steps)))
        if not isinstance(value, Collection) or value.is_mapping:
            return sequence([self._after(value, steps)])
        self.scope.budget.spend(len(value.members))
        if steps and value.kind != "tuple" and value.element.kind in ("string", "number", "bool"):
            raise Invalid(f"a {value.element.kind} has no attributes")
        items = [self._after(item, steps) for item in value.items]
        if value.kind == "tuple":
            return sequence(items)
        return sequence(items, "list", type_of(items[0] if items else NULL))

    def _template(self, template: Template) -> Value:
        parts, length = [], 0
        for part in template.parts:
            parts.append(self.value(part))
            length += 100 * (size_of(parts[-1]) - 1)
            check_length(length)
        self.scope.budget.spend(length // 100)
        known = [_known_or_not(to_text, part) for part in parts]
        if all(isinstance(part, str) for part in known):
            return made_from(unicodedata.normalize("NFC", "".join(map(str, known))), *parts)
        return made_from(derived("template", *_with_texts_joined(known), type=STRING), *parts)

    def _tuple(self, written: TupleOf) -> Value:
        return sequence([self.value(element.value) for element in written.elements])

    def _object(self, written: ObjectOf) -> Value:
        pairs = [(self.value(element.key), self.value(element.value)) for element in written.elements if element.key]
        try:
            return mapping({to_text(key): made_from(value, key) for key, value in pairs})
        except Unsure:
            return derived("object", *(part for pair in pairs for part in pair))

    def _operation(self, operation: Operation) -> Value:
        sign = operation.operator
        if sign in ("&&", "||"):
            return self._logic(operation)
        operands = [self.value(operand) for operand in operation.operands]
        self.scope.budget.spend(sum(map(size_of, operands)) - len(operands))
        try:
            return made_from(_operate(sign, operands), *operands)
        except Unsure:
            return derived(sign, *operands, type=NUMBER if sign in _ARITHMETIC else BOOL)

    def _logic(self, operation: Operation) -> Value:
        """Evaluates `&&` or `||`. One operand may decide the result even if the other is unknown or fails."""
        deciding = operation.operator == "||"
        operands: list[Value] = []
        failure = None
        for expression in operation.operands:
            try:
                operands.append(self.value(expression))
            except Invalid as error:
                failure = error
        known = [to_bool(operand) for operand in operands if not isinstance(operand, Opaque | Null)]
        if deciding in known or len(known) == 2:
            return made_from(deciding if deciding in known else not deciding, *operands)
        if failure and len(known) == len(operands):
            raise failure
        return derived(operation.operator, *operands, type=BOOL)

    def _conditional(self, conditional: Conditional) -> Value:
        condition = self.value(conditional.condition)
        branches = conditional.if_true, conditional.if_false
        if isinstance(condition, Opaque):
            return derived("conditional", condition, *(self._attempted(branch) for branch in branches))
        taken, left = branches if to_bool(condition) else branches[::-1]
        return made_from(self._beside(self.value(taken), left), condition)

    def _beside(self, value: Value, other_branch: Expression) -> Value:
        """Converts the result of a conditional, because the branch that is not taken still affects its type."""
        try:
            other = self.value(other_branch)
        except Invalid:
            # A reference that fails has no type. Any other failing expression may still have one.
            return value if isinstance(other_branch, Traversal) else as_possible_text(value)
        if isinstance(value, Opaque):
            return value if other is NULL or type_of(other) == value.type else _without_type(value)
        self.scope.budget.spend(size_of(value) + size_of(other))
        return _known_or_not(lambda _: unified([value, other])[1][0], value)

    def _attempt(self, work: Callable[[], Value]) -> Value:
        """Evaluates something that Terraform may never evaluate.

        An error becomes an unknown value, because the result only serves as an input of another unknown value.
        """
        try:
            return work()
        except Invalid as error:
            return derived(str(error))

    def _attempted(self, expression: Expression) -> Value:
        return self._attempt(lambda: self.value(expression))

    def _for(self, loop: For) -> Value:
        collection = self.value(loop.collection)
        if isinstance(collection, Opaque):
            inner = self._in_loop(loop, derived("key", collection), derived("item", collection))
            parts = (inner._attempted(part) for part in (loop.condition, loop.key, loop.value) if part is not None)
            return derived(f"for {loop.key is None} {loop.groups}", collection, *parts)
        if not isinstance(collection, Collection):
            raise Invalid("`for` needs a list, a set or a map")
        iterations = [
            iteration
            for key, item in entries_of(collection)
            if (iteration := self._in_loop(loop, key, item)._iteration(loop))
        ]
        try:
            if any(isinstance(condition, Opaque) for condition, _, _ in iterations):
                raise Unsure
            if loop.key is None:
                return sequence(value for _, _, value in iterations)
            return _by_key(iterations, loop.groups)
        except Unsure:
            return derived(f"for {loop.groups}", *(part for iteration in iterations for part in iteration))

    def _in_loop(self, loop: For, key: Value, item: Value) -> "Evaluator":
        return self.with_names({loop.key_name: key, loop.value_name: item})

    def _iteration(self, loop: For) -> tuple[Value, Value, Value] | None:
        """Returns the condition, the key and the value of one iteration, or None if the condition is false."""
        condition = True if loop.condition is None else self.value(loop.condition)
        if not isinstance(condition, Opaque) and not to_bool(condition):
            return None
        evaluate = self._attempted if isinstance(condition, Opaque) else self.value
        return condition, NULL if loop.key is None else evaluate(loop.key), evaluate(loop.value)

    def _call(self, call: Call) -> Value:
        name = call.name.removeprefix("core::")
        if name == "try" and not call.expands_last:
            return self._try(call.arguments)
        if name == "can" and len(call.arguments) == 1:
            return self._can(call.arguments[0])
        arguments = [self.value(argument) for argument in call.arguments]
        self.scope.budget.spend(sum(map(size_of, arguments)))
        if call.expands_last:
            last = arguments.pop()
            if isinstance(last, Opaque):
                return derived(f"{name}(…)", *arguments, last)
            if not isinstance(last, Collection) or last.is_mapping:
                raise Invalid("`...` needs a list")
            arguments += last.items
        result = self.scope.call(name, arguments)
        result = call_function(name, arguments) if result is None else result
        self.scope.budget.spend(size_of(result))
        return result

    def _try(self, alternatives: tuple[Expression, ...]) -> Value:
        """Evaluates `try`. An alternative that is unknown here may fail in Terraform, which then takes the next one."""
        doubtful: list[Value] = []
        for alternative in alternatives:
            try:
                value = self.value(alternative)
            except Invalid:
                continue
            if self._cannot_fail(value, alternative):
                return derived("try", *doubtful, value) if doubtful else value
            doubtful.append(value)
        if not doubtful:
            raise Invalid("no alternative of `try` can be evaluated")
        return derived("try", *doubtful)

    def _can(self, expression: Expression) -> Value:
        try:
            value = self.value(expression)
        except Invalid:
            return False
        return self._cannot_fail(value, expression) or derived("can", value, type=BOOL)

    def _cannot_fail(self, value: Value, expression: Expression) -> bool:
        """Returns whether the expression surely succeeds in Terraform.

        Looking up a collection cannot fail, even if it has unknown parts, because those were evaluated elsewhere.
        """
        is_looked_up = isinstance(expression, Name) or (
            isinstance(expression, Traversal)
            and isinstance(expression.source, Name)
            and not any(isinstance(step, Splat) for step in expression.steps)
        )
        return is_wholly_known(value) or (is_looked_up and isinstance(value, Collection))


_EVALUATE: dict[type, Callable[[Evaluator, Any], Value]] = {
    Literal: Evaluator._literal,
    Name: Evaluator._name,
    Traversal: Evaluator._traversal,
    Template: Evaluator._template,
    TupleOf: Evaluator._tuple,
    ObjectOf: Evaluator._object,
    Operation: Evaluator._operation,
    Conditional: Evaluator._conditional,
    For: Evaluator._for,
    Call: Evaluator._call,
}


def _known_or_not(work: Callable[[Value], Value], value: Value) -> Value:
    try:
        return work(value)
    except Unsure:
        return value if isinstance(value, Opaque) else derived("a conversion", value)


def _without_type(value: Opaque) -> Opaque:
    return Opaque(value.origin, value.digest, is_secret=value.is_secret) if type(value) is Opaque else value


def _with_texts_joined(parts: list[Value]) -> list[Value]:
    """Joins adjacent strings, so that a string has the same digest whether it is written out or comes from a local."""
    joined: list[Value] = []
    for part in parts:
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += part
        elif part != "":
            joined.append(part)
    return joined


def _operate(sign: str, operands: list[Value]) -> Value:
    if sign == "!":
        return not to_bool(operands[0])
    if sign in ("==", "!="):
        return equals(*operands) == (sign == "==")
    if len(operands) == 1:
        return numbers.negated(to_number(operands[0]))
    left, right = map(to_number, operands)
    return _COMPARISONS[sign](left, right) if sign in _COMPARISONS else _ARITHMETIC[sign](left, right)


def _member_of(value: Value, key: Value, is_attribute: bool) -> Value:
    if isinstance(value, Opaque):
        return value.member(key)
    lacks = f"has no attribute `{key}`" if is_attribute else "has no item with that key"
    if not isinstance(value, Collection) or value.kind == "set" or (is_attribute and not value.is_mapping):
        raise Invalid(f"{'null' if isinstance(value, Null) else f'a {type_of(value).kind}'} {lacks}")
    try:
        slot = to_text(key) if value.is_mapping else numbers.whole(to_number(key))
    except Unsure:
        return derived("member", value, key)
    if slot not in value.members:
        raise Invalid(f"the {value.kind} {lacks}")
    return made_from(value.members[slot], key)


def entries_of(collection: Collection) -> Iterator[tuple[Value, Value]]:
    """Yields each key with its item. In a set, an item is its own key."""
    for key, item in collection.members.items():
        yield item if collection.kind == "set" else Counted(key) if isinstance(key, int) else key, item


def _by_key(iterations: list[tuple[Value, Value, Value]], groups: bool) -> Value:
    found: dict[str, list[Value]] = {}
    for _, key, value in iterations:
        found.setdefault(to_text(key), []).append(made_from(value, key))
    if not groups and len(found) < len(iterations):
        raise Invalid("two items of a `for` have the same key")
    return mapping({key: sequence(values) if groups else values[0] for key, values in found.items()})
