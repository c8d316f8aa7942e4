"""Finds a policy's environments on both sides of a change, and expands each templated entry."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from ..model.findings import Source
from ..policy.expansion import environments_in
from ..policy.fleets import Listing
from ..policy.rules import Environment, Files, OtherRepository, Policy
from ..repo.trees import LINK, EditedTree, Tree
from .tree_index import link_target

if TYPE_CHECKING:
    from ..render.renderer import Renderer


class Sides(NamedTuple):
    """The policy with the environments of each side. `proposed` names all the environments that are compared."""

    base: Policy
    proposed: Policy


def on_both_sides(policy: Policy, base_policy: Policy, tree: EditedTree, renderer: Callable[[], "Renderer"]) -> Sides:
    if not policy.fleets and not base_policy.fleets:
        return Sides(base_policy, policy)
    listings = [listing_of(side, base_policy, renderer) for side in ([tree.base, tree] if tree.edits else [tree])]
    sides = environments_in(policy, listings)
    old = sides[0] if base_policy is policy else sides[0] | environments_in(base_policy, listings)[0]
    return Sides(replace(base_policy, environments=old), replace(policy, environments=sides[-1]))


def listing_of(tree: Tree, base_policy: Policy, renderer: Callable[[], "Renderer"]) -> Listing:
    return cache(partial(_paths, tree, base_policy, renderer))


def _paths(
    tree: Tree, base_policy: Policy, renderer: Callable[[], "Renderer"], git: OtherRepository | None
) -> Sequence[str] | None:
    if not git:
        return _through_links(tree)
    # A change must not choose where the guard connects, so the addresses come from the base's policy.
    fetching = Environment("", (Files((), git=git),), (), Source(base_policy.file), remote=base_policy.remote)
    plan = renderer().render(fetching._replace(mirrors=base_policy.mirrors), tree).nodes[0].plan
    return None if plan.is_unfetched_start else _through_links(plan.layout.tree)


def _through_links(tree: Tree) -> list[str]:
    """Returns all paths of a tree. The files of a linked folder are also listed under the link's name."""
    links = [path for path, entry in tree.entries.items() if entry.mode == LINK]
    if not links:
        return sorted(tree.entries)
    from ..render.inputs import Layout

    tree.load(links)
    layout = Layout(tree)
    targets = {link: target for link in links if (target := link_target(tree, link))}
    linked = (link + path[len(target) :] for link, target in targets.items() for path in layout.below(target))
    return sorted([*tree.entries, *linked])
