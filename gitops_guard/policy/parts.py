"""Compiles the parts that rules share: selectors, references, bounds, windows and lists of authors."""

import posixpath
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from ..errors import PolicyError, did_you_mean, nearest
from ..model.selectors import Selector, resource_globs
from ..values.amounts import parse_amount, parse_percent, parse_unit
from ..values.authors import author_globs
from ..values.bound_faults import Promotion
from ..values.bounds import Bound
from ..values.data import ABSENT, text_of
from ..values.expressions import Expression
from ..values.fields import Field, Variable
from ..values.globs import Globs, is_literal, path_globs
from ..values.tables import Table
from ..values.windows import form_of, parse_window
from .located import Located
from .placeholders import as_glob

SELECTOR_KEYS = ("resource", "namespace", "labels", "file", "environment")
# Sample values for a window's references, so that its other keys can be checked before any manifest is read.
_SAMPLES = {
    "cron": "0 0 * * *",
    "days": "mon",
    "from": 0,
    "minute": 0,
    "to": "01:00",
    "start": "1970-01-02",
    "end": "8999-01-01",
    "range": "00:00-01:00",
    "timezone": "UTC",
    "suspend": False,
    "seconds": False,
}


class Reference(NamedTuple):
    selector: Selector | None  # None means the same resource
    fields: tuple[Field, ...] = ()
    variables: tuple[Variable, ...] = ()
    extract: Expression | None = None
    default: Any = ABSENT  # a value, or another Reference
    table: Table | None = None

    @property
    def target(self) -> str:
        return ", ".join(map(repr, (*self.fields, *self.variables)))

    def __str__(self) -> str:
        return " of ".join(filter(None, (self.target, str(self.selector or ""))))


def references_in(values: Iterable[Any]) -> list[Reference]:
    """Returns the references among these values, and the references that they use as defaults."""
    found = [value for value in values if isinstance(value, Reference)]
    return found + references_in(reference.default for reference in found) if found else []


def value_text(value: Any) -> str:
    return str(value) if isinstance(value, Reference) else text_of(value)


class WindowSpec(NamedTuple):
    name: str | None
    values: dict[str, Any]  # each value as it is written, or a Reference
    cronjobs: Selector | None = None


def authors(at: Located) -> Globs:
    for item in at.each():
        if "/" in item.value:
            raise item.error(f"`{item.value}` is a team, and the guard cannot see who is in it", "list its members")
    return author_globs(at.texts())


def amount(at: Located, percent: bool = False, signed: bool = False) -> Any:
    """Checks that the value is an amount, and returns it as it is written."""
    if at.value is None or (percent and parse_percent(at.value) is not None):
        return at.value
    parsed = parse_amount(at.value)
    if parsed is None:
        examples = "8, 512Mi, 30s or 10%" if percent else "8, 512Mi or 30s"
        raise at.error(
            f"`{at.value}` is not an amount", f"write a number, a quantity or a duration, such as {examples}"
        )
    if parsed.number < 0 and not signed:
        raise at.error(f"`{at.value}` is negative", "write an amount of 0 or more")
    return at.value


def expression(at: Located, groups: int | None = None) -> Expression | None:
    return None if at.value is None else at.parsed(lambda text: Expression(text, groups))


def table(at: Located) -> Table | None:
    return None if at.value is None else Table.of((at.spelled_key(key), at[key].spelled) for key in at.value)


def unlimited(at: Located) -> tuple[Any, ...]:
    return tuple(item.value for item in at["unlimited"].each())


def bound(at: Located, on_lone_value: bool = False, names: "Names | None" = None, outer: Bound | None = None) -> Bound:
    """Compiles a bound. With `on_lone_value`, the keys that compare with an old value are refused.

    `names` is needed for `promoted_from`. A nested bound inherits `unit` and `unlimited` from its `outer` bound.
    """
    for key in ("step", "direction", "semver", "promoted_from") if on_lone_value else ():
        if key in at:
            raise at[key].error(f"`{key}` compares with an old value, and there is none here", "use min or max")
    if "unit" in at and not parse_unit(at["unit"].value):
        raise at["unit"].error(f"`{at['unit'].value}` is not a unit", "write one such as ms, s, min, kB or Mi")
    own = Bound(
        min=amount(at["min"], signed=True),
        max=amount(at["max"], signed=True),
        one_of=tuple(item.spelled for item in at["one_of"].each()) or None,
        matches=expression(at["matches"]),
        step=amount(at["step"], percent=True),
        direction=at["direction"].value,
        semver=tuple(value) if isinstance(value := at["semver"].value, list) else value,
        extract=expression(at["extract"], groups=1),
        default=at["default"].spelled if "default" in at else ABSENT,
        unit=at["unit"].value or (outer.unit if outer else None),
        unlimited=unlimited(at) or (outer.unlimited if outer else ()),
        promoted_from=names.promotion(at["promoted_from"]) if names and "promoted_from" in at else None,
    )
    if (outer or own.unit or own.unlimited) and set(at.value) <= {"unit", "unlimited", "default"}:
        raise at.error("this bound limits nothing", "add `min`, `max` or another limit")
    return replace(
        own,
        negated=bound(at["not"], on_lone_value, names, own) if "not" in at else None,
        any_of=tuple(bound(choice, on_lone_value, names, own) for choice in at["any_of"].each()),
    )


def variables(at: Located) -> tuple[Variable, ...]:
    return tuple(item.parsed(Variable) for item in at["env"].each())


