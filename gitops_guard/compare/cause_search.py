"""Finds which edits cause which changes in the output of one build.

A permit may allow an edit by its effects, so each edit must be credited with its own effects and no others. Most edits
to manifests need no render for that, because the very same change shows in the output (`diff/origins.py`). The other
edits are put to *trials*. A trial takes a group of edits back, runs the build, and compares its output with the
proposal's. What differs is an effect of that group.

One trial for each edit would be slow, so the search uses **group testing with constant-weight codes**. Each edit gets a
*code*: the set of trials that take it back. All codes differ, and all hold half of the trials. Six edits need four
trials, and 126 edits need nine:

    trial               0  1  2  3
    edit A              x  x  .  .
    edit B              x  .  x  .
    edit C              x  .  .  x
    edit D              .  x  x  .
    edit E              .  x  .  x
    edit F              .  .  x  x

    `replicas` differs  .  x  x  .    This is the code of D, so D causes that change.
    `image` differs     x  x  x  .    This is not a code, so that change has several causes.

Two codes together hold more trials than any one code does. So a value that two edits each alter is not taken for the
effect of a third edit. In the example D is solved, and the other five edits are tried again. D's code lies within the
trials that alter `image`, so D is also *suspected* of that change.

The search has two fallbacks:

- **Halving.** Where a round solves no edit, or one of its builds fails, each half of the edits is searched alone.
- **One trial for each edit.** This serves a few edits. After a failed build it also serves the edits that add or remove
  a whole file, document or list item, because these are the likeliest to break a build.

Where no trial explains a change, every edit is suspected of it.

The search runs no build itself. `CauseSearch.rounds` yields the groups of each round of trials, and is sent their
outcomes. So `cause_trials.py` can run the trials of all builds side by side.
"""

import re
from collections import defaultdict
from collections.abc import Generator, Hashable, Iterable, Iterator
from itertools import combinations
from math import comb

from ..diff.origins import Origins
from ..model.changes import Change, Edit
from ..values.data import ABSENT, Path, shared_length, text_of
from .build_diff import BuildDiff
from .randomness import is_clock
from .rendered_changes import change_key

Group = list[Edit]  # the edits that one trial takes back
TrialOutcome = list[Change] | None  # how a trial's output differs from the proposal's; None if the trial fails
Rounds = Generator[list[Group], list[TrialOutcome], None]
Effects = dict[Change, None]  # a set that keeps its order
_Code = frozenset[int]

# Up to this many edits, codes would take as many trials as there are edits.
_MOST_TRIED_ALONE = 4
_WORD = re.compile(r"[\w.-]+")


