"""Which edits cause which changes of one build. Where that is not plain, the build is run without some of them."""

import re
from collections import defaultdict
from collections.abc import Generator, Hashable, Iterator
from itertools import combinations, count
from math import comb

from ..diff.origins import Origins
from ..model.changes import Change, Edit
from ..values.data import ABSENT, shared_length, text_of
from .build_diff import BuildDiff
from .randomness import is_clock
from .rendered_changes import change_key

# For each group of edits to take back, what then differs from the proposal. None if the build then fails.
Answers = list[list[Change] | None]
Steps = Generator[list[list[Edit]], Answers, None]

_MOST_TRIED_ALONE = 4
_WORD = re.compile(r"[\w.-]+")


class CauseSearch:
    def __init__(self, build: BuildDiff, edits: list[Edit], structural: list[Edit], dropped: list[Edit]) -> None:
        """The `structural` edits bring the build into being, or end it. The `dropped` ones delete files."""
        self.build, self.edits, self._dropped = build, edits, dropped
        self.origins = Origins(change for edit in edits for change in edit)
        self.effects: dict[Edit, dict[Change, None]] = {each: dict.fromkeys(build.changes) for each in structural}
        self.suspected: dict[Edit, dict[Change, None]] = defaultdict(dict)  # effects that it may have a part in
        self.plain: dict[Change, Change] = {}
        self.is_exact = True  # False if a file that is written out anew does not render as it did
        self._needed: list[Edit] = []  # the build fails without any one of these
        self._by_doc: dict[Hashable, list[Change]] = defaultdict(list)
        self._by_key = {change_key(change): change for change in build.changes}
        for change in build.changes:
            self._by_doc[change.doc.key].append(change)

    def steps(self) -> Steps:
        build = self.build
        if len(self.edits) == 1 and build.old and build.new:
            self.effects |= {self.edits[0]: dict.fromkeys(build.changes)} if build.changes else {}
            return
        matched = self._match()
        if build.new:
            yield from self._solve([edit for edit in self.edits if edit not in self.effects])
            yield from self._try_needed()
            if build.node.is_followed and self._unexplained():
                yield from self._solve(matched)
        for edit in self.edits if (unexplained := self._unexplained()) else ():
            self.suspected[edit] |= dict.fromkeys(unexplained)

    def _match(self) -> list[Edit]:
        edit_of = {change: edit for edit in self.edits for change in edit}
        matched = {}
        for change in self.build.changes:
            if part := self.origins.certain_source_of(change):
                self.plain[change], edit = part, edit_of[self.origins.whole[part]]
                matched[edit] = self.effects.setdefault(edit, {})
                matched[edit][change] = None
        return list(matched)

    def _unexplained(self) -> list[Change]:
        explained = {
            change for each in (self.effects, self.suspected) for effects in each.values() for change in effects
        }
        return [change for change in self.build.changes if change not in explained]

    def _solve(self, edits: list[Edit]) -> Steps:
        if len(edits) <= _MOST_TRIED_ALONE:
            yield from self._one_by_one(edits)
            return
        if not self._unexplained() and (yield [edits]) == [[]]:
            return
        # Each edit is taken back in its own half of a few trials, so the trials that alter a value name its cause.
        trials = next(size for size in count(2) if comb(size, size // 2) >= len(edits))
        codes = dict(zip(edits, map(frozenset, combinations(range(trials), trials // 2)), strict=False))
        answers = yield [[edit for edit in edits if trial in codes[edit]] for trial in range(trials)]
        solved = set() if None in answers else self._decode(codes, answers)
        rest = [edit for edit in edits if edit not in solved]
        whole = [edit for edit in rest if _comes_or_goes(edit)] if None in answers else []
        if whole:
            yield from self._one_by_one(whole)
            yield from self._solve([edit for edit in rest if not _comes_or_goes(edit)])
        else:
            for part in [rest] if solved else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]:
                yield from self._solve(part)

    def _one_by_one(self, edits: list[Edit]) -> Steps:
        answers = (yield [[edit] for edit in edits]) if edits else []
        for edit, answer in zip(edits, answers, strict=True):
            if answer is None:
                self._needed.append(edit)
            for difference in answer or ():
                self._record(edit, difference)

    def _decode(self, codes: dict[Edit, frozenset[int]], answers: Answers) -> set[Edit]:
        patterns: dict[Hashable, set[int]] = defaultdict(set)
        differences: dict[Hashable, Change] = {}
        for trial, answer in enumerate(answers):
            for difference in answer or ():
                for sign in _signs(difference):
                    patterns[sign].add(trial)
                    differences[sign] = difference
        by_code = {code: edit for edit, code in codes.items()}
        solved = {by_code[code] for pattern in patterns.values() if (code := frozenset(pattern)) in by_code}
        for sign, pattern in patterns.items():
            if edit := by_code.get(frozenset(pattern)):
                self._record(edit, differences[sign])
                continue
            # It has several causes. The edits that are not solved will be tried again.
            for edit in (each for each in solved if codes[each] <= pattern):
                self.suspected[edit] |= dict.fromkeys(self._changes_at(differences[sign]))
        return solved

    def _try_needed(self) -> Steps:
        """A new name of a file and its entry in the kustomization can only be taken back together."""
        if not self._needed or not self.build.changes:
            return
        group = [*self._needed, *(edit for edit in self._dropped if edit not in self.effects)]
        [answer] = yield [list(dict.fromkeys(group))]
        for edit in group:
            for difference in answer or ():
                self._record(edit, difference)
        if answer is None:
            # The build fails without these, so they belong to an edit that has an effect.
            self.effects |= {edit: dict.fromkeys(self.build.changes) for edit in self._needed}

    def _record(self, edit: Edit, difference: Change) -> None:
        changes = self._changes_at(difference)
        # With no change there, the edit undoes what another one does.
        if changes or (self.is_exact and difference.operation == "change" and not is_clock(difference)):
            self.effects.setdefault(edit, {}).update(dict.fromkeys(changes))

    def _changes_at(self, difference: Change) -> list[Change]:
        """The build's changes that a difference between a trial and the proposal is a part of."""
        if change := self._by_key.get(change_key(difference)):
            return [change]
        # Items of a list may have other positions in a trial.
        path = difference.path
        fixed = next((index for index, step in enumerate(path) if type(step) is int), len(path))
        return [
            change
            for change in self._by_doc.get(difference.doc.key, ())
            if shared_length(change.path, path) >= min(fixed, len(change.path))
        ]


def _comes_or_goes(edit: Edit) -> bool:
    return edit[0].operation != "change" or edit[0].item is not None


def _signs(difference: Change) -> Iterator[Hashable]:
    """Many edits may go into one text, and each into words of its own."""
    yield (key := change_key(difference))
    if isinstance(difference.new, str) and difference.old is not ABSENT:
        old, new = (set(enumerate(_WORD.findall(text_of(side)))) for side in (difference.old, difference.new))
        if len(old) == len(new):
            yield from ((key, position) for position, _ in new - old)
