"""Evaluates a sum and its limit on both sides of a change."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, ClassVar

from ....errors import FILL_THE_CACHE
from ....kube.workloads import AUTOSCALER_MAXIMUM, REPLICAS
from ....model.documents import Doc, Place
from ....model.findings import Finding, FindingKind, FirstStep, Note, Overrun
from ....model.reach import EVERYWHERE, Reach
from ....model.states import Uncounted
from ....values.amounts import Amount, Number, parse_amount, plain_number, reads_milli
from ....values.data import ABSENT, Path, text_of, value_at
from ....values.plurals import count
from ...references import Found, Reader
from ..assessment import Assessment
from .figures import Figures
from .pods import Factor
from .sums import Counting, Line, Part, Sum, total_of
from .terms import Formula

_MOST_LINES_SHOWN = 10


class TotalAssessment(Assessment[Formula]):
    sign: ClassVar[int]  # 1 for a ceiling, and -1 for a floor

    @abstractmethod
    def counting(self) -> Counting: ...

    @abstractmethod
    def is_error(self, lines: list[Line], limit: Line) -> bool:
        """Whether these lines break the limit, and by more than the base already does."""

    def measure(self) -> None:
        self.base = Sum(self.condition, self.counting(), self.before)
        self.proposed = Sum(self.condition, self.counting(), self.after)
        self.subjects = [part.doc for side in (self.proposed, self.base) for part in side.parts if part.found]
        self._last_trial: dict[Part, tuple[Mapping[Doc, Doc], Part]] = {}
        self._note_losses()

    def fault(self, message: str, remedy: str, detail: dict[str, Any], at: Line, overrun: Overrun) -> Finding:
        detail = detail | {"terms": [_term_detail(line) for line in self.proposed.lines]}
        blind_spots = self._uncounted(may_render=True).blind_spots
        return self.finding(
            FindingKind.INVARIANT,
            message,
            remedy,
            self._suspects() or self.changed_places(),
            at.found.place,
            overrun=overrun,
            detail=detail | ({"blind_spots": blind_spots} if blind_spots else {}),
            notes=tuple(self.explain()),
            first_step=self._edit_to_merge_first(),
        )

    def _edit_to_merge_first(self) -> FirstStep | None:
        """Returns the proposal's own edit to the limit, if the sum would pass once that edit is on the base."""
        limit = self.proposed.limit
        if not limit or self.counted(limit) is limit or self.is_error(self.proposed.lines, limit):
            return None
        changes = (self._change_at(place) for place in self.proposed.limit_reader.reads if place in self.altered)
        return next((FirstStep(edit=change) for change in changes if change), None)

    def _uncounted(self, may_render: bool) -> Uncounted:
        """Counts the blind spots that may hide terms of the sum. A reference with `file` reads nothing rendered."""
        selectors = self.invariant.condition.subjects()
        reaches = [selector.reach for selector in selectors if selector and not selector.file]
        if not reaches:
            return Uncounted()
        patterns = [pattern for reach in reaches for pattern in reach.namespaces or ("*",)]
        is_any = "*" in patterns or any(pattern.startswith("!") for pattern in patterns)
        return self.diff.after.uncounted(EVERYWHERE if is_any else Reach(tuple(patterns)), may_render)

    def doubts(self) -> list[Finding]:
        """Warns if the total leaves out builds that are not in the cache. With a network, the same check may fail."""
        if not (unfetched := self._uncounted(may_render=False).unfetched) or not self.altered:
            return []
        message = f"its total leaves out {count(unfetched, 'blind spot')} that the cache lacks"
        finding = self.finding(FindingKind.UNKNOWN, message, FILL_THE_CACHE, self._suspects(), None, subject="offline")
        return [finding.excused("it is passed over")]

    def holds_with(self, doc: Doc, edited: Doc) -> bool:
        return self.holds_with_all({doc: edited})

    def parts_with(self, edits: Mapping[Doc, Doc]) -> dict[Part, Part]:
        """Maps each part that reads one of these documents to the part that the edited documents would give."""
        own: dict[Part, dict[Doc, Doc]] = defaultdict(dict)
        for doc, edited in edits.items():
            for part in self.proposed.readers_of.get(doc, ()):
                own[part][doc] = edited
        return {part: self._part_with(part, docs) for part, docs in own.items()}

    def holds_with_all(self, edits: Mapping[Doc, Doc]) -> bool:
        parts = self.parts_with(edits)
        stale, fresh = parts.keys(), parts.values()
        limit, unknowns = self.proposed.limit, set(self.after.unknowns)
        if any(place.doc in edits for place in self.proposed.limit_reader.reads):
            limit = self.proposed.limit_in(Reader(self.edited_state(edits)))
            unknowns -= set(self.proposed.limit_reader.unknowns)
        unknowns.difference_update(*(part.reader.unknowns for part in stale))
        if unknowns or not limit or any(part.reader.unknowns for part in fresh):
            return False
        gone = [line for part in stale for line in part.lines]
        # The unchanged lines are added up as one line, so a trial costs no more in a long sum.
        rest = Line(limit.found, Amount(self.proposed.total - total_of(gone)), [])
        unlimited = [line for line in self.proposed.unlimited if not any(line is old for old in gone)]
        return not self.is_error(
            [rest, *unlimited, *(line for part in fresh for line in part.lines)], self.counted(limit)
        )

    def _part_with(self, part: Part, edits: Mapping[Doc, Doc]) -> Part:
        """Returns the part with the edits applied. The last result is kept, as a search moves one value at a time."""
        if (known := self._last_trial.get(part)) and known[0] == edits:
            return known[1]
        fresh = Part(self.edited_state(edits), part.term, edits.get(part.doc, part.doc), self.counting())
        self._last_trial[part] = edits, fresh
        return fresh

    def explain(self, first: Collection[Doc] = ()) -> list[Note]:
        """Returns notes that show the sum line by line, and then the limit."""
        if self.after.unknowns or not self.proposed.limit:
            return []
        limit = self.counted(self.proposed.limit)
        figures = self.figures(limit)

        lines = self._sorted_lines(first)
        lines, rest = lines[:_MOST_LINES_SHOWN], lines[_MOST_LINES_SHOWN:]
        width = max((len(line.doc.label if line.doc else "") for line in lines), default=0)
        rows = [
            (figures.of_line(line), (f"{line.doc.label:{width}}  " if line.doc else "", *_product(line)))
            for line in lines
        ]
        if rest:
            rows.append((figures.of_sum(total_of(rest)), (f"{len(rest)} more terms",)))
        way, verb = ("less", "raise") if self.sign > 0 else ("plus", "lower")
        headroom = f" {way} {self.condition.headroom} headroom" if self.condition.headroom else ""
        as_in_base = f"; a change cannot {verb} its own limit" if limit is not self.proposed.limit else ""
        total = "no limit" if self.proposed.unlimited else figures.of_sum(self.proposed.total)
        threshold = "no limit" if limit.is_endless else figures.of_limit(self.threshold(limit))
        bound = f"{'at most' if self.sign > 0 else 'at least'} {threshold}"
        digits = max(map(len, (total, *(number for number, _ in rows))))
        terms = [(f"{'+' if at else ' '} {number:>{digits}}  ", *text) for at, (number, text) in enumerate(rows)]
        total_row = f"  {total:>{digits}}  in all, against {bound}: "
        notes = [*terms, (total_row, *_product(limit, is_limit=True), headroom + as_in_base)]
        if blind_spots := self._uncounted(may_render=True).blind_spots:
            spots = count(blind_spots, "blind spot")
            notes.append((f"it could not count what is in {spots}; see `gitops-guard lint`",))
        return notes

    def explained_terms(self, first: Collection[Doc] = ()) -> list[Doc | None]:
        return [line.doc for line in self._sorted_lines(first)[:_MOST_LINES_SHOWN]]

    def _sorted_lines(self, first: Collection[Doc]) -> list[Line]:
        changed = {*first, *(place.doc for place in self.altered)}
        return sorted(self.proposed.lines, key=lambda line: (not line.is_endless, line.doc not in changed, -line.total))

    def _suspects(self) -> list[Place]:
        """Returns the altered places, with those first that an author has to undo.

        Those are a term that moved towards the limit, and a limit that moved towards the sum.
        """
        of_limit = set(self.proposed.limit_reader.reads)
        endless = {line.found.place for line in self.proposed.unlimited}
        old = {(doc.key, path): doc for doc, path, gone in self.altered if gone}
        # An autoscaler decides the pods of these workloads, so their own `spec.replicas` is not to blame.
        driven = {line.doc for line in self.proposed.lines if any(map(_is_of_an_autoscaler, line.factors))}

        def rank(place: Place) -> tuple[bool, bool, bool]:
            new, before = (_amount_at(doc, place.path) for doc in (place.doc, old.get((place.doc.key, place.path))))
            moved = 0 if new is None or before is None or place in endless else (new - before) * self.sign
            eases = moved > 0 if place in of_limit else moved < 0
            is_overruled = place.path == REPLICAS and place.doc in driven
            return place.gone or eases or is_overruled, new is None, place in of_limit

        return sorted(self.altered, key=rank)

    def counted(self, proposed: Line) -> Line:
        """Returns the limit that counts.

        For a restricted author, it is the stricter of the base's and the proposal's.
        """
        base = self.base.limit
        if not self.is_restricted or not base:
            return proposed
        sizes = [(self.sign * line.is_endless, self.sign * line.total) for line in (base, proposed)]
        return base if sizes[0] < sizes[1] else proposed

    def threshold(self, limit: Line) -> Number:
        return limit.total - self.sign * self.proposed.headroom(limit.total)

    def excess(self, lines: list[Line], limit: Line) -> Number:
        """Returns how far the sum is on the wrong side of its limit. The result is 0 or less if the sum passes."""
        return self.sign * (total_of(lines) - self.threshold(limit))

    @cached_property
    def existing_excess(self) -> Number:
        """How far the base already breaks the limit. This much is tolerated, so that a partial fix can be merged."""
        limit = self.base.limit
        if not limit or self.before.unknowns or (limit.is_endless if self.sign > 0 else self.base.unlimited):
            return 0
        return max(0, self.excess(self.base.lines, limit))

    def figures(self, limit: Line) -> Figures:
        return Figures(limit, self.proposed.lines, self.sign)

    def subject(self) -> str:
        names = {line.found.name for line in self.proposed.lines if line.found.place}
        return names.pop() if len(names) == 1 else "the terms"

    def _note_losses(self) -> None:
        """Records an obstacle for each value that the change removes.

        A removed value does not count as zero, because the program falls back on a default that the guard does not
        know.
        """
        now = {(id(part.term), part.doc.key): part for part in self.proposed.parts}
        for old in self.base.parts:
            new = now.get((id(old.term), old.doc.key))
            if not old.found or not (stays := new.doc if new else self._still_selected(old)):
                continue
            if lost := _lost(old, new.found if new else [], stays):
                cause = f"{old.doc.label} loses {lost.name}, and what it would use instead is not known"
                self.after.give_up(
                    cause, Place(stays, lost.holder), "keep the value, or ask the invariant's owner for a `default`"
                )

    def _still_selected(self, old: Part) -> Doc | None:
        """Returns the proposal's version of the part's document, if the term still selects it.

        The word search skips a document that no longer has the value, so the document is looked up by its name.
        """
        selector, state = old.term.value.selector, self.after.state
        docs = state.same_as(old.doc) + (state.same_in_file(old.doc) if selector.file else [])
        return next((doc for doc in docs if self.selects(selector, doc)), None)


