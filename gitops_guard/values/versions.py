"""Image references and the versions in their tags."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

LEVELS = ("major", "minor", "patch")

_TAG = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,127}")
_DIGEST = re.compile(r"sha(?:256|384|512):[A-Za-z0-9]+")
_BARE_DIGEST = re.compile(r"[0-9a-f]{64}")
_VERSION = re.compile(r"[vV]?([0-9]+(?:\.[0-9]+){0,3})([-+_].*)?")
# These labels are followed by the build number of one version. After any other label, such as `pg`, `alpine` or `rc`, a
# number may mean another variant or a pre-release.
_BUILD_LABELS = r"r|ls|k3s|rke2r|(?:k0s|build|eksbuild|gke|rancher|rev|ce|ee)\.?"
_BUILD_NUMBER = re.compile(
    rf"(?P<label>[-+_](?:{_BUILD_LABELS})(?=[0-9]+(?:[-+_]|$))"
    # A number with no label is a build number only directly after the version: `-3-bookworm`, but not `-debian-12`.
    r"|^[-+_](?=[0-9]+(?:[-+_](?:[A-Za-z]|[0-9a-f]{7})|$)))(?P<number>[0-9]+)"
)
_SUFFIX_PART = re.compile(r"[-+_.][^-+_.]*")
_COMMIT = re.compile(r"([-+_.](?:g|git|sha)?)[0-9a-f]{7,40}")
_RANGE_END = re.compile(r"([ ,]*(?:\^|~>?|[<>]=?|=)? *[vV]?)([0-9]+(?:\.[0-9]+){0,2})((?:\.[xX*]){0,2}(?:-0)?)")
_LONGEST_RANGE = 128


class Image(NamedTuple):
    """An image reference. A part that is not written is empty, so a bare tag has an empty repository."""

    repository: str
    tag: str
    digest: str


@lru_cache(maxsize=256)
def parse_image(text: str, may_be_tag: bool) -> Image | None:
    if may_be_tag and _DIGEST.fullmatch(text):
        return Image("", "", text)
    name, at, digest = text.partition("@")
    if at and not _DIGEST.fullmatch(digest):
        return None
    repository, colon, tag = name.rpartition(":")
    if not colon or "/" in tag:
        if may_be_tag and "/" not in name:
            return Image("", name, digest) if _TAG.fullmatch(name) else None
        return Image(name, "", digest) if name else None
    return Image(repository, tag, digest) if repository and _TAG.fullmatch(tag) else None


def parse_release(text: str) -> Image | None:
    """Parses an image, a bare tag, a bare digest or a version range. A range is stored as the tag."""
    return Image("", text, "") if parse_range(text) else parse_image(text, may_be_tag=True)


def pulls_latest(text: str) -> bool:
    """Returns whether the text is an image with no tag and no digest."""
    image = parse_image(text, may_be_tag=False)
    return bool(image and not image.tag and not image.digest and not parse_version(text))


class Version(NamedTuple):
    numbers: tuple[int, ...]
    suffix: str

    @property
    def suffix_form(self) -> str:
        """The suffix, with `N` for each build number."""
        return _BUILD_NUMBER.sub(r"\g<label>N", self.suffix)

    @property
    def order(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The sort key for versions of the same form: their numbers, and then their build numbers."""
        return self.numbers, tuple(int(match["number"]) for match in _BUILD_NUMBER.finditer(self.suffix))


@lru_cache(maxsize=256)
def parse_version(tag: str) -> Version | None:
    match = _VERSION.fullmatch(tag)
    if not match:
        return None
    numbers = [int(number) for number in match[1].split(".")]
    return Version((*numbers, 0, 0, 0)[:4], match[2] or "")


class RangeEnd(NamedTuple):
    """One end of a version range. `^4.2.0` and `2.6.x` have one end, and `>=1.2.0 <2.0.0` has two."""

    operator: str
    number: str
    wildcard: str

    @property
    def form(self) -> tuple[str, int, str]:
        return self.operator.replace(" ", ""), self.number.count("."), self.wildcard


@lru_cache(maxsize=256)
def parse_range(text: str) -> list[RangeEnd] | None:
    if len(text) > _LONGEST_RANGE or parse_version(text):
        return None
    ends = [RangeEnd(*match) for match in _RANGE_END.findall(text)]
    is_whole = "".join(part for end in ends for part in end) == text
    return ends if ends and is_whole and all(re.search("[<>]", end.operator) for end in ends[1:]) else None


