"""What every kind of invariant provides. The kinds are in `rules/invariants/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

from ..model.selectors import Selector
from ..values.bounds import Bound
from .located import Located
from .parts import Names, Reference, WindowSpec


class Condition(ABC):
    """Each kind is a frozen dataclass: two rules mean the same if their `repr` is equal."""

    assessment: ClassVar[Any]  # the kind's subclass of Assessment[Any], which works the rule out on a change
    is_per_resource: ClassVar[bool] = False  # whether a fault belongs to one resource, whatever the others hold
    needs_resources: ClassVar[bool] = False  # whether an environment with nothing in it breaks the rule
    keeps_hidden: ClassVar[bool] = True  # whether a resource that a change takes out of its sight still counts

    @classmethod
    @abstractmethod
    def compile(cls, at: Located, names: Names) -> Self:
        """From the kind's key in a policy, which the schema has accepted."""

    @abstractmethod
    def describe(self) -> str:
        """What must hold, as `scope` prints it."""

    @abstractmethod
    def subjects(self) -> Sequence[Selector | None]:
        """The selectors of what it is about, without its limits and factors. None stands for any environment."""

    def references(self) -> list[Reference]:
        """Every reference that it reads, defaults included."""
        return []

    def selectors(self) -> list[Selector]:
        """A change to a document that one of these selects has the rule worked out."""
        return list(dict.fromkeys(filter(None, (*self.subjects(), *(each.selector for each in self.references())))))

    def indirect_kinds(self) -> set[str]:
        """The kinds of resource that it may read although no selector names them."""
        return {"ConfigMap", "Secret"} if any(each.variables for each in self.references()) else set()

    def bounds(self) -> Sequence[Bound]:
        """For `lint` to check, and for `help:` to search in."""
        return ()

    def unlimited(self) -> Sequence[Any]:
        """The values that mean no limit, which `help:` must try by themselves."""
        return ()

    def shown_windows(self, only_expiring: bool = False) -> Sequence[WindowSpec]:
        """For `scope` to draw. With `only_expiring`, those that `lint` warns of once they have passed."""
        return ()


# Each kind by its key in a policy. A kind is loaded only when a policy uses it.
Kinds = Mapping[str, Callable[[], type[Condition]]]
