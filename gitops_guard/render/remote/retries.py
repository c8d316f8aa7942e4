"""Tries a request again where its failure may pass."""

import time
from collections.abc import Callable
from typing import TypeVar

from ..sandbox import Sandbox
from .failures import Unreachable

PAUSES = (0.5, 1.0, 2.0)
MOST_SECONDS = 60
_Result = TypeVar("_Result")


def with_retries(attempt: Callable[[], _Result], sandbox: Sandbox) -> _Result:
    """No try starts later than a minute after the first. So a server that asks for a longer wait gets no more."""
    last_start = time.monotonic() + MOST_SECONDS
    for least_pause in PAUSES:
        try:
            return attempt()
        except Unreachable as failure:
            pause = max(least_pause, failure.retry_after)
            if not failure.may_pass or time.monotonic() + pause > last_start:
                raise
        sandbox.pause(pause)
    return attempt()
