"""Builds a Kustomization as if some unknown variables were unset, so that they take their defaults."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...values.data import Path, leaves
from ..plans import Finish, Plan
from ..processes import Failed
from ..release import Release
from ..specs import merged, parsed
from .envsubst import Use
from .first_build import Rest
from .substitution import PostBuild


def unknown_defaults(finish: Finish, texts: Iterable[str]) -> list[Use]:
    """Returns each place where these texts use an unknown variable that has a default."""
    step = finish.post_build if isinstance(finish, Rest) else finish
    return [use for text in texts for use in step.unknown_defaults(text)] if isinstance(step, PostBuild) else []


def values_with_variables(plan: Plan) -> Iterator[tuple[Path, str]]:
    """Yields the values of a release that contain `${` and that no later value overrides. A flag has an empty path."""
    if not isinstance(release := plan.build, Release) or not release.is_by_flux:
        return
    values: Any = {}
    for text in release.inline_values if release.placeholders else ():
        with suppress(Failed):  # Helm reports values that do not parse.
            values = merged(values, parsed(text.encode(errors="replace"), "") or {})
    given = [*leaves(values), *(((), flag) for flag in release.flags)]
    yield from ((path, str(value)) for path, value in given if isinstance(value, str) and "${" in value)


def with_defaults(finish: Finish, names: frozenset[str]) -> Finish:
    if isinstance(finish, Rest):
        return replace(finish, post_build=replace(finish.post_build, defaulted=names))
    return replace(finish, defaulted=names) if isinstance(finish, PostBuild) else finish
