"""A document: a resource, some other YAML, a configuration file, or a plain file."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from ..values.data import ABSENT, Path, map_at, replaced, text_of

PLAIN = "plain"
TERRAFORM = "terraform"  # both the syntax and the API group of Terraform documents, written or evaluated


class Identity(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str


class DocOrigin(Enum):
    WRITTEN = auto()  # in a file of the repository
    RENDERED = auto()  # by kustomize, Helm or a controller
    LIVE = auto()  # read from a cluster


@dataclass(frozen=True, eq=False, slots=True)
class Doc:
    """One document. If a change leaves a file alone, both sides share the same `Doc` objects for that file.

    Whether a resource is cluster-scoped, and which of its values are secret, can depend on other documents. The `mark_`
    methods add these two facts while a comparison is being made. Nothing else alters a document.
    """

    body: Any
    file: str | None = None  # only a written document has one
    identity: Identity | None = None  # None if the document is not a resource
    syntax: str = "yaml"
    content: bytes = b""  # the whole file, so that a report can look up line numbers
    address: tuple[int, ...] = ()  # the document's index in its file, then its index in each List that contains it
    stamp: tuple[str, str] | None = None  # a plain file's mode and object id
    deployed: Any = ABSENT  # the body exactly as rendered, if hashes have been removed from the names in `body`
    is_cluster_scoped: bool = False  # True even if the metadata names a namespace
    cluster: str = ""  # the cluster that a controller deploys it to, if that is not the controller's own cluster
    is_chart_crd: bool = False  # the document is in a chart's `crds` folder, so Helm never deletes it
    is_untracked: bool = False  # a Namespace that Argo CD only labels, and never deletes
    secret_paths: frozenset[Path] = frozenset()  # the values that a build copies into a Secret or out of a Secret
    origin: DocOrigin = DocOrigin.WRITTEN
    # The resource's earlier identities, latest first; it takes over one of them if the base has it.
    former: tuple[Identity, ...] = ()

    @property
    def is_for_a_cluster(self) -> bool:
        """Whether the document is a Kubernetes resource."""
        return self.identity is not None and self.syntax != TERRAFORM

    @property
    def is_written(self) -> bool:
        return self.origin is DocOrigin.WRITTEN

    @property
    def is_rendered(self) -> bool:
        return self.origin is DocOrigin.RENDERED

    @property
    def kind(self) -> str:
        return self.identity.kind if self.identity else ""

    @property
    def name(self) -> str:
        return self.identity.name if self.identity else ""

    @property
    def namespace(self) -> str:
        return self.identity.namespace if self.identity else ""

    @property
    def labels(self) -> dict[str, str]:
        return {key: text_of(value) for key, value in map_at(self.body, "metadata", "labels").items()}

    @property
    def resource(self) -> str | None:
        return f"{self.identity.kind}/{self.identity.name}" if self.identity else None

    @property
    def has_generated_name(self) -> bool:
        """Whether the resource has only a `generateName`, so that each apply creates another object."""
        return self.is_for_a_cluster and map_at(self.body, "metadata").get("name") in (None, "")

    @property
    def label(self) -> str:
        return self.resource or self.file or "a rendered document"

    @property
    def full_label(self) -> str:
        """The label, with the namespace for Terraform: the instances of a module share their files and their names."""
        return f"{self.label} in {self.namespace}" if self.syntax == TERRAFORM and self.namespace else self.label

    @property
    def key(self) -> tuple[Any, ...]:
        """The key that identifies the document on both sides of a change."""
        return (self.identity, self.cluster) if self.cluster else self.identity or (self.file, self.address)

    def with_value(self, path: Path, value: Any) -> "Doc":
        return replace(self, body=replaced(self.body, path, value))

    def mark_cluster_scoped(self) -> None:
        object.__setattr__(self, "is_cluster_scoped", True)

    def mark_secret(self, path: Path) -> None:
        object.__setattr__(self, "secret_paths", self.secret_paths | {path})


class Place(NamedTuple):
    doc: Doc
    path: Path = ()
    gone: bool = False  # the document belongs to the base, and the proposal no longer has it


class Source(NamedTuple):
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def identity_of(body: Any) -> Identity | None:
    if type(body) is not dict or type(metadata := body.get("metadata")) is not dict:
        return None
    version, kind, name = body.get("apiVersion"), body.get("kind"), metadata.get("name")
    if name is None or name == "":
        name = metadata.get("generateName")
    is_named = (isinstance(name, str) or type(name) is int) and name != ""
    if not (isinstance(version, str) and isinstance(kind, str) and is_named):
        return None
    group = version.rpartition("/")[0]
    if group == "kustomize.config.k8s.io":
        return None
    namespace = metadata.get("namespace")
    return Identity(group, str(kind), "" if namespace is None else str(namespace), str(name))


def is_related(written: Doc, rendered: Doc) -> bool:
    """Returns whether a rendered resource may come from a written one. An overlay may add a name prefix and suffix."""
    return bool(written.identity) and written.kind == rendered.kind and written.name in rendered.name
