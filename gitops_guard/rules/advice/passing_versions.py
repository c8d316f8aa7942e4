"""Describes in words the versions that a `semver` bound would accept."""

import re
from collections.abc import Callable

from ...model.changes import Change
from ...model.documents import Place
from ...values.data import ABSENT, text_of
from ...values.expressions import Expression, Extracted
from ...values.flags import flag_in
from ...values.versions import LEVELS, Image, largest_level, parse_range, parse_release, parse_version
from ..changes.coverage import operation_at
from .environment_rules import EnvironmentRules
from .passing_values import PassingValues

_LAST_NUMBER = re.compile(r"[0-9]+$")
_SOME_DIGEST = "sha256:" + "0" * 64


def releases_that_pass(change: Change, rules: EnvironmentRules, search: PassingValues) -> str | None:
    """Returns a text such as `3.2.x above 3.2.0`.

    The next release has been run through the rules, but the guard does not know whether that release exists.
    """
    place = Place(change.doc, change.path)
    permits = [
        rule for rule in search.permits_at(rules, place) if rules.permit_list and rules.permit_list.applies_now(rule)
    ]
    choices = [
        (rule.bound, choice)
        for rule in permits
        if rule.bound
        for choice in (rule.bound, *rule.bound.any_of)
        if choice.semver
    ]
    if not choices or change.old is ABSENT:
        return None
    text = text_of(change.old)
    flag = (
        flag_in(change.doc.body, change.path)
        if any(field.names_a_flag for rule in permits for field in rule.fields)
        else None
    )
    prefix = flag.prefix if flag else ""
    text = text.removeprefix(prefix)
    extract = next(filter(None, (outer.extract for outer, _ in choices)), None)
    is_of_tag = any(operation_at(rule, change.doc, change.path) == "image" for rule in permits)
    before, written, after = (extract and _extracted(extract, text, is_of_tag)) or ("", text, "")
    if not (image := parse_release(written)):
        return None

    def passes(tag: str, digest: str = image.digest) -> bool:
        name = ":".join(filter(None, (image.repository, tag)))
        return search.passes(rules, place, prefix + before + "@".join(filter(None, (name, digest))) + after)

    levels = {level for _, choice in choices for level in choice.levels}
    offers = []
    if words := _next_range(image.tag, levels, passes) or _next_version(image, text_of(change.new), levels, passes):
        limited = [outer for outer, _ in choices if outer.limits_a_lone_value]
        offers.append(f"{words} ({limited[0]})" if limited else words)
    if "digest" in levels and passes(image.tag, _SOME_DIGEST):
        offers.append(f"another digest of {image.tag or 'the same image'}")
    return ", or ".join(offers) or None


def _extracted(extract: Expression, text: str, is_of_tag: bool) -> Extracted | None:
    """Applies `extract` to the text. With the operation `image`, the expression is written for the tag alone."""
    image = parse_release(text) if is_of_tag else None
    if not image or not (found := extract.extract(image.tag)):
        return extract.extract(text)
    repository, digest = image.repository and f"{image.repository}:", image.digest and f"@{image.digest}"
    return Extracted(repository + found.before, found.group, found.after + digest)


def _next_version(image: Image, proposed: str, levels: set[str], passes: Callable[[str], bool]) -> str | None:
    if not (version := parse_version(image.tag)) or not (level := largest_level(levels, version)):
        return None
    written, kept = image.tag.removesuffix(version.suffix), LEVELS.index(level)
    numbers = [*written.split("."), "0", "0"]
    following = ".".join([*numbers[:kept], "1"]) if written.count(".") < kept else _one_more(written)
    if not passes(following + version.suffix):
        return None
    suffix = version.suffix_form
    series = ".".join([*numbers[:kept], "x"]) + suffix if kept else "any version"
    words = f"{series} above {image.tag}"
    words += f", from {image.repository}" if image.repository and f"{image.repository}:" not in proposed else ""
    words += f", with the suffix {suffix}" if suffix and not kept else ""
    return words + (", with its digest" if image.digest else "")


def _next_range(text: str, levels: set[str], passes: Callable[[str], bool]) -> str | None:
    if not (ends := parse_range(text)) or not (version := parse_version(ends[0].number)):
        return None
    following = "".join(part for end in (ends[0]._replace(number=_one_more(ends[0].number)), *ends[1:]) for part in end)
    level = largest_level(levels, version)
    return f"a range of the same form, such as {following}, up to a {level} release" if passes(following) else None


def _one_more(number: str) -> str:
    return _LAST_NUMBER.sub(lambda match: str(int(match[0]) + 1), number)
