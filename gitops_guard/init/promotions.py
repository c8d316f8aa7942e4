"""Where the history shows that a stage only takes what an earlier one already has."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..values.data import value_at
from ..values.globs import path_globs
from .permits import Permit
from .pins import Form, Pin
from .stages import rank_of, stage_in, stage_word, without_stage
from .survey import Survey, commits_of, recurs
from .updates import Update, updates_in
from .writing import is_nameable, one_or_list, slug

_LEAST_SHARE = 0.9
_MOST_FOLDERS = 3
Copies = dict[str, dict[int | None, str]]  # a file's copy in each stage


@dataclass(slots=True)
class Promotions:
    rows: list[Permit] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # other rules leave these out, or they would be a way around
    environments: list[str] = field(default_factory=list)

    def takes(self, pin: Pin) -> bool:
        return path_globs(self.files).matches(pin.doc.file) if pin.doc.file else pin.environment in self.environments


def promotions(survey: Survey, pins: list[Pin], updates: list[Update]) -> Promotions:
    copies: Copies = defaultdict(dict)
    for path in (each for each in survey.paths if stage_in(each) and is_nameable(each)):
        copies[without_stage(path)][rank_of(path)] = path
    by_stage = defaultdict(list)
    for update in updates_in(survey.written_edits):
        if (rank := rank_of(update.new.doc.file or "")) is not None and not update.is_breaking:
            by_stage[rank].append(update)
    found = Promotions()
    for rank, own in sorted(by_stage.items()):
        shown = {source: [each for each in own if _was_in(source, each, copies, survey)] for source in range(rank)}
        source = max(shown, key=lambda each: (len(shown[each]), each), default=None)
        edits = [each.edit for each in shown[source]] if source is not None else []
        is_rule = len(commits_of(edits)) >= _LEAST_SHARE * len(commits_of(each.edit for each in own))
        if source is not None and recurs(edits) and is_rule:
            _Stage(survey, copies, source, rank, shown[source]).add_rows(found, pins, updates)
    return found


def _was_in(source: int, update: Update, copies: Copies, survey: Survey) -> bool:
    change = update.edit.change
    file = copies.get(without_stage(change.doc.file or ""), {}).get(source)
    docs = survey.read_before(update.edit.commit, file) if file else []
    return any(value_at(doc.body, change.path) == change.new for doc in docs)


@dataclass(slots=True)
class _Stage:
    survey: Survey
    copies: Copies
    source: int
    rank: int
    shown: list[Update]

    def add_rows(self, found: Promotions, pins: list[Pin], updates: list[Update]) -> None:
        pins = [pin for pin in pins if pin.form in (Form.IMAGE, Form.CHART, Form.MARKED)]
        written = [pin for pin in pins if self._source_of(pin)]
        folders = dict(self._folders(written))
        sources, targets = (
            [name for name in self.survey.environments if rank_of(name) == each] for each in self._ranks
        )
        if len(sources) == 1 and targets and len(folders) != 1:
            rendered = [pin for pin in pins if pin.environment in targets]
            # A kustomization's `images`, or a values file, shows in the containers.
            fields = [pin.field if pin.doc.identity else "**.image" for pin in rendered or written]
            commits = {each.edit.commit.id for each in self.shown}
            shown = [each for each in updates if each.edit.commit.id in commits and each.new.environment in targets]
            if fields:
                selector = {"environment": one_or_list(targets)}
                found.rows.append(self._row(selector, fields, {"environment": sources[0]}, shown or self.shown))
                found.environments += targets
                found.files += sorted({_stage_glob(pin.doc.file or "") for pin in written})
            return
        seen = {folder for folder, _ in self._folders([each.new for each in self.shown])}
        chosen = list(folders) if len(folders) <= _MOST_FOLDERS else [each for each in folders if each in seen]
        for folder in chosen[:_MOST_FOLDERS]:
            own = [pin for pin in written if _folder_of(pin) == folder]
            shown = [each for each in self.shown if _folder_of(each.new) == folder]
            files = {pin.doc.file or "" for pin in own}
            # What the earlier stage lacks cannot come from there, and stays with the other rules.
            is_whole = all(pin.doc.file in files for pin in pins if _folder_of(pin) == folder)
            globs = [f"{folder}/*"] if is_whole or len(files) > _MOST_FOLDERS else sorted(files)
            origin = {"folder": folders[folder]}
            found.rows.append(self._row({"file": one_or_list(globs)}, [pin.field for pin in own], origin, shown))
            found.files += globs

    @property
    def _ranks(self) -> tuple[int, int]:
        return self.source, self.rank

    def _source_of(self, pin: Pin) -> str | None:
        file = pin.doc.file or ""
        return self.copies.get(without_stage(file), {}).get(self.source) if rank_of(file) == self.rank else None

    def _folders(self, pins: list[Pin]) -> Iterator[tuple[str, str]]:
        """Each one that has its source in a file of the same name, with that file's folder."""
        for pin in pins:
            folder, name = posixpath.split(self._source_of(pin) or "")
            if folder and name == posixpath.basename(pin.doc.file or ""):
                yield _folder_of(pin), folder

    def _row(self, selector: dict[str, Any], fields: list[str], origin: dict[str, str], shown: list[Update]) -> Permit:
        stage = stage_word(self.shown[0].new.doc.file or "")
        bound = {"promoted_from": origin, "not": {"one_of": ["latest"]}}
        why = "This stage has only taken what the one before it already ran."
        keys = {"operation": "image", "field": one_or_list(fields), "bound": bound, "revert": "24h", "why": why}
        return Permit(slug(f"promote to {stage}"), selector | keys, [each.edit for each in shown])


def _folder_of(pin: Pin) -> str:
    return posixpath.dirname(pin.doc.file or "")


def _stage_glob(file: str) -> str:
    part = stage_in(file)
    return f"**/{part}" if posixpath.basename(file) == part else f"**/{part}/**"
