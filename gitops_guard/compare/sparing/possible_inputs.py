"""Finds all the files that an environment may read on the base, from the files as they are written."""

import posixpath
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...model.documents import Doc
from ...policy.rules import ArgoCD, Environment, Files, Flux, Helm, Kustomize
from ...read.kustomization import NAMES
from ...read.names import MANIFEST, syntax_of
from ...render.archives import texts_in
from ...render.flux.start import BOOTSTRAPPED, Start, start_of
from ...render.helm import HelmBuilder
from ...render.inputs import BuildInputs, InputFinder, Layout
from ...render.kustomize import KustomizeBuilder
from ...render.specs import text_at
from ...values.addresses import repository_key
from ...values.globs import folders_of, is_literal, path_globs, tidy_path, unescaped, with_parents
from . import mentions
from .mentions import Doubt, Mention, Mentions, Role
from .sources import Sources
from .variables import Variables


@dataclass
class PossibleFiles:
    """The files that one visit may read, and the paths that those files mention."""

    paths: set[str] = field(default_factory=set)  # each path includes everything below it
    files: set[str] = field(default_factory=set)  # single files, without anything below them
    mentions: list[Mentions] = field(default_factory=list)
    has_remote_base: bool = False

    def covers(self, path: str) -> bool:
        return path in self.files or not self.paths.isdisjoint(with_parents(path))


class Reader:
    """Reads each folder and each file content once, for all clusters. Its methods raise Doubt."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self._tree = layout, layout.tree
        self._readings: dict[Hashable, PossibleFiles | None] = {}
        self._mentions: dict[Hashable, Mentions] = {}

    def read(self, role: Role, path: str) -> PossibleFiles:
        if (role, path) not in self._readings:
            self._readings[role, path] = None
            self._readings[role, path] = self._read(role, path)
        if reading := self._readings[role, path]:
            return reading
        raise Doubt

    def _read(self, role: Role, path: str) -> PossibleFiles:
        if not path:
            raise Doubt
        reading, finder = PossibleFiles({path}), InputFinder(self.layout)
        # If the path goes through a link, one controller follows the link and another skips it.
        if finder.resolve("", path, None) != path:
            raise Doubt
        below = self.layout.below(path)
        if any(not self._tree.entries[file].is_file or "/.argocd-source" in file for file in below):
            raise Doubt
        if role is Role.FILE:
            self._add_files(BuildInputs({path}), reading)
        elif role is Role.CHART or self._tree.entry(f"{path}/Chart.yaml"):
            self._add_files(HelmBuilder().inputs(Helm(path), self.layout), reading)
        if role in (Role.FOLDER, Role.COPIED):
            self._add_folder(below or [path], reading)
        if role is Role.COPIED:
            self._add_files(BuildInputs(files := {path, *below}, resources=files, patches=files), reading)
        return reading

    def _add_folder(self, files: list[str], reading: PossibleFiles) -> None:
        """Adds every file of a folder, because it depends on the controller whether a kustomization there is used."""
        listed = set[str]()
        for folder in sorted({posixpath.dirname(file) for file in files if posixpath.basename(file) in NAMES}):
            inputs = KustomizeBuilder().inputs(Kustomize(folder), self.layout)
            self._add_files(inputs, reading)
            listed |= inputs.paths
            # A patch is deployed by itself if `.sourceignore` hides its kustomization, or if a chart prints it.
            for patch in filter(
                self._is_file, inputs.patches if inputs.generated else inputs.patches.intersection(files)
            ):
                if any(found.lacks_path for found in self._mentions_in(patch, inputs)):
                    raise Doubt
        # Argo CD may take a chart's folder for a plain one, but no controller can read a template as a manifest.
        manifests = {file for file in files if syntax_of(file) == MANIFEST and not self._is_template(file)}
        unlisted = manifests - listed
        self._add_files(BuildInputs(unlisted, resources=unlisted), reading)

    def _is_template(self, file: str) -> bool:
        return "/templates/" in file and b"{{" in self._tree.read(file) and not self._spells_parent(file)

    def _spells_parent(self, file: str) -> bool:
        return any(map(mentions.may_spell_parent, texts_in(self._tree.read(file))))

    def _add_files(self, inputs: BuildInputs, reading: PossibleFiles) -> None:
        if inputs.faults or "" in inputs.folders:
            raise Doubt
        reading.files |= inputs.paths
        reading.paths.update(folder.rstrip("/") for folder in inputs.folders | inputs.charts)
        reading.has_remote_base |= any(remote.role == "source" for remote in inputs.remotes)
        self._tree.load(inputs.paths)
        for path in sorted(filter(self._is_file, inputs.paths)):
            reading.mentions += self._mentions_in(path, inputs)

    def _is_file(self, path: str) -> bool:
        return bool((entry := self._tree.entry(path)) and entry.is_file)

    def _mentions_in(self, path: str, inputs: BuildInputs) -> Iterator[Mentions]:
        content, is_yaml = self._tree.read(path), syntax_of(path) == MANIFEST or posixpath.basename(path) in NAMES
        is_of_chart = inputs.is_chart_code(path) and path not in inputs.values
        if is_of_chart:
            yield self._once(("chart", content), lambda: self._of_chart_file(path))
        if path in inputs.resources:
            yield self._once(("resources", content), lambda: mentions.of_resources(content))
        if path in inputs.patches or not (is_of_chart or path in inputs.resources):
            yield self._once((is_yaml, content), lambda: mentions.of_other_input(content, is_yaml))

    def _of_chart_file(self, path: str) -> Mentions:
        """Returns the mentions in a chart's file. A template can compute any path, so a parent there raises Doubt."""
        if self._spells_parent(path):
            raise Doubt
        return Mentions(patches=list(texts_in(self._tree.read(path))))

    def _once(self, key: Hashable, find: Callable[[], Mentions]) -> Mentions:
        if key not in self._mentions:
            self._mentions[key] = find()
        return self._mentions[key]