class CauseSearch:
    """The search for one build. `effects`, `suspected` and `certain_sources` are complete once `rounds` has ended."""

    def __init__(self, build: BuildDiff, edits: list[Edit], structural: list[Edit], dropped: list[Edit]) -> None:
        """The `structural` edits create or remove the whole build. The `dropped` edits delete files."""
        self.build = build
        self.origins = Origins(change for edit in edits for change in edit)
        # An edit that is listed with no effects still alters the output: it undoes the effect of another edit.
        self.effects: dict[Edit, Effects] = {edit: dict.fromkeys(build.changes) for edit in structural}
        self.suspected: dict[Edit, Effects] = defaultdict(dict)  # the changes that an edit may have a part in
        self.certain_sources: dict[Change, Change] = {}
        # For each created document: the edit whose trial alters the value at a path, without removing the document.
        self.value_causes: dict[Change, dict[Path, Edit]] = defaultdict(dict)
        # A trial rewrites any file that has several edits. This is False if the rewriting alone alters the output.
        self.trials_are_exact = True
        self._edits = edits
        self._dropped = dropped
        self._needed: list[Edit] = []  # the build fails without any one of these
        self._change_by_key = {change_key(change): change for change in build.changes}
        self._changes_by_doc: dict[Hashable, list[Change]] = defaultdict(list)
        for change in build.changes:
            self._changes_by_doc[change.doc.key].append(change)

    def rounds(self) -> Rounds:
        build = self.build
        if len(self._edits) == 1 and build.old and build.new:
            if build.changes:
                self._credit(self._edits[0], build.changes)
            return
        shown_as_written = self._credit_certain_sources()
        if build.new:
            yield from self._search([edit for edit in self._edits if edit not in self.effects])
            yield from self._try_needed_together()
            if build.node.controller.permits_causes and self._unexplained():
                # An edit that appears unchanged in the output may have more effects, for example through a replacement.
                yield from self._search(shown_as_written)
        if unexplained := self._unexplained():
            for edit in self._edits:
                self._suspect(edit, unexplained)

    def _credit_certain_sources(self) -> list[Edit]:
        """Credits the edits that show in the output just as they are written, and returns these edits."""
        edit_of = {change: edit for edit in self._edits for change in edit}
        credited = []
        for change in self.build.changes:
            if part := self.origins.certain_source_of(change):
                self.certain_sources[change] = part
                edit = edit_of[self.origins.whole[part]]
                self._credit(edit, [change])
                credited.append(edit)
        return list(dict.fromkeys(credited))

    # Which trials to run

    def _search(self, edits: list[Edit]) -> Rounds:
        if len(edits) <= _MOST_TRIED_ALONE:
            yield from self._try_each_alone(edits)
            return
        if not self._unexplained():
            # These edits most likely do nothing, and one trial can show that for all of them.
            [outcome] = yield [edits]
            if outcome == []:
                return
        yield from self._try_in_coded_groups(edits)

    def _try_in_coded_groups(self, edits: list[Edit]) -> Rounds:
        trial_count = _trials_for(len(edits))
        codes = _codes_for(edits, trial_count)
        outcomes = yield [[edit for edit in edits if trial in codes[edit]] for trial in range(trial_count)]
        if None in outcomes:
            yield from self._search_after_failed_build(edits)
        elif solved := self._decode(codes, outcomes):
            yield from self._search([edit for edit in edits if edit not in solved])
        else:
            yield from self._search_each_half(edits)

    def _search_after_failed_build(self, edits: list[Edit]) -> Rounds:
        if likely_breakers := [edit for edit in edits if _comes_or_goes_whole(edit)]:
            yield from self._try_each_alone(likely_breakers)
            yield from self._search([edit for edit in edits if not _comes_or_goes_whole(edit)])
        else:
            yield from self._search_each_half(edits)

    def _search_each_half(self, edits: list[Edit]) -> Rounds:
        middle = len(edits) // 2
        yield from self._search(edits[:middle])
        yield from self._search(edits[middle:])

    def _try_each_alone(self, edits: list[Edit]) -> Rounds:
        if not edits:
            return
        outcomes = yield [[edit] for edit in edits]
        for edit, outcome in zip(edits, outcomes, strict=True):
            if outcome is None:
                self._needed.append(edit)
            else:
                self._credit_differences(edit, outcome)

    def _try_needed_together(self) -> Rounds:
        """Takes back all the edits that the build needs in one trial.

        For example, a file's new name and its entry in the kustomization can only be taken back together.
        """
        if not self._needed or not self.build.changes:
            return
        unsolved_deletions = [edit for edit in self._dropped if edit not in self.effects]
        group = list(dict.fromkeys([*self._needed, *unsolved_deletions]))
        [outcome] = yield [group]
        if outcome is None:
            # The build fails without these edits, so they belong with an edit that has an effect.
            for edit in self._needed:
                self.effects[edit] = dict.fromkeys(self.build.changes)
        else:
            for edit in group:
                self._credit_differences(edit, outcome)

    # What the trials show

    def _decode(self, codes: dict[Edit, _Code], outcomes: list[TrialOutcome]) -> list[Edit]:
        """Credits each edit whose code equals the set of trials in which something differs. Returns these edits."""
        edit_by_code = {code: edit for edit, code in codes.items()}
        observed = _trials_by_difference(outcomes)
        solved = list(dict.fromkeys(edit_by_code[trials] for _, trials in observed if trials in edit_by_code))
        for difference, trials in observed:
            if trials in edit_by_code:
                self._credit_differences(edit_by_code[trials], [difference])
                continue
            # This difference has several causes. A solved edit is not tried again, so it stays a suspect.
            for edit in solved:
                if codes[edit] <= trials:
                    self._suspect(edit, self._changes_behind(difference))
        return solved

    def _credit_differences(self, edit: Edit, differences: list[Change]) -> None:
        for difference in differences:
            changes = self._changes_behind(difference)
            if changes or self._shows_an_undone_change(difference):
                self._credit(edit, changes)
            for change in changes if difference.operation == "change" else ():
                if change.operation == "create":
                    self.value_causes[change][difference.path] = edit

    def _shows_an_undone_change(self, difference: Change) -> bool:
        """Returns whether a trial alters a value that the proposal leaves alone. Its edit then undoes another edit."""
        return self.trials_are_exact and difference.operation == "change" and not is_clock(difference)

    def _changes_behind(self, difference: Change) -> list[Change]:
        """Returns the build's changes that a difference between a trial and the proposal is a part of."""
        if change := self._change_by_key.get(change_key(difference)):
            return [change]
        # A list's items may have other positions in a trial, so only the steps before the first position must agree.
        path = difference.path
        steady_steps = next((index for index, step in enumerate(path) if type(step) is int), len(path))
        return [
            change
            for change in self._changes_by_doc.get(difference.doc.key, ())
            if shared_length(change.path, path) >= min(steady_steps, len(change.path))
        ]

    def _credit(self, edit: Edit, changes: Iterable[Change]) -> None:
        self.effects.setdefault(edit, {}).update(dict.fromkeys(changes))

    def _suspect(self, edit: Edit, changes: Iterable[Change]) -> None:
        self.suspected[edit].update(dict.fromkeys(changes))

    def _unexplained(self) -> list[Change]:
        explained = {change for effects in (*self.effects.values(), *self.suspected.values()) for change in effects}
        return [change for change in self.build.changes if change not in explained]


