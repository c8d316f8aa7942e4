"""A Kustomization's build as it would be if some unknown variables were not set, and so took their defaults."""

from collections.abc import Iterable
from dataclasses import replace

from ..plans import Finish
from .envsubst import Use
from .first_build import Rest
from .substitution import PostBuild


def unknown_defaults(finish: Finish, texts: Iterable[str]) -> list[Use]:
    """Where these texts use an unknown variable with a default."""
    step = finish.post_build if isinstance(finish, Rest) else finish
    return [use for text in texts for use in step.unknown_defaults(text)] if isinstance(step, PostBuild) else []


def with_defaults(finish: Finish, names: frozenset[str]) -> Finish:
    if isinstance(finish, Rest):
        return replace(finish, post_build=replace(finish.post_build, defaulted=names))
    return replace(finish, defaulted=names) if isinstance(finish, PostBuild) else finish
