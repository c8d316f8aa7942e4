"""The facts about a proposal other than its content: who made it, who approved it, and when."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from .changes import Change
from .comparisons import Comparison
from .documents import Doc, is_related


class Approval(NamedTuple):
    name: str
    commit: str | None = None
    is_outsider: bool = False  # not known to have write access, so a glob never matches this name

    @classmethod
    def parse(cls, text: str) -> "Approval":
        """Parses `NAME` or `NAME@SHA`. The name may be an email address."""
        match = re.fullmatch(r"(.+)@([0-9a-fA-F]{4,64})", text)
        return cls(match[1], match[2].lower()) if match else cls(text)


class Contributor(NamedTuple):
    """A user who contributed to a pull request, according to GitHub."""

    login: str
    deed: str  # what the user did, such as "pushed commit 1a2b3c"


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    time: datetime  # when it was committed
    author: str
    author_email: str
    committer_email: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class PastChange(NamedTuple):
    time: datetime
    changes: list[Change]
    # Rendering a commit is slow. If a commit can alter only the resources that it edits, `edited` lists them, and
    # `render` is called only when a rule asks about one of them.
    edited: Sequence[Doc] = ()
    render: Callable[[], list[Change]] = list

    def may_alter(self, doc: Doc) -> bool:
        return any(is_related(edited, doc) for edited in self.edited)


# Takes a number of seconds and an environment. Returns the changes that the base's commits made to that environment in
# that time, newest first.
Past = Callable[[int, str | None], Sequence[PastChange]]


@dataclass(frozen=True, slots=True)
class Context:
    now: datetime
    author: str | None
    is_agent: bool
    branch: str | None
    head: str | None
    commits: Sequence[Commit]
    variables: frozenset[str]  # the names of the environment variables that are set
    approvals: Sequence[Approval]
    past: Past  # called only when a rule with `rate` or `revert` applies
    # Compares the base with itself in one environment; called only for `promoted_from`.
    base_of: Callable[[str], Comparison]
    contributors: Sequence[Contributor] = ()
    cache: dict[Hashable, Any] = field(default_factory=dict)  # results that the rules compute from the history
