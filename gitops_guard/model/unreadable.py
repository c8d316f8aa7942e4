"""A file that does not parse, or a build that does not render."""

from typing import NamedTuple


class Unreadable(NamedTuple):
    file: str | None
    line: int | None
    problem: str
    cure: str
    environment: str | None = None
    content: bytes = b""
    needs_ci: bool = False  # a renderer or the network is needed to decide
    in_base: bool = False
    render_problem: str = ""  # why a build fails, without the environment's name
    is_fetch: bool = False  # a fetch has failed, and the check goes on without it
