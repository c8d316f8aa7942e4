"""Compiles the policy keys `environments`, `repository`, `remote` and `mirrors`."""

import json
import posixpath
import re
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from ..kube.controllers import TRUE_IN_GO
from ..model.findings import Source
from ..values.addresses import address_globs, bare_address, has_scheme, is_misleading, plain_address, repository_key
from ..values.data import text_of
from ..values.globs import Globs, path_globs
from .located import Located
from .rules import (
    ArgoCD,
    Capabilities,
    Cluster,
    Environment,
    Files,
    Flux,
    Helm,
    Kustomize,
    KustomizeOptions,
    OtherRepository,
    Policy,
    Terraform,
)

_RESTRICTED, _UNRESTRICTED = "LoadRestrictionsRootOnly", "LoadRestrictionsNone"


def compile_remote(at: Located) -> Globs:
    for address in at.each():
        if "://" not in address.value and not address.value.lstrip("!").startswith(("git@", "**")):
            raise address.error(f"`{address.value}` has no scheme", "start it with https://, oci:// or ssh://")
    return address_globs(at.texts())


def compile_mirrors(at: Located) -> tuple[tuple[str, str], ...]:
    for prefix, mirror in at.items():
        for address in (prefix, mirror.value):
            if not has_scheme(address) or is_misleading(address):
                raise mirror.error(
                    f"`{plain_address(address)}` is not an address", "start it with https://, oci:// or ssh://"
                )
            if "*" in address or "?" in address:
                cure = "write only the start of the addresses; every address below it is mirrored too"
                raise mirror.error("`mirrors` takes no globs and no queries", cure)
    return tuple((plain_address(prefix), mirror.value.rstrip("/")) for prefix, mirror in at.items())


def compile_environment(name: str, at: Located, root: Located, policy: Policy, sources: list[Located]) -> Environment:
    """Compiles one entry of `environments`. Only the given `sources` of that entry are used."""
    places = _places(root, policy)
    repository = places.repository
    builds: list[Hashable] = []
    files = []
    for source in sources:
        git = places.of(source)
        builds += _builds(source, git)
        if "files" in source and git:
            builds.append(Files(tuple(source["files"].texts()), git=git))
        elif "files" in source:
            files.append(path_globs(source["files"].texts()))
        if "terraform" in source:
            builds.append(_terraform(source, git, builds))
        elif "namespace" in source:
            raise source["namespace"].error("only a `terraform` source takes a `namespace` here", "remove it")
        if "argocd" in source:
            if not repository:
                cure = "add `repository`, with the repoURL by which the Applications name this one"
                raise source["argocd"].error("`argocd` needs to know the address of this repository", cure)
            builds.append(_argocd(source["argocd"], git, places))
    where = Source(at.file, at.line)
    return Environment(name, tuple(builds), tuple(files), where, repository, policy.remote, policy.mirrors)


def repository_of(
    source: Located, root: Located, policy: Policy, outer: OtherRepository | None
) -> OtherRepository | None:
    return _places(root, policy).of(source, outer)


def _places(root: Located, policy: Policy) -> "_Places":
    return _Places(policy.remote, tuple(map(repository_key, root["repository"].texts())))


class _Places(NamedTuple):
    remote: Globs
    repository: tuple[str, ...]

    def of(self, source: Located, outer: OtherRepository | None = None) -> OtherRepository | None:
        """Returns the other repository that a source is in, or None if the source is in this repository.

        The result is None also if `git` names this repository, so two repositories can share one environment.
        """
        if "git" not in source:
            return outer
        if not source.value.keys() - {"git", "namespace"}:
            raise source.error(
                "`git` names the repository of a source, but this entry has no source", "add one, such as `terraform`"
            )
        at = source["git"] if isinstance(source["git"].value, str) else source["git"]["url"]
        if repository_key(at.value) in self.repository:
            return None
        if not has_scheme(at.value) or is_misleading(at.value):
            raise at.error(f"`{bare_address(at.value)}` is not an address", "start it with https:// or ssh://")
        if not self.remote.matches(at.value):
            raise at.error(f"`remote` does not list {bare_address(at.value)}", "add it there, to have it fetched")
        return OtherRepository(at.value, source["git"]["ref"].value or "HEAD")


def _builds(source: Located, git: OtherRepository | None) -> list[Kustomize | Helm | Flux]:
    builds: list[Kustomize | Helm | Flux] = [
        *([Kustomize(_path(source["kustomize"]))] if "kustomize" in source else []),
        *([_helm(source["helm"])] if "helm" in source else []),
        *([_flux(source["flux"])] if "flux" in source else []),
    ]
    return [replace(build, git=git) for build in builds]