def level_between(old: Version, new: Version) -> str:
    """Returns the level of the first number that differs. A fourth number counts as patch."""
    first = next((index for index in range(2) if old.numbers[index] != new.numbers[index]), 2)
    return LEVELS[first]


def largest_level(levels: Collection[str], old: Version) -> str | None:
    """Returns the largest release level that `semver` allows from this version, or None if it allows only a digest."""
    compatible = "minor" if old.numbers[0] else "patch"
    allowed = {compatible if level == "compatible" else level for level in levels}
    return next((level for level in LEVELS if level in allowed), None)


class Incomparable(str):
    """A fault that says that a value cannot be compared. Such a value meets neither a bound nor its `not`."""


def release_fault(old: Image, new: Image, levels: Collection[str]) -> str | None:
    """Returns why the step from the old image to the new one is not a release of these levels, or None."""
    if old.repository != new.repository:
        return Incomparable("is from another repository")
    if old.digest and not new.digest:
        return Incomparable("loses the digest")
    if "digest" in levels and _is_new_digest(old, new):
        return None
    if set(levels) == {"digest"}:
        return "has another tag" if old.tag != new.tag else "has no other digest"
    if parse_range(old.tag) or parse_range(new.tag):
        return _range_fault(parse_range(old.tag) or [], parse_range(new.tag) or [], levels)
    before, after = parse_version(old.tag), parse_version(new.tag)
    if not after:
        return Incomparable("is not a version")
    if not before:
        return Incomparable("cannot be compared with the old one, which is not a version")
    if after.numbers != before.numbers:
        # A new version always has a new commit hash, so the hash is ignored. Within one version it is not ignored,
        # because a hash does not show which commit is newer.
        after = after._replace(suffix=_with_old_commits(before.suffix, after.suffix))
    if before.suffix_form != after.suffix_form or len(before.order[1]) != len(after.order[1]):
        return Incomparable("has another suffix")
    if after.order < before.order:
        return "is an older version"
    if after.order == before.order:
        return None if old.digest != new.digest else "is not a newer version"
    return _level_fault(level_between(before, after), before, levels)


def _with_old_commits(old_suffix: str, new_suffix: str) -> str:
    """Returns the new suffix, with the old suffix's commit hash wherever both have a hash."""
    parts = _SUFFIX_PART.findall(new_suffix)
    for index, old_part in enumerate(_SUFFIX_PART.findall(old_suffix)[: len(parts)]):
        old_commit, new_commit = _COMMIT.fullmatch(old_part), _COMMIT.fullmatch(parts[index])
        if old_commit and new_commit and old_commit[1] == new_commit[1]:
            parts[index] = old_part
    return "".join(parts)


def _is_new_digest(old: Image, new: Image) -> bool:
    if not old.repository and all(_BARE_DIGEST.fullmatch(image.tag) for image in (old, new)):
        return old.tag != new.tag
    return old.tag == new.tag and old.digest != new.digest


def _level_fault(level: str, old: Version, levels: Collection[str]) -> str | None:
    if LEVELS.index(level) >= LEVELS.index(largest_level(levels, old) or "patch"):
        return None
    is_early = level == "minor" and "compatible" in levels
    return f"is a {level} release" + (", which may be a breaking change before 1.0" if is_early else "")


def _range_fault(old: list[RangeEnd], new: list[RangeEnd], levels: Collection[str]) -> str | None:
    if [end.form for end in old] != [end.form for end in new]:
        return Incomparable("does not keep the form of the old version or range")
    moved = [(one, other) for one, other in zip(old, new, strict=True) if one.number != other.number]
    for one, other in moved:
        before, after = parse_version(one.number), parse_version(other.number)
        assert before and after
        if after.numbers <= before.numbers:
            return "is an older version"
        level = level_between(before, after)
        if one.operator.strip(" ,vV") == "<":
            # Raising the limit `<2.0.0` by any amount allows 2.0.0, which is a major release.
            last = max((index for index in range(3) if before.numbers[index]), default=0)
            level = min(level, LEVELS[last], key=LEVELS.index)
        if fault := _level_fault(level, before, levels):
            return fault
    return None if moved else "is not a newer version"
