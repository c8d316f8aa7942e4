"""Evaluates a `cel` expression on the resources that a change affects."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ....model.changes import Change
from ....model.documents import Doc, Place
from ....model.findings import Finding, FindingKind
from ....model.reach import EVERYWHERE, NO_DOWNLOADS
from ....model.selectors import Selector
from ....values.data import Embedded, Path, as_unknown, children, fingerprint, leaves, same, value_at
from ....values.fields import short_text
from ....values.unknown import Unknown
from ...references import Reader
from ..assessment import Assessment, Caution

if TYPE_CHECKING:
    from .condition import Cel  # noqa: F401
    from .engine import Answer

_Lists = dict[str, list[Doc]]
_CURE = "give the resource what the expression reads, or have the rule's owner guard it with has() or `.?`"


class CelAssessment(Assessment["Cel"]):
    def measure(self) -> None:
        self._has_run_away = False
        selector = self.condition.selector
        if self.is_whole and not self.after.state.select(selector):
            for reader in (self.before, self.after):
                if not reader.state.select(selector):
                    reader.finds_nothing(str(selector))
        self._old_lists, self._lists = self._read_lists(self.before), self._read_lists(self.after)
        self._listed = dict.fromkeys(
            doc for lists in (self._lists, self._old_lists) for docs in lists.values() for doc in docs
        )
        self._in_lists = list(dict.fromkeys(change for doc in self._listed for change in self._changes_of(doc)))
        is_same = (_same_bodies(*pair) for pair in zip(self._old_lists.values(), self._lists.values(), strict=True))
        # Two renders of a chart may differ by chance. That is not a change, so the lists must also be touched.
        judges_all = self.is_whole or (not self.diff.touched_set.isdisjoint(self._listed) and not all(is_same))
        # The resources that the change touches are already rendered, so judging only them needs no download.
        self._reach = EVERYWHERE if judges_all else NO_DOWNLOADS
        selected = self.after.state.limited_to(self._reach).select(selector)
        candidates = selected if judges_all else [doc for doc in selected if doc in self.diff.touched_set]
        self.after.state.expect(candidates)
        self._old = {doc: self._on_the_base(doc) for doc in candidates}
        due = [doc for doc in candidates if judges_all or self._is_altered(doc)]
        self.subjects = [*due, *filter(None, map(self._old.get, due))]
        self._judged = [doc for doc in due if self._read(self.after, doc)]
        answers = self._answers(self.after, self._lists, [(doc, self._old_object(doc)) for doc in self._judged])
        self._false = [doc for doc, answer in answers.items() if answer.holds is False]
        self._false_before = self._measure_base(due, answers)

    def faults(self) -> list[Finding]:
        return [self._finding(doc) for doc in self._false]

    def holds_with(self, doc: Doc, edited: Doc) -> bool:
        lists = {name: [edited if other is doc else other for other in docs] for name, docs in self._lists.items()}
        judged = self.after.state.select(self.condition.selector) if doc in self._listed else [doc]
        objects = [(edited if other is doc else other, self._old_object(other)) for other in judged]
        return all(answer.holds for answer in self._answers(Reader(self.after.state), lists, objects).values())

    def may_refuse_less(self) -> bool:
        return True

    def depends_on(self, place: Place) -> bool:
        # An expression may loop over a map without naming its keys, so any field of these documents counts.
        return place.doc in self._old or place.doc in self._listed

    def cautions(self) -> Iterator[Caution]:
        for name, selector in self.condition.lists:
            if not self._lists[name] and selector.applies_in(self.diff.environment):
                problem = f"its list `{name}` is empty: nothing matches {selector}"
                yield Caution("selects-nothing", problem, "fix the selector, unless there is none yet")

    def _measure_base(self, due: list[Doc], answers: "dict[Doc, Answer]") -> set[Doc]:
        """Returns the base's documents for which the expression is false.

        A document is evaluated on the base only if the expression is not true for it in the proposal.
        """
        selector, environment = self.condition.selector, self.diff.environment
        old = {doc: on_base for doc in due if (on_base := self._old[doc]) and selector.matches(on_base, environment)}
        single = [doc for doc in old if self._read(self.before, old[doc])]
        doubtful = [(old[doc], None) for doc in single if doc in answers and not answers[doc].holds]
        before = self._answers(self.before, self._old_lists, doubtful)
        return {doc for doc, answer in before.items() if answer.holds is False}

    def _read_lists(self, reader: Reader) -> _Lists:
        lists = {name: reader.state.select(selector) for name, selector in self.condition.lists}
        for name, selector in self.condition.lists:
            reader.state.expect(lists[name])
            for doc in lists[name]:
                self._read(reader, doc, selector)
        return lists

    def _read(self, reader: Reader, doc: Doc, selector: Selector | None = None) -> bool:
        """Records the fields that the expression names as read. Returns False if the resource is written twice."""
        reader.reads += [Place(doc, path) for path, _ in leaves(doc.body) if self._is_named(doc, path)]
        reader.at(doc, ("kind",))
        return reader.is_single(doc, selector or self.condition.selector, EVERYWHERE if selector else self._reach)

    def _is_named(self, doc: Doc, path: Path) -> bool:
        """Whether the expression mentions the field's key.

        An expression sees embedded configuration as one text, and sees a list's items under the list's key.
        """
        depth = next((at for at in range(len(path)) if type(value_at(doc.body, path[:at])) is Embedded), len(path))
        return next((step for step in reversed(path[:depth]) if isinstance(step, str)), None) in self.condition.keys

    def _changes_of(self, doc: Doc) -> list[Change]:
        return [change for change in self.diff.index.of(doc) if change.operation != "move"]

    def _on_the_base(self, doc: Doc) -> Doc | None:
        if changes := self.diff.index.of(doc):
            return next((change.before for change in changes if change.before), None)
        hidden = (before for before, after in self.diff.hidden if after is doc)
        same_file = self.before.state.same_in_file(doc) if doc.is_written else []
        return next(hidden, None) or next(iter(same_file or self.before.state.same_as(doc)), None)

    def _is_altered(self, doc: Doc) -> bool:
        old = self._old[doc]
        return (
            not old or not same(old.body, doc.body) or not self.condition.selector.matches(old, self.diff.environment)
        )

    def _old_object(self, doc: Doc) -> Doc | None:
        """Returns the document for `oldObject`.

        A document that no change touches is its own old version. The base's version would not do for a live object,
        which differs from git by the API server's defaults.
        """
        return self._old.get(doc) if doc in self.diff.touched_set else doc

    def _answers(self, reader: Reader, lists: _Lists, objects: Sequence[tuple[Doc, Doc | None]]) -> "dict[Doc, Answer]":
        from .worker import RAN_AWAY, answers

        found = [RAN_AWAY] * len(objects)
        if not self._has_run_away:
            bodies = {name: [doc.body for doc in docs] for name, docs in lists.items()}
            found = answers(self.condition.expression, bodies, [(new.body, old and old.body) for new, old in objects])
        elif reader is self.before:
            # The base was not evaluated, so the failure must not be excused as one that the base has too.
            return {}
        self._has_run_away |= RAN_AWAY in found
        for (doc, old), answer in zip(objects, found, strict=True):
            if answer.reads_unknown:
                listed = [listed_doc for docs in lists.values() for listed_doc in docs]
                self._give_up_at_unknown(reader, doc, [doc, *listed, *filter(None, [old])])
            elif answer.holds is None:
                # The engine may quote a value in its message.
                is_hidden = any(read.kind == "Secret" or read.secret_paths for read in (doc, *self._listed))
                problem = "its message may quote a Secret" if is_hidden and '"' in answer.problem else answer.problem
                cure = "have the rule's owner simplify the expression" if answer.is_past_a_limit else _CURE
                reader.give_up(f"the expression fails on {doc.label}: {problem}", Place(doc), cure)
        return {doc: answer for (doc, _), answer in zip(objects, found, strict=True)}

    def _give_up_at_unknown(self, reader: Reader, subject: Doc, docs: list[Doc]) -> None:
        """Records an obstacle at the unknown value that the expression most likely read.

        The engine does not say which value it read, so prefer a value whose keys the expression mentions.
        """
        found = [(Place(doc, path), unknown) for doc in docs for path, unknown in _unknowns_in(doc.body)]
        if not found:
            reader.give_up(f"the expression fails on {subject.label}", Place(subject), _CURE)
            return

        def unnamed_keys(place: Place) -> tuple[bool, int]:
            keys = [step for step in place.path if isinstance(step, str)]
            return not self._is_named(place.doc, place.path), sum(key not in self.condition.keys for key in keys)

        place, unknown = min(found, key=lambda pair: unnamed_keys(pair[0]))
        reader.give_up(f"{short_text(place.path)} of {place.doc.label} {unknown.cause}", place, unknown.cure)

    def _finding(self, doc: Doc) -> Finding:
        named = [place for change in (*self._changes_of(doc), *self._in_lists) for place in self._named_places(change)]
        is_existing = self._old[doc] in self._false_before and not named
        # Among the listed resources, the one with the same name as this resource is most often at fault.
        named.sort(key=lambda place: (place.gone, place.doc is not doc, place.doc.name != doc.name))
        others = [change.place for change in (*self._changes_of(doc), *self._in_lists)]
        message = (
            f"{doc.label}: {self.condition.message}"
            if self.condition.message
            else f"the expression is false for {doc.label}"
        )
        remedy = f"make this expression true for it: {self.condition.one_line}"
        suspects = [] if is_existing else (named or others)[:20]
        finding = self.finding(
            FindingKind.INVARIANT, message, remedy, suspects, Place(doc), subject=doc.key, detail={"object": doc.label}
        )
        if is_existing:
            return finding.excused(
                "the expression is false on the base too, and the change alters no value that the expression names"
            )
        return finding

    def _named_places(self, change: Change) -> Iterable[Place]:
        paths = [change.path] if change.operation == "change" else [path for path, _ in leaves(change.doc.body)]
        named = (path for path in paths if any(self._is_named(doc, path) for doc in change.docs))
        return (Place(change.doc, path, gone=change.after is None) for path in named)


def _unknowns_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, Unknown]]:
    if (unknown := as_unknown(value)) is not None:
        yield path, unknown
    elif type(value) in (dict, list):
        for step, child in children(value):
            yield from _unknowns_in(child, (*path, step))


def _same_bodies(old: list[Doc], new: list[Doc]) -> bool:
    """Whether two lists of documents have the same contents, whichever files they are in."""
    shared = set(old) & set(new)
    before, after = (sorted(fingerprint(doc.body) for doc in docs if doc not in shared) for docs in (old, new))
    return before == after
