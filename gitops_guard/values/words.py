"""Words that a file must contain if it has a certain value. With them, a search can skip files without parsing."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

NAME, KIND = "name", "kind"


class Word(NamedTuple):
    text: str
    any_case: bool = False
    whole: bool = False
    key: str = ""  # NAME or KIND, if the word must be in that field of a resource


# A file is a candidate if it holds some word of every clause.
Clause = tuple[Word, ...]
Finder = Callable[[str], object]

_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_ONE_TOKEN = re.compile(r"[A-Za-z0-9_.:-]+")
_MORE = re.compile(r"[A-Za-z0-9_-]")
# YAML has other spellings for the first three (`yes`, `~`), and the last two may be the text of a number.
_RESPELLED = ("true", "false", "null", "inf", "nan")


@lru_cache(maxsize=4096)
def word_in(glob: str, any_case: bool = False) -> Word | None:
    """Returns the longest word that every text which matches the glob must contain."""
    found = [word for word in _WORD.findall(glob) if not any(word.lower() in other for other in _RESPELLED)]
    found = [word for word in found if not re.fullmatch(r"e-?\d*", word)]
    if not found:
        return None
    longest = max(found, key=len)
    return Word(longest.lower() if any_case else longest, any_case, whole=longest == glob)


@lru_cache(maxsize=4096)
def word_at(key: str, glob: str) -> Word | None:
    """Works like `word_in`, for a resource's NAME or KIND.

    YAML may fold a text with a space over several lines, so the word for such a text gets no `key`.
    """
    # A kind is not matched as a whole word, because the items of a DeploymentList need not have their own `kind`.
    word = word_in(glob + "*", any_case=True) if key == KIND else word_in(glob)
    return word._replace(key=key) if word and _ONE_TOKEN.fullmatch(glob) else word


def meets(text: str, clauses: Iterable[Clause]) -> bool:
    return all(any(_holds(text.lower() if word.any_case else text, word) for word in clause) for clause in clauses)


def _holds(text: str, word: Word) -> bool:
    """Returns whether the text contains the word.

    For a whole word only the end is checked, because in quoted text an escape such as `\\n` may come before it.
    """
    if word.text not in text:
        return False
    return not word.whole or any(not _MORE.match(part) for part in text.split(word.text)[1:])


def finder_of(clause: Clause) -> Finder:
    """Returns a compiled form of `meets` for one clause. Use it to search thousands of texts."""
    spellings = (
        f"(?{'i' * word.any_case}:{re.escape(word.text)})" + f"(?!{_MORE.pattern})" * word.whole for word in clause
    )
    return re.compile("|".join(spellings)).search


def either(words: Iterable[Word | None]) -> tuple[Clause, ...]:
    """Returns one clause for these alternatives, or no clause if some alternative needs no word."""
    found = list(words)
    known = tuple(word for word in found if word)
    return (known,) if known and len(known) == len(found) else ()
