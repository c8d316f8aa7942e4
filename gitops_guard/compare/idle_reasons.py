"""Explains why a chart or a Kustomization does not use a value, and what to set instead."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..errors import nearest
from ..kube.chart_values import Keys
from ..kube.workloads import AUTOSCALER_MAXIMUM, REPLICA_KEYS
from ..model.documents import Doc
from ..render.chart_keys import ChartKeys
from ..values.data import ABSENT, same

_VARIABLE = re.compile(r"(?<!\$)\$\{([A-Za-z_]\w*)")
_SWITCH = re.compile(r"if \$?\.Values\.([\w.]+)")
_LONGEST_CONDITION = 120


class Explanation(NamedTuple):
    reason: str = ""
    cure: str = ""
    is_guess: bool = False  # True if `cure` is a question that suggests another spelling


def of_chart_value(keys: Keys, value: Any, chart: ChartKeys, output: Iterable[Doc]) -> Explanation:
    conditions = _conditions_around(keys, chart)
    autoscaler = next((doc for doc in output if doc.kind in AUTOSCALER_MAXIMUM), None)
    is_about_pods = keys[-1].lower() in REPLICA_KEYS or keys in chart.pods.get("replicas", ())
    if autoscaler and is_about_pods and all(conditions) and keys not in chart.autoscaler_limits:
        limits = " or ".join(map(_quoted, _beside(keys, chart.autoscaler_limits)))
        cure = f"set {limits or 'the limits of that autoscaler'} instead"
        return Explanation(f"{autoscaler.label} decides the number of pods", cure)
    if value is not ABSENT and same(chart.defaults.get(keys, ABSENT), value):
        return Explanation("the chart has that value by default")
    if conditions:
        is_one_condition = len(set(conditions)) == 1 and 0 < len(conditions[0]) <= _LONGEST_CONDITION
        if not is_one_condition:
            return Explanation()
        switch = _SWITCH.fullmatch(conditions[0])
        cure = f"if you want it, turn on `{switch[1]}` too" if switch else ""
        return Explanation(f"the chart reads it only under `{conditions[0]}`", cure)
    return _of_unnamed_key(keys, chart)


def of_variable(name: str, texts: Iterable[str]) -> Explanation:
    used = {variable for text in texts for variable in _VARIABLE.findall(text)}
    if name in used:
        return Explanation()
    guess = nearest(name, sorted(used))
    return Explanation(
        f"no manifest uses the variable {name}", f"did you mean `{guess}`?" if guess else "", bool(guess)
    )


def _conditions_around(keys: Keys, chart: ChartKeys) -> list[str]:
    """Returns the conditions under which the chart reads a key or a map above it, as `toYaml` reads a whole map."""
    at_or_above = (keys[:length] for length in range(1, len(keys) + 1))
    return [condition for start in at_or_above for condition in chart.conditions.get(start, ())]


def _beside(keys: Keys, others: list[Keys]) -> list[Keys]:
    """Returns up to two of `others` that belong to the same workload as `keys`. Keys of one workload share a prefix."""
    own = [other for other in others if other[: len(keys) - 1] == keys[:-1]] or others
    fewest_steps = min(map(len, own), default=0)
    return list(dict.fromkeys(other for other in own if len(other) == fewest_steps))[:2]


def _of_unnamed_key(keys: Keys, chart: ChartKeys) -> Explanation:
    starts = {named[:length] for named in chart.named for length in range(1, len(named) + 1)}
    unnamed = next((keys[:length] for length in range(1, len(keys) + 1) if keys[:length] not in starts), None)
    if not unnamed or not starts:
        return Explanation()
    guess = _nearest_key(unnamed, starts)
    return Explanation(
        f"the chart names no key {_quoted(unnamed)}", f"did you mean {_quoted(guess)}?" if guess else "", bool(guess)
    )


def _nearest_key(unnamed: Keys, known: set[Keys]) -> Keys | None:
    """Returns the same key at another depth, or else a key with a similar spelling at the same place."""
    *parents, last = unnamed
    if misplaced := [keys for keys in known if keys[-1] == last]:
        return min(misplaced, key=lambda keys: (len(set(keys) ^ set(unnamed)), keys))
    neighbours = sorted(keys[-1] for keys in known if list(keys[:-1]) == parents)
    guess = nearest(last, neighbours)
    return (*parents, guess) if guess else None


def _quoted(keys: Keys) -> str:
    return f"`{'.'.join(keys)}`"
