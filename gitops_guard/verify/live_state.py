"""Presents a live cluster as a `State`, so that the code of `check` can judge invariants on it."""

from collections.abc import Iterable
from dataclasses import replace

from ..model.documents import Doc, Identity
from ..model.selectors import Selector, resource_globs
from ..model.states import State
from ..values.data import Path, value_at
from ..values.globs import Globs, is_literal
from ..values.words import Clause
from .cluster import ApiResource, Cluster, version_of
from .expectations import as_deployed

_GROUPS = {"ConfigMap": "", "HorizontalPodAutoscaler": "autoscaling", "ScaledObject": "keda.sh"}


class LiveState(State):
    """The live objects in the namespaces where a selector matches in git, including objects that git does not have.

    An object that git has keeps its name and namespace from git, because selectors are written for those. Secrets,
    Terraform resources, and files that are not deployed as written are read from git instead.
    """

    def __init__(self, cluster: Cluster, written: State, namespaces: Iterable[str]) -> None:
        super().__init__(written.environment)
        self._cluster, self._written = cluster, written
        self._changed_namespaces = set(namespaces)
        self._namespaces: set[str] = set()  # the namespaces that have been listed so far
        self._lists: dict[tuple[ApiResource, str, str], list[Doc]] = {}

    def candidates(self, files: Globs | None, clauses: tuple[Clause, ...]) -> Iterable[Doc]:
        return [doc for docs in self._lists.values() for doc in docs]

    def same_as(self, doc: Doc) -> list[Doc]:
        if _is_read_from_git(doc):
            return self._written.same_as(doc)
        live = self._counterpart(doc)
        return [live] if live else []

    def copies_of(self, doc: Doc) -> list[Doc]:
        return self.same_as(doc)

    def select(self, selector: Selector, clauses: tuple[Clause, ...] = ()) -> list[Doc]:
        written = self._written.select(selector)
        deployed = [doc for doc in written if self._is_deployed(doc)]
        if selector.file:
            found = [self._counterpart(doc) if doc in deployed else doc for doc in written]
            return list(dict.fromkeys(doc for doc in found if doc))
        places = {
            (served, version_of(doc), self._cluster.address(doc).namespace)
            for doc in deployed
            if (served := self._cluster.served(doc))
        }
        namespaces = {namespace for _, _, namespace in places if namespace} | _literals(selector.namespace)
        kinds = {served: version for served, version, _ in sorted(places)}
        kinds |= {served: served.version for served in self._named_kinds(selector, {known.kind for known in kinds})}
        live = [
            doc
            for served, version in kinds.items()
            for namespace in sorted(namespaces or self._changed_namespaces)
            for doc in self._list(served, version, namespace)
        ]
        from_git = [doc for doc in written if _is_read_from_git(doc)]
        return [doc for doc in dict.fromkeys(live) if selector.matches(doc, self.environment)] + from_git

    def where(self, kind: str, path: Path, name: str) -> list[Doc]:
        if kind == "Secret":
            return self._written.where(kind, path, name)
        kinds = [served for served in self._cluster.kinds.values() if served.kind == kind]
        return [
            doc
            for served in kinds
            if served.group == _GROUPS.get(kind, served.group)
            for namespace in sorted(self._namespaces or self._changed_namespaces)
            for doc in self._list(served, served.version, namespace)
            if str(value_at(doc.body, path)) == name
        ]

    def _is_deployed(self, doc: Doc) -> bool:
        return not _is_read_from_git(doc) and not doc.has_generated_name and doc in self._written.same_as(doc)

    def _named_kinds(self, selector: Selector, known: set[str]) -> list[ApiResource]:
        """Returns the kinds that the selector names literally and that have no match in git."""
        heads = {
            pattern.partition("/")[0].lower() for pattern in (selector.resource.wanted if selector.resource else ())
        }
        return [
            served
            for served in self._cluster.kinds.values()
            if served.kind not in (*known, "Secret")
            and heads & {served.kind.lower(), f"{served.kind.lower()}.{served.group or 'core'}"}
        ]

    def _counterpart(self, doc: Doc) -> Doc | None:
        served = self._cluster.served(doc)
        docs = self._list(served, version_of(doc), self._cluster.address(doc).namespace) if served else []
        return next((live for live in docs if live.identity == doc.identity), None)

    def _list(self, served: ApiResource, version: str, namespace: str) -> list[Doc]:
        namespace = namespace if served.is_namespaced else ""
        self._namespaces |= {namespace} - {""}
        if (key := (served, version, namespace)) not in self._lists:
            own = self._written.select(Selector(resource=_of_kind(served)))
            names: dict[Identity, Identity | None] = {self._cluster.address(as_deployed(d)): d.identity for d in own}
            self._lists[key] = [
                replace(doc, identity=names.get(self._cluster.address(doc), doc.identity))
                for doc in self._cluster.fetch(*key)
            ]
        return self._lists[key]


def _is_read_from_git(doc: Doc) -> bool:
    return not doc.is_for_a_cluster or doc.kind == "Secret"


def _of_kind(served: ApiResource) -> Globs:
    return resource_globs([f"{served.kind}.{served.group or 'core'}/*"])


def _literals(globs: Globs | None) -> set[str]:
    return {pattern for pattern in (globs.wanted if globs else ()) if pattern and is_literal(pattern)}
