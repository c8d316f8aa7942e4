"""Evaluates a block's arguments and nested blocks, and expands `count`, `for_each` and `dynamic`."""

from collections.abc import Collection as Names
from typing import NamedTuple

from ...read.hcl.tree import Attribute, Block, Expression, ObjectOf
from .addresses import InstanceKey, as_written, listed_in, reference_text
from .conversions import convert, to_bool, to_number, to_text
from .evaluator import Evaluator, entries_of
from .faults import Invalid, Refused
from .numbers import Counted, whole
from .values import STRING, Collection, Null, Opaque, Type, Value, derived, mapping, sequence, type_of

# These arguments hold references or keywords, and are not evaluated. The keys are the types of nested block.
_NAMING = {
    "": ("provider", "providers", "depends_on"),
    "lifecycle": ("ignore_changes", "replace_triggered_by"),
    "provisioner": ("when", "on_failure"),
}


class Fields(NamedTuple):
    arguments: dict[str, Value]
    blocks: dict[str, list["Fields"]]

    def as_value(self) -> Collection:
        """Returns the fields as an object. A null argument is left out, because Terraform treats it as not set."""
        arguments = {name: value for name, value in self.arguments.items() if not isinstance(value, Null)}
        return mapping(arguments | {name: sequence(map(Fields.as_value, group)) for name, group in self.blocks.items()})


class Expansion(NamedTuple):
    """The instances of a block, each with the names that its arguments may use."""

    argument: str  # `count`, `for_each` or `enabled`; empty for a block with none of them
    instances: dict[InstanceKey, dict[str, Value]]
    unknown: Opaque | None = None  # that argument's value if it is unknown; one keyless instance then represents all

    def with_unknown(self, fields: Fields) -> Fields:
        # A resource may have an argument `enabled` of its own.
        name = "lifecycle.enabled" if self.argument == "enabled" else self.argument
        return fields._replace(arguments={name: self.unknown, **fields.arguments}) if self.unknown else fields


def expansion_of(block: Block, evaluator: Evaluator) -> Expansion:
    """Returns the instances that `count`, `for_each` or `lifecycle.enabled` give a block. Raises Refused."""
    switches = [lifecycle.attributes.get("enabled") for lifecycle in block.nested("lifecycle")]
    given = list(filter(None, (block.attributes.get("count"), block.attributes.get("for_each"), *switches)))
    if not given:
        return Expansion("", {None: {}})
    attribute, *others = given
    if others:
        raise Refused(f"`{attribute.name}` and `{others[0].name}` exclude each other", "keep one", others[0])
    value = evaluator.argument(attribute, _check_imports if block.type == "import" else _CHECKS[attribute.name])
    if isinstance(value, Opaque):
        names: dict[str, Value] = {
            "each": _each(derived("key", value), value.any_item()),
            "count": mapping({"index": value.any_item()}),
        }
        return Expansion(attribute.name, {None: names}, value)
    if isinstance(value, Collection):
        evaluator.scope.budget.add_instances(len(value.members))
        return Expansion("for_each", {to_text(key): {"each": _each(key, item)} for key, item in entries_of(value)})
    if isinstance(value, bool):
        return Expansion("enabled", {None: {}} if value else {})
    assert isinstance(value, int)
    evaluator.scope.budget.add_instances(value)
    return Expansion("count", {index: {"count": mapping({"index": Counted(index)})} for index in range(value)})


def _each(key: Value, value: Value) -> Collection:
    return mapping({"key": key, "value": value})


def _check_count(value: Value) -> Value:
    if (count := whole(to_number(value))) < 0:
        raise Invalid("it is negative")
    return count


def _check_for_each(value: Value) -> Value:
    if isinstance(value, Opaque) or (isinstance(value, Collection) and value.is_mapping):
        return value
    if isinstance(value, Collection) and value.kind != "set" and value.may_be_a_set:
        return _check_for_each(convert(value, Type("set", STRING)))
    if not isinstance(value, Collection) or value.kind != "set":
        raise Invalid("a map or a set is needed; `toset` makes a set of a list")
    if any(isinstance(item, Null) or type_of(item).kind != "string" for item in value.items):
        raise Invalid("a set of strings is needed")
    # A key is printed as part of the resource's name, so secret keys are treated as unknown.
    return derived("secret keys", value) if value.is_secret else value


