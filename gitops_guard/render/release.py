"""Renders a Helm release as Flux or Argo CD does, with inline values, parameters and post-renderers."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

from ..policy.rules import Capabilities
from .builder import Builder
from .chart_version import add_version_suffix
from .dependencies import check_dependencies, failed_checks
from .helm import add_chart, helm_template, link_dependencies, values_flag
from .inputs import FETCHED, BuildInputs, InputFinder, Layout, Remote
from .output import Printed
from .plain_words import with_placeholders, with_words
from .post_render import post_rendered, split_off_crds
from .processes import Failed
from .sandbox import Sandbox
from .specs import as_json, merged, parsed

REMOTE_CHART = FETCHED + "chart"
# These replace an unknown value in extra renders. The number reveals fields that a chart computes from the value, as
# with `int`. The empty text reveals fields that depend on an `if`.
_OTHER_VALUES = ("7", "")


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
    placeholders: tuple[str, ...] = ()  # the `${NAME}` of each unknown variable in the inline values
    unknown_values: tuple[str, ...] = ()  # the placeholder of each value in the flags that git does not show
    skips_schemas: bool = False
    post_renderers: tuple[bytes, ...] = ()  # kustomizations whose only resource is `release.yaml`
    post_render_strategy: str = ""
    is_by_flux: bool = False  # Flux calls Helm's library against the cluster; Argo CD runs `helm template`
    runs_tests: bool = False  # test hooks are rendered either way
    is_upgrade: bool = False
    version_suffix: str = ""  # added to the chart's version, after a `+`


class ReleaseBuilder(Builder[Release]):
    def inputs(self, build: Release, layout: Layout) -> BuildInputs:
        finder = InputFinder(layout)
        inputs = finder.inputs
        inputs.needs_helm, inputs.skips_schemas = True, build.skips_schemas
        named = (*build.default_values, *build.value_files, *(path for _, path in build.file_parameters))
        if build.remote and not layout.is_folder(build.chart):
            inputs.remotes.append(build.remote)
        elif (chart := finder.file("", build.chart, None)) is not None:
            # A chart may run its inline values as templates, and those may read any of its files.
            is_whole = build.remote or ".Files" in repr((build.inline_values, build.flags))
            # Neither controller brings in the dependencies of a dependency.
            add_chart(finder, chart, None if is_whole else named, levels=1)
            check_dependencies(finder, chart, build.is_by_flux)
        if build.is_by_flux:
            inputs.remotes = [remote._replace(is_by_flux=True) for remote in inputs.remotes]
            # Helm splits each name at its commas.
            inputs.served_apis = sum(name.count(",") + 1 for name in build.capabilities.api_versions if name)
        inputs.values += [path for written in named if (path := finder.file("", written, None)) is not None]
        return inputs

    def run(self, build: Release, inputs: BuildInputs, sandbox: Sandbox) -> Printed:
        link_dependencies(inputs, sandbox)
        if build.version_suffix:
            add_version_suffix(Path(sandbox.path(build.chart)), build.version_suffix)
        if defaults := _present(build.default_values, build, sandbox):
            layers = (parsed(Path(sandbox.path(path)).read_bytes(), path) or {} for path in defaults)
            content, target = as_json(reduce(merged, layers)), Path(sandbox.path(build.chart), "values.yaml")
            target.unlink(missing_ok=True)
            target.write_bytes(content)
        printed = _printed(build, sandbox)
        stops = tuple(failed_checks(inputs.version_checks, sandbox))
        others = (_with_other_value(build, value, sandbox) for value in _OTHER_VALUES if build.unknown_values)
        return printed._replace(stops=stops, with_other_values=tuple(others))


def _printed(build: Release, sandbox: Sandbox) -> Printed:
    output, upgrade_fails = _templated_with_unknowns(build, sandbox)
    crds, output = split_off_crds(output) if build.is_by_flux else (b"", output)
    if build.post_renderers:
        output = post_rendered(output, build.post_renderers, build.post_render_strategy, sandbox)
    return Printed(output, crds, upgrade_fails=upgrade_fails)


def _with_other_value(build: Release, value: str, sandbox: Sandbox) -> bytes:
    """Returns the output with `value` in place of each unknown value."""
    flags = build.flags
    for placeholder in build.unknown_values:
        flags = tuple(flag.replace(placeholder, value) for flag in flags)
    try:
        return _printed(replace(build, flags=flags, unknown_values=()), sandbox).text
    except Failed:
        return b""  # The chart may reject this value, for example because it is too short.


def _templated_with_unknowns(build: Release, sandbox: Sandbox) -> tuple[bytes, bool | None]:
    """Like `_templated`, but tries again with plain words in place of the placeholders if Helm fails.

    The cause may be the text `${NAME}`, which Helm never gets in the cluster.
    """
    placeholders = (*build.placeholders, *build.unknown_values)
    try:
        return _templated(build, sandbox)
    except Failed as error:
        if placeholders and not error.is_past_limit:
            values, flags = (with_words(texts, placeholders) for texts in (build.inline_values, build.flags))
            with suppress(Failed):
                output, upgrade_fails = _templated(replace(build, inline_values=values, flags=flags), sandbox)
                return with_placeholders(output, placeholders), upgrade_fails
        raise


def _templated(build: Release, sandbox: Sandbox) -> tuple[bytes, bool | None]:
    """Returns Helm's output, and whether the upgrade fails (None if no upgrade was tried)."""
    files = [sandbox.path(path) for path in _present(build.value_files, build, sandbox)]
    for index, text in enumerate(build.inline_values):
        files.append(sandbox.write(f"values-{index}.yaml", text.encode(errors="replace")))
    flags = [*map(values_flag, files), *build.flags, *_file_flags(build, sandbox)]
    template = partial(helm_template, sandbox, build.chart, build.name, build.namespace, build.capabilities)
    if not build.is_upgrade:
        return template(flags), None
    try:
        return template([*flags, "--is-upgrade"]), False
    except Failed as error:
        if error.is_past_limit:
            raise
    # Many charts refuse an upgrade unless they can look up their password in the cluster.
    return template(flags), True


def _present(paths: tuple[str, ...], build: Release, sandbox: Sandbox) -> list[str]:
    missing = [path for path in paths if not os.path.isfile(sandbox.path(path))]
    if missing and not build.skips_missing_files:
        raise Failed(f"the values file {missing[0]} does not exist", "commit it, or fix its path")
    return [path for path in paths if path not in missing]


def _file_flags(build: Release, sandbox: Sandbox) -> list[str]:
    flags = []
    for index, (name, path) in enumerate(build.file_parameters):
        # With one of these characters, the name could give Helm another path to read.
        if "=" in name or "," in name or name.endswith("\\"):
            raise Failed(f"`{name}` is not a valid name for a file parameter", "give it the path of one value")
        copy = sandbox.write(f"parameter-{index}", Path(sandbox.path(path)).read_bytes())
        flags.append(f"--set-file={name}={copy}")
    return flags
