"""Builds a permit's bound for releases, from the forms of tag in use: versions, dates, commit ids and build numbers."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from ..values.dated_tags import dated_order

_DATE = ".*20[0-9]{2}[-._]?[0-9].*"
# `extract` needs the old tag to have the same form, so this allows nothing new for an image that uses versions.
_COMMIT = "(?:^|[-_.])([0-9a-f]{7,}(?:[-_.][0-9]+)*)$"
# A date such as 20261130 also looks like a commit id. Commit ids have no order, but a date must not go back.
_WHOLE_DATE = "(.*[-_.])?20[0-9]{2}[-._]?[01][0-9].*"
_NUMBERED = re.compile(r"([A-Za-z]+[-_]?|)([0-9]+)")
_MOST_PREFIXES = 3


def release_bound(levels: list[str], tags: Collection[str]) -> dict[str, Any]:
    """Returns a bound for these `semver` levels and tags.

    It is empty if there are no levels and no known form of tag.
    """
    choices: list[dict[str, Any]] = [{"semver": levels[0] if len(levels) == 1 else levels}] if levels else []
    undated = [tag for tag in tags if not is_dated(tag)]
    if len(undated) < len(tags):
        choices.append({"matches": _DATE, "direction": "up"})
    if any(re.search(_COMMIT, tag) for tag in undated):
        choices.append({"extract": _COMMIT, "not": {"matches": _WHOLE_DATE}})
    if numbered := _numbered(undated):
        choices.append({"extract": numbered, "direction": "up"})
    return {"any_of": choices} if len(choices) > 1 else next(iter(choices), {})


def is_dated(tag: str) -> bool:
    return dated_order(tag, tag) is not None


def _numbered(tags: list[str]) -> str:
    """Returns a pattern for tags such as `v1245` or `build-312`, or "" if there are none.

    A short number is skipped, because it is more likely a major version, as in `node:22`.
    """
    matches = filter(None, map(_NUMBERED.fullmatch, tags))
    prefixes = Counter(match[1] for match in matches if 2 < len(match[2]) < 7 and len(match[1]) < 16)
    if not prefixes:
        return ""
    common = sorted(sorted(prefixes, key=lambda prefix: (-prefixes[prefix], prefix))[:_MOST_PREFIXES])
    start = common[0] if len(common) == 1 else f"(?:{'|'.join(common)})"
    return f"^{start}([0-9]{{{3 if '' in common else 2},}})$"
