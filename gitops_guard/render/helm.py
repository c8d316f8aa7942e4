"""Implements the `helm` source: finds the files that a chart reads, and renders it."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ..policy.rules import Capabilities, Helm
from ..read.files import read_file
from ..read.kustomization import folded
from ..values.data import list_at, text_of
from .archives import unpacked
from .blame import nonsense_from
from .builder import Builder
from .inputs import BuildInputs, InputFinder, Layout, Remote
from .other_values import values_of_other_builds
from .processes import Failed
from .sandbox import Sandbox
from .specs import parsed

# A chart can put any text into the output, but Helm names the file first. An empty chart gives an empty line.
_START_OF_OUTPUT = re.compile(rb"\s*---\r?\n# Source: |\s+\Z")
_MOST_LEVELS = 100


class HelmBuilder(Builder[Helm]):
    def inputs(self, build: Helm, layout: Layout) -> BuildInputs:
        finder = InputFinder(layout)
        finder.inputs.needs_helm, finder.inputs.namespace = True, build.namespace
        if (chart := finder.file("", build.chart, None)) is not None:
            add_chart(finder, chart, build.values)
        finder.inputs.values += [
            path for written in build.values if (path := finder.file("", written, None)) is not None
        ]
        return finder.inputs

    def run(self, build: Helm, inputs: BuildInputs, sandbox: Sandbox) -> bytes:
        link_dependencies(inputs, sandbox)
        flags = ["--include-crds", *map(values_flag, map(sandbox.path, build.values))]
        capabilities = Capabilities(build.kube_version, build.api_versions)
        return helm_template(sandbox, build.chart, build.release, build.namespace, capabilities, flags)


def values_flag(path: str) -> str:
    """Returns the `--values` flag for a file. The path is quoted, because Helm parses the flag as CSV."""
    return '--values="{}"'.format(path.replace('"', '""'))


def helm_template(
    sandbox: Sandbox, chart: str, release: str, namespace: str, capabilities: Capabilities, flags: list[str]
) -> bytes:
    command = [sandbox.program("helm"), "template", f"--namespace={namespace}", *flags]
    command += [f"--api-versions={version}" for version in capabilities.api_versions]
    command += [f"--kube-version={capabilities.kube_version}"] if capabilities.kube_version else []
    output = sandbox.run([*command, "--", release, sandbox.path(chart)])
    if not _START_OF_OUTPUT.match(output):
        raise nonsense_from("helm")
    return output


def add_chart(finder: InputFinder, chart: str, named: Iterable[str] | None, levels: int = _MOST_LEVELS) -> None:
    """Adds a chart's files and dependencies to the inputs.

    `named` has the values files that the build names. With None, every file of the chart's folder is an input. `levels`
    says how many levels of missing dependencies are added. With 1, a dependency's own dependencies are not.
    """
    inputs, prefix = finder.inputs, chart and chart + "/"
    if finder.tree.entry(chart):
        inputs.charts.add(chart)  # an archive
        return
    if prefix in inputs.charts:
        return
    inputs.charts.add(prefix)
    # The targets of the chart's symlinks belong to the chart, like the files in its folder.
    left_out = set() if named is None else values_of_other_builds(finder.layout, chart, named)
    inputs.charts.update(finder.whole_folder(chart, left_out))
    files = [path for path in finder.layout.below(chart) if path not in left_out]
    values = (finder.resolve("", path, path) for path in reversed(files) if _is_chart_values(finder, path))
    inputs.values[:0] = filter(None, values)
    for name in ("Chart.yaml", "requirements.yaml", "Chart.lock", "requirements.lock"):
        for dependency in dependencies_in(finder, prefix + name) if levels else ():
            _add_dependency(finder, chart, prefix + name, dependency, levels)


def _is_chart_values(finder: InputFinder, path: str) -> bool:
    folder, name = posixpath.split(path)
    return name == "values.yaml" and finder.tree.entry(posixpath.join(folder, "Chart.yaml")) is not None


def chart_file(finder: InputFinder, path: str) -> dict[str, Any]:
    """Returns the content of a Chart.yaml or a lock file with its keys in lower case, or {} if it cannot be read."""
    target = finder.resolve("", path, path)
    entry = finder.tree.entry(target) if target else None
    return finder.layout.of_content(_first_map, finder.tree.blobs.get(entry)) if entry and entry.is_file else {}


def _first_map(content: bytes) -> dict[str, Any]:
    docs = read_file("Chart.yaml", content).docs
    return folded(docs[0].body) if docs else {}


def chart_metadata(layout: Layout, chart: str) -> dict[str, Any]:
    """Returns the Chart.yaml of a chart's folder or archive, or {} if it cannot be read."""
    entry = layout.tree.entry(chart)
    if not entry or not entry.is_file:
        return chart_file(InputFinder(layout), posixpath.join(chart, "Chart.yaml"))
    with suppress(Failed):
        for path, content in unpacked(layout.tree.read(chart)).items():
            if path.partition("/")[2] == "Chart.yaml":
                return folded(parsed(content, path))
    return {}


