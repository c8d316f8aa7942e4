"""A test, delete or rollback hook never runs beside the release. Its changes need no permit, and forbids see them."""

from dataclasses import replace
from typing import NamedTuple

from ...model.changes import Cause, Change
from ..render_diff import RenderDiff


class WithoutHooks(NamedTuple):
    changes: list[Change]
    of_hooks: list[Change]
    causes: list[Cause]


def without_dormant_hooks(render: RenderDiff, causes: list[Cause]) -> WithoutHooks:
    of_hooks: list[Change] = []
    replaced: dict[Change, Change | None] = {}
    woken: dict[object, Change] = {}
    for build in render.builds.values():
        for change in build.changes:
            if all(map(build.is_dormant, change.docs)):
                of_hooks.append(change)
                replaced[change] = None
            elif change.before and build.is_dormant(change.before):
                # Nothing has judged a hook's fields, so one that becomes an ordinary resource is created.
                replaced[change] = woken.setdefault(change.after, _as_creation(change))
    if not replaced:
        return WithoutHooks(render.changes, [], causes)

    def renewed(changes: tuple[Change, ...] | list[Change]) -> list[Change]:
        return list(dict.fromkeys(new for change in changes if (new := replaced.get(change, change))))

    causes = [replace(cause, effects=tuple(renewed(cause.effects))) for cause in causes]
    return WithoutHooks(renewed(render.changes), list(dict.fromkeys(of_hooks)), causes)


def _as_creation(change: Change) -> Change:
    environment, source, parents = change.environment, change.source, change.parents
    return Change("create", None, change.after, environment=environment, source=source, parents=parents)
