"""Plans the build of a `terraform` source. One root is one build."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model.changes import Change, Edit
from ...model.comparisons import IdleEdit
from ...policy.rules import Terraform
from ...values.data import as_unknown, leaves, text_of
from ..controller import Controller, UnseenEffect, View
from ..inputs import Stop
from ..nodes import Node
from ..plans import Nothing, Plan
from .files import Files
from .idle_edits import values_without_effect

_EXPANDING = (("count",), ("lifecycle.enabled",))
# By a widespread convention, a module creates its resources only while these variables are true.
_SWITCH = re.compile(r"enabled|create(_\w+)?")


class TerraformController(Controller[Terraform]):
    has_children = False
    has_blind_spots = False
    merges_copies = False
    permits_causes = False
    judges_only_effects = True

    def roots(self, source: Terraform, view: View) -> list[Plan]:
        files = Files(view.layout)
        folder = files.resolve(source.path)
        if folder is not None and not files.configuration_in(folder):
            return [Plan(Nothing(f"{source.path or 'the repository'} has no .tf files"), view.layout)]
        # A missing file is a stop, which counts only if the change causes it. So `replay` can still judge the commits
        # from before the file was added.
        cure = "keep the file, or ask for it to be removed from `var_files` in the policy"
        stops = [Stop(f"there is no file {path}", cure) for path in source.var_files if files.lacks(path)]
        return [Plan(replace(source, git=None), view.layout, stops=stops)]

    def finds_nothing(self, source: Terraform, nodes: list[Node]) -> str | None:
        missing = (stop.problem for node in nodes for stop in node.plan.stops)
        return super().finds_nothing(source, nodes) or next(missing, None)

    def idle_edits(self, edit: Edit, old: Node | None, new: Node | None) -> list[IdleEdit]:
        return list(values_without_effect(edit, old, new))

    def unseen_effects(self, changes: list[Change], old: Node | None, new: Node | None) -> Iterator[UnseenEffect]:
        for change in changes:
            if what := _unseen_in_module(change):
                cure = "read that module's plan before you merge, or keep the module in this repository"
                yield UnseenEffect(change, f"what {what} is not seen: the repository does not hold that module", cure)
            elif unknown := _unknown_expansion(change):
                problem = f"what this does to the instances of {change.doc.label} is not seen: {unknown}"
                yield UnseenEffect(
                    change, problem, "read the plan before you merge, or write the count or the keys as literal values"
                )
        if old and new and old.inputs.paths and not _tofu_files(old) and (added := _tofu_files(new)):
            problem = f"{min(added)} is the first .tofu file of its root. OpenTofu reads it, and Terraform does not"
            yield UnseenEffect(None, problem, "if Terraform applies this root, name it .tf", min(added))


def _tofu_files(node: Node) -> list[str]:
    return [path for path in node.files.paths if path.endswith((".tofu", ".tofu.json"))]


def _unseen_in_module(change: Change) -> str:
    if change.doc.kind != "module" or "source" not in change.doc.body:
        return ""
    if change.operation == "delete":
        return f"deleting {change.doc.label} destroys"
    if len(change.path) == 1 and _SWITCH.fullmatch(str(change.path[0])) and text_of(change.new) == "false":
        return f"switching off {change.path[0]} of {change.doc.label} destroys"
    is_other_module = change.operation == "change" and change.path in (("source",), ("version",))
    return f"another {change.path[0]} does to the resources of {change.doc.label}" if is_other_module else ""


def _unknown_expansion(change: Change) -> str:
    """Returns why the `count` or `for_each` that a change touches is unknown, or "" if it is known."""
    is_whole = change.operation in ("create", "delete")
    for path, value in leaves(change.doc.body) if is_whole else [(change.path, change.new), (change.path, change.old)]:
        # A `dynamic` block has `for_each` too. A `count` in a nested block is a provider's own argument.
        is_expansion = path[-1:] == ("for_each",) or path in _EXPANDING
        if is_expansion and (unknown := as_unknown(value)) is not None:
            return f"its {path[-1]} {unknown.cause}"
    return ""
