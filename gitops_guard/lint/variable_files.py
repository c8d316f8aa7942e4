"""Warns about Terraform variable files that a root seems to need, but that the policy does not list."""

from collections.abc import Iterator

from ..compare.unread_variable_files import unread_variable_files
from ..model.findings import WARNING, Finding, FindingKind, Source
from ..workspace.workspace import Workspace


def lint_variable_files(workspace: Workspace) -> Iterator[Finding]:
    unread = unread_variable_files(workspace.tree.entries, workspace.membership)
    # Many environments may lack the same file, and one warning about it is enough.
    for file in {file.path: file for file in unread}.values():
        source, detail = Source(file.path), {"lint": "unread-variables"}
        yield Finding(FindingKind.UNSEEN, file.problem, file.cure, WARNING, source=source, detail=detail)
