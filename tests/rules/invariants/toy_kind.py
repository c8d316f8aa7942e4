"""A whole kind of invariant in one file: `at_most: {resource: ..., count: N}` limits how many resources match."""

from dataclasses import dataclass

from gitops_guard.model.documents import Place
from gitops_guard.model.findings import FindingKind
from gitops_guard.model.selectors import Selector
from gitops_guard.policy.condition import Condition
from gitops_guard.rules.invariants.assessment import Assessment


class CountAssessment(Assessment):
    def measure(self):
        for reader in (self.before, self.after):
            self.docs = reader.state.select(self.condition.selector)
            self.subjects += self.docs
            reader.reads += [Place(doc, ("kind",)) for doc in self.docs]
            if not self.docs:
                reader.finds_nothing(str(self.condition.selector))

    def faults(self):
        if len(self.docs) <= self.condition.count:
            return []
        return [self.finding(FindingKind.INVARIANT, f"there are {len(self.docs)}", "remove some", self.altered, None)]

    def holds_with(self, doc, edited):
        return not self.faults()

    def explain(self, first=()):
        return [(f"{len(self.docs)} today",)]


@dataclass(frozen=True)
class AtMost(Condition):
    selector: Selector
    count: int
    assessment = CountAssessment

    @classmethod
    def compile(cls, at, names):
        return cls(names.selector(at), at["count"].value)

    def describe(self):
        return f"at most {self.count} of {self.selector}"

    def subjects(self):
        return [self.selector]