def _check_imports(value: Value) -> Value:
    """Checks the `for_each` of an `import` block, which may also be a list."""
    return value if isinstance(value, Collection) and value.kind in ("list", "tuple") else _check_for_each(value)


_CHECKS = {"count": _check_count, "for_each": _check_for_each, "enabled": to_bool}


def evaluate_body(block: Block, evaluator: Evaluator, without: Names[str] = (), is_nested: bool = False) -> Fields:
    """Evaluates a block, except the arguments and types of nested block that `without` names. Raises Refused."""
    place = block.type if is_nested else ""
    fields, naming = Fields({}, {}), _NAMING.get(place, ())
    for name, attribute in block.attributes.items():
        if name in without or (place, name) == ("lifecycle", "enabled"):
            continue
        is_naming = name in naming
        fields.arguments[name] = named_by(attribute, evaluator) if is_naming else evaluator.argument(attribute)
    for nested in (nested for nested in block.blocks if nested.type not in without):
        is_dynamic = nested.type == "dynamic"
        made = _dynamic_blocks(nested, evaluator) if is_dynamic else [_labelled(nested, evaluator)]
        name = nested.labels[0] if is_dynamic else nested.type
        if name in fields.arguments:
            raise Refused(f"`{name}` is both an argument and a block", "keep one", nested)
        if made:
            fields.blocks.setdefault(name, []).extend(made)
    return fields


def named_by(attribute: Attribute, evaluator: Evaluator) -> Value:
    """Returns the text of each reference in an argument that is not evaluated, such as `depends_on`. Raises Refused."""

    def text(expression: Expression) -> str:
        return reference_text(expression, evaluator)

    try:
        if attribute.name == "providers" and isinstance(attribute.value, ObjectOf):
            return mapping({text(key): text(value) for key, value, *_ in attribute.value.elements if key})
        if attribute.name == "replace_triggered_by":
            return sequence(_trigger(item, evaluator) for item in listed_in(attribute))
        if attribute.name in ("depends_on", "ignore_changes"):
            return sequence(sorted(map(text, listed_in(attribute))))
        return text(attribute.value)
    except Invalid as error:
        raise Refused(f"`{attribute.name}` is not valid: {error}", "fix it", attribute) from None


def _trigger(reference: Expression, evaluator: Evaluator) -> Opaque:
    """Returns an unknown value that changes whenever the referenced value changes."""
    name = reference_text(reference, evaluator)
    digest = derived("trigger", evaluator.value(as_written(reference))).digest
    return Opaque(name, digest._replace(resources=(name,)))


def _labelled(block: Block, evaluator: Evaluator) -> Fields:
    """Evaluates a nested block. Each label adds one step to the path, as in `backend.s3.bucket`."""
    fields = evaluate_body(block, evaluator, is_nested=True)
    for label in reversed(block.labels):
        fields = Fields({}, {label: [fields]})
    return fields


def _dynamic_blocks(block: Block, evaluator: Evaluator) -> list[Fields]:
    contents = block.nested("content")
    if len(block.labels) != 1 or len(contents) != 1 or "for_each" not in block.attributes:
        raise Refused("a `dynamic` block needs one label, `for_each` and one `content`", "add what it lacks", block)
    content = contents[0]._replace(type=block.labels[0])
    iterator = block.attributes.get("iterator")
    name = to_text(named_by(iterator, evaluator)) if iterator else block.labels[0]

    def made(key: Value, item: Value) -> Fields:
        evaluator.scope.budget.spend(10)
        return evaluate_body(content, evaluator.with_names({name: _each(key, item)}), is_nested=True)

    items = evaluator.argument(block.attributes["for_each"])
    if isinstance(items, Opaque):
        return [Expansion("for_each", {}, items).with_unknown(made(derived("key", items), items.any_item()))]
    if not isinstance(items, Collection):
        raise Refused("`for_each` needs a list, a set or a map", "fix the expression", block.attributes["for_each"])
    return [made(key, item) for key, item in entries_of(items)]
