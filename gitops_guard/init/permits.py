"""Turns edits that recur in the history into `permit` rules."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..read.kustomization import as_list
from ..report.phrases import shortened
from ..values.data import fingerprint
from ..values.fields import path_text
from ..values.plurals import count
from .bounds import Fit, fit, step_for_a_folder
from .change_patterns import ChangePattern, PatternKind, pattern_of
from .selectors import area_of, by_folder, by_name, stage_of, subject_of
from .survey import PastEdit, Survey, commits_of, recurs
from .writing import DOTS, RuleKeys, comment, one_or_list, short_ids, slug

# A pattern must occur in this many resources before its permit covers their whole folder.
_SPREAD = {
    PatternKind.IMAGE: 2,
    PatternKind.VERSION: 2,
    PatternKind.RESTART: 2,
    PatternKind.AMOUNT: 3,
}
_CONTAINER_IMAGES = ("**.containers[*].image", "**.initContainers[*].image")
_FIELDS_IN_FULL = 2
_MOST_PLACES_APART = 3

Patterns = dict[PastEdit, ChangePattern]


@dataclass(eq=False, slots=True)
class Permit:
    name: str
    keys: dict[str, Any]
    edits: list[PastEdit] = field(default_factory=list)  # the past edits that show this change to be routine
    is_learnt: bool = False  # True if only the history suggests it, and not the tree


def learnt_permits(survey: Survey, edits: list[PastEdit], has_release_permits: bool) -> list[Permit]:
    """Returns permits for the edits that recur. The permit with the most commits comes first."""
    patterns = {edit: pattern for edit in edits if (pattern := pattern_of(edit, survey.secret_files))}
    permits: list[Permit] = []
    for family in _grouped(patterns, lambda edit: _family(edit, patterns[edit])):
        # A release that the general permits refuse is an exception. It gets a narrow permit, and does not widen them.
        is_exception = has_release_permits and patterns[family[0]].kind in (PatternKind.IMAGE, PatternKind.VERSION)
        across = [] if is_exception else _across_folder(family, patterns, survey)
        permits += across or _one_by_one(family, patterns, survey)
    for key in ("environment", "env", "field"):
        permits = _joined(permits, key)
    return sorted(permits, key=lambda permit: -len(commits_of(permit.edits)))


def with_ids(permits: list[Permit], taken: Iterable[str] = ()) -> list[RuleKeys]:
    """Returns the permits as the policy writes them, each with a unique id that is not in `taken`."""
    rules, ids = [], set(taken)
    for permit in permits:
        names = (permit.name if number == 1 else f"{permit.name}-{number}" for number in range(1, len(ids) + 2))
        ids.add(name := next(candidate for candidate in names if candidate not in ids))
        rules.append({"id": name, **permit.keys})
    return rules


def evidence_for(permit: Permit) -> list[str]:
    """Returns the comment above the permit, which names the commits that support it."""
    commits = sorted(commits_of(permit.edits), key=lambda commit: commit.time, reverse=True)
    if not commits:
        return []
    example = f', such as "{shortened(commits[0].subject, 52, DOTS)}"' if commits[0].subject else ""
    return [comment(f"{count(len(commits), 'commit')} ({short_ids(commits)}){example}", before="  ")]


def _grouped(edits: Iterable[PastEdit], key: Callable[[PastEdit], Hashable]) -> list[list[PastEdit]]:
    groups = defaultdict(list)
    for edit in edits:
        groups[key(edit)].append(edit)
    return list(groups.values())


def _family(edit: PastEdit, pattern: ChangePattern) -> Hashable:
    change = edit.change
    # The values that staging has used say nothing about production, so stages are grouped separately.
    stage = pattern.kind in (PatternKind.AMOUNT, PatternKind.CHOICE) and stage_of(change)
    return pattern.kind, pattern.name, pattern.field is None, pattern.variable, change.environment is None, stage


def _across_folder(family: list[PastEdit], patterns: Patterns, survey: Survey) -> list[Permit]:
    pattern = patterns[family[0]]
    if pattern.field is None or pattern.kind not in _SPREAD:
        return []
    places = _grouped(family, lambda edit: (area_of(edit.change), stage_of(edit.change)))
    # Many changes in staging must not justify a permit in production, so each place needs its own evidence. If there
    # are many places, they are probably applications and not stages.
    if len(places) <= _MOST_PLACES_APART:
        family = [edit for place in places if recurs(place) for edit in place]
    groups = _grouped(family, lambda edit: (patterns[edit].field, area_of(edit.change)))
    alive = [edit for group in groups if any(survey.still_has(one.change) for one in group) for edit in group]
    found = fit(pattern, alive)
    if not found or len({subject_of(edit.change) for edit in found.edits}) < _SPREAD[pattern.kind]:
        return []
    changes = [edit.change for edit in found.edits]
    selector = by_folder(changes, with_kinds=pattern.operation != "image")
    name = pattern.name
    if pattern.kind is PatternKind.AMOUNT:
        name += " " + posixpath.splitext(stage_of(changes[0]))[0]
        found.bound.update(step_for_a_folder(found, survey))
    return [_permit(name, selector, _fields(found, patterns), pattern, found)]


def _one_by_one(family: list[PastEdit], patterns: Patterns, survey: Survey) -> Iterator[Permit]:
    pattern = patterns[family[0]]

    def setting(edit: PastEdit) -> Hashable:
        is_own = pattern.field is None and not pattern.variable
        return subject_of(edit.change), edit.change.environment, edit.change.path if is_own else None

    for group in _grouped(family, setting):
        found = fit(pattern, group)
        changes = [edit.change for edit in found.edits if survey.still_has(edit.change)] if found else []
        if not found or not changes:
            continue
        paths = sorted({path_text(change.path) for change in changes})
        if pattern.variable:
            target = {"env": pattern.variable}
        elif any(patterns[edit].field == "" for edit in group) or len(paths) > _FIELDS_IN_FULL:
            target = _fields(found, patterns)
        else:
            target = {"field": one_or_list(paths)}
        doc = changes[0].doc
        subject = doc.name or _name_of_file(doc.file or "")
        name = f"scale {subject}" if pattern.operation == "scale" else f"{subject} {pattern.name}"
        yield _permit(name, by_name(changes, survey), target, pattern, found)


def _name_of_file(file: str) -> str:
    """Returns a name for the file. Every chart has a `values.yaml`, so such a file is named after its folder."""
    folder, name = posixpath.split(posixpath.splitext(file)[0])
    return posixpath.basename(folder) if folder and name in ("values", "Chart", "kustomization") else name


def _fields(found: Fit, patterns: Patterns) -> dict[str, Any]:
    """Returns the permit's `field` key. A pattern with the field "" needs none, because its operation implies it."""
    fields = {patterns[edit].field or "" for edit in found.edits}
    if fields == {""}:
        return {}
    if "" in fields and "**.image" not in fields:
        fields.update(_CONTAINER_IMAGES)
    return {"field": one_or_list(fields - {""})}


def _permit(name: str, selector: dict[str, Any], target: dict[str, Any], pattern: ChangePattern, found: Fit) -> Permit:
    bound = {"bound": found.bound} if found.bound else {}
    keys = {**selector, "operation": pattern.operation, **target, **bound, "why": found.why}
    return Permit(slug(name) or "routine", keys, found.edits, is_learnt=True)


def _joined(permits: list[Permit], key: str) -> list[Permit]:
    """Merges permits that differ only in `key`. The merged permit allows exactly what they allowed."""
    joined: dict[str, Permit] = {}
    for permit in permits:
        first = joined.setdefault(fingerprint({**permit.keys, key: key in permit.keys}), permit)
        if first is not permit:
            first.edits = first.edits + permit.edits
            first.name = posixpath.commonprefix([f"{first.name}-", f"{permit.name}-"]).rpartition("-")[0] or first.name
            if key in first.keys:
                first.keys[key] = one_or_list([*as_list(first.keys[key]), *as_list(permit.keys[key])])
    return list(joined.values())
