"""Plans the build of a Flux Kustomization. Flux writes its options into the folder's kustomization, or a new one."""

import posixpath
from typing import Any

from ...policy.rules import Kustomize
from ...read.kustomization import NAMES, folded
from ...repo.trees import SUBMODULE
from ...values.data import list_at, map_at
from ..inputs import Layout
from ..kustomization_file import KustomizationFile, kustomization_in
from ..plans import Plan
from ..processes import Failed
from ..specs import inside, is_set, known, text_at, texts_at

_REPLACED = {"targetNamespace": "namespace", "namePrefix": "nameprefix", "nameSuffix": "namesuffix"}
# Flux drops any other key, although kustomize alone would refuse it.
_KNOWN_KEYS = """apiversion kind metadata openapi nameprefix namesuffix namespace commonlabels labels commonannotations
    patchesstrategicmerge patchesjson6902 patches images imagetags replacements replicas vars sortoptions resources
    components crds bases configmapgenerator secretgenerator helmglobals helmcharts helmchartinflationgenerator
    generatoroptions configurations generators transformers validators buildmetadata"""
_TARGET_KEYS = ("group", "version", "kind", "namespace", "name", "annotationSelector", "labelSelector")
_IMAGE_KEYS = ("name", "newName", "newTag", "digest")


def kustomization_build(spec: dict[str, Any], plan: Plan) -> Kustomize:
    """Returns the kustomize build for a Kustomization's `spec`, from the plan's files. Raises Blind or Failed."""
    folder = inside("", known(text_at(spec, "path"), "its path"))
    if path := kustomization_in(plan.layout, folder):
        file = KustomizationFile(plan, path)
    elif plan.layout.is_folder(folder) or _has_submodule(plan.layout, folder):
        file = KustomizationFile(
            plan, posixpath.join(folder, NAMES[0]), {"resources": manifests_in(plan.layout, folder)}
        )
    else:
        raise Failed(
            f"its path, {text_at(spec, 'path')}, is not a folder of its source", "fix the path, or .sourceignore"
        )
    file.body = {key: value for key, value in file.body.items() if key in _KNOWN_KEYS.split()}
    file.body |= {key: text_at(spec, option) for option, key in _REPLACED.items() if text_at(spec, option)}
    file.append("patches", patches_of(spec))
    components = [known(component, "a component") for component in texts_at(spec, "components")]
    file.add_components(components, is_set(spec, "ignoreMissingComponents"))
    if images := _merged_images(file.items("images"), images_of(spec)):
        file.body["images"] = images
    if metadata := texts_at(spec, "buildMetadata"):
        file.body["buildmetadata"] = metadata
    file.save()
    return Kustomize(folder)


def _has_submodule(layout: Layout, folder: str) -> bool:
    steps = folder.split("/")
    entries = (layout.tree.entry("/".join(steps[:length])) for length in range(1, len(steps) + 1))
    return any(entry and entry.mode == SUBMODULE for entry in entries)


def manifests_in(layout: Layout, folder: str) -> list[str]:
    """Returns the `resources` of the kustomization that Flux generates.

    A subfolder with its own kustomization is one entry.
    """
    paths = [tuple(path[len(folder) :].lstrip("/").split("/")) for path in layout.below(folder)]
    built = {path[:-1] for path in paths if path[-1] in NAMES}
    entries = {
        next((path[:length] for length in range(1, len(path)) if path[:length] in built), path)
        for path in paths
        if path[-1].endswith((".yaml", ".yml"))
        or path[-1] in NAMES
        or _has_submodule(layout, posixpath.join(folder, *path))
    }
    return ["./" + "/".join(entry) for entry in sorted(entries)]


def patches_of(spec: Any) -> list[dict[str, Any]]:
    """Returns the patches with only the keys that Flux passes on. Flux does not read a file that `path` names."""
    return [
        {"patch": text_at(patch, "patch")}
        | ({"target": _only(patch["target"], _TARGET_KEYS)} if type(map_at(patch).get("target")) is dict else {})
        for patch in list_at(spec, "patches")
    ]


def images_of(spec: Any) -> list[dict[str, str]]:
    return [_only(image, _IMAGE_KEYS) for image in list_at(spec, "images")]


def _only(value: Any, keys: tuple[str, ...]) -> dict[str, str]:
    return {key.lower(): text_at(value, key) for key in keys if text_at(value, key)}


def _merged_images(written: list[Any], added: list[dict[str, str]]) -> list[dict[str, str]]:
    """Merges images field by field, as the controller does since 1.9.4. A tag and a digest are replaced together."""
    images = [_only(folded(image), (*map(str.lower, _IMAGE_KEYS), "tagsuffix")) for image in written]
    for image in added:
        same = next((other for other in images if other.get("name") == image.get("name")), None)
        if same is None:
            images.append(image)
            continue
        if "newtag" in image or "digest" in image:
            same |= {"newtag": "", "digest": ""}
        same |= image
    return images
