"""Implements the `kustomize` source: finds the files that a kustomization reads, at any depth, and builds it."""

import posixpath
import re
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from ..errors import MissingProgram
from ..policy.rules import Kustomize
from ..read.faults import ReadError
from ..read.files import read_manifests
from ..read.kustomization import (
    NAMES,
    as_list,
    folded,
    generator_files,
    has_keys_differing_in_case,
    is_inline,
    secret_files,
    texts,
)
from ..repo.trees import Entry
from ..values.data import map_at, text_of
from .argocd.build_options import Needs, stops_under
from .blame import nonsense_from
from .builder import Builder
from .helm import add_chart, link_dependencies
from .inputs import FETCHED, BuildInputs, InputFinder, Layout, Remote, RenderFault
from .kustomize_program import KustomizeProgram
from .processes import Failed
from .sandbox import Sandbox
from .small_schema import may_refer_to_schema
from .written_names import keeps_names

_PLUGIN_LISTS = ("generators", "transformers", "validators")
# A kustomization of plugin configurations may have only these keys. With a patch, it could point a plugin at any path.
_PLAIN_KEYS = {"apiversion", "kind", "metadata", "resources", "bases", "nameprefix", "namesuffix", "namespace"}
_MOST_FOLDERS_DEEP = 100
_SMALL_INPUTS = 256 * 1024
_REFUSES_HELM = re.compile(r"unable to run: 'helm version -c|this plugin requires helm V3 but got")


class KustomizeBuilder(Builder[Kustomize]):
    def inputs(self, build: Kustomize, layout: Layout) -> BuildInputs:
        walk = _walk_from(build.folder, layout)
        stops = stops_under(build.options, walk.needs) if build.options else []
        return replace(walk.inputs, stops=[*walk.inputs.stops, *stops])

    def run(self, build: Kustomize, inputs: BuildInputs, sandbox: Sandbox) -> bytes:
        flags: list[str] = []
        program = KustomizeProgram(sandbox)
        if inputs.needs_helm:
            flags += ["--enable-helm", f"--helm-command={sandbox.program('helm')}"]
            flags += program.capability_flags(build.capabilities) if build.capabilities else []
        elif not inputs.remotes and sum(len(content) for _mode, content in sandbox.files.values()) < _SMALL_INPUTS:
            # Go then collects garbage less often, which saves a small build a seventh of its time and costs a few MB.
            # Charts do not get this setting: a small chart may print much, and Helm could exceed the memory limit.
            sandbox.env.setdefault("GOGC", "400")
        link_dependencies(inputs, sandbox)
        # A generator's files are left out. Kustomize reads them as data, so a `$ref` comment in them has no effect.
        manifests = filter(inputs.is_resource_or_patch, sandbox.files)
        contents = [sandbox.files[path][1] for path in manifests] if _may_swap_schema(build, inputs) else None
        try:
            return program.build(sandbox.path(build.folder), flags, contents)
        except Failed as error:
            # Every such build would fail on the base and the proposal, which would look like a fault of the repository.
            if _REFUSES_HELM.search(str(error)):
                cause = f"`{program.name}` on PATH is too old to run Helm 4, which `helmCharts` needs here"
                raise MissingProgram("kustomize", cause, "install kustomize 5.8.1 or later, or Helm 3") from None
            raise

    def check_unreadable(self, output: bytes, error: ReadError) -> None:
        """Blames kustomize if its output is not YAML at all, because it writes the output with a YAML library.

        Output that is valid YAML may have been spoiled by Flux's variables, which is a fault of the input.
        """
        if not error.is_past_limit and not _is_yaml(output):
            raise nonsense_from("kustomize")


