"""Collects the inputs of a ResourceSet: its own, and those of the providers that it names."""

import math
import re
from itertools import product
from typing import Any, NamedTuple
from zlib import adler32

from ...kube.controllers import INPUT_PROVIDER
from ...model.documents import Doc
from ...values.data import as_unknown, list_at, map_at
from ...values.unknown import Gap
from ..controller import View
from ..plans import Blind, BlindSpot
from ..processes import Failed
from ..selectors import selects
from ..specs import NAME_VARIABLES, is_set, known, text_at
from ..unknown_fields import id_placeholder, with_cause
from .set_templates import Inputs
from .sources import COMMIT_THE_OBJECT

_MOST_PERMUTATIONS = 10_000


class SetInputs(NamedTuple):
    input_sets: list[Inputs]  # the templates run once for each set
    blind_spot: BlindSpot | None  # why the cluster may have more sets of inputs


def inputs_of(resource_set: Doc, view: View) -> SetInputs:
    """Returns the sets of inputs for a ResourceSet's templates. Raises Blind or Failed."""
    spec = map_at(resource_set.body, "spec")
    providers, blind_spots = _providers(resource_set, view)
    for provider in providers:
        if not _is_static(provider):
            reason = f"{provider.label} asks a service for its inputs ({text_at(provider.body, 'spec', 'type')})"
            blind_spots.append(BlindSpot(reason, "review its changes by hand"))
    require_known(spec.get("inputs"), *list_at(spec, "inputs"), spec.get("inputsFrom"))
    given = [(resource_set, [map_at(inputs) for inputs in list_at(spec, "inputs")])]
    given += [(provider, [_exported_by(provider)]) for provider in providers if _is_static(provider)]
    by_giver = [(giver.name, [inputs | {"provider": _reference_to(giver)} for inputs in own]) for giver, own in given]
    strategy = text_at(spec, "inputStrategy", "name") or "Flatten"
    if strategy == "Flatten":
        return SetInputs([inputs for _, own in by_giver for inputs in own], next(iter(blind_spots), None))
    if known(strategy, "its input strategy") != "Permute":
        raise Failed(f"`{strategy}` is not an input strategy", "use Flatten or Permute")
    if blind_spots:
        raise Blind(*blind_spots[0])
    keeps_empty = is_set(spec, "inputStrategy", "includeEmptyProviders")
    return SetInputs(_permutations([(name, own) for name, own in by_giver if own or keeps_empty]), None)


def require_known(*values: Any) -> None:
    """Raises Blind if a value is an unknown variable. It may represent a whole list or map, which is not empty."""
    for value in values:
        if as_unknown(value) is not None or (isinstance(value, str) and "${" in value):
            raise Blind("a variable that cannot be known is used in place of a whole list or map", NAME_VARIABLES)


def _providers(resource_set: Doc, view: View) -> tuple[list[Doc], list[BlindSpot]]:
    """Returns the providers in the environment, sorted by name, and a blind spot for each reference that finds none."""
    found: dict[str, Doc] = {}
    blind_spots = []
    for reference in list_at(resource_set.body, "spec", "inputsFrom"):
        if name := text_at(reference, "name"):
            matches = view.copies(INPUT_PROVIDER, resource_set.namespace, known(name, "the name of a provider"))
            lack = BlindSpot(f"its provider, {INPUT_PROVIDER}/{name}, is not in the environment", COMMIT_THE_OBJECT)
        elif type(map_at(reference).get("selector")) is dict:
            matches = _selected(reference["selector"], resource_set, view)
            lack = BlindSpot(
                "a selector under its `inputsFrom` matches no provider in the environment", COMMIT_THE_OBJECT
            )
        else:
            raise Failed("an entry of its `inputsFrom` has neither `name` nor `selector`", "give it one of them")
        matches = [provider for provider in matches if provider.cluster == resource_set.cluster]
        view.reads += matches
        blind_spots += [] if matches else [lack]
        for provider in matches:
            if map_at(found.setdefault(provider.name, provider).body, "spec") != map_at(provider.body, "spec"):
                raise Blind(f"{provider.label} is deployed twice, with different inputs", "deploy it once")
    return [found[name] for name in sorted(found)], blind_spots


def _selected(selector: dict[str, Any], resource_set: Doc, view: View) -> list[Doc]:
    providers = view.every(INPUT_PROVIDER)
    nearby = [provider for provider in providers if provider.namespace in (resource_set.namespace, "")]
    known(repr(selector), "the selector of its providers")
    for provider in nearby:
        if keys := [key for key, value in provider.labels.items() if "${" in value and key in repr(selector)]:
            view.reads.append(provider)
            known(provider.labels[keys[0]], f"a label of {provider.label}")
    return [provider for provider in nearby if selects(selector, provider.labels)]


def _is_static(provider: Doc) -> bool:
    return text_at(provider.body, "spec", "type") == "Static"


def _exported_by(provider: Doc) -> Inputs:
    """The operator makes the `id` from the provider's UID, which only the cluster knows."""
    require_known(map_at(provider.body, "spec").get("defaultValues"))
    placeholder = id_placeholder(provider.name)
    return map_at(provider.body, "spec", "defaultValues") | {"id": with_cause(placeholder, [Gap(0, len(placeholder))])}


def _reference_to(giver: Doc) -> dict[str, str]:
    version = text_at(giver.body, "apiVersion")
    return {"apiVersion": version, "kind": giver.kind, "name": giver.name, "namespace": giver.namespace}


def _permutations(givers: list[tuple[str, list[Inputs]]]) -> list[Inputs]:
    """Returns every combination of one set of inputs from each provider, with each set under its provider's name."""
    if math.prod(len(input_sets) for _, input_sets in givers) > _MOST_PERMUTATIONS:
        raise Failed(f"its inputs have more than {_MOST_PERMUTATIONS:,} permutations", "split the ResourceSet")
    keys = ["_".join(re.findall(r"[a-z0-9]+", known(name, "the name of a provider").lower())) for name, _ in givers]
    permutations = []
    for chosen in product(*(enumerate(input_sets) for _, input_sets in givers)) if givers else ():
        places = "/".join(f"{key}={index}" for key, (index, _) in zip(keys, chosen, strict=True))
        combined = {key: inputs for key, (_, inputs) in zip(keys, chosen, strict=True)}
        permutations.append(combined | {"id": str(adler32(places.encode()))})
    return permutations