def _terraform(source: Located, git: OtherRepository | None, others: list[Hashable]) -> Terraform:
    at = source["terraform"]
    namespace = at["namespace"].value or source["namespace"].value or ""
    if any(isinstance(other, Terraform) and other.namespace == namespace for other in others):
        cure = "give each root a `namespace` of its own, since both may have a resource of one name"
        raise at.error("two Terraform roots of this environment have the same namespace", cure)
    path = _path(at if isinstance(at.value, str) else at["path"])
    variables = tuple(sorted((name, json.dumps(value.spelled)) for name, value in at["variables"].items()))
    return Terraform(path, tuple(map(_path, at["var_files"].each())), variables, namespace, git=git)


def _path(at: Located) -> str:
    path = posixpath.normpath(at.value)
    if "://" in at.value or path.startswith("/") or path.split("/")[0] == "..":
        raise at.error(f"`{at.value}` is not in this repository", "give a path from the repository's root")
    return "" if path == "." else str(path)


def _helm(at: Located) -> Helm:
    names = {key: at[key].value for key in ("release", "namespace", "kube_version") if key in at}
    values = tuple(map(_path, at["values"].each()))
    return Helm(_path(at["chart"]), values, api_versions=tuple(at["api_versions"].texts()), **names)


def _flux(at: Located) -> Flux:
    if isinstance(at.value, str):
        return Flux(_path(at))
    for name, stand_in in at["values"].items():
        if not re.fullmatch(r"(Secret|ConfigMap)/[^/*]+", name):
            raise stand_in.error(
                f"`{name}` does not name a Secret or a ConfigMap as a source of values",
                "write Secret/NAME or ConfigMap/NAME",
            )
    values = tuple(sorted((name, json.dumps(stand_in.value)) for name, stand_in in at["values"].items()))
    destinations = tuple(at["destination"].texts())
    return Flux(_path(at["path"]), _pairs(at["variables"]), _capabilities(at), values, destinations)


def _argocd(at: Located, outer: OtherRepository | None, places: _Places) -> ArgoCD:
    if not isinstance(at.value, dict):
        return ArgoCD((Files(tuple(at.texts()), git=outer),))
    starts: list[Kustomize | Helm | Flux | Files] = []
    for source in at["from"].each():
        if "argocd" in source:
            raise source["argocd"].error("`from` cannot be another `argocd`", "give its `from` here")
        if "terraform" in source:
            raise source["terraform"].error("`from` cannot be `terraform`", "list it beside `argocd`, as a source")
        git = places.of(source, outer)
        starts += _builds(source, git)
        starts += [Files(tuple(source["files"].texts()), git=git)] if "files" in source else []
    clusters = tuple(
        Cluster(
            cluster["name"].value,
            cluster["server"].value or "",
            _pairs(cluster["labels"]),
            _pairs(cluster["annotations"]),
        )
        for cluster in at["clusters"].each()
    )
    options = _kustomize_options(at["kustomize_options"]) if "kustomize_options" in at else KustomizeOptions()
    return ArgoCD(tuple(starts), tuple(at["destination"].texts()), clusters, _capabilities(at), options)


def _kustomize_options(at: Located) -> KustomizeOptions:
    """Reads `--enable-helm` and `--load-restrictor` from Argo CD's build options.

    The text is never passed on to kustomize, so an option that enables plugins cannot make the guard run one.
    """
    words = " ".join(at.texts()).split()
    if words and not words[0].startswith("-"):
        raise at.error(f"`{words[0]}` is not an option of kustomize", "write it as Argo CD does, such as --enable-helm")
    enables_helm, restrictor = False, _RESTRICTED
    for word, next_word in zip(words, [*words[1:], ""], strict=False):
        option, has_value, value = word.partition("=")
        if option == "--enable-helm":
            enables_helm = not has_value or value in TRUE_IN_GO
        elif option == "--load-restrictor":
            restrictor = value if has_value else next_word
        elif option in ("--enable_helm", "--load_restrictor"):
            raise at.error(f"`{option}` is not an option of kustomize 5", f"write {option.replace('_', '-')}")
    if restrictor not in (_RESTRICTED, _UNRESTRICTED):
        problem = (
            f"`{restrictor}` is not a valid value for --load-restrictor"
            if restrictor
            else "--load-restrictor has no value"
        )
        raise at.error(problem, f"write {_UNRESTRICTED} or {_RESTRICTED}")
    return KustomizeOptions(enables_helm, restrictor == _UNRESTRICTED, is_known=True)


def _capabilities(at: Located) -> Capabilities:
    return Capabilities(at["kube_version"].value, tuple(at["api_versions"].texts()))


def _pairs(at: Located) -> tuple[tuple[str, str], ...]:
    return tuple(sorted((key, text_of(item.value)) for key, item in at.items()))
