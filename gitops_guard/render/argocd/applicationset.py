"""An ApplicationSet's builds: for each of its generators, the Applications that it makes."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from ...model.documents import Doc
from ...policy.rows import ArgoCD
from ...values.data import list_at, map_at
from ..builder import Builder
from ..controller import View
from ..inputs import BuildInputs, Layout
from ..plans import Plan, all_of
from ..processes import Failed
from ..sandbox import Sandbox
from ..specs import as_json, is_set, merge_patched, parsed, text_at, texts_at
from .generators import Generators, kind_of
from .templates import Templates

_FINALIZER = "resources-finalizer.argocd.argoproj.io"


@dataclass(frozen=True, slots=True)
class Generated:
    text: bytes


class GeneratedBuilder(Builder[Generated]):
    def inputs(self, build: Generated, layout: Layout) -> BuildInputs:
        return BuildInputs()

    def run(self, build: Generated, inputs: BuildInputs, sandbox: Sandbox) -> bytes:
        return build.text


def applicationset_plans(doc: Doc, source: ArgoCD, view: View) -> list[Plan]:
    """Raises Pending."""
    generators = list_at(doc.body, "spec", "generators")

    def plan(part: int) -> Plan:
        draft = Plan(None, view.layout, part=part, is_bound=not source.destinations)
        return draft.made_by(partial(_applications, generators[part], doc, source, view))

    return all_of(plan, range(len(generators)))


def _applications(generator: Any, doc: Doc, source: ArgoCD, view: View, plan: Plan) -> Generated:
    spec = map_at(doc.body, "spec")
    templates = Templates(spec, view)
    rows = Generators(doc, source, view, templates, plan).rows(generator, {})
    template = _filled(map_at(generator, kind_of(generator), "template"), map_at(spec, "template"))
    rendered = templates.rendered([template, text_at(spec, "templatePatch")], rows)
    plan.stops += dict.fromkeys(templates.stops)
    return Generated(b"---\n".join(as_json(_application(each, patch, doc)) for each, patch in rendered))


def _filled(own: Any, common: Any) -> Any:
    """A generator's own template wins, where it is not empty. A `valuesObject` wins whole."""
    if type(own) is not dict or type(common) is not dict:
        return own or common
    shared = own.keys() & common.keys() - {"valuesObject"}
    return common | {key: _filled(value, common[key]) if key in shared else value for key, value in own.items()}


def _application(template: dict[str, Any], patch: str, doc: Doc) -> dict[str, Any]:
    written, spec = map_at(template, "metadata"), map_at(template, "spec")
    metadata = {key: written[key] for key in ("name", "labels", "annotations", "finalizers") if written.get(key)}
    if not is_set(doc.body, "spec", "syncPolicy", "preserveResourcesOnDeletion"):
        metadata.setdefault("finalizers", [_FINALIZER])
    changes = map_at(parsed(patch.encode(errors="replace"), "its templatePatch"))
    patched = merge_patched({"metadata": metadata, "spec": spec}, changes)
    if added := texts_at(changes, "metadata", "finalizers"):
        # The one list that a patch adds to, and does not replace.
        patched["metadata"]["finalizers"] = list(dict.fromkeys([*added, *texts_at(metadata, "finalizers")]))
    if not text_at(patched, "metadata", "name"):
        raise Failed("its template gives an Application no name", "give it `metadata.name`")
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": patched["metadata"] | ({"namespace": doc.namespace} if doc.namespace else {}),
        # A patch cannot alter the project.
        "spec": map_at(patched, "spec") | {"project": spec.get("project", "")},
    }
