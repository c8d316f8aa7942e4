"""Maps each kind of source to its controller, and each kind of build to its builder.

A kind is imported only when a policy uses it.
"""

from collections.abc import Callable, Hashable
from functools import cache, partial
from importlib import import_module
from typing import Any

from .builder import Builder, InProcess
from .controller import Controller


@cache
def _load(module: str, name: str) -> Any:
    return getattr(import_module(module, __package__), name)()


CONTROLLERS: dict[str, Callable[[], Controller[Any]]] = {
    "Kustomize": partial(_load, ".listed", "Listed"),
    "Helm": partial(_load, ".listed", "Listed"),
    "Files": partial(_load, ".listed", "Listed"),
    "Terraform": partial(_load, ".terraform.controller", "TerraformController"),
    "Flux": partial(_load, ".flux.controller", "FluxController"),
    "ArgoCD": partial(_load, ".argocd.controller", "ArgoCDController"),
}
BUILDERS: dict[str, Callable[[], Builder[Any] | InProcess[Any]]] = {
    "Kustomize": partial(_load, ".kustomize", "KustomizeBuilder"),
    "Helm": partial(_load, ".helm", "HelmBuilder"),
    "Release": partial(_load, ".release", "ReleaseBuilder"),
    "Directory": partial(_load, ".argocd.directory", "DirectoryBuilder"),
    "Generated": partial(_load, ".generated", "GeneratedBuilder"),
    "Terraform": partial(_load, ".terraform.builder", "TerraformBuilder"),
}


def controller_of(source: Hashable) -> Controller[Any]:
    return CONTROLLERS[type(source).__name__]()


def builder_of(build: Hashable) -> Builder[Any] | InProcess[Any]:
    return BUILDERS[type(build).__name__]()


def program_of(build: Hashable) -> Builder[Any]:
    """Returns the builder of a build that runs in a sandbox, and not as an `InProcess`."""
    builder = builder_of(build)
    assert isinstance(builder, Builder)
    return builder
