"""Makes sample changes for the values that a permit covers, so that `lint` and `scope` can ask the rules about them."""

import re
from collections.abc import Iterable, Iterator

from ..kube.workloads import LONG_RUNNING, REPLICAS, RESTARTED_AT, template_path
from ..model.changes import Change
from ..model.documents import Doc
from ..policy.rules import ListRule
from ..rules.changes.coverage import operation_at
from ..rules.changes.forbids import stopped
from ..values.data import ABSENT, Path, leaves, text_of, value_at
from .inventory import Match

_TAG_KEY = re.compile("tag|digest|version|sha", re.IGNORECASE)
_WHOLE_DOCUMENT = ("create", "delete", "move")


def covers_all_fields(rule: ListRule) -> bool:
    return not rule.has_target and bool({"change", "any"} & set(rule.operations))


def paths_under(rule: ListRule, doc: Doc) -> list[Path]:
    """Returns the paths of the fields that the rule covers, including those that `scale` or `restart` would add."""
    if doc.body is ABSENT:
        return [()] if covers_all_fields(rule) else []
    paths = [path for path, _ in leaves(doc.body)]
    if doc.kind in LONG_RUNNING and not covers_all_fields(rule):
        paths.append((*template_path(doc), "metadata", "annotations", RESTARTED_AT))
        paths += [REPLICAS] if doc.kind != "DaemonSet" else []
    return [path for path in dict.fromkeys(paths) if operation_at(rule, doc, path)]


def edit_at(match: Match, path: Path) -> Change:
    value = value_at(match.doc.body, path)
    return Change("change", match.doc, match.doc, path, value, value, environment=match.diff.environment)


def is_beside_a_tag(rule: ListRule, match: Match, path: Path) -> bool:
    """Tells whether the path is a part of an image's map that `image` never allows to change, such as `repository`."""
    if operation_at(rule, match.doc, path) != "image" or ":" in text_of(value_at(match.doc.body, path)):
        return False
    return any(field.covers(path[:-1]) for field in rule.fields) and not _TAG_KEY.search(str(path[-1]))


def whole_edits(rule: ListRule, match: Match) -> Iterator[Change]:
    for operation in _WHOLE_DOCUMENT:
        if operation in rule.operations or ("any" in rule.operations and not rule.has_target):
            before, after = (None if operation == lacking else match.doc for lacking in ("create", "delete"))
            yield Change(operation, before, after, environment=match.diff.environment)


def edits_under(rule: ListRule, match: Match) -> Iterator[Change]:
    yield from (edit_at(match, path) for path in paths_under(rule, match.doc))
    yield from whole_edits(rule, match)


def stopping(forbids: Iterable[ListRule], edit: Change) -> ListRule | None:
    return next((rule for rule in forbids if any(stopped(rule, [edit], edit.environment))), None)
