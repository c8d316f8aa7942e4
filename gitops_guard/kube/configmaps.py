"""Finds the workloads that read a ConfigMap, and whether they see a new value without a restart."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..model.documents import Doc
from ..model.states import State
from ..values.data import as_unknown, list_at, map_at, text_of, value_at
from ..values.words import Word, either, word_in
from .workloads import LONG_RUNNING, containers, template_path

_MOST_NAMES_SEARCHED = 16


class Use(NamedTuple):
    workload: Doc
    way: str  # env, envFrom, subPath or volume
    key: str | None  # None if the workload reads every key

    @property
    def needs_restart(self) -> bool:
        return self.way != "volume"


def has_unknown_data(doc: Doc) -> bool:
    """Returns whether a controller fills this ConfigMap or Secret from an object that git does not hold."""
    return as_unknown(doc.body.get("data")) is not None


def uses_of(state: State, config: Doc) -> list[Use]:
    return uses_by_config(state, [config])[config]


def uses_by_config(state: State, configs: list[Doc]) -> dict[Doc, list[Use]]:
    """Returns the uses of each ConfigMap. One search of the workloads covers all of them."""
    names = dict.fromkeys(config.name for config in configs)
    words = map(word_in, names) if len(names) <= _MOST_NAMES_SEARCHED else [Word("configMap")]
    # The key is the ConfigMap's name and the workload's namespace. None means all namespaces.
    uses: dict[tuple[str, str | None], list[Use]] = defaultdict(list)
    for workload in state.candidates(None, either(words)) if configs else ():
        for name, use in _uses(workload) if workload.kind in LONG_RUNNING else ():
            uses[name, workload.namespace].append(use)
            uses[name, None].append(use)
    # A workload with no namespace could be in any.
    scopes = {config: (config.namespace, "") if config.namespace else (None,) for config in configs}
    return {config: [use for scope in scopes[config] for use in uses[config.name, scope]] for config in configs}


def _uses(workload: Doc) -> Iterator[tuple[str, Use]]:
    """Yields each use of a ConfigMap by this workload, with the ConfigMap's name."""
    volumes = _config_volumes(workload)
    for _, container in containers(workload):
        for entry in list_at(container, "envFrom"):
            if reference := map_at(entry, "configMapRef"):
                yield text_of(reference.get("name")), Use(workload, "envFrom", None)
        for entry in list_at(container, "env"):
            if reference := map_at(entry, "valueFrom", "configMapKeyRef"):
                yield text_of(reference.get("name")), Use(workload, "env", text_of(reference.get("key")))
        for mount in map(map_at, list_at(container, "volumeMounts")):
            for name, keys in volumes.get(text_of(mount.get("name")), ()):
                if part := mount.get("subPath"):
                    yield name, Use(workload, "subPath", keys.get(text_of(part), text_of(part)))
                else:
                    yield name, Use(workload, "subPath" if mount.get("subPathExpr") else "volume", None)


def mounted_keys(workload: Doc) -> Iterator[tuple[str, str | None]]:
    """Yields the name of each mounted ConfigMap, with a key that a container sees as a file. None means all keys."""
    volumes = _config_volumes(workload)
    for _, container in containers(workload):
        for mount in map(map_at, list_at(container, "volumeMounts")):
            for name, keys in volumes.get(text_of(mount.get("name")), ()):
                if part := mount.get("subPath"):
                    yield name, keys.get(text_of(part), text_of(part))
                elif keys:
                    yield from ((name, key) for key in keys.values())
                else:
                    yield name, None


def _config_volumes(workload: Doc) -> dict[str, list[tuple[str, dict[str, str]]]]:
    """Returns, for each volume, the names of its ConfigMaps, each with a map from file name to key."""
    volumes = defaultdict(list)
    for volume in list_at(workload.body, *template_path(workload), "spec", "volumes"):
        for source in (volume, *list_at(volume, "projected", "sources")):
            if config := map_at(source, "configMap"):
                items = map(map_at, list_at(config, "items"))
                keys = {text_of(item.get("path")): text_of(item.get("key")) for item in items}
                volumes[text_of(value_at(volume, ("name",)))].append((text_of(config.get("name")), keys))
    return volumes


def is_reloaded(workload: Doc, config: Doc) -> bool:
    """Returns whether Stakater's Reloader restarts the workload when this ConfigMap changes."""
    own = map_at(config.body, "metadata", "annotations")
    notes = map_at(workload.body, *template_path(workload), "metadata", "annotations")
    notes = notes | map_at(workload.body, "metadata", "annotations")

    def is_set(annotations: dict[str, object], key: str) -> bool:
        return text_of(annotations.get(key)) == "true"

    def lists_it(key: str) -> bool:
        return config.name in re.split(r"\s*,\s*", text_of(notes.get(key, "")))

    if is_set(own, "reloader.stakater.com/ignore") or lists_it("configmaps.exclude.reloader.stakater.com/reload"):
        return False
    return (
        is_set(notes, "reloader.stakater.com/auto")
        or is_set(notes, "configmap.reloader.stakater.com/auto")
        or lists_it("configmap.reloader.stakater.com/reload")
        or (is_set(notes, "reloader.stakater.com/search") and is_set(own, "reloader.stakater.com/match"))
    )
