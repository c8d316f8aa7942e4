"""Tells whether a value is a part of a Secret's text, such as the TOKEN in `user=app key=TOKEN`.

Most parts of a Secret are ordinary, such as `app`, `true` or `5432`. To hide those would make a report unreadable.
"""

import json
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from typing import Any
from urllib.parse import unquote_plus

from ..values.amounts import parse_amount
from ..values.data import Path
from ..values.fields import step_text, variable_at

_SHORTEST_CREDENTIAL = 4
_SHORTEST_RANDOM = 6
_SHORTEST_OTHER = 8
_SHORTEST_WORD = 12  # a shorter run of letters is most likely a word, such as `production`
_CREDENTIAL_KEY = re.compile(
    r"(pass|passphrase|passw(or)?d|pwd?|token|key|secret|salt|seed|credentials?|auth|login|pin|psk)$", re.IGNORECASE
)
_RUN = re.compile(r"[A-Za-z0-9]+")
_IN_A_HOST_NAME = re.compile(r"[A-Za-z0-9.-]")
# A word with a number, such as `sha256`, `v1beta1` or `postgresql16`, names a kind of thing.
_NUMBERED_NAME = re.compile(r"v\d+[a-z]+\d*|(sha|base|aes|rsa|oauth|tlsv|alpine|postgres(ql)?|mysql)\d+", re.IGNORECASE)
_NEVER_SECRET = re.compile(r"true|false|null|none|\$\{[^}]*\}|\$\([^)]*\)", re.IGNORECASE)
_VERSION = re.compile(r"v?\d+(\.\d+){1,2}(-[a-z]+[\d.]*)*")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{12,}={0,2}")
_TOKEN = re.compile(r"[\w+-]{8,}")
# A value in a line of YAML, in a connection string, or in one of our messages.
_VALUE_IN_TEXT = re.compile(
    r"""(?:(?<![\w-])(?P<key>[\w-]++)["']?(?:=|:\s*+))?"""
    r"""(?:"(?P<double>[^"\n]*+)"|(?(key)(?:'(?P<single>[^'\n]*+)'|(?P<bare>[^\s"',;&{}\[\]]++))|(?!)))"""
)
_DEFAULT = re.compile(r"\$\{(\w+):?[-=]([^{}\n]+)\}")
_AS_KEY = re.compile(r"""["']?(?: ?=|:\s|:$)|["']:""")


def key_at(path: Path) -> str:
    """Returns the name of the value at this path.

    For a Helm parameter or a variable, that is its list item's `name`.
    """
    steps = [step for step in path if type(step) is not int and step != "value"]
    return variable_at(path) or (step_text(steps[-1]) if steps else "")


def names_a_credential(key: str) -> bool:
    return _CREDENTIAL_KEY.search(key) is not None


def looks_random(text: str, shortest: int = _SHORTEST_RANDOM) -> bool:
    """Whether the text has a long run in which letters and digits are mixed."""
    runs = (run for run in _RUN.findall(text) if len(run) >= shortest)
    return any(not (run.isalpha() or run.isdigit() or _NUMBERED_NAME.fullmatch(run)) for run in runs)


class SecretParts:
    """Recognises parts of these secret texts. `names` are the names of resources, which every report shows anyway."""

    def __init__(self, secret_texts: Iterable[str], names: Set[str]) -> None:
        self._secret_texts, self._names = sorted(filter(None, secret_texts)), names
        self._answers: dict[tuple[str, bool], bool] = {}

    def __bool__(self) -> bool:
        return bool(self._secret_texts)

    @cached_property
    def _text(self) -> str:
        return "\n".join(dict.fromkeys(form for text in self._secret_texts for form in _decodings(text)))

    @cached_property
    def _runs(self) -> set[str]:
        return set(_RUN.findall(self._text))

    def holds(self, key: str, value: Any) -> bool:
        """Whether this value, written under this key, is a part of a Secret that must be hidden."""
        if not self or not isinstance(value, str | int | float) or isinstance(value, bool):
            return False
        question = str(value).strip(), names_a_credential(key)
        if question not in self._answers:
            self._answers[question] = self._holds(*question)
        return self._answers[question]

    def found_in(self, text: str) -> Iterator[str]:
        """Yields the secret parts that appear as values in a longer text."""
        if not self:
            return
        for match in _VALUE_IN_TEXT.finditer(text):
            value = match["double"] or match["single"] or match["bare"] or ""
            if self.holds(match["key"] or "", value):
                yield value.strip()
        for token in _TOKEN.findall(text):
            if looks_random(token, _SHORTEST_OTHER) and self.holds("", token):
                yield token
        # An unknown Flux variable stays in the Secret as `${NAME}`. On the cluster, its default may take its place.
        for name, default in _DEFAULT.findall(text):
            if "${" + name + "}" in self._text and _may_be_secret(default, names_a_credential(name)):
                yield default

    def _holds(self, text: str, is_credential: bool) -> bool:
        if not _may_be_secret(text, is_credential) or (text in self._names and not is_credential):
            return False
        if "\n" in text:
            # A template may indent each line.
            return all(line.strip() in self._text for line in text.splitlines())
        if looks_random(text):
            return text in self._text
        if is_credential and len(text) >= _SHORTEST_WORD:
            return self._stands_as_a_value(text)
        # The set rules out most values, so a large Secret is not searched for each of them.
        if not self._runs.issuperset(_RUN.findall(text)):
            return False
        return self._stands_as_a_value(text, _RUN if is_credential else _IN_A_HOST_NAME)

    def _stands_as_a_value(self, text: str, continuation: re.Pattern[str] | None = None) -> bool:
        """Whether the text occurs in a Secret as a value.

        A key, as in `password=...`, does not count. Nor does a piece of a longer word: one with a neighbouring
        character that matches `continuation`.
        """
        start = self._text.find(text)
        while start >= 0:
            end = start + len(text)
            neighbours = self._text[start - 1 : start] + self._text[end : end + 1]
            is_piece = continuation is not None and continuation.search(neighbours) is not None
            if not is_piece and not _AS_KEY.match(self._text, end):
                return True
            start = self._text.find(text, start + 1)
        return False


def _may_be_secret(text: str, is_credential: bool) -> bool:
    if len(text) < _SHORTEST_CREDENTIAL or _NEVER_SECRET.fullmatch(text):
        return False
    return is_credential or not _is_ordinary(text)


def _is_ordinary(text: str) -> bool:
    if text.isdigit():
        return len(text) < _SHORTEST_OTHER
    if _VERSION.fullmatch(text) or (len(text) < _SHORTEST_OTHER and parse_amount(text)):
        return True
    if text.isalpha():
        return len(text) < _SHORTEST_WORD
    return len(text) < _SHORTEST_OTHER and not looks_random(text)


def _decodings(text: str) -> Iterator[str]:
    """Yields the text and its decoded forms, because a template may have put a value into a URL, JSON or base64."""
    yield text
    yield unquote_plus(text)
    if "\\" in text:
        yield re.sub(r'\\(?:["\\/]|u[0-9a-fA-F]{4})', lambda escape: json.loads(f'"{escape[0]}"'), text)
    for encoded in _BASE64.findall(text):
        try:
            yield b64decode(encoded, validate=True).decode()
        except ValueError:
            continue
