"""The three ways in which an evaluation ends early, and the limits on an evaluation."""

from ...read.hcl.tree import Attribute, Block

MOST_STEPS = 3_000_000
MOST_INSTANCES = 20_000
MOST_MODULE_LEVELS = 20
MOST_VALUES = 200_000  # in one value; every hundred characters of a string count as one
MOST_VALUE_LEVELS = 100


class Invalid(Exception):
    """Terraform cannot evaluate an expression. `try` and `can` catch this. The message never quotes a value."""


class Unsure(Exception):
    """The guard does not know exactly how Terraform evaluates this, so the result is unknown."""


class Refused(Exception):
    """The whole root cannot be evaluated. `at` is the faulty argument or block, from which `blame` finds the file."""

    def __init__(
        self, problem: str, cure: str, at: Attribute | Block | None = None, file: str = "", line: int | None = None
    ) -> None:
        super().__init__(problem)
        self.problem, self.cure, self.at, self.file, self.line = problem, cure, at, file, line


class Undeclared(Refused):
    """A reference names something that is not declared."""


class OverLimit(Refused):
    """The evaluation exceeds a limit of the guard. Terraform itself may well be able to evaluate the root."""


def too_large() -> OverLimit:
    return OverLimit(f"a value is past the limit of {MOST_VALUES:,} items or 20 MB", "make it smaller")


class Budget:
    def __init__(self) -> None:
        self._steps_left, self._instances_left = MOST_STEPS, MOST_INSTANCES

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise OverLimit(f"evaluating it is past the limit of {MOST_STEPS:,} steps", "split the root")

    def add_instances(self, count: int) -> None:
        self._instances_left -= count
        if self._instances_left < 0:
            problem = f"it is past the limit of {MOST_INSTANCES:,} instances of resources and modules"
            raise OverLimit(problem, "lower the `count` or `for_each`, or split the root")
