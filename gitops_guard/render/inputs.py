"""Works out which files a build reads, before any program runs. Only those files are copied into its sandbox."""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakKeyDictionary

from ..repo.trees import LINK, SUBMODULE, Blobs, EditedTree, Edits, Entry, Tree

# Fetched files go below this folder. Git cannot track a file there, so a change cannot add to them.
FETCHED = ".git/"
_MOST_LINKS = 40
_OUTSIDE_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|.*\\\.\.")
_REMOTE = re.compile(r"(git::)?([a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+[:/]|github\.com[:/])", re.IGNORECASE)
_Result = TypeVar("_Result")
_BY_CONTENT: WeakKeyDictionary[Blobs, dict[Hashable, Any]] = WeakKeyDictionary()


class RenderFault(NamedTuple):
    problem: str
    cure: str
    file: str | None = None
    word: str = ""  # text on the line at fault
    needs_ci: bool = False
    is_fetch: bool = False  # a download that `remote` allows has failed
    is_outage: bool = False  # the download failed because the server is in trouble for now
    is_missing_version: bool = False  # the download failed because the server lacks that version
    is_blind_spot: bool = False  # the guard cannot build it, but a controller may
    is_past_limit: bool = False  # the limit is the guard's own, so a controller may build it
    line: int | None = None  # in `file`, where the builder knows it


class Stop(NamedTuple):
    """A reason why the controller would refuse a build that the guard is able to render.

    A stop counts only if the change causes it, because git may not show everything that the cluster has.
    """

    problem: str  # two stops with the same words are the same stop
    cure: str
    word: str = ""  # text on the line at fault
    is_certain: bool = True  # False where it depends on a version or a setting that git does not show


class VersionCheck(NamedTuple):
    """A stop that applies unless a version is in a range. Helm must compare them, so it is checked during the build."""

    version: str
    range: str
    stop: Stop


class Remote(NamedTuple):
    """A chart or a source that a build names and the repository does not hold."""

    role: str  # `source` of a kustomization, `dependency` of a chart, `chart` of `helmCharts` or of a release
    address: str
    named_in: str | None
    target: str = ""  # where the build looks for it
    name: str = ""  # the chart's name, if it is a chart
    version: str = ""  # a version, a range or a digest
    is_plain_http: bool = False
    is_by_flux: bool = False  # Flux reads versions and indexes a little differently from Helm
    # An OCIRepository, or Argo CD's `oci://` source, states whether its version is a range, and may name an artifact
    # that is not a chart. For every other source this is None.
    is_range: bool | None = None
    media_type: str = ""  # the media type of the layer that an OCIRepository selects

    @property
    def adds_digest(self) -> bool:
        """Whether Flux adds the digest to the chart's version, as it does for an OCIRepository."""
        return self.is_by_flux and self.is_range is not None

    def __str__(self) -> str:
        return (
            f"the chart {self.name}, from {self.address.partition('?')[0]},"
            if self.name
            else f"the remote source {self.address}"
        )


