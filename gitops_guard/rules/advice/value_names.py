"""Names a value for `help:`. The author knows the value by its name in the file, and not by the rendered field."""

import re

from ...model.documents import Place
from ...values.data import text_of
from ..wording import located, name_of, written_name
from .environment_rules import EnvironmentRules
from .passing_values import PassingValues


class ValueName:
    """The name of one value. `needs_line` adds the file and line, for a value that the finding may not point at."""

    def __init__(self, place: Place, rules: EnvironmentRules, search: PassingValues, needs_line: bool) -> None:
        self._place, self._rules, self._search = place, rules, search
        self._edited = search.edited.get(place)
        written = self._edited.place if self._edited else place
        self._as_rendered = f"{name_of(place)} of {place.doc.label}"
        if not written.doc.is_written and place in rules.diff.chart_keys:
            self.of_text = f"the chart's value {rules.diff.chart_keys[place]}, which the change does not set,"
        elif not written.doc.is_written:
            self.of_text = self._as_rendered
        else:
            self.of_text = located(written) if needs_line else written_name(written)

    def of_amount(self, after: str) -> str:
        """Returns the name for an amount. `after` is the word before the amount, if it is only a part of the value."""
        part = f" with `{after}`" if after else ""
        if not self._edited or self._place.doc.is_written:
            return self.of_text + part
        written = text_of(self._edited.new)
        found = self._search.amount_at(self._rules, self._place)
        if found and not re.search(rf"(?<![\w.]){re.escape(found[0].group)}(?![\w.])", written):
            # A template computes the amount, so the range is about the rendered number and not the written one.
            return f"{self._as_rendered}{part}, as rendered,"
        return self.of_text + (part if after in written else "")
