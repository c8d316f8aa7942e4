"""A complete syntax in one file. Each line is `key is value`, and `^41` means the character with that code."""

import re

from gitops_guard.model.documents import Identity
from gitops_guard.read.faults import ReadError
from gitops_guard.read.field_edits import FieldAction
from gitops_guard.read.syntax import Span, Syntax

STATEMENT = re.compile(r"(\S+) is (\S+)\s*")


def unescaped(text):
    return re.sub(r"\^([0-9A-F]{2})", lambda code: chr(int(code[1], 16)), text)


def lines_by_key(text):
    lines = {}
    for number, line in enumerate(text.splitlines(keepends=True), 1):
        if not (match := STATEMENT.fullmatch(line)) or unescaped(match[1]) in lines:
            raise ReadError("a line is not `key is value`, or repeats a key", number)
        lines[unescaped(match[1])] = match
    return lines


class Toy(Syntax):
    name = "toy"
    endings = ("toy",)
    disguises = {b"^": rb"\^[0-9A-F]{2}", b"\0": rb"\0"}  # noqa: RUF012

    def parse(self, text):
        return [{key: unescaped(match[2]) for key, match in lines_by_key(text).items()}]

    def identify(self, body):
        return Identity("", body["sort"], "", body["called"]) if {"sort", "called"} <= body.keys() else None

    def locate(self, text, address, path):
        for number, (key, match) in enumerate(lines_by_key(text).items(), 1):
            if path[:1] == (key,):
                return Span(number, *match.span(2))
        return Span(1)

    def edit(self, text, edits, original):
        lines = {key: match[0] for key, match in lines_by_key(text).items()}
        for edit in edits:
            key = edit.keys[-1]
            if edit.action is FieldAction.REMOVE:
                del lines[key]
            else:
                lines[key] = lines_by_key(original)[key][0] if edit.original else f"{key} is {edit.value}\n"
        return "".join(lines.values())
