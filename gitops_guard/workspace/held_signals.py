"""Delays signals, so that a short step can finish before the run ends."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def holding_signals() -> Iterator[None]:
    """Delays Ctrl-C, SIGTERM and SIGHUP until the block ends. Only the main thread may use this."""
    received: list[int] = []

    def hold(number: int, frame: object) -> None:
        received.append(number)

    # A signal mask is not enough: another thread would get the signal, and Python would still run the handler here.
    handlers = {number: signal.signal(number, hold) for number in _ENDING_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
