"""Converts values between Terraform's types, and finds the common type of several values."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, cast

from .faults import Invalid, Unsure
from .numbers import Number, number_in, number_text
from .values import (
    ANY,
    BOOL,
    MAPPINGS,
    NUMBER,
    SEQUENCES,
    STRING,
    Collection,
    Marked,
    Null,
    Opaque,
    Type,
    Value,
    as_possible_text,
    derived,
    from_data,
    is_wholly_known,
    made_from,
    mapping,
    may_be_text,
    sequence,
    type_of,
    unmarked,
)

_PRIMITIVES = ("string", "number", "bool")
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def to_text(value: Value) -> str:
    """Converts a known value to a string.

    Like `to_number` and `to_bool`, it drops any marks. Raises Invalid or Unsure.
    """
    value = value.value if isinstance(value, Marked) else value
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Null | Opaque | Collection):
        raise _mismatch(value, STRING)
    return number_text(value)


def to_number(value: Value) -> Number:
    value = value.value if isinstance(value, Marked) else value
    if isinstance(value, bool | Null | Opaque | Collection):
        raise _mismatch(value, NUMBER)
    return number_in(value) if isinstance(value, str) else value


def to_bool(value: Value) -> bool:
    value = value.value if isinstance(value, Marked) else value
    if isinstance(value, bool):
        return value
    if isinstance(value, str) and value in _BOOLEANS:
        return _BOOLEANS[value]
    raise _mismatch(value, BOOL)


def _mismatch(value: Value, wanted: Type) -> Exception:
    if isinstance(value, Opaque):
        return Unsure()
    found = "null" if isinstance(value, Null) else f"a value of type {type_of(value).kind}"
    return Invalid(f"a value of type {wanted.kind} is needed, and this is {found}")


def convert(value: Value, wanted: Type, is_sure: bool = True) -> Value:
    """Converts a value to a type. Raises Invalid or Unsure.

    `is_sure` is False if the type was inferred from the known values alone, so an unknown value may not have it.
    """
    if wanted.kind == "any":
        return value
    if isinstance(value, Null):
        return Null(_without_defaults(wanted))
    if isinstance(value, Opaque):
        return _with_type(value, wanted) if is_sure or not has_any(value.type) else value
    if wanted.kind in _PRIMITIVES:
        primitive = to_text if wanted.kind == "string" else to_number if wanted.kind == "number" else to_bool
        return made_from(primitive(value), value)
    if not isinstance(value, Collection) or value.is_mapping != (wanted.kind in MAPPINGS):
        raise _mismatch(value, wanted)
    if wanted.members is not None:
        return _to_structure(value, wanted, is_sure)
    assert wanted.element
    element = _without_defaults(wanted.element)
    items = [convert(item, wanted.element, is_sure) for item in value.items]
    if has_any(element) and items:
        element, items = unified(items)
    elif has_any(element):
        element = value.element if element == ANY else element
    if wanted.kind == "set":
        return set_of(items, element)
    return Collection(wanted.kind, dict(zip(value.members, items, strict=True)), element)


def _with_type(value: Opaque, wanted: Type) -> Opaque:
    """Gives an unknown value a type. The type's defaults may fill in parts of the value, so they count as inputs."""
    if defaults := list(_defaults_in(wanted)):
        return derived("defaults", value, *defaults, type=_without_defaults(wanted))
    # A resource is left unchanged, so that its written arguments can still be read.
    is_resource = type(value) is not Opaque
    return value if is_resource else Opaque(value.origin, value.digest, _without_defaults(wanted), value.is_secret)


def _defaults_in(wanted: Type) -> Iterable[Value]:
    if written := {name: value for name, value in (wanted.defaults or {}).items() if not isinstance(value, Null)}:
        yield mapping(written)
    for inner in _inner_types(wanted):
        yield from _defaults_in(inner)


def _to_structure(value: Collection, wanted: Type, is_sure: bool) -> Collection:
    assert wanted.members is not None
    if wanted.kind == "tuple" and (value.kind != "tuple" or len(value.members) != len(wanted.members)):
        raise Invalid(f"a tuple of {len(wanted.members)} items is needed") if value.kind == "tuple" else Unsure
    members: dict[Any, Value] = {}
    for key, member_type in wanted.members.items():
        member = value.members.get(key)
        if wanted.defaults and key in wanted.defaults and (member is None or isinstance(member, Null)):
            member = wanted.defaults[key]
        if member is None:
            raise Invalid(f"the attribute `{key}` is required")
        try:
            members[key] = convert(member, member_type, is_sure)
        except Invalid as error:
            raise Invalid(f"in `{key}`, {error}") from None
    return Collection(wanted.kind, members)


def _inner_types(outer: Type) -> list[Type]:
    return [outer.element] if outer.element else list((outer.members or {}).values())


def has_any(outer: Type) -> bool:
    return outer.kind == "any" or any(map(has_any, _inner_types(outer)))


def _without_defaults(outer: Type) -> Type:
    if outer.members is not None:
        return Type(outer.kind, members={key: _without_defaults(inner) for key, inner in outer.members.items()})
    return Type(outer.kind, _without_defaults(outer.element)) if outer.element else outer


