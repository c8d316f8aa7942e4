"""Finds what deploys the repository, and which of that renders today."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from ..model.documents import Doc
from ..model.states import ListedState
from ..policy.rows import Environment
from ..read.kustomization import NAMES
from ..report.phrases import some
from .argocd_entries import argocd_environments, by_destination
from .entry_points import Files
from .environments import MOST_BUILDS, candidate_builds
from .flux_entries import flux_environments
from .remote_addresses import chart_addresses
from .stages import rank_of
from .survey import Deployments, Environments
from .trials import EnvironmentTrials, applications_in, rendered_so_far

_AS_WRITTEN = "Files are judged as written. To judge what they render, list what you deploy under `environments`."
_MOST_CLUSTERS = 40
# Once the clusters that were looked into have this many builds, the others get only their first one.
_ENOUGH_BUILDS = 16
Compile = Callable[[Environments, str], dict[str, Environment]]


class Finder:
    def __init__(self, files: Files, trials: EnvironmentTrials, compile_all: Compile) -> None:
        self._files, self._trials, self._compile = files, trials, compile_all
        self._builds = 0
        self._left_out: dict[str, list[str]] = defaultdict(list)

    def find(self) -> Deployments:
        flux, of_flux = flux_environments(self._files)
        argocd, of_argocd = argocd_environments(self._files)
        if flux and argocd:
            # Flux often installs the first Applications, and then those are no entry points.
            flux = {name: [{"argocd": {"from": each[0]}}] for name, each in flux.items()} if of_argocd else flux
            fallback = flux_environments(self._files)[0]
            found = self._followed(flux, of_argocd or of_flux)
            if len(found.environments) < len(flux):
                self._left_out.clear()
                beside = {f"argocd-{name}": each for name, each in argocd.items() if of_argocd}
                found = self._followed(fallback | beside, of_argocd or of_flux)
        elif flux or argocd:
            found = self._followed(flux or argocd, of_flux if flux else of_argocd)
        else:
            found = self._listed()
        found.notes += [f"Judged as written, since {why}: {some(each)}." for why, each in self._left_out.items()]
        rendered = [doc for state in found.rendered.values() for doc in state.candidates(None, ())]
        found.remote = chart_addresses(self._files, rendered)
        return found

    def _listed(self) -> Deployments:
        builds = candidate_builds(self._files.paths, self._files.written)
        if not 0 < len(builds) <= MOST_BUILDS:
            can_render = any(path.endswith((NAMES[0], "Chart.yaml")) for path in self._files.paths)
            return Deployments(notes=[_AS_WRITTEN] if can_render else [])
        singles = self._compile({f"trial-{index}": [build] for index, (_, build) in enumerate(builds)}, "")
        obstacles, found = self._trials.obstacles(list(singles.values())), Deployments()
        for trial, (name, build) in zip(singles, builds, strict=True):
            if why := obstacles.get(trial):
                self._left_out[why].append(build.get("kustomize") or build["helm"]["values"][0])
            else:
                found.environments.setdefault(name, []).append(build)
        return found

    def _followed(self, candidates: Environments, repository: str) -> Deployments:
        found = Deployments(has_controller=True, repository=repository)
        if len(candidates) > _MOST_CLUSTERS:
            self._left_out[f"a draft lists {_MOST_CLUSTERS} clusters at most"] += list(candidates)[_MOST_CLUSTERS:]
            candidates = dict(list(candidates.items())[:_MOST_CLUSTERS])
        if not repository and any("argocd" in each[0] for each in candidates.values()):
            self._left_out["nothing tells this repository's address, which `repository` must give"] += candidates
            found.untaken = candidates
            return found
        compiled = self._compile(candidates, repository)
        obstacles = self._trials.obstacles(list(compiled.values()))
        # Production is looked at first, since in a large repository only one cluster is.
        has_room = True
        for name in sorted(candidates, key=lambda name: (rank_of(name) != rank_of("prod"), name)):
            source, is_argocd = candidates[name][0], "argocd" in candidates[name][0]
            if name not in obstacles and (has_room or (is_argocd and len(candidates) == 1)):
                has_room = self._look_into(name, source, compiled[name], found, obstacles, len(candidates) == 1)
            elif name not in obstacles:
                found.environments[name] = [source]
        for name, why in obstacles.items():
            self._left_out[why].append(name)
            found.untaken[name] = candidates[name]
        found.environments = dict(sorted(found.environments.items()))
        return found

    def _look_into(
        self,
        name: str,
        source: dict[str, Any],
        environment: Environment,
        found: Deployments,
        obstacles: dict[str, str],
        is_alone: bool,
    ) -> bool:
        """True if there is time to look into another."""
        graph = self._trials.follow(environment)
        if isinstance(graph, str):
            obstacles[name] = graph
            return True
        apart = by_destination(source, applications_in(graph)) if is_alone and "argocd" in source else {}
        if 0 < len(apart) <= _MOST_CLUSTERS:
            graphs = {key: self._trials.follow(each) for key, each in self._compile(apart, found.repository).items()}
        else:
            apart, graphs = {name: [source]}, {name: graph}
        is_whole = True
        for key, each in graphs.items():
            if not isinstance(each, str):
                is_whole &= self._trials.render_more(each)
                found.environments[key] = apart[key]
                found.rendered[key] = ListedState(_once(rendered_so_far(each)), key)
                found.charts |= {chart for node in each.nodes for chart in node.files.charts}
                found.values |= {path for node in each.nodes for path in node.files.values}
        found.is_partly_rendered |= not is_whole
        self._builds += sum(len(each.nodes) for each in graphs.values() if not isinstance(each, str))
        return is_whole and self._builds < _ENOUGH_BUILDS


def _once(docs: Iterable[Doc]) -> list[Doc]:
    """An object that two builds yield is deployed once."""
    return list({doc.key if doc.identity else id(doc): doc for doc in docs}.values())
