"""Separates the changes to test, delete and rollback hooks, which never run beside the release.

Such changes need no permit, but forbids see them.
"""

from dataclasses import replace
from typing import NamedTuple

from ...kube.marks import is_test_hook
from ...model.changes import Cause, Change
from ...render.nodes import Node
from ...render.release import Release
from ..build_diff import BuildDiff
from ..render_diff import RenderDiff
from ..render_faults import edits_that_reach


class WithoutHooks(NamedTuple):
    changes: list[Change]
    of_hooks: list[Change]
    causes: list[Cause]


def without_dormant_hooks(render: RenderDiff, causes: list[Cause]) -> WithoutHooks:
    of_hooks: list[Change] = []
    replaced: dict[Change, Change | None] = {}
    woken: dict[object, Change] = {}
    for build in render.builds.values():
        of_hooks += _newly_run_tests(build, render)
        for change in build.changes:
            if all(map(build.is_dormant, change.docs)):
                of_hooks.append(change)
                replaced[change] = None
            elif change.before and build.is_dormant(change.before):
                # No permit has judged a hook's fields. So a hook that becomes an ordinary resource counts as created.
                replaced[change] = woken.setdefault(change.after, _as_creation(change))
    if not replaced:
        return WithoutHooks(render.changes, of_hooks, causes)

    def renewed(changes: tuple[Change, ...] | list[Change]) -> list[Change]:
        return list(dict.fromkeys(new for change in changes if (new := replaced.get(change, change))))

    causes = [replace(cause, effects=tuple(renewed(cause.effects))) for cause in causes]
    return WithoutHooks(renewed(render.changes), list(dict.fromkeys(of_hooks)), causes)


def _newly_run_tests(build: BuildDiff, render: RenderDiff) -> list[Change]:
    """Returns a creation for each test hook of a release whose tests the change turns on.

    Turning tests on alters no output, but forbids must see the hooks that will now run.
    """
    if not build.old or _runs_tests(build.old) or not _runs_tests(build.node):
        return []
    on_base, parents = {doc.key for doc in build.before}, build.node.parents
    tests = (doc for doc in build.after if doc.key in on_base and build.is_dormant(doc) and is_test_hook(doc))
    edit = next(iter(edits_that_reach(build, render)), None)
    return [Change("create", None, doc, environment=render.name, source=edit, parents=parents) for doc in tests]


def _runs_tests(node: Node) -> bool:
    return isinstance(node.plan.build, Release) and node.plan.build.runs_tests


def _as_creation(change: Change) -> Change:
    environment, source, parents = change.environment, change.source, change.parents
    return Change("create", None, change.after, environment=environment, source=source, parents=parents)
