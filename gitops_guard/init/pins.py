"""Every place in the tree that pins a version, in whichever form."""

import re
from collections.abc import Collection, Iterator
from enum import Enum
from typing import Any, NamedTuple

from ..kube.secrets import is_secret
from ..model.documents import Doc
from ..read.files import decode
from ..read.names import BARE, MANIFEST, syntax_of
from ..values.data import Path, leaves, text_of, value_at
from ..values.fields import any_item_text, names_an_image, step_text
from ..values.words import Word
from .critical import critical_part, names_critical
from .risky_changes import is_guarded, risk_of_path
from .stored_data import kind_that_stores
from .survey import Survey
from .tooling import is_sample
from .version_signs import FoundVersion, Sign, is_base_of_kustomization, is_setting, is_url, names_beside, versions_at
from .writing import anywhere, is_nameable

_WORDS = (
    *(Word(word, any_case=True) for word in ("image", "tag", "digest", "revision", "renovate", "oci")),
    *map(Word, ("version", "_VERSION", "semver", "://", "?ref=")),
)
_MARKER = re.compile(r"#\s*(renovate|\{\s*\"\$imagepolicy).*\n?.*")


class Form(Enum):
    IMAGE = "image"
    CHART = "chart"
    ADDRESS = "address"
    MARKED = "marked"  # any other version that a bot looks after
    UNMARKED = "unmarked"  # one that no bot does. It gets no row, but another's field may reach it


_FORMS = {
    Sign.CHART: Form.CHART,
    Sign.IMAGE_KEY: Form.IMAGE,
    Sign.IMAGE_SETTING: Form.IMAGE,
    Sign.IMAGE_PARENT: Form.IMAGE,
    Sign.REFERENCE: Form.IMAGE,
    Sign.ADDRESS: Form.ADDRESS,
    Sign.NUMBER: Form.UNMARKED,
}


class Pin(NamedTuple):
    doc: Doc
    path: Path
    environment: str | None
    form: Form
    field: str  # for this form in any document
    tag: str
    is_critical: bool = False


def pins_in_tree(survey: Survey, updated: Collection[tuple[str, Path]]) -> list[Pin]:
    """`updated` has the kind and path of each value that was given a newer version in the past."""
    docs = {doc: state.environment for state, doc in survey.mentioning(*_WORDS)}
    for change in (edit.change for edit in survey.edits()):
        if (change.doc.kind, change.path) in updated:
            docs |= dict.fromkeys(survey.states[change.environment].same_as(change.doc), change.environment)
    wanted = ((doc, environment) for doc, environment in docs.items() if _may_be_released(doc, survey))
    return [pin for doc, environment in wanted for pin in pins_of(doc, environment, updated)]


def _may_be_released(doc: Doc, survey: Survey) -> bool:
    if doc.kind == "CustomResourceDefinition" or is_guarded(doc, survey.secret_files) or "/" in doc.name:
        return False
    if doc.file and (is_sample(doc.file) or syntax_of(doc.file) not in (MANIFEST, BARE)):
        return False
    return all(map(is_nameable, (doc.label, doc.file or "")))


def pins_of(doc: Doc, environment: str | None, updated: Collection[tuple[str, Path]]) -> Iterator[Pin]:
    marked = "\n".join(match[0] for match in _marked_lines(doc))
    for path, value in leaves(doc.body):
        if pin := pin_at(doc, path, value, environment):
            if pin.form is Form.UNMARKED and ((doc.kind, path) in updated or pin.tag in marked):
                pin = pin._replace(form=Form.MARKED)
            yield pin


def _marked_lines(doc: Doc) -> Iterator[re.Match[str]]:
    """Each line with a bot's comment, and the next one."""
    if b"renovate" in doc.content or b"$imagepolicy" in doc.content:
        yield from (match for match in re.finditer(r"(?m)^.*#.*\n?.*", decode(doc.content)) if _MARKER.search(match[0]))


def pin_at(doc: Doc, path: Path, value: Any, environment: str | None) -> Pin | None:
    if not path or not isinstance(value, str | int | float) or isinstance(value, bool):
        return None
    text = text_of(value)
    for version in versions_at(doc, path, text):
        if field := _field_for(version, doc, path, text):
            if is_secret(doc, path, value) or not all(is_nameable(step_text(step)) for step in path):
                return None
            return Pin(doc, path, environment, _FORMS[version.sign], field, version.tag, _is_critical(doc, path, text))
    return None


def _field_for(version: FoundVersion, doc: Doc, path: Path, text: str) -> str | None:
    """The field that names such a version in any document. None if the tree alone does not justify a row for it."""
    is_template_or_url = bool(re.search(r"\s", text)) or is_url(text)
    if version.image and is_template_or_url:
        return None
    match version.sign:
        case Sign.CHART:
            return version.chart_field
        case Sign.IMAGE_SETTING:
            return anywhere(path[-3:] if path[-1] == "value" else path[-2:])
        case Sign.IMAGE_KEY | Sign.IMAGE_PARENT if not is_setting(path):
            return _image_field(path, version.is_tag_alone)
        case Sign.REFERENCE if not version.is_tag_alone and not risk_of_path(path):
            return any_item_text(path)
        case Sign.ADDRESS:
            return f"{path[0]}[*]"
        case Sign.NUMBER if not is_base_of_kustomization(doc, path) and not risk_of_path(path):
            return f"{any_item_text(path[:-1])}[{version.flag}]" if version.flag else any_item_text(path)
    return None


def _image_field(path: Path, is_tag_alone: bool) -> str | None:
    key = step_text(path[-1])
    parent = path[-2] if len(path) > 1 else ""
    if key == "image" or (is_tag_alone and step_text(parent) == "image"):
        return "**.image"
    if is_tag_alone and path[-3:-2] == ("images",) and not isinstance(parent, str):
        return f"**.images[*].{key}"
    if path[-3:-1] == ("kustomize", "images"):
        return "**.kustomize.images[*]"
    if is_tag_alone and key in ("tag", "digest", "version", "sha") and len(path) > 1:
        # Such a key is common, so the field keeps its parent.
        return anywhere(path[-2:]) if isinstance(parent, str) else any_item_text(path)
    if is_tag_alone or names_an_image(path):
        return key if len(path) == 1 and key.isidentifier() else anywhere(path[-1:])
    return None


def _is_critical(doc: Doc, path: Path, text: str) -> bool:
    addresses = [text.partition("@")[0], *names_beside(doc, path)]
    if doc.kind == "OCIRepository":
        addresses.append(text_of(value_at(doc.body, ("spec", "url"))))
    names = [address.rpartition("/")[2].partition(":")[0] for address in addresses]
    names += [doc.name, *(step_text(step) for step in path if step != "storage")]
    return bool(kind_that_stores(doc) or critical_part(doc.file or "")) or any(map(names_critical, names))
