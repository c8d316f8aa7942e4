"""Classifies the edits that alter no output, for sources that are judged only by their effects."""

from ..model.changes import Edit
from ..repo.trees import Tree
from .build_diff import BuildDiff, Status
from .edits import files_of
from .render_diff import RenderDiff


def sort_idle_edits(render: RenderDiff, tree: Tree) -> None:
    """Adds each such edit either to `render.idle` or to `render.effective`.

    An idle edit is reported. An edit in `effective` is judged by its effects, and it has none.
    """
    builds = [build for build in render.builds.values() if build.node.controller.judges_only_effects]
    evaluated = [(build, _evaluated_files(build)) for build in builds]
    for edit in [edit for edit in render.edits if edit not in render.effective] if builds else ():
        readers = [build for build, files in evaluated if files_of(edit) & files]
        if not _is_evaluated_whole(edit, readers, tree):
            continue
        idle = [build.node.controller.idle_edits(edit, build.old, build.new) for build in readers]
        if all(idle):
            render.idle += idle[0]
        else:
            render.effective.add(edit)


def _evaluated_files(build: BuildDiff) -> set[str]:
    return {path for inputs in build.inputs for path in inputs.syntaxes}


def _is_evaluated_whole(edit: Edit, readers: list[BuildDiff], tree: Tree) -> bool:
    """Returns whether the builds really evaluated the edit.

    An edit also shows no effect if its build fails, or if the build no longer reads the file.
    """
    if not readers or any(build.status is not Status.COMPARED for build in readers):
        return False
    read_now = {path for build in readers if build.new for path in build.new.files.syntaxes}
    read_on_a_side = set[str]().union(*map(_evaluated_files, readers))
    return all(path in (read_now if tree.entry(path) else read_on_a_side) for path in files_of(edit))
