"""What is known of a proposal besides its content: who made it, who approved it, and when."""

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
    is_outsider: bool = False  # not known to have write access, so no glob matches the name

    @classmethod
    def parse(cls, text: str) -> "Approval":
        """`NAME` or `NAME@SHA`. The name may be an address."""
        match = re.fullmatch(r"(.+)@([0-9a-fA-F]{4,64})", text)
        return cls(match[1], match[2].lower()) if match else cls(text)


class Contributor(NamedTuple):
    """One who had a hand in a pull request, by GitHub's word."""

    login: str
    deed: str  # as in "pushed commit 1a2b3c"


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
    # To render a commit is slow. If it can alter only the resources that it edits, that waits until one is needed.
    edited: Sequence[Doc] = ()
    render: Callable[[], list[Change]] = list

    def may_alter(self, doc: Doc) -> bool:
        return any(is_related(each, doc) for each in self.edited)


# The changes of the base's commits in the last so many seconds, in one environment, newest first.
Past = Callable[[int, str | None], Sequence[PastChange]]


@dataclass(frozen=True, slots=True)
class Context:
    now: datetime
    author: str | None
    is_agent: bool
    branch: str | None
    head: str | None
    commits: Sequence[Commit]
    variables: frozenset[str]  # the names of those that are set
    approvals: Sequence[Approval]
    past: Past  # asked only when a rule with `rate` or `revert` is in play
    base_of: Callable[[str], Comparison]  # the base with itself, in one environment; asked only for `promoted_from`
    contributors: Sequence[Contributor] = ()
    cache: dict[Hashable, Any] = field(default_factory=dict)  # for what is worked out from the past
