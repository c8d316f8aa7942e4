"""Reports each failed build as a fault of the file that most likely breaks it."""

import re
from collections.abc import Iterator

from ..errors import GuardError
from ..model.changes import Change
from ..model.unreadable import Unreadable
from ..read.spans import locate
from ..render.inputs import RenderFault
from ..repo.trees import EditedTree
from .build_diff import BuildDiff, Status
from .render_diff import RenderDiff

# A shorter value may appear in a message by chance.
_SHORTEST_QUOTE = 4
_FileAndLine = tuple[str | None, int | None]


def render_faults(
    render: RenderDiff, tree: EditedTree, is_redefined: bool, warns_of_fetch: bool
) -> Iterator[Unreadable]:
    if render.fault:
        refuse_failed_fetch(render.name, render.fault, warns_of_fetch)
        if render.fault.problem:
            yield _unrendered(render, None, render.fault, tree)
        return
    for build in render.with_status(Status.BROKEN):
        if isinstance(build.fault, RenderFault):
            refuse_failed_fetch(render.name, build.fault, warns_of_fetch)
            yield _unrendered(render, build, build.fault, tree)
    if render.edited and not is_redefined:
        for build in _repairs_to_report(render):
            if isinstance(build.fault, RenderFault):
                yield _unrendered(render, build, build.fault, tree)


def _repairs_to_report(render: RenderDiff) -> list[BuildDiff]:
    """Returns the builds that fail only on the base. Of the builds that fail as a whole, only the first is listed."""
    repaired = [build for build in render.with_status(Status.REPAIRED) if build.fault]
    together = [build for build in repaired if build.node.controller.fails_as_a_whole]
    return [build for build in repaired if build not in together[1:]]


def refuse_failed_fetch(environment: str, fault: RenderFault, warns_of_fetch: bool) -> None:
    """Raises GuardError for a failed fetch. Only the hook and --warn-only continue without the fetched files."""
    if fault.is_fetch and not warns_of_fetch:
        cure = f"{fault.cure}; if it has a mirror, check that too" if fault.is_missing_version else fault.cure
        raise GuardError(f"{environment} cannot be rendered: {fault.problem}", cure)


def _unrendered(render: RenderDiff, build: BuildDiff | None, fault: RenderFault, tree: EditedTree) -> Unreadable:
    """Describes a fault and finds its file. If `build` is None, the fault belongs to the whole environment."""
    name = render.name
    file, line = _place_of_fault(render, build, fault)
    entry = tree.entry(file) if file else None
    # Only a successful evaluation shows which lines of such a file are sensitive, so no line is quoted.
    is_evaluated = bool(build and any(file in inputs.syntaxes for inputs in build.inputs))
    content = tree.blobs.get(entry) if entry and entry.is_file and not is_evaluated else b""
    chain = " → ".join(build.node.chain) if build else ""
    subject = f"{chain} in {name}" if chain else name
    problem = f"{subject} cannot be rendered: {fault.problem}"
    if build and build.status is Status.REPAIRED:
        cure = "no action is needed: the edits to this build's inputs are judged as they are written"
        return Unreadable(file, None, f"on the base, {problem}", cure, name, content, fault.needs_ci, in_base=True)
    if fault.word:
        line_of_word = _line_with(fault.word, content, line) or _line_with(fault.word, content)
        line = line_of_word or line
        problem += "" if line_of_word or not build else _place_in_inputs(fault.word, build, tree)
    unreadable = Unreadable(file, line, problem, fault.cure, name, content, fault.needs_ci)
    return unreadable._replace(render_problem=chain + fault.problem, is_fetch=fault.is_fetch)


def _line_with(word: str, content: bytes, first: int | None = None) -> int | None:
    """Returns the first line from `first` on that has the word. `$${NAME}` is an escape, and does not count."""
    pattern = re.compile(rb"(?<!\$)" + re.escape(word.encode(errors="replace")))
    lines = (content.count(b"\n", 0, match.start()) + 1 for match in pattern.finditer(content))
    return next((line for line in lines if line >= (first or 1)), None)


def _place_in_inputs(word: str, build: BuildDiff, tree: EditedTree) -> str:
    """Returns " (see FILE:LINE)" for the first input that has the word, or an empty string.

    An edit may break a line in another file, for example by removing a variable that is still used there.
    """
    for path in sorted(build.node.files.paths) if build.stops else ():
        entry = tree.entry(path)
        if entry and entry.is_file and (line := _line_with(word, tree.read(path))):
            return f" (see {path}:{line})"
    return ""


def _place_of_fault(render: RenderDiff, build: BuildDiff | None, fault: RenderFault) -> _FileAndLine:
    if build is None or build.node.controller.fails_as_a_whole:
        if fault.file:
            return fault.file, None
        return _culprit(render.written_changes, render.edited, fault.problem, may_guess=False)
    if fault.file in render.edited:
        return fault.file, fault.line
    suspects = edits_that_reach(build, render) or render.written_changes
    if about_word := _edits_about(fault.word, suspects):
        return _culprit(about_word[:1], render.edited, "", may_guess=True)
    return _culprit(suspects, render.edited, fault.problem, may_guess=True)


def _edits_about(word: str, edits: list[Change]) -> list[Change]:
    """Returns the edits whose new text has the word, or else the edits to a key with the name in that word."""
    if not word:
        return []
    writing = [edit for edit in edits if edit.after and _line_with(word, edit.written_text.encode(errors="replace"))]
    return writing or [edit for edit in edits if word.strip("${}:") in edit.path]


def edits_that_reach(build: BuildDiff, render: RenderDiff) -> list[Change]:
    """Returns the edits to a build's own files, followed by the edits that alter an object which the build reads."""
    deciding = set(build.reads)
    direct = [edit for edit in render.written_changes if build.reads_file_of(edit)]
    indirect = [change.source for change in render.changes if change.source and change.doc.identity in deciding]
    return direct + indirect


def _culprit(edits: list[Change], edited: list[str], message: str, may_guess: bool) -> _FileAndLine:
    """Returns the edited file and the line that a renderer's message most likely refers to."""
    if template := _template_named_in(message, edited):
        return template
    suspect = next((edit for edit in edits if _is_quoted_in(message, edit)), None)
    if suspect is None and may_guess and edits:
        suspect = edits[0]
    named_files = [path for path in edited if path in message]
    if suspect and (not named_files or suspect.doc.file in named_files):
        span = locate(suspect.doc, suspect.place.path) if suspect.after else None
        return suspect.doc.file, span.line if span else None
    return next(iter(named_files or edited), None), None


def _template_named_in(message: str, edited: list[str]) -> _FileAndLine | None:
    for path in edited:
        # Helm starts a template's path with the chart's name, not with its folder.
        _, is_template, rest = f"/{path}".rpartition("/templates/")
        if is_template and (named := re.search(rf"/templates/{re.escape(rest)}(?::([0-9]+))?", message)):
            return path, int(named[1]) if named[1] else None
    return None


def _is_quoted_in(message: str, edit: Change) -> bool:
    return isinstance(edit.new, str) and len(edit.new) >= _SHORTEST_QUOTE and edit.new in message
