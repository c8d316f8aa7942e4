"""Keeps Secrets' values and passwords in URLs out of every report."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from ..kube.secrets import is_secret, secret_texts, values_as_keys
from ..model.documents import Doc
from ..model.secrets import Secrets, names_of
from ..rules.wording import HIDDEN
from ..values.data import ABSENT, Path, leaves
from .secret_parts import SecretParts, key_at, names_a_credential
from .striking import IsSpared, Spot, spares_nothing, struck
from .text_index import TextIndex

_URL_PASSWORDS = re.compile(
    r"(:(?:\\{0,2}/){2}[^\s/:]{0,256}:)(?![0-9]{1,5}/[^\s@]*@sha\d+:)(?![0-9]{1,5}[/\"',][^\s@]*/)\S{1,512}(?=@)"
    # A token in the place of the user name.
    r"|(https?://)(?=[\w-]{0,256}[0-9])[\w-]{16,256}(?::[^\s/@]{0,256})?(?=@)"
    r"|((?i:password|passwd|pwd)=)(?:'[^'\n]{1,512}'|\\\"[^\"\n]{1,512}\"|\"[^\s\"]{1,512}\"|[^\s&;\"']+)"
    r"|(\w:)[^\s:/]{1,256}(?=@(?:tcp|unix)\()"
    # Oracle's user/password@host, in a JDBC URL or alone. An image with a digest has the same form.
    r"|((?i:oracle):(?:\w+:)?[^\s/:@]{1,128}/)\S{1,512}(?=@)"
    r"|((?<![\w./:@-])[A-Za-z][\w$#]{0,127}/)(?:\"[^\"]{1,256}\"|[^\s/:]{1,256})(?=@(?!sha\d+:|v?\d+(?:\.\d+){0,2}(?![\w.])|(?:main|master|latest)\b)[\w/(])"
)
_QUOTED_DATA = re.compile(r"""((?:stringData|\bdata)\\?"?\s*:\s*)(?:\{[^}]*\}?|map\[[^\]]*\]?)""")
# If a value that begins with `*` or `{` is rendered without quotes, Go's YAML reader repeats it in its error.
_QUOTED_BY_YAML = re.compile(r"(unknown anchor )'[^']*'|(invalid map key: ).*|(cannot unmarshal !!\w+ )`[^`]*`")
_LONG_WORD = re.compile(r"[\w+/-]{6,}")
_RANDOM_WORD = re.compile(r"(?<![\w-])(?=[A-Za-z_-]*[0-9])[\w-]{8,}")
# A short secret, such as a user name, may also be an ordinary word. So it is masked only in text that we did not write.
_SHORTEST_IN_OUR_TEXT = 10
_SHORTEST_IN_OTHER_TEXT = 4

IDENTITY_PATHS = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))
_NAME_KEY = re.compile(r"^(name|namespace|kind)$|(?<![uU]ser)(Name|Namespace)$")


def without_url_passwords(text: str) -> str:
    if "@" not in text and "=" not in text:
        return text
    return _URL_PASSWORDS.sub(lambda match: next(filter(None, match.groups())) + "***", text)


def masked_subject(subject: str, secrets: Collection[str]) -> str:
    """Returns a commit's subject with secrets masked. The subject may quote a whole secret or only a part of one."""
    for secret in sorted((each for each in secrets if each in subject), key=len, reverse=True):
        subject = subject.replace(secret, HIDDEN) if len(secret) >= _SHORTEST_IN_OTHER_TEXT else subject
    return _LONG_WORD.sub(
        lambda word: HIDDEN if any(word[0] in secret for secret in secrets) else word[0], without_url_passwords(subject)
    )


def _may_hold_secrets(content: bytes) -> bool:
    lower = content.lower()
    return b"secret" in lower or b"stringdata" in lower or b"passw" in lower or 0 in content


