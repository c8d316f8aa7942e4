"""Finds what a kustomization needs and Argo CD's `kustomize.buildOptions` may not allow.

The guard itself builds the kustomization either way.
"""

from dataclasses import dataclass, field

from ...policy.rules import KustomizeOptions
from ..inputs import Stop

_HELM = "--enable-helm"
_UNRESTRICTED = "--load-restrictor LoadRestrictionsNone"


@dataclass(slots=True)
class Needs:
    helm_in: list[str] = field(default_factory=list)  # the files that name a chart
    # The files that lie outside the folder of a kustomization that reads them, each with its name as written there.
    outside_files: dict[str, str] = field(default_factory=dict)
    incomplete_charts: list[str] = field(default_factory=list)  # charts whose `charts` folder lacks a dependency


def stops_under(options: KustomizeOptions, needs: Needs) -> list[Stop]:
    stops = []
    if needs.helm_in and not options.enables_helm:
        cure = f"give the chart of {needs.helm_in[0]} an Application of its own"
        stops.append(_stop("builds `helmCharts`", _HELM, cure, "helmCharts", options))
    if not options.reads_outside:
        for path, written in needs.outside_files.items():
            cure = f"move {path} into that folder, or name a folder with a kustomization of its own"
            # If the options are unknown, all builds get the same message. One such build on the base then shows that
            # Argo CD has the option, and a new one is no new stop.
            what = f"{path} from" if options.is_known else "a file from"
            stops.append(_stop(f"reads {what} outside a kustomization's folder", _UNRESTRICTED, cure, written, options))
    for chart in needs.incomplete_charts:
        problem = f"kustomize does not bring in the dependencies that {chart}/charts lacks, so Argo CD cannot build it"
        stops.append(Stop(problem, "commit them there, or give the chart an Application of its own", "dependencies"))
    return list({stop.problem: stop for stop in stops}.values())


def _stop(action: str, option: str, cure: str, word: str, options: KustomizeOptions) -> Stop:
    problem = f"Argo CD {action} only with `{option}` in its `kustomize.buildOptions`"
    cure = f"{cure}; or, if Argo CD has that option, add it to `kustomize_options` in the policy"
    return Stop(problem, cure, word, is_certain=options.is_known)
