"""Applies a test's edits to the work tree's files, in memory, and judges the result."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from ..check.policy_choice import PolicyChoice
from ..errors import PolicyError
from ..model.context import PastChange
from ..model.documents import PLAIN, Doc
from ..read.editor import documents_in, edited_as_by_hand
from ..read.exact_text import ExactText
from ..read.field_edits import CannotEdit, FieldAction, FieldEdit, keys_of
from ..read.names import MANIFEST
from ..repo.proposals import Proposal
from ..repo.trees import FILE, EditedTree, Edits, Tree
from ..workspace.guesses import guess_field, guess_selector, guess_variable
from ..workspace.workspace import Workspace
from .assignments import existing_assignments, new_assignments
from .cases import Case, Edit
from .field_values import with_value
from .page import CaseResult


def run_case(case: Case, workspace: Workspace) -> CaseResult:
    now, policy = case.request.now, workspace.policy
    try:
        tree, commits = apply_case(case, workspace, now)
    except PolicyError as error:
        return CaseResult(case, error)

    def past(seconds: int, environment: str | None) -> list[PastChange]:
        """Returns the case's `earlier` edits as the history, so that a test does not depend on real commits."""
        return [commit for commit in reversed(commits) if commit.time >= now - timedelta(seconds=seconds)]

    request = case.request._replace(evidence="none", past=past, wants_repair=False)
    choice = None if any(map(policy.is_policy_file, tree.edits)) else PolicyChoice(policy)
    return CaseResult(case, workspace.guard.check(Proposal(tree, tree.base), request, choice))


def apply_case(case: Case, workspace: Workspace, now: datetime) -> tuple[EditedTree, list[PastChange]]:
    """Returns the proposed tree and its earlier changes. Raises PolicyError for an edit that cannot be made."""
    tree, commits = workspace.tree, []
    for earlier in case.earlier:
        tree = with_edits(workspace, tree, earlier.edits)
        comparison = workspace.comparer.compare(workspace.policy, tree)
        if comparison.unreadable:
            raise earlier.edits[0].at.error(comparison.unreadable[0].problem, "fix this earlier edit")
        commits.append(PastChange(now - timedelta(seconds=earlier.seconds_ago), comparison.changes))
    return with_edits(workspace, tree, case.edits), commits


def with_edits(workspace: Workspace, tree: Tree, edits: Iterable[Edit]) -> EditedTree:
    return _TreeEditor(workspace, tree).apply(edits)


