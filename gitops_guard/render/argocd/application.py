"""Plans the builds of an Application, one for each of its sources."""

import posixpath
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

from ...model.documents import Doc, Place
from ...policy.rules import ArgoCD, Capabilities, Kustomize
from ...values.addresses import repository_key
from ...values.data import Path, children, list_at, map_at
from ..applied import Applied
from ..capabilities import cluster_capabilities
from ..controller import View
from ..inputs import InputFinder, Remote, RenderFault
from ..kustomization_file import kustomization_in
from ..kustomize import may_hold_charts
from ..other_values import values_of_other_builds
from ..plans import Artifact, Blind, BlindSpot, Plan, all_of
from ..processes import Failed
from ..release import REMOTE_CHART, Release
from ..remote.access import is_allowed, require_allowed
from ..sources import builder_of
from ..specs import inside, merge_patched, parsed, text_at, texts_at
from .clusters import destination_of, destination_stops
from .directory import Directory, directory_build
from .helm import ValueFiles, release_build
from .instance_names import instance_name, qualified_name
from .kustomize import edit_kustomization
from .managed_namespace import with_namespace
from .sources import Expand, artifact_of, build_environment, registry_artifact

_TOOLS = ("helm", "kustomize", "directory", "plugin")
_FIXED = ("repoURL", "path", "chart", "targetRevision")
_DRY_SOURCE: Path = ("spec", "sourceHydrator", "drySource")
_KEYS_OF_DRY_SOURCE = ("repoURL", "path", "targetRevision", *_TOOLS)
# Argo CD treats a `kustomize` key that has only these options as empty.
_MODIFIERS = {
    *("forceCommonLabels", "labelWithoutSelector", "labelIncludeTemplates"),
    *("forceCommonAnnotations", "commonAnnotationsEnvsubst"),
}


