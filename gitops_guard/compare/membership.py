"""Works out which environment each file belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from ..policy.rules import Environment, Policy
from ..repo.trees import LINK, EditedTree, Tree
from .file_state import FileState, ParseCache, in_chart_templates
from .tree_index import is_kustomization

if TYPE_CHECKING:
    from .graph_pair import GraphPair
    from .sparing.spared import Spared


class Membership:
    """Maps files to environments.

    A file is an environment's input if one of its builds names the file on either side.
    """

    def __init__(
        self,
        policy: Policy,
        base_policy: Policy,
        tree: EditedTree,
        parse_cache: ParseCache,
        graphs: dict[str, "GraphPair"],
        spared: "Spared | None" = None,
    ) -> None:
        """The `spared` clusters read no edited file.

        Their graphs are made only when a caller asks about another file.
        """
        self.policy, self.tree, self.graphs, self._spared = policy, tree, graphs, spared
        self.environments = policy.environments
        self.base_environments = {
            name: base_policy.environments.get(name, environment) for name, environment in self.environments.items()
        }
        # The clusters of fleets that only one side has.
        self.added = _only_in(self.environments, self.base_environments)
        self.removed = _only_in(self.base_environments, self.environments)
        every = [build for pair in graphs.values() for build in pair.inputs]
        syntaxes = {path: syntax for build in every for path, syntax in build.syntaxes.items()}
        self.parse_cache = parse_cache.with_syntaxes(syntaxes)
        self._inputs = {path for pair in graphs.values() for path in pair.paths}
        self._folders = tuple({folder for pair in graphs.values() for folder in pair.folders})
        self._values = {path for build in every for path in build.values}
        self._charts = {chart for build in every for chart in build.charts}
        self._chart_folders = tuple(chart for chart in self._charts if chart[-1:] in ("", "/"))
        self.secret_files = {path for build in every for path in build.secret_files}
        self._indexes = {side: parse_cache.index(side) for side in (tree.base, tree)}
        self._holders: dict[str, list[str]] = {}
        self._by_folder: dict[str, set[str]] = defaultdict(set)
        for name, environment in (*self.environments.items(), *self.base_environments.items()):
            for folder in environment.folders:
                self._by_folder[folder].add(name)

    def is_redefined(self, name: str) -> bool:
        return self.environments[name].meaning != self.base_environments[name].meaning

    def is_input(self, path: str) -> bool:
        if path in self._inputs or path.startswith(self._folders):
            return True
        return any(pair.reads(path) for pair in self._spared_readers(path))

    def is_input_of(self, name: str, path: str) -> bool:
        if name in self.graphs:
            return self.graphs[name].reads(path)
        return any(pair.name == name and pair.reads(path) for pair in self._spared_readers(path))

    def _spared_readers(self, path: str) -> Iterable["GraphPair"]:
        return self._spared.graphs(path) if self._spared and path not in self.tree.edits else ()

    def every_pair(self) -> Iterator["GraphPair"]:
        """Yields the graphs of all environments.

        Spared clusters come last, and their first builds run only on demand.
        """
        yield from self.graphs.values()
        yield from self._spared.graphs() if self._spared else ()

    def is_chart_code(self, path: str) -> bool:
        is_values = path in self._values and not in_chart_templates(self.tree, path)
        return not is_values and (path in self._charts or path.startswith(self._chart_folders))

    def is_visible(self, path: str, side: Tree | None = None) -> bool:
        """Returns whether the guard looks at a file.

        `ignore` does not hide a build's input, a manifest that a link leads to, or a manifest that the change lists in
        a kustomization.
        """
        if not self.policy.ignores(path) or self.is_input(path):
            return True
        if any(self.base_environments[name].holds_as_written(path) for name in self.removed):
            return True
        is_linked = not all(map(self.policy.ignores, self._aliases(path, side)))
        return is_linked or (side is not self.tree.base and path in self._newly_listed)

    def holds(self, name: str, path: str, side: Tree | None = None) -> bool:
        """Returns whether the environment deploys the file as written, on the given side or else on either side."""
        return name in self.holders(path) and (side is None or self._holds(name, path, side))

    def holders(self, path: str) -> list[str]:
        """Returns the environments that deploy the file as written, on either side."""
        if self._by_folder and path not in self._holders:
            names = (path, *self._aliases(path, None))
            folders = {"", *(alias[: at + 1] for alias in names for at, sign in enumerate(alias) if sign == "/")}
            near = {name for folder in folders for name in self._by_folder.get(folder, ())}
            self._holders[path] = [name for name in sorted(near) if self._holds(name, path, None)]
        return self._holders.get(path, [])

    def _holds(self, name: str, path: str, side: Tree | None) -> bool:
        if side and name in (self.removed if side is self.tree else self.added):
            return False
        is_listed = any(
            self._lists(environments[name], path, side) for environments in (self.environments, self.base_environments)
        )
        return is_listed and not self.policy.is_policy_file(path) and not self.is_input_of(name, path)

    def _lists(self, environment: Environment, path: str, side: Tree | None) -> bool:
        names = (path, *self._aliases(path, side)) if environment.files else ()
        return any(map(environment.holds_as_written, names))

    def _aliases(self, path: str, side: Tree | None) -> list[str]:
        indexes = [self._indexes[side]] if side else self._indexes.values()
        return [alias for index in indexes for alias in index.aliases(path)]

    def reads(self, name: str, path: str) -> bool:
        return self.is_input_of(name, path) or self.holds(name, path)

    def is_outside_environments(self, path: str, side: Tree | None = None) -> bool:
        if self.environments and (self.is_input(path) or self.holders(path)):
            return False
        return self.is_visible(path, side)

    @cached_property
    def _newly_listed(self) -> set[str]:
        edited = [path for path in self.tree.edits if is_kustomization(path) and not self.policy.ignores(path)]
        if not edited:
            return set()
        old, new = (
            index.reached((path for path in index.kustomizations if not self.policy.ignores(path)), with_patches=True)
            for index in self._indexes.values()
        )
        return new - old

    def files_with_a_new_role(self) -> list[str]:
        """Returns the unedited files whose environment or role an edited link or kustomization may alter."""
        tree, (old, new) = self.tree, self._indexes.values()
        entries = (side.entry(path) for path in tree.edits for side in (tree.base, tree))
        if not any(map(is_kustomization, tree.edits)) and not any(entry and entry.mode == LINK for entry in entries):
            return []
        paths = {*filter(self.policy.ignores, self._newly_listed), *(old.odd_manifests ^ new.odd_manifests)}
        if old.links != new.links:
            paths.update(path for path in tree.entries if set(old.aliases(path)) != set(new.aliases(path)))
        return sorted(path for path in paths if path not in tree.edits and not self.is_input(path))

    def state(self, name: str | None, side: Tree) -> FileState:
        """Returns an environment's files, without its rendered output.

        With no name, returns the files outside them all.
        """

        def is_visible(path: str) -> bool:
            return self.is_visible(path, side)

        if name is None:
            return FileState(
                self.parse_cache,
                side,
                None,
                lambda path: self.is_outside_environments(path, side),
                is_visible=is_visible,
            )
        environment = (self.environments if side is self.tree else self.base_environments)[name]
        return FileState(
            self.parse_cache,
            side,
            name,
            (lambda path: self._lists(environment, path, side) and self.holds(name, path))
            if environment.files
            else None,
            lambda path: self.is_input_of(name, path),
            is_visible,
            prefixes=[*environment.folders, *self._indexes[side].links.values()],
        )


def _only_in(side: Mapping[str, Environment], other: Mapping[str, Environment]) -> list[str]:
    return [name for name, environment in side.items() if other[name].is_absent and not environment.is_absent]
