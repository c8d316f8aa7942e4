"""Finds overlays and values files that look like environments. The caller tests whether they render."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..model.documents import Doc
from ..model.selectors import Selector
from ..model.states import State
from ..read.kustomization import NAMES
from ..values.data import leaves, list_at, map_at, text_of
from ..values.globs import Globs, path_globs
from .entry_points import folder_pattern, is_in, names_for
from .fleet_entries import name_in
from .stages import stage_in
from .tooling import is_sample
from .writing import is_nameable, slug

# Above these limits, the folders are more likely applications than environments.
MOST_BUILDS = 24
_MOST_WITHOUT_STAGE = 4
_MOST_CHARTS = 6
_NO_VALUES = re.compile(r"/templates/|/crds/|(^|/)Chart\.yaml$")
_LAYERS = ("common", "shared", "global", "default", "defaults", "secret", "secrets")
_OF_OTHER_TOOLS = {"jobs", "steps", "stages", "pipelines", "services", "releases"}
_KUSTOMIZATIONS = Selector(file=path_globs(f"**/{name}" for name in NAMES))
_TRANSFORMS = re.compile(r"patches.*|images|replicas|.*Generator|namePrefix|nameSuffix|replacements")


def kustomizations(written: State) -> dict[str, Doc]:
    return {posixpath.dirname(doc.file or ""): doc for doc in written.select(_KUSTOMIZATIONS)}


def candidate_builds(paths: Sequence[str], written: State) -> list[tuple[str, dict[str, Any]]]:
    """Returns each possible build, with the name of the environment that it would belong to."""
    found = [*_overlays(written), *_releases(paths, written)]
    return [(slug(name) or "default", build) for name, build in found]


def _overlays(written: State) -> Iterator[tuple[str, dict[str, Any]]]:
    docs = kustomizations(written)
    uses = {
        folder: {
            posixpath.normpath(posixpath.join(folder, text_of(entry))).removeprefix(".")
            for key in ("resources", "bases", "components")
            for entry in list_at(doc.body, key)
        }
        & docs.keys()
        for folder, doc in docs.items()
    }
    used = set().union(*uses.values())
    roots = [
        folder
        for folder, doc in docs.items()
        if folder not in used and is_nameable(folder) and map_at(doc.body).get("kind") != "Component"
    ]
    roots = [root for root in roots if not is_sample(f"{root}/{NAMES[0]}")]
    # A kustomization that only lists files is skipped, because rendering it changes nothing.
    roots = [root for root in roots if uses[root] or any(map(_TRANSFORMS.fullmatch, map_at(docs[root].body)))]
    are_applications = sum(not stage_in(root) for root in roots) > _MOST_WITHOUT_STAGE
    for root in roots:
        if not are_applications or "overlays" in root.split("/"):
            yield stage_in(root) or posixpath.basename(root), {"kustomize": root or "."}


def charts_in(paths: Sequence[str]) -> list[str]:
    """Returns the folders of the charts, except subcharts and samples."""
    files = (path for path in paths if posixpath.basename(path) == "Chart.yaml" and not is_sample(path))
    folders = [posixpath.dirname(path) for path in files if is_nameable(path)]
    return [folder for folder in folders if not any(is_in(folder, other) for other in folders if other != folder)]


def _releases(paths: Sequence[str], written: State) -> Iterator[tuple[str, dict[str, Any]]]:
    charts = charts_in(paths)
    for chart in charts if len(charts) <= _MOST_CHARTS else ():
        release = slug(posixpath.basename(chart)) or "release"
        for stage, values in values_files(chart, paths, written, len(charts) == 1, is_root=False).items():
            if not is_layer(stage):
                yield stage, {"helm": {"chart": chart or ".", "values": [values], "release": release}}


def values_files(chart: str, paths: Sequence[str], written: State, is_alone: bool, is_root: bool) -> dict[str, str]:
    """Maps the name of each cluster or stage to the chart's values file for it.

    A chart of Applications (`is_root`) has one file for each cluster, under any name. For other charts, a file with no
    stage in its name counts only if a file beside it has one. Otherwise it may be just one of several values files of a
    single release.
    """
    name, defaults = posixpath.basename(chart), _keys(written, posixpath.join(chart, "values.yaml"))
    named = _named_by_helmfile(written)
    candidates = [path for path in paths if path.endswith((".yaml", ".yml")) and path != f"{chart}/values.yaml"]
    candidates = [path for path in candidates if is_alone or is_in(path, chart) or name in re.split(r"[/.]", path)]
    candidates = [path for path in candidates if not _NO_VALUES.search(path) and (not named or named.matches(path))]
    staged = {place for path in candidates if stage_in(path) for place in _places_of(path)}
    files = {}
    for path in (path for path in candidates if is_nameable(path) and not is_sample(path) and path != "values.yaml"):
        is_own = bool(chart) and is_in(path, chart)
        if (is_root and is_own) or staged & _places_of(path):
            keys = _keys(written, path)
            is_values = "values" in path or is_own or 2 * len(defaults & keys) >= len(keys)
            fits_chart = defaults & keys or (keys and is_own and "values" in path)
            if is_values and fits_chart and not keys & _OF_OTHER_TOOLS - defaults:
                steps = [step for step in map(name_in, path.split("/")) if step != "values"]
                files["/".join(steps)] = path
    return {name: files[key] for key, name in names_for(list(files)).items()}


def is_layer(name: str) -> bool:
    """Tells whether a values file with this name, such as `common`, is likely to be shared by every cluster."""
    return name.rpartition("-")[2] in _LAYERS


def _places_of(path: str) -> set[str]:
    """Returns keys that sibling files share: files in one folder, or files of one name in neighbouring folders."""
    folder, name = posixpath.split(path)
    return {f"{folder}/*", f"{posixpath.dirname(folder)}/*/{name}"}


def _named_by_helmfile(written: State) -> Globs:
    docs = written.select(Selector(file=path_globs(["**/helmfile*.y*ml", "**/helmfile.d/*.y*ml"])))
    return path_globs(
        folder_pattern(posixpath.join(posixpath.dirname(doc.file or ""), value))
        for doc in docs
        for path, value in leaves(doc.body)
        if "values" in path and isinstance(value, str)
    )


def _keys(written: State, path: str) -> set[str]:
    docs = written.select(Selector(file=path_globs([path])))
    return {key for doc in docs if not doc.identity for key in map_at(doc.body)}