class Application:
    def __init__(self, doc: Doc, source: ArgoCD, view: View) -> None:
        self._doc, self._source, self._view = doc, source, view
        spec = map_at(doc.body, "spec")
        self._namespace = text_at(spec, "destination", "namespace")
        self._sources = _sources_of(doc)
        self._destination = map_at(spec, "destination")
        self._cluster, self._is_bound = destination_of(self._destination, source, view)

    def plans(self) -> list[Plan]:
        """Returns a plan for each source that deploys something. Raises Pending."""
        building = [path for path in self._sources if len(self._sources) == 1 or not self._only_lends_files(path)]

        def plan(part: int) -> Plan:
            draft = self._draft(part)
            draft.shares_parent = len(building) > 1
            return draft.made_by(partial(self._build, building[part]))

        plans = all_of(plan, range(len(building)))
        for first in plans[:1]:
            first.stops += destination_stops(self._destination)
        return self._with_managed_namespace(plans)

    def _draft(self, part: Hashable) -> Plan:
        applied = Applied(namespace=self._namespace, cluster=self._cluster)
        return Plan(None, self._view.layout, applied, part, is_bound=self._is_bound)

    def _with_managed_namespace(self, plans: list[Plan]) -> list[Plan]:
        """Adds the managed Namespace to the first plan that can be rendered, or else to a new plan with no files."""
        if not (finish := with_namespace(map_at(self._doc.body, "spec"), self._cluster)):
            return plans
        if not (carrier := next(filter(self._can_be_rendered, plans), None)):
            carrier = self._draft("namespace").made_by(lambda plan: Directory(()))
            plans = [*plans, carrier]
        carrier.finish = finish
        return plans

    def _can_be_rendered(self, plan: Plan) -> bool:
        if isinstance(plan.build, BlindSpot | RenderFault):
            return False
        inputs = builder_of(plan.build).inputs(plan.build, plan.layout)
        is_listed = (is_allowed(self._view.environment.remote, one.address, one.name) for one in inputs.remotes)
        return not inputs.faults and all(is_listed)

    def _only_lends_files(self, path: Path) -> bool:
        source = self._sources[path]
        return bool(text_at(source, "ref")) and not text_at(source, "path") and not text_at(source, "chart")

    def _artifact(self, path: Path, tag_prefix: str = "") -> Artifact:
        source = self._sources[path]
        place = Place(self._doc, (*path, "targetRevision"))
        return artifact_of(self._view, text_at(source, "repoURL"), text_at(source, "targetRevision"), place, tag_prefix)

    def _referred(self, name: str) -> Artifact | None:
        """Returns the files of the source with this `ref`. Argo CD ignores that source's `tagPrefix` here."""
        found = (path for path, source in self._sources.items() if text_at(source, "ref") == name)
        return next(map(self._artifact, found), None) if name else None

    def _build(self, path: Path, plan: Plan) -> Hashable:
        source, capabilities = _without_empty_tools(self._sources[path]), self._source.capabilities
        if not text_at(source, "repoURL"):
            raise Failed("it has no source with a `repoURL`", "give it one")
        if "sources" in path:
            self._require_refs(map_at(source, "helm"))
        expand = build_environment(self._doc, source, self._view)
        release = Release(
            REMOTE_CHART, self._doc.name, self._namespace or "default", capabilities, self._remote_chart(source)
        )
        if release.remote:
            plan.build_from(Artifact(self._view.layout.with_only({}), lambda path: None))
            tool = _named_tool(source) or "helm"
        else:
            plan.build_from(artifact := self._artifact(path, text_at(source, "tagPrefix")))
            folder = _folder(text_at(source, "path"), plan)
            source = _with_overrides(source, folder, self._override_files(folder, plan), artifact, plan)
            release, tool = replace(release, chart=folder), _named_tool(source) or _found_tool(folder, plan)
        options = map_at(source, tool)
        if tool == "helm":
            return self._release(release, options, expand, plan)
        if tool == "kustomize" and not release.remote:
            return self._kustomization(release.chart, options, expand, plan)
        try:
            if tool == "directory" and not release.remote:
                return directory_build(options, release.chart, plan.layout)
            raise Blind(
                f"it needs the plugin {text_at(options, 'name')}".strip(),
                "the guard runs no plugins: review its changes by hand",
            )
        except Blind:
            plan.depend_on(Artifact(plan.layout, plan.in_repository), plan.layout.below(release.chart))
            raise

    def _override_files(self, folder: str, plan: Plan) -> list[str]:
        """Returns the names of the files in a source's folder that may override its options. The later one wins."""
        names = (self._doc.name, qualified_name(self._doc))
        has_own = any(plan.layout.tree.entry(posixpath.join(folder, f".argocd-source-{name}.yaml")) for name in names)
        name = instance_name(self._doc, self._view) if has_own else self._doc.name
        return [".argocd-source.yaml", f".argocd-source-{name}.yaml"]

    def _require_refs(self, options: dict[str, Any]) -> None:
        """Raises Failed if a path starts with a `$name` that is not the `ref` of a source.

        With several sources, a leading `$` always names a source, and never a variable.
        """
        refs = {f"${text_at(source, 'ref')}" for source in self._sources.values()}
        parameters = (text_at(entry, "path") for entry in list_at(options, "fileParameters"))
        for written in (*texts_at(options, "valueFiles"), *parameters):
            if written.startswith("$") and (name := written.partition("/")[0]) not in refs:
                raise Failed(f"{written} starts with {name}, and no source has that `ref`", "give a source that `ref`")

    def _release(self, release: Release, options: dict[str, Any], expand: Expand, plan: Plan) -> Release:
        named = (posixpath.join(release.chart, expand(written)) for written in texts_at(options, "valueFiles"))
        left_out = values_of_other_builds(plan.layout, release.chart, map(posixpath.normpath, named))
        plan.depend_on(Artifact(plan.layout, plan.in_repository), set(plan.layout.below(release.chart)) - left_out)
        release = release_build(release, options, expand, ValueFiles(plan, self._view, release, expand, self._referred))
        # This check comes last, so that the values files are recorded as inputs even if the chart is not rendered.
        if chart := release.remote:
            require_allowed(self._view.environment.remote, chart.address, f"the chart {chart.name}", chart.name)
        return replace(release, capabilities=self._capabilities(release, options, plan))

    def _kustomization(self, folder: str, options: dict[str, Any], expand: Expand, plan: Plan) -> Kustomize:
        edit_kustomization(options, folder, expand, plan)
        build = Kustomize(folder, self._source.kustomize_options)
        if not may_hold_charts(folder, plan.layout):
            return build
        return replace(build, capabilities=self._capabilities(build, options, plan))

    def _capabilities(self, build: Hashable, options: dict[str, Any], plan: Plan) -> Capabilities:
        """Returns what a chart sees of the cluster. The options of `helm` or `kustomize` override the cluster's."""
        of_policy = self._source.capabilities
        given = replace(of_policy, kube_version=text_at(options, "kubeVersion") or of_policy.kube_version)
        if api_versions := texts_at(options, "apiVersions"):
            return replace(given, api_versions=tuple(api_versions))
        return cluster_capabilities(given, build, plan, self._view, self._cluster)

    def _remote_chart(self, source: dict[str, Any]) -> Remote | None:
        address, name = text_at(source, "repoURL"), text_at(source, "chart")
        if not name:
            is_own = repository_key(address) in self._view.environment.repository
            return self._artifact_as_chart(source) if address.startswith("oci://") and not is_own else None
        # An address with no scheme is that of a registry, and there a chart's name may have a path.
        if "://" not in address or address.startswith("oci://"):
            address, _, name = f"oci://{address.removeprefix('oci://').rstrip('/')}/{name}".rpartition("/")
        return Remote("chart", address, None, REMOTE_CHART, name, text_at(source, "targetRevision"))

    def _artifact_as_chart(self, source: dict[str, Any]) -> Remote | None:
        """Returns an `oci://` source as a remote chart, or None if it holds manifests.

        Only a download shows which it is, so it is planned as a chart until a verdict needs the download.
        """
        if inside("", text_at(source, "path")) or _named_tool(source) not in (None, "helm"):
            return None
        remote = registry_artifact(text_at(source, "repoURL"), text_at(source, "targetRevision"))
        if not is_allowed(self._view.environment.remote, remote.address, remote.name):
            return remote
        from ..remote.charts import fetch_of, is_helm_chart

        fetched = self._view.result_so_far(fetch_of(remote, self._view))
        return remote if not fetched or is_helm_chart(fetched) else None


