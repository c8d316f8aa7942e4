"""The `ceiling` invariant: a sum must not exceed a limit."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from ....model.findings import Finding, Overrun
from ....values.amounts import Number, plain_number
from ....values.data import text_of
from ..assessment import Caution
from ..poolers import zero_cautions
from ..totals.assessment import TotalAssessment
from ..totals.condition import Total
from ..totals.sums import Counting, Line
from ..totals.terms import Pods
from .pods import may_overlap, most_pods


class CeilingAssessment(TotalAssessment):
    sign = 1

    def counting(self) -> Counting:
        return Counting(
            partial(most_pods, surge=self.condition.surge), partial(most_pods, surge=False), counts_hidden=True
        )

    def faults(self) -> list[Finding]:
        if self.after.unknowns or not self.proposed.limit:
            return []
        limit, lines = self.counted(self.proposed.limit), self.proposed.lines
        if limit.is_endless or (self.excess(lines, limit) <= 0 and not self.proposed.unlimited):
            return []
        finding = self._endless(limit) if self.proposed.unlimited else self._too_much(limit)
        if self.is_error(lines, limit):
            return [finding]
        return [finding.excused("the base is already past it, and this change adds nothing to that")]

    def is_error(self, lines: list[Line], limit: Line) -> bool:
        if limit.is_endless:
            return False
        was_broken = self.base.limit and not self.base.limit.is_endless and not self.before.unknowns
        was, now = _endless_times(self.base.unlimited if was_broken else []), _endless_times(lines)
        if any(times > was.get(key, 0) for key, times in now.items()):
            return True
        # Giving a limit to a value that had none is an improvement, whatever the sum is then.
        return len(now) == len(was) and self.excess(lines, limit) > self.existing_excess

    def cautions(self) -> Iterator[Caution]:
        parts = [part for part in self.proposed.parts if part.found]
        for doc in dict.fromkeys(part.doc for part in parts if Pods() in part.term.times):
            if may_overlap(doc):
                problem = f"it counts the pods of one run of {doc.label}, whose runs may overlap"
                yield Caution("overlapping-runs", problem, f"set spec.concurrencyPolicy of {doc.label} to Forbid")
        without_unlimited = (part for part in parts if not part.term.unlimited)
        for name in dict.fromkeys(found.setting for part in without_unlimited for found in part.found):
            yield from zero_cautions(name)

    def _too_much(self, limit: Line) -> Finding:
        total, allowed, figures = self.proposed.total, self.threshold(limit), self.figures(limit)
        owner = self.invariant.owner or "the owner"
        most = f"{figures.of_limit(allowed)} is the most allowed"
        return self.fault(
            f"{self.subject()} could add up to {figures.of_sum(total)}; {most}",
            f"lower the sum by {figures.of_gap(total - allowed)}, or ask {owner} to raise the limit first",
            {"total": plain_number(total), "allowed": plain_number(allowed)},
            max(self.proposed.lines, key=lambda line: line.total),
            Overrun("total", total - allowed),
        )

    def _endless(self, limit: Line) -> Finding:
        line = min(self.proposed.unlimited, key=lambda line: line.found.place not in self.altered)
        allowed, name = self.threshold(limit), line.found.name
        subject = f"{name} of {line.doc.label}" if line.doc else name
        most = f"{self.figures(limit).of_limit(allowed)} is the most allowed"
        return self.fault(
            f"{subject} is {text_of(line.found.value)}, which means no limit; {most}",
            f"give {name} a limit",
            {"total": None, "allowed": plain_number(allowed)},
            line,
            Overrun("unlimited", sum(endless.times for endless in self.proposed.unlimited)),
        )


def _endless_times(lines: list[Line]) -> dict[Any, Number]:
    """Returns how many times each value that means no limit is counted."""
    times: dict[Any, Number] = defaultdict(int)
    for line in (line for line in lines if line.is_endless):
        times[line.doc and line.doc.key, line.found.name] += line.times
    return times


class Ceiling(Total):
    assessment = CeilingAssessment

    def describe(self) -> str:
        headroom = f", less {self.headroom}" if self.headroom else ""
        surge = " (surge included)" if self.surge else ""
        return f"the sum of {' + '.join(map(str, self.terms))}{surge} is at most {self.limit}{headroom}"
