"""Reads the event that started a GitHub Actions job."""

import json
import os
import re
from dataclasses import dataclass, replace

from ..errors import GuardError
from ..model.context import Contributor
from ..values.data import value_at

CHANGE_EVENTS = ("pull_request", "pull_request_review", "merge_group")
_QUEUE_BRANCH = re.compile(r"(?:refs/heads/)?gh-readonly-queue/(.+)/pr-([0-9]+)-[0-9a-f]+")


@dataclass(frozen=True, slots=True)
class PullRequest:
    number: int | None
    author: str  # empty where it is not known
    branch: str
    head: str
    base_branch: str
    base: str  # the base's tip at some earlier time; the branch may have moved on
    commits: int = 1
    repository: str = ""  # the `owner/name` of the repository that has the head branch
    pushers: tuple[Contributor, ...] = ()  # the sender, if the event is a push

    @classmethod
    def of(cls, data: object) -> "PullRequest":
        """Reads a pull request from an event or from the API, which use the same format."""
        return cls(
            _number_at(data, "number"),
            text_at(data, "user", "login"),
            text_at(data, "head", "ref"),
            text_at(data, "head", "sha"),
            text_at(data, "base", "ref"),
            text_at(data, "base", "sha"),
            _number_at(data, "commits") or 1,
            text_at(data, "head", "repo", "full_name"),
        )


@dataclass(frozen=True, slots=True)
class QueueEntry:
    """One pull request in a merge queue, on top of those ahead of it."""

    number: int | None
    base: str
    head: str
    target_branch: str


@dataclass(frozen=True, slots=True)
class Event:
    name: str
    pull_request: PullRequest | None = None
    queue_entry: QueueEntry | None = None
    is_repeated: bool = False  # a re-run gets the first run's event, however old


def read_event() -> Event:
    name, path = os.environ.get("GITHUB_EVENT_NAME", ""), os.environ.get("GITHUB_EVENT_PATH", "")
    if name != "merge_group" and not name.startswith("pull_request"):
        return Event(name)
    cure = "GITHUB_EVENT_PATH must name the file that the runner wrote"
    try:
        with open(path, "rb") as file:
            data = json.load(file)
    except (OSError, ValueError) as error:
        raise GuardError(f"cannot read the {name} event from `{path}`: {error}", cure) from None
    key = "merge_group" if name == "merge_group" else "pull_request"
    if not isinstance(subject := value_at(data, (key,)), dict):
        raise GuardError(f"the {name} event in {path} has no `{key}`", cure)
    if key == "pull_request":
        pull = PullRequest.of({"number": value_at(data, ("number",))} | subject)
        if text_at(data, "action") == "synchronize" and (sender := text_at(data, "sender", "login")):
            pull = replace(pull, pushers=(Contributor(sender, f"pushed commit {pull.head[:10]}"),))
        return Event(name, pull, is_repeated=os.environ.get("GITHUB_RUN_ATTEMPT", "1") != "1")
    queued = _QUEUE_BRANCH.fullmatch(text_at(subject, "head_ref"))
    target = text_at(subject, "base_ref").removeprefix("refs/heads/") or (queued[1] if queued else "")
    number = int(queued[2]) if queued else None
    entry = QueueEntry(number, text_at(subject, "base_sha"), text_at(subject, "head_sha"), target)
    return Event(name, queue_entry=entry)


def text_at(data: object, *keys: str) -> str:
    value = value_at(data, keys)
    return value if isinstance(value, str) else ""


def _number_at(data: object, key: str) -> int | None:
    value = value_at(data, (key,))
    return value if isinstance(value, int) else None
