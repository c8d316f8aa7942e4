"""A permit's limits hold for the effects of what it allows. This file says where one permit stops."""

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
    ELSEWHERE = auto()  # outside its `namespace` or `environment`
    LEFT_OUT = auto()
    ONLY_CREATES = auto()
    OTHER_PERMIT = auto()  # another permit's bound or approvers speak of the effect
    # No permit for a cause gets past these.
    CONTROL_FIELD = auto()
    CREATED_OUT_OF_BOUNDS = auto()
    NEW_AUTHORITY = auto()  # a created parent has a project, a service account or a repository that is new


class Grant(NamedTuple):
    """A permit on its way down, from the change that it covers to the effects of that change."""

    permit: ListRule
    gives_way: bool  # to another permit's bound or approvers


def grant_of(permit: ListRule, covered: Doc) -> Grant:
    """A permit for `ConfigMap/*` says nothing about how many pods there may be, so a permit that does must win."""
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
