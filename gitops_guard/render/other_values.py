"""Finds the values files in a chart's own folder that belong to other builds.

Helm packs every file of that folder, but a template sees a file only through `.Files`. So an edit to `values-dev.yaml`
neither renders production again, nor counts as a change to production.
"""

import posixpath
import re
from collections.abc import Iterable

from .archives import texts_in
from .inputs import Layout

_READ_BY_HELM = re.compile(r"(Chart|values|requirements)\.yaml|(templates|charts|crds)/.*", re.DOTALL)
# The group captures the fixed start of the path or glob. For a computed path it is empty, which matches every file.
_USE_OF_FILES = re.compile(r"""[."`]Files\b(?:\.(?:Get|GetBytes|Glob|Lines)\s+["`]([\w./-]*))?""")


def values_of_other_builds(layout: Layout, chart: str, named: Iterable[str]) -> set[str]:
    """Returns the values files in a chart's folder that this build neither names nor reads.

    A YAML file counts as a values file if its path has the word `values`, or if it is beside one that this build names.
    """
    named = frozenset(named)
    # The result is cached, because a release asks for it three times while it is planned.
    key = ("values of other builds", chart, named)
    return set(layout.once_per_tree(key, lambda: _values_of_other_builds(layout, chart, named)))


def _values_of_other_builds(layout: Layout, chart: str, named: frozenset[str]) -> set[str]:
    prefix = chart and chart + "/"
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
    """Returns the prefixes of the paths that these files may read.

    A symlink could lead to a template that reads any file, so it gives the empty prefix.
    """
    layout.tree.load(paths)
    entries = [entry for path in paths if (entry := layout.tree.entry(path))]
    if not all(entry.is_file for entry in entries):
        return ("",)
    contents = map(layout.tree.blobs.get, entries)
    return tuple({start for content in contents for start in layout.of_content(_starts_in, content)})


def _starts_in(content: bytes) -> list[str]:
    return [start for text in texts_in(content) for start in _USE_OF_FILES.findall(text)]
