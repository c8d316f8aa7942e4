"""Builds a permit's selector from past changes: one resource by name, or a whole folder."""

import posixpath
from collections import defaultdict
from typing import Any

from ..model.changes import Change
from .stages import stage_in
from .survey import Survey
from .writing import one_or_list

_MOST_FOLDERS = 6


def subject_of(change: Change) -> tuple[str, str, str]:
    return change.doc.label, change.doc.namespace, change.doc.file or ""


def by_name(changes: list[Change], survey: Survey) -> dict[str, Any]:
    """Returns a selector for the one resource or file that was changed.

    The file or namespace is added only if the name is not enough.
    """
    change = changes[0]
    doc = change.doc
    if not doc.resource or change.is_chart_code:
        return {"file": doc.file}
    selector = {"resource": doc.resource, **_environments(changes)}
    # A controller may deploy the resource under another name, so with a controller the selector names the file too.
    if survey.has_controller or len(survey.states[change.environment].named(doc.kind, doc.name)) > 1:
        selector |= {"file": doc.file} if doc.file else {"namespace": doc.namespace}
    return selector


def area_of(change: Change) -> str:
    """Returns the top-level folder of the changed file."""
    area, slash, _ = (change.doc.file or "").partition("/")
    return area if slash else ""


def stage_of(change: Change) -> str:
    return stage_in(change.doc.file) if change.doc.file else change.environment or ""


def by_folder(changes: list[Change], with_kinds: bool) -> dict[str, Any]:
    """Returns a selector for the narrowest folders that hold the changes, or for their environments if rendered."""
    kinds = {"resource": one_or_list(f"{change.doc.kind}/*" for change in changes)}
    can_name_kinds = all(change.doc.identity for change in changes)
    selector = kinds if with_kinds and can_name_kinds else {}
    if environments := _environments(changes):
        return selector | environments
    areas = defaultdict(list)
    for file in {change.doc.file or "" for change in changes}:
        areas[file.partition("/")[0]].append(file)
    if len(areas) > _MOST_FOLDERS and can_name_kinds and not any(map(stage_of, changes)):
        return kinds
    return selector | {"file": one_or_list(map(_glob, areas.values()))}


def _environments(changes: list[Change]) -> dict[str, Any]:
    names = [change.environment for change in changes if change.environment and not change.doc.file]
    return {"environment": one_or_list(names)} if names else {}


def _glob(files: list[str]) -> str:
    folder = posixpath.commonpath([posixpath.dirname(file) for file in files])
    if not folder:
        return files[0]
    stage, *others = set(map(stage_in, files))
    if others or not stage or stage in folder.split("/"):
        return f"{folder}/**"
    return f"{folder}/**/{stage}" if files[0].endswith(f"/{stage}") else f"{folder}/**/{stage}/**"
