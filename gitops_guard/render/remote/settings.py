"""Reads from the flags and the environment variables how a run may fetch, and where its cache is."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ...errors import GuardError

CACHE_VARIABLE = "GITOPS_GUARD_CACHE"
OFFLINE_VARIABLE = "GITOPS_GUARD_OFFLINE"
_OFF = ("", "0", "false", "no", "off")


class FetchSettings(NamedTuple):
    allow_remote: bool = False  # kustomize and Helm may fetch anything that a directly listed source names
    is_offline: bool = False
    uses_cache: bool = True
    warns_of_failures: bool = False  # a fetch that fails is a warning, and does not end the check
    is_of_past: bool = False  # old commits are judged, whose versions may have been removed since
    work_trees: tuple[str, ...] = ()  # the folders that a change can write to
    caches_builds: bool = True  # False where others may have written to the cache

    def with_variables(self, environ: Mapping[str, str]) -> "FetchSettings":
        return self._replace(is_offline=self.is_offline or environ.get(OFFLINE_VARIABLE, "").lower() not in _OFF)


def refuse_cache_in_work_tree(settings: FetchSettings, environ: Mapping[str, str]) -> None:
    """Raises GuardError if the cache is set to a folder in the work tree.

    A change could commit entries to such a cache, and so choose the charts that it is judged with.
    """
    named = environ.get(CACHE_VARIABLE)
    if named and settings.uses_cache and _is_inside(Path(os.path.expanduser(named)), settings.work_trees):
        cause = f"the cache, {named}, is inside the work tree, where a change could alter it"
        raise GuardError(cause, f"set {CACHE_VARIABLE} to a folder outside it, or pass --no-cache")


def cache_folder(settings: FetchSettings, environ: Mapping[str, str]) -> Path | None:
    """Returns the cache's folder, or None if there is no cache.

    There is none with --no-cache, or if it would be inside a work tree, as when a CI job's home is its checkout.
    """
    if not settings.uses_cache:
        return None
    try:
        folder = Path(environ.get(CACHE_VARIABLE) or _users_folder()).expanduser()
    except RuntimeError:
        return None  # The user has no home folder, as in a container that runs under a bare user id.
    return None if _is_inside(folder, settings.work_trees) else folder


def _users_folder() -> str:
    from platformdirs import user_cache_dir

    return user_cache_dir("gitops-guard", appauthor=False)


def _is_inside(folder: Path, work_trees: Iterable[str]) -> bool:
    """Returns whether a folder is in a work tree.

    A path through a symlink in the work tree counts too, because a change could point the symlink elsewhere.
    """
    steps = [Path(os.path.realpath(step)) for step in (folder, *Path(os.path.abspath(folder)).parents)]
    return any(step.is_relative_to(os.path.realpath(tree)) for tree in work_trees for step in steps)