class _Visit(NamedTuple):
    role: Role
    path: str
    builder: Doc | None = None  # the parent whose variables the build gets, if that is known
    is_first: bool = False


class PossibleInputs:
    """Follows every path that a parent may have, until no new path is found. Raises Doubt."""

    def __init__(self, environment: Environment, reader: Reader) -> None:
        self._environment, self._reader = environment, reader
        self._readings: dict[_Visit, PossibleFiles] = {}
        self._roots = {""}  # the paths of an artifact start at the folder that it is pushed from
        self._flux: Flux | None = None
        self._start: Start | None = None
        due = {visit for source in environment.builds for visit in self._first_visits(source)}
        while due:
            self._readings |= {visit: reader.read(visit.role, visit.path) for visit in due}
            due = set(self._visits()) - self._readings.keys()
        self._refuse_unresolved()

    def covers(self, path: str) -> bool:
        return any(reading.covers(path) for reading in self._readings.values())

    def _first_visits(self, source: Hashable) -> Iterator[_Visit]:
        if getattr(source, "git", None):
            raise Doubt
        if isinstance(source, ArgoCD):
            yield from (visit for start in source.starts for visit in self._first_visits(start))
        elif isinstance(source, Flux) and not self._flux:
            self._note_start(source)
            yield _Visit(Role.FOLDER, source.path, is_first=True)
        elif isinstance(source, Kustomize) and is_literal(source.folder):
            yield _Visit(Role.FOLDER, source.folder)
        elif isinstance(source, Helm):
            yield from (_Visit(Role.CHART, source.chart), *(_Visit(Role.FILE, path) for path in source.values))
        elif isinstance(source, Files) and (wanted := path_globs(source.patterns).wanted):
            for pattern in wanted:
                start = unescaped(pattern) if is_literal(pattern) else folders_of(path_globs([pattern]))[0]
                yield _Visit(Role.FOLDER, _joined("", start))
        else:
            raise Doubt

    def _note_start(self, source: Flux) -> None:
        start = start_of(self._reader.layout, source.path, self._environment.repository)
        self._flux, self._start = source, start
        self._roots.add(start.root)
        if instance := start.instance:
            # The instance's patches apply to the Kustomization that syncs the cluster, wherever the instance's file is.
            reading = PossibleFiles(files={instance.file}, mentions=[mentions.of_written_spec(instance.spec)])
            self._readings[_Visit(Role.GUARDED, instance.file)] = reading

    def _visits(self) -> Iterator[_Visit]:
        found = set(self._resolved_mentions())
        folders = {
            _joined(root, mention.text) for mention in found if mention.role is Role.FOLDER for root in self._roots
        }
        # A patch may give a parent another folder, so a path that is relative to one folder may be relative to any.
        folders |= {visit.path for visit in self._readings if visit.is_first}
        for role, text, parent in found:
            if role in (Role.FOLDER, Role.CHART, Role.FILE, Role.COPIED):
                yield from (_Visit(role, _joined(root, text), parent) for root in self._roots)
            elif role is Role.COMPONENT:
                yield from (_Visit(Role.FOLDER, path) for path in _from_each(folders, text))
            elif role is Role.VALUES:
                yield from (_Visit(Role.FILE, path) for path in _from_each(folders, text))
            elif self._leads_elsewhere(role, text):
                raise Doubt

    def _leads_elsewhere(self, role: Role, text: str) -> bool:
        """Returns whether a mention may lead to files that are not searched here.

        Fetched files may contain a parent that reads this repository.
        """
        if role is Role.CHART_SOURCE:
            return text not in ("OCIRepository", "HelmChart")
        own_name = self._start.name if self._start else BOOTSTRAPPED
        is_own = text == own_name or repository_key(text) in self._environment.repository
        return bool(self._environment.remote) and not is_own

    def _resolved_mentions(self) -> Iterator[Mention]:
        every = [found for reading in self._readings.values() for found in reading.mentions]
        variables, sources = None, Sources(every, self._start, self._environment.repository)
        for visit, reading in self._readings.items():
            if reading.has_remote_base and self._environment.remote:
                raise Doubt
            for mention in _paths_in(reading):
                if sources.builds_elsewhere(mention.parent) and not self._may_be_fetched(mention):
                    continue
                if not _has_variable(mention):
                    yield mention
                elif visit.builder and visit.builder.kind == "Kustomization" and mention.parent:
                    variables = variables or self._variables(every)
                    texts = variables.texts_of(mention.text, visit.builder)
                    yield from (mention._replace(text=text) for text in texts)
                elif not visit.is_first:
                    raise Doubt

    def _may_be_fetched(self, mention: Mention) -> bool:
        is_generated = (
            mention.parent and text_at(mention.parent.body, "spec", "sourceRef", "kind") == "ExternalArtifact"
        )
        return bool(self._environment.remote) and not is_generated

    def _variables(self, every: list[Mentions]) -> Variables:
        # The policy's values replace a source outside git. With `remote` they are not used, because a remote chart may
        # yield that source.
        of_policy = dict(self._flux.variables) if self._flux and not self._environment.remote else {}
        data = (doc for found in every for doc in found.data)
        return Variables(data, (text for found in every for text in found.patches), of_policy)

    def _refuse_unresolved(self) -> None:
        """Raises Doubt if the first folder has a path with a variable, and no Kustomization for that folder is found.

        The first folder gets its variables from the Kustomization that syncs it.
        """
        built = {visit.path for visit in self._readings if visit.builder}
        for visit, reading in self._readings.items():
            if visit.is_first and visit.path not in built and any(map(_has_variable, _paths_in(reading))):
                raise Doubt


def _paths_in(reading: PossibleFiles) -> Iterator[Mention]:
    every = (mention for found in reading.mentions for mention in found.paths)
    return (mention for mention in every if mention.role not in (Role.GUARDED, Role.ADDRESS))


def _has_variable(mention: Mention) -> bool:
    """Returns whether a path has a variable. A leading `$NAME/` in a values file names a source, and is not one."""
    return "$" in (_without_ref(mention.text) if mention.role is Role.VALUES else mention.text)


def _without_ref(text: str) -> str:
    name, slash, rest = text.partition("/")
    return f"/{rest}" if slash and name.startswith("$") and not name.startswith(("${", "$ARGOCD", "$KUBE")) else text


def _from_each(folders: set[str], written: str) -> set[str]:
    if any(sign in written for sign in ("*", "?", "[", "://")):
        raise Doubt
    written = _without_ref(written)
    paths = {posixpath.normpath(posixpath.join(folder, written).lstrip("/")) for folder in folders}
    return {"" if path == "." else path for path in paths if path.split("/")[0] != ".."}


def _joined(root: str, written: str) -> str:
    return tidy_path(f"{root}/{written}")
