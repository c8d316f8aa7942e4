"""Finds the fields of a parent that decide whose manifests it deploys, and with whose rights."""

from enum import StrEnum
from typing import Any, NamedTuple

from ..model.documents import Doc
from ..model.states import State
from ..values.addresses import repository_key
from ..values.data import ABSENT, Path, leaves, map_at, text_of, value_at
from .controllers import ARGOCD_PARENTS, FLUX_PARENTS, is_control_field, is_kind

_SERVICE_ACCOUNT: Path = ("spec", "serviceAccountName")
_SOURCE_REFERENCES: tuple[Path, ...] = (
    ("spec", "sourceRef"),
    ("spec", "chartRef"),
    ("spec", "chart", "spec", "sourceRef"),
)


class Role(StrEnum):
    PROJECT = "project"
    SERVICE_ACCOUNT = "service account"
    REPOSITORY = "repository"


class Authority(NamedTuple):
    """A field of a parent that names its project, its service account or its repository."""

    role: Role
    doc: Doc
    path: Path
    name: str  # equal for two fields that name the same thing, and empty where the field is not set

    @property
    def value(self) -> Any:
        return value_at(self.doc.body, self.path)


def is_parent(doc: Doc) -> bool:
    return is_kind(doc, *FLUX_PARENTS, *ARGOCD_PARENTS)


def authorities_of(doc: Doc) -> list[Authority]:
    if is_kind(doc, *ARGOCD_PARENTS):
        return _of_argocd(doc)
    return _of_flux(doc) if is_kind(doc, *FLUX_PARENTS) else []


def _of_argocd(doc: Doc) -> list[Authority]:
    found = []
    for path, value in leaves(doc.body):
        if path[-1] == "project" and is_control_field(doc, path):
            found.append(Authority(Role.PROJECT, doc, path, text_of(value)))
        elif path[-1] == "repoURL" and is_control_field(doc, path):
            found.append(Authority(Role.REPOSITORY, doc, path, repository_key(text_of(value))))
    return found


def _of_flux(doc: Doc) -> list[Authority]:
    # With no service account a parent has the controller's own rights, so an unset field counts too.
    found = [Authority(Role.SERVICE_ACCOUNT, doc, _SERVICE_ACCOUNT, _text_at(doc, _SERVICE_ACCOUNT))]
    for path in _SOURCE_REFERENCES:
        if map_at(doc.body, *map(str, path)):
            found.append(Authority(Role.REPOSITORY, doc, (*path, "name"), "/".join(_source_named_at(doc, path))))
    return found


def address_of(repository: Authority, state: State) -> str:
    """Returns the address of a parent's repository.

    Flux names a repository through a source object, and two such objects may have the same address.
    """
    if not is_kind(repository.doc, *FLUX_PARENTS):
        return repository.name
    kind, namespace, name = _source_named_at(repository.doc, repository.path[:-1])
    sources = (source for source in state.named(kind, name) if source.namespace == namespace)
    addresses = {_text_at(source, ("spec", "url")) for source in sources}
    return repository_key(addresses.pop()) if len(addresses) == 1 and all(addresses) else repository.name


def _source_named_at(doc: Doc, path: Path) -> tuple[str, str, str]:
    kind, namespace, name = (_text_at(doc, (*path, key)) for key in ("kind", "namespace", "name"))
    return kind, namespace or doc.namespace, name


def _text_at(doc: Doc, path: Path) -> str:
    value = value_at(doc.body, path)
    return "" if value is ABSENT or value is None else text_of(value)
