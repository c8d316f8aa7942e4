"""Assembles an artifact from the files of other artifacts, and remembers where each file came from."""

import posixpath

from ...repo.trees import Entry
from ..inputs import Layout
from ..plans import Artifact, Revision


class Copies:
    def __init__(self, like: Layout) -> None:
        self._like = like
        self.entries: dict[str, Entry] = {}
        self._origins: dict[str, str | None] = {}
        self._paths: set[str] = set()
        self._revisions: dict[str, Revision] = {}

    def add(self, source: Artifact, path: str, target: str, content: bytes | None = None) -> None:
        """Copies one file. If `content` is given, it was derived from that file and from the file that it replaces."""
        if content is not None:
            self._paths.update(filter(None, [self._origins.get(target)]))
        self.entries[target] = (
            source.layout.tree.entries[path] if content is None else self._like.tree.blobs.add(content)
        )
        self._origins[target] = source.own_path(path)
        self._paths |= source.paths
        if source.revision:
            self._revisions.setdefault(source.revision.name, source.revision)

    def add_folder(self, source: Artifact, folder: str, target: str) -> None:
        for path in source.layout.below(folder):
            self.add(source, path, posixpath.join(target, path.removeprefix(folder).lstrip("/")))

    def artifact(self) -> Artifact:
        layout, origins = self._like.with_only(self.entries), self._origins

        def in_repository(path: str) -> str | None:
            if path and not path.endswith("/"):
                return origins.get(path)
            found = ((origins[file] or "", file[len(path) :]) for file in layout.below(path.rstrip("/")))
            return next(
                (origin.removesuffix(rest) for origin, rest in found if f"/{origin}".endswith(f"/{rest}")), None
            )

        revisions = list(self._revisions.values())
        revision = revisions[-1]._replace(name=", ".join(self._revisions)) if revisions else None
        return Artifact(layout, in_repository, frozenset(self._paths), revision)
