"""Builds an Argo CD `directory` source, which is a folder of plain manifests."""

import json
import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...kube.controllers import SKIP_MARKER
from ...read.faults import MOST_BYTES, ReadError
from ...read.files import decode, read_manifests
from ...values.data import map_at
from ..builder import Builder
from ..go_globs import go_glob
from ..inputs import BuildInputs, InputFinder, Layout, Stop
from ..plans import Blind
from ..processes import Failed, cannot_read
from ..sandbox import Sandbox
from ..specs import is_set, text_at

_ENDINGS = (".yaml", ".yml", ".json", ".jsonnet")


@dataclass(frozen=True, slots=True)
class Directory:
    files: tuple[str, ...]
    is_applied_by_hand: bool = False  # true for the first Applications, which kubectl reads and not Argo CD


def directory_build(options: Any, folder: str, layout: Layout) -> Directory:
    """Returns the build of the files that Argo CD reads in a folder. Raises Blind for jsonnet."""
    include, exclude = (text_at(options, key) for key in ("include", "exclude"))
    files = []
    for path in layout.below(folder):
        name = path[len(folder) :].lstrip("/")
        is_read = name.endswith(_ENDINGS) or is_set(options, "disableExtensionFilter")
        if not is_read or ("/" in name and not is_set(options, "recurse")) or (exclude and _matches(exclude, name)):
            continue
        if not include or _matches(include, name):
            files.append(path)
    if jsonnet := next((path for path in files if path.endswith(".jsonnet")), None):
        raise Blind(
            f"{posixpath.basename(jsonnet)} is jsonnet, which the guard does not run", "commit its output instead"
        )
    return Directory(tuple(sorted(files, key=lambda path: path.split("/"))))


def _matches(pattern: str, name: str) -> bool:
    return bool(go_glob(pattern, "crosses", has_braces=True, negation="!")(name))


class DirectoryBuilder(Builder[Directory]):
    def inputs(self, build: Directory, layout: Layout) -> BuildInputs:
        finder = InputFinder(layout)
        for path in build.files:
            target = finder.file("", path, path)
            entry = layout.tree.entry(target) if target else None
            if entry and entry.is_file and path.endswith(".json") and not build.is_applied_by_hand:
                finder.inputs.stops += _json_stops(path, layout.tree.blobs.get(entry))
        return finder.inputs

    def run(self, build: Directory, inputs: BuildInputs, sandbox: Sandbox) -> bytes:
        files = ((path, Path(sandbox.path(path))) for path in build.files)
        texts = [(path, decode(file.read_bytes())) for path, file in files if file.is_file()]
        kept = (text for path, text in texts if build.is_applied_by_hand or _is_deployed(path, text))
        return "".join(text + "\n" * (not text.endswith("\n")) + "---\n" for text in kept).encode()


def _json_stops(path: str, content: bytes) -> list[Stop]:
    """Returns a stop for a JSON file that is not one manifest. Argo CD skips such a YAML file, but refuses JSON."""
    if len(content) > MOST_BYTES:
        return []  # the build refuses it for its size
    text = decode(content)
    if SKIP_MARKER in text or _is_one_manifest(text):
        return []
    cure = "move it out of the Application's folder, or name it under `directory.exclude`"
    return [Stop(f"Argo CD cannot read {path}, since a JSON file must hold exactly one object with a `kind`", cure)]


def _is_one_manifest(text: str) -> bool:
    try:
        # Integers are parsed as floats, because Python refuses an integer with thousands of digits.
        return bool(text_at(json.loads(text, parse_int=float), "kind"))
    except (ValueError, RecursionError):
        return False


def _is_deployed(path: str, text: str) -> bool:
    """Returns whether Argo CD deploys a file.

    Argo CD skips the whole file if one document has no kind. If that file still looks like a manifest, Argo CD fails,
    and this raises Failed.
    """
    if SKIP_MARKER in text:
        return False
    try:
        if all(text_at(map_at(doc.body), "kind") for doc in read_manifests(text.encode()).docs or ()):
            return True
        problem = "a document has no `kind`"
    except ReadError as error:
        if error.is_past_limit:
            raise cannot_read(path, error) from None
        problem = error.problem
    quote = '"' if path.endswith(".json") else ""
    if all(f"{quote}{key}{quote}:" in text for key in ("apiVersion", "kind", "metadata")):
        raise Failed(f"Argo CD cannot read {path}: {problem}")
    return False
