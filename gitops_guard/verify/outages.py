"""Retries calls to a server that is down for a short time."""

import time
from collections.abc import Callable
from itertools import chain, repeat
from typing import TypeVar

from ..errors import GuardError, retried

_T = TypeVar("_T")

StageProgress = Callable[[str, str], None]  # called with a stage's name, and what it is waiting for

# All waits are in seconds. A pair is a minimum and a maximum: the wait grows with the timeout or the soak.
FIRST_CONTACT_WAIT = 15
STAGE_WAIT = (30, 120)
SOAK_WAIT = (2.0, 30.0)


class Outage(GuardError):
    """A server did not answer, but may answer later. If this is not caught, it ends the run like any GuardError."""


def patiently(attempt: Callable[[], _T], seconds: float, progress: StageProgress) -> _T:
    deadline = time.monotonic() + seconds

    def pause_after(error: Exception, planned: float) -> float | None:
        if not isinstance(error, Outage) or time.monotonic() >= deadline:
            return None
        progress("retry", str(error))
        return planned

    return retried(attempt, chain((0.25, 0.5, 1.0), repeat(2.0)), pause_after, time.sleep)
