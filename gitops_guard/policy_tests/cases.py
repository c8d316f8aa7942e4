"""Loads and validates a policy's own tests."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..check.guard import CheckRequest
from ..errors import did_you_mean
from ..model.context import Approval
from ..model.selectors import Selector
from ..policy import parts
from ..policy.load import names_of
from ..policy.located import Located, load_located
from ..policy.rules import Policy
from ..policy.schema import validate
from ..values.amounts import parse_seconds
from ..values.fields import Field, Variable
from ..values.windows import parse_time

_ACTIONS = ("replace", "to", "remove", "create", "delete", "move")


class Edit(NamedTuple):
    at: Located
    selector: Selector
    action: str  # one of _ACTIONS
    value: Any  # what `to`, `create` or `move` holds
    field: Field | None
    variable: Variable | None


class Earlier(NamedTuple):
    seconds_ago: int
    edits: tuple[Edit, ...]


@dataclass(frozen=True, slots=True)
class Case:
    at: Located
    name: str
    edits: tuple[Edit, ...]
    earlier: tuple[Earlier, ...]  # oldest first
    verdict: str
    rules: tuple[str, ...]
    kinds: tuple[str, ...]
    request: CheckRequest


def load_cases(file: str, content: bytes, policy: Policy, now: datetime) -> list[Case]:
    """Returns the cases of a test file. `now` is the time for cases that give none. Raises PolicyError."""
    root = load_located(file, content)
    validate(root, "test")
    names = names_of(policy)
    ids = [rule.id for rule in policy.rules]
    return [_case(at, root, names, ids, now) for at in root["tests"].each()]


def load_edits(edits: list[Any], policy: Policy) -> tuple[Edit, ...]:
    """Loads edits that do not come from a file.

    Each edit gets its own line, so an error's line is the edit's number.
    """
    items = ",\n".join(json.dumps(edit, ensure_ascii=False) for edit in edits)
    text = f'{{"version": 1, "tests": {{"name": "edits", "expect": "pass", "edit": [{items}]}}}}'
    root = load_located("edits", text.encode(errors="replace"))
    validate(root, "test")
    return _edits(root["tests"], names_of(policy))


def _case(at: Located, root: Located, names: parts.Names, ids: list[str], now: datetime) -> Case:
    for rule in at["rule"].each():
        if rule.value not in ids:
            raise rule.error(f"the policy has no rule `{rule.value}`", did_you_mean(rule.value, ids))
    earlier = [Earlier(entry["ago"].parsed(parse_seconds), _edits(entry, names)) for entry in at["earlier"].each()]
    earlier.sort(key=lambda entry: -entry.seconds_ago)
    time, author = ((at if key in at else root)[key] for key in ("now", "author"))
    now = now if time.value is None else time.parsed(parse_time).astimezone(UTC)
    approvals = list(map(Approval, at["approved_by"].texts()))
    request = CheckRequest(now, author.value, bool(at["agent"].value), at["branch"].value, None, approvals)
    expected = at["expect"].value, tuple(at["rule"].texts()), tuple(at["kind"].texts())
    return Case(at, at["name"].value, _edits(at, names), tuple(earlier), *expected, request)


def _edits(at: Located, names: parts.Names) -> tuple[Edit, ...]:
    return tuple(_edit(entry, names) for entry in at["edit"].each())


def _edit(at: Located, names: parts.Names) -> Edit:
    actions = [key for key in _ACTIONS if key in at.value]
    if len(actions) != 1 + ("replace" in actions) or ("replace" in actions and actions[1] != "to"):
        raise at.error(
            "an edit must have exactly one action",
            "give one of `to`, `remove`, `create`, `delete`, `move`, or `replace` with `to`",
        )
    action, targets = actions[0], [key for key in ("field", "env") if key in at]
    if action in ("to", "remove") and len(targets) != 1:
        raise at.error(
            f"`{action}` needs a value to act on", "give either `field` or `env`; `delete` takes a whole resource"
        )
    if action not in ("to", "remove") and targets:
        raise at[targets[0]].error(
            f"`{action}` takes no `{targets[0]}`", "`to` sets a value, and `remove` takes it out"
        )
    if action == "create" and [key for key in parts.SELECTOR_KEYS if key in at] != ["file"]:
        raise at.error("`create` takes the `file` to write, and no other selector", "write {file: PATH, create: ...}")
    for path in (at["file"],) if action == "create" else (at["move"],) if action == "move" else ():
        if not isinstance(path.value, str) or {"", ".", ".."} & set(path.value.split("/")):
            raise path.error(
                f"`{path.value}` is not a path in the repository", "write one path, from the repository's root"
            )
    value = at.value["to" if action == "replace" else action]
    if action == "replace" and not isinstance(value, str):
        raise at["to"].error("with `replace`, `to` must be a string", "put `to` in quotes")
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise at.error("no manifest can hold this value", "write it without tags, `.nan` or `.inf`") from None
    field = at["field"].parsed(Field) if "field" in at else None
    return Edit(at, names.selector(at), action, value, field, Variable(at["env"].value) if "env" in at else None)
