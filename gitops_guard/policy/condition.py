"""The interface that every kind of invariant implements. The kinds are in `rules/invariants/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

from ..model.selectors import Selector
from ..values.bounds import Bound
from .located import Located
from .parts import Names, Reference, WindowSpec


class Condition(ABC):
    """The part of an invariant that says what must be true, such as a ceiling or a schedule.

    Each kind is a frozen dataclass, so two conditions mean the same if their `repr` is equal.
    """

    assessment: ClassVar[Any]  # The subclass of Assessment that evaluates this kind on a change.
    # True if each resource passes or fails alone, whatever the other resources contain.
    is_per_resource: ClassVar[bool] = False
    needs_resources: ClassVar[bool] = False  # True if an environment with no resources breaks the condition.
    # True if a resource still counts when a change hides it from the selector without deleting it.
    keeps_hidden: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def compile(cls, at: Located, names: Names) -> Self:
        """Builds the condition from its key in a policy. The schema has already accepted the value."""

    @abstractmethod
    def describe(self) -> str:
        """Returns the condition in words, as `scope` prints it."""

    @abstractmethod
    def subjects(self) -> Sequence[Selector | None]:
        """Returns the selectors of the resources that the condition is about, without its limits and factors.

        None in the list means a subject that applies in any environment.
        """

    def references(self) -> list[Reference]:
        """Returns every reference that the condition reads, including those that are used as defaults."""
        return []

    def selectors(self) -> list[Selector]:
        """Returns all the condition's selectors. The guard evaluates it when a selected document changes."""
        return list(
            dict.fromkeys(filter(None, (*self.subjects(), *(reference.selector for reference in self.references()))))
        )

    def indirect_kinds(self) -> set[str]:
        """Returns the kinds of resource that the condition may read although no selector names them."""
        return {"ConfigMap", "Secret"} if any(reference.variables for reference in self.references()) else set()

    def bounds(self) -> Sequence[Bound]:
        """Returns the condition's bounds. `lint` checks them, and `help:` searches them for a value that passes."""
        return ()

    def unlimited(self) -> Sequence[Any]:
        """Returns the values that mean no limit. The search for `help:` must try each of them separately."""
        return ()

    def shown_windows(self, only_expiring: bool = False) -> Sequence[WindowSpec]:
        """Returns the windows that `scope` draws.

        With `only_expiring`, returns only the windows that `lint` warns about once they are in the past.
        """
        return ()


# Maps a kind's key in a policy to a function that imports the kind, so only the kinds in use are imported.
Kinds = Mapping[str, Callable[[], type[Condition]]]
