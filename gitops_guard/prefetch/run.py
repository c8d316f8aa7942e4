"""Fills the cache by rendering every environment, because only a build's output shows which other charts it needs."""

from collections.abc import Callable
from typing import NamedTuple

from ..cache import Cache
from ..check.guard import Guard
from ..check.policy_files import read_policy
from ..errors import GuardError
from ..policy.rules import Policy
from ..render.graph import Graph
from ..render.inputs import RenderFault
from ..render.plans import BlindSpot
from ..render.remote.fetch import Fetch
from ..render.remote.fetcher import Fetcher
from ..render.remote.settings import CACHE_VARIABLE, OFFLINE_VARIABLE
from ..repo import proposals
from ..repo.trees import Tree
from ..workspace.workspace import Workspace

_ANOTHER_FOLDER = f"set {CACHE_VARIABLE} to a folder of your own, outside the work tree"


class Filled(NamedTuple):
    folder: str
    downloaded: int
    already_cached: int
    unlisted: list[str]  # addresses that the environments need, and `remote` does not list
    failures: list[str]
    failures_of_base: list[str]  # kept apart, because the change may be what fixes them


def fill_cache(guard: Guard, revision: str | None, show: Callable[[str], None]) -> Filled:
    """Fetches everything that a revision needs.

    Without a revision, fetches for the work tree and for the base that `check` would compare it with.
    """
    workspace, fetcher = Workspace(guard, revision), guard.comparer.renderer.fetcher
    cache = _usable_cache(fetcher)
    is_downloaded: dict[str, bool] = {}

    def note(fetch: Fetch, is_new: bool) -> None:
        is_downloaded[str(fetch)] = is_downloaded.get(str(fetch), False) or is_new
        show(guard.masked(f"{'downloaded' if is_new else 'already cached'}: {fetch}"))

    fetcher.on_fetched = note
    graphs = _rendered(workspace.policy, workspace.tree, guard)
    of_base = [] if revision else _rendered_base(guard)
    if error := cache.write_error:
        raise GuardError(f"the cache, {cache.folder.parent}, cannot be written: {error.strerror}", _ANOTHER_FOLDER)
    results = [node.result for graph in graphs for node in graph.nodes]
    unlisted = {result.unlisted for result in results if isinstance(result, BlindSpot) and result.unlisted}
    downloaded, failures = sum(is_downloaded.values()), _failures(graphs, guard)
    return Filled(
        str(cache.folder.parent),
        downloaded,
        len(is_downloaded) - downloaded,
        sorted(map(guard.masked, unlisted)),
        failures,
        [failure for failure in _failures(of_base, guard) if failure not in failures],
    )


def _usable_cache(fetcher: Fetcher) -> Cache:
    if fetcher.settings.is_offline:
        raise GuardError(f"{OFFLINE_VARIABLE} is set, so nothing can be fetched", "unset it for this command")
    if not fetcher.cache:
        raise GuardError("the user's cache folder is inside the work tree, so it is not used", _ANOTHER_FOLDER)
    return fetcher.cache


def _rendered_base(guard: Guard) -> list[Graph]:
    try:
        proposal = proposals.of_checkout(guard.blobs, None, False)
        policy = read_policy(proposal.policy_tree, guard.policy_path)
    except GuardError:
        return []  # `check` will say what is wrong with the base.
    if not policy:
        return []
    # A check uses the base's policy to fetch for both the base and the proposal.
    return [graph for tree in (proposal.tree.base, proposal.tree) for graph in _rendered(policy, tree, guard)]


def _rendered(policy: Policy, tree: Tree, guard: Guard) -> list[Graph]:
    renderer = guard.comparer.renderer
    environments = guard.comparer.expanded(policy, tree).environments.values()
    graphs = [renderer.graph(environment, tree) for environment in environments if environment.remote]
    renderer.settle(graphs, lambda graph, node: node.plan.is_bound)
    return graphs


def _failures(graphs: list[Graph], guard: Guard) -> list[str]:
    results = (node.result for graph in graphs for node in graph.nodes)
    faults = (result for result in results if isinstance(result, RenderFault) and result.is_fetch)
    return sorted({guard.masked(fault.problem) for fault in faults})
