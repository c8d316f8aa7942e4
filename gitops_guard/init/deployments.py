"""Finds the environments that deploy the repository, and keeps those that render today."""

from collections.abc import Callable, Iterable
from typing import Any

from ..model.documents import Doc
from ..model.states import ListedState
from ..policy.rules import Environment
from ..read.kustomization import NAMES
from ..render.graph import Graph
from ..render.specs import texts_at
from .argocd_entries import argocd_environments, by_destination
from .entry_points import Files
from .environment_lines import MOST_LINES_OF_ENTRIES, lines_of
from .environments import MOST_BUILDS, candidate_builds, is_layer
from .fleet_entries import write_entries
from .flux_entries import as_flux_sources, flux_environments, tenant_environments
from .needs import Needs
from .remote_addresses import chart_addresses
from .stages import rank_of
from .survey import Deployments, EnvironmentEntry, Environments
from .terraform_entries import add_terraform
from .trials import EnvironmentTrials, applications_in, rendered_so_far
from .writing import naming

_AS_WRITTEN = "Files are judged as written. To judge what they render, list what you deploy under `environments`."
_FLUX_FOR_OVERLAYS = (
    "`flux` builds an overlay as kustomize does, and also lets a permit for a file allow the effects of an edit."
)
_NO_ADDRESS = "this repository's address is unknown (set it under `repository`)"
# Once the clusters rendered so far have this many builds, each further cluster gets only its first build tried.
_ENOUGH_BUILDS = 16
CompileWithRepository = Callable[[Environments, str], dict[str, Environment]]


