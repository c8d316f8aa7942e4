"""Assembles a draft's permits from the tree and the history, and finds the past edits that they still refuse."""

import json
from dataclasses import dataclass, field

from ..policy.load import load_policy
from ..policy.rules import ListRule
from ..read.kustomization import as_list
from ..rules.changes.coverage import bound_fault, permit_covers
from ..rules.changes.forbids import stopped
from ..rules.invariants.kinds import KINDS
from ..values.globs import path_globs
from .forbids import drafted_forbids
from .open_folder import open_permit
from .permits import Permit, learnt_permits, with_ids
from .pins import pins_in_tree
from .promotions import promotions
from .releases import release_permits
from .survey import PastEdit, Survey
from .updates import are_routine, updates_in
from .writing import RuleKeys


@dataclass(slots=True)
class PermitDraft:
    survey: Survey
    forbids: list[RuleKeys]
    permits: list[Permit]  # the most important come first
    offered: list[Permit]  # permits for releases, shown commented out if releases do not seem to be routine
    has_release_permits: bool
    dropped: list[Permit] = field(default_factory=list)  # for lack of room
    refused: list[PastEdit] = field(default_factory=list)

    @property
    def covered(self) -> int:
        """The number of commits that the draft permits in full."""
        failing = {edit.commit.id for edit in self.refused}
        return sum(past.is_readable and past.commit.id not in failing for past in self.survey.history)

    def drop(self, permit: Permit) -> None:
        self.permits.remove(permit)
        self.dropped.insert(0, permit)

    def judge_history(self) -> None:
        """Works out which past edits the draft allows and refuses.

        The rules are loaded as `check` loads them, so that the draft's comments describe what its rules really do.
        """
        ids = [forbid["id"] for forbid in self.forbids]
        keys = {"version": 1, "permit": with_ids(self.permits, ids), "forbid": self.forbids}
        keys |= {"environments": self.survey.environments, "repository": self.survey.deployments.repository}
        text = json.dumps({key: value for key, value in keys.items() if value})
        policy, edits = load_policy(self.survey.policy_file, text.encode(), KINDS), self.survey.edits()
        allowed: set[PastEdit] = set()
        for permit, rule in zip(self.permits, policy.permits, strict=True):
            # Judging a promotion needs the earlier stage as it was at that commit. `promotions` has already looked that
            # up.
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
    releases = release_permits(survey, [pin for pin in pins if not is_open(pin.doc.file or "")], updates, promoted)
    permits, offered = (
        ([*opened, *promoted.permits, *releases], []) if is_routine else ([*opened, *promoted.permits], releases)
    )
    listed = PermitDraft(
        survey, drafted_forbids(survey), permits, offered, has_release_permits=is_routine and bool(releases)
    )
    listed.judge_history()
    # These edits must not produce a permit, because that permit would be a way around a stricter one.
    held_back = {update.edit for update in updates if promoted.takes(update.new) or (is_routine and update.is_breaking)}
    held_back |= {update.edit for update in updates if update.new.is_critical and not update.is_within("patch")}
    held_back |= {edit for edit in listed.refused if is_open(edit.change.doc.file or "")}
    learnt = learnt_permits(
        survey, [edit for edit in listed.refused if edit not in held_back], listed.has_release_permits
    )
    for permit in learnt:
        if permit.keys["operation"] == "image" and promoted.files and "*" in str(files := permit.keys.get("file", "")):
            permit.keys["file"] = [*as_list(files), *(f"!{glob}" for glob in promoted.files)]
    listed.permits += learnt
    listed.judge_history()
    # Two rollbacks also look like a pattern, but no bound allows them. Drop a permit that allows none of its edits.
    listed.permits = [
        permit for permit in listed.permits if not permit.is_learnt or not set(permit.edits) <= set(listed.refused)
    ]
    return listed
