"""Reads the kinds and names that a kustomize build will yield from its files, if nothing in them can alter one.

A word search would mistake `gatus` in an annotation for the name of a resource, and run that build to find out. A
feature of kustomize is assumed to alter names unless it is known to keep them.
"""

import re
from typing import Any

from ..read.faults import ReadError
from ..read.files import read_manifests
from ..read.kustomization import as_list, folded
from ..values.data import map_at
from .inputs import BuildInputs, Layout

_KEYS_THAT_KEEP_NAMES = {
    *("apiversion", "kind", "metadata", "resources", "bases", "components", "sortoptions", "buildmetadata"),
    *("namespace", "nameprefix", "namesuffix", "images", "replicas", "commonlabels", "commonannotations", "labels"),
    *("configmapgenerator", "secretgenerator", "generatoroptions"),
    *("patches", "patchesstrategicmerge", "patchesjson6902"),
}
_HARMLESS_PATH = re.compile(r"/(spec|data|stringData|rules|subjects|metadata/(labels|annotations))(/|\Z)")
# This matches a patch's permission to change a name or a kind, or the annotation in which kustomize stores it.
_PERMISSION = re.compile(r"allow(name|kind)change", re.IGNORECASE)


def keeps_names(kustomization: dict[str, Any]) -> bool:
    """Returns whether a kustomization keeps kinds and names, except for a prefix, a suffix and what its patches do.

    The keys of `kustomization` must be in lower case.
    """
    # Under `fields`, a label can be written to any path.
    has_own_fields = any("fields" in folded(label) for label in as_list(kustomization.get("labels")))
    is_known = kustomization.keys() <= _KEYS_THAT_KEEP_NAMES
    return is_known and not has_own_fields and not _PERMISSION.search(repr(kustomization))


def has_plain_resources(inputs: BuildInputs, layout: Layout) -> bool:
    """Returns whether each resource keeps its kind and its name, and no value is copied to another resource.

    A prefix or a suffix is allowed.
    """
    files = _contents(inputs.patch_files, layout) if inputs.keeps_names else None
    inline = [patch.encode(errors="replace") for patch in inputs.inline_patches]
    return files is not None and all(layout.of_content(_is_harmless, patch) for patch in (*inline, *files))


def written_names(inputs: BuildInputs, layout: Layout) -> list[str] | None:
    """Returns a text with the written kind and name of each resource, or None if only running the build shows them."""
    files = _contents(inputs.resources, layout) if has_plain_resources(inputs, layout) else None
    if files is None:
        return None
    names = [f"ConfigMap Secret {name}" for name in inputs.generated]
    for content in files:
        if (of_file := layout.of_content(_names_in, content)) is None:
            return None
        names += of_file
    return names


def _contents(paths: set[str], layout: Layout) -> list[bytes] | None:
    """Returns the contents of the files, or None if one is missing. The build must then run, and fail."""
    tree = layout.tree
    tree.load(paths)
    contents = [tree.blobs.get(entry) for entry in map(tree.entry, paths) if entry and entry.is_file]
    return contents if len(contents) == len(paths) else None


def _bodies(content: bytes) -> list[Any] | None:
    """Returns the documents of a file, or None if kustomize may read them differently."""
    try:
        reading = read_manifests(content)
    except (ReadError, UnicodeError):
        return None
    return None if reading.ambiguities else [doc.body for doc in reading.docs or ()]


def _is_harmless(patch: bytes) -> bool:
    """Returns whether a patch leaves kinds and names alone.

    Kustomize restores them after a strategic merge patch, but not after a JSON patch.
    """
    bodies = _bodies(patch)
    if bodies is None or _PERMISSION.search(repr(bodies)):
        return False
    operations = (operation for body in bodies if type(body) is not dict for operation in as_list(body))
    return all(_HARMLESS_PATH.match(str(map_at(operation).get("path"))) for operation in operations)


def _names_in(content: bytes) -> list[str] | None:
    if (bodies := _bodies(content)) is None:
        return None
    pairs = [(map_at(body).get("kind"), map_at(body, "metadata").get("name")) for body in bodies]
    # Kustomize takes a name such as `yes` for text. It gives a Namespace the name of the build's namespace.
    if not all(type(kind) is str and type(name) is str and kind != "Namespace" for kind, name in pairs):
        return None
    return [f"{kind} {name}" for kind, name in pairs]
