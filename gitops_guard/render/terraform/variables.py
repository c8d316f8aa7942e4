"""Handles input variables: their types, where their values come from, and their validations."""

import json
from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

from ...kube.terraform import names_a_credential
from ...policy.rules import Terraform
from ...read.hcl.tree import Attribute, Block, Call, Expression, Literal, Name, ObjectOf, TupleOf
from .addresses import as_written
from .configuration import blame
from .conversions import convert, to_bool
from .evaluator import Evaluator, Scope, Steps
from .faults import Budget, Invalid, Refused, Unsure
from .files import Files
from .values import ANY, NULL, Collection, Digest, Null, Opaque, Type, Value, as_secret, derived, from_data, unmarked

_COLLECTIONS = ("list", "set", "map")


class Given(NamedTuple):
    """A value for a variable, before it is converted to the variable's type."""

    value: Value
    file: str = ""  # empty unless the value comes from a variable file or a default
    line: int | None = None
    at: Attribute | None = None


class Constants(Scope):
    """The scope for the value of a variable, which may not refer to anything or call a function."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    def look_up(self, name: str, steps: Steps) -> tuple[Value, Steps]:
        raise Invalid("a variable's value cannot refer to anything, and a string needs quotes")

    def call(self, name: str, arguments: list[Value]) -> Value | None:
        raise Invalid("a variable's value cannot call a function")


def given_to_root(root: Terraform, folder: str, files: Files, budget: Budget) -> dict[str, list[Given]]:
    """Returns all values of each root variable in Terraform's order, in which the last one wins. Raises Refused."""
    given: dict[str, list[Given]] = {}
    for path in filterfalse(files.lacks, files.variable_files(folder, root.var_files)):
        file = files.parsed(path, is_variables=True)
        try:
            for _, body in file.pieces:
                for block in body.blocks:
                    raise Refused("a file of variables cannot hold a block", "write NAME = VALUE", block)
                for name, attribute in body.attributes.items():
                    value = Evaluator(Constants(budget)).argument(attribute)
                    given.setdefault(name, []).append(Given(value, file.path, file.line_at(attribute.start)))
        except Refused as refusal:
            blame(refusal, [file])
            raise
    for name, text in root.variables:
        try:
            value = from_data(json.loads(text))
        except (Unsure, Invalid):
            value = derived(f"var.{name}", text)
        given.setdefault(name, []).append(Given(value))
    return given


class Variable:
    """One `variable` block. The constructor and the methods raise Refused."""

    def __init__(self, block: Block, file: str, budget: Budget) -> None:
        self._block, self._constants = block, Evaluator(Constants(budget))
        self.name = block.labels[0]
        written = block.attributes.get("default")
        self.default = Given(self._constants.argument(written), file, at=written) if written else None

    def _switch(self, name: str, default: bool) -> bool:
        attribute = self._block.attributes.get(name)
        return self._constants.argument(attribute, to_bool) is True if attribute else default

    def is_secret(self, value: Value) -> bool:
        is_marked = self._switch("sensitive", False) or self._switch("ephemeral", False)
        return is_marked or (isinstance(value, str) and names_a_credential(self.name))

    def chosen(self, given: Given | None) -> Given | None:
        is_passed_over = given and isinstance(given.value, Null) and not self._switch("nullable", True)
        return self.default if not given or (is_passed_over and self.default) else given

    def value(self, given: Given | None) -> Value:
        """Returns the given value, converted to the variable's type. If none is given, the value is unknown."""
        value = given.value if given else Opaque(f"var.{self.name}", Digest(f"var.{self.name}"))
        try:
            value = convert(value, self._type())
        except Unsure:
            value = derived(f"var.{self.name}", value)
        except Invalid as error:
            problem, cure = f"the value of var.{self.name} does not have its type: {error}", "fix the value"
            if given and given.file and not given.at:
                raise Refused(problem, cure, None, given.file, given.line) from None
            raise Refused(problem, cure, (given and given.at) or self._block) from None
        return as_secret(value) if self.is_secret(value) else value

    def _type(self) -> Type:
        if not (attribute := self._block.attributes.get("type")):
            return ANY
        try:
            return self._type_in(as_written(attribute.value))
        except (Invalid, Unsure) as error:
            raise Refused(f"the type of var.{self.name} is not valid: {error}", "fix it", attribute) from None

    def _type_in(self, expression: Expression) -> Type:
        match expression:
            case Name("string" | "number" | "bool" | "any" as kind):
                return Type(kind)
            case Name(kind) if kind in _COLLECTIONS:
                return Type(kind, ANY)
            case Call(kind, (element,)) if kind in _COLLECTIONS:
                return Type(kind, self._type_in(element))
            case Call("tuple", (TupleOf(elements),)):
                return Type("tuple", members={at: self._type_in(item.value) for at, item in enumerate(elements)})
            case Call("object", (ObjectOf() as attributes,)):
                return self._object_type(attributes)
        raise Invalid("it is not one of Terraform's types")

    def _object_type(self, attributes: ObjectOf) -> Type:
        members, defaults = {}, {}
        for key, written, *_ in attributes.elements:
            if not isinstance(key, Literal):
                raise Invalid("an attribute needs a plain name")
            name = str(key.value)
            if isinstance(written, Call) and written.name == "optional" and len(written.arguments) in (1, 2):
                written, *default = written.arguments
                defaults[name] = self._constants.value(default[0]) if default else NULL
            members[name] = self._type_in(written)
        return Type("object", members=dict(sorted(members.items())), defaults=defaults)


def failed_check(block: Block, evaluator: Evaluator) -> Refused | None:
    """Returns a refusal if a `validation` or `precondition` is false.

    One that cannot be evaluated is left to Terraform.
    """
    condition, message = block.attributes.get("condition"), block.attributes.get("error_message")
    try:
        if not condition or unmarked(evaluator.value(condition.value)) is not False:
            return None
    except Invalid:
        return None
    # A message with an expression in it may quote a secret.
    words = message.value.value if message and isinstance(message.value, Literal) else None
    said = f": {' '.join(str(words).split())}" if words else ""
    return Refused(f"a {block.type} fails{said}", "give a value that meets its condition", condition)


def texts_in(value: Value) -> Iterator[str]:
    value = unmarked(value)
    if isinstance(value, Collection):
        yield from (text for item in value.items for text in texts_in(item))
    elif isinstance(value, str | int) and not isinstance(value, bool):
        # The second form is how a file spells the string, with escapes.
        yield from (str(value), json.dumps(str(value), ensure_ascii=False)[1:-1])
