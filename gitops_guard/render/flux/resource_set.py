"""Plans the build of a ResourceSet: the resources that its templates produce for its inputs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...kube.marks import OPERATOR
from ...kube.resource_sets import steps_of
from ...model.documents import Doc, Identity, identity_of
from ...read.faults import ReadError
from ...read.files import read_manifests
from ...values.data import as_unknown, list_at, map_at
from ...values.unknown import placeholders_of
from ..controller import View
from ..generated import Generated, generated
from ..inputs import BuildInputs, Stop
from ..output import hashed_names, renamed
from ..plans import Blind, Plan
from ..processes import Failed, cannot_read
from ..specs import NAME_VARIABLES, text_at, texts_by_keys
from .copied_data import with_copied_data, with_unknown_data
from .go_yaml import as_go_writes
from .set_inputs import inputs_of, require_known
from .set_templates import ACTION, Inputs, rendered
from .stops import namespace_stops
from .substitution import AppliedByFlux, as_applied


@dataclass(frozen=True, kw_only=True)
class AppliedByOperator(AppliedByFlux):
    hashed: tuple[tuple[str, str], ...] = ()  # the generated names in the templates, without and with their hashes

    def docs(self, docs: list[Doc]) -> list[Doc]:
        return super().docs([self._as_deployed(with_unknown_data(doc)) for doc in docs])

    def stops(self, texts: list[bytes], docs: list[Doc], inputs: BuildInputs) -> list[Stop]:
        return list(namespace_stops(docs, "set its `metadata.namespace`"))

    def _as_deployed(self, doc: Doc) -> Doc:
        """A HelmRelease finds a generated ConfigMap by the name that kustomize has written into the ResourceSet."""
        spec = map_at(doc.body, "spec")
        with_hashes = renamed(spec, dict(self.hashed)) if self.hashed else spec
        return doc if with_hashes == spec else replace(doc, deployed=doc.body | {"spec": with_hashes})


def resource_set_plans(doc: Doc, view: View) -> list[Plan]:
    """Returns the plans for a ResourceSet. Raises Pending.

    If a provider's inputs cannot be seen, the first plan is a blind spot, and a second plan holds the resources for the
    other inputs.
    """
    whole = Plan(None, view.layout, as_applied(doc))
    known_part = Plan(None, view.layout, whole.finish, part="known inputs")

    def build(plan: Plan) -> Generated:
        _check_steps(map_at(doc.body, "spec"))
        input_sets, blind_spot = inputs_of(doc, view)
        if blind_spot:
            if input_sets:
                known_part.made_by(partial(_expanded, doc, input_sets, view))
            raise Blind(*blind_spot)
        return _expanded(doc, input_sets, view, plan)

    return [whole.made_by(build), *([known_part] if known_part.build else [])]


def _check_steps(spec: dict[str, Any]) -> None:
    if spec.get("steps") and _has_templates(spec):
        raise Failed("it has both `steps` and resources outside them", "move those resources into a step")
    for step in list_at(spec, "steps"):
        if not _has_templates(map_at(step)):
            raise Failed(f"its step {text_at(step, 'name')} has no resources", "add some, or remove the step")


def _has_templates(step: dict[str, Any]) -> bool:
    return bool(step.get("resources") or step.get("resourcesTemplate"))


def _expanded(doc: Doc, input_sets: list[Inputs], view: View, plan: Plan) -> Generated:
    """Raises Blind, Pending and Failed."""
    applied = as_applied(doc, sources=view.reads)
    bodies: dict[Identity, Any] = {}
    # With no inputs the templates run once, unless the inputs were meant to come from providers.
    for step in steps_of(doc).values() if input_sets or not list_at(doc.body, "spec", "inputsFrom") else ():
        of_step = _resources_of(step, input_sets, applied.inherited, view)
        if twice := next((identity for identity in of_step if identity in bodies), None):
            raise Failed(f"two of its steps produce {twice.kind}/{twice.name}", "keep it in one step")
        bodies |= of_step
    filled = [with_copied_data(body, doc, view, plan) for body in bodies.values()]
    applied = as_applied(doc, sources=view.reads)
    unknown_inputs = (unknown for _, value in texts_by_keys(input_sets) if (unknown := as_unknown(value)) is not None)
    inherited = set(applied.inherited).union(*map(placeholders_of, unknown_inputs))
    applied = replace(applied, inherited=tuple(sorted(inherited)))
    plan.finish = AppliedByOperator(**vars(applied), hashed=tuple(hashed_names(doc).items()))
    return generated(filled)


def _resources_of(
    step: dict[str, Any], input_sets: list[Inputs], unknowns: tuple[str, ...], view: View
) -> dict[Identity, Any]:
    """Returns the resources of one step. If several have the same identity, the first one wins."""
    require_known(step.get("steps"), step.get("resources"))
    listed = [as_go_writes(resource) for resource in list_at(step, "resources")]
    templates = [*listed, text_at(step, "resourcesTemplate")]
    actions = "\n".join(action for template in templates for action in ACTION.findall(template))
    if unknown := next((placeholder for placeholder in unknowns if placeholder in actions), None):
        raise Blind(f"its template computes with {unknown}, a variable that cannot be known", NAME_VARIABLES)
    texts = rendered(templates, input_sets or [{}], view)
    of_list = [_one_resource(of_inputs[index], index) for index in range(len(listed)) for of_inputs in texts]
    of_text = [resource for of_inputs in texts for resource in _resources_in(of_inputs[-1], "its `resourcesTemplate`")]
    found: dict[Identity, Any] = {}
    # Without inputs, the operator deploys an entry of `resources` even if it is marked as disabled.
    for body in (*(filter(_is_enabled, of_list) if input_sets else of_list), *filter(_is_enabled, of_text)):
        if identity := identity_of(body):
            found.setdefault(identity, body)
    return found


def _one_resource(text: str, index: int) -> Any:
    if (resource := next(_resources_in(text, f"its resources[{index}]"), None)) is None:
        raise Failed(f"its resources[{index}] is not a resource", "give it `apiVersion`, `kind` and `metadata.name`")
    return resource


def _resources_in(text: str, template: str) -> Iterator[Any]:
    try:
        docs = read_manifests(text.encode(errors="replace")).docs or []
    except ReadError as error:
        raise cannot_read(f"the output of {template}", error) from None
    require_known(*(doc.body for doc in docs))
    return (doc.body for doc in docs if doc.identity)


def _is_enabled(body: Any) -> bool:
    """The operator ignores the `reconcile` annotation on a resource whose annotations are not all strings."""
    annotations = map_at(body, "metadata", "annotations")
    are_readable = all(value is None or isinstance(value, str) for value in annotations.values())
    return not (are_readable and annotations.get(OPERATOR + "reconcile") == "disabled")