def _trials_for(edit_count: int) -> int:
    """Returns the fewest trials that give each edit a code of its own."""
    trial_count = 2
    while comb(trial_count, trial_count // 2) < edit_count:
        trial_count += 1
    return trial_count


def _codes_for(edits: list[Edit], trial_count: int) -> dict[Edit, _Code]:
    halves = combinations(range(trial_count), trial_count // 2)
    return {edit: frozenset(half) for edit, half in zip(edits, halves, strict=False)}


def _comes_or_goes_whole(edit: Edit) -> bool:
    """Returns whether the edit adds, removes or moves a whole file, document or list item."""
    return edit[0].operation != "change" or edit[0].item is not None


def _trials_by_difference(outcomes: list[TrialOutcome]) -> list[tuple[Change, _Code]]:
    """Returns a difference for each spot in the output that differs, with the trials in which that spot differs."""
    difference_at: dict[Hashable, Change] = {}
    trials_at: dict[Hashable, set[int]] = defaultdict(set)
    for trial, outcome in enumerate(outcomes):
        for difference in outcome or ():
            for spot in _spots_of(difference):
                difference_at[spot] = difference
                trials_at[spot].add(trial)
    return [(difference_at[spot], frozenset(trials)) for spot, trials in trials_at.items()]


def _spots_of(difference: Change) -> Iterator[Hashable]:
    """Yields the field that differs, and each word in it that differs.

    Several edits may each set one word of a text.
    """
    field = change_key(difference)
    yield field
    if not isinstance(difference.new, str) or difference.old is ABSENT:
        return
    old_words, new_words = _WORD.findall(text_of(difference.old)), _WORD.findall(difference.new)
    if len(old_words) != len(new_words):
        return
    for position, (old_word, new_word) in enumerate(zip(old_words, new_words, strict=True)):
        if old_word != new_word:
            yield field, position
