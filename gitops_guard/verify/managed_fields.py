"""Uses `managedFields` to tell whether a client sent a live value or the server filled it in."""

import json
from contextlib import suppress
from enum import IntEnum
from typing import Any

from ..kube.secrets import LAST_APPLIED
from ..values.data import ABSENT, Path, Step, leaves, list_at, map_at, value_at


class Origin(IntEnum):
    """The source of a live value. If several managers own the value, the highest one counts."""

    SERVER = 0
    # The deploying client owns the value. It also owns the defaults after an update, or inside an atomic list or map.
    EITHER = 1
    SENT = 2


class ManagedFields:
    def __init__(self, body: dict[str, Any]) -> None:
        """Takes `managedFields` and the last-applied annotation out of the body, so that `**` cannot match them."""
        entries = [
            entry for entry in list_at(body, "metadata", "managedFields") if entry.get("subresource") != "status"
        ]
        self._entries, self._body = entries, body
        map_at(body, "metadata").pop("managedFields", None)
        self._last_applied = ABSENT
        with suppress(ValueError):
            self._last_applied = json.loads(map_at(body, "metadata", "annotations").pop(LAST_APPLIED, ""))

    def origin_of(self, path: Path) -> Origin:
        if origins := [found for entry in self._entries if (found := self._origin_by(entry, path)) is not None]:
            return max(origins)
        if any(entry.get("operation") == "Apply" or self._applies_client_side(entry) for entry in self._entries):
            return Origin.SERVER
        return Origin.EITHER if self._entries else Origin.SENT

    def _origin_by(self, entry: dict[str, Any], path: Path) -> Origin | None:
        """Returns the origin according to one manager, or None if that manager does not own the value."""
        fields = map_at(entry, "fieldsV1")
        if entry.get("apiVersion") == self._body["apiVersion"]:
            depth = _owned_depth(fields, self._body, path)
        else:
            # In another version the field may have another name.
            depth = 1 if f"f:{path[0]}" in fields else 0
        if not depth:
            return None
        if self._applies_client_side(entry):
            return Origin.SERVER if value_at(self._last_applied, path) is ABSENT else Origin.SENT
        is_named = entry.get("operation") == "Apply" and depth == len(path)
        # The manager that owns the most fields is taken to have deployed the object. The others have edited it.
        return Origin.EITHER if not is_named and entry is max(self._entries, key=_size) else Origin.SENT

    def _applies_client_side(self, entry: dict[str, Any]) -> bool:
        """Tells whether the manager uses client-side apply. If so, the last-applied annotation holds what it sent."""
        keeps_annotation = f"f:{LAST_APPLIED}" in map_at(entry, "fieldsV1", "f:metadata", "f:annotations")
        is_comparable = map_at(self._last_applied).get("apiVersion") == self._body["apiVersion"]
        return keeps_annotation and is_comparable and entry.get("operation") == "Update"


def _owned_depth(fields: dict[str, Any], value: Any, path: Path) -> int:
    """Returns the depth in the path at which a manager's ownership ends.

    The depth is 0 if it does not own the value, and less than the path's length if it owns a whole map or list above
    it.
    """
    for depth, step in enumerate(path, 1):
        value = value_at(value, (step,))
        if (key := _key_of(fields, step, value)) is None:
            return 0
        if not (fields := fields[key]):
            return depth
    return len(path)


def _key_of(fields: dict[str, Any], step: Step, value: Any) -> str | None:
    """Returns the FieldsV1 key for a step: `f:name` for a field, `k:{…}` for a list item, `v:…` for a set item."""
    if isinstance(step, str):
        return f"f:{step}" if f"f:{step}" in fields else None
    for key in fields:
        if key.startswith("k:") and json.loads(key[2:]).items() <= map_at(value).items():
            return key
        if key.startswith("v:") and json.loads(key[2:]) == value:
            return key
    return None


def _size(entry: dict[str, Any]) -> int:
    return sum(1 for _ in leaves(entry.get("fieldsV1")))
