"""A build whose output is known once it is planned, because a parent's own templates give that output."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .builder import Builder
from .inputs import BuildInputs, Layout
from .sandbox import Sandbox
from .specs import as_json


@dataclass(frozen=True, slots=True)
class Generated:
    text: bytes


def generated(bodies: Iterable[Any]) -> Generated:
    return Generated(b"---\n".join(map(as_json, bodies)))


class GeneratedBuilder(Builder[Generated]):
    def inputs(self, build: Generated, layout: Layout) -> BuildInputs:
        return BuildInputs()

    def run(self, build: Generated, inputs: BuildInputs, sandbox: Sandbox) -> bytes:
        return build.text
