"""Answers an agent's hooks: with the scope when the agent starts, and with a refusal or new warning when it stops."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..errors import GuardError
from ..report.failure import failure_text
from ..report.phrases import printable
from ..values.plurals import count
from .checkouts import Checkout, Checkouts, find_checkouts
from .hook_input import HookInput
from .memory import Memory
from .session import Session
from .stop_message import StopMessage, stop_message
from .vendors import HOOK_SECONDS, VENDORS, Json

MOST_START_BYTES = 3000
# With more repositories than this, each one's share of MOST_START_BYTES would be too small for any rule.
_MOST_LISTED_AT_START = 3
_GAP = "\n\n"
_FAILED = "gitops-guard could not {}, so nothing has been checked. Fix the cause if it is yours; else tell the user."
_CUT = "[... cut here; `{}` prints all of it ...]"
_NO_MEMORY = (
    "This hook can write neither to the git folder nor to the cache, so it may miss later turns. "
    "Tell the user, and run `{}` yourself before each stop."
)


class _TooLate(KeyboardInterrupt):
    """Raised at the deadline. It unwinds the stack as Ctrl-C does, which ends the renderers."""


def answer(name: str, given: HookInput, session: Session) -> Json | None:
    """Returns the answer in the protocol of the agent with this name, or None if there is nothing to say."""
    # Cursor's follow-up count must be recorded at every stop, even a stop that the user asked for.
    if given.event == "other" or (given.event == "stop" and given.may_stop and given.follow_ups is None):
        return None
    vendor = VENDORS[name]
    project_folder = os.environ.get(vendor.project_variable) if vendor.project_variable else None
    checkouts = find_checkouts(given.folders, project_folder, session)
    if given.event == "start":
        return vendor.context(_at_start(checkouts, session))
    memory = Memory(name, given, checkouts.chosen)
    if memory.record_stop() or given.may_stop:
        return None
    lacks_memory = given.follow_ups is not None and not memory.is_kept
    notice = _GAP + _NO_MEMORY.format(session.command("check")) if lacks_memory else ""
    reason = _at_stop(checkouts, session, memory, vendor.most_bytes - _size(notice))
    return vendor.send_back(reason + notice) if reason else None


def _at_start(checkouts: Checkouts, session: Session) -> str:
    # Imported here because the stop hook runs at every turn, and should not wait for the import of `scope`.
    from .start_message import start_message

    listed, others = checkouts.chosen[:_MOST_LISTED_AT_START], checkouts.chosen[_MOST_LISTED_AT_START:]
    command = session.command("scope")
    closing = f"{_GAP}gitops-guard also checks {count(len(others), 'more folder')}. Run `{command}` in each."
    closing = closing if others else ""
    share = (MOST_START_BYTES - _size(closing)) // len(listed) - len(_GAP)
    parts = []
    for checkout in listed:
        label = _label(checkouts, checkout)
        try:
            with _deadline(len(listed)):
                said = start_message(replace(session, folder=checkout.root), share - _size(label))
        except Exception as error:
            said = _failure("show the scope", error)
        parts.append(_fitted(label + said, share, command))
    return _GAP.join(parts) + closing


def _at_stop(checkouts: Checkouts, session: Session, memory: Memory, most_bytes: int) -> str:
    messages: dict[Checkout, StopMessage] = {}
    for checkout in checkouts.chosen:
        try:
            with _deadline(len(checkouts.chosen)):
                message = stop_message(replace(session, folder=checkout.root), memory)
        except Exception as error:
            message = StopMessage(_failure("check the change", error))
        if message.text:
            messages[checkout] = message
    parts, heard = [], list[str]()
    for checkout, message in messages.items():
        whole = _label(checkouts, checkout) + message.text
        parts.append(_fitted(whole, most_bytes // len(messages) - len(_GAP), session.command("check")))
        # Warnings come last in a refusal, so they are cut first. A warning that was cut is kept for a later turn.
        if parts[-1] == whole or not message.is_refusal:
            heard += message.warnings
    memory.record_heard(heard)
    return _GAP.join(parts)


def _label(checkouts: Checkouts, checkout: Checkout) -> str:
    return f"In {printable(checkout.root)}: " if checkouts.need_names else ""


def _failure(task: str, error: Exception) -> str:
    return f"{_FAILED.format(task)}{_GAP}{failure_text(error)}"


@contextmanager
def _deadline(repositories: int) -> Iterator[None]:
    """Raises GuardError before the agent would silently kill a slow hook. The repositories share the time equally."""

    def ring(number: int, frame: object) -> None:
        raise _TooLate

    if not hasattr(signal, "SIGALRM"):
        yield
        return
    earlier = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, (HOOK_SECONDS - 10) / repositories)
    try:
        yield
    except _TooLate:
        raise GuardError("it took too long for a hook", "run `gitops-guard check --agent` yourself") from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def _size(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))


def _fitted(whole: str, most_bytes: int, command: str) -> str:
    if _size(whole) <= most_bytes:
        return whole
    mark = _CUT.format(command)
    room = max(0, most_bytes - _size(mark) - 1)
    kept = whole.encode(errors="backslashreplace")[:room].decode(errors="ignore")
    whole_lines = kept.rpartition("\n")[0]
    return f"{whole_lines or kept}\n{mark}"
