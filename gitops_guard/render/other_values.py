"""The values files of other builds, where they lie in a chart's own folder.

Helm packs every file of that folder, but a template sees one only through `.Files`. So an edit to `values-dev.yaml`
neither renders production again, nor counts as a change to it.
"""

import posixpath
import re
from collections.abc import Iterable

from ..repo.trees import Entry
from .archives import texts_in
from .inputs import Layout

_READ_BY_HELM = re.compile(r"(Chart|values|requirements)\.yaml|(templates|charts|crds)/.*", re.DOTALL)
# The group is the fixed start of the path or the glob. Where the path is worked out, it could be any.
_USE_OF_FILES = re.compile(r"""[."`]Files\b(?:\.(?:Get|GetBytes|Glob|Lines)\s+["`]([\w./-]*))?""")


def values_of_other_builds(layout: Layout, chart: str, named: Iterable[str]) -> set[str]:
    """A YAML file counts as one if its path has the word `values`, or if it lies beside one that this build names."""
    prefix, named = chart and chart + "/", set(named)
    folders = set(map(posixpath.dirname, named))
    found = {
        path
        for path in layout.below(chart)
        if path.endswith((".yaml", ".yml"))
        and not _READ_BY_HELM.fullmatch(inner := path.removeprefix(prefix))
        and ("values" in inner.lower() or posixpath.dirname(path) in folders)
    } - named
    if not found:
        return found
    # A chart may run its values as templates, so those are searched too.
    readable = _paths_read_by(layout, [*(path for path in layout.below(chart) if path not in found), *named])
    return {path for path in found if not path.removeprefix(prefix).startswith(readable)}


def _paths_read_by(layout: Layout, paths: list[str]) -> tuple[str, ...]:
    """The starts of the paths that these files may read. A link could lead to a template that reads any."""
    layout.tree.load(paths)
    entries = {path: entry for path in paths if (entry := layout.tree.entry(path))}
    if not all(entry.is_file for entry in entries.values()):
        return ("",)
    return tuple({start for path, entry in entries.items() for start in _starts_in(layout, path, entry)})


def _starts_in(layout: Layout, path: str, entry: Entry) -> list[str]:
    # Many builds may share one chart.
    if (key := ("reads files", entry)) not in layout.cache:
        texts = texts_in(path, layout.tree.read(path))
        layout.cache[key] = [start for text in texts for start in _USE_OF_FILES.findall(text)]
    starts: list[str] = layout.cache[key]
    return starts
