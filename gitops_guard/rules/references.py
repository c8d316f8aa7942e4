"""Reads the values that references name, and records which values were read and which could not be read."""

from typing import Any, NamedTuple

from ..kube.env import any_of, resolve_env
from ..kube.secrets import in_secret
from ..kube.workloads import REPLICAS, container_of, containers, preferring
from ..model.documents import Doc, Place
from ..model.reach import EVERYWHERE, Reach
from ..model.selectors import Selector
from ..model.states import State
from ..policy.parts import Reference
from ..values.amounts import Amount, parse_amount, reads_milli
from ..values.data import ABSENT, Path, as_unknown, leaves, text_of, value_at
from ..values.fields import Field, Pick, short_text
from ..values.flags import is_flag_name
from ..values.globs import Globs
from ..values.tables import Table
from ..values.unknown import WRITE_A_PLAIN_VALUE, Unknown, ends_in_a_gap
from ..values.words import Clause, Word, either, word_in
from .wording import one_of, shown

_WRITTEN_TWICE = "declare `environments`, so that the guard judges what is rendered; or select one file with `file`"
_MOST_FILES_NAMED = 4
_MOST_KEYS_NAMED = 6
_WHOLE = Field("**")
_FIX_OR_RESTORE = "put back what the change took away, or have the rule's owner fix its selector"


class Obstacle(NamedTuple):
    """A reason why a rule cannot be worked out, with its cure."""

    cause: str
    cure: str
    place: Place | None = None
    matches_nothing: bool = False


class Found(NamedTuple):
    value: Any
    name: str
    place: Place | None  # None for a default that the policy gives
    # The part of the document that contains the value, such as a container. If a change removes that whole part, the
    # value does not count as lost.
    holder: Path = ()
    milli: bool = False
    is_default: bool = False
    stands_for: str = ""  # for a default that the policy gives, the name of the missing value
    looked_up: str = ""  # the value as it is written, if a `table` has translated it to `value`

    @property
    def setting(self) -> str:
        """The name that the value would have in a manifest."""
        return self.stands_for or self.name

    @property
    def is_known(self) -> bool:
        return as_unknown(self.value) is None

    @property
    def is_opaque(self) -> bool:
        """Whether the value is unknown, and no part of its text may be read or quoted."""
        return isinstance(self.value, Unknown) and self.value.is_opaque

    @property
    def is_argument(self) -> bool:
        """Whether the value is an item of a list, and not the value of a flag that the reference names."""
        return bool(self.place and type(self.place.path[-1]) is int and not is_flag_name(self.name))


def clauses_for(reference: Reference, each: Field | None = None) -> tuple[Clause, ...]:
    """Returns the words that a file must contain for its documents to have the value.

    With a default, every document has the value, so no words are needed.
    """
    if reference.default is not ABSENT:
        return ()
    words = [field.word for field in reference.fields] + [word_in(variable.name) for variable in reference.variables]
    if reference.variables:
        words.append(Word("envFrom"))
    return either(words) or either([each.word] if each else [])


