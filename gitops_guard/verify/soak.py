"""Runs the soak: samples indicators, alerts and the changed values for as long as the policy says."""

import time
from collections.abc import Callable
from functools import partial

from ..errors import PolicyError
from ..model.findings import Finding
from ..policy.rules import Policy
from ..values.amounts import duration_text
from .outages import SOAK_WAIT, Outage, StageProgress
from .prometheus import Prometheus, QueryError
from .signals import AlertSignal, IndicatorSignal, Signal

_SAMPLES = 20
_PAUSE_RANGE = (0.5, 5.0)
# A longer gap between samples fails the soak even with no outage, for example after the machine has slept.
_LONGEST_SILENCE = 120.0
# If the soak ends before an alert is evaluated, it is extended to the group's interval, up to this many seconds.
_LONGEST_INTERVAL_AWAITED = 120.0
_EVALUATION_DELAY = 5.0
_SAMPLE_AGAIN = "a soak with a gap in its samples cannot pass: verify again"


def clamped(value: float, ends: tuple[float, float]) -> float:
    return min(max(value, ends[0]), ends[1])


class _Probe:
    """Samples one thing repeatedly, and fails if the gap since the last good sample grows too long."""

    def __init__(self, sample: Callable[[float], None], longest_outage: float, signals: list[Signal]) -> None:
        self._sample, self._longest_outage, self._signals = sample, longest_outage, signals
        # The wall clock is used, because it keeps running while the machine sleeps.
        self._sampled_at = self._failed_at = time.time()
        self.outage: Outage | None = None

    def run(self, elapsed: float) -> None:
        if not self.outage:
            self._failed_at = time.time()
        try:
            self._sample(elapsed)
            self.outage = None
        except Outage as outage:
            self.outage = outage
        now = time.time()
        gap = now - self._sampled_at
        if gap > _LONGEST_SILENCE or (self.outage and now - self._failed_at > self._longest_outage):
            cause = f": {self.outage.cause}" if self.outage else ""
            self._fail(f"was not sampled for {duration_text(int(gap))} of the soak{cause}")
        if not self.outage:
            self._sampled_at = now

    def _fail(self, problem: str) -> None:
        if not self._signals:
            raise Outage(f"the cluster {problem}", _SAMPLE_AGAIN)
        for signal in self._signals:
            if not signal.fault:
                signal.fail(problem, _SAMPLE_AGAIN)


class Soak:
    def __init__(self, policy: Policy, prometheus: Prometheus | None) -> None:
        self.seconds, self._prometheus = policy.verify.soak, prometheus
        self.indicators = [IndicatorSignal(rule) for rule in policy.verify.indicators]
        self.alerts = [AlertSignal(name, policy.verify.source, policy.owner) for name in policy.verify.alerts]
        self.signals: list[Signal] = [*self.indicators, *self.alerts]

    def try_out(self) -> None:
        """Runs each query once, to find a malformed query or missing access before any restart or wait."""
        if self._prometheus and self.alerts:
            self._prometheus.alert_rules()
        for rule in (signal.indicator for signal in self.indicators):
            assert self._prometheus
            try:
                self._prometheus.query(rule.query)
            except QueryError as error:
                if error.is_malformed:
                    problem = f"Prometheus refuses the query of {rule.id}: {error.problem}"
                    raise PolicyError(rule.source.file, rule.source.line or 1, problem, "fix the query") from None

    def run(self, values_hold: Callable[[], bool], progress: StageProgress) -> list[Finding]:
        """Samples until the first fault, or until a complete round of samples that starts after the time is up."""
        all_values_hold = True

        def read_values(elapsed: float) -> None:
            nonlocal all_values_hold
            all_values_hold = values_hold()

        patience = clamped(self.seconds / 5, SOAK_WAIT)
        probes = [_Probe(partial(self._query, signal), patience, [signal]) for signal in self.indicators]
        probes += [_Probe(self._read_alerts, patience, [*self.alerts])] if self.alerts else []
        probes.append(_Probe(read_values, SOAK_WAIT[1], []))
        started, pause = time.monotonic(), clamped(self.seconds / _SAMPLES, _PAUSE_RANGE)
        while True:
            elapsed = time.monotonic() - started
            for probe in probes:
                probe.run(elapsed)
            if not all_values_hold or any(signal.fault for signal in self.signals):
                break
            outages = [probe.outage for probe in probes if probe.outage]
            end = max(self.seconds, self._evaluations_due())
            if elapsed >= end and not outages:
                self._fail_unevaluated()
                break
            left = max(0.0, end - (time.monotonic() - started))
            if outages:
                progress("retry", outages[0].cause)
            else:
                progress("soak", f"all within bounds; {duration_text(-int(-left // 10) * 10)} or less to go")
            time.sleep(_PAUSE_RANGE[0] / 2 if outages else min(pause, left))
        return [finding for signal in self.signals for finding in signal.findings()]

    def _query(self, signal: IndicatorSignal, elapsed: float) -> None:
        assert self._prometheus
        try:
            signal.take(self._prometheus.query(signal.indicator.query), elapsed)
        except QueryError as error:
            signal.fail(f"cannot be evaluated: {error.problem}", "fix the query")

    def _read_alerts(self, elapsed: float) -> None:
        assert self._prometheus
        rules = self._prometheus.alert_rules()
        for signal in self.alerts:
            signal.take(rules, elapsed)

    def _evaluations_due(self) -> float:
        """Returns the number of seconds from the start by which the remaining alerts should have been evaluated."""
        intervals = (signal.interval for signal in self.alerts if not signal.samples)
        return max(
            (interval + _EVALUATION_DELAY for interval in intervals if interval <= _LONGEST_INTERVAL_AWAITED), default=0
        )

    def _fail_unevaluated(self) -> None:
        for signal in self.alerts:
            if not signal.samples:
                cure = "make `soak` longer than its group's interval, and check that Prometheus still evaluates it"
                signal.fail("was not evaluated during the soak", cure)
