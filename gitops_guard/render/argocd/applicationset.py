"""Plans the builds of an ApplicationSet. Each generator is one build, which yields its Applications."""

from dataclasses import replace
from functools import partial
from typing import Any

from ...model.documents import Doc
from ...policy.rules import ArgoCD
from ...values.data import list_at, map_at
from ..controller import View
from ..generated import Generated, generated
from ..plans import Blind, BlindSpot, Plan, all_of
from ..processes import Failed
from ..specs import is_set, merge_patched, parsed, text_at, texts_at
from .generators import Generators, kind_of
from .templates import Templates

_FINALIZER = "resources-finalizer.argocd.argoproj.io"
# Most cluster Secrets are not in git, so a selector that matches no known cluster may still match a real one.
_UNKNOWN_CLUSTERS = BlindSpot(
    "the selector of its clusters generator matches no known cluster",
    "list the clusters that it means under `clusters` in the environment",
)


def applicationset_plans(doc: Doc, source: ArgoCD, view: View) -> list[Plan]:
    """Returns the plans for all generators of an ApplicationSet. Raises Pending."""
    generators = list_at(doc.body, "spec", "generators")

    def plans_of(part: int) -> list[Plan]:
        plan = Plan(None, view.layout, part=part, is_bound=not source.destinations)
        templates = Templates(map_at(doc.body, "spec"), view)
        rows = Generators(doc, source, view, templates, plan)
        plan.made_by(partial(_applications, part, doc, rows, templates))
        if rows.has_unmatched_selector and isinstance(plan.build, Generated):
            # In a matrix or a merge, the Applications for the known clusters are still judged.
            return [plan, replace(plan, build=_UNKNOWN_CLUSTERS, part=(part, "unknown clusters"), stops=[])]
        return [plan]

    return [plan for plans in all_of(plans_of, range(len(generators))) for plan in plans]


def _applications(index: int, doc: Doc, generators: Generators, templates: Templates, plan: Plan) -> Generated:
    spec = map_at(doc.body, "spec")
    generator = list_at(spec, "generators")[index]
    rows = generators.rows(generator, ("spec", "generators", index), {})
    if generators.has_unmatched_selector and not rows:
        raise Blind(*_UNKNOWN_CLUSTERS)
    template = _filled(map_at(generator, kind_of(generator), "template"), map_at(spec, "template"))
    rendered = templates.rendered([template, text_at(spec, "templatePatch")], rows)
    plan.stops += dict.fromkeys(templates.stops)
    return generated(_application(application, patch, doc) for application, patch in rendered)


def _filled(own: Any, common: Any) -> Any:
    """Merges a generator's own template over the common one.

    Empty values do not override, and a `valuesObject` replaces the common one as a whole.
    """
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
        # `finalizers` is the only list that a patch adds to. A patch replaces every other list.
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
