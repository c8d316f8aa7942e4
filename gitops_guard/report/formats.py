"""Selects a report format by name. Each format is a module here with a `render` function, imported on demand."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .view import Report

FORMATS = ("text", "json", "markdown", "sarif", "junit", "github")


def render(report: "Report", name: str, colour: bool = False) -> str:
    return str(import_module(f"{__package__}.{name}").render(report, colour))
