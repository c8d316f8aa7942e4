"""What every kind of build provides. `sources.py` lists the kinds."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from ..read.faults import ReadError
from .inputs import BuildInputs, Layout, RenderFault
from .output import Output, Printed
from .sandbox import Sandbox

_Build = TypeVar("_Build")


class Builder(ABC, Generic[_Build]):
    """A build is a frozen dataclass with all that decides its output, besides the files that it reads."""

    @abstractmethod
    def inputs(self, build: _Build, layout: Layout) -> BuildInputs: ...

    @abstractmethod
    def run(self, build: _Build, inputs: BuildInputs, sandbox: Sandbox) -> bytes | Printed:
        """Its output. Raises Failed, MachineFault or MissingProgram."""

    def check_unreadable(self, output: bytes, error: ReadError) -> None:
        """Is called with an output that cannot be read. Raises MachineFault if no input can lead to such an output."""


class InProcess(ABC, Generic[_Build]):
    """As `Builder`, for a build that needs no program, and reads its files from the tree."""

    @abstractmethod
    def inputs(self, build: _Build, layout: Layout) -> BuildInputs: ...

    @abstractmethod
    def result(self, build: _Build, layout: Layout) -> Output | Printed | RenderFault: ...
