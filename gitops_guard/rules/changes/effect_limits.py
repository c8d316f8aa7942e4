"""Decides how far a permit for a cause reaches. The permit's limits also apply to the effects of that cause."""

from enum import Enum, auto
from typing import NamedTuple

from ...kube.authority import is_parent
from ...kube.controllers import is_kind
from ...model.changes import Change
from ...model.documents import Doc
from ...model.selectors import Selector
from ...policy.rules import ListRule
from .permits import PermitList


class Limit(Enum):
    """Why a permit for a cause does not allow one of its effects."""

    # These are limits of one permit, and another permit may reach further.
    ELSEWHERE = auto()  # the effect is outside the permit's `namespace` or `environment`
    LEFT_OUT = auto()
    ONLY_CREATES = auto()
    OTHER_PERMIT = auto()  # the effect fails another permit's bound, or needs its approvers
    # No permit for a cause gets past these.
    CONTROL_FIELD = auto()
    CREATED_OUT_OF_BOUNDS = auto()
    NEW_AUTHORITY = auto()  # a created parent uses a new project, service account or repository


class Grant(NamedTuple):
    """A permit that is passed down from the change that it covers to the effects of that change."""

    permit: ListRule
    gives_way: bool  # True if another permit's bound or approvers overrule this permit on an effect


def grant_of(permit: ListRule, covered: Doc) -> Grant:
    """Returns the grant of a permit that covers a document.

    A permit for `ConfigMap/*` says nothing about the number of pods, so a permit that limits that number must win.
    """
    decides_a_build = is_parent(covered) or is_kind(covered, "ConfigMap", "Secret")
    return Grant(permit, gives_way=decides_a_build and bool(permit.selector.resource) and not permit.bound)


def limit_of(grant: Grant, effect: Change, permit_list: PermitList) -> Limit | None:
    permit = grant.permit
    within = Selector(namespace=permit.selector.namespace, environment=permit.selector.environment, is_of_permit=True)
    if not all(within.matches(doc, effect.environment) for doc in effect.docs):
        return Limit.ELSEWHERE
    if set(permit.operations) == {"create"} and effect.operation != "create":
        return Limit.ONLY_CREATES
    if leaves_out(permit, effect, permit_list):
        return Limit.LEFT_OUT
    if grant.gives_way and permit_list.restricts(effect):
        return Limit.OTHER_PERMIT
    return None


def leaves_out(permit: ListRule, change: Change, permit_list: PermitList) -> bool:
    """Whether a `!` in the permit's selector names the changed resource, or the manifest that it is written in."""
    if any(map(permit.selector.leaves_out, change.docs)):
        return True
    return left_out_manifest(permit, change, permit_list) is not None


def left_out_manifest(permit: ListRule, change: Change, permit_list: PermitList) -> str | None:
    if not change.doc.is_rendered or not permit.selector.leaves_out_files:
        return None
    return permit_list.base.manifest_of(change.doc, permit.selector.leaves_out_file)
