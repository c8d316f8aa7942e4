"""Reports a command's progress to the status line, as a count or as a message about the current stage."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..report.masking import without_url_passwords
from ..report.phrases import printable
from .status_line import STATUS

_REPEAT_SECONDS = 30
_Item = TypeVar("_Item")


def counter(verb: str) -> Callable[[int, int], None]:
    def show(done: int, total: int) -> None:
        STATUS.detail = f"{verb}: {done} of {total}" if done < total else ""

    return show


def counted(items: Sequence[_Item], verb: str) -> Iterator[_Item]:
    show = counter(verb)
    for done, item in enumerate(items):
        show(done, len(items))
        yield item
    show(len(items), len(items))


class News:
    """Shows progress messages on the status line. Without one, as in a CI log, each message gets its own line."""

    def __init__(self) -> None:
        self._logged, self._logged_at = "", time.monotonic()

    def show(self, stage: str, text: str, stays: bool = False) -> None:
        now, news = time.monotonic(), printable(without_url_passwords(f"{stage}: {text}"))
        if STATUS.is_on and not stays:
            STATUS.detail = news
        elif news != self._logged or now - self._logged_at >= _REPEAT_SECONDS:
            sys.stderr.write(f"{STATUS.stamped(news)}\n")
            self._logged, self._logged_at = news, now
