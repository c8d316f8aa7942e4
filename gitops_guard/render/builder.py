"""Defines the interface that every kind of build implements. `sources.py` lists the kinds."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from ..read.faults import ReadError
from .inputs import BuildInputs, Layout, RenderFault
from .output import Output, Printed
from .sandbox import Sandbox

_Build = TypeVar("_Build")


class Builder(ABC, Generic[_Build]):
    """Runs one kind of build in a sandbox.

    A build is a frozen dataclass. Its fields and the files that it reads fully decide its output.
    """

    @abstractmethod
    def inputs(self, build: _Build, layout: Layout) -> BuildInputs: ...

    @abstractmethod
    def run(self, build: _Build, inputs: BuildInputs, sandbox: Sandbox) -> bytes | Printed:
        """Returns the build's output. Raises Failed, MachineFault or MissingProgram."""

    def check_unreadable(self, output: bytes, error: ReadError) -> None:
        """Examines an output that cannot be parsed. Raises MachineFault if no input could lead to such an output."""


class InProcess(ABC, Generic[_Build]):
    """Like `Builder`, for a kind of build that needs no external program and reads its files from the tree."""

    @abstractmethod
    def inputs(self, build: _Build, layout: Layout) -> BuildInputs: ...

    @abstractmethod
    def result(self, build: _Build, layout: Layout) -> Output | Printed | RenderFault: ...
