"""Builds the ExternalArtifacts that an ArtifactGenerator assembles from other sources."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from ...model.documents import Doc
from ...values.data import list_at
from ...values.globs import with_parents
from ..archives import unpacked
from ..controller import View
from ..go_globs import go_glob, is_glob
from ..plans import Artifact, Blind
from ..processes import Failed
from ..specs import as_json, inside, merged, parsed, text_at, texts_at
from .copies import Copies

# Returns the artifact for a source reference and the object that contains the reference.
ArtifactOf = Callable[[Any, Doc], Artifact]
_Matcher = Callable[[str], object]
_CAPTURE = re.compile(r"\{(\w+)\}")


def generated_artifact(view: View, namespace: str, name: str, artifact_of: ArtifactOf) -> Artifact:
    """Returns the ExternalArtifact with this name. Raises Blind, Pending or Failed."""
    for doc in view.every("ArtifactGenerator"):
        generator = _Generator(doc, artifact_of)
        for spec in generator.artifacts() if doc.namespace in (namespace, "") else ():
            if text_at(spec, "name") == name:
                view.reads.append(doc)
                copies = Copies(view.layout)
                for operation in list_at(spec, "copy"):
                    generator.copy(operation, copies)
                return copies.artifact()
    cure = "commit the ArtifactGenerator that makes it"
    raise Blind(f"its source, ExternalArtifact/{name}, is not made by any ArtifactGenerator in the environment", cure)


class _Generator:
    def __init__(self, doc: Doc, artifact_of: ArtifactOf) -> None:
        self._doc, self._artifact_of = doc, artifact_of

    def artifacts(self) -> Iterator[Any]:
        """Yields the spec of each artifact. With a `pathPattern`, a spec is repeated for every matching folder."""
        specs = list_at(self._doc.body, "spec", "artifacts")
        if not (written := text_at(self._doc.body, "spec", "pathPattern")):
            yield from specs
            return
        source, pattern = self._source(written)
        steps = pattern.strip("/").split("/")
        folders = {
            tuple(parts[: len(steps)]) for path in source.layout.below("") if len(parts := path.split("/")) > len(steps)
        }
        for folder in sorted(folders):
            if (captured := _captured(steps, folder)) is not None:
                for spec in specs:
                    name = _filled(text_at(spec, "name"), captured).lower()
                    yield {"name": name, "copy": json.loads(_filled(json.dumps(list_at(spec, "copy")), captured))}

    def _source(self, written: str) -> tuple[Artifact, str]:
        alias, _, path = written.removeprefix("@").partition("/")
        for reference in list_at(self._doc.body, "spec", "sources"):
            if text_at(reference, "alias") == alias:
                return self._artifact_of(reference, self._doc), path
        raise Failed(f"{self._doc.label} has no source with the alias {alias}", "add it under `sources`")

    def copy(self, operation: Any, copies: Copies) -> None:
        source, pattern = self._source(text_at(operation, "from"))
        to, strategy = text_at(operation, "to"), text_at(operation, "strategy")
        folder = inside("", to.removeprefix("@artifact/"))
        is_folder = to.endswith("/") or any(path.startswith(folder + "/") for path in copies.entries)
        matches = _matcher(pattern, strategy)
        base, targets = _targets(source, pattern, matches, folder, is_folder)
        if not targets:
            raise Failed(f"{self._doc.label} finds nothing at {text_at(operation, 'from')}", "fix its `from`")
        tree = source.layout.tree
        for path, target in targets.items():
            if _is_excluded(path, base, texts_at(operation, "exclude")):
                continue
            # A strategy applies only to files that the pattern matches directly, not to files in a matched folder.
            is_named = bool(matches(path))
            if strategy == "Extract":
                is_archive = is_named and path.endswith((".tgz", ".tar.gz"))
                for name, content in unpacked(tree.read(path)).items() if is_archive else ():
                    copies.add(source, path, posixpath.join(folder, name), content)
            elif strategy == "Merge" and is_named and target in copies.entries:
                lower = parsed(tree.blobs.get(copies.entries[target]), target) or {}
                copies.add(source, path, target, as_json(merged(lower, parsed(tree.read(path), path) or {})))
            else:
                copies.add(source, path, target)


def _captured(steps: list[str], folder: tuple[str, ...]) -> dict[str, str] | None:
    captured: dict[str, str] = {}
    for step, name in zip(steps, folder, strict=True):
        before, *rest = _CAPTURE.split(step)
        if len(rest) > 2:
            raise Blind(
                f"the step {step} of a `pathPattern` has several captures", "use one capture in each folder name"
            )
        if not go_glob(f"{before}?*{rest[1]}" if rest else step)(name):
            return None
        captured |= {rest[0]: name.removeprefix(before).removesuffix(rest[1])} if rest else {}
    return captured


def _filled(text: str, captured: dict[str, str]) -> str:
    return _CAPTURE.sub(lambda match: json.dumps(captured.get(match[1], match[0]))[1:-1], text)


def _matcher(pattern: str, strategy: str) -> _Matcher:
    """Only `Extract` supports `**` and braces. The other strategies treat `**` as `*`, which stops at a slash."""
    if not is_glob(pattern):
        return inside("", pattern).__eq__
    return go_glob(pattern, "doublestar", True) if strategy == "Extract" else go_glob(pattern)


def _targets(
    source: Artifact, pattern: str, matches: _Matcher, folder: str, is_folder: bool
) -> tuple[str, dict[str, str]]:
    """Returns the folder that `exclude` patterns may be relative to, and the target of each file, as with `cp -r`."""
    layout = source.layout
    if not is_glob(pattern):
        path = inside("", pattern)
        parent = posixpath.dirname(path)
        if layout.tree.entry(path):
            return "", {path: posixpath.join(folder, posixpath.basename(path)) if is_folder else folder}
        return path, {file: posixpath.join(folder, file[len(parent) :].lstrip("/")) for file in layout.below(path)}
    steps = pattern.split("/")
    base = "/".join(steps[: next(index for index, step in enumerate(steps) if is_glob(step))])
    cut = pattern.removesuffix("**") if pattern.endswith("/**") else ""
    found = (path for path in layout.below(base) if any(map(matches, with_parents(path))))
    return base, {path: posixpath.join(folder, path.removeprefix(cut)) for path in found}


def _is_excluded(path: str, base: str, patterns: list[str]) -> bool:
    names = (
        [*with_parents(path), *with_parents(path[len(base) :].lstrip("/")), posixpath.basename(path)]
        if patterns
        else []
    )
    return any(go_glob(pattern, "doublestar", True)(name) for pattern in patterns for name in names)
