"""Plans the build of a HelmRelease."""

import posixpath
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import Any

from ...kube.cascades import reinstalls_for_chart_name
from ...model.documents import Doc
from ...policy.rules import Flux
from ...values.data import list_at, map_at
from ..capabilities import cluster_capabilities
from ..controller import View
from ..helm import chart_metadata
from ..inputs import Remote
from ..other_values import values_of_other_builds
from ..plans import Artifact, Blind, Plan
from ..processes import Failed
from ..release import REMOTE_CHART, Release
from ..remote.access import require_allowed
from ..remote.failures import FetchFailed
from ..specs import as_json, inside, is_set, known, text_at, texts_at
from ..upgrades import ReleaseTarget
from .kustomization import images_of, patches_of
from .sources import artifact_of, registry_artifact, source_of
from .substitution import as_applied
from .values import values_of

_LONGEST_NAME = 53
_SOME_REVISION = "abcdef012345"


def release_build(doc: Doc, source: Flux, view: View, plan: Plan) -> Release:
    """Returns the Helm build that renders a HelmRelease. Raises Blind, Pending or Failed."""
    spec, capabilities = map_at(doc.body, "spec"), source.capabilities
    namespace = text_at(spec, "targetNamespace") or doc.namespace or "default"
    plan.finish = applied = as_applied(doc, namespace)
    storage_namespace = text_at(spec, "storageNamespace") or doc.namespace or "default"
    # The release is recorded first, because it exists even if it cannot be rendered.
    plan.release = target = ReleaseTarget(_release_name(doc), namespace, storage_namespace, applied.cluster)
    try:
        release = _with_chart(Release("", "", namespace, capabilities, is_by_flux=True), doc, view, plan)
    except (Blind, FetchFailed):
        # Reading the values records them as inputs, so that a change to them is still reported as unseen.
        with suppress(Blind, Failed):
            values_of(doc, source, view, plan)
        raise
    plan.release = target = target._replace(chart=_chart_name(release, plan))
    if not reinstalls_for_chart_name(doc):
        target = target._replace(chart="")
    plan.stops += view.history.stops
    values, flags, unknowns = values_of(doc, source, view, plan)
    strategy = text_at(spec, "postRenderStrategy")
    applied = as_applied(doc, namespace, sources=view.reads)
    plan.finish = replace(applied, labels_hooks=strategy != "nohooks", inherited=(*applied.inherited, *unknowns))
    install, upgrade = actions = [map_at(spec, action) for action in ("install", "upgrade")]
    install_skips_crds = text_at(install, "crds") == "Skip" or is_set(install, "skipCRDs")
    skips_crds = install_skips_crds and text_at(upgrade, "crds") in ("", "Skip")
    flags += [] if skips_crds else ["--include-crds"]
    flags += ["--no-hooks"] if all(is_set(action, "disableHooks") for action in actions) else []
    renderers = [map_at(renderer, "kustomize") for renderer in list_at(spec, "postRenderers")]
    release = replace(
        release,
        name=known(target.name, "the name of its release"),
        inline_values=tuple(values),
        flags=tuple(flags),
        placeholders=tuple(unknown for unknown in applied.inherited if any(unknown in text for text in values)),
        unknown_values=tuple(unknowns),
        # A schema that expects a number would refuse a variable that is left as text.
        skips_schemas=any(is_set(action, "disableSchemaValidation") for action in actions)
        or any("${" in text for text in (*values, *unknowns)),
        post_renderers=tuple(_post_renderer(renderer) for renderer in renderers if renderer),
        post_render_strategy=strategy,
        runs_tests=is_set(spec, "test", "enable"),
        is_upgrade=view.history.is_upgrade(target),
    )
    return replace(release, capabilities=cluster_capabilities(capabilities, release, plan, view, applied.cluster))


def _release_name(doc: Doc) -> str:
    spec = map_at(doc.body, "spec")
    name = text_at(spec, "releaseName") or "-".join(filter(None, (text_at(spec, "targetNamespace"), doc.name)))
    if len(name) <= _LONGEST_NAME or "${" in name:
        return name
    return f"{name[:40]}-{sha256(name.encode(errors='replace')).hexdigest()[:12]}"


