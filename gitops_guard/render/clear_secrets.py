"""Detects a Secret's value or a login in a text.

In doubt the answer is yes, because the only consequence is that a build is not cached.
"""

import re
from typing import Any

from ..kube.secrets import in_secret
from ..model.documents import Doc
from ..read.faults import ReadError
from ..read.files import decode, read_manifests
from ..repo.search import may_hide_words
from ..values.data import Path, leaves, map_at, text_of
from .output import SEPARATOR

# This matches `Secret` as a whole value, and not in a sentence or as part of `secretRef`. A text with no such sign is
# not parsed.
_KIND = r"""(?<![\w-])(?i:secret(?:list)?)["'\\]*[ \t]*(?:[\r\n,}#]|\\[rn]|\Z)|kind\W+\$\{"""
_OWN_KEYS = r"stringData|(?i:secretGenerator)"
_SIGN = re.compile(f"{_KIND}|{_OWN_KEYS}".encode())
_SIGNS_IN_TEXT = (re.compile(r"""(?i:kind)["'\\]*\s*:\W*(?i:secret(?:list)?)\b"""), re.compile(r"\bdata\W*:|/data\b"))
_ODD_KIND = re.compile(r"(?i:secret(?:list)?)|.*\$\{.*", re.DOTALL)
# These values are not secret: one that SOPS has encrypted, a variable that Flux fills in later, and an empty one.
_NO_SECRET = re.compile(r"ENC\[AES256_GCM,[^\s\]]*\]|\$\{\w+\}|")

# This matches the first character of a value that is not filled in later, not encrypted, and not a boolean or null.
_WRITTEN_OUT = r"""(?![{$<*&|>]|[^\s@&]{1,200}(?:\{\{|\$[{(])|enc\[|(?:true|false|null)\b)[^\s"'\\,}]"""
# These patterns are for a text in lower case. Each starts with a fixed word, which is much faster to search for than a
# choice of words.
_LOGINS = [
    re.compile(pattern.encode())
    for pattern in (
        rf"://[^\s/@:]*:{_WRITTEN_OUT}[^\s/@]*@",
        rf"http(?:s)?://{_WRITTEN_OUT}[^\s/@:]*@",
        rf"://[^\s?]{{1,500}}\?\S{{0,500}}?(?:token|key|sig|signature|secret|password|auth)={_WRITTEN_OUT}",
        rf"""passw(?:or)?d["']?(?:,?\s+["']?value["']?)?:[ \t]+["']?{_WRITTEN_OUT}""",
    )
]


def has_login(content: bytes) -> bool:
    """Returns whether the text has credentials in a URL, or a value under a key that ends in `password`."""
    lower = content.lower()
    return any(login.search(lower) for login in _LOGINS)


def has_clear_secret(content: bytes) -> bool:
    """Returns whether a renderer's output, or any other file, may hold an unencrypted value of a Secret."""
    if not _may_hold_secret(content):
        return False
    return any(_holds_secret(chunk) for chunk in SEPARATOR.split(content) if _may_hold_secret(chunk))


def _may_hold_secret(content: bytes) -> bool:
    lower = content.lower()
    has_word = b"secret" in lower or b"stringdata" in lower or b"${" in lower
    return bool(has_word and _SIGN.search(content)) or may_hide_words(content)


def _holds_secret(chunk: bytes) -> bool:
    try:
        docs = read_manifests(chunk).docs or []
    except ReadError:
        docs = []
    if not docs:
        return _spells_secret(decode(chunk))
    return any(_is_clear(doc, path, value) for doc in docs for path, value in leaves(doc.body))


def _is_clear(doc: Doc, path: Path, value: Any) -> bool:
    if value is None or type(value) in (dict, list) or path[:1] == ("sops",):
        return False
    text = text_of(value)
    if _NO_SECRET.fullmatch(text):
        return False
    return in_secret(doc, path) or _is_in_odd_secret(doc, path) or _spells_secret(text)


def _is_in_odd_secret(doc: Doc, path: Path) -> bool:
    """Returns whether a field is the data of a Secret that is not written as `kind: Secret`.

    Examples are an item of a SecretList, which needs no kind, and a resource whose kind is a variable.
    """
    if "data" not in path:
        return False
    kinds = (map_at(doc.body, *path[:length]).get("kind") for length in range(path.index("data") + 1))
    return any(isinstance(kind, str) and _ODD_KIND.fullmatch(kind) for kind in kinds)


def _spells_secret(text: str) -> bool:
    """Returns whether a text, such as a patch, holds a Secret's manifest. A mere reference has no `data`."""
    return "stringData" in text or all(sign.search(text) for sign in _SIGNS_IN_TEXT)
