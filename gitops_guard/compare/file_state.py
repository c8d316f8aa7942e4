"""Reads files as states. Each file is parsed at most once in a run, and only on demand."""

import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy

from ..diff.files import FileEdit, FileVersion, file_edit
from ..model.documents import PLAIN, Doc, Source
from ..model.states import State
from ..read.boundaries import LEAST_BYTES
from ..read.faults import MOST_BYTES
from ..read.files import Reading, read_file
from ..read.names import BARE, MANIFEST, syntax_of
from ..repo.search import WordSearch
from ..repo.trees import EditedTree, Entry, Tree
from ..values.data import ABSENT
from ..values.globs import Globs
from ..values.words import Clause, meets
from .bundles import Bundle
from .tree_index import TreeIndex

_NOTHING = Reading()
_MOST_TREES = 8
_LAST = chr(sys.maxunicode) * 2


def in_chart_templates(tree: Tree, path: str) -> bool:
    parts = path.split("/") if "templates/" in path else []
    return any(
        part == "templates" and tree.entry("/".join((*parts[:index], "Chart.yaml")))
        for index, part in enumerate(parts[:-1])
    )


class ParseCache:
    def __init__(self) -> None:
        self.syntaxes: Mapping[str, str] = {}  # for the files whose syntax is decided by a build, and not by their name
        self._readings: dict[tuple[str, str, str], Reading] = {}
        self._searches: dict[Tree, dict[tuple[str, ...] | None, WordSearch]] = {}
        self._indexes: dict[Tree, TreeIndex] = {}
        self._bundles: dict[tuple[str, str, str], Bundle] = {}

    def with_syntaxes(self, syntaxes: Mapping[str, str]) -> "ParseCache":
        """Returns a view of this cache for one policy's syntaxes. The view shares everything that is parsed."""
        view = copy(self)
        view.syntaxes = syntaxes
        return view

    def index(self, tree: Tree) -> TreeIndex:
        if tree not in self._indexes:
            base = self.index(tree.base) if isinstance(tree, EditedTree) else None
            if len(self._indexes) > _MOST_TREES:
                self._indexes.clear()
            self._indexes[tree] = TreeIndex(tree, base, self.as_manifest)
        return self._indexes[tree]

    def reading(self, tree: Tree, path: str) -> Reading:
        if path in self.syntaxes:
            return self._read(tree, path, self.syntaxes[path])
        if in_chart_templates(tree, path):
            return _NOTHING
        is_manifest = syntax_of(path) == MANIFEST or path in self.index(tree).odd_manifests
        return self._read(tree, path, MANIFEST if is_manifest else syntax_of(path))

    def as_manifest(self, tree: Tree, path: str) -> list[Doc]:
        """Reads a file as a manifest, regardless of its folder and its name."""
        return self._read(tree, path, MANIFEST).docs or []

    def _read(self, tree: Tree, path: str, syntax: str | None) -> Reading:
        entry = tree.entry(path)
        if not entry or not entry.is_file or not syntax:
            return _NOTHING
        if (key := (path, entry.id, syntax)) not in self._readings:
            self._readings[key] = read_file(path, tree.blobs.get(entry), syntax)
            if bundle := self._bundles.pop(key, None):
                bundle.share_with(self._readings[key])
        return self._readings[key]

    def docs(self, tree: Tree, path: str, clauses: tuple[Clause, ...] = ()) -> list[Doc]:
        """Returns the documents of a file. Documents that do not meet the clauses may be left out."""
        reading = self.reading_for(tree, path, clauses)
        return reading.docs or reading.good_docs

    def reading_for(self, tree: Tree, path: str, clauses: tuple[Clause, ...]) -> Reading:
        entry = tree.entry(path) if clauses and path.endswith((".yaml", ".yml")) else None
        if entry and entry.is_file and (key := (path, entry.id, MANIFEST)) not in self._readings:
            content = tree.blobs.get(entry)
            if LEAST_BYTES <= len(content) <= MOST_BYTES and not in_chart_templates(tree, path):
                if key not in self._bundles:
                    self._bundles[key] = Bundle(path, content)
                if (docs := self._bundles[key].meeting(clauses)) is not None:
                    return Reading(docs)
        return self.reading(tree, path)

    def file_edits(self, tree: EditedTree, paths: list[str], is_plain: Callable[[str], bool]) -> dict[str, FileEdit]:
        readable = [path for path in paths if syntax_of(path)]
        entries = [side.entry(path) for side in (tree.base, tree) for path in readable]
        tree.blobs.load(entry.id for entry in entries if entry and entry.is_file)

        def side(of: Tree, path: str, entry: Entry | None) -> FileVersion | None:
            if not entry:
                return None
            is_read = path in self.syntaxes or syntax_of(path) or self.index(of).is_manifest(path)
            content = of.blobs.get(entry) if entry.is_file and is_read else b""
            plain = Doc(ABSENT, path, None, PLAIN, content, stamp=entry)
            return FileVersion(plain, _NOTHING if is_plain(path) else self.reading(of, path))

        return {path: file_edit(path, *(side(of, path, of.entry(path)) for of in (tree.base, tree))) for path in paths}

    def search(self, tree: Tree, files: Globs | None, clauses: tuple[Clause, ...]) -> list[str]:
        """Returns the sorted paths that may meet the clauses.

        Every environment asks the same, so the result is cached.
        """
        found = self.index(tree).searches
        if (key := (files and files.patterns, clauses)) not in found:
            # The word search takes a file's syntax from its name. That is wrong for these files, so they always count.
            odd = (path for path in self.index(tree).odd_manifests if syntax_of(path) != BARE)
            odd = (path for path in odd if not files or files.matches(path))
            found[key] = sorted(dict.fromkeys([*self._search(tree, files, clauses), *odd]))
        declared = [path for path in self.syntaxes if files.matches(path) and tree.entry(path)] if files else []
        return sorted({*found[key], *declared}) if declared else found[key]

    def _search(self, tree: Tree, files: Globs | None, clauses: tuple[Clause, ...]) -> list[str]:
        """Runs the word search. An edited tree reuses its base's search, so the second side costs almost nothing."""
        searches = self._searches[tree] = self._searches.pop(tree, {})
        if len(self._searches) > _MOST_TREES:
            del self._searches[next(iter(self._searches))]
        key = files.patterns if files else None
        if key not in searches:
            own = [path for path, entry in tree.edits.items() if entry] if isinstance(tree, EditedTree) else None
            if files:
                own = [path for path in (tree.entries if own is None else own) if files.matches(path)]
            searches[key] = WordSearch(tree, own)
        found = searches[key].search(clauses)
        if isinstance(tree, EditedTree):
            found += [path for path in self._search(tree.base, files, clauses) if path not in tree.edits]
        return found


