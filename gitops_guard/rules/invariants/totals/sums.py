"""Works out a sum and its limit on one side of a change."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from ....kube.workloads import REPLICAS, beside, preferring
from ....model.documents import Doc, Place
from ....model.selectors import Selector
from ....model.states import State
from ....policy.parts import Reference
from ....values.amounts import Amount, Number, is_among, number_text, parse_limit, parse_percent
from ....values.data import Path, text_of
from ...references import Found, Reader, clauses_for
from .pods import CountOf, Factor, pods_of
from .terms import Formula, Pods, Term

_OUT_OF_SIGHT = Factor(0, "0, since it is no longer selected")


class Counting(NamedTuple):
    """The ways in which a ceiling and a floor count differently."""

    pods: CountOf
    pods_in_limit: CountOf
    counts_hidden: bool  # whether a resource that the change hides from the selector still adds to the sum

    def drops(self, state: State, doc: Doc, selector: Selector) -> bool:
        return not self.counts_hidden and state.is_out_of_sight(doc, selector)


class Line(NamedTuple):
    """One value times its factors."""

    found: Found
    amount: Amount
    factors: list[Factor]
    doc: Doc | None = None
    is_unlimited: bool = False  # the value means no limit, and `amount` is 0

    @property
    def total(self) -> Number:
        return self.amount.number * self.times

    @property
    def is_endless(self) -> bool:
        return self.is_unlimited and self.times > 0

    @property
    def times(self) -> Number:
        return prod(factor.number for factor in self.factors)


def total_of(lines: Iterable[Line]) -> Number:
    return sum(line.total for line in lines)


class Part:
    """The values and lines that one term finds in one document."""

    __slots__ = ("doc", "found", "lines", "reader", "term")

    def __init__(self, state: State, term: Term, doc: Doc, counting: Counting) -> None:
        self.reader, self.term, self.doc = Reader(state, term.files), term, doc
        self.found: list[Found] = []
        self.lines: list[Line] = []
        for base in [path for path, _ in term.each.find(doc.body)] if term.each else [()]:
            if found := self.reader.values(term.value, doc, base):
                self.found += found
                lines = [_line(self.reader, term, value, doc) for value in found]
                factors = _factors(self.reader, term, doc, base, counting)
                if counting.drops(state, doc, term.value.selector):
                    factors = [_OUT_OF_SIGHT]
                if factors is not None:
                    self.lines += [line._replace(factors=factors) for line in lines if line]


class Sum:
    def __init__(self, formula: Formula, counting: Counting, reader: Reader) -> None:
        self.formula, self.counting = formula, counting
        self.parts: list[Part] = []
        for term in formula.terms:
            selector = term.value.selector if isinstance(term.value, Reference) else None
            if not selector or not selector.applies_in(reader.state.environment):
                continue
            docs = reader.state.select(selector, clauses_for(term.value, term.each))
            parts = [Part(reader.state, term, doc, counting) for doc in docs]
            if not any(part.found for part in parts):
                reader.finds_nothing(f"{term.value.target or term.each} in {selector}")
            self.parts += parts
        reader.state.expect(part.doc for part in self.parts if part.found)
        for part in self.parts:
            reader.absorb(part.reader)
            if part.found:
                reader.is_single(part.doc, part.term.value.selector)
        self.lines = [line for part in self.parts for line in part.lines]
        self._of_time = any(line.amount.is_duration for line in self.lines)
        self.lines += [self._literal(term.value) for term in formula.terms if not isinstance(term.value, Reference)]
        self.total = total_of(self.lines)
        self.unlimited = [line for line in self.lines if line.is_endless]
        self.limit_reader = Reader(reader.state)
        self.limit = self.limit_in(self.limit_reader)
        reader.absorb(self.limit_reader)
        if self.limit and not all(self.limit.amount.comparable(line.amount) for line in self.lines):
            reader.give_up("it mixes durations with other amounts", self.limit.found.place, "give every value a unit")

    @cached_property
    def readers_of(self) -> dict[Doc, list[Part]]:
        parts = defaultdict(list)
        for part in self.parts:
            for doc in {place.doc for place in part.reader.reads}:
                parts[doc].append(part)
        return parts

    def limit_in(self, reader: Reader) -> Line | None:
        term = self.formula.limit
        if not isinstance(term.value, Reference):
            return self._literal(term.value)
        reader.files = term.files
        found = reader.one(term.value)
        if not found or not (line := _line(reader, term, found, None)):
            return None
        selector = term.value.selector if term.times else None
        holders = reader.state.select(selector, clauses_for(term.value)) if selector else []
        # The value may be in a ConfigMap, but the factors belong to the resource that the reference selects.
        doc = next((holder for holder in holders if Reader(reader.state).values(term.value, holder)), None)
        counting = self.counting._replace(pods=self.counting.pods_in_limit, counts_hidden=True)
        factors = _factors(reader, term, doc, (), counting) if doc else []
        return None if factors is None else line._replace(factors=factors, doc=doc)

    def headroom(self, limit: Number) -> Number:
        share = parse_percent(self.formula.headroom)
        return self._literal(self.formula.headroom).total if share is None else limit * share

    def _literal(self, written: Any) -> Line:
        amount = parse_limit(written, milli=not self._of_time) or Amount(0)
        return Line(Found(written, "", None, milli=not self._of_time), amount, [])


def _line(reader: Reader, term: Term, found: Found, doc: Doc | None) -> Line | None:
    if is_among(found.value, term.unlimited):
        return Line(found, Amount(0), [], doc, is_unlimited=True)
    amount = reader.amount(found)
    return Line(found, amount, [], doc) if amount else None


def _factors(reader: Reader, term: Term, doc: Doc, base: Path, counting: Counting) -> list[Factor] | None:
    factors = [_factor(reader, written, doc, base, counting) for written in term.times]
    known = [factor for factor in factors if factor]
    return known if len(known) == len(factors) else None


def _factor(reader: Reader, written: Any, doc: Doc, base: Path, counting: Counting) -> Factor | None:
    if isinstance(written, Pods):
        return (
            pods_of(reader, doc, counting.pods) if not written.of else _pods_elsewhere(reader, written, doc, counting)
        )
    found = reader.one(written, doc, base) if isinstance(written, Reference) else Found(written, "", None, milli=True)
    amount = (reader.amount(found) if isinstance(written, Reference) else parse_limit(written, True)) if found else None
    if not found or not amount:
        return None
    elsewhere = found.place if found.place and found.place.doc is not doc else None
    return Factor(amount.number, f"{text_of(found.value)} {found.name}".strip(), elsewhere)


def _pods_elsewhere(reader: Reader, pods: Pods, doc: Doc, counting: Counting) -> Factor | None:
    assert pods.of
    workloads = preferring(reader.files, reader.state.select(pods.of))
    workloads = beside(doc, workloads) or workloads
    if not workloads:
        reader.finds_nothing(str(pods.of))
    for workload in workloads:
        reader.is_single_here(workload)
    factors = [
        _OUT_OF_SIGHT if counting.drops(reader.state, workload, pods.of) else pods_of(reader, workload, counting.pods)
        for workload in workloads
    ]
    known = [factor for factor in factors if factor]
    if not known or len(known) < len(factors):
        return None
    if len(known) == 1:
        return known[0]._replace(place=known[0].place or Place(workloads[0], REPLICAS))
    total = sum(factor.number for factor in known)
    return Factor(total, f"{number_text(total)} pods of {pods.of}")
