"""Implements the `git` generator, which gives a row of parameters for each folder, or for each object in a file."""

import posixpath
from collections.abc import Callable
from typing import Any

from ...values.data import list_at
from ..go_globs import go_glob, is_glob
from ..inputs import InputFinder
from ..plans import Artifact, Plan
from ..processes import Failed
from ..specs import is_set, parsed, text_at
from .templates import Parameters, flattened, normalized


def git_rows(spec: Any, artifact: Artifact, is_go: bool, plan: Plan) -> list[Parameters]:
    """Returns a row of parameters for each folder or object that the generator selects. Raises Failed."""
    plan.depend_on(artifact)
    prefix = text_at(spec, "pathParamPrefix")
    if patterns := list_at(spec, "directories"):
        paths = [path.split("/") for path in artifact.layout.below("")]
        every = {"/".join(steps[:length]) for steps in paths for length in range(1, len(steps))}
        folders = _chosen([folder for folder in sorted(every) if "/." not in f"/{folder}"], patterns, _matches_folder)
        plan.folders |= {f"{own}/" for folder in folders if (own := artifact.own_path(folder))}
        return [_path_parameters(folder, None, prefix, is_go) for folder in folders]
    if not (patterns := list_at(spec, "files")):
        raise Failed("a git generator has neither `directories` nor `files`", "give it one of them")
    files = _chosen(artifact.layout.below(""), patterns, _matches_file)
    finder = InputFinder(artifact.layout)
    targets = [finder.file("", path, path) for path in files]
    plan.depend_on(artifact, finder.inputs.paths)
    rows = []
    for path, target in zip(files, targets, strict=True):
        if not target or not (entry := artifact.layout.tree.entry(target)) or not entry.is_file:
            raise Failed(f"{path} leads to no file in the repository", "keep what a generator reads inside it")
        content = parsed(artifact.layout.tree.read(target), path)
        for item in content if type(content) is list else [{} if content is None else content]:
            if type(item) is not dict:
                raise Failed(f"{path} holds neither an object nor a list of objects", "fix it, or exclude it")
            of_path = _path_parameters(posixpath.dirname(path) or ".", posixpath.basename(path), prefix, is_go)
            rows.append((item if is_go else flattened(item)) | of_path)
    return rows


def _chosen(paths: list[str], patterns: list[Any], matches: Callable[[str, str], object]) -> list[str]:
    """Returns the paths that match a pattern. An `exclude` pattern wins, wherever it is in the list."""
    wanted, excluded = (
        [text_at(entry, "path") for entry in patterns if is_set(entry, "exclude") is side] for side in (False, True)
    )
    return [
        path
        for path in paths
        if any(matches(pattern, path) for pattern in wanted) and not any(matches(pattern, path) for pattern in excluded)
    ]


def _matches_folder(pattern: str, path: str) -> object:
    return go_glob(pattern)(path)


def _matches_file(pattern: str, path: str) -> object:
    """Matches a path as `git ls-files` does, so `*` also matches a slash."""
    pattern = posixpath.normpath(pattern)
    if is_glob(pattern):
        return go_glob(pattern, "crosses", negation="!^")(path)
    return pattern in (".", path) or path.startswith(pattern + "/")


def _path_parameters(folder: str, file: str | None, prefix: str, is_go: bool) -> Parameters:
    names = {"basename": posixpath.basename(folder)} | ({"filename": file} if file else {})
    names |= {f"{key}Normalized": normalized(name) for key, name in names.items()}
    if is_go:
        parameters = {"path": {"path": folder, **names, "segments": folder.split("/")}}
        return {prefix: parameters} if prefix else parameters
    key = f"{prefix}.path" if prefix else "path"
    steps = {f"{key}[{index}]": step for index, step in enumerate(folder.split("/"))}
    return {key: folder, **{f"{key}.{name}": text for name, text in names.items()}, **steps}
