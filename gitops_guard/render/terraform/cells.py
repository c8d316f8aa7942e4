"""Works out each variable, local and resource once, when something first reads it."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

from .faults import Refused

_Result = TypeVar("_Result")
# A chain of references may be thousands long, and Python's stack is not.
_MOST_NESTED = 16


class _Cell(NamedTuple):
    key: Hashable
    name: str
    work: Callable[[], Any]


class _Postponed(Exception):
    """This cell is worked out first, from an empty stack. The cells that asked for it then start again."""

    def __init__(self, cell: _Cell, waiting: list[_Cell]) -> None:
        super().__init__()
        self.cell, self.waiting = cell, waiting


class Cells:
    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._waiting: dict[Hashable, str] = {}  # the names of the cells that have started, in order
        self._running: list[_Cell] = []

    def get(self, key: Hashable, name: str, work: Callable[[], _Result]) -> _Result:
        """Raises Refused."""
        if key not in self._results:
            cell = _Cell(key, name, work)
            if key in self._waiting:
                names = list(self._waiting.values())[list(self._waiting).index(key) :]
                raise Refused(f"{' → '.join([*names[:8], name])} is a cycle", "do not let a value depend on itself")
            if len(self._running) >= _MOST_NESTED:
                raise _Postponed(cell, list(self._running))
            if self._running:
                self._run(cell)
            else:
                self._run_from_the_top(cell)
        return cast(_Result, self._results[key])

    def _run_from_the_top(self, first: _Cell) -> None:
        pending = [first]
        while pending:
            try:
                self._run(pending.pop())
            except _Postponed as postponed:
                pending += [*postponed.waiting, postponed.cell]

    def _run(self, cell: _Cell) -> None:
        self._waiting[cell.key] = cell.name
        self._running.append(cell)
        try:
            self._results[cell.key] = cell.work()
        finally:
            self._running.pop()
        del self._waiting[cell.key]
