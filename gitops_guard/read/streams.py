"""Text-level checks on a YAML stream: how kubectl splits it into documents, and why libyaml refused it."""

import re
from typing import Any

from .faults import MOST_NODES, Ambiguity, ReadError, too_deep

_DIRECTIVE = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\r?\n)*+%")
_INNER_BOM = re.compile("^(---[^\n]*\n)\ufeff", re.MULTILINE)
_CROWDED_SEPARATOR = re.compile(r"\n---(?![ \t]*(?:#|\r?\n))[^\r\n]*")
_HIDDEN_SEPARATOR = re.compile("[\r\x85\u2028\u2029](?:---|\\.\\.\\.)")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
TEMPLATE_CURE = "quote a value that starts with {{; if the file is a template, name it .tpl or `ignore` it"


def prepared(text: str) -> str:
    """Returns the text to give libyaml so that it sees what kubectl sees. Line numbers do not change."""
    if not text.endswith("\n"):
        text += "\n"
    if "%" in text and (directive := _DIRECTIVE.match(text)):
        raise ReadError("kubectl refuses a % directive", line_at(text, directive.end()), "remove the line")
    # kubectl parses each document alone, so each may have a BOM, as in files that were joined with cat.
    return _INNER_BOM.sub(r"\1", text) if "\ufeff" in text else text


def may_have_too_many_nodes(text: str) -> bool:
    """Estimates the size without parsing. If this is true, the caller counts the nodes before it builds any value."""
    return len(text) > MOST_NODES and sum(map(text.count, ("\n", ",", ":", "- ", "["))) > MOST_NODES


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def separator_doubts(text: str) -> list[Ambiguity]:
    """Returns the places where kubectl and other tools split the stream differently.

    kubectl splits at lines that start with `---`, before it parses anything.
    """
    if "---" not in text and "..." not in text:
        return []
    problem = "kubectl does not split documents here as other tools do"
    cure = "put `---` on a line of its own, and end lines with LF or CRLF"
    if hidden := _HIDDEN_SEPARATOR.search(text):
        return [Ambiguity(problem, line_at(text, hidden.start()), cure, text)]
    doubts, line, counted = [], 1, 0
    for crowded in _CROWDED_SEPARATOR.finditer("\n" + text):
        line, counted = line + text.count("\n", counted, crowded.start()), crowded.start()
        doubts.append(Ambiguity(problem, line, cure, crowded[0]))
    return doubts


def syntax_error(error: Any, text: str) -> ReadError:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        line = text.encode()[: error.position].count(b"\n") + 1
        if "\0" in text:
            return ReadError("it holds NUL bytes, as UTF-16 without a BOM does", line, "save it as UTF-8")
        return ReadError("it holds a control character that YAML does not allow", line, "remove the character")
    if "nesting depth" in error.problem:
        return too_deep(mark.line + 1)
    if conflict := _CONFLICT.search(text):
        return ReadError("it holds the markers of a merge conflict", line_at(text, conflict.start()), "resolve it")
    lines = text.split("\n")
    line = min(mark.line + 1, len(lines) - 1)
    written = lines[line - 1]
    if "<document start>" in error.problem and any(earlier.startswith("...") for earlier in lines[: line - 1]):
        return ReadError("content follows `...` with no `---`, and kubectl drops it", line, "put `---` before it")
    if "\t" in written[: mark.column + 1]:
        return ReadError("YAML does not allow a tab as indentation", line, "indent with spaces")
    if written.startswith("```"):
        return ReadError("it holds a Markdown code fence", line, "remove the lines of backticks")
    for number in (line, line - 1) if line > 1 else (line,):
        if "\xa0" in lines[number - 1]:
            return ReadError("it holds a no-break space, which YAML treats as a letter", number, "use a plain space")
    context = f" {error.context} that starts at line {error.context_mark.line + 1}" if error.context_mark else ""
    problem = f"it is not valid YAML: {error.problem}{context}"
    return ReadError(problem, line, TEMPLATE_CURE) if "{{" in written else ReadError(problem, line)
