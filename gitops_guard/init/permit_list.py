"""All of a draft's permits: those that the tree suggests, then what else the history shows, and what they leave out."""

import json
from dataclasses import dataclass, field

from ..policy.load import load_policy
from ..policy.rules import ListRule
from ..read.kustomization import as_list
from ..rules.changes.coverage import bound_fault, permit_covers
from ..rules.changes.forbids import stopped
from ..rules.invariants.kinds import KINDS
from ..values.globs import path_globs
from .forbids import forbid_rows
from .open_folder import open_permit
from .permits import Permit, as_rows, permits
from .pins import pins_in_tree
from .promotions import promotions
from .releases import release_rows
from .survey import PastEdit, Survey
from .updates import are_routine, updates_in
from .writing import Row


@dataclass(slots=True)
class PermitDraft:
    survey: Survey
    forbids: list[Row]
    rows: list[Permit]  # those that matter most come first
    offered: list[Permit]  # the rules for releases, where nothing shows those to be routine
    has_release_rows: bool
    dropped: list[Permit] = field(default_factory=list)  # for lack of room
    refused: list[PastEdit] = field(default_factory=list)

    @property
    def covered(self) -> int:
        """The commits whose every change it permits."""
        failing = {edit.commit.id for edit in self.refused}
        return sum(past.is_readable and past.commit.id not in failing for past in self.survey.history)

    def drop(self, permit: Permit) -> None:
        self.rows.remove(permit)
        self.dropped.insert(0, permit)

    def judge_history(self) -> None:
        """The rules are read back as `check` reads them, so that what is said of the past is what they really do."""
        ids = [row["id"] for row in self.forbids]
        keys = {"version": 1, "permit": as_rows(self.rows, ids), "forbid": self.forbids}
        keys |= {"environments": self.survey.environments, "repository": self.survey.deployments.repository}
        text = json.dumps({key: value for key, value in keys.items() if value})
        policy, edits = load_policy(self.survey.policy_file, text.encode(), KINDS), self.survey.edits()
        allowed: set[PastEdit] = set()
        for permit, rule in zip(self.rows, policy.permits, strict=True):
            # What an earlier stage had at the time of a commit is known only to the code that found the promotion.
            is_promotion = rule.bound and rule.bound.promoted_from
            own = permit.edits if is_promotion else [edit for edit in edits if _allows(rule, edit)]
            allowed.update(own)
            permit.edits = permit.edits if permit.is_learnt else own
        changes = [edit.change for edit in edits if edit in allowed]
        # No forbid of a draft names an environment.
        forbidden = {change for rule in policy.forbids for change in stopped(rule, changes, None)}
        self.refused = [edit for edit in edits if edit not in allowed or edit.change in forbidden]


def _allows(permit: ListRule, edit: PastEdit) -> bool:
    return permit_covers(permit, edit.change) and not bound_fault(permit, edit.change)


def permit_draft(survey: Survey) -> PermitDraft:
    updates = updates_in(survey.edits())
    pins = pins_in_tree(survey, {(update.new.doc.kind, update.new.path) for update in updates if update.is_by_bot})
    is_routine = are_routine(survey, updates, pins)
    promoted = promotions(survey, pins, updates)
    opened = [open_permit(survey, pins)] if survey.open else []
    is_open = path_globs(glob for permit in opened for glob in as_list(permit.keys["file"])).matches
    releases = release_rows(survey, [pin for pin in pins if not is_open(pin.doc.file or "")], updates, promoted)
    rows, offered = ([*opened, *promoted.rows, *releases], []) if is_routine else ([*opened, *promoted.rows], releases)
    found = PermitDraft(survey, forbid_rows(survey), rows, offered, has_release_rows=is_routine and bool(releases))
    found.judge_history()
    # No rule is learnt that would be a way around a tighter one.
    held_back = {update.edit for update in updates if promoted.takes(update.new) or (is_routine and update.is_breaking)}
    held_back |= {update.edit for update in updates if update.new.is_critical and not update.is_within("patch")}
    held_back |= {edit for edit in found.refused if is_open(edit.change.doc.file or "")}
    learnt = permits(survey, [edit for edit in found.refused if edit not in held_back], found.has_release_rows)
    for permit in learnt:
        if permit.keys["operation"] == "image" and promoted.files and "*" in str(files := permit.keys.get("file", "")):
            permit.keys["file"] = [*as_list(files), *(f"!{glob}" for glob in promoted.files)]
    found.rows += learnt
    found.judge_history()
    # Two rollbacks recur too, and no bound takes them.
    found.rows = [row for row in found.rows if not row.is_learnt or not set(row.edits) <= set(found.refused)]
    return found
