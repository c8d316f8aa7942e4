"""Refuses what Terraform refuses, by asking HashiCorp's own parser. tree-sitter alone would accept too much."""

import re
from itertools import accumulate

import pygohcl

from ..faults import PastLimit, ReadError

MOST_NESTING = 100
# HashiCorp's parser recurses at each of these characters, and Go ends the whole process when its stack is full.
_MOST_OPENERS = 100_000
_OPENERS = (b"[", b"(", b"{", b"?", b"!")
# Each level uses about 10 KB of that stack, so the obvious ways to nest deeply are refused much earlier.
_LONG_RUN_OF_SIGNS = re.compile(rb"(?:[-!]\s*){1000}")
_BRACKET = re.compile(rb"[][(){}]")
_MOST_OPEN_BRACKETS = 2000  # far above MOST_NESTING, because brackets in strings and comments count too
# pygohcl evaluates the literals of a valid file, which takes minutes for 1e999999999. These two lines make every file
# invalid, so it stops after parsing. The file is valid if they are the only fault.
_TRAILER = b"\ngitops-guard-end = 0\ngitops-guard-end = 0\n"
_FAULT = re.compile(r"tmp\.hcl:(\d+),[\d,-]+: ([^;]*); (.*?)(?=, tmp\.hcl:|, and \d+ other|$)", re.DOTALL)
_EARLIER_PLACE = re.compile(r"tmp\.hcl:(\d+),[\d,-]*\d")


def too_deeply_nested() -> ReadError:
    return PastLimit(f"it is nested past the limit of {MOST_NESTING} levels", None, "move a part of it into a local")


def check_validity(content: bytes) -> None:
    """Raises ReadError if Terraform would refuse the content, or if the content exceeds a limit."""
    if b"\0" in content:
        raise ReadError("it holds a zero byte", content.count(b"\n", 0, content.index(0)) + 1, "save it as UTF-8")
    if sum(map(content.count, _OPENERS)) + content.count(b"-") // 2 > _MOST_OPENERS:
        raise PastLimit(f"it is past the limit of {_MOST_OPENERS:,} brackets and signs per block", None, "split it")
    open_brackets = accumulate(1 if bracket in _OPENERS else -1 for bracket in _BRACKET.findall(content))
    if _LONG_RUN_OF_SIGNS.search(content) or max(open_brackets, default=0) > _MOST_OPEN_BRACKETS:
        raise too_deeply_nested()
    faults = _faults_in(content + _TRAILER)
    trailer_line = content.count(b"\n") + 3
    if [(int(line), summary) for line, summary, _ in faults] == [(trailer_line, "Attribute redefined")]:
        return
    # The trailer may be blamed for a bracket that the file leaves open.
    line, summary, detail = (_faults_in(content) or faults or [("1", "Invalid syntax", "")])[0]
    cure = _EARLIER_PLACE.sub(r"line \1", " ".join(detail.split())).rstrip(".")
    raise ReadError(f"Terraform refuses it: {summary.lower()}", int(line), f"fix the syntax. {cure}".rstrip(". "))


def _faults_in(content: bytes) -> list[tuple[str, str, str]]:
    """Returns the line, the summary and the detail of each error that HashiCorp's parser reports."""
    try:
        pygohcl.loadb(content)
    except pygohcl.HCLParseError as error:
        return _FAULT.findall(str(error))
    except (pygohcl.HCLInternalError, ValueError, RecursionError):
        pass  # These come from turning a valid file into JSON.
    return []
