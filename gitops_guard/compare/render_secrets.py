"""Finds an environment's secrets. A renderer's message, a quoted line or another resource could reveal them."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set

from ..kube.secrets import in_secret, is_secret, secret_texts
from ..model.changes import Change
from ..model.documents import Doc
from ..model.secrets import Secrets, all_secrets, names_of
from ..render.inputs import RenderFault
from ..render.nodes import Node
from ..render.output import Output
from ..repo.trees import EditedTree, Tree
from ..values.data import ABSENT, leaves
from .build_diff import BuildDiff, Status
from .file_state import ParseCache
from .render_diff import RenderDiff

_SHORTEST_PART = 8
_ORDINARY = ("enabled", "name", "namespace", "create", "type")
_MAKES_SECRET = re.compile(r"""kind["']?\s*:\s*["']?Secret\b|\b(?:htpasswd|bcrypt|encryptAES)\b""")


def secrets_of(render: RenderDiff, tree: EditedTree, parse_cache: ParseCache, secret_files: Set[str]) -> Secrets:
    """Returns the secrets. Also marks the values in changed documents that go into a Secret or come from one."""
    builds = list(render.builds.values())
    rendered = rendered_secrets(builds)
    written = render.written_changes
    new_values = [
        Change("change", None, change.doc, path, ABSENT, value)
        for change in written
        if change.operation == "create" and not change.doc.identity
        for path, value in leaves(change.doc.body)
    ]
    _mark_causes_and_effects(render)
    unevaluated = _unevaluated_variable_files(render)
    _mark(change for change in (*written, *new_values) if change.doc.file in unevaluated)
    # The new value of a secret is also secret, even if no build reads it now.
    evaluated = (change for change in written if change.doc.file in rendered.syntaxes)
    _mark(change for change in evaluated if isinstance(change.old, str) and change.old in rendered.carried)
    _mark(_meant_for_secrets([*_without_known_effect(render, written), *new_values], rendered.holders, render))
    changes = (*written, *render.changes, *new_values)
    marked = (change for change in changes if any(change.path in doc.secret_paths for doc in change.docs))
    texts = [text.encode(errors="replace") for change in marked for text in _texts(change)]
    failed = (node for build in builds if build.status is not Status.COMPARED for node in build.nodes)
    quotable = [
        secrets_in_inputs(node, tree if node in render.graphs.new.nodes else tree.base, parse_cache, secret_files)
        for node in failed
    ]
    return all_secrets([rendered, Secrets(contents=texts), *quotable])


def _unevaluated_variable_files(render: RenderDiff) -> set[str]:
    """Returns the variable files of failed evaluations. Only a successful one shows which variables are sensitive."""
    nodes = (node for node in render.graphs.nodes if node.inputs.syntaxes and not isinstance(node.result, Output))
    return {path for node in nodes for path in node.files.values}


def secrets_in_inputs(node: Node, tree: Tree, parse_cache: ParseCache, secret_files: Set[str]) -> Secrets:
    """Returns the secrets in the inputs of a failed build. The renderer's message may quote any of them."""
    paths = sorted(path for path in node.files.paths if (entry := tree.entry(path)) and entry.is_file)
    tree.load(paths)
    return Secrets(
        contents=[tree.read(path) for path in paths if path in secret_files],
        holders=[*node.reads, *(doc for path in paths for doc in parse_cache.docs(tree, path))],
    )


def rendered_secrets(builds: Iterable[BuildDiff]) -> Secrets:
    return secrets_of_builds([node for build in builds for node in build.nodes])


def secrets_of_builds(nodes: Sequence[Node]) -> Secrets:
    return Secrets(
        carried={text for node in nodes for text in node.secrets},
        holders=list(dict.fromkeys(doc for node in nodes for doc in node.docs if doc.kind == "Secret")),
        names=names_of(doc for node in nodes for doc in node.docs),
        build_faults={node.result.problem for node in nodes if isinstance(node.result, RenderFault)},
        syntaxes={file: syntax for node in nodes if node.docs for file, syntax in node.files.syntaxes.items()},
    )


def _without_known_effect(render: RenderDiff, written: list[Change]) -> list[Change]:
    explained = {change for cause in render.causes if cause.effects for change in cause.changes}
    releases = [change for change in render.changes if change.doc.kind == "HelmRelease"]
    idle = [change for cause in render.causes if not cause.effects for change in cause.changes]
    return [*(change for change in (*written, *releases) if change not in explained), *idle]


def _mark_causes_and_effects(render: RenderDiff) -> None:
    """Marks as secret each value that comes from a Secret, and each value that goes only into Secrets."""
    causes = [cause for cause in render.causes if cause.effects]
    for cause in causes:
        if not cause.is_written and any(in_secret(change.doc, change.path) for change in cause.changes):
            _mark(cause.effects)
    marked = True
    while marked:
        open_causes = (cause for cause in causes if not all(map(_is_hidden, cause.changes)))
        marked = _mark(
            [change for cause in open_causes if all(map(_is_hidden, cause.effects)) for change in cause.changes]
        )


def _is_hidden(change: Change) -> bool:
    return any(is_secret(doc, change.path, None) for doc in change.docs)


def _mark(changes: Iterable[Change]) -> bool:
    """Marks the changed values as secret, and returns whether any of them was not marked yet."""
    fresh = [change for change in changes if change.path and not _is_hidden(change)]
    for change in fresh:
        for doc in change.docs:
            doc.mark_secret(change.path)
    return bool(fresh)


def _texts(edit: Change) -> list[str]:
    return [value for value in (edit.old, edit.new) if isinstance(value, str) and value]


def _meant_for_secrets(edits: list[Change], secrets: Sequence[Doc], render: RenderDiff) -> Iterator[Change]:
    """Yields the edits whose value is in a Secret, or whose key is in a Secret's template.

    The caller passes the edits that have no known effect.
    """
    if not edits:
        return
    known = {text for doc in secrets for text in secret_texts(doc)}
    joined = "\0".join(known)
    charts = {
        node for build in render.builds.values() if build.differs for node in build.nodes if node.inputs.needs_helm
    }
    templates = "\n".join(text for node in charts for text in node.texts if "{{" in text and _MAKES_SECRET.search(text))
    for edit in edits:
        key = next((step for step in reversed(edit.path) if isinstance(step, str)), None)
        is_named = key and key not in _ORDINARY and re.search(rf"[.\"]{re.escape(key)}\b", templates)
        if is_named or any(text in known or (len(text) >= _SHORTEST_PART and text in joined) for text in _texts(edit)):
            yield edit
