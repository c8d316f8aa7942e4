"""The errors for files that cannot be read, and the limits on what the guard reads."""

from typing import Any, NamedTuple

MOST_BYTES = 20 * 1024 * 1024
MOST_LEVELS = 200
MOST_NODES = 2_000_000
MOST_ALIASED_BYTES = 5 * MOST_BYTES  # a few aliases of one long text would not reach MOST_NODES


class ReadError(Exception):
    """A file cannot be read. The message never quotes a value, because the value might be a secret."""

    is_past_limit = False

    def __init__(self, problem: str, line: int | None = None, cure: str = "fix the syntax") -> None:
        super().__init__(problem)
        self.problem = problem
        self.line = line
        self.cure = cure


class PastLimit(ReadError):
    is_past_limit = True


class Ambiguity(NamedTuple):
    """A construct that kubectl, kustomize and Helm read differently. The guard reads it as kubectl does."""

    problem: str
    line: int | None
    cure: str
    content: Any  # the ambiguous values, which are compared to see whether the base has the same ambiguity
    is_repeated_key: bool = False


def too_large() -> ReadError:
    return PastLimit("it is larger than the limit of 20 MB per file", None, "split the file")


def too_deep(line: int | None = None) -> ReadError:
    return PastLimit(f"it is nested past the limit of {MOST_LEVELS} levels", line, "flatten it")


def too_many_nodes(line: int | None = None) -> ReadError:
    return PastLimit(
        "it is past the limit of 2 million nodes, aliases expanded", line, "split it, or use fewer aliases"
    )


def too_much_aliased(line: int) -> ReadError:
    return PastLimit("its aliases expand past the limit of 100 MB", line, "use fewer aliases")


def repeated_key(key: str, line: int | None, values: Any) -> Ambiguity:
    problem = f"the key `{key}` is repeated, and tools disagree on which one counts"
    return Ambiguity(problem, line, "keep one", values, is_repeated_key=True)


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MOST_LEVELS + 1):
        level = [node for node in level if type(node) in (dict, list)]
        if not level:
            return
        level = [child for node in level for child in (node.values() if type(node) is dict else node)]
    raise too_deep()