def _may_swap_schema(build: Kustomize, inputs: BuildInputs) -> bool:
    """Returns whether the small schema may be added to the build's kustomization.

    All that the build reads must be in its files, and the kustomization must not also be read as data.
    """
    own_paths = {posixpath.join(build.folder, name) for name in NAMES}
    is_read_as_data = not own_paths.isdisjoint(inputs.patches | inputs.resources)
    return not (inputs.needs_helm or inputs.remotes or inputs.names_schema or is_read_as_data)


def _is_yaml(output: bytes) -> bool:
    import yaml

    try:
        for _event in yaml.parse(output, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            pass
    except yaml.YAMLError:
        return False
    return True


def may_hold_charts(folder: str, layout: Layout) -> bool:
    """Returns whether a kustomization may render a chart. A remote base counts, because it may have `helmCharts`."""
    inputs = _walk_from(folder, layout).inputs
    return inputs.needs_helm or bool(inputs.remotes)


class _Walked(NamedTuple):
    inputs: BuildInputs
    needs: Needs
    entries: dict[str, Entry | None]  # the tree's entry for each path that the walk looked at


def _walk_from(folder: str, layout: Layout) -> _Walked:
    """Returns what a kustomization reads. The result is cached, because both a plan and its build ask for it."""
    return layout.once_per_tree(("kustomization", folder), lambda: _walked_in_any_tree(folder, layout))


def _walked_in_any_tree(folder: str, layout: Layout) -> _Walked:
    """Returns the walk of a kustomization, and reuses the walk of another tree if that is still valid.

    Without symlinks and charts, a walk depends only on the paths that it looks at.
    """
    if layout.has_links():
        return _walk(folder, layout)
    own_files = tuple(layout.tree.entry(posixpath.join(folder, name)) for name in NAMES)
    walk_here = cache(partial(_walk, folder, layout))
    first = layout.once_per_run(("walk", folder, own_files), walk_here)
    is_same = all(layout.tree.entry(path) == entry for path, entry in first.entries.items())
    return first if is_same and not first.inputs.needs_helm else walk_here()


def _walk(folder: str, layout: Layout) -> _Walked:
    walk = _Walk(layout)
    if (root := walk.resolve("", folder, None)) is not None:
        walk.kustomization(root, plugins_of=None, depth=0)
    return _Walked(walk.inputs, walk.needs, {path: layout.tree.entry(path) for path in walk.inputs.paths})


class _Config(NamedTuple):
    """A parsed kustomization, or the parsed configurations of some plugins. Their keys are in lower case."""

    bodies: list[dict[str, Any]]
    faults: list[RenderFault]
    keeps_names: bool = False
    names_schema: bool = False


def _read_config(content: bytes) -> _Config:
    """Parses a kustomization or a plugin configuration.

    A file that kustomize may read differently is refused, because it could then name any path.
    """
    try:
        reading = read_manifests(content)
    except ReadError as error:
        return _Config([], [RenderFault(error.problem, error.cure, is_past_limit=error.is_past_limit)])
    faults = [RenderFault(ambiguity.problem, ambiguity.cure) for ambiguity in reading.ambiguities[:1]]
    in_case = RenderFault("two keys differ only in letter case, and kustomize reads them as one", "keep one")
    faults += [in_case for doc in reading.docs or () if has_keys_differing_in_case(doc.body)]
    bodies = [folded(doc.body) for doc in reading.docs or ()]
    # YAML's escapes may hide a comment in an inline patch from a search of the file.
    names_schema = any("openapi" in body for body in bodies) or may_refer_to_schema(repr(bodies).encode())
    return _Config(bodies, faults, all(map(keeps_names, bodies)), names_schema)


class _Walk(InputFinder):
    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._seen: set[tuple[str, str | None]] = set()
        self.needs = Needs()
        self.inputs.keeps_names = True

    def _note_loaded(self, folder: str, target: str | None, written: str) -> None:
        """Records a file that is outside the folder of the kustomization that names it.

        Kustomize checks this after it has followed symlinks.
        """
        # A fetched file replaces a URL, and kustomize may always read a URL.
        if not target or not self.tree.entry(target) or target.startswith(FETCHED):
            return
        if folder and not target.startswith(f"{folder}/"):
            self.needs.outside_files.setdefault(target, written)

    def _loaded(self, folder: str, written: str, named_in: str | None) -> str | None:
        """Like `file`, for a file that kustomize itself reads. The other files of a chart are read by Helm."""
        target = self.file(folder, written, named_in)
        self._note_loaded(folder, target, written)
        return target

    def kustomization(self, folder: str, plugins_of: str | None, depth: int) -> None:
        """Adds everything that the kustomization in `folder` reads to the inputs.

        If `plugins_of` is set, its resources configure plugins for that folder, and their paths are relative to it.
        """
        if (folder, plugins_of) in self._seen:
            return
        self._seen.add((folder, plugins_of))
        for name in NAMES:
            path = self._loaded(folder, name, None)
            for body in self._bodies(path, self._content(path)):
                if depth > _MOST_FOLDERS_DEEP:
                    self.refuse("kustomizations are nested more than 100 deep", "flatten them", path)
                elif plugins_of is not None and (extra := sorted(set(body) - _PLAIN_KEYS)):
                    problem = f"`{extra[0]}` would alter plugin configurations, so the files that they read are unknown"
                    self.refuse(
                        problem, "list them under `resources` and nothing more", path, extra[0], is_blind_spot=True
                    )
                elif path:
                    self._fields(folder, path, body, plugins_of, depth)

    def _content(self, path: str | None) -> bytes:
        entry = self.tree.entry(path) if path else None
        return self.tree.blobs.get(entry) if entry and entry.is_file else b""

    def _bodies(self, path: str | None, content: bytes) -> list[dict[str, Any]]:
        if not content:
            return []
        config = self.layout.of_content(_read_config, content)
        self.inputs.faults += [fault._replace(file=path) for fault in config.faults]
        self.inputs.keeps_names &= config.keeps_names
        self.inputs.names_schema |= config.names_schema
        return config.bodies

    def _fields(self, folder: str, path: str, body: dict[str, Any], plugins_of: str | None, depth: int) -> None:
        for key in ("resources", "bases", "components", *_PLUGIN_LISTS):
            root = folder if key in _PLUGIN_LISTS else plugins_of
            for written in texts(body.get(key)):
                if key in _PLUGIN_LISTS and is_inline(written):
                    self._plugins(folder, path, written.encode(errors="replace"))
                elif (target := self._loaded(folder, written, path)) is None:
                    continue
                elif not self.tree.entry(target):
                    self.kustomization(target, root, depth + 1)
                elif root is not None:
                    self._plugins(root, target, self._content(target))
                else:
                    self.inputs.resources.add(target)
        named = [*texts(body.get("crds")), *texts(body.get("configurations"))]
        named += texts(folded(body.get("openapi")).get("path"))
        patch_files, inline_patches = _patches_of(body)
        named += patch_files
        named += [text for item in as_list(body.get("replacements")) for text in texts(folded(item).get("path"))]
        for generator in map(folded, [*as_list(body.get("configmapgenerator")), *as_list(body.get("secretgenerator"))]):
            self.inputs.generated.update(texts(generator.get("name")), texts(map_at(generator, "metadata").get("name")))
            named += generator_files(generator)
        found = {written: self._loaded(folder, written, path) for written in named}
        self.inputs.patches.update(filter(None, found.values()))
        self.inputs.patch_files.update(filter(None, map(found.get, patch_files)))
        self.inputs.inline_patches.update(inline_patches)
        self.inputs.secret_files.update(filter(None, map(found.get, secret_files(body))))
        for chart in as_list(body.get("helmcharts")):
            self._chart(folder, path, folded(chart) | folded(body.get("helmglobals")))
        if "helmchartinflationgenerator" in body:
            problem = "helmChartInflationGenerator is not rendered"
            self.refuse(problem, "write it as `helmCharts`", path, "helmChartInfl", is_blind_spot=True)

    def _plugins(self, folder: str, path: str, content: bytes) -> None:
        for body in self._bodies(path, content):
            kind = text_of(body.get("kind"))
            if body.get("apiversion") != "builtin":
                cure = "the guard runs no plugins: judge these files as written, in a `files` environment"
                self.refuse(f"it needs the plugin {kind}", cure, path, kind, is_blind_spot=True)
            elif kind == "HelmChartInflationGenerator":
                self._chart(folder, path, body)
            else:
                # A built-in plugin names files in the same way as the matching fields of a kustomization.
                paths = [*texts(body.get("targetfilepath")), *texts(body.get("paths"))]
                fields = {"patches": [body, *paths], "replacements": body.get("replacements")}
                if kind.endswith("Generator"):
                    fields["secretgenerator" if kind == "SecretGenerator" else "configmapgenerator"] = body
                self._fields(folder, path, fields, None, 0)

    def _chart(self, folder: str, path: str, chart: dict[str, Any]) -> None:
        self.inputs.needs_helm = True
        self.needs.helm_in.append(path)
        name, version, repository = (text_of(chart.get(key) or "") for key in ("name", "version", "repo"))
        if problem := _unsafe(chart, f"{name}/{version}"):
            self.refuse(f"helmCharts holds {problem}", "remove it", path, is_blind_spot=True)
            return
        home = text_of(chart.get("charthome") or "charts")
        if repository and version:
            home = posixpath.join(home, f"{name}-{version}")
        target = self.file(folder, posixpath.join(home, name), path)
        values = [*texts(chart.get("valuesfile")), *texts(chart.get("additionalvaluesfiles"))]
        if target is not None and repository and not self.layout.is_folder(target):
            self.inputs.folders.add(target + "/")
            self.inputs.remotes.append(Remote("chart", repository, path, target, name, version))
        elif target is not None:
            # A chart may run its inline values as templates, and those may read any of its files.
            named = [posixpath.normpath(posixpath.join(folder, written)) for written in values]
            self._local_chart(target, None if repository or ".Files" in repr(chart) else named)
        if target is not None and not chart.get("valuesfile"):
            self._note_loaded(folder, self.resolve(target, "values.yaml", path), home)
        self.inputs.values += [
            found for written in values if (found := self._loaded(folder, written, path)) is not None
        ]

    def _local_chart(self, chart: str, named: list[str] | None) -> None:
        add_chart(self, chart, named)
        home = posixpath.join(chart, "charts")
        if chart in self.inputs.downloads or any(posixpath.dirname(link) == home for link in self.inputs.links):
            self.needs.incomplete_charts.append(chart)


def _patches_of(kustomization: dict[str, Any]) -> tuple[list[str], list[str]]:
    """Returns the paths of a kustomization's patch files as they are written, and the texts of its inline patches."""
    files: list[str] = []
    inline: list[str] = []
    for key in ("patchesstrategicmerge", "patches"):
        for text in texts(kustomization.get(key)):
            (inline if is_inline(text) else files).append(text)
    for key in ("patches", "patchesjson6902"):
        for patch in map(folded, as_list(kustomization.get(key))):
            files += texts(patch.get("path"))
            inline += texts(patch.get("patch"))
    return files, inline


def _unsafe(chart: dict[str, Any], location: str) -> str | None:
    """Describes the part of a `helmCharts` entry that would make Helm read or run something outside the repository."""
    if "confighome" in chart:
        return "`configHome`"
    if any(word.startswith("-") for value in chart.values() for word in texts(value)):
        return "a value that Helm would read as a flag"
    if re.search(r"\b(env|expandenv|getHostByName)\b", text_of(chart.get("nametemplate", ""))):
        return "a `nameTemplate` that reads the machine's environment"
    return "`..` in a chart's name" if ".." in location.split("/") else None
