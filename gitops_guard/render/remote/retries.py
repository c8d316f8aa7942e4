"""Retries a request whose failure may be temporary."""

import time
from collections.abc import Callable
from typing import TypeVar

from ...errors import retried
from ..sandbox import Sandbox
from .failures import Unreachable

PAUSES = (0.5, 1.0, 2.0)
MOST_SECONDS = 60
_Result = TypeVar("_Result")


def with_retries(attempt: Callable[[], _Result], sandbox: Sandbox) -> _Result:
    """Returns the result of `attempt`, and retries temporary failures.

    No attempt starts later than a minute after the first, so a server that asks for a longer wait gets no retry.
    """
    last_start = time.monotonic() + MOST_SECONDS

    def pause_after(error: Exception, planned: float) -> float | None:
        if not isinstance(error, Unreachable) or not error.may_pass:
            return None
        pause = max(planned, error.retry_after)
        return pause if time.monotonic() + pause <= last_start else None

    return retried(attempt, PAUSES, pause_after, sandbox.pause)
