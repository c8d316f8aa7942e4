"""Finds Argo CD's entry points: the Applications and ApplicationSets that nothing else in the repository deploys."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..kube.controllers import ARGOCD_PARENTS, is_kind
from ..model.documents import Doc
from ..read.files import decode
from ..render.argocd.clusters import IN_CLUSTER
from ..render.specs import text_at
from ..values.data import children, list_at, map_at
from .entry_points import Files, cluster_folder, folder_pattern, is_address, is_in, names_for
from .environments import charts_in, values_files
from .stages import stage_word
from .survey import Environments
from .writing import is_nameable, one_or_list, slug

_IN_TEMPLATE = re.compile(r"(?m)^kind: *[\"']?Application(Set)?\b")
_MOST_FILES = 4


class Target(NamedTuple):
    """A repository and a pattern of folders that an Application or a git generator takes manifests from."""

    address: str
    pattern: str
    is_deep: bool = False


@dataclass(eq=False, slots=True)
class Start:
    """A file, a kustomization or a chart that holds Applications."""

    path: str
    kind: str  # the key that names this kind of source in a policy: `files`, `kustomize` or `helm`
    docs: list[Doc]
    targets: list[Target]

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path) if self.kind == "files" else self.path


def argocd_environments(files: Files) -> tuple[Environments, str]:
    """Returns one environment for each group of root Applications, and the address of this repository."""
    starts = list(_starts(files))
    targets = [target for start in starts for target in start.targets if files.folders_at(target.pattern)]
    own = [target.address for target in targets if target.pattern.strip("*")] or [target.address for target in targets]
    address = files.own_address(own) or files.own_address([files.origin])
    deploys = {start: _deployed(start, starts, files) for start in starts}
    roots = _roots(deploys)
    groups: dict[str, list[dict[str, Any]]] = defaultdict(list)
    by_folder = _are_clusters_apart(roots, deploys)
    for root in roots:
        is_chart = root.kind == "helm"
        stages = values_files(root.path, files.paths, files.written, is_alone=False, is_root=True) if is_chart else {}
        for stage, values in stages.items():
            groups[stage].append({"helm": {"chart": root.path or ".", "values": [values]}})
        if not stages:
            source = {"chart": root.path or "."} if is_chart else root.path or "."
            groups[_cluster_of(root) if by_folder else ""].append({root.kind: source})
    names = names_for(list(groups))
    return {names[key]: [_source(sources, starts)] for key, sources in groups.items()}, address


def by_destination(source: dict[str, Any], applications: list[Doc]) -> Environments:
    """Returns one environment for each cluster that the Applications deploy to, or none if there is only one."""
    destinations = {_destination(doc) for doc in applications}
    if len(destinations) < 2 or not all(
        cluster and is_nameable(cluster) and "@" not in cluster for cluster in destinations
    ):
        return {}
    start = source["argocd"]["from"] if isinstance(source["argocd"], dict) else {"files": source["argocd"]}
    hosts = {cluster: re.sub(r"^\w+://(api\.)?", "", cluster) for cluster in sorted(destinations)}
    short = {cluster: slug(host.partition(".")[0]) for cluster, host in hosts.items()}
    is_distinct = len(set(short.values())) == len(short) and all(name[:1].isalpha() for name in short.values())
    names = (
        names_for(list(hosts.values())) if not is_distinct else {hosts[cluster]: short[cluster] for cluster in hosts}
    )
    return {names[host]: [{"argocd": {"from": start, "destination": cluster}}] for cluster, host in hosts.items()}


def _destination(application: Doc) -> str:
    destination = map_at(application.body, "spec", "destination")
    server = text_at(destination, "server").rstrip("/")
    return IN_CLUSTER.name if server == IN_CLUSTER.server else server or text_at(destination, "name")


def _starts(files: Files) -> Iterator[Start]:
    by_file = defaultdict(list)
    for doc in files.mentioning("argoproj.io"):
        if is_kind(doc, *ARGOCD_PARENTS) and map_at(doc.body, "spec"):
            by_file[doc.file or ""].append(doc)
    held = [(folder, "kustomize", sorted(reached & by_file.keys())) for folder, reached in files.roots.items()]
    held += [(file, "files", [file]) for file in by_file if file not in files.listed]
    for path, kind, own in held:
        if docs := [doc for file in own for doc in by_file[file]]:
            yield Start(path, kind, docs, [target for doc in docs for target in _targets(doc.body)])
    tree = files.index.tree
    for chart in charts_in(files.paths):
        templates = [path for path in files.paths if is_in(path, posixpath.join(chart, "templates"))]
        tree.load(templates)
        texts = [decode(tree.read(path)) for path in templates if (entry := tree.entry(path)) and entry.is_file]
        if texts := [text for text in texts if _IN_TEMPLATE.search(text) and "argoproj.io" in text]:
            values = posixpath.join(chart, "values.yaml")
            texts += [decode(tree.read(values))] if (entry := tree.entry(values)) and entry.is_file else []
            yield Start(chart, "helm", [], list(_targets_in_text("\n".join(texts))))


def _targets(value: Any) -> Iterator[Target]:
    """Yields the folders that the sources and git generators in `value` point to, at any depth."""
    if isinstance(value, dict) and (address := text_at(value, "repoURL")):
        paths = [
            text_at(directory, "path")
            for directory in list_at(value, "directories")
            if not map_at(directory).get("exclude")
        ]
        paths += [posixpath.dirname(text_at(file, "path")) for file in list_at(value, "files")]
        yield from (Target(address, folder_pattern(path)) for path in paths)
        # A path that is all variables comes from a generator.
        if (path := text_at(value, "path")) and folder_pattern(path) != "*":
            yield Target(address, folder_pattern(path), map_at(value, "directory").get("recurse") is True)
    for _, child in children(value):
        yield from _targets(child)


def _targets_in_text(text: str) -> Iterator[Target]:
    """Finds targets with regular expressions, because a chart's templates are not YAML until they are rendered."""
    addresses = [
        address for address in re.findall(r"(?i)repo(?:URL)?: *[\"']?([^\s\"',}]+)", text) if is_address(address)
    ]
    gits = [address for address in addresses if re.search(r"git(?!hub\.io)", address)] or addresses or [""]
    for path in re.findall(
        r"(?m)(?:^|[{,])[ -]*path: *[\"']?([\w./-]+(?:\{\{[^{}]*\}\}[\w./-]*)*)[\"']? *(?:$|[,}])", text
    ):
        yield from (Target(address, folder_pattern(path)) for address in gits)


