"""Works out the value that a container gets for an environment variable, as the kubelet does."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from ..model.documents import Doc, Place
from ..model.states import State
from ..values.data import (
    ABSENT,
    Item,
    Path,
    Step,
    as_unknown,
    children,
    fingerprint,
    map_at,
    text_of,
    text_or_unknown,
    value_at,
)
from ..values.fields import ENV_KEYS, Variable
from ..values.globs import Globs
from ..values.unknown import Gap, Unknown, joined, sliced
from .configmaps import has_unknown_data
from .workloads import preferring

_EXPANSION = re.compile(r"\$\$|\$\(([^()]+)\)")
_MOST_EXPANDED = 1 << 16


class EnvValue(NamedTuple):
    value: Any  # an Unknown, if the repository does not show the value
    place: Place  # where the value is written
    through: tuple[Place, ...] = ()  # the entries that lead there


@dataclass(slots=True)
class ContainerEnv:
    files: Globs | None = None  # where to look first for a source that is written in several places
    settings: dict[str, EnvValue] = field(default_factory=dict)
    passed_over: list[tuple[Place, str]] = field(default_factory=list)  # envFrom sources that are not in git
    sources: list[Doc] = field(default_factory=list)


@lru_cache(maxsize=256)
def any_of(variables: tuple[Variable, ...]) -> Callable[[str], object]:
    """Returns a function that matches the name of any of the variables.

    Equal variables get the same function object, because it is part of a cache key in `_import_source`.
    """
    return lambda name: any(variable.matches(name) for variable in variables)


def _any_name(name: str) -> bool:
    return True


def resolve_env(
    state: State,
    doc: Doc,
    path: Path,
    container: dict[str, Any],
    wanted: Callable[[str], object],
    files: Globs | None = None,
) -> ContainerEnv:
    env = _resolve(ContainerEnv(files), state, Place(doc, path), container, wanted)
    if any(isinstance(setting.value, str) and "$(" in setting.value for setting in env.settings.values()):
        # A value refers to other variables, so all variables must be resolved.
        env = _resolve(ContainerEnv(files), state, Place(doc, path), container, _any_name)
        env.settings = {name: setting for name, setting in env.settings.items() if wanted(name)}
    return env


def _resolve(
    env: ContainerEnv, state: State, place: Place, container: dict[str, Any], wanted: Callable[[str], object]
) -> ContainerEnv:
    doc, path, _ = place
    for step, entry in children(container.get("envFrom")):
        _import_source(env, state, Place(doc, (*path, "envFrom", step)), entry, wanted)
    for key in ENV_KEYS:
        for step, entry in children(container.get(key)):
            name = step.name if isinstance(step, Item) else step
            if isinstance(name, str) and wanted(name):
                setting = _entry(env, state, Place(doc, (*path, key, step)), entry)
                if setting:
                    env.settings[name] = setting
    return env


def expansions(entries: list[Any]) -> dict[Step, list[Step | None]]:
    """Returns, for each entry of an `env` list, the earlier entries that its `$(NAME)` references expand to."""
    latest: dict[str, Step] = {}
    used = {}
    for step, entry in children(entries):
        if isinstance(value := value_at(entry, ("value",)), str) and "$(" in value:
            used[step] = [latest.get(name) for name in _EXPANSION.findall(value) if name]
        if isinstance(step, Item):
            latest[step.name] = step
    return used


def _sources(env: ContainerEnv, state: State, doc: Doc, kind: str, name: str) -> list[Doc]:
    found = preferring(env.files, state.around(doc, kind, name))
    env.sources += found
    return [source for source in found if not has_unknown_data(source)]


def _sections(source: Doc) -> tuple[str, ...]:
    """Returns the sections that hold a source's data. The section that wins comes first."""
    return ("stringData", "data") if source.kind == "Secret" else ("data",)


def _keys(source: Doc) -> dict[str, Path]:
    return {key: (section, key) for section in reversed(_sections(source)) for key in map_at(source.body, section)}


def _path_of(source: Doc, key: str) -> Path | None:
    return next(((section, key) for section in _sections(source) if key in map_at(source.body, section)), None)


