"""The `floor` invariant: a sum must not fall below a limit."""

from ....model.findings import Finding, Overrun
from ....values.amounts import plain_number
from ..totals.assessment import TotalAssessment
from ..totals.condition import Total
from ..totals.sums import Counting, Line
from .pods import fewest_pods


class FloorAssessment(TotalAssessment):
    sign = -1

    def counting(self) -> Counting:
        return Counting(fewest_pods, fewest_pods, counts_hidden=False)

    def measure(self) -> None:
        super().measure()
        for side, reader in ((self.base, self.before), (self.proposed, self.after)):
            if side.limit and side.limit.is_endless and not side.unlimited:
                found = side.limit.found
                reader.give_up(f"{found.name} means no limit, so no sum is enough", found.place, "give it a limit")

    def faults(self) -> list[Finding]:
        if self.after.unknowns or not self.proposed.limit:
            return []
        limit, lines = self.counted(self.proposed.limit), self.proposed.lines
        if self.proposed.unlimited or self.excess(lines, limit) <= 0:
            return []
        total, needed, figures = self.proposed.total, self.threshold(limit), self.figures(limit)
        owner = self.invariant.owner or "the owner"
        least = f"at least {figures.of_limit(needed)} is needed"
        finding = self.fault(
            f"{self.subject()} could add up to only {figures.of_sum(total)}; {least}",
            f"raise the sum by {figures.of_gap(needed - total)}, or ask {owner} to lower the limit first",
            {"total": plain_number(total), "needed": plain_number(needed)},
            max(lines, key=lambda line: line.total, default=limit),
            Overrun("total", needed - total),
        )
        if self.is_error(lines, limit):
            return [finding]
        return [finding.excused("the base is already short of it, and this change takes nothing from that")]

    def counted(self, proposed: Line) -> Line:
        limit = super().counted(proposed)
        # No sum can reach an unlimited floor. If the base's limit counted then, no change could ever fix it.
        return proposed if limit.is_endless else limit

    def is_error(self, lines: list[Line], limit: Line) -> bool:
        is_met = any(line.is_endless for line in lines)
        return not is_met and (limit.is_endless or self.excess(lines, limit) > self.existing_excess)


class Floor(Total):
    assessment = FloorAssessment
    needs_resources = True

    def describe(self) -> str:
        headroom = f", plus {self.headroom}" if self.headroom else ""
        return f"the sum of {' + '.join(map(str, self.terms))} is at least {self.limit}{headroom}"
