"""Decides whether a value is a version, and by which sign. `init` uses this for both the tree and the history."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ..model.documents import Doc
from ..values.data import Path, map_at
from ..values.fields import Field, names_an_image, step_text, variable_at
from ..values.versions import Image, parse_image, parse_range, parse_version

# Matches the version in the address of a remote base or manifest. Digits in the host name never match.
RELEASE_IN_ADDRESS = r"^(?:https://|ssh://|git@|github[.]com/)[^/]+/.*?[/=@]v?([0-9]+[.][0-9]+[.][0-9]+)"
# A commit that raises `appVersion` usually raises `version` too.
VERSIONS_OF_A_CHART = (("appVersion",), ("version",))

_CHART_FIELDS = {
    "HelmRelease": ["spec.chart.spec.version"],
    "HelmChart": ["spec.version"],
    "OCIRepository": ["spec.ref.tag", "spec.ref.semver", "spec.ref.digest"],
    "GitRepository": ["spec.ref.tag", "spec.ref.semver"],
    # One field for `source` and `sources`, since an Application may go from one to the other.
    "Application": ["spec.**.targetRevision"],
    "ApplicationSet": ["spec.**.targetRevision"],
    "": ["dependencies[*].version", "helmCharts[*].version", "releases[*].version"],
}
_CHARTS = {kind: [Field(text) for text in texts] for kind, texts in _CHART_FIELDS.items()}
_CHART_KEYS = {text.rpartition(".")[2] for texts in _CHART_FIELDS.values() for text in texts}
_RELEASE = re.compile(r"v?[0-9]+\.[0-9]+\.[0-9]+([-+].*)?")
_IMAGE_KEY = re.compile(r"image(_?name)?$", re.IGNORECASE)
_TAG_KEY = re.compile(r"(image[_-]?)?(tag|digest)|newTag", re.IGNORECASE)
_NAME_KEYS = ("repository", "name", "newName", "image", "chart", "url")
_FLAG = re.compile(r"(--[\w-]+)=(.*)")
_URL = re.compile(r"(?!oci:)\w+://")


class Sign(Enum):
    """The evidence that a value is a version, from the strongest to the weakest."""

    CHART = auto()  # a version, a range or a digest, where this kind of document names its chart or source
    APP_VERSION = auto()  # in a Chart.yaml: the version of what the chart deploys, or its own
    IMAGE_KEY = auto()  # its own key: `image`, `newTag`, or `tag` beside an image's name
    BARE_TAG = auto()  # the key `tag` or `digest`, with nothing to say that it is an image's
    IMAGE_SETTING = auto()  # a release of an image, in a variable or an Argo CD parameter
    IMAGE_PARENT = auto()  # the keys above it: `image.version`, or an item of `kustomize.images`
    REFERENCE = auto()  # only its text, which has a repository, and a release or a digest
    ADDRESS = auto()  # a release in the address of a remote base
    NUMBER = auto()  # only its text, such as `1.2.3` or `--engine=1.2.3`


class FoundVersion(NamedTuple):
    sign: Sign
    tag: str
    image: Image | None = None
    is_tag_alone: bool = False  # True if the field holds only an image's tag, with no repository
    chart_field: str = ""
    flag: str = ""


def versions_at(doc: Doc, path: Path, text: str) -> Iterator[FoundVersion]:
    """Yields each way in which the value at this path can be read as a version, the strongest sign first."""
    if (field := _chart_field(doc, path)) and (parse_version(text) or parse_range(text) or "sha256:" in text):
        yield FoundVersion(Sign.CHART, text, chart_field=field)
    has_app_version = (doc.file or "").endswith("Chart.yaml") and "appVersion" in map_at(doc.body)
    if has_app_version and path in VERSIONS_OF_A_CHART and parse_version(text):
        yield FoundVersion(Sign.APP_VERSION, text, chart_field=str(path[0]))

    is_tag_alone = _takes_a_tag_alone(path)
    image = parse_image(text, is_tag_alone) if is_tag_alone or ":" in text else None
    if image and (image.tag or image.digest):
        for sign in _image_signs(doc, path, image, is_tag_alone):
            yield FoundVersion(sign, image.tag, image, is_tag_alone)

    if is_base_of_kustomization(doc, path) and (address := re.match(RELEASE_IN_ADDRESS, text)):
        yield FoundVersion(Sign.ADDRESS, address[1])

    flag = _FLAG.fullmatch(text) if type(path[-1]) is int else None
    flag_name, number = flag.groups() if flag else ("", text)
    if is_release(number):
        yield FoundVersion(Sign.NUMBER, number, flag=flag_name)


def is_release(text: str) -> bool:
    """Tells whether the text has three numbers, as in `1.2.3`. With fewer numbers it could be an amount."""
    return bool(_RELEASE.fullmatch(text))


def is_url(text: str) -> bool:
    """Tells whether the text is a URL. An `oci://` address does not count, because it names an image."""
    return bool(_URL.match(text))


def is_setting(path: Path) -> bool:
    """Tells whether the path leads to the value of an environment variable or of an Argo CD parameter."""
    return _is_parameter(path) or bool(variable_at(path))


def is_base_of_kustomization(doc: Doc, path: Path) -> bool:
    return path[0] in ("resources", "components", "bases") and len(path) == 2 and not doc.identity


def names_beside(doc: Doc, path: Path) -> list[str]:
    """Returns the names of images and charts in the map that holds this path's value."""
    holder = map_at(doc.body, *path[:-1])
    return [name for key in _NAME_KEYS if isinstance(name := holder.get(key), str)]


