"""Tags that hold a date, such as `2026-11-30` or `RELEASE.2026-03-04T10-11-12Z`."""

import re

_LONGEST = 256
_DATED = re.compile(
    r"(?P<before>.*?)(?<![0-9])(?P<year>20[0-9]{2})"
    r"(?:(?P<dash>[-._])(?P<month>0?[1-9]|1[0-2])(?![0-9])|(?P<day>(?:0[1-9]|1[0-2])[0-3][0-9]))"
    r"(?P<rest>(?:[-._T]?[0-9]+(?![0-9a-f]))*+)(?P<after>.*)"
)
_COMMIT_AFTER = re.compile(r"(?<=[-._])g?[0-9a-f]{7,40}$")
_COMMIT_BEFORE = re.compile(r"(?<![^-._])[0-9a-f]{7,40}(?=[-._]$)")


def dated_order(old: str, new: str) -> int | None:
    """Returns 1 if the new tag has the later date, -1 if it has the earlier date, and 0 if the tags are equal.

    Returns None if the tags are not dated tags of the same form, or if they differ but have the same date.
    """
    before, after = (_DATED.fullmatch(text) if len(text) <= _LONGEST else None for text in (old, new))
    if not before or not after or _date_form(before) != _date_form(after):
        return None
    was, now = _numbers(before), _numbers(after)
    return None if was == now and old != new else (now > was) - (now < was)


def _date_form(match: re.Match[str]) -> tuple[str, ...]:
    """Returns the parts of a tag other than the date, the time and a commit id."""
    before, after = _COMMIT_BEFORE.sub("", match["before"]), _COMMIT_AFTER.sub("", match["after"])
    return before, match["dash"] or "", re.sub("[0-9]+", "0", match["rest"]), after


def _numbers(match: re.Match[str]) -> list[int]:
    return [
        int(number) for number in (match["year"], match["month"] or match["day"], *re.findall("[0-9]+", match["rest"]))
    ]
