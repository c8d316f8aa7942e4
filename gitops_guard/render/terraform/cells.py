"""Evaluates each variable, local and resource once, when it is first read."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, NoReturn, TypeVar, cast

from .faults import Refused

_Result = TypeVar("_Result")
# A chain of references may be thousands long, which is deeper than Python's stack allows.
_MOST_NESTED = 16
_MOST_NAMED = 8


class _Cell(NamedTuple):
    key: Hashable
    name: str
    work: Callable[[], Any]
    may_give_up: bool


class _Postponed(Exception):
    """Unwinds the stack so that this cell is evaluated first. The cells that were waiting for it then start again."""

    def __init__(self, cell: _Cell, waiting: list[_Cell]) -> None:
        super().__init__()
        self.cell, self.waiting = cell, waiting


class _CycleBroken(Exception):
    """A cycle was broken, so all cells that have started must start again."""


class Cells:
    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._started: dict[Hashable, _Cell] = {}  # in order
        self._running: list[_Cell] = []

    def get(self, key: Hashable, name: str, work: Callable[[], _Result], may_give_up: bool = False) -> _Result:
        """Returns the result of `work`, which is cached under `key`.

        Raises Refused for a cycle, unless a cell in the cycle has `may_give_up`. That cell then gets the result None.
        """
        if key not in self._results:
            cell = _Cell(key, name, work, may_give_up)
            if key in self._started:
                self._break_cycle(list(self._started.values())[list(self._started).index(key) :])
            if len(self._running) >= _MOST_NESTED:
                raise _Postponed(cell, list(self._running))
            if self._running:
                self._run(cell)
            else:
                self._run_from_the_top(cell)
        return cast(_Result, self._results[key])

    def _break_cycle(self, cycle: list[_Cell]) -> NoReturn:
        if giving_up := [cell.key for cell in cycle if cell.may_give_up]:
            self._results |= dict.fromkeys(giving_up)
            raise _CycleBroken
        names = " → ".join([*list(dict.fromkeys(cell.name for cell in cycle))[:_MOST_NAMED], cycle[0].name])
        raise Refused(f"{names} is a cycle", "do not let a value depend on itself")

    def _run_from_the_top(self, first: _Cell) -> None:
        pending = [first]
        while first.key not in self._results:
            try:
                self._run(pending.pop())
            except _Postponed as postponed:
                pending += [*postponed.waiting, postponed.cell]
            except _CycleBroken:
                pending = [first]
                self._started.clear()

    def _run(self, cell: _Cell) -> None:
        self._started[cell.key] = cell
        self._running.append(cell)
        try:
            self._results[cell.key] = cell.work()
        finally:
            self._running.pop()
        del self._started[cell.key]