def unified(values: Sequence[Value]) -> tuple[Type, list[Value]]:
    """Returns the common type that Terraform gives these values, and the converted values. Raises Invalid or Unsure."""
    kinds = {type_of(value).kind for value in values}
    if kinds & set(_PRIMITIVES) and not kinds <= {*_PRIMITIVES, "any"} and "any" not in kinds:
        is_certain = not any(map(may_be_text, values))
        raise Invalid("a single value and a collection have no common type") if is_certain else Unsure
    common = _common_type(map(type_of, values))
    try:
        converted = [value if type_of(value) == common else convert(value, common, is_sure=False) for value in values]
    except Invalid:
        raise Unsure from None
    return common, _with_doubts(converted)


def _with_doubts(values: list[Value]) -> list[Value]:
    """Marks values whose type is uncertain.

    If one value may be a string, Terraform may convert the values in the same position of the others to strings too.
    """
    if any(isinstance(value, Opaque) and has_any(value.type) for value in values):
        return [as_possible_text(value) for value in values]
    collections = [value for value in values if isinstance(value, Collection)]
    if not collections:
        return [as_possible_text(value) for value in values] if any(map(may_be_text, values)) else values
    if not any(collection.has_opaque or collection.has_marks for collection in collections):
        return values
    # An object's attributes and a tuple's items each have a type of their own.
    is_by_key = collections[0].kind in ("object", "tuple")
    groups: dict[Any, list[tuple[int, Any]]] = {}
    for index, collection in enumerate(collections):
        for key in collection.members:
            groups.setdefault(key if is_by_key else None, []).append((index, key))
    members = [dict(collection.members) for collection in collections]
    for places in groups.values():
        for (index, key), member in zip(places, _with_doubts([members[at][key] for at, key in places]), strict=True):
            members[index][key] = member
    renewed = (Collection(old.kind, new, old.element) for old, new in zip(collections, members, strict=True))
    return [next(renewed) if isinstance(value, Collection) else value for value in values]


def _common_type(types: Iterable[Type]) -> Type:
    known = [one for one in types if one.kind != "any"]
    if all(one == known[0] for one in known):
        return known[0] if known else ANY
    kinds = {one.kind for one in known}
    if kinds <= set(_PRIMITIVES) and "string" in kinds:
        return STRING
    if kinds in ({"object"}, {"tuple"}):
        members = [cast(dict[Any, Type], one.members) for one in known]
        if all(other.keys() == members[0].keys() for other in members):
            by_key = {key: _common_type(other[key] for other in members) for key in members[0]}
            return Type(known[0].kind, members=by_key)
    if not kinds <= set(MAPPINGS) and not kinds <= set(SEQUENCES):
        raise Unsure
    kind = "map" if kinds <= set(MAPPINGS) else "set" if "set" in kinds and "list" not in kinds else "list"
    inners = [inner for one in known for inner in _inner_types(one)]
    if "set" in kinds and len(kinds) > 1 and any(inner != inners[0] for inner in inners):
        raise Unsure  # Terraform converts some of these, and leaves others unchanged
    return Type(kind, _common_type(inners))


def set_of(items: Sequence[Value], element: Type) -> Value:
    """Returns the set of these items. If an item is unknown, the number of distinct items is too, and so is the set."""
    whole = sequence(items)
    if whole.has_opaque or may_be_text(whole):
        return derived("toset", whole, type=Type("set", element))
    by_order = {_order_in_set(unmarked(item)): item for item in items}
    return sequence((by_order[order] for order in sorted(by_order)), "set", element)


def _order_in_set(value: Value) -> tuple[bool, Any]:
    if isinstance(value, Null):
        return True, ""
    return False, _hash_text(value) if isinstance(value, Collection) else value


def _hash_text(value: Value) -> str:
    """Returns a sort key like the one by which Terraform orders a set of collections."""
    if isinstance(value, Null):
        return "~"
    if isinstance(value, Collection):
        keys = (f"{_hash_text(key)}:" if value.kind == "map" else "" for key in value.members)
        inside = "".join(f"{key}{_hash_text(item)};" for key, item in zip(keys, value.items, strict=True))
        opening, closing = "{}" if value.kind == "map" else "[]" if value.kind in ("list", "set") else "<>"
        return opening + inside + closing
    if isinstance(value, bool):
        return "T" if value else "F"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else to_text(value)


def equals(left: Value, right: Value) -> bool:
    """Compares two values as Terraform's `==` does: values of different types are never equal. Raises Unsure."""
    if isinstance(left, Opaque) or isinstance(right, Opaque):
        raise Unsure
    if isinstance(left, Null) or isinstance(right, Null):
        return isinstance(left, Null) and isinstance(right, Null)
    if any(may_be_text(side) or not is_wholly_known(side) for side in (left, right)):
        raise Unsure
    if not isinstance(left, Collection) or not isinstance(right, Collection):
        return type_of(left) == type_of(right) and unmarked(left) == unmarked(right)
    if left.kind != right.kind or left.members.keys() != right.members.keys():
        return False
    if not all(map(equals, left.items, right.items)):
        return False
    if has_any(left.type) or has_any(right.type):
        raise Unsure
    return left.type == right.type


def from_json(text: str) -> Value:
    """Decodes JSON as `jsondecode` does. Raises Invalid or Unsure."""

    def refuse(constant: str) -> None:
        raise ValueError(constant)

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise Unsure
        return dict(pairs)

    try:
        data = json.loads(
            text, parse_float=number_in, parse_int=number_in, parse_constant=refuse, object_pairs_hook=unique
        )
    except json.JSONDecodeError as error:
        # Terraform ignores some kinds of trailing text after the first value.
        raise Unsure if error.msg == "Extra data" else Invalid("it is not valid JSON") from None
    except ValueError:
        raise Invalid("it is not valid JSON") from None
    return from_data(data)
