"""Explains why a permit that allows one part of an edit does not also allow a refused change."""

from dataclasses import replace

from ...kube.authority import Authority
from ...model.changes import Change
from ...model.documents import Place
from ...model.findings import Finding, Note
from ...policy.rules import ListRule
from ...values.data import ABSENT
from ..wording import action, shown
from .cause_and_effect import CauseAndEffect
from .effect_limits import Limit, left_out_manifest, limit_of

_REASONS = {
    Limit.ELSEWHERE: "it lies outside that rule's `namespace` or `environment`",
    Limit.ONLY_CREATES: "that rule allows only creations",
    Limit.OTHER_PERMIT: "that rule has no bound, so it does not overrule the bound or the approvers of another",
    Limit.CONTROL_FIELD: "a value or a patch may not set this field of a parent",
    Limit.CREATED_OUT_OF_BOUNDS: "every created resource must meet the bounds",
}


def with_limits_explained(finding: Finding, levels: CauseAndEffect) -> Finding:
    """Returns the finding with notes on the limits. The JSON report has no notes, so the text also goes in `detail`."""
    refused = finding.change
    assert refused
    notes = [*_on_causes(refused, levels), *_on_effects(refused, levels), *_on_autoscaler(refused, levels)]
    if not notes:
        return finding
    reason = "; ".join(part for note in notes for part in note if isinstance(part, str))
    return replace(finding, notes=(*finding.notes, *notes), detail={**finding.detail, "reason": reason})


def _on_causes(effect: Change, levels: CauseAndEffect) -> list[Note]:
    parts = (part for cause in levels.causes_of(effect) for part in cause.changes)
    granted = [(part, grant) for part in parts for grant in levels.grants(part)]
    if not granted:
        return []
    limit_of_all = levels.limit_on(effect)
    limits = ((part, grant, limit_of(grant, effect, levels.permit_list) or limit_of_all) for part, grant in granted)
    part, grant, limit = next((found for found in limits if found[2]), (*granted[0], None))
    text = f"{grant.permit.id} allows a cause of it, but not this effect"
    if limit:
        text += f": {_reason(limit, grant.permit, effect, levels)}"
    return [(text, Place(part.doc, part.path))]


def _reason(limit: Limit, permit: ListRule, effect: Change, levels: CauseAndEffect) -> str:
    if limit is Limit.LEFT_OUT:
        manifest = left_out_manifest(permit, effect, levels.permit_list)
        left_out = f"{manifest}, where {effect.doc.label} is written" if manifest else effect.doc.label
        return f"that rule leaves out {left_out}"
    if limit is Limit.NEW_AUTHORITY:
        choices = " and ".join(map(_choice, levels.new_authorities(effect)))
        maker = effect.maker.label if effect.maker else "this environment"
        return f"it has {choices}, unlike the parents that {maker} already makes"
    return _REASONS[limit]


def _choice(chosen: Authority) -> str:
    if chosen.value is ABSENT:
        return f"no {chosen.role}"
    return f"the {chosen.role} {shown(Place(chosen.doc, chosen.path), chosen.value)}"


def _on_effects(cause: Change, levels: CauseAndEffect) -> list[Note]:
    """Returns a note for a feed whose effects are all allowed, but only by permits that exclude the feed itself."""
    if permit := levels.permit_by_effects(cause):
        return [(f"its effects are allowed, as by {permit.id}, but only by rules that leave out {cause.doc.label}",)]
    return []


def _on_autoscaler(removal: Change, levels: CauseAndEffect) -> list[Note]:
    creation = next(iter(levels.new_autoscalers.taking_over(removal)), None)
    if not creation:
        return []
    if permit := levels.permit_for(creation):
        return [(f"{permit.id} allows {action(creation)}, but leaves out {removal.doc.label}",)]
    return [(f"the field may go once {action(creation)} is allowed",)]