def _lost(old: Part, now: list[Found], doc: Doc) -> Found | None:
    """Returns a value that is gone although the part that contained it, such as its container, still exists."""
    if now and _went_with_their_items(old, now, doc):
        return None
    kept = Counter(found.holder for found in now)
    names = {(found.holder, found.name) for found in now}
    defaulted = [found.holder for found in now if found.is_default]
    for found in sorted(old.found, key=lambda found: (found.holder, found.name) not in names):
        kept[found.holder] -= 1
        if kept[found.holder] >= 0 or found.is_default or any(found.holder[: len(base)] == base for base in defaulted):
            continue
        if (not now and not old.term.each) or value_at(doc.body, found.holder) is not ABSENT:
            return found
    return None


def _went_with_their_items(old: Part, now: list[Found], doc: Doc) -> bool:
    """Whether the missing values were removed together with their list items.

    Items that `[KEY=VALUE]` picks may move, so they are counted: no more of them may lack a value than before.
    """
    each, fields = old.term.each, old.term.value.fields
    picked = [field.picked_items for field in ([each] if each else fields)]
    if not picked or not all(picked):
        return False
    was, stays = (sum(1 for field in picked if field for _ in field.find(side.body)) for side in (old.doc, doc))
    return len(old.found) - len(now) <= (was - stays) * (max(1, len(fields)) if each else 1)


def _is_of_an_autoscaler(factor: Factor) -> bool:
    return factor.place is not None and factor.place.doc.kind in AUTOSCALER_MAXIMUM


def _amount_at(doc: Doc | None, path: Path) -> Number | None:
    amount = parse_amount(value_at(doc.body, path), reads_milli(path)) if doc else None
    return amount.number if amount else None


def _product(line: Line, is_limit: bool = False) -> Note:
    found = line.found
    value = f"{found.looked_up} gives {text_of(found.value)}" if found.looked_up else text_of(found.value)
    parts: list[str | Place] = [f"{found.name or ('limit' if is_limit else 'fixed')} {value}"]
    if found.place and (is_limit or found.place.doc is not line.doc):
        parts.append(found.place)
    for factor in line.factors:
        parts += [f" × {factor.text}", *([factor.place] if factor.place else [])]
    return tuple(parts)


def _term_detail(line: Line) -> dict[str, Any]:
    return {
        "resource": line.doc and line.doc.resource,
        "name": line.found.name or None,
        "value": None if line.is_unlimited else plain_number(line.amount.number),
        "times": [plain_number(factor.number) for factor in line.factors],
        "total": None if line.is_endless else plain_number(line.total),
    }
