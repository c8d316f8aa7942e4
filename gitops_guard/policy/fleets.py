"""A fleet is an entry of `environments` with placeholders in its name.

The entry gives one environment for each cluster whose paths exist.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..model.findings import Source
from ..read.kustomization import NAMES
from ..read.names import MANIFEST, TERRAFORM_ENDINGS, syntax_of
from ..values.globs import is_literal
from .environments import compile_environment, repository_of
from .located import Located
from .placeholders import PathPattern, Values, filled, placeholders_in
from .rules import Environment, OtherRepository, Policy

# Returns the sorted paths of another repository, or of this one if given None. Returns None if the repository is not
# available.
Listing = Callable[[OtherRepository | None], Sequence[str] | None]
_KEYS_WITH_GLOBS = ("files", "argocd", "destination")


class _Need(NamedTuple):
    """A path that a source must have. If there are several globs, one match is enough."""

    patterns: tuple[PathPattern, ...]
    git: OtherRepository | None

    @property
    def placeholders(self) -> set[str]:
        return set.intersection(*(set(placeholders_in(pattern.text)) for pattern in self.patterns))


class Fleet:
    def __init__(self, name: str, entry: Located, root: Located, policy: Policy) -> None:
        """Finds the placeholders of the name that also occur in a path. Any other braces are plain text.

        If `placeholders` is empty afterwards, the entry is an ordinary environment and not a fleet.
        """
        self.name, self.source = name, Source(entry.file, entry.line)
        self._entry, self._root, self._policy = entry, root, policy
        self._compiled: dict[tuple[tuple[str, ...], tuple[bool, ...]], Environment] = {}
        wanted = placeholders_in(name)
        needs = [list(self._needs_of(source, None, wanted)) for source in entry.each()] if wanted else []
        in_paths = {placeholder for own in needs for need in own for placeholder in need.placeholders}
        self.placeholders = [placeholder for placeholder in wanted if placeholder in in_paths]
        # Other repositories are listed only if this repository's paths do not give every placeholder a value.
        local = [[need for need in own if not need.git] for own in needs]
        self._needs = local if self._are_bound_by([need for own in local for need in own]) else needs

    def _needs_of(self, source: Located, outer: OtherRepository | None, wanted: list[str]) -> Iterator[_Need]:
        git = repository_of(source, self._root, self._policy, outer)
        if git and set(wanted) & set(placeholders_in(git.url + git.ref)):
            return
        for patterns in _paths_of(source):
            if own := tuple(pattern for pattern in patterns if set(wanted) & set(placeholders_in(pattern.text))):
                yield _Need(own, git)
        for start in source["argocd"]["from"].each():
            yield from self._needs_of(start, git, wanted)

    def _are_bound_by(self, needs: list[_Need]) -> bool:
        return all(any(name in need.placeholders for need in needs) for name in self.placeholders)

    @property
    def repositories(self) -> set[OtherRepository]:
        """The other repositories whose paths give values to the placeholders."""
        return {need.git for needs in self._needs for need in needs if need.git}

    def fits(self, name: str) -> bool:
        """Whether some values of the placeholders would give an environment this name."""
        parts = filled(self.name, dict.fromkeys(self.placeholders, "\0")).split("\0")
        has_placeholder = set(placeholders_in(name)) & set(self.placeholders)
        return not has_placeholder and bool(re.fullmatch("[^/]+".join(map(re.escape, parts)), name))

    def paths(self, values: Values) -> list[str]:
        """Returns the paths that have placeholders, with the values filled in. A placeholder with no value stays."""
        patterns = (pattern for needs in self._needs for need in needs for pattern in need.patterns)
        return sorted({filled(pattern.text, values) for pattern in patterns})

    def why_unmatched(self) -> tuple[str, str]:
        """Returns the problem and its cure for a fleet that matches no cluster."""
        paths = self.paths({})
        problem = f"no value of its placeholders finds anything to build at {' and '.join(paths)}"
        if others := [name for name in placeholders_in(" ".join(paths)) if name not in self.placeholders]:
            return problem, f"put {{{others[0]}}} into the environment's name too"
        return problem, "fix its path under `environments`"

    def whole_matches(self, listing: Listing) -> list[Values]:
        return self._matches([need for needs in self._needs for need in needs], listing, {})

    def matches_of_one_source(self, listing: Listing) -> list[Values]:
        """Returns the values for which at least one source has its paths, even if the other sources lack theirs."""
        sources = filter(self._are_bound_by, self._needs if len(self._needs) > 1 else ())
        return [values for needs in sources for values in self._matches(needs, listing, {})]

    def _matches(self, needs: list[_Need], listing: Listing, known: Values) -> list[Values]:
        choices = [known]
        # A path segment such as `{region}-{stage}` can be split in several ways, so the paths with fewer placeholders
        # are matched first.
        for need in sorted(needs, key=lambda need: len(need.placeholders)):
            paths = listing(need.git) or ()
            choices = [
                values
                for so_far in choices
                for pattern in need.patterns
                for values in pattern.matches(paths, so_far, [name for name in self.placeholders if name not in so_far])
            ]
        return choices

    def environment(self, values: Values, listing: Listing) -> Environment:
        """Returns one cluster's environment, with only the sources whose paths exist.

        If no source with a placeholder exists, the cluster is absent and gets no sources at all.
        """
        exists = [bool(self._matches(needs, listing, values)) for needs in self._needs]
        is_there = any(has_paths and needs for has_paths, needs in zip(exists, self._needs, strict=True))
        return self._compile(values, tuple(has_paths and is_there for has_paths in exists))

    def unexpanded(self, is_there: bool) -> Environment:
        """Returns one environment for the whole entry, for when it matches nothing or its repository is unavailable."""
        return self._compile({}, (is_there,) * len(self._needs))

    def _compile(self, values: Values, kept: tuple[bool, ...]) -> Environment:
        key = tuple(values.get(name, "") for name in self.placeholders), kept
        if key not in self._compiled:
            name, entry = filled(self.name, values), replace(self._entry, value=_filled(self._entry.value, values))
            sources = [source for source, is_kept in zip(entry.each(), kept, strict=True) if is_kept]
            environment = compile_environment(name, entry, self._root, self._policy, sources)
            whole = environment if all(kept) else self._compile(values, (True,) * len(kept))
            self._compiled[key] = environment._replace(fleet=self.name, whole_meaning=whole.meaning)
        return self._compiled[key]


def _filled(value: Any, values: Values, key: str = "") -> Any:
    if isinstance(value, str):
        is_glob = key in _KEYS_WITH_GLOBS or (key == "kustomize" and not is_literal(value))
        return filled(value, values, is_glob)
    if isinstance(value, list):
        return [_filled(item, values, key) for item in value]
    if isinstance(value, dict):
        # The user chooses the names below these keys, so a name such as `files` has no special meaning there.
        is_data = key in ("variables", "values", "labels", "annotations")
        return {_filled(name, values): _filled(item, values, key if is_data else name) for name, item in value.items()}
    return value


def _paths_of(source: Located) -> Iterator[tuple[PathPattern, ...]]:
    """Yields the paths that a source needs, except those under Argo CD's `from`."""
    paths = [
        (_path_at(source["flux"]), _is_for_flux),
        (source["helm"]["chart"], _is_chart),
        *((values, _is_file) for values in source["helm"]["values"].each()),
        (_path_at(source["terraform"]), _is_for_terraform),
        *((variables, _is_file) for variables in source["terraform"]["var_files"].each()),
    ]
    yield from ((PathPattern(at.value, False, is_usable),) for at, is_usable in paths if at.value)
    if "kustomize" in source:
        yield (PathPattern(source["kustomize"].value, True, _is_kustomization),)
    for at in (source["files"], source["argocd"]):
        globs = [] if isinstance(at.value, dict) else at.texts()
        yield tuple(PathPattern(glob, True, _is_manifest) for glob in globs if not glob.startswith("!"))


def _path_at(at: Located) -> Located:
    return at["path"] if isinstance(at.value, dict) else at


def _is_file(path: str, below: str) -> bool:
    return not below


def _is_manifest(path: str, below: str) -> bool:
    return syntax_of(path) == MANIFEST


def _is_kustomization(path: str, below: str) -> bool:
    return below in NAMES


def _is_for_flux(path: str, below: str) -> bool:
    return below.endswith((".yaml", ".yml")) or below.rpartition("/")[2] in NAMES


def _is_chart(path: str, below: str) -> bool:
    return below == "Chart.yaml" or (not below and path.endswith(".tgz"))


def _is_for_terraform(path: str, below: str) -> bool:
    return "/" not in below and below.endswith(TERRAFORM_ENDINGS)