def _chart_field(doc: Doc, path: Path) -> str | None:
    """Returns the matching field if this kind of document keeps the version of a chart or a source at this path."""
    if path[-1] not in _CHART_KEYS:
        return None
    return next((field.text for field in _CHARTS.get(doc.kind, ()) if field.depth_in(path) == len(path)), None)


def _image_signs(doc: Doc, path: Path, image: Image, is_tag_alone: bool) -> Iterator[Sign]:
    key = step_text(path[-1])
    has_repository = "/" in image.repository
    is_pinned = bool(image.digest) or is_release(image.tag)
    if key in ("tag", "digest") and not _is_part_of_an_image(doc, path):
        yield Sign.BARE_TAG
    elif _TAG_KEY.fullmatch(key) or _IMAGE_KEY.search(key):
        yield Sign.IMAGE_KEY

    if is_setting(path):
        is_image = is_tag_alone or has_repository or names_an_image(path) or _parent_is_an_image(path)
        if is_image and (is_pinned or (is_tag_alone and _is_parameter(path))):
            yield Sign.IMAGE_SETTING
    elif _is_version_under_an_image(path) or path[-3:-1] == ("kustomize", "images"):
        yield Sign.IMAGE_PARENT

    if has_repository and is_pinned and not is_url(image.repository):
        yield Sign.REFERENCE


def _takes_a_tag_alone(path: Path) -> bool:
    # A parameter's name is a path into a chart's values, such as `image.tag`.
    name = _parent(path).rpartition(".")[2] if _is_parameter(path) else step_text(path[-1])
    return bool(_TAG_KEY.fullmatch(name)) or _is_version_under_an_image(path)


def _is_part_of_an_image(doc: Doc, path: Path) -> bool:
    """Tells whether a `tag` or `digest` belongs to an image. At the top level of a values file it is assumed to."""
    return len(path) == 1 or _parent_is_an_image(path) or path[-3:-2] == ("images",) or bool(names_beside(doc, path))


def _is_version_under_an_image(path: Path) -> bool:
    return path[-1] in ("version", "sha") and _parent_is_an_image(path)


def _is_parameter(path: Path) -> bool:
    return path[-1] == "value" and path[-3:-2] == ("parameters",)


def _parent_is_an_image(path: Path) -> bool:
    return _parent(path).lower().endswith("image")


def _parent(path: Path) -> str:
    return step_text(path[-2]) if len(path) > 1 else ""