class _TreeEditor:
    def __init__(self, workspace: Workspace, base: Tree) -> None:
        self._workspace, self._base = workspace, base
        self._edits: Edits = {}
        self._tree = EditedTree(base, {})

    def apply(self, edits: Iterable[Edit]) -> EditedTree:
        for edit in edits:
            before = self._tree.edits
            try:
                self._apply(edit)
            except CannotEdit:
                cure = "edit the file's text instead, with {file: PATH, replace: OLD, to: NEW}"
                raise edit.at.error("this value cannot be written into its file", cure) from None
            if self._tree.edits == before:
                raise edit.at.error("the edit changes nothing", "give a value that differs from the current one")
        return self._tree

    def _apply(self, edit: Edit) -> None:
        if edit.action == "create":
            self._create(edit.at["file"].value, edit.value)
            return
        docs = self._selected(edit)
        if edit.action in ("to", "remove"):
            self._set(edit, docs)
            return
        docs = self._unambiguous(edit, docs)
        files = list(dict.fromkeys(doc.file or "" for doc in docs))
        if edit.action == "replace":
            self._replace(edit, files)
        elif edit.selector.resource or edit.selector.namespace or edit.selector.labels:
            # Delete the last document first, so that the others keep their positions in the file.
            for doc in reversed(docs):
                self._delete(self._reread(doc))
                if edit.action == "move":
                    self._create(edit.value, doc.body)
        elif edit.action == "move" and len(files) > 1:
            raise edit.at.error(f"{len(files)} files cannot move to one", "name one file")
        else:
            moved = {edit.value: self._tree.entry(files[0])} if edit.action == "move" else {}
            self._put(dict.fromkeys(files) | moved)

    def _selected(self, edit: Edit) -> list[Doc]:
        workspace, selector = self._workspace, edit.selector
        if selector.file:
            paths = [path for path in self._tree.entries if selector.file.matches(path)]
        else:
            found = workspace.comparer.parse_cache.search(self._tree, None, selector.clauses())
            evaluated = filter(self._tree.entry, workspace.membership.parse_cache.syntaxes)
            paths = [path for path in {*found, *evaluated} if not workspace.role_of(path).is_ignored]
        if selector.environment:
            paths = [path for path in paths if any(map(selector.environment.matches, self._environments_of(path)))]
        anywhere = replace(selector, environment=None)
        if docs := [doc for doc in workspace.read(sorted(paths), self._tree) if anywhere.matches(doc, None)]:
            return docs
        if workspace.policy.environments and not selector.file and any(workspace.inventory.select(selector)):
            cure = "edit its source: select that by its name as written, or with `file`"
            raise edit.at.error(f"{selector} is only rendered, and no file holds it", cure)
        close = guess_selector(selector, workspace.inventory)
        raise edit.at.error(f"nothing matches {selector}", str(close or "fix the selector"))

    def _environments_of(self, path: str) -> list[str]:
        role = self._workspace.role_of(path)
        return [*role.holders, *role.readers]

    def _unambiguous(self, edit: Edit, docs: list[Doc]) -> list[Doc]:
        """Returns the documents to edit, or raises PolicyError if one resource is written in several places.

        If the edit names an environment, the file that the fewest environments share wins, such as a patch over its
        base.
        """
        if edit.selector.file:
            return docs
        if edit.selector.environment:
            sharing = {doc: len(self._environments_of(doc.file or "")) for doc in docs}
            docs = [doc for doc in docs if sharing[doc] == min(sharing[one] for one in docs if one.label == doc.label)]
        label, times = Counter(doc.label for doc in docs).most_common(1)[0]
        if times > 1:
            files = ", ".join(dict.fromkeys(doc.file or "" for doc in docs if doc.label == label))
            raise edit.at.error(f"{label} is written {times} times ({files})", "choose one with `file` or `namespace`")
        return docs

    def _set(self, edit: Edit, docs: list[Doc]) -> None:
        for assignments_in in (existing_assignments, new_assignments):
            if having := [doc for doc in docs if doc.syntax != PLAIN and assignments_in(edit, doc)]:
                for doc in self._unambiguous(edit, having):
                    for path, value in reversed(assignments_in(edit, doc)):
                        self._write(doc.file or "", with_value(self._reread(doc), path, value))
                return
        close = guess_field(edit.field, docs) if edit.field else guess_variable(str(edit.variable), docs)
        cure = str(close or "fix it; a plain file is edited with `replace` and `to`")
        raise edit.at.error(f"{edit.selector} has no {edit.field or edit.variable}", cure)

    def _replace(self, edit: Edit, files: list[str]) -> None:
        old = edit.at["replace"].value
        for file in files:
            exact = ExactText.of(self._tree.read(file))
            text = exact.text
            if text.count(old) != 1:
                problem = f"{file} holds that text {text.count(old)} times"
                raise edit.at["replace"].error(problem, "give text that it holds exactly once")
            self._write(file, exact.encoded(text.replace(old, edit.value)))

    def _create(self, file: str, body: object) -> None:
        if isinstance(body, str):
            self._write(file, body.encode())
            return
        content = self._tree.read(file) if self._tree.entry(file) else b""
        addition = FieldEdit(FieldAction.ADD, (len(documents_in(MANIFEST, content)),), body)
        self._write(file, edited_as_by_hand(MANIFEST, content, [addition]))

    def _delete(self, doc: Doc) -> None:
        """Deletes the document, and also its file if it was the only document there."""
        file = doc.file or ""
        if len(list(self._workspace.read([file], self._tree))) < 2:
            self._write(file, None)
            return
        self._write(
            file, edited_as_by_hand(doc.syntax, doc.content, [FieldEdit(FieldAction.REMOVE, keys_of(doc.address))])
        )

    def _reread(self, doc: Doc) -> Doc:
        return next(
            reread for reread in self._workspace.read([doc.file or ""], self._tree) if reread.address == doc.address
        )

    def _write(self, file: str, content: bytes | None) -> None:
        old = self._tree.entry(file)
        mode = old.mode if old and old.is_file else FILE
        self._put({file: None if content is None else self._tree.blobs.add(content, mode)})

    def _put(self, edits: Edits) -> None:
        self._edits |= edits
        self._tree = EditedTree(self._base, self._edits)
