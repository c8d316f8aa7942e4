"""Edits a folder's kustomization file, to write a controller's options into it."""

import posixpath
from typing import Any

from ..read.faults import ReadError
from ..read.files import read_manifests
from ..read.kustomization import NAMES, as_list, folded, has_keys_differing_in_case
from .inputs import InputFinder, Layout
from .plans import Plan
from .processes import Failed, cannot_read
from .specs import as_json


def kustomization_in(layout: Layout, folder: str) -> str | None:
    return next((path for name in NAMES if layout.tree.entry(path := posixpath.join(folder, name))), None)


class KustomizationFile:
    """A kustomization file that is open for editing. Raises Failed.

    The keys of `body` are in lower case, which kustomize accepts.
    """

    def __init__(self, plan: Plan, path: str, body: dict[str, Any] | None = None) -> None:
        self._plan, self._path = plan, path
        self.body = folded(self._read() if body is None else body)

    def _read(self) -> Any:
        layout, plan = self._plan.layout, self._plan
        finder = InputFinder(layout)
        target = finder.file("", self._path, self._path)
        plan.paths.update(finder.inputs.mapped(plan.in_repository, set()).paths)
        entry = layout.tree.entry(target) if target else None
        if not entry or not entry.is_file:
            raise Failed(f"{self._path} leads to no file in the repository", "keep what a build reads inside it")
        try:
            reading = layout.of_content(read_manifests, layout.tree.blobs.get(entry))
        except ReadError as error:
            raise cannot_read(self._path, error) from None
        body = reading.docs[0].body if reading.docs else {}
        for ambiguity in reading.ambiguities:
            if not ambiguity.is_repeated_key:
                raise Failed(f"in {self._path}, {ambiguity.problem}", ambiguity.cure)
        if type(body) is not dict:
            raise Failed(f"{self._path} is not a map", "write the kustomization as key: value")
        if has_keys_differing_in_case(body):
            problem = f"{self._path} has two keys that differ only in letter case, and kustomize reads them as one"
            raise Failed(problem, "keep one")
        return body

    def items(self, key: str) -> list[Any]:
        return list(as_list(self.body.get(key)))

    def append(self, key: str, items: list[Any]) -> None:
        if items:
            self.body[key] = self.items(key) + items

    def add_components(self, components: list[str], skips_missing: bool) -> None:
        layout, folder = self._plan.layout, posixpath.dirname(self._path)
        present = (path for path in components if layout.is_folder(posixpath.normpath(posixpath.join(folder, path))))
        self.append("components", list(present) if skips_missing else components)

    def save(self) -> None:
        self._plan.layout = self._plan.layout.with_files({self._path: as_json({"resources": []} | self.body)})
