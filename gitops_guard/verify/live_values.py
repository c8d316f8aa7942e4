"""Compares a live object with the value that it is expected to hold."""

import re
from base64 import b64decode
from dataclasses import replace
from enum import Enum, auto
from typing import Any, NamedTuple

from ..kube.workloads import REPLICAS
from ..model.documents import Doc, Place
from ..rules.wording import shown
from ..values.data import ABSENT, Item, Path, leaves, list_at, map_at, opened, same, steps_of, text_of, value_at
from .api_defaults import counts_as_unset, is_built_in, is_default, is_free_form, means_the_same
from .cluster import Cluster
from .expectations import Expectation, as_deployed
from .managed_fields import Origin

_PLACEHOLDER = re.compile(r"\$?\$\{[^}]*\}")
_FINALIZERS = ("metadata", "finalizers")
# The server copies each of these keys into the other, so a pod keeps its account after the field is removed.
_ACCOUNT_KEYS = ("serviceAccountName", "serviceAccount")
# A Service keeps these values once the cluster has allocated them.
_ALLOCATED = ("clusterIP", "clusterIPs", "healthCheckNodePort", "ipFamilies", "ipFamilyPolicy", "nodePort")


class Seen(Enum):
    HOLDS = auto()
    DIFFERS = auto()
    CANNOT_TELL = auto()


class LiveValue(NamedTuple):
    seen: Seen
    text: str = ""  # the cluster's actual value, or the reason why it cannot be verified


_HOLDS = LiveValue(Seen.HOLDS)


def live_value_of(expectation: Expectation, live: Doc | None, cluster: Cluster) -> LiveValue:
    if expectation.is_deletion:
        state = "still being deleted" if live and _is_terminating(live) else "still there"
        return LiveValue(Seen.DIFFERS, f"it is {state}") if live else _HOLDS
    if not live or _is_terminating(live):
        return LiveValue(Seen.DIFFERS, "it is being deleted" if live else "it is not there")
    if not expectation.path:
        return _HOLDS
    return _Comparison(expectation, _with_string_data(live, expectation.doc), cluster).live_value()


def _is_terminating(live: Doc) -> bool:
    return "deletionTimestamp" in map_at(live.body, "metadata")


def _with_string_data(live: Doc, sent: Doc) -> Doc:
    """Moves each key of a live Secret back to where git has it, because the server merges `stringData` into `data`."""
    if live.kind != "Secret":
        return live
    data, as_data, as_text = map_at(live.body, "data"), map_at(sent.body, "data"), map_at(sent.body, "stringData")
    texts = {key: b64decode(value or "").decode(errors="replace") for key, value in data.items()}
    sections = {
        "data": {key: value for key, value in data.items() if key not in as_text}
        | {key: value for key, value in as_data.items() if key in as_text},
        "stringData": {key: text for key, text in texts.items() if key in as_text or key not in as_data},
    }
    return replace(live, body=live.body | sections)