class FileState(State):
    """An environment's files as they are written.

    A reference with `file` looks in the environment's own files and inputs, or else in any visible file.
    """

    def __init__(
        self,
        parse_cache: ParseCache,
        tree: Tree,
        environment: str | None = None,
        holds: Callable[[str], bool] | None = lambda path: True,
        is_input: Callable[[str], bool] = lambda path: False,
        is_visible: Callable[[str], bool] = lambda path: False,
        prefixes: Sequence[str] = ("",),
    ) -> None:
        """`holds` tests whether the environment deploys a file as written.

        Each such file starts with one of `prefixes`.
        """
        super().__init__(environment)
        self._parse_cache, self._tree = parse_cache, tree
        self._holds, self._is_input, self._is_visible = holds, is_input, is_visible
        self._prefixes = prefixes

    def owns(self, doc: Doc) -> bool:
        return not doc.is_written or self._is_own(doc.file or "")

    def expect(self, docs: Iterable[Doc]) -> None:
        self._search_names(docs)

    def _is_own(self, path: str) -> bool:
        return bool(self._holds and self._holds(path)) or self._is_input(path)

    def candidates(self, files: Globs | None, clauses: tuple[Clause, ...]) -> Iterable[Doc]:
        paths = self._paths(files, clauses)
        return [doc for path in paths for doc in self._parse_cache.docs(self._tree, path, clauses)]

    def unparsed(self, files: Globs | None, clauses: tuple[Clause, ...]) -> list[Source]:
        paths = self._paths(files, clauses)
        readings = ((path, self._parse_cache.reading_for(self._tree, path, clauses)) for path in paths)
        return [
            Source(path, reading.error.line)
            for path, reading in readings
            if reading.error
            and (reading.bad_text is None or "\0" in reading.bad_text or meets(reading.bad_text, clauses))
        ]

    def _paths(self, files: Globs | None, clauses: tuple[Clause, ...]) -> list[str]:
        if files:
            has_own = any(map(self._is_own, self._parse_cache.search(self._tree, files, ())))
            wanted = self._is_own if has_own else self._is_visible
            return list(filter(wanted, self._parse_cache.search(self._tree, files, clauses)))
        if not self._holds:
            return []
        found = self._parse_cache.search(self._tree, None, clauses)
        spans = (found[bisect_left(found, prefix) : bisect_left(found, prefix + _LAST)] for prefix in self._prefixes)
        return sorted(filter(self._holds, {path for span in spans for path in span}))
