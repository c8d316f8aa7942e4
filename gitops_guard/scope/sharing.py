"""Finds who else reads the line that sets a value, and where to set the value for one workload alone.

Both answers come from rendering. A mark (see `probes.py`) in the line shows which resources the line reaches. A place
for an override is suggested only if a mark there reaches the value, and no other workload or environment.
"""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Generic, NamedTuple, TypeVar

from ..kube.authority import is_parent
from ..kube.workloads import REPLICA_KEYS, REPLICAS
from ..model.documents import Doc, Source, is_related
from ..model.judgements import TextEdit
from ..read.spans import locate
from ..read.text_edits import with_edits
from ..values.data import ABSENT, Path, value_at
from ..workspace.inventory import Match
from .builds import Builds
from .effects import Effect, is_followed
from .governors import PageDocument, Tie, deciding_autoscalers
from .overrides import Override, OverrideProbe, Overrides, Setting
from .probes import FIRST_MARK, Prober, effects_as_written, marked
from .readers import Readers, runs_pods
from .written_values import WrittenAt

_Key = TypeVar("_Key", bound=Hashable)
_OPPOSITE = {"true": "false", "false": "true"}
_MOST_PLACES_TRIED = 4


class PageValue(NamedTuple):
    subject: PageDocument
    path: Path
    written: WrittenAt


@dataclass(slots=True)
class Sharing:
    others: list[Match]
    is_only_for_others: bool = False  # True if the named resource does not read the value
    autoscaler: Doc | None = None  # set if the value only sets a replica count that this autoscaler overrides
    override: Override | None = None


class _LineProbe(NamedTuple):
    word: TextEdit
    mark: int

    @property
    def file(self) -> str:
        return self.word.file

    def applied_to(self, content: bytes) -> bytes:
        new = _OPPOSITE.get(self.word.old) or marked(self.word.old, self.mark)
        return with_edits(content, [self.word._replace(new=new)])


