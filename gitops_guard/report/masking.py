"""Keeps Secrets' values and passwords in URLs out of every report."""

import re
from collections.abc import Collection
from typing import Any

from ..kube.secrets import is_secret, secret_texts, values_as_keys
from ..model.documents import Doc
from ..model.secrets import Secrets
from ..rules.wording import HIDDEN
from ..values.data import ABSENT, Path
from .text_index import TextIndex

_URL_PASSWORDS = re.compile(
    r"(:(?:\\{0,2}/){2}[^\s/:]{0,256}:)(?![0-9]{1,5}/[^\s@]*@sha\d+:)(?![0-9]{1,5}[/\"',][^\s@]*/)\S{1,512}(?=@)"
    # A token stands where the user's name would.
    r"|(https?://)(?=[\w-]{0,256}[0-9])[\w-]{16,256}(?::[^\s/@]{0,256})?(?=@)"
    r"|((?i:password|passwd|pwd)=)(?:'[^'\n]{1,512}'|\\\"[^\"\n]{1,512}\"|\"[^\s\"]{1,512}\"|[^\s&;\"']+)"
    r"|(\w:)[^\s:/]{1,256}(?=@(?:tcp|unix)\()"
    # Oracle's user/password@host, in a JDBC URL or alone. An image with a digest has the same form.
    r"|((?i:oracle):(?:\w+:)?[^\s/:@]{1,128}/)\S{1,512}(?=@)"
    r"|((?<![\w./:@-])[A-Za-z][\w$#]{0,127}/)(?:\"[^\"]{1,256}\"|[^\s/:]{1,256})(?=@(?!sha\d+:|v?\d+(?:\.\d+){0,2}(?![\w.])|(?:main|master|latest)\b)[\w/(])"
)
_QUOTED_DATA = re.compile(r"""((?:stringData|\bdata)\\?"?\s*:\s*)(?:\{[^}]*\}?|map\[[^\]]*\]?)""")
# Where a value that begins with `*` or `{` is rendered without quotes, Go's YAML reader quotes it.
_QUOTED_BY_YAML = re.compile(r"(unknown anchor )'[^']*'|(invalid map key: ).*|(cannot unmarshal !!\w+ )`[^`]*`")
_LONG_WORD = re.compile(r"[\w+/-]{6,}")
_RANDOM_WORD = re.compile(r"(?<![\w-])(?=[A-Za-z_-]*[0-9])[\w-]{8,}")
# A short secret, such as a user's name, is also an ordinary word. It is struck only from text that is not ours.
_SHORTEST_IN_OUR_TEXT = 10
_SHORTEST_IN_OTHER_TEXT = 4


def without_url_passwords(text: str) -> str:
    if "@" not in text and "=" not in text:
        return text
    return _URL_PASSWORDS.sub(lambda match: next(filter(None, match.groups())) + "***", text)


def masked_subject(subject: str, secrets: Collection[str]) -> str:
    """A commit's subject may quote a secret, or only a part of one."""
    for secret in sorted((each for each in secrets if each in subject), key=len, reverse=True):
        subject = subject.replace(secret, HIDDEN) if len(secret) >= _SHORTEST_IN_OTHER_TEXT else subject
    return _LONG_WORD.sub(
        lambda word: HIDDEN if any(word[0] in secret for secret in secrets) else word[0], without_url_passwords(subject)
    )


def _may_hold_secrets(content: bytes) -> bool:
    lower = content.lower()
    return b"secret" in lower or b"stringdata" in lower or b"passw" in lower or 0 in content


def _other_forms(secret: str) -> tuple[str, ...]:
    """As a template may write it."""
    from base64 import b64encode
    from urllib.parse import quote_plus

    content = secret.encode(errors="replace")
    return secret.upper(), secret.lower(), b64encode(content).decode(), quote_plus(content)


class Mask:
    def __init__(self, secrets: Secrets) -> None:
        self.files = secrets.files
        docs = dict.fromkeys(secrets.holders)
        texts: set[str] = set()
        suspect: dict[int, bool] = {}
        for doc in docs:
            if id(doc.content) not in suspect:
                suspect[id(doc.content)] = _may_hold_secrets(doc.content)
            is_all_secret = doc.file in self.files
            if doc.body is not ABSENT and (is_all_secret or doc.kind == "Secret" or suspect[id(doc.content)]):
                texts |= secret_texts(doc, is_all_secret)
        for content in secrets.contents:
            for line in content.decode(errors="replace").splitlines():
                texts |= {line.strip(), line.partition("=")[2].strip()}
        carried = {each.strip() for text in secrets.carried for each in (text, *text.splitlines())}
        carried |= {form for text in carried if len(text) >= _SHORTEST_IN_OUR_TEXT for form in _other_forms(text)}
        in_keys = {key for doc in docs for key in values_as_keys(doc)}
        in_keys |= {text for text in carried if len(text) >= _SHORTEST_IN_OUR_TEXT}
        self._in_keys = TextIndex(in_keys)
        self._contents = {doc.content for doc in docs}
        self._carried = {text for text in carried if len(text) >= _SHORTEST_IN_OTHER_TEXT}
        self._all_carried = "\n".join(self._carried).lower()
        self._texts = TextIndex(text for text in texts | carried if len(text) >= _SHORTEST_IN_OTHER_TEXT)

    def for_subjects(self) -> list[str]:
        """Every secret text, and the passwords in the URLs of the changed files."""
        texts = (each.decode(errors="replace") for each in self._contents if b"@" in each or b"=" in each)
        # The expression is slow, so it gets few lines. Only a quoted password in front of an `@` can span several.
        parts = {part for text in texts for part in ([text] if '"@' in text else text.split("\n"))}
        matches = (match for part in parts if "@" in part or "=" in part for match in _URL_PASSWORDS.finditer(part))
        return [*self._texts.texts, *(match[0][len(next(filter(None, match.groups()))) :] for match in matches)]

    def hides(self, doc: Doc, path: Path, value: Any) -> bool:
        return doc.file in self.files or is_secret(doc, path, value)

    def text(self, text: str, shortest: int = _SHORTEST_IN_OUR_TEXT) -> str:
        for secret in self._texts.found_in(text):
            if len(secret) >= shortest or secret in self._carried:
                text = text.replace(secret, HIDDEN)
        return self.field(text)

    def field(self, text: str) -> str:
        """A field's path, or text that names one."""
        for key in self._in_keys.found_in(text):
            text = text.replace(key, HIDDEN)
        if self._carried:
            # Flux can take a part of a variable, or alter its case, and put that anywhere: in a name or a key too.
            text = _RANDOM_WORD.sub(lambda word: HIDDEN if word[0].lower() in self._all_carried else word[0], text)
        return without_url_passwords(text)

    def foreign(self, text: str) -> str:
        """A line of a file, or a renderer's message."""
        if "Secret" in text:
            text = _QUOTED_DATA.sub(rf"\1{HIDDEN}", text)
        text = _QUOTED_BY_YAML.sub(lambda match: next(filter(None, match.groups())) + HIDDEN, text)
        return self.text(text, _SHORTEST_IN_OTHER_TEXT)

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.field(key): self.value(child) for key, child in value.items()}
        if isinstance(value, list):
            return [self.value(child) for child in value]
        if isinstance(value, str):
            return self.text(str(value))
        return HIDDEN if type(value) in (int, float) and str(value) in self._carried else value
