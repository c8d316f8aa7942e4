"""Matches authors by their login or their email address."""

import re
from collections.abc import Iterable

from .globs import Globs, Matcher, is_literal, name_matcher

_NOREPLY = re.compile(r"(?:[0-9]+\+)?([^@]+)@users\.noreply\.github\.com")


def login_of(author: str) -> str:
    """Returns the normal form of an author: lower case, with a GitHub noreply address replaced by its login."""
    author = author.strip().lower().removeprefix("@")
    match = _NOREPLY.fullmatch(author)
    return match[1] if match else author


def _matcher(pattern: str) -> Matcher:
    # A glob is not reduced to a login, or `*@users.noreply.github.com` would match every login.
    match = name_matcher(pattern.lower().removeprefix("@") if "*" in pattern else login_of(pattern))
    return lambda author: match(login_of(author))


def author_globs(patterns: Iterable[str]) -> Globs:
    return Globs(patterns, _matcher)


def is_named_in(authors: Globs, author: str) -> bool:
    """Returns whether the author is listed by full name, and not only matched by a glob."""
    return any(is_literal(pattern) and login_of(pattern) == login_of(author) for pattern in authors.wanted)
