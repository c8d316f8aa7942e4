"""Polls the changed objects, and remembers which expected values the cluster has held so far."""

from dataclasses import replace

from ..kube.workloads import is_restart
from ..model.changes import Change
from ..model.documents import Doc, Identity, Place
from ..model.findings import Finding, FindingKind
from ..rules.wording import shown
from ..values.data import ABSENT
from .cluster import Cluster
from .dependants import AFFECTING, affected_by
from .expectations import Expectation, Unverifiable, place_of
from .live_values import LiveValue, Seen, live_value_of
from .readiness import ROLLED_OUT, Delay, delay_of, has_readiness

_NOT_APPLIED = "see whether the GitOps controller has synced this commit, and that --context and --namespace are right"
_NOT_DURABLE = "find what writes it (`kubectl get --show-managed-fields -o yaml`), and make the change there"


class Watch:
    def __init__(self, cluster: Cluster, expectations: list[Expectation]) -> None:
        self._cluster, self._expectations = cluster, expectations
        self._live_values: dict[Expectation, LiveValue] = {}
        self._once_seen: set[Expectation] = set()
        self._live: dict[Identity, Doc] = {}
        # Maps each object that must be ready to the change that affects it.
        self._affected = {
            expected.doc: expected.change for expected in reversed(expectations) if not expected.is_deletion
        }
        self._is_restarted = False

    def look(self) -> None:
        deleted = [expected.doc for expected in self._expectations if expected.is_deletion]
        live = self._cluster.read(self._affected, in_any_version=deleted)
        self._live_values = {
            expected: live_value_of(expected, live.get(self._cluster.address(expected.doc)), self._cluster)
            for expected in self._expectations
        }
        self._live = live
        self._once_seen.update(self.in_state(Seen.HOLDS))

    def add_dependants(self) -> None:
        """Adds the workloads that the changes affect.

        They come from the cluster, as a chart or operator may make them.
        """
        changed = {expected.doc: expected.change for expected in self._expectations if expected.doc.kind in AFFECTING}
        kinds = [self._cluster.kinds["apps", kind] for kind in ROLLED_OUT]
        workloads = {
            namespace: [doc for served in kinds for doc in self._cluster.fetch(served, served.version, namespace)]
            for namespace in {self._cluster.address(doc).namespace for doc in changed}
        }
        known = set(map(self._cluster.address, self._affected))
        for doc, change in changed.items():
            address = self._cluster.address(doc)
            for workload in affected_by(replace(doc, identity=address), workloads[address.namespace]):
                if workload.identity and workload.identity not in known:
                    known.add(workload.identity)
                    self._affected[workload] = change

    def note_restart(self) -> None:
        """Stops expecting the change's own restart annotation, because our restart overwrites it."""
        self._is_restarted = True
        self._expectations = [
            expected for expected in self._expectations if not is_restart(expected.doc, expected.path)
        ]

    def in_state(self, seen: Seen) -> list[Expectation]:
        return [expected for expected, live_value in self._live_values.items() if live_value.seen is seen]

    @property
    def has_lost_a_value(self) -> bool:
        return not self._once_seen.isdisjoint(self.in_state(Seen.DIFFERS))

    def unverifiable(self) -> list[Unverifiable]:
        return [
            Unverifiable(expected.change, expected.label, self._live_values[expected].text)
            for expected in self.in_state(Seen.CANNOT_TELL)
        ]

    def awaited(self) -> list[Doc]:
        """Returns the affected live objects that report readiness."""
        found = (self._live.get(address) for address in sorted(set(map(self._cluster.address, self._affected))))
        return [doc for doc in found if doc and has_readiness(doc)]

    def delays(self) -> dict[Doc, Delay]:
        delays = {}
        for doc, change in self._affected.items():
            live = self._live.get(self._cluster.address(doc))
            if delay := (delay_of(live) if live else Delay("it is no longer there")):
                # Pods that failed before the change may still recover through the changed ConfigMap, so keep waiting.
                is_ours = self._is_restarted or change.doc.kind == doc.kind
                delays[doc] = delay._replace(is_given_up=delay.is_given_up and is_ours)
        return delays

    def value_findings(self, when: str) -> list[Finding]:
        """Returns findings for the values that differ. A missing object gets one finding for all its values.

        If a value was there and is now gone, only such values are reported, because the others had no time to arrive.
        """
        differing = self.in_state(Seen.DIFFERS)
        findings: dict[object, Finding] = {}
        for expected in [candidate for candidate in differing if candidate in self._once_seen] or differing:
            address = self._cluster.address(expected.doc)
            text, is_absent = self._live_values[expected].text, address not in self._live
            where = f" in namespace {address.namespace}" if is_absent and address.namespace else ""
            label = f"{expected.doc.label}{where}" if is_absent else expected.label
            wanted = "" if is_absent else _wanted(expected)
            if expected in self._once_seen:
                kind, remedy = FindingKind.NOT_DURABLE, _NOT_DURABLE
                message = f"{label} was {wanted or 'there'}, but {when} {text}"
            else:
                kind, remedy = FindingKind.NOT_APPLIED, _NOT_APPLIED
                message = f"{label} should be {wanted or 'there'}, but {text}"
            change, place = expected.change, place_of(expected)
            finding = Finding(kind, message, remedy, environment=change.environment, change=change, place=place)
            findings.setdefault(address if is_absent else (address, finding.message), finding)
        return list(findings.values())

    def readiness_findings(self, delays: dict[Doc, Delay], when: str) -> list[Finding]:
        findings = {}
        for doc, delay in delays.items():
            address = self._cluster.address(doc)
            scope = f" -n {address.namespace}" if address.namespace else ""
            remedy = f"see why with `kubectl describe{scope} {doc.kind.lower()}/{doc.name}`"
            message, change = f"{doc.label} is not ready {when}: {delay.reason}", self.cause_of(doc)
            findings[address] = Finding(
                FindingKind.NOT_READY, message, remedy, environment=change.environment, change=change, place=Place(doc)
            )
        return list(findings.values())

    def cause_of(self, doc: Doc) -> Change:
        address = self._cluster.address(doc)
        return next(change for affected, change in self._affected.items() if self._cluster.address(affected) == address)


def _wanted(expectation: Expectation) -> str:
    if expectation.new is ABSENT:
        return "gone"
    if expectation.change.is_reorder:
        return "in its new order"
    return shown(Place(expectation.doc, expectation.path), expectation.new) if expectation.path else ""
