"""Converts Terraform values to the plain data of a document."""

import hashlib
from collections.abc import Iterator
from typing import Any

from ...kube.terraform import arranged
from ...values.data import Path, children, leaves
from ...values.unknown import Unknown
from .bodies import Fields
from .faults import Budget
from .numbers import plain_number
from .values import Collection, Marked, Null, Opaque, Value, is_secret, size_of

# Providers store the named blocks of these types as sets, so their order does not matter.
_UNORDERED = ("parameter", "database_flags", "setting", "option")


def plain(value: Value) -> Any:
    if isinstance(value, str | bool):
        return value
    if isinstance(value, Collection):
        members = {key: plain(member) for key, member in value.members.items()}
        return members if value.is_mapping else list(members.values())
    if isinstance(value, Marked):
        return plain(value.value)
    if isinstance(value, Opaque):
        return _unknown(value)
    return None if isinstance(value, Null) else plain_number(value)


def _unknown(value: Opaque) -> Unknown:
    """Converts an unknown value.

    Its text includes part of its digest, so that a report never shows a change between two identical texts.
    """
    inputs = (value.digest.shape, *value.digest.resources)
    text = f"(unknown {hashlib.sha256(ascii(inputs).encode()).hexdigest()[:8]}: {value.origin})"
    if value.origin.startswith("var."):
        cure = "give the variable its value in the source's `var_files` or `variables`"
        return Unknown(text, f"comes from {value.origin}, which the repository does not set", cure, inputs=inputs)
    return Unknown(text, f"comes from {value.origin}, which only Terraform can work out", inputs=inputs)


def _ordered(name: str, blocks: list[Fields]) -> list[Fields]:
    if name not in _UNORDERED:
        return blocks
    return sorted(blocks, key=lambda block: str(plain(block.arguments.get("name", ""))))


def plain_fields(fields: Fields, budget: Budget, keeps_nulls: bool = False) -> dict[str, Any]:
    budget.spend(sum(map(size_of, fields.arguments.values())))
    body = {
        name: plain(value) for name, value in fields.arguments.items() if keeps_nulls or not isinstance(value, Null)
    }
    for name, blocks in fields.blocks.items():
        body[name] = arranged([plain_fields(block, budget) for block in _ordered(name, blocks)])
    return body


def secret_paths(fields: Fields, body: dict[str, Any], path: Path = ()) -> Iterator[Path]:
    """Yields the paths in `body`, which was made from `fields`, whose values come from a sensitive value."""
    for name, value in fields.arguments.items():
        yield from _in_value(value, body.get(name), (*path, name))
    for name, blocks in fields.blocks.items():
        if isinstance(body[name], dict):
            yield from secret_paths(blocks[0], body[name], (*path, name))
            continue
        for block, (step, inner) in zip(_ordered(name, blocks), children(body[name]), strict=True):
            yield from secret_paths(block, inner, (*path, name, step))


def _in_value(value: Value, data: Any, path: Path) -> Iterator[Path]:
    if isinstance(value, Collection) and value.is_secret:
        for member, (step, inner) in zip(value.items, children(data), strict=True):
            yield from _in_value(member, inner, (*path, step))
    elif is_secret(value):
        yield from (below for below, _ in leaves(data, path))