def _chart_name(release: Release, plan: Plan) -> str:
    if release.remote:
        return release.remote.name.rpartition("/")[2]
    return text_at(chart_metadata(plan.layout, release.chart), "name")


def _version_suffix(chart_spec: dict[str, Any], has_values_files: bool) -> str:
    """Returns the suffix that Flux adds to a chart's version: the commit, and the HelmChart's generation.

    The base and the proposal get the same made-up commit, because otherwise every commit would change every release.
    """
    is_from_files = text_at(chart_spec, "sourceRef", "kind") != "HelmRepository"
    follows_commits = is_from_files and text_at(chart_spec, "reconcileStrategy") == "Revision"
    parts = [_SOME_REVISION if follows_commits else "", "1" if has_values_files else ""]
    return ".".join(filter(None, parts))


def _post_renderer(spec: dict[str, Any]) -> bytes:
    if spec.keys() & {"patchesStrategicMerge", "patchesJson6902"}:
        raise Blind("a post-renderer has a kind of patch that Flux has dropped", "write it under `patches`")
    return as_json({"resources": ["release.yaml"], "patches": patches_of(spec), "images": images_of(spec)})


def _with_chart(release: Release, doc: Doc, view: View, plan: Plan) -> Release:
    spec, reference = map_at(doc.body, "spec", "chart", "spec"), map_at(doc.body, "spec", "chartRef")
    if bool(spec) == bool(reference):
        raise Failed("it needs exactly one of `chart` and `chartRef`", "give one of them")
    kind = text_at(reference, "kind")
    if kind == "OCIRepository":
        return _remote(release, _chart_in_registry(source_of(view, reference, doc.namespace)), view)
    if kind == "HelmChart":
        doc = source_of(view, reference, doc.namespace)
        spec = map_at(doc.body, "spec")
    elif reference:
        artifact = artifact_of(view, reference, doc)
        release = replace(release, version_suffix=_SOME_REVISION)
        # The artifact is read as a chart's archive, which has one folder at its top.
        charts = (path for path in artifact.layout.below("") if path.count("/") < 2 and path.endswith("Chart.yaml"))
        return _in_artifact(release, artifact, posixpath.dirname(min(charts, key=len, default="")), plan)
    name, source = known(text_at(spec, "chart"), "its chart"), map_at(spec, "sourceRef")
    files = [inside("", file) for file in texts_at(spec, "valuesFiles") or filter(None, [text_at(spec, "valuesFile")])]
    release = replace(
        release,
        default_values=tuple(files),
        skips_missing_files=is_set(spec, "ignoreMissingValuesFiles"),
        version_suffix=_version_suffix(spec, bool(files)),
    )
    if text_at(source, "kind") != "HelmRepository":
        return _in_artifact(release, artifact_of(view, source, doc), inside("", name), plan)
    repository = map_at(source_of(view, source, doc.namespace).body, "spec")
    chart = Remote(
        "chart",
        text_at(repository, "url"),
        None,
        REMOTE_CHART,
        name,
        text_at(spec, "version"),
        is_set(repository, "insecure"),
    )
    return _remote(replace(release, default_values=tuple(f"{REMOTE_CHART}/{file}" for file in files)), chart, view)


def _chart_in_registry(source: Doc) -> Remote:
    spec = map_at(source.body, "spec")
    if text_at(spec, "ignore") and text_at(spec, "layerSelector", "operation") != "copy":
        raise Blind(f"{source.label} takes files out of the chart with `ignore`", "remove `ignore`")
    return registry_artifact(source)._replace(target=REMOTE_CHART)


def _remote(release: Release, chart: Remote, view: View) -> Release:
    require_allowed(
        view.environment.remote, known(chart.address, "its chart's address"), f"the chart {chart.name}", chart.name
    )
    known(chart.version, "its chart's version")
    return replace(release, chart=REMOTE_CHART, remote=chart)


def _in_artifact(release: Release, artifact: Artifact, chart: str, plan: Plan) -> Release:
    plan.build_from(artifact)
    left_out = values_of_other_builds(artifact.layout, chart, release.default_values)
    plan.depend_on(artifact, {chart, *artifact.layout.below(chart), *release.default_values} - left_out)
    if artifact.layout.tree.entry(chart) and release.default_values:
        raise Blind("it has `valuesFiles` for a packed chart", "commit the chart unpacked")
    return replace(release, chart=chart)
