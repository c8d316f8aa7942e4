"""Hides the secrets in a whole document, so that it can be printed."""

from typing import Any

from ..model.documents import Doc
from ..report.masking import IDENTITY_PATHS, Mask
from ..rules.wording import HIDDEN
from ..values.data import Embedded, Path, leaves, opened, steps_of, text_of


def masked_body(doc: Doc, mask: Mask) -> Any:
    texts: list[str] = []
    body = _hidden_by_place(doc.body, (), doc, mask, texts)
    # One search of all the text shows that most documents need no search of each value.
    joined = "\n".join(texts)
    return body if mask.text(joined) == joined else _with_texts_masked(body, (), doc, mask)


def _hidden_by_place(value: Any, path: Path, doc: Doc, mask: Mask, texts: list[str]) -> Any:
    if type(value) is dict:
        texts += value
        return {key: _hidden_by_place(child, (*path, key), doc, mask, texts) for key, child in value.items()}
    if type(value) is list:
        steps = zip(steps_of(value), value, strict=True)
        return [_hidden_by_place(child, (*path, step), doc, mask, texts) for step, child in steps]
    if mask.hides(doc, path, value):
        return HIDDEN
    if type(value) is Embedded:
        inner = leaves(opened(value), path)
        secrets = [text_of(field) for place, field in inner if field and mask.hides(doc, place, field)]
        value = str(value) if all(secret in value for secret in secrets) else HIDDEN
        for secret in sorted(secrets, key=len, reverse=True):
            value = value.replace(secret, HIDDEN)
    texts.append(str(value))
    return value


def _with_texts_masked(value: Any, path: Path, doc: Doc, mask: Mask) -> Any:
    if type(value) is dict:
        return {
            _key(key, path, mask): _with_texts_masked(child, (*path, key), doc, mask) for key, child in value.items()
        }
    if type(value) is list:
        steps = zip(steps_of(value), value, strict=True)
        return [_with_texts_masked(child, (*path, step), doc, mask) for step, child in steps]
    return value if mask.is_name(doc, path, value) else mask.value(value)


def _key(key: str, parent: Path, mask: Mask) -> str:
    """Masks a key, except keys like `name` and `namespace`, which say which resource the document is."""
    is_of_identity = (*parent, key) in (("metadata",), *IDENTITY_PATHS)
    return key if is_of_identity else mask.text(key)
