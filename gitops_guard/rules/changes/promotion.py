"""Looks up values for `promoted_from`: the value that a field has on the base in another environment or folder."""

import posixpath
from collections.abc import Callable
from functools import partial
from typing import Any

from ...kube.secrets import is_secret
from ...kube.skips import may_not_have_arrived
from ...model.comparisons import Comparison
from ...model.documents import Doc, Place
from ...model.findings import FirstStep
from ...model.states import State
from ...policy.rules import ListRule
from ...values.bound_faults import Promoted, Promotion
from ...values.data import ABSENT, Path, leaves, value_at
from ...values.fields import Field
from ...values.flags import flag_in
from ...values.globs import path_globs
from ...values.versions import Incomparable
from ..wording import shown

_Found = list[tuple[Place, Any]]


class Promotions:
    """Looks up promoted values. `base` is the base of the environment in which the change is judged."""

    def __init__(self, base: State, base_of: Callable[[str], Comparison]) -> None:
        self._base, self._base_of = base, base_of

    def at(self, rule: ListRule, place: Place) -> Promoted:
        return partial(self._values, rule, place)

    def offers(self, rule: ListRule, place: Place) -> list[Any]:
        """Returns the values that the rule's `promoted_from` sources have, except secret values."""
        found = [self._found(rule, place, source) for source in sources_of(rule)]
        pairs = [
            pair for in_source in found if isinstance(in_source, list) for pair in in_source if pair[1] is not ABSENT
        ]
        return [value for at, value in pairs if not is_secret(at.doc, at.path, value)]

    def first_step(
        self, rule: ListRule, place: Place, fault_with: Callable[[Promoted], str | None]
    ) -> FirstStep | None:
        """Returns the stage that a refused value must reach first, if the value would then be within the bound."""
        value = value_at(place.doc.body, place.path)
        for source in sources_of(rule) if value is not ABSENT else ():
            found = self._found(rule, place, source)
            once_shipped = partial(self._with_value_in, source, value, self.at(rule, place))
            if isinstance(found, list) and not fault_with(once_shipped):
                values = {shown(at, there) for at, there in found if there is not ABSENT}
                return FirstStep(stage=str(source), value_there=values.pop() if len(values) == 1 else "")
        return None

    @staticmethod
    def _with_value_in(stage: Promotion, value: Any, today: Promoted, source: Promotion) -> list[Any] | Incomparable:
        return [value] if source == stage else today(source)

    def needs_ci(self, rule: ListRule) -> bool:
        """Whether a source of the rule cannot be read here, but could be with a renderer or the network."""
        names = (source.environment for source in sources_of(rule) if source.environment)
        return any(fault.needs_ci for name in names for fault in self._base_of(name).unreadable)

    def _values(self, rule: ListRule, place: Place, source: Promotion) -> list[Any] | Incomparable:
        found = self._found(rule, place, source)
        return found if isinstance(found, str) else [value for _, value in found]

    def _found(self, rule: ListRule, place: Place, source: Promotion) -> _Found | Incomparable:
        doc = place.doc
        if source.environment:
            comparison = self._base_of(source.environment)
            state = next((diff.before for diff in comparison.diffs if diff.environment == source.environment), None)
            docs = _namesakes(state, doc) if state else []
            if not state or (not docs and comparison.unreadable):
                return Incomparable(f"cannot be promoted: {source} does not render on the base")
        elif doc.file:
            state = self._base
            file = posixpath.normpath(posixpath.join(source.folder or "", posixpath.basename(doc.file)))
            docs = [
                candidate
                for candidate in self._base.candidates(path_globs([f"./{file}"]), ())
                if candidate.file == file
            ]
            own = [candidate for candidate in docs if candidate.resource == doc.resource and candidate.resource]
            docs = own or [
                candidate for candidate in docs if candidate.kind == doc.kind and _values_in(rule, place, candidate)
            ]
        else:
            return Incomparable(f"cannot be promoted from {source}: it is rendered, and has no file of its own")
        doubts = {other: _why_it_may_differ(other, place.path, state) for other in docs}
        docs = [other for other, doubt in doubts.items() if not doubt]
        if doubts and not docs:
            doubt = next(iter(doubts.values()))
            return Incomparable(f"cannot be promoted: {source} may never have run it, since {doubt}")
        return [pair for other in docs for pair in _values_in(rule, place, other) or [(Place(other), ABSENT)]]


def _why_it_may_differ(doc: Doc, path: Path, state: State) -> str | None:
    """Returns why the cluster may have another value for this field than git has, or None."""
    skip = may_not_have_arrived(doc, path, state.parents_of(doc))
    return skip.reason if skip else state.why_stale(doc, path)


def sources_of(rule: ListRule) -> list[Promotion]:
    return [bound.promoted_from for bound in (rule.bound.with_nested() if rule.bound else ()) if bound.promoted_from]


def _namesakes(state: State, doc: Doc) -> list[Doc]:
    """Returns the same resource in any namespace. A document that is not a resource is matched by its file's name."""
    if identity := doc.identity:
        named = state.named(doc.kind, doc.name)
        return [other for other in named if other.identity and other.identity.group == identity.group]
    name = posixpath.basename(doc.file or "")
    docs = (other for other in state.candidates(path_globs([f"**/{name}"]), ()) if other.file and state.owns(other))
    return [other for other in docs if (posixpath.basename(other.file or ""), other.address) == (name, doc.address)]


def _values_in(rule: ListRule, place: Place, other: Doc) -> _Found:
    """Returns the values that `other` has for the same field. A flag or a picked item may be at another position."""
    doc, path = place.doc, place.path
    field = next(
        (candidate for candidate in rule.fields if candidate.reads_content and candidate.covers(path, doc.body)), None
    )
    if not field:
        value = value_at(other.body, path)
        return [] if value is ABSENT else [(Place(other, path), value)]
    wanted = _meaning(field, doc, path)
    found = (pair for matched, value in field.find(other.body) for pair in leaves(value, matched))
    return [(Place(other, at), value) for at, value in found if _meaning(field, other, at) == wanted]


def _meaning(field: Field, doc: Doc, path: Path) -> object:
    """Returns the path without the positions of the items that the field picks by content, and the flag's name."""
    flag = flag_in(doc.body, path) if field.names_a_flag else None
    chosen = (field if flag else field.picked_items or field).depth_in(path, doc.body) or 0
    return [
        None if type(step) is int and depth < chosen else step for depth, step in enumerate(path)
    ], flag and flag.name