class _Comparison:
    def __init__(self, expectation: Expectation, live: Doc, cluster: Cluster) -> None:
        self.expectation, self.sent, self.live = expectation, expectation.doc, live
        self.cluster = cluster

    def live_value(self) -> LiveValue:
        path, old, new = self.expectation.path, self.expectation.old, self.expectation.new
        if path[:2] == _FINALIZERS and len(path) == 3:
            # Controllers add their own finalizers, in any order.
            sent, served = (list_at(doc.body, *_FINALIZERS) for doc in (self.sent, self.live))
            holds = (new is ABSENT or new in served) and (old in sent or old not in served)
            return _HOLDS if holds else LiveValue(Seen.DIFFERS, "the cluster has other finalizers")
        if self.expectation.change.is_reorder:
            return self._order(path)
        kept = self.expectation.change.kept if new is ABSENT else None
        if differing := self._difference_in_lists(path[:kept]):
            return differing
        if kept is not None and kept < len(path) and not isinstance(path[kept], str):
            return self._removed_item(path[: kept + 1])
        return self._unset(path, old) if new is ABSENT else self._value(path, old, new)

    def _difference_in_lists(self, path: Path) -> LiveValue | None:
        """Checks the lists on the path, and returns the first difference or None.

        A named item must exist. A list whose items go by position must have the expected length.
        """
        for index, step in enumerate(path):
            if isinstance(step, int) and (differing := self._length(path[:index])):
                return differing
            if isinstance(step, Item) and value_at(self.live.body, path[: index + 1]) is ABSENT:
                return LiveValue(Seen.DIFFERS, f"the cluster has no {step.name} there")
        return None

    def _steps(self, doc: Doc, path: Path) -> list[Any]:
        items = opened(value_at(doc.body, path))
        return steps_of(items) if type(items) is list else []

    def _length(self, path: Path) -> LiveValue | None:
        sent, served = (sum(type(step) is int for step in self._steps(doc, path)) for doc in (self.sent, self.live))
        return None if sent == served else LiveValue(Seen.DIFFERS, f"the cluster's list has {served} items, not {sent}")

    def _order(self, path: Path) -> LiveValue:
        sent = self._steps(self.sent, path)
        holds = [step for step in self._steps(self.live, path) if step in sent] == sent
        return _HOLDS if holds else LiveValue(Seen.DIFFERS, "the cluster has another order")

    def _removed_item(self, path: Path) -> LiveValue:
        still_there = LiveValue(Seen.DIFFERS, "the cluster still has it")
        if isinstance(path[-1], Item):
            return _HOLDS if value_at(self.live.body, path) is ABSENT else still_there
        # Another item now has its position, so the item is gone if the rest of the list is as expected.
        rest = [field for field in leaves(value_at(self.sent.body, path[:-1]), path[:-1]) if len(field[0]) >= len(path)]
        holds = all(self._value(below, ABSENT, value).seen is not Seen.DIFFERS for below, value in rest)
        return _HOLDS if holds and not self._length(path[:-1]) else still_there

    def _value(self, path: Path, old: Any, new: Any) -> LiveValue:
        served = value_at(self.live.body, path)
        if means_the_same(self.live, path, new, served):
            return _HOLDS
        if counts_as_unset(self.live, path, new):
            return self._unset(path, old)
        # If the cluster had the old ${VAR} literally, then nothing substitutes variables here.
        is_literal = isinstance(old, str) and _PLACEHOLDER.search(old) and old == served
        if isinstance(new, str) and not is_literal and _could_become(new, "" if served is ABSENT else text_of(served)):
            return LiveValue(Seen.CANNOT_TELL, "it holds a ${VAR}, which is filled in when it is deployed")
        return self._differs(path, served)

    def _unset(self, path: Path, old: Any) -> LiveValue:
        served = value_at(self.live.body, path)
        is_null = served is None and (self.expectation.new is None or is_built_in(self.live))
        if served is ABSENT or is_null or (served == "" and self.expectation.new is None):
            return _HOLDS
        if is_free_form(path):
            return self._differs(path, served)
        if is_built_in(self.live):
            is_filled_in = is_default(self.live, path, served) or (old is ABSENT and type(served) in (dict, list))
        else:
            is_filled_in = same(served, self.cluster.schema_default(self.live, path))
        origin, is_old = self._origin(path), means_the_same(self.live, path, old, served)
        if origin is Origin.SERVER and is_old and self.live.kind == "Service" and not set(path).isdisjoint(_ALLOCATED):
            return LiveValue(Seen.CANNOT_TELL, "the repository gives it no value, and the Service keeps the one it had")
        if is_filled_in or origin is Origin.SERVER:
            return _HOLDS
        if origin is Origin.EITHER and not self._has_all_that_was_removed(path):
            return LiveValue(
                Seen.CANNOT_TELL, "the old value is gone, and the cluster's new value may or may not be a default"
            )
        if is_old or (is_built_in(self.live) and path != REPLICAS and not _is_assigned(path)):
            return self._differs(path, served)
        return LiveValue(Seen.CANNOT_TELL, "the repository gives it no value, and the cluster has one of its own")

    def _origin(self, path: Path) -> Origin:
        is_removed = self.expectation.new in (ABSENT, None) and self.expectation.change.operation == "change"
        keeps_account = path[-1] in _ACCOUNT_KEYS and map_at(self.sent.body, *path[:-1]).keys().isdisjoint(
            _ACCOUNT_KEYS
        )
        return self.cluster.origin_of(self.live, path) if is_removed and not keeps_account else Origin.SENT

    def _has_all_that_was_removed(self, path: Path) -> bool:
        """Tells whether the cluster still has every field of the removed list or map.

        One matching field is not enough, because the server's default may have the same value there.
        """
        change = self.expectation.change
        assert change.before
        root = path if change.kept is None else path[: change.kept + 1]
        removed = leaves(value_at(as_deployed(change.before).body, root), root)
        kept = (field for field in removed if not counts_as_unset(self.live, *field))
        return all(means_the_same(self.live, at, value, value_at(self.live.body, at)) for at, value in kept)

    def _differs(self, path: Path, served: Any) -> LiveValue:
        # A value that a ${VAR} or SOPS has filled in may be a secret, so it is not shown.
        written = f"{self.expectation.old} {self.expectation.new}"
        if served is ABSENT or type(served) in (dict, list) or "${" in written or "ENC[" in written:
            return LiveValue(Seen.DIFFERS, f"the cluster has {'no such' if served is ABSENT else 'another'} value")
        return LiveValue(Seen.DIFFERS, f"the cluster has {shown(Place(self.live, path), served)}")


def _is_assigned(path: Path) -> bool:
    """Tells whether the cluster picks a value for this field when none is given."""
    picked = ("behavior", "caBundle", "clusterIP", "ingressClassName", "nodePort", "storageClassName", "volumeName")
    return any(step in picked for step in path)


def _could_become(template: str, text: str) -> bool:
    if "${" not in template:
        return False
    first, *rest = _PLACEHOLDER.split(template)
    if not rest or not text.startswith(first):
        return False
    position = len(first)
    for part in rest[:-1]:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return text[position:].endswith(rest[-1])