class Finder:
    def __init__(
        self, files: Files, trials: EnvironmentTrials, compile_all: CompileWithRepository, is_open: bool
    ) -> None:
        self._is_open = is_open
        self._files, self._trials, self._compile = files, trials, compile_all
        self._builds, self._needs = 0, Needs()

    def find(self) -> Deployments:
        found = self._clusters()

        def compile_all(environments: Environments) -> dict[str, Environment]:
            return self._compile(environments, found.repository)

        self._needs.terraform_variables = add_terraform(found, self._files, self._trials, compile_all)
        write_entries(found, compile_all)
        found.notes += self._needs.notes()
        rendered = [doc for state in found.rendered.values() for doc in state.candidates(None, ())]
        found.remote = chart_addresses(self._files, rendered, found.repository)
        return found

    def _clusters(self) -> Deployments:
        flux, of_flux = flux_environments(self._files)
        argocd, of_argocd = argocd_environments(self._files)
        if flux and argocd:
            # Flux often installs the first Applications. In that case Flux is the entry point, and they are not.
            through_flux = {name: [{"argocd": {"from": sources[0]}}] for name, sources in flux.items()}
            found = self._followed(through_flux if of_argocd else flux, of_argocd or of_flux)
            beside = {f"argocd-{name}": sources for name, sources in argocd.items() if of_argocd}
            is_whole = len(found.environments) >= len(flux)
            return found if is_whole else self._followed(flux | beside, of_argocd or of_flux)
        if flux or argocd:
            return self._followed(flux or argocd, of_flux if flux else of_argocd)
        builds = candidate_builds(self._files.paths, self._files.written)
        found = self._followed(tenant_environments(self._files, builds), "")
        if not found.environments and self._is_open and all("kustomize" in build for _, build in builds):
            found = self._followed(as_flux_sources(builds), "")
            found.notes += [_FLUX_FOR_OVERLAYS] * bool(found.environments)
        return found if found.environments else self._listed(builds)

    def _listed(self, builds: list[tuple[str, dict[str, Any]]]) -> Deployments:
        if not 0 < len(builds) <= MOST_BUILDS:
            can_render = any(path.endswith((NAMES[0], "Chart.yaml")) for path in self._files.paths)
            return Deployments(notes=[_AS_WRITTEN] if can_render else [])
        singles = self._compile({f"trial-{index}": [build] for index, (_, build) in enumerate(builds)}, "")
        obstacles, found = self._trials.obstacles(list(singles.values())), Deployments()
        for trial, (name, build) in zip(singles, builds, strict=True):
            if why := obstacles.get(trial):
                found.leave_out(why, build.get("kustomize") or build["helm"]["values"][0])
            else:
                found.environments.setdefault(name, []).append(build)
        return found

    def _followed(self, candidates: Environments, repository: str) -> Deployments:
        found = Deployments(has_controller=True, repository=repository)
        candidates = _without_layers(candidates, found)
        lacks_address = not repository and any("argocd" in sources[0] for sources in candidates.values())
        obstacles = dict.fromkeys(candidates, _NO_ADDRESS) if lacks_address else self._try_out(candidates, found)
        for name, why in obstacles.items():
            found.leave_out(why, name, candidates[name])
        found.environments = dict(sorted(found.environments.items()))
        return found

    def _try_out(self, candidates: Environments, found: Deployments) -> dict[str, str]:
        """Adds the candidates that render to `found`. Returns the reason for each one that does not."""
        compiled = self._compile(candidates, found.repository)
        obstacles = self._trials.obstacles(list(compiled.values()))
        has_time = True
        # Production goes first, because in a large repository only the first cluster is rendered in depth.
        in_order = sorted(candidates, key=lambda name: (rank_of(name) != rank_of("prod"), name))
        for name in [name for name in in_order if name not in obstacles]:
            if not has_time:
                found.environments[name] = candidates[name]
            elif isinstance(graph := self._trials.follow(compiled[name]), str):
                obstacles[name] = graph
            elif len(candidates) == 1 and (apart := _by_destination(candidates[name][0], graph, found)):
                for key, environment in self._compile(apart, found.repository).items():
                    if isinstance(own := self._trials.follow(environment), str):
                        found.leave_out(own, key, apart[key])
                    else:
                        self._look_into(key, apart[key], own, found)
            else:
                self._look_into(name, candidates[name], graph, found)
                has_time = not found.is_partly_rendered and self._builds < _ENOUGH_BUILDS
        return obstacles

    def _look_into(self, name: str, sources: list[dict[str, Any]], graph: Graph, found: Deployments) -> None:
        found.is_partly_rendered |= not self._trials.render_more(graph)
        found.environments[name] = sources
        found.rendered[name] = ListedState(_once(rendered_so_far(graph)), name)
        found.charts |= {chart for node in graph.nodes for chart in node.files.charts}
        found.values |= {path for node in graph.nodes for path in node.files.values}
        self._builds += len(graph.nodes)
        self._needs.add(graph)


def _without_layers(candidates: Environments, found: Deployments) -> Environments:
    values = {name: texts_at(sources[0], "argocd", "from", "helm", "values") for name, sources in candidates.items()}
    layers = {name: files[0] for name, files in values.items() if files and is_layer(name)}
    if len(layers) in (0, len(candidates)):
        return candidates
    files = naming(list(layers.values()), lines=1)
    found.notes.append(f"These values files look shared. Add them to each cluster that reads them: {files}.")
    return {name: sources for name, sources in candidates.items() if name not in layers}


def _by_destination(source: dict[str, Any], graph: Graph, found: Deployments) -> Environments:
    apart = by_destination(source, applications_in(graph)) if "argocd" in source else {}
    if apart and len(lines_of(EnvironmentEntry(apart))) > MOST_LINES_OF_ENTRIES:
        found.notes.append(
            f"This environment has {len(apart)} clusters. Before you add a ceiling, split it by `destination`."
        )
        return {}
    return apart


def _once(docs: Iterable[Doc]) -> list[Doc]:
    """Removes duplicates, because an object that two builds yield is deployed only once."""
    return list({doc.key if doc.identity else id(doc): doc for doc in docs}.values())