class Reader:
    """Reads values from one state, and records each read in `reads`.

    Reading an unknown value adds an obstacle to `unknowns`, so a rule cannot pass because it forgot to check.
    """

    def __init__(self, state: State, files: Globs | None = None) -> None:
        self.state = state
        # These globs choose the copy that counts, if an autoscaler or a ConfigMap is written in several files.
        self.files = files
        self._singles: dict[Any, bool] = {}
        self.reads: list[Place] = []
        self.unknowns: list[Obstacle] = []
        self._for_placeholders: dict[Place, Obstacle] = {}  # the obstacles that a rule may withdraw
        # Each `envFrom` entry whose source is not in the repository: its place, its source, and whether the container's
        # `env` sets the variable itself.
        self.passed_over: list[tuple[Place, str, bool]] = []

    def absorb(self, other: "Reader") -> None:
        self.reads += other.reads
        self.unknowns += other.unknowns
        self.passed_over += other.passed_over

    def give_up(self, cause: str, place: Place | None = None, cure: str = WRITE_A_PLAIN_VALUE) -> None:
        self.unknowns.append(Obstacle(cause, cure, place))

    def withdraw(self, found: Found) -> None:
        """Removes the obstacle that a value's placeholders caused.

        A rule calls this if the placeholders do not matter to it, or if it reports them in its own words.
        """
        if found.place and (obstacle := self._for_placeholders.pop(found.place, None)):
            self.unknowns.remove(obstacle)

    def _note_unknown(self, value: Any, subject: str, place: Place) -> None:
        unknown = as_unknown(value)
        if unknown is None:
            return
        obstacle = Obstacle(f"{subject} {unknown.cause}", unknown.cure, place)
        if unknown.is_opaque:
            self.unknowns.append(obstacle)
        elif place not in self._for_placeholders:
            self._for_placeholders[place] = obstacle
            self.unknowns.append(obstacle)

    def finds_nothing(self, what: str) -> None:
        self.unknowns.append(Obstacle(f"nothing matches {what}", _FIX_OR_RESTORE, matches_nothing=True))

    def at(self, doc: Doc, path: Path) -> Any:
        place, value = Place(doc, path), value_at(doc.body, path)
        self.reads.append(place)
        if as_unknown(value) is not None:
            self._note_unknown(value, f"{short_text(path)} of {doc.label}", place)
        return value

    def is_single(self, doc: Doc, selector: Selector | None = None, reach: Reach = EVERYWHERE) -> bool:
        """Whether the resource is written only once. If it is not, records an obstacle.

        A resource that is written twice, such as a Kustomize base and its patch, has no single value.
        """
        files = selector.file if selector else None
        if (doc.key, files) not in self._singles:
            duplicates = self.state.limited_to(reach).copies_of(doc)
            duplicates = [
                duplicate for duplicate in duplicates if not files or (duplicate.file and files.matches(duplicate.file))
            ]
            self._singles[doc.key, files] = self._is_alone(doc, duplicates)
        return self._singles[doc.key, files]

    def is_single_here(self, doc: Doc) -> bool:
        """Like `is_single`, for a document that the selected resource refers to."""
        if (key := (doc.key, self.files, "here")) not in self._singles:
            self._singles[key] = self._is_alone(doc, preferring(self.files, self.state.copies_of(doc)))
        return self._singles[key]

    def _is_alone(self, doc: Doc, duplicates: list[Doc]) -> bool:
        if len(duplicates) > 1:
            files = list(dict.fromkeys(duplicate.file or "the render" for duplicate in duplicates))
            more = f"; {len(files)} files" if files[_MOST_FILES_NAMED:] else ""
            where = ", ".join(files[:_MOST_FILES_NAMED]) + more
            self.give_up(f"{doc.label} is written twice ({where})", Place(duplicates[-1]), _WRITTEN_TWICE)
            # An edit to any of the copies may decide the value, so all the copies count as read.
            self.reads += [
                Place(duplicate, path) for duplicate in duplicates for path in (REPLICAS, ("spec", "maxReplicas"))
            ]
        return len(duplicates) <= 1

    def values(self, reference: Reference, doc: Doc, base: Path = (), whole: bool = False) -> list[Found]:
        """Returns the reference's values in one document, below the path `base`.

        If a match is a map or a list, each scalar in it is a separate value, unless `whole` is set.
        """
        found = []
        for single in _one_by_one(reference):
            if single.variables:
                group = self._variables(single, doc, base)
            else:
                group = self._field(single.fields[0] if single.fields else _WHOLE, doc, base, whole)
            group = self._extracted(single, group) if single.extract else group
            group = group or self.default(single, doc, base)
            found += [self._looked_up(one, single.table) for one in group] if single.table else group
        return found

    def _looked_up(self, found: Found, table: Table) -> Found:
        """Translates a value through the `table`. A default may be written as a key of the table or as a result."""
        if not found.is_known:
            return found
        if (result := table.look_up(found.value)) is not ABSENT:
            key = shown(found.place, found.value) if found.place else text_of(found.value)
            return found._replace(value=result, looked_up=key)
        if not found.place or found.looked_up:
            return found
        cause = f"is {shown(found.place, found.value)}, which is not in the invariant's `table`"
        listed = one_of(key for key, _ in table.rows[:_MOST_KEYS_NAMED])
        cure = f"use a value that the table has, such as {listed}; or ask the invariant's owner to add this one"
        unknown = Unknown(text_of(found.value), cause, cure)
        self._note_unknown(unknown, f"{found.name} of {found.place.doc.label}", found.place)
        return found._replace(value=unknown)

    def by_document(
        self, reference: Reference, doc: Doc | None = None, base: Path = (), whole: bool = False
    ) -> dict[Doc, list[Found]]:
        """Returns the values in each selected document that has any. A reference with no selector reads `doc`."""
        if not reference.selector:
            return {doc: values} if doc and (values := self.values(reference, doc, base, whole)) else {}
        found = {}
        for selected in self.state.select(reference.selector, clauses_for(reference)):
            if values := self.values(reference, selected, (), whole):
                self.is_single(selected, reference.selector)
                found[selected] = values
        return found

    def one(self, reference: Reference, doc: Doc | None = None, base: Path = ()) -> Found | None:
        unknowns = len(self.unknowns)
        by_document = self.by_document(reference, doc, base)
        if selector := reference.selector:
            # If the change moves a label to another resource, the reference follows the label.
            in_sight = {
                holder: values
                for holder, values in by_document.items()
                if not self.state.is_out_of_sight(holder, selector)
            }
            by_document = in_sight or by_document
        found = [value for values in by_document.values() for value in values]
        where = reference.selector or (doc.label if doc else "its resource")
        if not found:
            self.finds_nothing(f"{reference.target} in {where}")
        elif len(found) > 1 and len(self.unknowns) == unknowns:
            cause = f"{reference.target} in {where} has {len(found)} matches, where one is needed"
            self.give_up(
                cause, found[-1].place, "narrow the reference with `namespace` or `file`, or declare `environments`"
            )
        return found[0] if len(found) == 1 else None

    def amount(self, found: Found) -> Amount | None:
        amount = parse_amount(found.value, found.milli)
        if amount and amount.number >= 0:
            return amount
        if not found.is_opaque:
            value = shown(found.place, found.value) if found.place else text_of(found.value)
            problem = "negative, which often means no limit" if amount else "not an amount"
            of = f" of {found.place.doc.label}" if found.place else ""
            self.withdraw(found)
            unknown = as_unknown(found.value)
            cure = WRITE_A_PLAIN_VALUE if unknown is None else unknown.cure
            self.give_up(f"{found.name}{of} is {value}, which is {problem}", found.place, cure)
        return None

    def _field(self, field: Field, doc: Doc, base: Path, whole: bool) -> list[Found]:
        found = []
        is_fixed = not any("*" in step and not isinstance(step, Pick) for step in field.steps[:-1])
        for matched, match, flag in field.matches(value_at(doc.body, base), base):
            for path, value in [(matched, match)] if whole else leaves(match, matched):
                place = Place(doc, path)
                self.reads.append(place)
                if value is None or (value == {} and not whole):
                    continue
                holder = container_of(path) or (base if is_fixed else matched[:-1])
                name = flag or short_text(path)
                if in_secret(doc, path):
                    value = Unknown(text_of(value), "comes from a Secret")
                    self._note_unknown(value, name, place)
                else:
                    self._note_unknown(value, f"{name} of {doc.label}", place)
                found.append(Found(value, name, place, holder, reads_milli(path, flag)))
        return found

    def _variables(self, reference: Reference, doc: Doc, base: Path) -> list[Found]:
        files = (reference.selector and reference.selector.file) or self.files
        found = []
        for path, container in containers(doc):
            if path[: len(base)] != base:
                continue
            env = resolve_env(self.state, doc, path, container, any_of(reference.variables), files)
            is_set_here = any(not setting.through for setting in env.settings.values())
            self.passed_over += [(place, source, is_set_here) for place, source in env.passed_over]
            for name, setting in env.settings.items():
                self.reads += (setting.place, *setting.through)
                variable = Found(setting.value, name, setting.place, path, "cpu" in name.lower())
                # For a value from a Secret, the finding points at the entry that refers to the Secret.
                place = setting.through[0] if variable.is_opaque and setting.through else setting.place
                self._note_unknown(setting.value, f"{name} of {doc.label}", place)
                found.append(variable._replace(place=place))
        return found

    def _extracted(self, reference: Reference, group: list[Found]) -> list[Found]:
        assert reference.extract
        expression = reference.extract
        # In a list of arguments, one item has the value. The other items of that list are skipped.
        lists = {found.place.path[:-1] for found in group if found.place and expression.occurs_in(text_of(found.value))}
        parts = []
        for found in group:
            if found.is_opaque or not found.place:
                parts.append(found)
                continue
            text = text_of(found.value)
            is_other_argument = found.is_argument and found.place.path[:-1] in lists
            # A placeholder at the end may add the very setting that the expression looks for, so the default does not
            # apply. A placeholder in the middle, such as one for a password, does not add a setting.
            takes_default = reference.default is not ABSENT and not ends_in_a_gap(found.value)
            self.withdraw(found)
            if extracted := expression.extract(text):
                part = extracted.group_in(found.value)
                self._note_unknown(part, f"{found.name} of {found.place.doc.label}", found.place)
                parts.append(found._replace(value=part))
            elif expression.occurs_in(text) or not (is_other_argument or takes_default):
                subject = f"{found.name} of {found.place.doc.label}"
                self.give_up(f"`{expression}` does not match {subject} exactly once", found.place)
                parts.append(found._replace(value=Unknown(text, f"does not match `{expression}` exactly once")))
        return parts

    def default(self, reference: Reference, doc: Doc, base: Path) -> list[Found]:
        if reference.default is ABSENT:
            return []
        if isinstance(reference.default, Reference):
            # A default with no selector is looked up beside the value first, and then from the top of the resource.
            nearby = reference.default._replace(default=ABSENT)
            beside = not nearby.selector and base and self.values(nearby, doc, base)
            found = self.one(reference.default, doc, base if beside else ())
            return [found._replace(holder=base, is_default=True)] if found else []
        steps = reference.fields[0].steps if reference.fields else (reference.target,)
        self.reads.append(Place(doc, ("kind",)))
        name = steps[-1]
        default = Found(reference.default, f"{name} (default)", None, base, reads_milli(steps))
        return [default._replace(is_default=True, stands_for=name)]


def _one_by_one(reference: Reference) -> list[Reference]:
    """Splits a reference into one for each field, or into one for each variable if there is a default.

    The default can then replace each missing value separately.
    """
    if len(reference.fields) > 1:
        return [reference._replace(fields=(field,)) for field in reference.fields]
    if reference.variables and reference.default is not ABSENT:
        return [reference._replace(variables=(variable,)) for variable in reference.variables]
    return [reference]
