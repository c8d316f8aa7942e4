"""The kinds and names that a kustomize build will yield, read from its files where nothing in them can alter one.

A search for words takes `gatus` in an annotation for the name of a resource, and would run that build to find out.
Only what is known to keep kinds and names counts as keeping them.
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
    *("namespace", "images", "replicas", "commonlabels", "commonannotations", "labels"),
    *("configmapgenerator", "secretgenerator", "generatoroptions"),
    *("patches", "patchesstrategicmerge", "patchesjson6902"),
}
_HARMLESS_PATH = re.compile(r"/(spec|data|stringData|rules|subjects|metadata/(labels|annotations))(/|\Z)")
# An option of a patch, or the annotation that kustomize keeps it in.
_PERMISSION = re.compile(r"allow(name|kind)change", re.IGNORECASE)


def keeps_names(kustomization: dict[str, Any]) -> bool:
    """Apart from what its patches hold. Its keys are in lower case."""
    # Under `fields`, a label can be written to any path.
    has_own_fields = any("fields" in folded(label) for label in as_list(kustomization.get("labels")))
    is_known = kustomization.keys() <= _KEYS_THAT_KEEP_NAMES
    return is_known and not has_own_fields and not _PERMISSION.search(repr(kustomization))


def written_names(inputs: BuildInputs, layout: Layout) -> list[str] | None:
    """For each resource, a text with its kind and its name. None if only the build can tell."""
    if not inputs.keeps_names:
        return None
    tree = layout.tree
    entries = {path: tree.entry(path) for path in inputs.resources | inputs.patch_files}
    contents = {path: tree.blobs.get(entry) for path, entry in entries.items() if entry and entry.is_file}
    if len(contents) < len(entries):
        return None
    patches = [patch.encode(errors="replace") for patch in inputs.inline_patches]
    patches += [contents[path] for path in inputs.patch_files]
    if not all(layout.of_content(_is_harmless, patch) for patch in patches):
        return None
    names = [f"ConfigMap Secret {name}" for name in inputs.generated]
    for path in inputs.resources:
        if (of_file := layout.of_content(_names_in, contents[path])) is None:
            return None
        names += of_file
    return names


def _bodies(content: bytes) -> list[Any] | None:
    """None if kustomize may read them differently."""
    try:
        reading = read_manifests(content)
    except (ReadError, UnicodeError):
        return None
    return None if reading.ambiguities else [doc.body for doc in reading.docs or ()]


def _is_harmless(patch: bytes) -> bool:
    """Kustomize gives a resource its kind and name back after a strategic merge patch, but not after a JSON patch."""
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
