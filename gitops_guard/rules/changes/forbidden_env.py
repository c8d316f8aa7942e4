"""Checks a forbid with `env`, which stops any change to the value that a container gets, from any source."""

from collections.abc import Iterator
from typing import Any

from ...kube.env import EnvValue, any_of, resolve_env
from ...kube.workloads import containers
from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import PLAIN, Doc, Place
from ...model.reach import reach_of
from ...model.states import State
from ...policy.rules import ListRule
from ...values.data import fingerprint, same, value_at
from ...values.words import Word, either

_TAKES_FROM_A_SOURCE = either([Word("envFrom"), Word("valueFrom")])


def altering_variables(
    rule: ListRule, diff: EnvironmentDiff, selected: list[Change] | None = None
) -> Iterator[Change | Place]:
    """Yields the changes that alter a forbidden variable.

    Also yields the Place of each new `envFrom` entry whose source is not in the repository. A caller that already has
    the changes that the rule selects may pass them as `selected`, which saves a search.
    """
    stops_all = bool({"change", "any"} & set(rule.operations))
    if not rule.variables or not (stops_all or {"add", "remove"} & set(rule.operations)):
        return
    if selected is None:
        environment = diff.environment or ""
        selected = [
            change for change in diff.changes if any(rule.selector.matches(doc, environment) for doc in change.docs)
        ]
    for before, after in _pairs(rule, diff, selected):
        (old, was_passed), (new, is_passed) = _settings(rule, diff.before, before), _settings(rule, diff.after, after)
        yield from (place for source, place in is_passed.items() if source not in was_passed)
        unexplained: dict[Doc, None] = {}
        for key in old | new:
            sides = [side[key] for side in (new, old) if key in side]
            if len(sides) == 2 and same(sides[0].value, sides[1].value):
                continue
            if not stops_all and (len(sides) == 2 or ("add" if key in new else "remove") not in rule.operations):
                continue
            places = [place for setting in sides for place in (setting.place, *setting.through)]
            yield from (exact := [change for place in places for change in diff.index.meeting(place)])
            if not exact:
                unexplained |= dict.fromkeys(place.doc for place in places)
        yield from (change for doc in unexplained for change in diff.index.of(doc))


def _pairs(rule: ListRule, diff: EnvironmentDiff, selected: list[Change]) -> Iterator[tuple[Doc | None, Doc]]:
    """Yields the base's and the proposal's version of each document whose variables may differ."""
    for before, after in dict.fromkeys((change.before, change.after) for change in selected):
        if after and after.syntax != PLAIN and (before or "any" in rule.operations):
            yield before, after
    if namespaces := diff.touched_namespaces(("ConfigMap", "Secret")):
        nearby = diff.after.limited_to(reach_of(namespaces))
        for doc in nearby.candidates(None, rule.selector.clauses() + _TAKES_FROM_A_SOURCE):
            if not diff.index.of(doc) and rule.selector.matches(doc, diff.environment or ""):
                yield doc, doc


def _settings(rule: ListRule, state: State, doc: Doc | None) -> tuple[dict[Any, EnvValue], dict[Any, Place]]:
    settings: dict[Any, EnvValue] = {}
    passed_over: dict[Any, Place] = {}
    for path, container in containers(doc) if doc else ():
        assert doc
        env = resolve_env(state, doc, path, container, any_of(rule.variables))
        settings |= {(path, name): setting for name, setting in env.settings.items()}
        passed_over |= {(path, source, fingerprint(value_at(doc.body, at.path))): at for at, source in env.passed_over}
    return settings, passed_over
