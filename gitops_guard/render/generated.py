"""Holds a build whose output is known as soon as it is planned, because a parent's own templates produce it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .builder import InProcess
from .inputs import BuildInputs, Layout
from .output import Printed
from .specs import as_json


@dataclass(frozen=True, slots=True)
class Generated:
    text: bytes


def generated(bodies: Iterable[Any]) -> Generated:
    return Generated(b"---\n".join(map(as_json, bodies)))


class GeneratedBuilder(InProcess[Generated]):
    def inputs(self, build: Generated, layout: Layout) -> BuildInputs:
        return BuildInputs()

    def result(self, build: Generated, layout: Layout) -> Printed:
        return Printed(build.text)
