"""A Helm release as Flux or Argo CD makes it: with inline values, parameters and post-renderers."""

import os
import posixpath
import re
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from ..policy.rows import Capabilities
from .builder import Builder
from .helm import add_chart, helm_template, link_dependencies, values_flag
from .inputs import FETCHED, BuildInputs, InputFinder, Layout, Remote
from .kustomize import kustomize_build
from .output import SEPARATOR
from .processes import Failed
from .sandbox import Sandbox
from .specs import as_json, merged, parsed

REMOTE_CHART = FETCHED + "chart"
_HOOK = re.compile(rb"""(?m)^ +["']?helm\.sh/hook["']?\s*:""")


@dataclass(frozen=True, slots=True)
class Release:
    chart: str
    name: str
    namespace: str
    capabilities: Capabilities
    remote: Remote | None = None  # fetched into `chart`, only if the build is run
    default_values: tuple[str, ...] = ()  # files that replace the chart's values.yaml
    value_files: tuple[str, ...] = ()
    skips_missing_files: bool = False
    inline_values: tuple[str, ...] = ()  # these win over the files
    file_parameters: tuple[tuple[str, str], ...] = ()
    flags: tuple[str, ...] = ()
    skips_schemas: bool = False
    post_renderers: tuple[bytes, ...] = ()  # each a kustomization, whose one resource is `release.yaml`
    post_renders_hooks: bool = True


class ReleaseBuilder(Builder[Release]):
    def inputs(self, build: Release, layout: Layout) -> BuildInputs:
        finder = InputFinder(layout)
        inputs = finder.inputs
        inputs.needs_helm, inputs.skips_schemas = True, build.skips_schemas
        if build.remote and not layout.is_folder(build.chart):
            inputs.remotes.append(build.remote)
        elif (chart := finder.file("", build.chart, None)) is not None:
            add_chart(finder, chart)
        named = (*build.default_values, *build.value_files, *(path for _, path in build.file_parameters))
        inputs.values += [path for each in named if (path := finder.file("", each, None)) is not None]
        return inputs

    def run(self, build: Release, inputs: BuildInputs, sandbox: Sandbox) -> bytes:
        link_dependencies(inputs, sandbox)
        if defaults := _present(build.default_values, build, sandbox):
            layers = (parsed(Path(sandbox.path(path)).read_bytes(), path) or {} for path in defaults)
            content, target = as_json(reduce(merged, layers)), Path(sandbox.path(build.chart), "values.yaml")
            target.unlink(missing_ok=True)
            target.write_bytes(content)
        files = [sandbox.path(path) for path in _present(build.value_files, build, sandbox)]
        for index, text in enumerate(build.inline_values):
            files.append(sandbox.write(f"values-{index}.yaml", text.encode(errors="replace")))
        flags = [*map(values_flag, files), *build.flags, *_file_flags(build, sandbox)]
        output = helm_template(sandbox, build.chart, build.name, build.namespace, build.capabilities, flags)
        return _post_rendered(output, build, sandbox) if build.post_renderers else output


def _present(paths: tuple[str, ...], build: Release, sandbox: Sandbox) -> list[str]:
    missing = [path for path in paths if not os.path.isfile(sandbox.path(path))]
    if missing and not build.skips_missing_files:
        raise Failed(f"the values file {missing[0]} does not exist", "commit it, or fix its path")
    return [path for path in paths if path not in missing]


def _file_flags(build: Release, sandbox: Sandbox) -> list[str]:
    flags = []
    for index, (name, path) in enumerate(build.file_parameters):
        # With either sign, the name could give Helm a path of its own to read.
        if "=" in name or "," in name or name.endswith("\\"):
            raise Failed(f"`{name}` is no name for a file parameter", "give it the path of one value")
        copy = sandbox.write(f"parameter-{index}", Path(sandbox.path(path)).read_bytes())
        flags.append(f"--set-file={name}={copy}")
    return flags


def _post_rendered(output: bytes, build: Release, sandbox: Sandbox) -> bytes:
    chunks = SEPARATOR.split(output)
    hooks = [] if build.post_renders_hooks else list(filter(_HOOK.search, chunks))
    output = b"\n---\n".join(chunk.removesuffix(b"\n") for chunk in chunks if chunk not in hooks) + b"\n"
    for index, kustomization in enumerate(build.post_renderers):
        sandbox.write(f"post-renderer-{index}/release.yaml", output)
        folder = posixpath.dirname(sandbox.write(f"post-renderer-{index}/kustomization.yaml", kustomization))
        output = kustomize_build(sandbox, folder)
    return b"---\n".join((output, *hooks))
