"""Finds the version updates in past commits, and decides whether updates are routine in this repository."""

import re
from typing import NamedTuple

from ..values.data import ABSENT
from ..values.globs import path_globs
from ..values.versions import Image, parse_range, release_fault
from ..values.words import Word
from .people import is_by_machine
from .pins import Form, Pin, pin_at
from .survey import PastEdit, Survey, recurs
from .tooling import is_tooling

_BREAKING = re.compile(r"^\S+!:|BREAKING|\(major\)")
_BOT_BRANCH = re.compile(r"^Merge .*\b(renovate|dependabot)/")
_BOT_SETTINGS = path_globs(["renovate.json*", ".renovaterc*", ".git*/renovate.json*", ".argocd-source-*.yaml"])
_BOT_OBJECTS = ("ImageUpdateAutomation", "ImageUpdater")
_UPDATER = "argocd-image-updater"


class Update(NamedTuple):
    edit: PastEdit
    old: Pin
    new: Pin

    @property
    def is_by_bot(self) -> bool:
        return is_by_machine(self.edit.commit) or bool(_BOT_BRANCH.match(self.edit.commit.subject))

    @property
    def is_breaking(self) -> bool:
        return bool(_BREAKING.search(self.edit.commit.subject))

    def is_within(self, level: str) -> bool:
        return not release_fault(Image("", self.old.tag, ""), Image("", self.new.tag, ""), [level])


def updates_in(edits: list[PastEdit]) -> list[Update]:
    found = []
    for edit in edits:
        change = edit.change
        if change.operation != "change" or ABSENT in (change.old, change.new) or is_tooling(change.doc.file or ""):
            continue
        old, new = (pin_at(change.doc, change.path, value, change.environment) for value in (change.old, change.new))
        if old and new and _without_release(change.old, old) == _without_release(change.new, new):
            found.append(Update(edit, old, new))
    return found


def _without_release(value: object, pin: Pin) -> str:
    """Returns an image's repository, or "" for other pins. A change to another repository is not an update."""
    return str(value).partition("@")[0].removesuffix(pin.tag) if pin.form is Form.IMAGE and "/" in str(value) else ""


def are_routine(survey: Survey, updates: list[Update], pins: list[Pin]) -> bool:
    """Tells whether updates are routine, which they are if a bot makes them.

    Under Flux or Argo CD they are also routine if people make them repeatedly, or if a chart's version is a range.
    """
    if any(update.is_by_bot for update in updates) or any(map(_BOT_SETTINGS.matches, survey.paths)):
        return True
    docs = (doc for _, doc in survey.mentioning(*map(Word, (*_BOT_OBJECTS, _UPDATER))))
    if any(doc.kind in _BOT_OBJECTS or f"{_UPDATER}.argoproj.io/".encode() in doc.content for doc in docs):
        return True
    has_range = any(pin.form is Form.CHART and parse_range(pin.tag) for pin in pins)
    by_people = [update.edit for update in updates if update.new.form is not Form.UNMARKED]
    return survey.has_controller and (has_range or recurs(by_people))
