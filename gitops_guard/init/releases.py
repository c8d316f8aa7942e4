"""Rows for every form of version in the tree. The history only adjusts their bounds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..values.dated_tags import dated_order
from ..values.fields import Field, path_text
from ..values.globs import path_globs
from ..values.versions import Image, release_fault
from .critical import critical_part
from .permits import Permit
from .pins import Form, Pin
from .promotions import Promotions
from .updates import Update
from .version_signs import RELEASE_IN_ADDRESS
from .writing import one_or_list

_REVERT = "24h"
_MOST_FIELDS = 12
_MOST_FOLDERS = 10
_MOST_PREFIXES = 3
_DATE = ".*20[0-9]{2}[-._]?[0-9].*"
# With `extract`, the old tag must have the same form, so these open nothing for an image that has versions.
_COMMIT = "(?:^|[-_.])([0-9a-f]{7,}(?:[-_.][0-9]+)*)$"
_NUMBERED = re.compile(r"([A-Za-z]+[-_]?|)([0-9]+)")
_FORMS = {"image": (Form.IMAGE,), "chart": (Form.CHART, Form.MARKED), "remote-base": (Form.ADDRESS,)}
_WHY = {
    "image": "A compatible release of the same image is routine, and so is going back.",
    "chart": "A compatible release of the same chart or component is routine, and so is going back.",
    "remote-base": "A compatible release from the same address is routine.",
    "critical": "These store data or run the cluster, so a person looks at more than a patch release.",
    "beside": "These only stand beside something that stores data or runs the cluster.",
}


def release_rows(pins: list[Pin], updates: list[Update], promotions: Promotions) -> list[Permit]:
    rows: list[Permit] = []
    for is_written in (True, False):
        own = [pin for pin in pins if bool(pin.doc.file) == is_written and not promotions.takes(pin)]
        rows += _Rows(own, updates, promotions.files if is_written else [], is_written).all()
    return rows


@dataclass(slots=True)
class _Rows:
    """What is written is selected by `file`, and what is rendered by `resource` and `environment`."""

    pins: list[Pin]
    updates: list[Update]
    promoted_files: list[str]
    is_written: bool

    def all(self) -> Iterator[Permit]:
        level, beside = self._level(), list[Pin]()
        critical = [pin for pin in self.pins if pin.is_critical]
        for name, forms in _FORMS.items():
            pins = [pin for pin in _of(self.pins, *forms) if not pin.is_critical]
            fields = [Field(text) for text in self._fields(pins)]
            reached = self._tight([pin for pin in critical if any(each.covers(pin.path) for each in fields)])
            is_tight = path_globs(reached).matches
            beside += [pin for pin in pins if is_tight(self._unit(pin))]
            if free := [pin for pin in pins if not is_tight(self._unit(pin))]:
                # A folder is left out even where it has no such field yet.
                folders = [each for each in self._tight(critical) if each.endswith("/**")]
                yield self._row(name, free, sorted({*reached, *folders[:_MOST_FOLDERS]}), level)
        yield from self._beside(beside, critical, level)
        if own := _of(critical, Form.IMAGE, Form.CHART, Form.MARKED):
            # No `revert`: going back may meet data that the newer release has migrated.
            keys = {"operation": "image", "field": one_or_list(self._fields(own))}
            selector = self._selector(own, [*self._tight(own), *(f"!{each}" for each in self.promoted_files)])
            bound = {"semver": ["patch", "digest"]}
            yield Permit("critical-patches", {**selector, **keys, "bound": bound, "why": _WHY["critical"]})

    def _unit(self, pin: Pin) -> str:
        return pin.doc.file or pin.doc.label

    def _tight(self, critical: list[Pin]) -> list[str]:
        """Globs for the files or resources of these pins."""
        globs = set()
        for pin in critical:
            part = critical_part(pin.doc.file or "")
            globs.add(f"{part}/**" if part and part != pin.doc.file else self._unit(pin))
        named = {glob: part.rpartition("/")[2] for glob in globs if (part := critical_part(glob)) and self.is_written}
        counts = Counter((name, glob.endswith("*")) for glob, name in named.items())
        for glob, name in named.items():
            if counts[name, glob.endswith("*")] > 1:
                globs = globs - {glob} | {f"**/{name}/**" if glob.endswith("*") else f"**/{name}"}
        return sorted(globs)

    def _selector(self, pins: list[Pin], globs: list[str]) -> dict[str, Any]:
        listed = globs[0] if len(globs) == 1 else globs
        if self.is_written:
            return {"file": listed}
        return {"environment": one_or_list(pin.environment for pin in pins), **({"resource": listed} if globs else {})}

    def _row(self, name: str, pins: list[Pin], tight: list[str], level: str) -> Permit:
        wanted = _areas(pins) if self.is_written else []
        tight = [each for each in tight if not wanted or each.startswith("*") or path_globs(wanted).matches(each)]
        selector = self._selector(pins, [*wanted, *(f"!{each}" for each in (*tight, *self.promoted_files))])
        bounds = {
            "chart": {"semver": [level, "digest"]},
            "remote-base": {"extract": RELEASE_IN_ADDRESS, "semver": level},
        }
        keys = {"operation": "change" if name in bounds else "image", "field": one_or_list(self._fields(pins))}
        bound = bounds.get(name) or self._image_bound(pins, level)
        return Permit(f"{name}-releases", {**selector, **keys, "bound": bound, "revert": _REVERT, "why": _WHY[name]})

    def _beside(self, pins: list[Pin], critical: list[Pin], level: str) -> Iterator[Permit]:
        """A database must not hold back the application that shares its file, or its pod."""
        pins = _of(pins, Form.IMAGE, Form.CHART, Form.MARKED)
        mixed = {(pin.doc.file, pin.doc.label) for pin in critical}
        whole = [pin for pin in pins if pin.doc.resource and (pin.doc.file, pin.doc.label) not in mixed]
        whole = [pin for pin in whole if all(label != pin.doc.label for _, label in mixed)]
        units = {self._unit(pin) for pin in pins if pin not in whole}
        taken = {pin.path for pin in critical if self._unit(pin) in units}
        parts = [pin for pin in pins if pin not in whole and pin.path not in taken]
        exact = [pin._replace(field=pin.field if "[--" in pin.field else path_text(pin.path)) for pin in parts]
        for own, names in ((whole, {"resource": one_or_list(pin.doc.label for pin in whole)}), (exact, {})):
            if own:
                selector = self._selector(own, sorted(set(map(self._unit, own)))) | names
                bound = self._image_bound(_of(own, Form.IMAGE), level)
                keys = {"operation": "image", "field": one_or_list(pin.field for pin in own), "bound": bound}
                yield Permit("neighbour-releases", {**selector, **keys, "revert": _REVERT, "why": _WHY["beside"]})

    def _fields(self, pins: list[Pin]) -> list[str]:
        """Those that were updated come first, and then the most common."""
        updated = {each.new.field for each in self.updates}
        counts = Counter(pin.field for pin in pins)
        if sum(field.endswith(".tag") and field.startswith("**.") for field in counts) > _MOST_PREFIXES:
            counts = Counter(re.sub(r"^\*\*\..*\.tag$", "**.tag", pin.field) for pin in pins)
        ordered = sorted(counts, key=lambda field: (field not in updated, -counts[field], field))
        return ordered[:_MOST_FIELDS]

    def _level(self) -> str:
        """`minor` where minor releases under 1.0 keep landing, for several things, with no warning."""
        early = [
            each
            for each in self.updates
            if not each.is_breaking and not each.new.is_critical
            if _is_release(each, "minor") and not _is_release(each, "compatible")
        ]
        return "minor" if len({self._unit(each.new) for each in early}) > 1 else "compatible"

    def _image_bound(self, pins: list[Pin], level: str) -> dict[str, Any]:
        tags = {pin.tag for pin in pins}
        bounds: list[dict[str, Any]] = [{"semver": [level, "digest"]}]
        if any(dated_order(tag, tag) is not None for tag in tags):
            bounds.append({"matches": _DATE, "direction": "up"})
        if any(re.search(_COMMIT, tag) and dated_order(tag, tag) is None for tag in tags) or self._had_commits():
            bounds.append({"extract": _COMMIT})
        if numbered := self._numbered(tags):
            bounds.append({"extract": numbered, "direction": "up"})
        return bounds[0] if len(bounds) == 1 else {"any_of": bounds}

    def _had_commits(self) -> bool:
        return any(
            re.search(_COMMIT, each.new.tag) and dated_order(each.old.tag, each.new.tag) is None
            for each in self.updates
            if each.old.tag != each.new.tag
        )

    def _numbered(self, tags: Iterable[str]) -> str:
        """For `v1245` or `build-312`. A short number is more likely a major version, as in `node:22`."""
        matches = filter(None, map(_NUMBERED.fullmatch, tags))
        prefixes = Counter(match[1] for match in matches if 2 < len(match[2]) < 7)
        if not prefixes:
            return ""
        common = sorted(sorted(prefixes, key=lambda prefix: (-prefixes[prefix], prefix))[:_MOST_PREFIXES])
        start = common[0] if len(common) == 1 else f"(?:{'|'.join(common)})"
        return f"^{start}([0-9]{{{3 if '' in common else 2},}})$"


def _of(pins: list[Pin], *forms: Form) -> list[Pin]:
    return [pin for pin in pins if pin.form in forms]


def _is_release(update: Update, level: str) -> bool:
    return not release_fault(Image("", update.old.tag, ""), Image("", update.new.tag, ""), [level])


def _areas(pins: list[Pin]) -> list[str]:
    """Whole top-level folders, so that the next application is covered too."""
    parts = (pin.doc.file.partition("/") for pin in pins if pin.doc.file)
    areas = sorted({f"{top}/**" if slash else top for top, slash, _ in parts})
    return areas if len(areas) <= _MOST_FOLDERS else ["**", "!.*", "!.*/**"]