@dataclass(slots=True)
class BuildInputs:
    paths: set[str] = field(default_factory=set)  # includes paths that the build names and the tree lacks
    folders: set[str] = field(default_factory=set)  # folders that are read whole, with a trailing slash
    charts: set[str] = field(default_factory=set)  # chart folders, with a trailing slash, and single chart files
    values: list[str] = field(default_factory=list)  # values files; later ones win
    resources: set[str] = field(default_factory=set)  # files that a kustomization lists as resources
    patches: set[str] = field(default_factory=set)  # files that a kustomization names in any other way
    patch_files: set[str] = field(default_factory=set)  # those of `patches` that are really applied as patches
    inline_patches: set[str] = field(default_factory=set)
    keeps_names: bool = False  # if true, only a patch, a prefix or a suffix can alter a resource's kind or name
    secret_files: set[str] = field(default_factory=set)
    generated: set[str] = field(default_factory=set)  # the names that generators give
    links: dict[str, str] = field(default_factory=dict)  # a chart's local dependencies, put where Helm looks
    downloads: dict[str, list[str]] = field(default_factory=dict)  # the repositories that each chart needs
    faults: list[RenderFault] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    version_checks: list[VersionCheck] = field(default_factory=list)
    remotes: list[Remote] = field(default_factory=list)
    namespace: str | None = None  # for the rendered documents that have none
    needs_helm: bool = False
    skips_schemas: bool = False
    names_schema: bool = False  # one of its kustomizations has `openapi`, or refers to a type of a schema
    # The syntax of each file that the build evaluates, whatever the file's extension is.
    syntaxes: dict[str, str] = field(default_factory=dict)
    # If true, the files spell out the kinds of the resources, but names and other values may be computed.
    computes_names: bool = False
    served_apis: int = 0  # if not 0, the charts see only this many APIs, and not those that Helm adds

    def mapped(self, to: Callable[[str], str | None] | None, more: set[str]) -> "BuildInputs":
        """Returns these inputs with each path renamed by `to`, and with the paths in `more` added."""
        if to is None:
            return replace(self, paths=self.paths | more) if more else self

        def renamed(paths: Iterable[str]) -> list[str]:
            return [new for path in paths if (new := to(path)) is not None]

        paths, folders, charts, secrets = map(renamed, (self.paths, self.folders, self.charts, self.secret_files))
        mapped = BuildInputs(
            {*paths, *more}, set(folders), set(charts), renamed(self.values), secret_files=set(secrets)
        )
        mapped.syntaxes = {new: syntax for path, syntax in self.syntaxes.items() for new in renamed([path])}
        return mapped

    def reads(self, path: str) -> bool:
        return path in self.paths or any(map(path.startswith, self.folders))

    def is_resource_or_patch(self, path: str) -> bool:
        """Returns whether kustomize parses a file as manifests. A generator's file, for example, is only data."""
        return path in self.resources or path in self.patch_files

    def is_chart_code(self, path: str) -> bool:
        return path in self.charts or any(path.startswith(chart) for chart in self.charts if chart[-1:] in ("", "/"))


def _once(results: dict[Hashable, Any], key: Hashable, work: Callable[[], _Result]) -> _Result:
    if key not in results:
        results[key] = work()
    return cast(_Result, results[key])