class SharingSearch(Generic[_Key]):
    def __init__(self, builds: Builds, subjects: list[PageDocument], values: Mapping[_Key, PageValue]) -> None:
        self._builds, self._workspace = builds, builds.workspace
        self._readers, self._overrides = Readers(builds, subjects), Overrides(builds)
        self._values = {key: value for key, value in values.items() if runs_pods(value.subject.named.doc)}
        self._named = list(dict.fromkeys(value.subject.named for value in self._values.values()))
        # For each manifest, the environments and keys of its rendered resources that the page shows.
        self._on_the_page: dict[Doc, set[tuple[str | None, Hashable]]] = defaultdict(set)
        for subject in subjects:
            if rendered := subject.rendered:
                self._on_the_page[subject.match.doc].add((rendered.diff.environment, rendered.doc.key))
        self._marks = count(FIRST_MARK)

    def results(self) -> dict[_Key, Sharing]:
        """Returns who shares each value. A value is left out if its readers could not be determined."""
        probed = self._probed_lines()
        found = self._seen_on_the_page()
        candidates = {}
        for key, (probe, effects) in probed.items():
            value = self._values[key]
            sharing = found[key] = self._sharing(value, effects)
            if sharing.others and not sharing.is_only_for_others:
                candidates[key] = self._candidates(value, probe, effects)
        for key, override in self._first_that_work(candidates).items():
            found[key].override = override
        return found

    def _probed_lines(self) -> dict[_Key, tuple[_LineProbe, list[Effect]]]:
        in_doubt = {key: value for key, value in self._values.items() if self._needs_a_render(value)}
        words = {key: word for key, value in in_doubt.items() if (word := _word_to_probe(value))}
        # Mark from right to left, because a mark shifts the words after it on its line.
        in_order = sorted(set(words.values()), reverse=True)
        probes = {word: _LineProbe(word, next(self._marks)) for word in in_order}
        effects = Prober(self._builds).effects_of(list(probes.values()), self._may_be_shared)
        return {key: (probes[word], effects[probes[word]]) for key, word in words.items() if probes[word] in effects}

    def _needs_a_render(self, value: PageValue) -> bool:
        """Tells whether only a render can show who reads the value.

        No render is needed for a line of a manifest, if the page shows every resource that the manifest renders to and
        no build reads the value.
        """
        manifest, rendered = value.subject.match.doc, value.subject.rendered
        if not rendered:
            return True
        if any(is_followed(_as_effect(value), node) for node in self._builds.reading(rendered)):
            return True
        for environment, node in self._builds.reading_file(manifest.file or ""):
            outputs = {(environment, doc.key) for doc in node.docs if is_related(manifest, doc)}
            may_be_renamed = not outputs and any(doc.kind == manifest.kind for doc in node.docs)
            if may_be_renamed or not outputs <= self._on_the_page[manifest]:
                return True
        return False

    def _may_be_shared(self, effect: Effect) -> bool:
        return any(self._readers.others([effect], named) for named in self._named)

    def _seen_on_the_page(self) -> dict[_Key, Sharing]:
        """Returns what is known without a render: who reads the document, and which values of the page share a line."""
        at_line: dict[Source, list[Effect]] = defaultdict(list)
        for value in self._values.values():
            at_line[value.written.source].append(_as_effect(value))
        found = {}
        for key, (subject, _, written) in self._values.items():
            if others := self._readers.others(at_line[written.source], subject.named):
                found[key] = Sharing(others)
        return found

    def _sharing(self, value: PageValue, effects: list[Effect]) -> Sharing:
        named = value.subject.named
        sharing = Sharing(self._readers.others(effects, named))
        if value.subject.tie in (Tie.NAMED, Tie.BESIDE):
            return sharing
        own = [effect for effect in effects if self._readers.of([effect]) != self._readers.others([effect], named)]
        sharing.is_only_for_others = bool(sharing.others) and not own
        # Most charts omit `spec.replicas` under an autoscaler. The chart's replica count then has no effect at all.
        is_for_pods = all(effect.path == REPLICAS for effect in own) if own else _names_replicas(value.path)
        sharing.autoscaler = next(iter(deciding_autoscalers(named)), None) if is_for_pods else None
        return sharing

    def _candidates(self, value: PageValue, probe: _LineProbe, effects: list[Effect]) -> Iterator[tuple[Setting, int]]:
        """Yields the overrides to try, each with the mark that its value holds."""
        match, named = value.subject.match, value.subject.named
        if value.subject.tie is Tie.INPUT:
            return  # its permit names this file, and would not cover an override in another file
        trail = [*effects_as_written(self._workspace, probe), *effects]
        for setting in self._overrides.of(match, value.path, named, trail):
            role = self._workspace.role_of(setting.override.doc.file or "")
            is_in_other_environments = bool({*role.readers, *role.holders} - {match.diff.environment})
            if not is_in_other_environments and source_of(setting.override) != value.written.source:
                yield setting, probe.mark

    def _first_that_work(self, candidates: dict[_Key, Iterator[tuple[Setting, int]]]) -> dict[_Key, Override]:
        """Returns the first working override of each value.

        Each round tries the next candidate of the remaining values.
        """
        found, prober = {}, Prober(self._builds)
        for _ in range(_MOST_PLACES_TRIED):
            probes: dict[Override, OverrideProbe] = {}
            tried = {}
            for key, places in candidates.items():
                if key not in found and (candidate := next(places, None)):
                    tried[key] = probes.setdefault(candidate[0].override, self._with_new_mark(*candidate))
            effects = prober.effects_of(list(probes.values()), lambda effect: bool(self._readers.of([effect])))
            for key, probe in tried.items():
                if self._reaches_only(self._values[key], effects.get(probe, [])):
                    found[key] = probe.override
        return found

    def _with_new_mark(self, setting: Setting, old_mark: int) -> OverrideProbe:
        """Gives the override its own mark, because two environments may override the same line."""
        mark = next(self._marks)
        return OverrideProbe(setting.override, json.dumps(setting.value).replace(str(old_mark), str(mark)), mark)

    def _reaches_only(self, value: PageValue, effects: list[Effect]) -> bool:
        match, named = value.subject.match, value.subject.named
        altered = {(effect.doc.key, effect.path) for effect in effects}
        # A ConfigMap's key may also be overridden in the workload's own `env`.
        is_in_env = match.doc.kind == "ConfigMap" and any(key == named.doc.key for key, _ in altered)
        arrives = is_in_env or (match.doc.key, value.path) in altered
        return arrives and not self._readers.others(effects, named)


def source_of(override: Override) -> Source:
    """Returns the override's file, with a line only if the file already has the key."""
    doc, path = override.doc, override.path
    span = locate(doc, path) if value_at(doc.body, path) is not ABSENT and not override.patch else None
    return Source(doc.file or "", span.line if span else None)


def _as_effect(value: PageValue) -> Effect:
    diff, doc = value.subject.rendered or value.subject.match
    return Effect(diff.environment, doc, value.path, ABSENT, ABSENT)


def _word_to_probe(value: PageValue) -> TextEdit | None:
    """Returns the word to mark, if any.

    In the input of a build, only words with a digit are marked, because a mark in another word could break the chart.
    """
    word, subject = value.written.word, value.subject
    feeds_a_build = subject.tie in (Tie.ABOVE, Tie.INPUT) or is_parent(subject.match.doc)
    return None if word and feeds_a_build and not re.search("[0-9]", word.old) else word


def _names_replicas(path: Path) -> bool:
    return bool(path) and str(path[-1]).lower() in REPLICA_KEYS
