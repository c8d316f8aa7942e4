"""Stores what the stop hook remembers of a conversation: its last stop, and the warnings already shown to the agent."""

import json
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ..cache import Cache, digest_of, trim
from ..render.remote.settings import FetchSettings, cache_folder
from .checkouts import Checkout
from .hook_input import HookInput

FOLDER_NAME = "conversations"
# Enough for several hundred conversations. The least recently used ones are forgotten first.
MOST_BYTES = 100_000
_MOST_WARNINGS = 1000


class Memory:
    """One hook's memory of one conversation.

    Hooks do not share it, because Cursor may run Claude's hook beside its own and use the answer of either.
    """

    def __init__(self, hook_name: str, given: HookInput, checkouts: list[Checkout]) -> None:
        self._given, self._checkouts = given, checkouts
        # The store names a file by the digest of its key, so no text from the agent becomes part of a path.
        self._key = json.dumps([hook_name, given.conversation])

    @property
    def is_kept(self) -> bool:
        return self._store is not None

    def record_stop(self) -> bool:
        """Returns whether a hook has just sent the agent back, for an agent that only counts its follow-ups.

        Cursor counts them over the whole conversation. So a count that has risen since the last stop shows that this
        stop ends a follow-up, and any other count shows that it ends a turn of the user's.
        """
        follow_ups = self._given.follow_ups
        if follow_ups is None:
            return False
        if not self.is_kept:
            # Each follow-up adds one, so a hook that sends back only at an even count cannot loop.
            return follow_ups % 2 == 1
        generation = _short_digest(self._given.generation) if self._given.generation else None
        match self._read("stop"):
            case [int(last_count), last_generation, bool(last_answer)]:
                # The same hook may be in the user's settings too, and is then called twice for one stop.
                is_same_stop = generation is not None and (generation, follow_ups) == (last_generation, last_count)
                was_sent_back = last_answer if is_same_stop else follow_ups > last_count
            case _:
                was_sent_back = False
        self._write("stop", [follow_ups, generation, was_sent_back])
        return was_sent_back

    def has_heard(self, warning: str) -> bool:
        return _short_digest(warning) in self._heard

    def record_heard(self, warnings: Iterable[str]) -> None:
        if digests := [_short_digest(warning) for warning in warnings]:
            self._write("warnings", [*self._heard, *digests][-_MOST_WARNINGS:])

    @cached_property
    def _heard(self) -> list[str]:
        digests = self._read("warnings")
        return digests if type(digests) is list else []

    def _read(self, subject: str) -> Any:
        return self._store.record(f"{subject} {self._key}") if self._store else None

    def _write(self, subject: str, value: Any) -> None:
        if self._store:
            self._store.set_record(f"{subject} {self._key}", value)
            trim([self._store], MOST_BYTES)

    @cached_property
    def _store(self) -> Cache | None:
        """The first store that can be written. A read-only store would give the same old answer at every stop."""
        for folder in self._folders():
            store = Cache(folder)
            store.set_record("probe", True)
            if not store.write_error and store.record("probe"):
                return store
        return None

    def _folders(self) -> Iterator[Path]:
        if git_dir := self._checkouts[0].git_dir:
            yield Path(git_dir, "gitops-guard", FOLDER_NAME)
        # A sandbox may let an agent's processes write to the work tree, but not to `.git`.
        work_trees = tuple(checkout.root for checkout in self._checkouts if checkout.git_dir)
        if users_cache := cache_folder(FetchSettings(work_trees=work_trees), os.environ):
            yield users_cache / FOLDER_NAME


def _short_digest(text: str) -> str:
    return digest_of(text.encode(errors="backslashreplace"))[:16]
