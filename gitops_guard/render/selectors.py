"""Evaluates the Kubernetes label selectors in a controller's objects."""

from typing import Any

from ..values.data import list_at
from .processes import Failed
from .specs import pairs_at, text_at, texts_at


def selects(selector: dict[str, Any], labels: dict[str, str]) -> bool:
    """Returns whether the labels match the selector. Raises Failed."""
    for expression in list_at(selector, "matchExpressions"):
        key, values = text_at(expression, "key"), texts_at(expression, "values")
        is_in = labels.get(key) in values
        holds = {"In": is_in, "NotIn": not is_in, "Exists": key in labels, "DoesNotExist": key not in labels}
        if (operator := text_at(expression, "operator")) not in holds:
            raise Failed(f"`{operator}` is not an operator of a label selector", f"use one of {', '.join(holds)}")
        if not holds[operator]:
            return False
    return pairs_at(selector, "matchLabels").items() <= labels.items()