def _other_forms(secret: str) -> tuple[str, ...]:
    """Returns the forms that a template may give a secret: upper case, lower case, base64 and URL-encoded."""
    from base64 import b64encode
    from urllib.parse import quote_plus

    content = secret.encode(errors="replace")
    return secret.upper(), secret.lower(), b64encode(content).decode(), quote_plus(content)


def _secrets_by_document(secrets: Secrets) -> dict[Doc, set[str]]:
    suspect: dict[int, bool] = {}
    found = {}
    for doc in dict.fromkeys(secrets.holders):
        if id(doc.content) not in suspect:
            suspect[id(doc.content)] = _may_hold_secrets(doc.content)
        is_all_secret = doc.file in secrets.files
        if doc.body is not ABSENT and (is_all_secret or doc.kind == "Secret" or suspect[id(doc.content)]):
            found[doc] = secret_texts(doc, is_all_secret)
    return found


def _carried_forms(values: Iterable[str]) -> set[str]:
    carried = {line.strip() for text in values for line in (text, *text.splitlines())}
    return carried | {form for text in carried if len(text) >= _SHORTEST_IN_OUR_TEXT for form in _other_forms(text)}


class Mask:
    """Decides which values to hide because of their place (`hides`), and masks secrets in text.

    There is one method for each origin of a text, because the origin decides which of its words cannot be secret.
    """

    def __init__(self, secrets: Secrets) -> None:
        self.files, self.syntaxes = secrets.files, secrets.syntaxes
        docs = dict.fromkeys(secrets.holders)
        self._names = {*secrets.names, *names_of(docs)}
        self._build_faults = "\n".join(secrets.build_faults)
        self._contents = {doc.content for doc in docs}

        by_document = _secrets_by_document(secrets)
        lines = [line for content in secrets.contents for line in content.decode(errors="replace").splitlines()]
        of_files = {text.strip() for line in lines for text in (line, line.partition("=")[2])}
        of_secrets = [texts for doc, texts in by_document.items() if doc.kind == "Secret" or doc.file in self.files]
        self._parts = SecretParts(of_files.union(*of_secrets), self._names)
        self._credentials = self._credentials_in(doc for doc in docs if doc.kind != "Secret")

        carried = _carried_forms(secrets.carried)
        in_keys = {key for doc in docs for key in values_as_keys(doc)}
        self._in_keys = TextIndex(in_keys | {text for text in carried if len(text) >= _SHORTEST_IN_OUR_TEXT})
        self._carried = {text for text in carried if len(text) >= _SHORTEST_IN_OTHER_TEXT}
        self._all_carried = "\n".join(self._carried).lower()
        texts = of_files.union(carried, self._credentials, *by_document.values())
        self._texts = TextIndex(text for text in texts if len(text) >= _SHORTEST_IN_OTHER_TEXT)

    def _credentials_in(self, docs: Iterable[Doc]) -> set[str]:
        """Returns the parts of Secrets that look secret only because of their key, such as `password`.

        They are collected in advance, because a message quotes a value without its key.
        """
        values = (leaf for doc in docs if self._parts and doc.body is not ABSENT for leaf in leaves(doc.body))
        keyed = ((key_at(path), value) for path, value in values)
        return {str(value) for key, value in keyed if names_a_credential(key) and self._parts.holds(key, value)}

    def for_subjects(self) -> list[str]:
        """Returns the texts to mask in commit subjects: every secret, and the passwords in the changed files' URLs."""
        texts = (each.decode(errors="replace") for each in self._contents if b"@" in each or b"=" in each)
        # The regex is slow, so it runs on few lines. Only a quoted password in front of an `@` can span several lines.
        parts = {part for text in texts for part in ([text] if '"@' in text else text.split("\n"))}
        matches = (match for part in parts if "@" in part or "=" in part for match in _URL_PASSWORDS.finditer(part))
        return [*self._texts.texts, *(match[0][len(next(filter(None, match.groups()))) :] for match in matches)]

    def hides(self, doc: Doc, path: Path, value: Any) -> bool:
        if self.is_name(doc, path, value):
            return False
        if doc.file in self.files or is_secret(doc, path, value):
            return True
        return bool(self._parts) and self._parts.holds(key_at(path), value)

    def is_name(self, doc: Doc, path: Path, value: Any) -> bool:
        """Whether the value says which resource this is, or which other one it refers to."""
        if doc.is_for_a_cluster and path in IDENTITY_PATHS:
            return True
        is_reference = isinstance(value, str) and value in self._names and bool(_NAME_KEY.search(key_at(path)))
        return is_reference and doc.file not in self.files and not is_secret(doc, path, value)

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.field(key): self.value(child) for key, child in value.items()}
        if isinstance(value, list):
            return [self.value(child) for child in value]
        if isinstance(value, str):
            return HIDDEN if self._parts.holds("", value) else self.text(str(value))
        return HIDDEN if type(value) in (int, float) and str(value) in self._carried else value

    def text(self, text: str) -> str:
        """Masks a value, or a text that is made of values."""
        return self._without_keys(struck(text, self._found_in(text, _SHORTEST_IN_OUR_TEXT)))

    def field(self, text: str) -> str:
        """Masks a field's path, or a text that names a field and its resource."""
        return self._without_keys(text, self._is_in_a_name)

    def foreign(self, text: str) -> str:
        """Masks text that we did not write, such as a line of a file."""
        text = _without_quoted_data(text)
        return self.field(struck(text, self._found_in(text, _SHORTEST_IN_OTHER_TEXT), self._is_in_a_name))

    def message(self, text: str, shortest: int = _SHORTEST_IN_OUR_TEXT) -> str:
        """Masks one of our own messages.

        Its fixed words are kept: our messages put each text value in quotes or brackets.
        """
        secrets = self._found_in(text, shortest) | {word for word in self._credentials if word in text}
        return self._without_keys(struck(text, secrets, self._is_ours), self._is_ours)

    def fault(self, text: str) -> str:
        """Masks one of our messages that quotes the error of a renderer or a parser."""
        return self.message(_without_quoted_data(text), _SHORTEST_IN_OTHER_TEXT)

    def _found_in(self, text: str, shortest: int) -> set[str]:
        known = self._texts.found_in(text)
        whole = {secret for secret in known if len(secret) >= shortest or self._is_struck_though_short(secret)}
        return whole.union(self._parts.found_in(text))

    def _is_struck_though_short(self, secret: str) -> bool:
        return secret in self._carried or (secret in self._credentials and not secret.isalpha())

    def _without_keys(self, text: str, is_spared: IsSpared = spares_nothing) -> str:
        """Masks the secrets that can also appear in a key, and the passwords in URLs."""
        secrets = set(self._in_keys.found_in(text))
        if self._carried:
            # Flux can take a part of a variable, or alter its case, and put that anywhere.
            secrets |= {word for word in _RANDOM_WORD.findall(text) if word.lower() in self._all_carried}
        return without_url_passwords(struck(text, secrets, is_spared))

    def _is_in_a_name(self, spot: Spot) -> bool:
        return spot.is_in_one_of(self._names)

    def _is_ours(self, spot: Spot) -> bool:
        """Whether this part of a message is a name or a fixed word, which only happens to occur in a Secret too."""
        if spot.is_in_data:
            return spot.is_in_a_label and self._is_in_a_name(spot)
        is_wording = spot.may_be_wording and spot.secret not in self._build_faults
        return is_wording or spot.is_in_a_label or spot.secret in self._names or self._is_in_a_name(spot)


def _without_quoted_data(text: str) -> str:
    if "Secret" in text:
        text = _QUOTED_DATA.sub(rf"\1{HIDDEN}", text)
    return _QUOTED_BY_YAML.sub(lambda match: next(filter(None, match.groups())) + HIDDEN, text)
