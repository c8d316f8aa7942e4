"""Keeps a resource in an invariant's view if the change hides it from the selector without deleting it."""

from collections.abc import Iterable

from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc, Source
from ...model.reach import Reach
from ...model.selectors import Selector
from ...model.states import State
from ...policy.condition import Condition
from ...values.data import Path, value_at
from ...values.globs import Globs
from ...values.words import Clause


def out_of_sight(selector: Selector, diff: EnvironmentDiff) -> dict[Doc, Doc]:
    """Maps each proposed document that the selector no longer finds to its version on the base."""
    environment = diff.environment
    hidden = {after: before for before, after in diff.hidden if selector.matches(before, environment)}
    for change in (*diff.changes, *diff.implied) if selector.labels or selector.file else ():
        before, after = change.before, change.after
        if before and after and selector.matches(before, environment) and not selector.matches(after, environment):
            hidden[after] = before
    for before, after in diff.replaced:
        if selector.matches(before, environment) and not selector.matches(after, environment):
            hidden[after] = before
    return hidden


def in_sight(condition: Condition, diff: EnvironmentDiff) -> State:
    """Returns the proposed state as the condition must see it, which may include the hidden resources."""
    kept = {selector: docs for selector in condition.selectors() if (docs := out_of_sight(selector, diff))}
    return (
        _WithHidden(diff.after, kept, [after for _, after in diff.hidden])
        if condition.keeps_hidden and (kept or diff.hidden)
        else diff.after
    )


class _WithHidden(State):
    def __init__(self, state: State, kept: dict[Selector, dict[Doc, Doc]], hidden: list[Doc]) -> None:
        super().__init__(state.environment)
        self._state, self._kept, self._hidden = state, kept, hidden

    def limited_to(self, reach: Reach, beside: Doc | None = None) -> State:
        state = self._state.limited_to(reach, beside)
        return self if state is self._state else _WithHidden(state, self._kept, self._hidden)

    def candidates(self, files: Globs | None, clauses: tuple[Clause, ...]) -> Iterable[Doc]:
        return [*self._state.candidates(files, clauses), *self._hidden]

    def select(self, selector: Selector, clauses: tuple[Clause, ...] = ()) -> list[Doc]:
        return [*self._state.select(selector, clauses), *self._kept.get(selector, ())]

    def where(self, kind: str, path: Path, name: str) -> list[Doc]:
        hidden = [doc for doc in self._hidden if doc.kind == kind and str(value_at(doc.body, path)) == name]
        return self._state.where(kind, path, name) + hidden

    def is_out_of_sight(self, doc: Doc, selector: Selector) -> bool:
        return doc in self._kept.get(selector, ())

    def unparsed(self, files: Globs | None, clauses: tuple[Clause, ...]) -> list[Source]:
        return self._state.unparsed(files, clauses)
