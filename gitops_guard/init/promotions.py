"""Drafts promotion permits, where the history shows that a stage only takes versions that an earlier stage has."""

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
Copies = dict[str, dict[int | None, str]]  # maps a path without its stage to the file for each stage's rank


@dataclass(slots=True)
class Promotions:
    permits: list[Permit] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # other permits exclude these, or they would bypass promotion
    environments: list[str] = field(default_factory=list)

    def takes(self, pin: Pin) -> bool:
        return path_globs(self.files).matches(pin.doc.file) if pin.doc.file else pin.environment in self.environments


def promotions(survey: Survey, pins: list[Pin], updates: list[Update]) -> Promotions:
    copies: Copies = defaultdict(dict)
    for path in (path for path in survey.paths if stage_in(path) and is_nameable(path)):
        copies[without_stage(path)][rank_of(path)] = path
    by_stage = defaultdict(list)
    for update in updates_in(survey.written_edits):
        if (rank := rank_of(update.new.doc.file or "")) is not None and not update.is_breaking:
            by_stage[rank].append(update)
    found = Promotions()
    for rank, own in sorted(by_stage.items()):
        shown = {
            source: [update for update in own if _was_in(source, update, copies, survey)] for source in range(rank)
        }
        source = max(shown, key=lambda earlier: (len(shown[earlier]), earlier), default=None)
        edits = [update.edit for update in shown[source]] if source is not None else []
        is_rule = len(commits_of(edits)) >= _LEAST_SHARE * len(commits_of(update.edit for update in own))
        if source is not None and recurs(edits) and is_rule:
            _Stage(survey, copies, source, rank, shown[source]).add_permits(found, pins, updates)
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

    def add_permits(self, found: Promotions, pins: list[Pin], updates: list[Update]) -> None:
        pins = [pin for pin in pins if pin.form in (Form.IMAGE, Form.CHART, Form.MARKED)]
        written = [pin for pin in pins if self._source_of(pin)]
        folders = dict(self._folders(written))
        sources, targets = (
            [name for name in self.survey.environments if rank_of(name) == rank] for rank in self._ranks
        )
        if len(sources) == 1 and targets and len(folders) != 1:
            rendered = [pin for pin in pins if pin.environment in targets]
            # A change to a kustomization's `images` or to a values file shows up in the containers' images.
            fields = [pin.field if pin.doc.identity else "**.image" for pin in rendered or written]
            commits = {update.edit.commit.id for update in self.shown}
            shown = [
                update for update in updates if update.edit.commit.id in commits and update.new.environment in targets
            ]
            if fields:
                selector = {"environment": one_or_list(targets)}
                found.permits.append(self._permit(selector, fields, {"environment": sources[0]}, shown or self.shown))
                found.environments += targets
                found.files += sorted({_stage_glob(pin.doc.file or "") for pin in written})
            return
        seen = {folder for folder, _ in self._folders([update.new for update in self.shown])}
        chosen = list(folders) if len(folders) <= _MOST_FOLDERS else [folder for folder in folders if folder in seen]
        for folder in chosen[:_MOST_FOLDERS]:
            own = [pin for pin in written if _folder_of(pin) == folder]
            shown = [update for update in self.shown if _folder_of(update.new) == folder]
            files = {pin.doc.file or "" for pin in own}
            # A file that the earlier stage lacks cannot be promoted from there, so it is left to the other permits.
            is_whole = all(pin.doc.file in files for pin in pins if _folder_of(pin) == folder)
            globs = [f"{folder}/*"] if is_whole or len(files) > _MOST_FOLDERS else sorted(files)
            origin = {"folder": folders[folder]}
            found.permits.append(self._permit({"file": one_or_list(globs)}, [pin.field for pin in own], origin, shown))
            found.files += globs

    @property
    def _ranks(self) -> tuple[int, int]:
        return self.source, self.rank

    def _source_of(self, pin: Pin) -> str | None:
        file = pin.doc.file or ""
        return self.copies.get(without_stage(file), {}).get(self.source) if rank_of(file) == self.rank else None

    def _folders(self, pins: list[Pin]) -> Iterator[tuple[str, str]]:
        """Yields the folder of each pin and the folder of its source, if the two files have the same name."""
        for pin in pins:
            folder, name = posixpath.split(self._source_of(pin) or "")
            if folder and name == posixpath.basename(pin.doc.file or ""):
                yield _folder_of(pin), folder

    def _permit(
        self, selector: dict[str, Any], fields: list[str], origin: dict[str, str], shown: list[Update]
    ) -> Permit:
        stage = stage_word(self.shown[0].new.doc.file or "")
        bound = {"promoted_from": origin, "not": {"one_of": ["latest"]}}
        why = "This stage has only taken versions that an earlier stage already had."
        keys = {"operation": "image", "field": one_or_list(fields), "bound": bound, "revert": "24h", "why": why}
        return Permit(slug(f"promote to {stage}"), selector | keys, [update.edit for update in shown])


def _folder_of(pin: Pin) -> str:
    return posixpath.dirname(pin.doc.file or "")


def _stage_glob(file: str) -> str:
    part = stage_in(file)
    return f"**/{part}" if posixpath.basename(file) == part else f"**/{part}/**"
