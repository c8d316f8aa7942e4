"""Writes an Application's `kustomize` options into the kustomization, as Argo CD does with `kustomize edit`."""

import re
from typing import Any

from ...read.kustomization import folded
from ...values.data import list_at, map_at
from ..kustomization_file import KustomizationFile, kustomization_in
from ..plans import Plan
from ..processes import Failed
from ..specs import is_set, pairs_at, text_at, texts_at
from .sources import Expand

_IMAGE = re.compile(r"(.*?)(?::([\w.*-]*))?(?:@(.*))?", re.DOTALL)


def edit_kustomization(options: dict[str, Any], folder: str, expand: Expand, plan: Plan) -> None:
    """Writes the options into the folder's kustomization, in the plan's layout. Raises Failed."""
    if not options or not (path := kustomization_in(plan.layout, folder)):
        return
    file = KustomizationFile(plan, path)
    file.body |= {
        key.lower(): text_at(options, key) for key in ("namePrefix", "nameSuffix", "namespace") if text_at(options, key)
    }
    for image in [_image(expand(written), file) for written in texts_at(options, "images")]:
        _set(file, "images", image)
    for entry in list_at(options, "replicas"):
        if not re.fullmatch(r"[-+]?[0-9]{1,18}", count := text_at(entry, "count")):
            raise Failed(
                f"the count of {text_at(entry, 'name')} under `replicas` is not a whole number", "write a whole number"
            )
        _set(file, "replicas", {"name": text_at(entry, "name"), "count": int(count)})
    _add_labels(file, options, {key: expand(value) for key, value in pairs_at(options, "commonLabels").items()})
    annotations = pairs_at(options, "commonAnnotations")
    if is_set(options, "commonAnnotationsEnvsubst"):
        annotations = {key: expand(value) for key, value in annotations.items()}
    _add(file.body, "commonannotations", annotations, is_set(options, "forceCommonAnnotations"))
    file.append("patches", list_at(options, "patches"))
    components = [
        component
        for component in dict.fromkeys(texts_at(options, "components"))
        if component not in file.items("components")
    ]
    file.add_components(components, is_set(options, "ignoreMissingComponents"))
    file.save()


def _set(file: KustomizationFile, key: str, item: dict[str, Any]) -> None:
    others = (entry for entry in map(folded, file.items(key)) if entry.get("name") != item["name"])
    items = [*others, item]
    file.body[key] = sorted(items, key=lambda entry: text_at(entry, "name")) if key == "images" else items


def _image(written: str, file: KustomizationFile) -> dict[str, str]:
    """Parses `NAME=NEW:TAG@DIGEST` into an entry of `images`.

    Each part may be left out, and a `*` keeps the value that the file has.
    """
    name, is_renamed, rest = written.partition("=")
    match = _IMAGE.fullmatch(rest if is_renamed else written)
    assert match
    if not is_renamed and not (match[2] or match[3]):
        raise Failed(f"the image `{written}` has no new name, tag or digest", "write NAME:TAG, or NAME=NEW")
    name = name if is_renamed else match[1]
    old = next((entry for entry in map(folded, file.items("images")) if entry.get("name") == name), {})
    parts = {"newname": match[1] if is_renamed else "", "newtag": match[2], "digest": match[3]}
    parts = {key: text_at(old, key) if value == "*" else value for key, value in parts.items()}
    return {"name": name} | {key: value for key, value in parts.items() if value}


def _add_labels(file: KustomizationFile, options: dict[str, Any], labels: dict[str, str]) -> None:
    is_forced, in_templates = is_set(options, "forceCommonLabels"), is_set(options, "labelIncludeTemplates")
    if labels and in_templates and not is_set(options, "labelWithoutSelector"):
        raise Failed("`labelIncludeTemplates` needs `labelWithoutSelector`", "set both, or neither")
    if not is_set(options, "labelWithoutSelector"):
        _add(file.body, "commonlabels", labels, is_forced)
    elif labels:
        file.append("labels", [{"pairs": _unquoted(labels), "includeTemplates": in_templates}])


def _add(body: dict[str, Any], key: str, pairs: dict[str, str], is_forced: bool) -> None:
    if not is_forced and (twice := sorted(pairs.keys() & map_at(body, key).keys())):
        raise Failed(
            f"the kustomization sets {twice[0]} already",
            "remove it in one place, or set `forceCommonLabels` or `forceCommonAnnotations`",
        )
    body |= {key: map_at(body, key) | _unquoted(pairs)} if pairs else {}


def _unquoted(pairs: dict[str, str]) -> dict[str, str]:
    """Removes one pair of double quotes from each value, as `kustomize edit` does."""
    return {key: re.sub(r'(?s)\A"(.*)"\Z', r"\1", value) for key, value in pairs.items()}
