"""Finds the resources that read an edited value, and tells the one that `scope` was asked about from the others."""

from collections.abc import Iterable, Iterator
from functools import cache

from ..kube.authority import is_parent
from ..kube.configmaps import uses_of
from ..kube.workloads import AUTOSCALERS, is_workload
from ..model.documents import Doc
from ..values.data import Path
from ..workspace.inventory import Match
from .builds import Builds, in_state
from .effects import Effect, is_followed
from .governors import PageDocument, Tie, config_keys


def runs_pods(doc: Doc) -> bool:
    """Tells whether the document is a workload, or a parent or an autoscaler, which act on workloads."""
    return is_workload(doc) or is_parent(doc) or doc.kind in AUTOSCALERS


class Readers:
    def __init__(self, builds: Builds, subjects: list[PageDocument]) -> None:
        self._builds = builds
        self._diffs = {diff.environment: diff for diff in builds.workspace.inventory.diffs}
        self._beside = {(subject.named, subject.match) for subject in subjects if subject.tie is Tie.BESIDE}
        self._of_key = cache(self._workloads_that_read)

    def of(self, effects: Iterable[Effect]) -> list[Match]:
        """Returns the resources in which the effects end. An object that only passes a value on is not included."""
        return list(dict.fromkeys(reader for effect in effects for reader in self._of(effect)))

    def others(self, effects: Iterable[Effect], named: Match) -> list[Match]:
        return [reader for reader in self.of(effects) if not self.is_own(reader, named)]

    def is_own(self, reader: Match, named: Match) -> bool:
        if reader.diff is not named.diff:
            return False
        if reader == named or (named, reader) in self._beside or self._builds.is_below(reader, named.doc):
            return True
        # A Service or a route that comes from the same build belongs to the workload. Another workload does not.
        return not runs_pods(reader.doc) and self._builds.yielding(reader) is self._builds.yielding(named)

    def _of(self, effect: Effect) -> Iterator[Match]:
        # Secrets are skipped, because a chart may fill one with new random values on each render.
        if not effect.doc.identity or effect.doc.kind == "Secret" or effect.environment not in self._diffs:
            return
        created = Match(self._diffs[effect.environment], effect.doc)
        match = in_state(created, effect.doc) or created
        fed = self._builds.reading(match)
        # A build that is rendered again has its own effects. For any other build, count its parent as the reader.
        unseen = [node.named_by for node in fed if node.named_by and not is_followed(effect, node)]
        yield from filter(None, (in_state(match, parent) for parent in unseen))
        workloads = self._of_key(match, effect.path[:2]) if match.doc.kind == "ConfigMap" else []
        yield from workloads or ([] if fed else [match])

    def _workloads_that_read(self, config: Match, key: Path) -> list[Match]:
        users = dict.fromkeys(Match(config.diff, use.workload) for use in uses_of(config.diff.after, config.doc))
        return [user for user in users if key in config_keys(user).get(config.doc, ())]
