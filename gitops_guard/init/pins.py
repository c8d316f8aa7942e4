"""Finds every pin in the tree. A pin is a value that names a version, such as an image tag or a chart version."""

import re
from collections.abc import Collection, Iterator
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from ..kube.secrets import is_secret
from ..kube.served_apis import DEFINITION
from ..model.documents import Doc
from ..read.files import decode
from ..read.names import BARE, MANIFEST, syntax_of
from ..values.data import Path, leaves, map_at, text_of, value_at
from ..values.fields import any_item_text, names_an_image, step_text
from ..values.words import Word
from .critical import critical_part, is_version_of_the_cluster, names_critical
from .risky_changes import is_guarded, risk_of_path
from .stored_data import kind_that_stores
from .survey import Survey
from .tooling import is_sample
from .version_signs import FoundVersion, Sign, is_base_of_kustomization, is_setting, is_url, names_beside, versions_at
from .writing import anywhere, is_nameable

_WORDS = (
    *(Word(word, any_case=True) for word in ("image", "tag", "digest", "revision", "renovate", "oci")),
    *map(Word, ("version", "appVersion", "_VERSION", "semver", "://", "?ref=")),
)
_MARKED_LINES = re.compile(r"(?m)^.*#\s*(?:renovate|\{\s*\"\$imagepolicy).*\n?.*")


class Form(Enum):
    IMAGE = "image"
    CHART = "chart"
    APPLICATION = "application"  # the `appVersion` of a chart in this repository
    ADDRESS = "address"
    MARKED = "marked"  # any other version that a bot updates
    UNMARKED = "unmarked"  # no bot updates it. It gets no permit, but the `field` of another permit may match it


_FORMS = {
    Sign.CHART: Form.CHART,
    Sign.APP_VERSION: Form.APPLICATION,
    Sign.IMAGE_KEY: Form.IMAGE,
    Sign.IMAGE_SETTING: Form.IMAGE,
    Sign.IMAGE_PARENT: Form.IMAGE,
    Sign.REFERENCE: Form.IMAGE,
    Sign.ADDRESS: Form.ADDRESS,
    Sign.BARE_TAG: Form.UNMARKED,
    Sign.NUMBER: Form.UNMARKED,
}


class Pin(NamedTuple):
    doc: Doc
    path: Path
    environment: str | None
    form: Form
    field: str  # a `field` that matches this kind of pin in any document
    tag: str
    critical_name: str = ""  # the name that shows that the component stores data or runs the cluster

    @property
    def is_critical(self) -> bool:
        return bool(self.critical_name)


def pins_in_tree(survey: Survey, updated: Collection[tuple[str, Path]]) -> list[Pin]:
    """Returns today's pins. `updated` holds the kind and path of each value that a bot has updated in the past."""
    docs = dict.fromkeys((doc, state.environment) for state, doc in survey.mentioning(*_WORDS))
    for change in (edit.change for edit in survey.edits()):
        if (change.doc.kind, change.path) in updated:
            docs |= {(doc, change.environment): None for doc in survey.states[change.environment].same_as(change.doc)}
    wanted = ((doc, environment) for doc, environment in docs if _may_be_released(doc, survey))
    return [pin for doc, environment in wanted for pin in pins_of(doc, environment, updated)]


def _may_be_released(doc: Doc, survey: Survey) -> bool:
    if doc.kind == DEFINITION or is_guarded(doc, survey.secret_files) or "/" in doc.name:
        return False
    if doc.file and (is_sample(doc.file) or syntax_of(doc.file) not in (MANIFEST, BARE)):
        return False
    return bool(doc.file) or is_nameable(doc.label)


def pins_of(doc: Doc, environment: str | None, updated: Collection[tuple[str, Path]]) -> Iterator[Pin]:
    for path, value in leaves(doc.body):
        if pin := pin_at(doc, path, value, environment):
            if pin.form is Form.UNMARKED and ((doc.kind, path) in updated or _comment_of_bot(doc, pin.tag)):
                pin = pin._replace(form=Form.MARKED)
            yield pin


def _comment_of_bot(doc: Doc, tag: str) -> str:
    return "\n".join(lines for lines in _marked_lines(doc.content) if tag in lines)


@lru_cache(maxsize=1)
def _marked_lines(content: bytes) -> list[str]:
    """Returns each line that has an update bot's comment, together with the next line."""
    return _MARKED_LINES.findall(decode(content)) if b"renovate" in content or b"$imagepolicy" in content else []


def pin_at(doc: Doc, path: Path, value: Any, environment: str | None) -> Pin | None:
    if not path or not isinstance(value, str | int | float) or isinstance(value, bool):
        return None
    text = text_of(value)
    for version in versions_at(doc, path, text):
        if field := _field_for(version, doc, path, text):
            if is_secret(doc, path, value) or not all(
                map(is_nameable, (field.replace("*", ""), *map(step_text, path)))
            ):
                return None
            critical_name = _critical_name(doc, path, text, version)
            return Pin(doc, path, environment, _FORMS[version.sign], field, version.tag, critical_name)
    return None


def _field_for(version: FoundVersion, doc: Doc, path: Path, text: str) -> str | None:
    """Returns a `field` that matches such a version in any document, or None if the tree alone justifies no permit."""
    is_template_or_url = bool(re.search(r"\s", text)) or is_url(text)
    if version.image and is_template_or_url:
        return None
    match version.sign:
        case Sign.CHART | Sign.APP_VERSION if not _is_local_dependency(doc, path):
            return version.chart_field
        case Sign.IMAGE_SETTING:
            return anywhere(path[-3:] if path[-1] == "value" else path[-2:])
        case Sign.IMAGE_KEY | Sign.IMAGE_PARENT if not is_setting(path):
            return _image_field(path, version.is_tag_alone)
        case Sign.REFERENCE if not version.is_tag_alone and not risk_of_path(path):
            return any_item_text(path)
        case Sign.ADDRESS:
            return f"{path[0]}[*]"
        case Sign.NUMBER | Sign.BARE_TAG if not is_base_of_kustomization(doc, path) and not risk_of_path(path):
            return f"{any_item_text(path[:-1])}[{version.flag}]" if version.flag else any_item_text(path)
    return None


def _is_local_dependency(doc: Doc, path: Path) -> bool:
    """Tells whether the path is in a dependency on a chart in this repository. Nobody releases such a version."""
    repository = map_at(doc.body, *path[:-1]).get("repository") or "file:"
    return path[0] == "dependencies" and text_of(repository).startswith("file:")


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
        # These keys are common, so the field includes the parent key too.
        return anywhere(path[-2:]) if isinstance(parent, str) else any_item_text(path)
    if is_tag_alone or names_an_image(path):
        return key if len(path) == 1 and key.isidentifier() else anywhere(path[-1:])
    return None


def _critical_name(doc: Doc, path: Path, text: str, version: FoundVersion) -> str:
    addresses = [text.partition("@")[0], *names_beside(doc, path)]
    if doc.kind == "OCIRepository":
        addresses.append(text_of(value_at(doc.body, ("spec", "url"))))
    names = [address.rpartition("/")[2].partition(":")[0] for address in addresses]
    names += [doc.name, *(step_text(step) for step in path if step != "storage")]
    if name := next(filter(names_critical, names), "") or critical_part(doc.file or "") or kind_that_stores(doc):
        return name
    # A tool such as kubectl has the cluster's version, but a new image of that tool does not upgrade the cluster.
    comment = "" if version.image and version.image.repository else _comment_of_bot(doc, version.tag)
    return "Kubernetes" if is_version_of_the_cluster(doc, path, comment) else ""
