"""Drafts `ignore`: the files that nothing deploys, such as documentation."""

import posixpath
from collections.abc import Sequence

from ..model.states import State
from ..values.data import leaves
from ..values.globs import path_globs
from .environments import kustomizations
from .wide_globs import covering

_PROSE = ("**/*.md", "**/*.rst", "**/*.adoc", "LICENSE", "LICENCE")
# These files are not ignored, so that an agent cannot edit or add its own instructions unnoticed.
_INSTRUCTIONS = ("**/AGENTS.md", "**/CLAUDE.md", "**/GEMINI.md", ".*/**")


def ignore_globs(paths: Sequence[str], written: State) -> list[str]:
    globs = [glob for glob in _PROSE if any(map(path_globs([glob]).matches, paths))]
    prose = list(filter(path_globs(globs).matches, paths))
    if not prose:
        return []
    kept = list(_INSTRUCTIONS)
    # Helm renders every file in templates/, and a generator may put a Markdown file into a ConfigMap.
    if any(posixpath.basename(path) == "Chart.yaml" for path in paths):
        kept.append("**/templates/**")
    generated = {
        posixpath.normpath(posixpath.join(folder, value.rpartition("=")[2]))
        for folder, doc in kustomizations(written).items()
        for _, value in leaves(doc.body)
        if isinstance(value, str)
    }
    deployed = generated.intersection(prose)
    kept += covering(deployed, set(prose) - deployed, lines=2)
    return globs + [f"!{glob}" for glob in kept]
