"""Finds other values that would pass. Each value that is offered has been run through the same rules."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any

from ...kube.secrets import is_secret
from ...model.changes import Change
from ...model.documents import Doc, Place
from ...policy.rules import ListRule
from ...values.amounts import reads_milli
from ...values.bounds import Bound
from ...values.data import ABSENT, text_of, value_at
from ...values.expressions import Expression, Extracted
from ...values.flags import flag_in
from ..changes.coverage import operation_at
from ..changes.sides import flag_to_repair, values_of
from .amount_search import AmountSearch
from .amount_search import Range as Range
from .edited_values import EditedValue, Showing, edited_values, like
from .environment_rules import EnvironmentRules
from .trials import OtherValue, ValueTrials


class PassingValues:
    """Searches for passing values. `secret_files` are the files that a Secret is made from."""

    def __init__(self, environments: list[EnvironmentRules], secret_files: Collection[str] = ()) -> None:
        self.trials = ValueTrials()
        self._environments, self._secret_files = environments, secret_files

    @cached_property
    def edited(self) -> dict[Place, EditedValue]:
        return edited_values(self._environments, self._secret_files)

    @cached_property
    def _changes(self) -> dict[Doc, list[Change]]:
        changes = defaultdict(list)
        for rules in self._environments:
            for change in rules.changes:
                if change.after:
                    changes[change.after].append(change)
        return changes

    def passes(self, rules: EnvironmentRules, place: Place, value: Any) -> bool:
        return self.trials.passes([self.other_value(rules, place, value)])

    def other_value(self, rules: EnvironmentRules, place: Place, value: Any) -> OtherValue:
        """Returns a trial value for this place, and for each other place that is a copy of it."""
        current = value_at(place.doc.body, place.path)
        showings = self.edited[place].showings if place in self.edited else []
        copies = [showing for showing in showings if text_of(showing.new) == text_of(current)]
        if not any(showing.rules.diff is rules.diff for showing in copies):
            return OtherValue({Showing(rules, self._change_at(place), place): value}, has_every_showing=False)
        shown = {
            showing: value if type(showing.new) is type(current) else like(showing.new, text_of(value))
            for showing in copies
        }
        return OtherValue(shown, has_every_showing=len(copies) == len(showings))

    def amount_at(self, rules: EnvironmentRules, place: Place) -> tuple[Extracted, AmountSearch] | None:
        """Returns the part of a value that the rules read, and a search with its bounds.

        None for a flag with no value.
        """
        change, permits = self._change_at(place), self.permits_at(rules, place)
        conditions = [assessment.invariant.condition for assessment in rules.assessments if place in assessment.places]
        references = [reference for condition in conditions for reference in condition.references()]
        fields = (
            *(field for permit in permits for field in permit.fields),
            *(field for reference in references for field in reference.fields),
        )
        flag = flag_to_repair(fields, change, place)
        if flag and (flag.value is True or value_at(place.doc.body, place.path) == flag.name):
            return None
        bounds = [permit.bound or Bound() for permit in permits]
        if not rules.permit_list or (not bounds and change.operation == "create"):
            bounds = [Bound()]
        required = [bound for condition in conditions for bound in condition.bounds()]
        extracts = [bound.extract for bound in (*bounds, *required) if bound.extract]
        extracts += [reference.extract for reference in references if reference.extract]
        current = flag.value if flag else value_at(place.doc.body, place.path)
        was = values_of(fields, change).old if flag and change.operation == "change" else change.old
        frame = _frame(current, extracts)
        frame = Extracted(flag.prefix + frame.before, frame.group, frame.after + flag.suffix) if flag else frame
        return frame, AmountSearch(
            frame.group,
            _frame(was, extracts).group if was is not ABSENT else ABSENT,
            reads_milli(place.path, flag.name if flag else ""),
            bounds,
            required,
            [value for condition in conditions for value in condition.unlimited()],
        )

    def ranges(self, rules: EnvironmentRules, place: Place) -> list[Range]:
        is_flag = any(field.names_a_flag for rule in self.permits_at(rules, place) for field in rule.fields)
        flag = flag_in(place.doc.body, place.path) if is_flag else None
        return self.amounts(rules, place) + self.promotable(rules, place, flag.prefix if flag else "")

    def amounts(self, rules: EnvironmentRules, place: Place, along: Place | None = None) -> list[Range]:
        """Returns the ranges of amounts that pass at a place.

        `along` is another place that gets each amount too, such as a maximum that must keep up with its minimum.
        """
        if not (found := self.amount_at(rules, place)):
            return []
        (frame, search), old = found, self._change_at(place).old
        sample = value_at(place.doc.body, place.path) if old is ABSENT else old

        def passes(amount: str) -> bool:
            value = like(sample, frame.before + amount + frame.after)
            return self.trials.passes([self.other_value(rules, at, value) for at in (place, along) if at])

        return [span._replace(after=_last_word(frame.before)) for span in search.ranges(passes)]

    def promotable(self, rules: EnvironmentRules, place: Place, prefix: str = "") -> list[Range]:
        """Returns the values that `promoted_from` would accept, each as a range of one value."""
        if not (permit_list := rules.permit_list):
            return []
        offers = (
            value for rule in self.permits_at(rules, place) for value in permit_list.promotions.offers(rule, place)
        )
        values = {text_of(value): value for value in offers if not is_secret(place.doc, place.path, value)}
        return [
            Range(text, text, False)
            for text, value in list(values.items())[:3]
            if self.passes(rules, place, prefix + text if prefix else value)
        ]

    def _change_at(self, place: Place) -> Change:
        """Returns the change at a place. If there is none, returns the change that an edit there would be."""
        changes = self._changes.get(place.doc, [])
        for change in changes:
            if change.operation == "create" or (change.operation == "change" and change.path == place.path):
                return change
        value = value_at(place.doc.body, place.path)
        before = changes[0].before if changes else place.doc
        return Change("change", before, place.doc, place.path, value, value)

    def permits_at(self, rules: EnvironmentRules, place: Place) -> list[ListRule]:
        """Returns this author's permits that cover an edit at the place."""
        if not rules.permit_list:
            return []
        permits = filter(
            rules.permit_list.is_for_author, rules.permit_list.permits_on(place.doc, rules.diff.environment)
        )
        edit = "add" if self._change_at(place).old is ABSENT else None
        return [rule for rule in permits if operation_at(rule, place.doc, place.path, edit)]


def _frame(value: Any, extracts: list[Expression]) -> Extracted:
    text = text_of(value)
    return next(filter(None, (expression.extract(text) for expression in extracts)), Extracted("", text, ""))


def _last_word(text: str) -> str:
    match = re.search(r"[A-Za-z_.-]{1,40}[=: ]?$", text[-41:])
    return match[0] if match else ""
