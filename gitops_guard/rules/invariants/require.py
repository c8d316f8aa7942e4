"""The `require` invariant: every selected resource must have a value, and the value must be within a bound."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from ...kube.workloads import in_each_container
from ...model.documents import Doc, Place
from ...model.findings import Finding, FindingKind
from ...model.reach import EVERYWHERE, Reach, reach_of
from ...model.selectors import Selector
from ...model.states import EditedState
from ...policy import parts
from ...policy.condition import Condition
from ...policy.located import Located
from ...policy.parts import Reference
from ...values.bound_faults import NotKnown
from ...values.bounds import Bound
from ...values.data import ABSENT, Path, as_unknown, fingerprint, text_of, value_at
from ...values.fields import names_an_image, step_text
from ...values.flags import is_another_argument
from ..paths import without_positions
from ..references import Found, Reader, clauses_for
from ..wording import shown
from .assessment import Assessment, Caution
from .poolers import zero_cautions

# In a plain file or a source that the policy lists, only the text shows that a value will be filled in later.
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|\$\([^)]*\)")
_POSITION = re.compile(r"\[[0-9]+\]")


class Breach(NamedTuple):
    subject: Doc
    found: Found  # its value is ABSENT if the subject lacks the field
    problem: str = ""

    @property
    def place(self) -> Place:
        return self.found.place or Place(self.subject, self.found.holder)

    @property
    def lack(self) -> tuple[Any, ...]:
        """Identifies the resource and the field at fault, whichever file or list position they are in."""
        return self.subject.key, without_positions(self.found.holder), _POSITION.sub("", self.found.name)

    @property
    def key(self) -> tuple[Any, ...]:
        """Equal for a breach on the base and the same breach in the proposal."""
        return *self.lack, fingerprint(self.found.value)


class RequireAssessment(Assessment["Require"]):
    def measure(self) -> None:
        self._reach = self._reach_of_change()
        # the parts of each document, such as containers, that had the value on the base
        self._holders: dict[Any, set[Path]] = defaultdict(set)
        self._names: dict[str, None] = {}  # the names of the values that were found
        self._existing = Counter(breach.key for breach in self._side(self.before))
        self._breaches = self._side(self.after)

    def _reach_of_change(self) -> Reach:
        """Returns the charts that must be rendered to judge this change.

        A chart that the change leaves alone could only add a warning, unless it reads something that has changed.
        """
        if self.is_whole or len(self.condition.selectors()) > 1:
            return EVERYWHERE
        return reach_of(self.diff.touched_namespaces(self.condition.indirect_kinds()))

    def faults(self) -> list[Finding]:
        altered: dict[Any, list[Place]] = {}
        for place in self.altered:
            altered.setdefault(place.doc.key, []).append(place)
        return [self._finding(breach, is_new, altered) for breach, is_new in self._with_newness(self._breaches)]

    def holds_with(self, doc: Doc, edited: Doc) -> bool:
        reader = Reader(EditedState(self.after.state, doc, edited))
        subjects = [edited] if doc in self.subjects else self._selected(reader)
        breaches = [breach for subject in subjects for breach in self._breaches_of(reader, subject)]
        is_broken = any(is_new and breach.place.doc is edited for breach, is_new in self._with_newness(breaches))
        return not reader.unknowns and not is_broken

    def cautions(self) -> Iterator[Caution]:
        if self.condition.optional and not self._names:
            problem = f"nothing that it selects has {self.condition.reference.target}"
            yield Caution("no-such-field", problem, "fix it, unless the value is yet to be set")
        for name in self._names:
            yield from zero_cautions(name, self.condition.bound)

    def _with_newness(self, breaches: list[Breach]) -> Iterator[tuple[Breach, bool]]:
        """Yields each breach, and whether it is new in the proposal."""
        seen: Counter[Any] = Counter()
        for breach in breaches:
            seen[key := breach.key] += 1
            yield breach, seen[key] > self._existing[key]

    def _finding(self, breach: Breach, is_new: bool, altered: dict[Any, list[Place]]) -> Finding:
        label, found, place = breach.subject.label, breach.found, breach.place
        if found.value is ABSENT:
            message = f"{label} lacks {found.name}"
        else:
            message = f"{found.name} of {label} is {shown(place, found.value)}, which {breach.problem}"
        is_written_in_change = found.place and self.diff.index.meeting(place)
        suspects = [place] if is_written_in_change else altered.get(breach.subject.key, [Place(breach.subject)])[:20]
        remedy = f"set {found.setting}: {self.condition.bound}"
        finding = self.finding(
            FindingKind.INVARIANT, message, remedy, suspects if is_new else [], place, subject=breach.lack
        )
        if found.place and finding.change and finding.change.operation == "change":
            finding = replace(finding, place=place)
        return finding if is_new else finding.excused("the base has the same fault")

    def _selected(self, reader: Reader) -> list[Doc]:
        assert self.condition.reference.selector
        selector = self.condition.reference.selector
        may_skip = self.condition.optional and self.condition.bound.default is ABSENT
        nearby = reader.state.limited_to(self._reach)
        holders = nearby.select(selector, clauses_for(self.condition.reference)) if may_skip else []
        return holders or nearby.select(selector) or reader.state.select(selector)

    def _side(self, reader: Reader) -> list[Breach]:
        docs = self._selected(reader)
        self.subjects += docs
        if not docs:
            reader.finds_nothing(str(self.condition.reference.selector))
        return [breach for doc in docs for breach in self._breaches_of(reader, doc)]

    def _breaches_of(self, reader: Reader, doc: Doc) -> list[Breach]:
        reader.at(doc, ("kind",))
        if not self.condition.optional:
            reader.is_single(doc, self.condition.reference.selector, self._reach)
        breaches, is_judged = [], not self.condition.optional
        for reference, base, name in self._wanted(doc):
            values = self._bounded(reader, reader.values(reference, doc, base))
            if self.condition.optional:
                is_judged = is_judged or bool(values)
            elif not values:
                breaches.append(Breach(doc, Found(ABSENT, name, None, base)))
            elif reader is self.before:
                self._holders[doc.key, name] |= {found.holder for found in values if not found.is_default}
            else:
                for holder in _losers(self._holders[doc.key, name], values, doc):
                    default = reader.default(reference, doc, holder)
                    values += default
                    lacking = Found(ABSENT, f"{name} in {step_text(holder[-1])}", None, holder)
                    breaches += [] if default else [Breach(doc, lacking)]
            self._names |= dict.fromkeys(found.setting for found in values)
            breaches += [
                Breach(doc, found, problem) for found in values if (problem := self._fault(reader, doc, found))
            ]
        return breaches if is_judged and reader.is_single(doc, self.condition.reference.selector, self._reach) else []

    def _wanted(self, doc: Doc) -> Iterator[tuple[Reference, Path, str]]:
        """Yields each value that the document must have: a reference, the path that it is relative to, and its name."""
        reference = self.condition.reference
        if reference.default is ABSENT:
            reference = reference._replace(default=self.condition.bound.default)
        for variable in reference.variables:
            yield reference._replace(variables=(variable,)), (), variable.name
        for field in reference.fields:
            for base, rest in in_each_container(field, doc):
                yield (
                    reference._replace(fields=(rest,)),
                    base,
                    f"{rest} in {step_text(base[-1])}" if base else rest.text,
                )

    def _bounded(self, reader: Reader, values: list[Found]) -> list[Found]:
        """Returns the values that the bound judges. In a list of arguments, `extract` skips the other arguments."""
        extract, bounded = self.condition.bound.extract, []
        for found in values:
            place = found.place if found.is_argument else None
            if extract and place and is_another_argument(extract, place.doc.body, place.path, found.value):
                reader.withdraw(found)
            else:
                bounded.append(found)
        return bounded

    def _fault(self, reader: Reader, doc: Doc, found: Found) -> str | None:
        """Returns why the value is out of the bound. If that is in doubt, records an obstacle and returns None."""
        if found.is_opaque:
            return None
        # The bound decides whether a placeholder matters. An empty bound asks only that the value exists.
        reader.withdraw(found)
        bound, text, unknown = self.condition.bound, text_of(found.value), as_unknown(found.value)
        if found.is_default and bound.extract and not bound.extract.occurs_in(text):
            bound = replace(bound, extract=None)
        problem = bound.lone_fault(found.value, found.milli, names_an_image((), found.name))
        fails_as_text = problem is not None and not isinstance(problem, NotKnown)
        place, subject = found.place or Place(doc, found.holder), f"{found.name} of {doc.label}"
        if (fails_as_text or _may_hide_what_is_ruled_out(bound, text)) and _PLACEHOLDER.search(text):
            reader.give_up(f"{subject} is {shown(place, found.value)}, a placeholder", place)
        elif problem and unknown is not None:
            reader.give_up(f"{subject} {unknown.cause}", place, unknown.cure)
        elif not problem and self.condition.bound.slips_under(found.value, found.milli):
            value = shown(place, found.value)
            reader.give_up(f"{subject} is {value}, which is negative, and that often means no limit", place)
        else:
            return problem
        return None


@dataclass(frozen=True)
class Require(Condition):
    reference: Reference
    bound: Bound
    optional: bool = False
    assessment, is_per_resource = RequireAssessment, True

    @classmethod
    def compile(cls, at: Located, names: parts.Names) -> Self:
        if at["optional"].value and "bound" not in at:
            raise at["optional"].error("with `optional` and no `bound`, this asks nothing", "add a `bound`")
        bound = parts.bound(at["bound"], on_lone_value=True) if "bound" in at else Bound()
        return cls(names.reference(at), bound, bool(at["optional"].value))

    def describe(self) -> str:
        if self.optional:
            return f"{self.reference}, where it is set: {self.bound}"
        return f"{self.reference} is set" + (
            "" if self.bound == Bound(default=self.bound.default) else f": {self.bound}"
        )

    def subjects(self) -> list[Selector | None]:
        return [self.reference.selector]

    def references(self) -> list[Reference]:
        return parts.references_in([self.reference])

    def bounds(self) -> list[Bound]:
        return [self.bound]


def _may_hide_what_is_ruled_out(bound: Bound, text: str) -> bool:
    """Whether the text ends in a placeholder that may become a value which `not` excludes, such as the tag `latest`."""
    return text.endswith(("}", ")")) and any(nested.negated for nested in bound.with_nested())


def _losers(holders: set[Path], values: list[Found], doc: Doc) -> list[Path]:
    """Returns the containers that had the value on the base, still exist, and no longer have the value."""
    kept = {found.holder for found in values}
    if any(found.is_default for found in values):
        return []
    # A list item with no name may be a different item on each side, so it is skipped.
    named = (holder for holder in holders - kept if holder and not any(type(step) is int for step in holder))
    return sorted((holder for holder in named if value_at(doc.body, holder) is not ABSENT), key=repr)
