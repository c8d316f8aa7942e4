"""Judges each sample of an indicator or an alert, and sums the samples up."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, NamedTuple

from ..errors import did_you_mean, nearest
from ..model.findings import WARNING, Finding, FindingKind, Note, Source
from ..policy.rules import Indicator
from ..rules.wording import one_of
from ..values.amounts import duration_text, parse_amount
from ..values.plurals import count

_MOST_SERIES_SHOWN = 5
_UNDO = "the service is not within bounds after this change: undo the change, or follow it with another"


class Series(NamedTuple):
    labels: dict[str, str]
    value: float


class AlertRule(NamedTuple):
    name: str
    health: str  # ok, err, or unknown before its first evaluation
    error: str
    firing: list[dict[str, str]]  # the labels of each instance
    is_pending: bool
    evaluated_at: float = 0  # by the server's clock; 0 if it does not say
    interval: float = 0  # of its group, in seconds


class Signal(ABC):
    def __init__(self) -> None:
        self.samples = 0
        self.fault: Finding | None = None

    @abstractmethod
    def fail(self, problem: str, remedy: str, *notes: Note) -> None:
        """Records the fault. `problem` is the rest of a sentence that starts with the signal's name."""

    @abstractmethod
    def summary(self) -> str: ...

    @abstractmethod
    def detail(self) -> dict[str, Any]: ...

    def findings(self) -> list[Finding]:
        """Returns the findings. Call this after the soak has ended."""
        return [self.fault] if self.fault else []


class IndicatorSignal(Signal):
    def __init__(self, rule: Indicator) -> None:
        super().__init__()
        self.indicator = rule
        self.range: tuple[float, float] | None = None

    def fail(self, problem: str, remedy: str, *notes: Note) -> None:
        notes = ((f"query: {self.indicator.query.strip()}",), *notes)
        message = f"{self.indicator.id} {problem}"
        self.fault = self.indicator.finding(FindingKind.INDICATOR, message, remedy, detail=self.detail(), notes=notes)

    def take(self, series: list[Series], elapsed: float) -> None:
        self.samples += 1
        if numbers := [sample.value for sample in series if math.isfinite(sample.value)] + list(self.range or ()):
            self.range = min(numbers), max(numbers)
        faults = [(sample, fault) for sample in series if (fault := self._fault(sample.value))]
        if not series:
            cure = (
                "check the query, and that its targets are scraped; add `or vector(0)` if no data should count as zero"
            )
            self.fail(f"has no data, {_when(elapsed)}", cure)
        elif faults:
            first, problem = faults[0]
            cure = (
                "a ratio is NaN when there is no traffic: make the query avoid dividing by zero"
                if math.isnan(first.value)
                else _UNDO
            )
            labelled = [faulty for faulty, _ in faults if faulty.labels][:_MOST_SERIES_SHOWN]
            notes = [(f"{_number_text(faulty.value)}  {_labels_text(faulty.labels)}",) for faulty in labelled]
            self.fail(f"is {_number_text(first.value)}, which {problem}, {_when(elapsed)}", cure, *notes)

    def _fault(self, value: float) -> str | None:
        if not math.isfinite(value):
            return "is not a finite number"
        bound = self.indicator.bound
        limits = [parse_amount(limit, milli=True) for part in bound.with_nested() for limit in (part.min, part.max)]
        if not bound.unit and any(limit and limit.is_duration for limit in limits):
            # Prometheus counts time in seconds.
            return bound.lone_fault(f"{value:.9f}s", milli=True)
        return bound.lone_fault(int(value) if value.is_integer() else value, milli=True)

    def summary(self) -> str:
        seen = " to ".join(dict.fromkeys(map(_number_text, self.range))) if self.range else "no data"
        return f"{self.indicator.id}: {seen} in {count(self.samples, 'sample')}; the bound is {self.indicator.bound}"

    def detail(self) -> dict[str, Any]:
        low, high = self.range or (None, None)
        return {"id": self.indicator.id, "min": low, "max": high, "samples": self.samples}


class AlertSignal(Signal):
    def __init__(self, name: str, source: Source | None, owner: str | None) -> None:
        super().__init__()
        self.name, self._source, self._owner = name, source, owner
        self._state = "not evaluated"
        self.interval = 0.0
        self._first_evaluated_at: float | None = None

    def _finding(self, problem: str, remedy: str) -> Finding:
        message = f"the alert {self.name} {problem}"
        return Finding(FindingKind.ALERT, message, remedy, rule=self.name, owner=self._owner, rule_source=self._source)

    def fail(self, problem: str, remedy: str, *notes: Note) -> None:
        self.fault = replace(self._finding(problem, remedy), notes=notes)

    def take(self, all_rules: list[AlertRule], elapsed: float) -> None:
        rules = [rule for rule in all_rules if rule.name == self.name]
        self.interval = max((rule.interval for rule in rules), default=0)
        if not rules:
            self._state = "no rule"
            known = sorted({rule.name for rule in all_rules})
            cure = "load its rule, or take it out of `alerts`"
            if nearest(self.name, known):
                cure = did_you_mean(self.name, known)
            self.fail("has no rule in Prometheus, so it could never fire", cure)
        elif firing := [labels for rule in rules for labels in rule.firing]:
            self._state, self.samples = "firing", self.samples + 1
            notes = [(_labels_text(labels),) for labels in firing[:_MOST_SERIES_SHOWN]]
            self.fail(f"is firing, {_when(elapsed)}", _UNDO, *notes)
        elif errors := [rule.error for rule in rules if rule.health == "err"]:
            self._state = "failing"
            self.fail(f"cannot be evaluated: {one_of(errors)}", "fix its rule")
        elif self._are_evaluated_anew(rules) and all(rule.health != "unknown" for rule in rules):
            self._state = "pending" if any(rule.is_pending for rule in rules) else "inactive"
            self.samples += 1
        elif any(rule.is_pending for rule in rules):
            self._state = "pending"

    def _are_evaluated_anew(self, rules: list[AlertRule]) -> bool:
        """Tells whether Prometheus has evaluated the rules again since the first sample.

        The server's times are compared only with each other, because its clock may differ from ours.
        """
        if self._first_evaluated_at is None:
            self._first_evaluated_at = max(rule.evaluated_at for rule in rules)
        return min(rule.evaluated_at for rule in rules) > self._first_evaluated_at

    def findings(self) -> list[Finding]:
        if not self.fault and self._state == "pending":
            finding = self._finding("is pending as the soak ends", "watch it, or make `soak` longer than its `for`")
            return [replace(finding, severity=WARNING)]
        return super().findings()

    def summary(self) -> str:
        return f"{self.name}: {self._state}, after {count(self.samples, 'sample')}"

    def detail(self) -> dict[str, Any]:
        return {"name": self.name, "state": self._state, "samples": self.samples}


def _when(elapsed: float) -> str:
    return f"{duration_text(int(elapsed))} into the soak"


def _number_text(value: float) -> str:
    return "NaN" if math.isnan(value) else f"{value:.6g}"


def _labels_text(labels: dict[str, str]) -> str:
    pairs = ", ".join(f'{key}="{value}"' for key, value in sorted(labels.items()) if key != "__name__")
    return f"{labels.get('__name__', '')}{{{pairs}}}"