def _from_source(sources: list[Doc], source: Doc, path: Path, entry: Place) -> EnvValue:
    value = value_at(source.body, path)
    duplicates = [
        Place(duplicate, _path_of(duplicate, str(path[-1])) or path) for duplicate in sources if duplicate is not source
    ]
    other_values = [fingerprint(value_at(duplicate.doc.body, duplicate.path)) for duplicate in duplicates]
    if source.kind == "Secret":
        value = Unknown(text_of(value), f"comes from {source.label}", inputs=other_values)
    elif duplicates:
        value = Unknown(text_of(value), f"comes from {source.label}, which is written twice", inputs=other_values)
    elif isinstance(value, str):
        value = text_or_unknown(value)  # a container gets embedded configuration as one text
    return EnvValue(value, Place(source, path), (entry, *duplicates))


def _import_source(env: ContainerEnv, state: State, place: Place, entry: Any, wanted: Callable[[str], object]) -> None:
    for key, kind in (("configMapRef", "ConfigMap"), ("secretRef", "Secret")):
        if not (reference := map_at(entry, key)):
            continue
        name = text_of(reference.get("name"))
        sources = _sources(env, state, place.doc, kind, name)
        if not sources:
            env.passed_over.append((place, f"{kind}/{name}"))
        prefix = text_of(entry.get("prefix") or "")
        # The answer is cached, because thousands of containers may read one ConfigMap with thousands of keys.
        if (question := (*sources, prefix, wanted)) not in state.cache:
            holders = {
                prefix + data_key: (source, path) for source in sources for data_key, path in _keys(source).items()
            }
            state.cache[question] = [(variable, *holder) for variable, holder in holders.items() if wanted(variable)]
        for variable, source, path in state.cache[question]:
            env.settings[variable] = _from_source(sources, source, path, place)


def _entry(env: ContainerEnv, state: State, place: Place, entry: Any) -> EnvValue | None:
    if type(entry) is not dict:
        return _expanded(env, entry, place)
    origin = map_at(entry, "valueFrom")
    value = entry.get("value", ABSENT)
    if value is not ABSENT and not (origin and value in ("", None)):
        return _expanded(env, value, place._replace(path=(*place.path, "value")))
    if not origin:
        return EnvValue("", place)
    place = place._replace(path=(*place.path, "valueFrom"))
    for key, kind in (("configMapKeyRef", "ConfigMap"), ("secretKeyRef", "Secret")):
        if reference := map_at(origin, key):
            name, wanted = text_of(reference.get("name")), text_of(reference.get("key"))
            sources = _sources(env, state, place.doc, kind, name)
            for source in sources:
                if path := _path_of(source, wanted):
                    return _from_source(sources, source, path, place)
            if sources and reference.get("optional") is True:
                return None
            lack = f"has no key {wanted}" if sources else "is not in the repository"
            return EnvValue(Unknown(fingerprint(origin), f"comes from {kind}/{name}, which {lack}"), place)
    return EnvValue(Unknown(fingerprint(origin), "is only known in the running pod"), place)


def _expanded(env: ContainerEnv, value: Any, place: Place) -> EnvValue:
    if not isinstance(value, str) or "$(" not in value:
        return EnvValue(value, place)
    used = [env.settings[name] for name in _EXPANSION.findall(value) if name in env.settings]
    if sum(len(text_of(setting.value)) for setting in used) > _MOST_EXPANDED:
        return EnvValue(Unknown(value, "expands to more than 64 kB"), place)
    parts, done = [], 0
    for reference in _EXPANSION.finditer(value):
        if name := reference[1]:
            parts += [sliced(value, done, reference.start()), _expansion(name, env.settings.get(name))]
            done = reference.end()
    parts.append(sliced(value, done, len(value)))
    through = dict.fromkeys(step for setting in used for step in (setting.place, *setting.through))
    return EnvValue(joined(parts), place, tuple(through))


def _expansion(name: str, setting: EnvValue | None) -> str:
    """Returns the text that `$(NAME)` expands to.

    An unknown value stays as it is written, so that the rest of a URL can still be read.
    """
    written = f"$({name})"
    gaps = [Gap(0, len(written))]
    if not setting:
        return Unknown(written, f"holds {written}, and no earlier variable has that name", gaps=gaps)
    unknown = as_unknown(setting.value)
    if unknown is None or not unknown.is_opaque:
        return text_or_unknown(setting.value)
    # The Unknown records only a digest of the value, because the value may be a secret.
    digest = str(hash((str(unknown), unknown.inputs)))
    return Unknown(written, f"holds {written}, which {unknown.cause}", gaps=gaps, inputs=[digest])
