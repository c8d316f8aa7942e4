"""The values of the Terraform language, all immutable. Strings, numbers and booleans use Python's own types."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Union

from .faults import MOST_VALUE_LEVELS, MOST_VALUES, OverLimit, too_large
from .numbers import number_in, rounded

Value = Union[str, bool, int, Fraction, "Null", "Marked", "Opaque", "Collection"]
SEQUENCES, MAPPINGS = ("tuple", "list", "set"), ("object", "map")


class Type(NamedTuple):
    kind: str  # as the language spells it, such as `string`, `list` or `any`
    element: "Type | None" = None  # only for a list, a set or a map
    members: "Mapping[Any, Type] | None" = None  # by name for an object, and by position for a tuple
    defaults: Mapping[str, Value] | None = None  # the defaults of an object's optional attributes


ANY, STRING, NUMBER, BOOL = Type("any"), Type("string"), Type("number"), Type("bool")


class Null(NamedTuple):
    type: Type = ANY


NULL = Null()


class Marked(NamedTuple):
    """A string, a number or a boolean that is secret, or whose type is uncertain."""

    value: str | bool | int | Fraction
    is_secret: bool = False
    # Terraform gives both branches of a conditional one type. If the other branch is unknown, that may be string.
    may_be_text: bool = False


class Digest(NamedTuple):
    """A fingerprint that is equal for two values that are computed in the same way from the same inputs."""

    shape: str
    # The resources that the value reads are kept apart from `shape`, so that moving one does not change the shape.
    resources: tuple[str, ...] = ()


def combined(operation: str, parts: Iterable[Digest]) -> Digest:
    positions: dict[str, int] = {}
    shapes = [(part.shape, [positions.setdefault(name, len(positions)) for name in part.resources]) for part in parts]
    return Digest(hashlib.sha256(ascii((operation, shapes)).encode()).hexdigest(), tuple(positions))


class Opaque:
    """A value that cannot be known from the repository. `origin` is the reference or function that it comes from."""

    is_one_object = False  # True for a value, such as a resource, that is certainly not a list

    def __init__(self, origin: str, digest: Digest, type: Type = ANY, is_secret: bool = False) -> None:
        self.origin, self._digest, self.type, self.is_secret = origin, digest, type, is_secret

    @property
    def digest(self) -> Digest:
        return self._digest

    def member(self, key: Value) -> Value:
        return derived("member", self, key)

    def any_item(self) -> Value:
        return derived("item", self)


class Collection:
    """A collection. `members` is keyed by index for a tuple, list or set, and by sorted name for an object or map."""

    may_be_a_set = False  # see `as_possible_text`

    def __init__(self, kind: str, members: dict[Any, Value], element: Type = ANY) -> None:
        self.kind, self.members, self.element = kind, members, element
        self.size = self.depth = 1
        self.has_opaque = self.has_marks = self.is_secret = False
        for member in members.values():
            self.size += size_of(member)
            if isinstance(member, Collection):
                self.depth = max(self.depth, member.depth + 1)
                self.has_opaque |= member.has_opaque
                self.has_marks |= member.has_marks
                self.is_secret |= member.is_secret
            elif isinstance(member, Opaque | Marked):
                self.has_opaque |= isinstance(member, Opaque)
                self.has_marks |= isinstance(member, Marked)
                self.is_secret |= member.is_secret
        if self.size > MOST_VALUES:
            raise too_large()
        if self.depth > MOST_VALUE_LEVELS:
            raise OverLimit(f"a value is nested past the limit of {MOST_VALUE_LEVELS} levels", "flatten it")

    @property
    def items(self) -> list[Value]:
        return list(self.members.values())

    @property
    def is_mapping(self) -> bool:
        return self.kind in MAPPINGS

    @cached_property
    def type(self) -> Type:
        if self.kind in ("tuple", "object"):
            return Type(self.kind, members={key: type_of(member) for key, member in self.members.items()})
        return Type(self.kind, self.element)

    @cached_property
    def digest(self) -> Digest:
        return combined(ascii(list(self.members)), map(digest_of, self.members.values()))

    def with_each(self, alter: Callable[[Value], Value]) -> "Collection":
        return Collection(self.kind, {key: alter(member) for key, member in self.members.items()}, self.element)


def sequence(items: Iterable[Value], kind: str = "tuple", element: Type = ANY) -> Collection:
    return Collection(kind, dict(enumerate(items)), element)


def mapping(members: Mapping[str, Value], kind: str = "object", element: Type = ANY) -> Collection:
    return Collection(kind, {name: members[name] for name in sorted(members)}, element)


def texts(items: Iterable[Value]) -> Collection:
    return sequence(items, "list", STRING)


def from_data(data: Any) -> Value:
    """Converts the output of a JSON parser to a value. Raises Unsure."""
    if isinstance(data, dict):
        return mapping({name: from_data(member) for name, member in data.items()})
    if isinstance(data, list):
        return sequence(map(from_data, data))
    if isinstance(data, float):
        return number_in(repr(data))
    if isinstance(data, str | bool):
        return data
    return NULL if data is None else rounded(data)


def size_of(value: Value) -> int:
    if isinstance(value, str):
        return 1 + len(value) // 100
    if isinstance(value, Marked):
        return size_of(value.value)
    if type(value) is Opaque:
        return 1 + len(value.digest.resources)
    return value.size if isinstance(value, Collection) else 1


def check_length(characters: int) -> None:
    """Raises OverLimit if a string of this length would be too large. Call it before building the string."""
    if characters // 100 > MOST_VALUES:
        raise too_large()


def type_of(value: Value) -> Type:
    if isinstance(value, str):
        return STRING
    if isinstance(value, Marked):
        return type_of(value.value)
    if isinstance(value, Null | Opaque | Collection):
        return value.type
    return BOOL if isinstance(value, bool) else NUMBER


def digest_of(value: Value) -> Digest:
    if isinstance(value, Opaque | Collection):
        return value.digest
    if isinstance(value, Marked):
        return digest_of(value.value)
    return Digest("null" if isinstance(value, Null) else repr(value))


def derived(operation: str, *operands: Value, type: Type = ANY) -> Opaque:
    """Returns the unknown result of an operation. Its digest changes whenever an operand changes."""
    origin = next(filter(None, map(_origin_of, operands)), operation)
    return Opaque(origin, combined(operation, map(digest_of, operands)), type, any(map(is_secret, operands)))


def _origin_of(value: Value) -> str:
    if isinstance(value, Collection) and value.has_opaque:
        return next(filter(None, map(_origin_of, value.members.values())))
    return value.origin if isinstance(value, Opaque) else ""


def is_wholly_known(value: Value) -> bool:
    return not isinstance(value, Opaque) and not (isinstance(value, Collection) and value.has_opaque)


def is_secret(value: Value) -> bool:
    return isinstance(value, Marked | Opaque | Collection) and value.is_secret


def may_be_text(value: Value) -> bool:
    if isinstance(value, Collection):
        return value.may_be_a_set or (value.has_marks and any(map(may_be_text, value.members.values())))
    return isinstance(value, Marked) and value.may_be_text


def unmarked(value: Value) -> Value:
    if isinstance(value, Collection) and value.has_marks:
        return value.with_each(unmarked)
    return value.value if isinstance(value, Marked) else value


def as_secret(value: Value) -> Value:
    if isinstance(value, Collection):
        return value.with_each(as_secret)
    if isinstance(value, Opaque):
        return Opaque(value.origin, value.digest, value.type, is_secret=True)
    if isinstance(value, Marked):
        return value._replace(is_secret=True)
    return value if isinstance(value, Null) else Marked(value, is_secret=True)


def made_from(result: Value, *operands: Value) -> Value:
    """Returns the result, marked as secret if any operand is secret."""
    return as_secret(result) if any(map(is_secret, operands)) else result


def as_possible_text(value: Value) -> Value:
    """Marks a value that shares its type with an unknown value. It may become a string, and a list may become a set."""
    if isinstance(value, Collection):
        doubtful = value.with_each(as_possible_text)
        doubtful.may_be_a_set = True
        return doubtful
    if isinstance(value, Marked):
        return value._replace(may_be_text=not isinstance(value.value, str))
    return value if isinstance(value, str | Null | Opaque) else Marked(value, may_be_text=True)
