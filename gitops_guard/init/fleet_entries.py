"""Builds the entries of `environments`.

Environments that differ only in parts of their paths become one entry with placeholders, such as `{cluster}`.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from ..errors import PolicyError
from ..model.states import ListedState
from ..policy.rules import Environment
from .environment_lines import MOST_LINES_OF_ENTRIES, lines_of
from .survey import Deployments, EnvironmentEntry, Environments
from .writing import fits

# For fewer clusters, separate entries are just as short and easier to read.
_FEWEST_CLUSTERS = 3
_PLACEHOLDERS = {1: ["{cluster}"], 2: ["{group}", "{cluster}"], 3: ["{group}", "{region}", "{cluster}"]}
_TEXT = re.compile(r'"(?:[^"\\]|\\.)*"(:?)')
_STEP = re.compile(r"(?s)\A(values[-_.](?!ya?ml\Z)|)(.+?)((?:[-_.]values)?\.(?:ya?ml|json|tfvars)|)\Z")
Compile = Callable[[Environments], dict[str, Environment]]


def name_in(step: str) -> str:
    """Returns the cluster that a folder or a file is named after, such as `eu` for `values-eu.yaml`."""
    return _STEP.sub(r"\2", step)


def write_entries(found: Deployments, compile_all: Compile) -> None:
    """Fills `found.entries`.

    An entry with placeholders renames its environments. An environment whose entry does not fit is left out.
    """
    alike: dict[str, Environments] = defaultdict(dict)
    for name, sources in found.environments.items():
        alike[_shape(sources)][name] = sources
    room = MOST_LINES_OF_ENTRIES
    for entry in [entry for group in alike.values() for entry in _entries_for(group, found, compile_all)]:
        if fits(lines := lines_of(entry)) and len(lines) <= room:
            room -= len(lines)
            found.entries.append(entry)
            continue
        for name in entry.matches or entry.sources:
            found.leave_out("the page has no room for their entries", name)
            del found.environments[name]
            found.rendered.pop(name, None)


def _entries_for(group: Environments, found: Deployments, compile_all: Compile) -> list[EnvironmentEntry]:
    """Returns one entry with placeholders for the whole group if possible, or else one entry for each environment.

    The policy loader expands the placeholders, to check that they match these environments.
    """
    one_by_one = [EnvironmentEntry({name: sources}) for name, sources in group.items()]
    if len(group) < _FEWEST_CLUSTERS or not (template := _template(list(group.values()))):
        return one_by_one
    try:
        matches = {environment.builds: name for name, environment in compile_all(template).items()}
    except PolicyError:
        return one_by_one
    renamed = {name: matches.get(environment.builds, "") for name, environment in compile_all(group).items()}
    members = sorted(renamed.values())
    # An extra match needs an empty entry to leave it out, unless it has its own entry: a fixed name wins.
    others = (found.environments.keys() - group.keys()) | found.fleet_names
    strays = _as_globs(set(matches.values()) - {*members, *others}, [*members, *others])
    if not all(members) or others & {*members, *template} or len(strays) + _FEWEST_CLUSTERS > len(group):
        return one_by_one
    found.fleet_names.update(template)
    found.environments = {renamed.get(name, name): sources for name, sources in found.environments.items()}
    states = {renamed.get(name, name): state for name, state in found.rendered.items()}
    found.rendered = {name: ListedState(list(state.candidates(None, ())), name) for name, state in states.items()}
    return [EnvironmentEntry(template | {stray: [] for stray in strays}, members)]


def _as_globs(strays: set[str], kept: list[str]) -> list[str]:
    """Shortens the list of unwanted matches with globs, such as `*-base` for the base folder of every group."""
    endings = Counter(name.rpartition("-")[2] for name in strays if "-" in name)
    kept_endings = {name.rpartition("-")[2] for name in kept}
    shared = {ending for ending, number in endings.items() if number > 1 and ending not in kept_endings}
    return sorted({f"*-{ending}" if (ending := name.rpartition("-")[2]) in shared else name for name in strays})


def _shape(sources: list[dict[str, Any]]) -> str:
    """Returns a text that is equal for sources with the same keys and paths of the same depth."""
    return _TEXT.sub(lambda text: text[0] if text[1] else str(text[0].count("/")), json.dumps(sources))


def _template(entries: list[list[dict[str, Any]]]) -> Environments:
    """Returns one entry with placeholders, or nothing if the paths differ in more parts than there are placeholders."""
    columns: list[tuple[str, ...]] = []
    text = json.dumps(_generalised(entries, columns))
    if not (placeholders := _PLACEHOLDERS.get(len(columns))):
        return {}
    is_terraform = all("terraform" in source for source in entries[0])
    placeholders = [*placeholders[:-1], "{root}"] if is_terraform else placeholders
    for index, placeholder in enumerate(placeholders):
        text = text.replace(f"<{index}>", placeholder)
    return {("terraform-" if is_terraform else "") + "-".join(placeholders): json.loads(text)}


def _generalised(values: list[Any], columns: list[tuple[str, ...]]) -> Any:
    """Merges values of one shape. A part of a path in which they differ becomes `<N>`, its index in `columns`."""
    first = values[0]
    if isinstance(first, dict):
        return {key: _generalised([value[key] for value in values], columns) for key in first}
    if isinstance(first, list):
        return [_generalised(list(items), columns) for items in zip(*values, strict=True)]
    steps = zip(*(text.split("/") for text in values), strict=True)
    return "/".join(column[0] if len(set(column)) == 1 else _varying(column, columns) for column in steps)


def _varying(steps: tuple[str, ...], columns: list[tuple[str, ...]]) -> str:
    names = tuple(map(name_in, steps))
    if names not in columns:
        columns.append(names)
    before, after = _STEP.sub(r"\1/\3", steps[0]).split("/")
    return f"{before}<{columns.index(names)}>{after}"