class Names:
    """Compiles the parts that may name an environment, a window or a field."""

    def __init__(
        self, environments: Collection[str], is_for_permits: bool = False, may_name: Callable[[str], bool] | None = None
    ) -> None:
        """Pass `may_name` if the policy has fleets, because a rule may name a cluster that does not exist yet."""
        self._environments, self._may_name = environments, may_name
        self._is_for_permits = is_for_permits
        self.windows: dict[str, WindowSpec] = {}

    def field(self, at: Located) -> Field:
        return at.parsed(lambda text: Field(text, looks_inside=not self._is_for_permits))

    def fields(self, at: Located) -> tuple[Field, ...]:
        return tuple(map(self.field, at["field"].each()))

    def environments(self, at: Located) -> Globs | None:
        for item in at.each():
            name = item.value.removeprefix("!")
            if is_literal(name) or not (self._environments or self._may_name):
                self._refuse_unknown(name, item)
        return Globs(at.texts()) or None

    def _refuse_unknown(self, name: str, at: Located) -> None:
        if name in self._environments or (self._may_name and self._may_name(name)):
            return
        cure = did_you_mean(name, self._environments)
        if self._may_name and as_glob(name) != name:
            cure = f'a rule takes no placeholder, so write "{as_glob(name)}"'
        raise at.error(f"no environment is named `{name}`", cure)

    def promotion(self, at: Located) -> Promotion:
        if ("environment" in at) == ("folder" in at):
            raise at.error("a value is promoted from an `environment` or from a `folder`", "give exactly one of them")
        if "folder" in at:
            folder = posixpath.normpath(at["folder"].value.lstrip("/"))
            if not is_literal(folder) or folder.partition("/")[0] == "..":
                raise at["folder"].error(f"`{folder}` is not one folder", "write its path from the repository's root")
            return Promotion(folder=folder)
        self._refuse_unknown(at["environment"].value, at["environment"])
        return Promotion(at["environment"].value)

    def optional_selector(self, at: Located) -> Selector | None:
        if not any(key in at for key in SELECTOR_KEYS):
            return None
        return Selector(
            resource=at["resource"].parsed(lambda _: resource_globs(at["resource"].texts())) or None,
            namespace=Globs(at["namespace"].texts()) or None,
            labels=tuple(sorted((key, text_of(value.spelled)) for key, value in at["labels"].items())),
            file=path_globs(at["file"].texts()) or None,
            environment=self.environments(at["environment"]),
        )

    def selector(self, at: Located) -> Selector:
        if selector := self.optional_selector(at):
            return selector
        raise at.error("this selects nothing", f"add at least one of {', '.join(SELECTOR_KEYS)}")

    def reference(self, at: Located, may_be_relative: bool = False, may_be_whole: bool = False) -> Reference:
        if ("field" in at) == ("env" in at) and not (may_be_whole and "field" not in at):
            raise at.error("a reference names its value with either `field` or `env`", "give exactly one of them")
        default = at["default"].spelled if "default" in at else ABSENT
        return Reference(
            self.optional_selector(at) if may_be_relative else self.selector(at),
            self.fields(at),
            variables(at),
            expression(at["extract"], groups=1),
            self.reference(at["default"], may_be_relative=True) if isinstance(default, dict) else default,
            table(at["table"]),
        )

    def window(self, at: Located, name: str | None = None) -> WindowSpec:
        if isinstance(at.value, str):
            if at.value not in self.windows:
                raise at.error(f"no window is named `{at.value}`", did_you_mean(at.value, self.windows))
            return self.windows[at.value]
        cronjobs = self.optional_selector(at)
        written = _window_parts(at)
        values = {
            key: self.reference(value, may_be_relative=bool(cronjobs)) if isinstance(value.value, dict) else value.value
            for key, value in written.items()
        }
        if cronjobs and ("duration" not in values or not set(values) <= {"duration", "timezone", "suspend", "seconds"}):
            raise at.error("a window of CronJobs is a selector and a `duration`", "add `duration`, and no times")
        _check_window(at, written, values, ["cron"] if cronjobs else [])
        return WindowSpec(name, values, cronjobs)


def _window_parts(at: Located) -> dict[str, Located]:
    parts = {key: value for key, value in sorted(at.items()) if key not in SELECTOR_KEYS}
    if "hour" in (start := at["from"]):
        parts |= {"from": start["hour"]} | ({"minute": start["minute"]} if "minute" in start else {})
    return parts


def _check_window(at: Located, written: dict[str, Located], values: dict[str, Any], implied: list[str]) -> None:
    """Checks a window's written values one at a time, so that an error is reported on the line of its value."""
    window = {key: _SAMPLES.get(key, "1h") for key in (*implied, *values)}
    if "seconds" in values and "cron" not in window:
        raise at["seconds"].error("`seconds` says how a cron schedule is read, and this window has none", "remove it")
    window |= {"cron": "@daily", "seconds": True} if values.get("seconds") else {}
    at.parsed(lambda _: form_of(set(window)))
    for key in sorted(values, key=lambda key: key == "end"):
        if isinstance(values[key], Reference):
            continue
        window[key] = values[key]
        try:
            written[key].parsed(lambda _: parse_window(window))
        except PolicyError as error:
            if key == "timezone" and (guess := nearest(values[key], _zones())):
                error.cure = f"did you mean `{guess}`?"
            raise


def _zones() -> list[str]:
    from zoneinfo import available_timezones

    return sorted(available_timezones() - {"localtime"})
