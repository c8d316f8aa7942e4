"""Treats Helm's output as Flux does: sets the files of `crds/` apart, and passes the rest through kustomize."""

import posixpath
import re

from ..kube.marks import HELM_HOOK
from ..read.faults import ReadError
from ..read.files import read_manifests
from ..values.data import map_at
from .kustomize_program import KustomizeProgram
from .output import SEPARATOR
from .sandbox import Sandbox

# Helm's heading names the chart, any subcharts, and the folder of the file.
_HEADING = re.compile(rb"# Source: ([^/\n]+)(?:/charts/[^/\n]+)*/([^/\n]+)/")


def split_off_crds(output: bytes) -> tuple[bytes, bytes]:
    """Returns the documents of the `crds/` folders, and the others.

    Helm prints those files first and whole, with one heading for each file. Every other document has its own.
    """
    chart = None
    for separator in SEPARATOR.finditer(output):
        heading = _HEADING.match(output, separator.end())
        chart = chart or (heading and heading[1])
        # A file that was once made from another chart may still hold that chart's headings.
        if heading and heading[1] == chart and heading[2] != b"crds":
            return output[: separator.start()], output[separator.start() :]
    return (output, b"") if chart else (b"", output)


def post_rendered(output: bytes, kustomizations: tuple[bytes, ...], strategy: str, sandbox: Sandbox) -> bytes:
    """Returns Helm's output after the post-renderers.

    `strategy` is a HelmRelease's `postRenderStrategy`, which says whether hooks take part, and how.
    """
    resources: list[bytes] = []
    hooks: list[bytes] = []
    for chunk in SEPARATOR.split(output):
        is_set_apart = strategy in ("nohooks", "separate") and _is_hook(chunk)
        (hooks if is_set_apart else resources).append(chunk)
    streams = [_kustomized(_joined(resources), kustomizations, sandbox)]
    if hooks:
        streams.append(_kustomized(_joined(hooks), kustomizations if strategy == "separate" else (), sandbox))
    return b"---\n".join(streams)


def _is_hook(chunk: bytes) -> bool:
    try:
        docs = read_manifests(chunk).docs if HELM_HOOK.encode() in chunk else None
    except ReadError:
        return False  # `OutputReader` reports the error later.
    return any(HELM_HOOK in map_at(doc.body, "metadata", "annotations") for doc in docs or ())


def _joined(chunks: list[bytes]) -> bytes:
    return b"\n---\n".join(chunk.removesuffix(b"\n") for chunk in chunks) + b"\n"


def _kustomized(stream: bytes, kustomizations: tuple[bytes, ...], sandbox: Sandbox) -> bytes:
    for index, kustomization in enumerate(kustomizations):
        sandbox.write(f"post-renderer-{index}/release.yaml", stream)
        folder = posixpath.dirname(sandbox.write(f"post-renderer-{index}/kustomization.yaml", kustomization))
        stream = KustomizeProgram(sandbox).build(folder, [], [stream, kustomization])
    return stream
