"""Files that nothing deploys, for `ignore`."""

import posixpath
from collections.abc import Sequence

from ..model.states import State
from ..values.data import leaves
from ..values.globs import path_globs
from .environments import kustomizations
from .wide_globs import covering

_PROSE = ("**/*.md", "**/*.rst", "**/*.adoc", "LICENSE", "LICENCE")
# An agent must not rewrite its own instructions unseen, nor write itself new ones.
_INSTRUCTIONS = ("**/AGENTS.md", "**/CLAUDE.md", "**/GEMINI.md", ".*/**")


def ignore_globs(paths: Sequence[str], written: State) -> list[str]:
    globs = [glob for glob in _PROSE if any(map(path_globs([glob]).matches, paths))]
    prose = list(filter(path_globs(globs).matches, paths))
    if not prose:
        return []
    kept = list(_INSTRUCTIONS)
    # Helm renders whatever lies in templates/, and a generator may put prose into a ConfigMap.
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