def dependencies_in(finder: InputFinder, path: str) -> list[dict[str, Any]]:
    return list(map(folded, list_at(chart_file(finder, path), "dependencies")))


def _add_dependency(finder: InputFinder, chart: str, named_in: str, dependency: dict[str, Any], levels: int) -> None:
    name, repository = text_of(dependency.get("name", "")), text_of(dependency.get("repository") or "")
    home = posixpath.join(chart, "charts")
    archive = re.compile(rf"{re.escape(name)}(-v?[0-9].*)?\.tgz")
    is_present = any(
        (part := path[len(home) + 1 :].split("/")[0]) == name or archive.fullmatch(part)
        for path in finder.layout.below(home)
    )
    if "/" in name or name in ("", ".", ".."):
        finder.refuse(f"`{name}` is not a valid name for a chart", "give the dependency a plain name", named_in, name)
    elif repository.startswith("file://"):
        if (local := finder.file(chart, repository.removeprefix("file://"), named_in)) is not None:
            add_chart(finder, local, None, levels - 1)
            if not is_present:
                finder.inputs.links[posixpath.join(home, name)] = local
    elif repository and not is_present:
        version, target = text_of(dependency.get("version") or ""), posixpath.join(home, f"{name}-0.tgz")
        finder.inputs.remotes.append(Remote("dependency", repository, named_in, target, name, version))
        finder.inputs.downloads.setdefault(chart, []).append(repository)


def link_dependencies(inputs: BuildInputs, sandbox: Sandbox) -> None:
    for path, target in inputs.links.items():
        if os.path.dirname(os.path.dirname(path)) not in inputs.downloads:
            os.makedirs(os.path.dirname(sandbox.path(path)), exist_ok=True)
            os.symlink(sandbox.path(target), sandbox.path(path))
    if inputs.downloads:
        _download_dependencies(inputs, sandbox)


def _download_dependencies(inputs: BuildInputs, sandbox: Sandbox) -> None:
    """Runs `helm dependency build`. Helm gets a copy of the user's repository list, which has the credentials."""
    own = sandbox.run(["helm", "env", "HELM_REPOSITORY_CONFIG"]).decode().strip()
    copy = os.path.join(sandbox.scratch, "repositories.yaml")
    known = ""
    if os.path.exists(own):
        with open(shutil.copy(own, copy), encoding="utf-8") as file:
            known = file.read()
    sandbox.env["HELM_REPOSITORY_CONFIG"] = copy
    for index, url in enumerate(sorted({url for urls in inputs.downloads.values() for url in urls})):
        if url.startswith(("http://", "https://")) and url.rstrip("/") not in known:
            sandbox.run(["helm", "repo", "add", "--", f"gitops-guard-{index}", url])
    # The innermost charts go first, because Helm packs a chart with the dependencies that it has at that moment.
    for chart in sorted(inputs.downloads, key=lambda chart: chart not in inputs.links.values()):
        sandbox.run(["helm", "dependency", "build", "--", sandbox.path(chart)])
