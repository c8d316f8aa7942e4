"""`promoted_from`: what another environment, or another folder, has for a field on the base."""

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
    """`base` is that of the environment in which the change is judged."""

    def __init__(self, base: State, base_of: Callable[[str], Comparison]) -> None:
        self._base, self._base_of = base, base_of

    def at(self, rule: ListRule, place: Place) -> Promoted:
        return partial(self._values, rule, place)

    def offers(self, rule: ListRule, place: Place) -> list[Any]:
        """The values that the rule's sources have, and that may be shown."""
        found = [self._found(rule, place, source) for source in sources_of(rule)]
        pairs = [pair for each in found if isinstance(each, list) for pair in each if pair[1] is not ABSENT]
        return [value for at, value in pairs if not is_secret(at.doc, at.path, value)]

    def first_step(
        self, rule: ListRule, place: Place, fault_with: Callable[[Promoted], str | None]
    ) -> FirstStep | None:
        """The source that a refused value must reach first, if nothing else keeps it out of the rule's bound."""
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
        """Whether a renderer or the network would let the rule's source be read."""
        names = (source.environment for source in sources_of(rule) if source.environment)
        return any(each.needs_ci for name in names for each in self._base_of(name).unreadable)

    def _values(self, rule: ListRule, place: Place, source: Promotion) -> list[Any] | Incomparable:
        found = self._found(rule, place, source)
        return found if isinstance(found, str) else [value for _, value in found]

    def _found(self, rule: ListRule, place: Place, source: Promotion) -> _Found | Incomparable:
        doc = place.doc
        if source.environment:
            comparison = self._base_of(source.environment)
            state = next((each.before for each in comparison.diffs if each.environment == source.environment), None)
            docs = _namesakes(state, doc) if state else []
            if not state or (not docs and comparison.unreadable):
                return Incomparable(f"cannot be promoted: {source} does not render on the base")
        elif doc.file:
            state = self._base
            file = posixpath.normpath(posixpath.join(source.folder or "", posixpath.basename(doc.file)))
            docs = [each for each in self._base.candidates(path_globs([f"./{file}"]), ()) if each.file == file]
            own = [each for each in docs if each.resource == doc.resource and each.resource]
            docs = own or [each for each in docs if each.kind == doc.kind and _values_in(rule, place, each)]
        else:
            return Incomparable(f"cannot be promoted from {source}: it is rendered, and has no file of its own")
        doubts = {other: _why_it_may_differ(other, place.path, state) for other in docs}
        docs = [other for other, doubt in doubts.items() if not doubt]
        if doubts and not docs:
            doubt = next(iter(doubts.values()))
            return Incomparable(f"cannot be promoted: {source} may never have run it, since {doubt}")
        return [pair for other in docs for pair in _values_in(rule, place, other) or [(Place(other), ABSENT)]]


def _why_it_may_differ(doc: Doc, path: Path, state: State) -> str | None:
    """Why the cluster may have another value for this field than git."""
    skip = may_not_have_arrived(doc, path, state.parents_of(doc))
    return skip.reason if skip else state.why_stale(doc, path)


def sources_of(rule: ListRule) -> list[Promotion]:
    return [each.promoted_from for each in (rule.bound.with_nested() if rule.bound else ()) if each.promoted_from]


def _namesakes(state: State, doc: Doc) -> list[Doc]:
    """The same resource in any namespace. A document that is no resource goes by its file's name."""
    if identity := doc.identity:
        named = state.named(doc.kind, doc.name)
        return [each for each in named if each.identity and each.identity.group == identity.group]
    name = posixpath.basename(doc.file or "")
    docs = (each for each in state.candidates(path_globs([f"**/{name}"]), ()) if each.file and state.owns(each))
    return [each for each in docs if (posixpath.basename(each.file or ""), each.address) == (name, doc.address)]


def _values_in(rule: ListRule, place: Place, other: Doc) -> _Found:
    """A flag or a picked item may stand at another position there."""
    doc, path = place.doc, place.path
    field = next((each for each in rule.fields if each.reads_content and each.covers(path, doc.body)), None)
    if not field:
        value = value_at(other.body, path)
        return [] if value is ABSENT else [(Place(other, path), value)]
    wanted = _meaning(field, doc, path)
    found = (leaf for matched, value in field.find(other.body) for leaf in leaves(value, matched))
    return [(Place(other, at), value) for at, value in found if _meaning(field, other, at) == wanted]


def _meaning(field: Field, doc: Doc, path: Path) -> object:
    """A path without the positions of the items that the field chooses by content."""
    flag = flag_in(doc.body, path) if field.names_a_flag else None
    chosen = (field if flag else field.picked_items or field).depth_in(path, doc.body) or 0
    return [
        None if type(step) is int and depth < chosen else step for depth, step in enumerate(path)
    ], flag and flag.name
