"""Runs the stages of `verify` in order."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from ..errors import GuardError
from ..model.findings import ERROR, WARNING, Finding, FindingKind
from ..policy.rules import Invariant
from ..report.phrases import some
from ..report.view import StageView
from ..values.amounts import duration_text
from ..values.data import value_at
from ..values.plurals import count
from .cluster import Cluster
from .expectations import Unverifiable, VerifyPlan
from .live_invariants import judge_live
from .live_state import LiveState
from .live_values import Seen
from .outages import FIRST_CONTACT_WAIT, STAGE_WAIT, StageProgress, patiently
from .readiness import Delay, has_rollout
from .soak import Soak, clamped
from .watch import Watch

STAGES = ("applied", "ready", "restart", "soak", "durable", "invariants")
_T = TypeVar("_T")
_LONGEST_PAUSE = 5.0
_MOST_NAMED = 10


@dataclass
class Verification:
    cluster: Cluster
    plan: VerifyPlan
    soak: Soak
    invariants: Sequence[Invariant]
    restart: bool
    timeout: int  # in seconds, for each wait
    progress: StageProgress

    def __post_init__(self) -> None:
        self.findings: list[Finding] = []
        self._views: dict[str, StageView] = {}
        self._watch = Watch(self.cluster, self.plan.expectations)
        self._since = time.monotonic()

    @property
    def stages(self) -> list[StageView]:
        return [self._views.get(name) or StageView(name, "skipped") for name in STAGES]

    def run(self) -> None:
        # Make every kind of request once, so that missing access shows now and not after a restart and a soak.
        for attempt in (self.cluster.discover, self.soak.try_out):
            patiently(attempt, min(self.timeout, FIRST_CONTACT_WAIT), self.progress)
        self._patiently(self._judge_invariants)
        self._since = time.monotonic()
        deadline = self._since + self.timeout
        if self._applied(deadline) and self._ready(deadline) and self._restarted():
            self._soaked()
            self._durable()
            self._invariants()

    def _applied(self, deadline: float) -> bool:
        watch = self._watch
        findings = self._wait("applied", deadline, "then", with_readiness=False)
        unverifiable, present = [*self.plan.unverifiable, *watch.unverifiable()], watch.in_state(Seen.HOLDS)
        if not present and not findings:
            raise nothing_to_verify(unverifiable)
        self.findings += _unverifiable_findings(unverifiable)
        lines = [
            f"the cluster holds {len(present)} of {count(len(present) + len(watch.in_state(Seen.DIFFERS)), 'value')}"
        ]
        names = list(dict.fromkeys(skipped.label for skipped in unverifiable))
        lines += [f"not verified: {some(names, _MOST_NAMED)}"] if names else []
        return self._close("applied", findings, lines, verified=len(present), unverified=len(unverifiable))

    def _ready(self, deadline: float) -> bool:
        self._patiently(self._watch.add_dependants)
        findings = self._wait("ready", deadline, "then", f"after {duration_text(self.timeout)}")
        names = [doc.label for doc in self._watch.awaited()]
        return self._close("ready", findings, [some(names, _MOST_NAMED) or "no workload is affected"], resources=names)

    def _restarted(self) -> bool:
        workloads = [doc for doc in self._watch.awaited() if has_rollout(doc)]
        if not self.restart or not workloads:
            reason = "no Deployment, StatefulSet or DaemonSet is affected"
            if not self.restart:
                reason = "not asked for; pods that read a value only as they start may not have it yet"
            self._views["restart"] = StageView("restart", "skipped", (reason,))
            return True
        if paused := [doc for doc in workloads if value_at(doc.body, ("spec", "paused")) is True]:
            delays = dict.fromkeys(paused, Delay("it is paused"))
            return self._close("restart", self._watch.readiness_findings(delays, "to be restarted"), [], resources=[])
        self._watch.note_restart()
        for workload in workloads:
            self.progress("restart", f"restarting {workload.label}")
            self._patiently(partial(self.cluster.restart, workload))
        findings = self._wait("restart", time.monotonic() + self.timeout, "after the restart", "after the restart")
        names = [doc.label for doc in workloads]
        return self._close("restart", findings, [some(names, _MOST_NAMED)], resources=names)

    def _soaked(self) -> None:
        soak = self.soak
        if not soak.seconds and not soak.signals:
            self._views["soak"] = StageView("soak", "skipped", ("the policy has no `verify`",))
            return

        def values_hold() -> bool:
            self._watch.look()
            return not self._watch.in_state(Seen.DIFFERS)

        findings = soak.run(values_hold, self.progress) + self._watch.value_findings("during the soak")
        elapsed = min(int(time.monotonic() - self._since), soak.seconds)
        lines = [f"{duration_text(elapsed)} of {duration_text(soak.seconds)}", *(s.summary() for s in soak.signals)]
        indicators, alerts = ([signal.detail() for signal in group] for group in (soak.indicators, soak.alerts))
        self._close("soak", findings, lines, indicators=indicators, alerts=alerts)

    def _durable(self) -> None:
        if self._watch.in_state(Seen.DIFFERS):
            return
        # An autoscaler may be adding pods right now, so wait for readiness, unless the run has already failed.
        is_open = not any(finding.severity == ERROR for finding in self.findings)
        findings = self._wait("durable", time.monotonic() + self.timeout, "at the end", "at the end", is_open)
        self._close("durable", findings, [] if findings else ["the values are still there"])

    def _invariants(self) -> None:
        judged = self._patiently(self._judge_invariants)
        if judged:
            names = list(dict.fromkeys(name for name, _ in judged))
            findings = [finding for _, findings in judged for finding in findings]
            self._close("invariants", findings, [some(names, _MOST_NAMED)], rules=names)

    def _judge_invariants(self) -> list[tuple[str, list[Finding]]]:
        namespaces = {self.cluster.address(expected.doc).namespace for expected in self.plan.expectations} - {""}
        judged = []
        for diff in self.plan.diffs:
            live = LiveState(self.cluster, diff.after, namespaces or {self.cluster.namespace})
            for invariant in self.invariants:
                if (findings := judge_live(invariant, diff, live, datetime.now(UTC))) is not None:
                    judged.append((invariant.id, findings))
        return judged

    def _wait(
        self, stage: str, deadline: float, gone: str, unready: str = "", with_readiness: bool = True
    ) -> list[Finding]:
        """Polls until the values are there and the objects are ready, or until the deadline. Returns the findings.

        `gone` and `unready` are the words for the time, such as "after the restart", in the two kinds of finding.
        """
        watch, pause = self._watch, 0.25
        while True:
            self._patiently(watch.look)
            differing, delays = watch.in_state(Seen.DIFFERS), watch.delays() if with_readiness else {}
            is_over = time.monotonic() >= deadline
            if watch.has_lost_a_value or (differing and is_over):
                return watch.value_findings(gone)
            if given_up := {doc: delay for doc, delay in delays.items() if delay.is_given_up}:
                return watch.readiness_findings(given_up, "and will not be")
            if is_over or not (differing or delays):
                return watch.readiness_findings(delays, unready)
            waits = [expected.label for expected in differing] or [
                f"{doc.label} ({d.reason})" for doc, d in delays.items()
            ]
            self.progress(stage, f"waiting for {some(waits)}")
            time.sleep(max(0.0, min(pause, deadline - time.monotonic())))
            pause = min(1.25 * pause, _LONGEST_PAUSE)

    def _patiently(self, attempt: Callable[[], _T]) -> _T:
        return patiently(attempt, clamped(self.timeout, STAGE_WAIT), self.progress)

    def _close(self, stage: str, findings: list[Finding], lines: list[str], **detail: Any) -> bool:
        is_passed = not any(finding.severity == ERROR for finding in findings)
        started, self._since = self._since, time.monotonic()
        outcome = "passed" if is_passed else "failed"
        self.findings += findings
        detail = {"seconds": round(self._since - started, 1), **detail}
        self._views[stage] = StageView(stage, outcome, tuple(lines), detail)
        self.progress(stage, outcome)
        return is_passed


def nothing_to_verify(unverifiable: list[Unverifiable]) -> GuardError:
    if not unverifiable:
        cure = "give the commit before the merge as --base, and the merge as --head"
        return GuardError("there is no change to verify: the two commits deploy the same resources", cure)
    names = list(dict.fromkeys(f"{skipped.label} ({skipped.reason})" for skipped in unverifiable))
    return GuardError(
        f"there is no change to verify: the cluster cannot show {some(names, _MOST_NAMED)}", unverifiable[0].cure
    )


def _unverifiable_findings(unverifiable: list[Unverifiable]) -> list[Finding]:
    groups: dict[object, list[Unverifiable]] = defaultdict(list)
    for skipped in unverifiable:
        groups[skipped.change.doc, skipped.reason].append(skipped)
    findings = []
    for group in groups.values():
        first, names = group[0], list(dict.fromkeys(skipped.label for skipped in group))
        message, change = f"not verified: {some(names, _MOST_NAMED)}; {first.reason}", first.change
        findings.append(
            Finding(FindingKind.UNKNOWN, message, first.cure, WARNING, environment=change.environment, change=change)
        )
    return findings
