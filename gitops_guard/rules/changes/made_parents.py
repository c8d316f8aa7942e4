"""Limits a parent that is created by a value, such as a new element of an ApplicationSet's generator.

The *maker* is the nearest parent above it that the base has too. The new parent must use the projects, service accounts
and repositories that its maker already uses. Otherwise a permit for a list of tenants would also let its author choose
what is deployed, and with whose rights.
"""

import posixpath

from ...kube.authority import Authority, Role, address_of, authorities_of
from ...kube.controllers import is_kind, only_feeds_a_build
from ...kube.resource_sets import is_in_templates, listed_resources
from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.findings import Finding
from ...read.kustomization import NAMES
from ...values.data import ABSENT
from .permits import PermitList

_LISTS_OF_MANIFESTS = ("resources", "bases", "components")


def is_a_value(edit: Change, creation: Change) -> bool:
    """Whether the edit fills in a template or a patch. An edit that writes a manifest, or lists one, does not."""
    if is_in_templates(edit.doc, edit.path):
        return False
    if edit.doc.is_rendered:
        return edit.doc.kind in ("ConfigMap", "Secret") or only_feeds_a_build(edit.doc, edit.path)
    if creation.parents and is_kind(creation.parents[-1], "ApplicationSet"):
        return True  # the folders and files that a generator finds are its elements
    if posixpath.basename(edit.doc.file or "") in NAMES:
        return bool(edit.path) and str(edit.path[0]).casefold() not in _LISTS_OF_MANIFESTS
    return not edit.doc.identity


def new_authorities(creation: Change, diff: EnvironmentDiff, permit_list: PermitList) -> list[Authority]:
    """Returns the created parent's projects, service accounts and repositories that are new to its maker.

    A choice that a permit of its own allows is left out.
    """
    found = []
    for chosen in authorities_of(creation.doc):
        used = _in_use(chosen.role, creation)
        if not _is_among(chosen, used, diff) and not _has_own_permit(chosen, used, creation, permit_list):
            found.append(chosen)
    return found


def _in_use(role: Role, creation: Change) -> list[Authority]:
    of_siblings = [used for sibling in creation.siblings for used in authorities_of(sibling) if used.role is role]
    if not creation.maker:
        return of_siblings
    of_maker = [used for used in authorities_of(creation.maker) if used.role is role]
    if is_kind(creation.maker, "ApplicationSet"):
        return of_siblings + of_maker  # the set's own choices are those in its template
    if is_kind(creation.maker, "ResourceSet"):
        spelled_out = (used for _, entry in listed_resources(creation.maker) for used in authorities_of(entry))
        # A field with a template action in it never equals the field of a created parent.
        of_siblings += [used for used in spelled_out if used.role is role]
    # A maker often has more rights than its children, so its own rights count only for its first child.
    return of_siblings or of_maker


def _is_among(chosen: Authority, used: list[Authority], diff: EnvironmentDiff) -> bool:
    if chosen.name in ({authority.name for authority in used} or {""}):
        return True
    if chosen.role is not Role.REPOSITORY:
        return False
    return address_of(chosen, diff.after) in (address_of(authority, diff.before) for authority in used)


def _has_own_permit(chosen: Authority, used: list[Authority], creation: Change, permit_list: PermitList) -> bool:
    old = used[0].value if used and chosen.value is ABSENT else ABSENT
    setting = Change("change", chosen.doc, chosen.doc, chosen.path, old, chosen.value, environment=creation.environment)
    return not isinstance(permit_list.judge(setting), Finding)
