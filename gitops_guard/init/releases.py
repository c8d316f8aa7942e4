"""Drafts permits for releases, for every form of version in the tree. The history only adjusts their bounds."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..values.fields import Field, path_text
from ..values.globs import path_globs
from .critical import critical_part, critical_words
from .permits import Permit
from .pins import Form, Pin
from .promotions import Promotions
from .release_bounds import release_bound
from .survey import Survey
from .updates import Update
from .version_signs import RELEASE_IN_ADDRESS
from .wide_globs import covering, globs_of_file, globs_of_resource
from .writing import alone_or_listed, first_that_fit, is_nameable, one_or_list

_NEIGHBOURS = "neighbour-releases"
_REVERT = "24h"
_PATCH = {"semver": ["patch", "digest"]}
_LINES_OF_FIELDS = 2
_LINES_OF_FILES = 4
_MOST_PREFIXES = 3
_FORMS = {
    "image": (Form.IMAGE,),
    "chart": (Form.CHART, Form.MARKED),
    "app": (Form.APPLICATION,),
    "remote-base": (Form.ADDRESS,),
}
_VERSION_LABELS = ("app.kubernetes.io/version", "helm.sh/chart")
_TAGS = (Form.IMAGE, Form.CHART, Form.MARKED, Form.APPLICATION)
_WHY = {
    "image": "A compatible release of the same image is routine, and so is going back.",
    "chart": "A compatible release of the same chart or component is routine, and so is going back.",
    "app": "A compatible release of a chart's application is routine, and so is going back.",
    "remote-base": "A compatible release from the same address is routine.",
    "critical": "These store data or run the cluster, so anything above a patch release needs a person.",
    "beside": "These are ordinary applications, kept next to something that stores data or runs the cluster.",
    "rendered": "A new `appVersion` of a chart shows in its images, and each effect of a chart needs a permit.",
}


def release_permits(survey: Survey, pins: list[Pin], updates: list[Update], promotions: Promotions) -> list[Permit]:
    level, permits = _level(updates), list[Permit]()
    for is_written in (True, False):
        own = [pin for pin in pins if bool(pin.doc.file) == is_written and not promotions.takes(pin)]
        permits += _ReleasePermits(own, updates, promotions.files if is_written else [], is_written, level).all()
    is_rendered = survey.deployments.is_chart_code
    released = [new for _, _, new in updates if new.form is Form.APPLICATION and is_rendered(new.doc.file or "")]
    # These permits select no file, so they would be a way around a promotion permit.
    if released and not promotions.permits:
        permits += _effects_of_app_versions(survey, pins, level)
    # A full page drops its last permits first. This one is missed least: its images may take patch releases anyway.
    return sorted(permits, key=lambda permit: permit.name == _NEIGHBOURS)


def _level(updates: list[Update]) -> str:
    """Returns the `semver` level for routine releases.

    The level is `minor` if several components have taken minor releases below 1.0 that no commit called breaking.
    Otherwise it is `compatible`.
    """
    plain = (update for update in updates if not update.is_breaking and not update.new.is_critical)
    early = {_unit(update.new) for update in plain if update.is_within("minor") and not update.is_within("compatible")}
    return "minor" if len(early) > 1 else "compatible"


def _effects_of_app_versions(survey: Survey, pins: list[Pin], level: str) -> Iterator[Permit]:
    """Yields permits for the images and labels that a new `appVersion` renders.

    A rendered image has no file, so the bound excludes critical images by their names.
    """
    words = Counter(word.lower() for pin in pins for word in critical_words(pin.critical_name))
    names = "|".join(first_that_fit((word for word, _ in words.most_common()), lines=1))
    bound: dict[str, Any] = {"semver": [level, "digest"]}
    if names:
        bound = {"any_of": [_PATCH, {"semver": level, "not": {"matches": f".*({names}).*"}}]}
    keys = {"resource": "*/*", "operation": "image", "field": "**.image", "bound": bound}
    yield Permit("rendered-releases", keys | {"why": _WHY["rendered"]})
    found = survey.deployments
    labels = {label for state in found.rendered.values() for doc in state.candidates(None, ()) for label in doc.labels}
    if used := [label for label in _VERSION_LABELS if label in labels or found.is_partly_rendered]:
        keys = {
            "resource": "*/*",
            "operation": "change",
            "field": one_or_list(f'**.labels["{label}"]' for label in used),
        }
        yield Permit("version-labels", keys | {"why": "These labels only repeat a chart's versions."})


@dataclass(slots=True)
class _ReleasePermits:
    """Drafts the release permits for pins in files, or for rendered pins.

    Pins in files are selected by `file`. Rendered pins are selected by `resource` and `environment`.
    """

    pins: list[Pin]
    updates: list[Update]
    promoted_files: list[str]
    is_written: bool
    level: str

    def all(self) -> Iterator[Permit]:
        critical = [pin for pin in self.pins if pin.is_critical]
        held_back: list[Pin] = []
        for name, forms in _FORMS.items():
            routine = [pin for pin in _of(self.pins, *forms) if not pin.is_critical]
            left_out = self._left_out(routine, critical)
            is_left_out = path_globs(left_out).matches
            held_back += [pin for pin in routine if is_left_out(_unit(pin))]
            if free := [pin for pin in routine if not is_left_out(_unit(pin))]:
                yield self._routine(name, free, left_out)
        if own := _of([*critical, *held_back], *_TAGS):
            yield self._patches(own)
        yield from self._neighbours(_of(held_back, *_TAGS), critical)

    def _left_out(self, routine: list[Pin], critical: list[Pin]) -> list[str]:
        """Returns the globs that a routine permit must exclude.

        They cover every critical folder, even one that has no such field yet, and every file in which the permit's
        fields would match a critical pin.
        """
        fields, areas = [Field(text) for text in self._fields(routine)], path_globs(_areas(routine))
        reached = [
            pin
            for pin in critical
            if _critical_unit(pin).endswith("/**") or any(field.covers(pin.path) for field in fields)
            if not self.is_written or areas.matches(_unit(pin)) or pin.form is Form.APPLICATION
        ]
        return self._covering(reached, routine, _LINES_OF_FILES)

    def _covering(self, pins: list[Pin], others: list[Pin], lines: int) -> list[str]:
        units = set(map(_critical_unit, pins))
        spared = {_unit(pin) for pin in others if _critical_unit(pin) not in units}
        return covering(units, spared, lines, globs_of_file if self.is_written else globs_of_resource)

    def _selector(self, pins: list[Pin], wanted: list[str], left_out: list[str]) -> dict[str, Any]:
        globs = alone_or_listed([*wanted, *(f"!{glob}" for glob in (*left_out, *self.promoted_files))])
        if self.is_written:
            return {"file": globs}
        return {"environment": one_or_list(pin.environment for pin in pins), **({"resource": globs} if globs else {})}

    def _routine(self, name: str, pins: list[Pin], left_out: list[str]) -> Permit:
        bounds = {
            "image": self._image_bound(pins),
            "chart": {"semver": [self.level, "digest"]},
            "app": {"semver": self.level},
            "remote-base": {"extract": RELEASE_IN_ADDRESS, "semver": self.level},
        }
        keys = {"operation": "image" if name == "image" else "change", "field": one_or_list(self._fields(pins))}
        keys |= {"bound": bounds[name], "revert": _REVERT, "why": _WHY[name]}
        wanted = ["**/Chart.yaml"] if name == "app" else _areas(pins)
        return Permit(f"{name}-releases", self._selector(pins, wanted, left_out) | keys)

    def _patches(self, pins: list[Pin]) -> Permit:
        """Returns the permit for patch releases of critical components.

        It may select more than it needs to, because the other permits allow patch releases too. It has no `revert`,
        because the newer release may already have migrated the data.
        """
        others = [pin for pin in self.pins if not pin.is_critical]
        selector = self._selector(pins, self._covering(pins, others, lines=2), [])
        # The globs here are wide, so the `version` field of a Chart.yaml would match that key in any file.
        fields = self._fields([pin for pin in pins if (pin.form, pin.field) != (Form.APPLICATION, "version")] or pins)
        keys = {"operation": "image", "field": one_or_list(fields), "bound": _PATCH}
        return Permit("critical-patches", selector | keys | {"why": _WHY["critical"]})

    def _neighbours(self, pins: list[Pin], critical: list[Pin]) -> Iterator[Permit]:
        """Yields a permit for applications that share a file or a pod with a database, so that it does not hold them
        back.
        """
        shared = set(map(_unit, pins))
        taken = {pin.path for pin in critical if _unit(pin) in shared}
        updated = {_unit(update.new) for update in self.updates}
        free = [pin for pin in pins if pin.path not in taken and is_nameable(_unit(pin))]
        free.sort(key=lambda pin: _unit(pin) not in updated)
        units = first_that_fit(dict.fromkeys(map(_unit, free)), _LINES_OF_FILES)
        own = [pin for pin in free if _unit(pin) in units]
        exact = (_field_apart_from(taken, pin) for pin in own)
        if fields := first_that_fit(dict.fromkeys(filter(None, exact)), _LINES_OF_FILES):
            keys = {"operation": "image", "field": one_or_list(fields), "bound": self._image_bound(own)}
            keys |= {"revert": _REVERT, "why": _WHY["beside"]}
            yield Permit(_NEIGHBOURS, self._selector(own, sorted(units), []) | keys)

    def _fields(self, pins: list[Pin]) -> list[str]:
        """Returns the fields of the pins that fit.

        Fields that were updated in the past come first, then the most common.
        """
        updated = {update.new.field for update in self.updates}
        counts = Counter(pin.field for pin in pins)
        if sum(field.endswith(".tag") and field.startswith("**.") for field in counts) > _MOST_PREFIXES:
            counts = Counter(re.sub(r"^\*\*\..*\.tag$", "**.tag", pin.field) for pin in pins)
        ordered = sorted(counts, key=lambda field: (field not in updated, -counts[field], field))
        return first_that_fit(ordered, _LINES_OF_FIELDS)

    def _image_bound(self, pins: list[Pin]) -> dict[str, Any]:
        units = set(map(_unit, pins))
        past = [update.new for update in self.updates if _unit(update.new) in units]
        return release_bound([self.level, "digest"], {pin.tag for pin in _of([*pins, *past], Form.IMAGE)})


def _of(pins: list[Pin], *forms: Form) -> list[Pin]:
    return [pin for pin in pins if pin.form in forms]


def _unit(pin: Pin) -> str:
    return pin.doc.file or pin.doc.label


def _critical_unit(pin: Pin) -> str:
    """Returns the pin's whole folder if that has a critical name, or else the pin's file or resource."""
    part = critical_part(pin.doc.file or "")
    return f"{part}/**" if part and part != pin.doc.file else _unit(pin)


def _field_apart_from(taken: set[Any], pin: Pin) -> str:
    """Returns the shortest field that matches the pin and none of the `taken` paths, or "" if there is none."""
    ends = [f"**.{path_text(pin.path[-steps:])}".replace(".[", "[") for steps in (3, 4) if len(pin.path) > steps]
    ways = [pin.field] if "[--" in pin.field else [pin.field, *ends, path_text(pin.path)]
    usable = (way for way in ways if is_nameable(way.replace("*", "")) and not any(map(Field(way).covers, taken)))
    return next(usable, "")


def _areas(pins: list[Pin]) -> list[str]:
    """Returns globs for whole top-level folders, so that an application that is added later is covered too."""
    parts = (pin.doc.file.partition("/") for pin in pins if pin.doc.file)
    areas = sorted({f"{top}/**" if slash else top for top, slash, _ in parts if is_nameable(top)})
    return areas if areas == first_that_fit(areas, lines=1) else ["**", "!.*", "!.*/**"]
