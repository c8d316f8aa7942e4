"""Terraform's functions on lists, sets and maps."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial

from ..conversions import convert, equals, has_any, set_of, to_bool, to_text, unified
from ..faults import MOST_VALUES, Invalid, Unsure, too_large
from ..numbers import Counted
from ..values import (
    ANY,
    BOOL,
    NULL,
    Collection,
    Marked,
    Null,
    Opaque,
    Type,
    Value,
    digest_of,
    made_from,
    mapping,
    sequence,
    texts,
    type_of,
    unmarked,
)
from .table import (
    a_map,
    a_sequence,
    anything,
    ascii_text,
    collection,
    exactly_known,
    function,
    integer,
    known_list,
    ordered,
    text_list,
    without_nulls,
)

for _kind in ("list", "set", "map"):
    function(f"to{_kind}", anything)(partial(convert, wanted=Type(_kind, ANY)))


def _like(model: Collection, items: list[Value]) -> Collection:
    return sequence(items) if model.kind in ("tuple", "object") else sequence(items, "list", model.element)


@function("length", anything)
def _length(value: Value) -> Value:
    if isinstance(unmarked(value), str):
        return made_from(Counted(len(ascii_text(value))), value)
    return Counted(len(collection(exactly_known(value) if isinstance(value, Marked) else value).members))


@function("merge", rest=anything)
def _merge(*values: Value) -> Value:
    maps = [a_map(value) for value in values if not isinstance(value, Null)]
    members = {name: member for one in maps for name, member in one.members.items()}
    if values and all(type_of(value) == type_of(values[0]) for value in values):
        if not maps:
            raise Unsure  # versions of Terraform differ on this
        return mapping(members, maps[0].kind, maps[0].element)
    return mapping(members)


@function("lookup", a_map, to_text, rest=anything)
def _lookup(table: Collection, key: str, *defaults: Value) -> Value:
    if len(defaults) > 1 or (key not in table.members and not defaults):
        raise Invalid("the key is missing, and there is not exactly one default")
    defaults = tuple(convert(default, table.element) for default in defaults)
    return table.members[key] if key in table.members else defaults[0]


@function("keys", a_map)
def _keys(table: Collection) -> Value:
    return texts(table.members) if table.kind == "map" else sequence(table.members)


@function("values", a_map)
def _values(table: Collection) -> Value:
    return _like(table, table.items)


@function("zipmap", text_list, ordered)
def _zipmap(keys: list[str | None], values: Collection) -> Value:
    if len(keys) != len(values.members):
        raise Invalid("there must be as many keys as values")
    members = dict(zip(without_nulls(keys), values.items, strict=True))
    return mapping(members, "map" if values.kind == "list" else "object", values.element)


@function("concat", ordered, rest=ordered)
def _concat(*lists: Collection) -> Value:
    if any(one.kind != "list" for one in lists):
        return sequence(item for one in lists for item in one.items)
    common, converted = unified(lists)
    return sequence((item for one in converted for item in collection(one).items), "list", common.element or ANY)


@function("flatten", a_sequence)
def _flatten(nested: Collection) -> Value:
    def flat(outer: Collection) -> Iterator[Value]:
        for item in outer.items:
            may_be_a_list = type_of(item).kind in ("any", "list", "set", "tuple")
            if isinstance(item, Collection) and not item.is_mapping:
                yield from flat(item)
            elif may_be_a_list and item != NULL and _may_be_nested(item):
                raise Unsure
            else:
                yield item

    return sequence(flat(nested))


def _may_be_nested(item: Value) -> bool:
    return isinstance(item, Null) or (isinstance(item, Opaque) and not item.is_one_object)


@function("element", ordered, integer)
def _element(items: Collection, index: int) -> Value:
    if not items.members:
        raise Invalid("the list is empty")
    if not 0 <= index < 2**31:
        raise Unsure  # versions of Terraform differ on this
    return items.members[index % len(items.members)]


@function("slice", ordered, integer, integer)
def _slice(items: Collection, start: int, end: int) -> Value:
    if not 0 <= start <= end <= len(items.members):
        raise Invalid("an index lies outside the list")
    return _like(items, items.items[start:end])


@function("reverse", a_sequence)
def _reverse(items: Collection) -> Value:
    return _like(items, items.items[::-1])


@function("one", a_sequence)
def _one(items: Collection) -> Value:
    if len(items.members) > 1:
        raise Invalid("the list has more than one item")
    return items.members.get(0, Null(items.element))


@function("coalesce", anything, rest=anything)
def _coalesce(*values: Value) -> Value:
    for value in unified(values)[1]:
        if isinstance(value, Opaque):
            raise Unsure
        if not isinstance(value, Null) and unmarked(value) != "":
            return value
    raise Invalid("all arguments are null or empty")


@function("coalescelist", anything, rest=anything)
def _coalescelist(*lists: Value) -> Value:
    if any(isinstance(one, Null) for one in lists):
        raise Unsure
    for one in lists:
        if not isinstance(one, Opaque):
            ordered(one)
    if found := next((one for one in lists if ordered(one).members), None):
        return found
    raise Invalid("all lists are empty")


@function("compact", text_list)
def _compact(items: list[str | None]) -> Value:
    return texts(item for item in items if item)


@function("sort", text_list)
def _sort(items: list[str | None]) -> Value:
    return texts(sorted(without_nulls(items)))


@function("distinct", known_list)
def _distinct(items: Collection) -> Value:
    return _like(items, list({digest_of(item): item for item in items.items}.values()))


@function("contains", exactly_known, exactly_known)
def _contains(items: Value, wanted: Value) -> Value:
    if isinstance(wanted, Null):
        raise Unsure
    return any(equals(item, wanted) for item in a_sequence(items).items)


@function("index", exactly_known, exactly_known)
def _index(items: Value, wanted: Value) -> Value:
    if isinstance(wanted, Null):
        raise Invalid("the item is null")
    for position, item in enumerate(ordered(items).items):
        if equals(item, wanted):
            return Counted(position)
    raise Invalid("the list does not hold that item")


def _booleans(value: Value) -> list[bool]:
    items = a_sequence(convert(a_sequence(value), Type("list", BOOL))).items
    return [not isinstance(item, Null) and to_bool(item) for item in items]


function("alltrue", _booleans)(all)
function("anytrue", _booleans)(any)


def _set_operation(keeps: Callable[[list[bool]], bool], *values: Value) -> Value:
    """Combines sets. For each item, `keeps` receives one boolean per set that says whether the set has the item."""
    if any(a_sequence(value).kind != "tuple" and has_any(a_sequence(value).element) for value in values):
        raise Unsure
    common, sets = unified([convert(a_sequence(value), Type("set", ANY)) for value in values])
    members = [{digest_of(item): item for item in collection(one).items} for one in sets]
    every = {digest: item for one in members for digest, item in one.items()}
    kept = [item for digest, item in every.items() if keeps([digest in one for one in members])]
    return set_of(kept, common.element or ANY)


function("setunion", exactly_known, rest=exactly_known)(partial(_set_operation, any))
function("setintersection", exactly_known, rest=exactly_known)(partial(_set_operation, all))
function("setsubtract", exactly_known, exactly_known)(partial(_set_operation, lambda holds: not holds[1]))


@function("setproduct", a_sequence, a_sequence, rest=a_sequence)
def _setproduct(*factors: Collection) -> Value:
    lists = [collection(convert(factor, Type("list", ANY))) for factor in factors]
    if math.prod(len(one.members) for one in lists) * len(lists) > MOST_VALUES:
        raise too_large()
    combinations: list[Value] = [sequence(items) for items in itertools.product(*(one.items for one in lists))]
    item_type = Type("tuple", members={position: one.element for position, one in enumerate(lists)})
    is_a_set = any(factor.kind == "set" for factor in factors)
    return set_of(combinations, item_type) if is_a_set else sequence(combinations, "list", item_type)