def _deployed(start: Start, starts: list[Start], files: Files) -> set[Start]:
    found = set()
    for target in start.targets:
        for folder in files.folders_at(target.pattern):
            reached = files.index.reached([folder])
            for other in starts:
                is_below = target.is_deep and other.kind == "files" and is_in(other.folder, folder)
                is_built = other.folder == folder and (other.kind != "files" or not reached)
                if is_below or is_built:
                    found.add(other)
    return found - {start}


def _roots(deploys: dict[Start, set[Start]]) -> list[Start]:
    """Returns the starts that no other start deploys. In a cycle, the one with the shortest path is the root."""
    deployed = set().union(*deploys.values())
    roots, reached = [], set[Start]()
    for start in sorted(deploys, key=lambda start: (start in deployed, start.path.count("/"), start.path)):
        if start not in reached:
            roots.append(start)
            pending = [start]
            while pending:
                reached.add(each := pending.pop())
                pending += deploys[each] - reached
    return roots


def _cluster_of(start: Start) -> str:
    return cluster_folder(start.folder) or stage_word(start.path)


def _are_clusters_apart(roots: list[Start], deploys: dict[Start, set[Start]]) -> bool:
    """Tells whether each cluster has its own Argo CD and its own root Applications.

    If not, the roots form one environment, which `by_destination` may split later.
    """
    names = Counter(doc.label for root in roots for doc in root.docs)
    return any(count > 1 for count in names.values()) or all(
        _cluster_of(root) and (cluster_folder(root.folder) or deploys[root] or root.kind != "files") for root in roots
    )


def _source(sources: list[dict[str, Any]], starts: list[Start]) -> dict[str, Any]:
    files = _globs([source["files"] for source in sources if "files" in source], starts)
    others = [source for source in sources if "files" not in source]
    if not others:
        return {"argocd": files}
    others += [{"files": files}] if files else []
    return {"argocd": {"from": others[0] if len(others) == 1 else others}}


def _globs(files: list[str], starts: list[Start]) -> Any:
    """Replaces several files of one folder with a glob, so that an Application that is added later matches too."""
    others = {start.folder for start in starts if start.kind == "files" and start.path not in files}
    shapes = Counter((posixpath.dirname(file), posixpath.splitext(file)[1]) for file in files)
    globs = set()
    for file in files:
        folder, ending = posixpath.dirname(file), posixpath.splitext(file)[1]
        is_one_of_many = shapes[folder, ending] > 1 and folder and folder not in others
        globs.add(f"{folder}/*{ending}" if is_one_of_many else file)
    if len(globs) > _MOST_FILES:
        parts = [glob.split("/") for glob in globs]
        alike = Counter((*steps[:-2], "*", steps[-1]) for steps in parts if len(steps) > 2)
        wide = {"/".join(steps): (*steps[:-2], "*", steps[-1]) for steps in parts}
        globs = {"/".join(shape) if alike[shape] > 1 and "*" not in shape[-1] else glob for glob, shape in wide.items()}
    return one_or_list(globs)
