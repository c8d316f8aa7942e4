"""Applies an Application's `helm` options to a release."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...values.data import list_at, map_at
from ..controller import View
from ..go_globs import go_glob, is_glob
from ..inputs import FETCHED, InputFinder
from ..plans import Artifact, Blind, Plan
from ..processes import Failed
from ..release import Release
from ..remote.access import Routes, require_allowed
from ..specs import ENCRYPTED, as_json, inside, is_set, text_at, texts_at
from .sources import Expand

_COMMA = re.compile(r"(?<!\\),")


def release_build(release: Release, options: dict[str, Any], expand: Expand, files: "ValueFiles") -> Release:
    """Returns the release with the options applied. Raises Blind, Pending and Failed."""
    flags = [] if is_set(options, "skipCrds") else ["--include-crds"]
    flags += ["--skip-tests"] if is_set(options, "skipTests") else []
    # If two parameters have the same name and the same `forceString`, Argo CD keeps the last.
    parameters = {
        (is_set(parameter, "forceString"), text_at(parameter, "name")): text_at(parameter, "value")
        for parameter in list_at(options, "parameters")
    }
    flags += [
        f"--set{'-string' * is_text}={name}={_escaped(expand(value))}" for (is_text, name), value in parameters.items()
    ]
    has_object = type(options.get("valuesObject")) is dict
    inline = as_json(map_at(options, "valuesObject")).decode() if has_object else text_at(options, "values")
    return replace(
        release,
        name=text_at(options, "releaseName") or release.name,
        namespace=text_at(options, "namespace") or release.namespace,
        value_files=files.all_of(texts_at(options, "valueFiles"), is_set(options, "ignoreMissingValueFiles")),
        skips_missing_files=is_set(options, "ignoreMissingValueFiles"),
        inline_values=(inline,) if inline else (),
        file_parameters=tuple(
            (text_at(entry, "name"), files.one(text_at(entry, "path"))) for entry in list_at(options, "fileParameters")
        ),
        flags=tuple(flags),
        skips_schemas=is_set(options, "skipSchemaValidation"),
    )


def _escaped(value: str) -> str:
    return value if value.startswith("{") and value.endswith("}") else _COMMA.sub(r"\\,", value)


class ValueFiles:
    """Finds values files, and brings those of another source into the plan's layout."""

    def __init__(
        self, plan: Plan, view: View, chart: Release, expand: Expand, referred: Callable[[str], Artifact | None]
    ) -> None:
        self._plan, self._view, self._chart, self._expand, self._referred = plan, view, chart, expand, referred
        self._own = Artifact(plan.layout, plan.in_repository)
        self._brought: dict[str, str | None] = {}
        plan.in_repository = lambda path: self._brought[path] if path in self._brought else self._own.own_path(path)

    def all_of(self, written: list[str], skips_missing: bool) -> tuple[str, ...]:
        """Returns the paths of the values files in order, with globs expanded.

        A file that is named directly keeps its position, even if an earlier glob matches it.
        """
        located = list(map(self._locate, written))
        named = {self._bring(source, path) for source, path in located if not is_glob(path)}
        found = []
        for source, path in located:
            if not is_glob(path):
                found.append(self._bring(source, path))
                continue
            if source is self._own and self._chart.remote:
                raise Blind(f"the glob {path} is for the files of a remote chart", "name its values files")
            matches = sorted(
                filter(go_glob(path, "doublestar", True), source.layout.below("")), key=lambda file: file.split("/")
            )
            if not matches and not skips_missing:
                raise Failed(f"no values file matches {path}", "fix the glob, or set `ignoreMissingValueFiles`")
            found += [file for match in matches if (file := self._bring(source, match)) not in named]
        return tuple(dict.fromkeys(found))

    def one(self, written: str) -> str:
        return self._bring(*self._locate(written))

    def _locate(self, written: str) -> tuple[Artifact, str]:
        name, _, rest = written.partition("/")
        if name.startswith("$") and (source := self._referred(name[1:])):
            self._plan.depend_on(source)
            return source, inside("", self._expand(rest))
        written = self._expand(written)
        if not re.match(r"[a-z][a-z0-9+.-]*://", written):
            return self._own, inside(self._chart.chart, written)
        if not written.startswith(("https://", "http://")):
            raise Blind(f"its values file {written} needs a Helm plugin", "review changes to it by hand")
        require_allowed(self._view.environment.remote, written, "its values file")
        from ..remote.downloads import File

        layout = self._view.layout
        entry = layout.tree.blobs.add(self._view.result(File(Routes.of(self._view.environment), written)).content)
        return Artifact(layout.with_only({(path := f"download-{entry.id}"): entry}), lambda path: None), path

    def _bring(self, source: Artifact, path: str) -> str:
        """Returns a file's path in the plan's layout. A file of another source is first copied into that layout."""
        finder = InputFinder(source.layout)
        target = finder.file("", path, path)
        self._plan.depend_on(source, finder.inputs.paths)
        if finder.inputs.faults:
            raise Failed(finder.inputs.faults[0].problem, finder.inputs.faults[0].cure)
        entry = source.layout.tree.entry(target) if target else None
        if entry and entry.is_file and ENCRYPTED.encode() in source.layout.tree.blobs.get(entry):
            raise Blind(f"its values in {path} are encrypted", "review changes to it by hand")
        if (source.layout is self._own.layout and not self._chart.remote) or source is self._own:
            return path
        copy = f"{FETCHED}values-{'here' if source.own_path(path) else entry and entry.id}/{path}"
        self._brought[copy] = source.own_path(target or path)
        self._plan.layout = self._plan.layout.with_files({copy: entry} if entry else {})
        return copy
