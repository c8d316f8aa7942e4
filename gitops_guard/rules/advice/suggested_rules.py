"""Writes the permit that an author can ask for when a change is not on the list."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ...kube.secrets import is_secret
from ...kube.workloads import REPLICAS, is_container_image, is_restart
from ...model.changes import Change
from ...model.documents import PLAIN, Doc
from ...policy.write import flow
from ...values.amounts import parse_amount, reads_milli
from ...values.data import ABSENT, Item, Path, as_unknown, text_of, value_at
from ...values.fields import any_item_text, variable_at
from ...values.versions import parse_image
from ..changes.coverage import container_that_comes_or_goes
from ..changes.removed_blocks import removed_block

RuleKeys = dict[str, Any]
_LONGEST_VALUE = 200
# A value that matches may contain a password, which the report would mask inside the suggested permit.
_MAY_BE_MASKED = re.compile(r"@(?!sha\d+:)|(?i:passw|pwd=)|\n")
_WORD = re.compile(r"[\w./-]+", re.ASCII)


def rule_for_all(
    changes: Sequence[Change],
    ids: Counter[str] | None = None,
    secret_files: Collection[str] = (),
    needs_namespace: bool = False,
    by_file: bool = False,
    effects: Sequence[Change] = (),
) -> str:
    """Returns one permit, as YAML, for changes that belong together. `by_file` also selects a resource by its file.

    A permit's `namespace` also limits the `effects` of those changes, so it must include their namespaces.
    """
    namespaced = [doc for change in (*changes, *effects) for doc in change.docs] if needs_namespace else []
    rule = _selector(changes, namespaced, by_file) | _operation(changes)
    is_open = not any(doc.file in secret_files for change in changes for doc in change.docs)
    if bound := is_open and _bound(changes, rule):
        rule["bound"] = bound
    change = changes[0]
    folder, _, file = (change.doc.file or "").rpartition("/")
    subject = change.doc.name or (folder.rpartition("/")[2] if file.startswith("kustomization.") else "") or file
    key = next((step for step in reversed(_target(change)) if isinstance(step, str)), "") if "field" in rule else ""
    # A typo in a Secret can turn a value into a key, and the report does not mask an id.
    key = "" if change.doc.kind == "Secret" else key
    name = re.sub(r"[^a-z0-9]+", "-", f"{subject} {rule.get('env') or key or rule['operation']}".lower()).strip("-")
    if ids is not None:
        ids[name] += 1
        name += f"-{ids[name]}" if ids[name] > 1 else ""
    return flow({"id": name, **rule})


def _one_or_list(key: str, values: Iterable[Any]) -> RuleKeys:
    distinct = [value for value in dict.fromkeys(values) if value]
    return {key: distinct if len(distinct) > 1 else distinct[0]} if distinct else {}


def _selector(changes: Sequence[Change], namespaced: list[Doc], by_file: bool) -> RuleKeys:
    docs, rule = [doc for change in changes for doc in change.docs], {}
    if is_named := all(change.doc.resource and not change.is_chart_code for change in changes):
        # A name with a slash cannot be written in a selector.
        rule = _one_or_list("resource", (f"{doc.kind}/{doc.name.replace('/', '?')}" for doc in docs))
        if all(doc.namespace and not doc.is_cluster_scoped for doc in namespaced):
            rule |= _one_or_list("namespace", (doc.namespace for doc in namespaced))
    if by_file or not is_named:
        rule |= _one_or_list("file", (doc.file for doc in docs))
    environments = [change.environment for change in changes]
    return rule | (_one_or_list("environment", environments) if all(environments) else {})


def _operation(changes: Sequence[Change]) -> RuleKeys:
    rules = [_operation_of(change) for change in changes]
    if all(rule == rules[0] for rule in rules):
        return rules[0]
    operations = (_edit(change) if change.path else change.operation for change in changes)
    fields = [_field(change) for change in changes if change.path]
    return _one_or_list("operation", operations) | _one_or_list("field", fields)


def _operation_of(change: Change) -> RuleKeys:
    doc, path = change.doc, _target(change)
    if not path:
        return {"operation": change.operation}
    # On an autoscaler, `scale` would put the minimum and the maximum under one bound, so it is not suggested there.
    if is_restart(doc, path) or (path == REPLICAS and change.new is not ABSENT):
        return {"operation": "scale" if path == REPLICAS else "restart"}
    if name := path == change.path and variable_at(path):
        return {"operation": _edit(change), "env": name}
    if not _is_new_tag(change):
        return {"operation": _edit(change), "field": _field(change)}
    return {"operation": "image"} if is_container_image(path) else {"operation": "image", "field": _field(change)}


def _edit(change: Change) -> str:
    return "remove" if change.new is ABSENT else "add" if change.old is ABSENT else "change"


def _target(change: Change) -> Path:
    if change.operation != "change":
        return ()
    block = None if variable_at(change.path) else removed_block(change)
    return container_that_comes_or_goes(change) or block or change.path


def _field(change: Change) -> str:
    """Returns the `field` for a change. A list item is picked by its content or by `*`, because positions change."""
    path, body = _target(change), change.docs[0].body
    text = any_item_text(path)
    item = value_at(body, path) if type(path[-1]) is int and change.new is ABSENT else None
    for key, value in item.items() if type(item) is dict and not is_secret(change.doc, path, "") else ():
        if isinstance(value, str) and _WORD.fullmatch(value) and key.isalnum():
            return f"{text.removesuffix('[*]')}[{key}={value}]"
    return text


def _bound(changes: Sequence[Change], rule: RuleKeys) -> RuleKeys | None:
    """Returns the bound for the suggested permit, or None if these changes cannot have one."""
    edits = [change for change in changes if change.operation == "change"]
    if len(edits) < len(changes) or rule["operation"] == "restart" or not all(map(_can_be_bounded, edits)):
        return None
    if all(edit.new is ABSENT for edit in edits):
        # Without a bound, the `*` would allow removing every other item too.
        return _one_of(edit.old for edit in edits) if "[*]" in str(rule.get("field")) else None
    if rule["operation"] == "image":
        images = [parse_image(edit.new, may_be_tag=edit.path[-1] != "image") for edit in edits]
        tags = [image and image.tag for image in images]
        return _one_of(tags) if all(tags) else None
    if rule["operation"] == "scale" and any(edit.new == 0 for edit in edits):
        # A permit to stop a workload must let it start again.
        return _one_of(value for edit in edits for value in (edit.new, edit.old) if value is not ABSENT)
    return _span(edits) or _one_of(edit.old if edit.new is ABSENT else edit.new for edit in edits)


def _can_be_bounded(change: Change) -> bool:
    value = change.old if change.new is ABSENT else change.new
    if change.is_reorder or change.doc.syntax == PLAIN or not isinstance(value, str | int | float):
        return False
    if as_unknown(value) is not None:
        return False  # an unknown value meets no bound
    is_hidden = any(is_secret(doc, change.path, value) for doc in change.docs) or _MAY_BE_MASKED.search(text_of(value))
    is_item = change.path[-1:] == ("name",) and isinstance(change.path[-2:][0], Item)
    return not is_hidden and not is_item and len(text_of(value)) <= _LONGEST_VALUE


def _one_of(values: Iterable[Any]) -> RuleKeys:
    return {"one_of": list({text_of(value): value for value in values}.values())}


def _span(changes: Sequence[Change]) -> RuleKeys | None:
    """Returns `min` and `max` from the old amount to the new one.

    Returns None after a steep fall, because that range would allow far more than the author asked for.
    """
    ends = []
    for change in changes:
        old, new = (parse_amount(value, reads_milli(change.path)) for value in (change.old, change.new))
        if not old or not new or not old.comparable(new) or not 0 < old.number < 10 * new.number:
            return None
        ends += [(old, change.old), (new, change.new)]
    least_new = min(amount for amount, _ in ends[1::2])
    low, high = (pick(ends, key=lambda end: end[0]) for pick in (min, max))
    if high[0].number >= 10 * least_new.number or not low[0].comparable(high[0]):
        return None
    return {key: int(end) if text_of(end).isdecimal() else end for key, end in (("min", low[1]), ("max", high[1]))}


def _is_new_tag(change: Change) -> bool:
    key = change.path[-1]
    if key not in ("image", "tag", "newTag") or not (isinstance(change.old, str) and isinstance(change.new, str)):
        return False
    old, new = (parse_image(text, may_be_tag=key != "image") for text in (change.old, change.new))
    return bool(old and new and old.repository == new.repository and "+" not in new.tag)