def _sources_of(application: Doc) -> dict[Path, dict[str, Any]]:
    """Returns an Application's sources by field path. `sourceHydrator` wins over `sources`, and that over `source`."""
    spec = map_at(application.body, "spec")
    if spec.get("sourceHydrator") is not None:
        written = map_at(application.body, *_DRY_SOURCE)
        return {_DRY_SOURCE: {key: written[key] for key in _KEYS_OF_DRY_SOURCE if key in written}}
    if listed := list(children(spec.get("sources"))):
        return {("spec", "sources", step): map_at(source) for step, source in listed}
    return {("spec", "source"): map_at(spec, "source")}


def _folder(written: str, plan: Plan) -> str:
    finder = InputFinder(plan.layout)
    folder = finder.resolve("", inside("", written), None)
    plan.depend_on(Artifact(plan.layout, plan.in_repository), finder.inputs.paths)
    for fault in finder.inputs.faults:
        raise Blind(fault.problem, fault.cure) if fault.is_blind_spot else Failed(fault.problem, fault.cure)
    if folder is None or not plan.layout.is_folder(folder):
        raise Failed(f"its path, {written}, is not a folder of its repository", "fix the path")
    return folder


def _with_overrides(
    source: dict[str, Any], folder: str, names: list[str], artifact: Artifact, plan: Plan
) -> dict[str, Any]:
    finder = InputFinder(plan.layout)
    files = [finder.file(folder, name, None) for name in names]
    plan.depend_on(artifact, finder.inputs.paths)
    patched = source
    for path in files:
        if path and (entry := plan.layout.tree.entry(path)) and entry.is_file:
            patched = _overridden(patched, map_at(parsed(plan.layout.tree.read(path), path)))
    return patched | {key: source.get(key) for key in _FIXED}


def _overridden(old: Any, new: Any) -> Any:
    """Returns a source with an override file applied.

    Argo CD decodes the result over the old source, so null removes nothing, and list items merge by position.
    """
    if type(new) is list:
        olds = old if type(old) is list else []
        return [*map(_overridden, olds, new), *new[len(olds) :]]
    if type(new) is not dict:
        return old if new is None else new
    return map_at(old) | {
        key: (merge_patched if key == "valuesObject" else _overridden)(map_at(old).get(key), value)
        for key, value in new.items()
        if value is not None
    }


def _without_empty_tools(source: dict[str, Any]) -> dict[str, Any]:
    """Returns the source without empty tool options, such as `directory: {recurse: false}`.

    Argo CD drops those, and then picks the tool by the files.
    """
    empty = [tool for tool in _TOOLS if tool != "plugin" and _is_empty(source.get(tool))]
    return {key: value for key, value in source.items() if key not in empty}


def _is_empty(options: Any) -> bool:
    if type(options) is not dict:
        return not options
    return not options.get("valuesObject") and all(_is_empty(options[key]) for key in options.keys() - _MODIFIERS)


def _named_tool(source: dict[str, Any]) -> str | None:
    named = [tool for tool in _TOOLS if type(source.get(tool)) is dict]
    if len(named) > 1:
        raise Failed(f"its source has both `{named[0]}` and `{named[1]}`", "keep one of them")
    return next(iter(named), None)


def _found_tool(folder: str, plan: Plan) -> str:
    # Adding or removing Chart.yaml changes the tool, so the plan depends on that path.
    plan.depend_on(Artifact(plan.layout, plan.in_repository), [chart := posixpath.join(folder, "Chart.yaml")])
    if kustomization_in(plan.layout, folder):
        return "kustomize"
    return "helm" if plan.layout.tree.entry(chart) else "directory"