class Layout:
    """A tree with a sorted list of its paths, which shows what is a folder and what is a file."""

    def __init__(self, tree: Tree, list_paths: Callable[[], list[str]] | None = None) -> None:
        self.tree = tree
        self._list_paths = list_paths or (lambda: sorted(tree.entries))
        self._tree_results: dict[Hashable, Any] = {}
        self._has_links: bool | None = None
        self._run_results = _BY_CONTENT.setdefault(tree.blobs, {})

    def of_content(self, work: Callable[[bytes], _Result], content: bytes) -> _Result:
        """Returns `work(content)`, and computes it only once in a run.

        The base, the proposal and many builds read the same files. All callers share the result, and must not alter it.
        """
        return self.once_per_run((work, content), partial(work, content))

    def once_per_tree(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        """Returns `work()`, and computes it only once for each key in this tree."""
        return _once(self._tree_results, key, work)

    def once_per_run(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        """Returns `work()`, and computes it only once for each key, across all trees of a run.

        The key must hold everything that the result depends on, and the result must not refer to a tree.
        """
        return _once(self._run_results, key, work)

    @cached_property
    def _paths(self) -> list[str]:
        return self._list_paths()

    def has_links(self) -> bool:
        """Returns whether the tree has symlinks or submodules. If not, a path need not be resolved step by step."""
        if self._has_links is None:
            self._has_links = not all(entry.is_file for entry in self.tree.entries.values())
        return self._has_links

    def with_files(self, files: Mapping[str, bytes | Entry]) -> "Layout":
        entries: Edits = {path: self.tree.blobs.add(e) if isinstance(e, bytes) else e for path, e in files.items()}
        added = [path for path in entries if not self.tree.entry(path)]
        tree = EditedTree(self.tree, entries)
        edited = Layout(tree, lambda: sorted([*self._paths, *added]) if added else self._paths)
        edited._has_links = self.has_links() or not all(entry and entry.is_file for entry in entries.values())
        return edited

    def with_only(self, entries: dict[str, Entry]) -> "Layout":
        return Layout(Tree(self.tree.blobs, lambda: entries))

    def below(self, folder: str) -> list[str]:
        if not folder:
            return self._paths
        return self._paths[bisect_left(self._paths, folder + "/") : bisect_left(self._paths, folder + "0")]

    def is_folder(self, path: str) -> bool:
        index = bisect_left(self._paths, path + "/")
        return not path or (index < len(self._paths) and self._paths[index].startswith(path + "/"))


class InputFinder:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.tree, self.inputs = layout, layout.tree, BuildInputs()

    def refuse(self, problem: str, cure: str, file: str | None, word: str = "", is_blind_spot: bool = False) -> None:
        self.inputs.faults.append(RenderFault(problem, cure, file, word, is_blind_spot=is_blind_spot))

    def resolve(self, folder: str, written: str, named_in: str | None) -> str | None:
        """Returns the path that a written name leads to, or None if it is remote or leads out of the tree.

        Symlinks on the way are followed, and become inputs too.
        """
        if _REMOTE.match(written) and "file://" not in written.lower():
            self.inputs.remotes.append(Remote("source", written, named_in))
            return None
        outside = posixpath.isabs(written) or "file://" in written.lower() or bool(_OUTSIDE_ON_WINDOWS.match(written))
        # The tools normalise the path as text first, and only then follow its symlinks.
        tidy = posixpath.normpath(posixpath.join(folder, written))
        if not (outside or tidy.startswith((".", "/")) or self.layout.has_links()):
            return tidy
        done: list[str] = []
        pending = tidy.split("/")
        links = 0
        while pending and not outside:
            part = pending.pop(0)
            if part == "..":
                outside, done = not done, done[:-1]
            elif part not in ("", "."):
                entry = self.tree.entry(path := "/".join((*done, part)))
                if entry and entry.mode == SUBMODULE:
                    self.inputs.paths.add(path)
                    problem = f"{path} is a submodule, which is not rendered"
                    self.refuse(problem, "commit its files here", named_in, written, is_blind_spot=True)
                    return None
                if entry and entry.mode == LINK:
                    self.inputs.paths.add(path)
                    target, links, named_in = os.fsdecode(self.tree.read(path)), links + 1, path
                    outside = posixpath.isabs(target) or links > _MOST_LINKS
                    pending[:0] = target.split("/")
                else:
                    done.append(part)
        if outside:
            what = f"the link {named_in}" if links else written
            self.refuse(f"{what} leads out of the repository", "keep what a build reads inside it", named_in, written)
            return None
        return "/".join(done)

    def file(self, folder: str, written: str, named_in: str | None) -> str | None:
        path = self.resolve(folder, written, named_in)
        if path is not None:
            self.inputs.paths.add(path)
        return path

    def whole_folder(self, folder: str, left_out: Set[str] = frozenset()) -> list[str]:
        """Adds a folder's files to the inputs. Returns the targets of its symlinks, folders with a trailing slash."""
        prefix = folder and folder + "/"
        if prefix in self.inputs.folders:
            return []
        if not left_out:
            self.inputs.folders.add(prefix)
        linked = []
        for path in (path for path in self.layout.below(folder) if path not in left_out):
            self.inputs.paths.add(path)
            target = None if (entry := self.tree.entry(path)) and entry.is_file else self.file("", path, path)
            if target is not None and self.layout.is_folder(target):
                linked += [target and target + "/", *self.whole_folder(target)]
            elif target is not None:
                linked.append(target)
        return linked
