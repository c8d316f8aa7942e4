"""Collects what the user must add to the draft before the guard can see everything that an environment deploys."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..kube.controllers import is_kind
from ..policy.write import flow
from ..render.argocd.clusters import SECRET_TYPE
from ..render.graph import Graph
from ..render.plans import BlindSpot
from ..render.specs import pairs_at
from ..report.phrases import some
from ..values.data import children, map_at
from .writing import first_that_fit, is_nameable, naming


@dataclass(slots=True)
class Needs:
    """The information that is missing. The dicts with None values serve as ordered sets."""

    generators: dict[str, None] = field(default_factory=dict)  # the ApplicationSets with a `clusters` generator
    cluster_labels: dict[str, str] = field(default_factory=dict)  # the labels that those generators select
    with_unknowns: dict[str, None] = field(default_factory=dict)  # the parents that read values from outside git
    blind_spots: dict[str, None] = field(default_factory=dict)
    terraform_variables: list[str] = field(default_factory=list)

    def add(self, graph: Graph) -> None:
        """Records what the builds of this graph lack.

        The reason for a blind spot may quote a value, so it is left for `lint` to show. A chart that only needs an
        entry under `remote` is skipped, because the draft has a separate comment for that.
        """
        has_clusters = any(doc.labels.get(SECRET_TYPE) == "cluster" for node in graph.nodes for doc in node.docs)
        for node in graph.nodes:
            if not (parent := node.named_by):
                continue
            spot = node.result if isinstance(node.result, BlindSpot) else None
            is_set = is_kind(parent, "ApplicationSet")
            selectors = list(_cluster_selectors(map_at(parent.body, "spec").get("generators"))) if is_set else []
            if selectors and (spot or not has_clusters):
                self.generators[parent.label] = None
                self.cluster_labels |= {key: value for selector in selectors for key, value in selector.items()}
            elif spot and not spot.unlisted:
                self.blind_spots[parent.label] = None
            if node.plan.unknowns:
                self.with_unknowns[parent.label] = None

    def notes(self) -> Iterator[str]:
        if self.generators:
            keys = (
                key for key, value in self.cluster_labels.items() if key != SECRET_TYPE and is_nameable(key + value)
            )
            labels = {key: self.cluster_labels[key] for key in first_that_fit(keys, lines=1)[:1]}
            example = flow([{"name": "NAME", "server": "URL", **({"labels": labels} if labels else {})}])
            yield (
                f"You must add `clusters` under `argocd`. Until then, the guard does not see what "
                f"{some(list(self.generators), 1)} would deploy to them. Write clusters: {example}"
            )
        if self.with_unknowns:
            yield (
                f"Some values that Flux fills in for {some(list(self.with_unknowns), 1)} are encrypted or not in git. "
                "If a rule needs them, set them under `variables` or `values`."
            )
        if self.blind_spots:
            yield f"The guard cannot see inside {some(list(self.blind_spots), 1)}. `gitops-guard lint` says why."
        if self.terraform_variables:
            names = naming(self.terraform_variables, lines=1)
            advice = "Give these Terraform variables a value under `variables` or `var_files`"
            yield f"{advice}, or no rule can check what depends on them: {names}."


def _cluster_selectors(value: Any) -> Iterator[dict[str, str]]:
    """Yields the labels that each `clusters` generator selects, also inside a matrix or merge generator."""
    for step, child in children(value):
        if step == "clusters" and isinstance(child, dict):
            yield pairs_at(child, "selector", "matchLabels")
        elif step not in ("template", "list"):
            yield from _cluster_selectors(child)
