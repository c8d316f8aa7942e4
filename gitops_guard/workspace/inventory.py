"""Lists the documents and files that a rule could select today."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ..model.comparisons import Comparison, EnvironmentDiff
from ..model.documents import Doc
from ..model.selectors import Selector
from ..values.globs import Globs

EVERYTHING = Selector()


class FileRole(NamedTuple):
    """How the environments use a file."""

    holders: list[str]  # the environments that deploy it as written
    readers: list[str]  # the environments whose builds read it
    is_chart_code: bool
    is_ignored: bool
    may_be_cause: bool = False  # True if Flux or Argo CD reads it, so that a permit may allow an edit as written


class Match(NamedTuple):
    diff: EnvironmentDiff
    doc: Doc


@dataclass(eq=False)
class Inventory:
    comparison: Comparison  # the tree compared with itself
    paths: list[str]
    role_of: Callable[[str], FileRole]
    read: Callable[[list[str]], Iterator[Doc]]  # a file with no documents gives one plain document
    is_whole: bool  # False if an environment does not render, so a rule may select more than is listed here

    @property
    def diffs(self) -> tuple[EnvironmentDiff, ...]:
        return self.comparison.diffs

    def select(self, selector: Selector) -> Iterator[Match]:
        """Yields what the list judges: rendered documents instead of their sources, but chart files as written."""
        if selector.file:
            matches = self.written(selector)
            yield from (match for match in matches if not self.is_source(match.doc))
            return
        for diff in self.diffs:
            yield from (Match(diff, doc) for doc in diff.after.select(selector))

    def written(self, selector: Selector) -> Iterator[Match]:
        """Yields the documents as they are written in files, which is how a forbid with `file` sees them."""
        anywhere = replace(selector, environment=None)
        for doc in self.read([path for path in self.files(selector.file) if not self.role_of(path).is_ignored]):
            if anywhere.matches(doc, None):
                yield from (Match(diff, doc) for diff in self._diffs_of(doc) if selector.matches(doc, diff.environment))

    def files(self, globs: Globs | None) -> list[str]:
        return [path for path in self.paths if not globs or globs.matches(path)]

    def is_source(self, doc: Doc) -> bool:
        """Tells whether an edit to the document is judged by its effects, and not as written."""
        role = self.role_of(doc.file) if doc.file else None
        return bool(role and role.readers and not role.is_chart_code and not role.may_be_cause)

    @cached_property
    def resources(self) -> list[Doc]:
        """All resources. This parses every file, so use it only to explain an error."""
        return [match.doc for match in self.select(EVERYTHING) if match.doc.identity]

    def _diffs_of(self, doc: Doc) -> list[EnvironmentDiff]:
        role = self.role_of(doc.file or "")
        diffs = [diff for diff in self.diffs if diff.environment in (*role.holders, *role.readers)]
        return diffs if role.holders and not role.readers else [self.comparison.outside, *diffs]
