"""Works out which place in a file a rendered value came from.

Helm and Kustomize do not say where a value came from, so this module infers that from clues. A *clue* compares one
written value with one rendered value: the same resource under a related name, the same path, the same value, and so on.
To choose among written places, each function tells `_closest` which clues it needs and which clues it prefers.

| function                      | finds                                                       |
| ----------------------------- | ----------------------------------------------------------- |
| `Origins.certain_source_of`   | the one edit that makes exactly the same change             |
| `Origins.source_of`           | the edit that most likely caused a rendered change          |
| `Origins.source_of_value`     | the edit that sets one value of a created document          |
| `written_places`              | the written place of each value that a change sets          |
| `copies_of`, `sole_origin_of` | the inputs that hold a rendered value, edited or not        |
| `overriding_values`           | the later values file that wins over an edit                |

This module runs no renderer. If clues are not enough, a caller that has a renderer runs an experiment:
`compare/cause_search.py` undoes edits, and `scope/written_values.py` marks values.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from ..kube.chart_values import value_in_file
from ..model.changes import Change
from ..model.documents import PLAIN, Doc, Place, is_related
from ..read.embedded import embedded
from ..read.spans import LINES, lines_of, text_of_file
from ..values.data import ABSENT, Path, leaves, opened, same, text_of, value_at
from .leaves import differences

# A sweeping change has thousands of edits and of effects, and to compare every pair would take quadratic time.
_MOST_COMPARED = 200


class _Value(NamedTuple):
    """A value in a document. Its fields are named like those of `Change`, so that a clue can read either type."""

    doc: Doc
    path: Path
    new: Any
    old: Any = ABSENT

    @classmethod
    def at(cls, doc: Doc, path: Path) -> "_Value":
        return cls(doc, path, value_at(doc.body, path))

    @property
    def place(self) -> Place:
        return Place(self.doc, self.path)


_Fact = Change | _Value
_Written = TypeVar("_Written", bound=_Fact)
# A clue takes the written value and the rendered one. A higher result is a closer match, and 0 is no match.
_Clue = Callable[[_Fact, _Fact], int]


def _closest(
    rendered: _Fact, candidates: Iterable[_Written], needs: Sequence[_Clue] = (), prefers: Sequence[_Clue] = ()
) -> list[_Written]:
    """Returns the candidates that best explain a rendered value, in their original order.

    A candidate must have every clue in `needs`. The clues in `prefers` then break ties, in order.
    """
    found = list(candidates)
    for clue in needs:
        found = [written for written in found if clue(written, rendered)]
    for clue in prefers:
        if len(found) <= 1:
            break
        scores = [clue(written, rendered) for written in found]
        best = max(scores)
        found = [written for written, score in zip(found, scores, strict=True) if score == best]
    return found


def _sole(found: list[_Written]) -> _Written | None:
    return found[0] if len(found) == 1 else None


# Clues in the resource


def _same_resource(written: _Fact, rendered: _Fact) -> bool:
    return is_related(written.doc, rendered.doc)


def _same_name(written: _Fact, rendered: _Fact) -> bool:
    return written.doc.name == rendered.doc.name


def _longer_name(written: _Fact, rendered: _Fact) -> int:
    """Both `api` and `api-worker` are related to `prod-api-worker`, and the longer name explains more of it."""
    return len(written.doc.name)


def _same_namespace(written: _Fact, rendered: _Fact) -> bool:
    """An overlay may give any namespace to a manifest that has none."""
    return written.doc.namespace in (rendered.doc.namespace, "")


# Clues in the path


def _same_path(written: _Fact, rendered: _Fact) -> bool:
    return written.path == rendered.path


def _same_key(written: _Fact, rendered: _Fact) -> bool:
    return written.path[-1:] == rendered.path[-1:]


def _key_is_part_of_key(written: _Fact, rendered: _Fact) -> bool:
    """The chart value `max` is a part of `maxReplicas`."""
    return bool(written.path and rendered.path) and str(written.path[-1]).lower() in str(rendered.path[-1]).lower()


def _path_names_the_target(written: _Fact, rendered: _Fact) -> bool:
    """The chart value `worker.replicas` names the Deployment `shop-worker`."""
    rendered_steps = [str(step) for step in rendered.path[:-1]]
    return any(word in rendered.doc.name or word in rendered_steps for word in map(str, written.path))


# Clues in the value


def _same_value(written: _Fact, rendered: _Fact) -> bool:
    return same(written.new, rendered.new)


def _equal_value(written: _Fact, rendered: _Fact) -> bool:
    """Unlike `_same_value`, this clue treats `1`, `1.0` and `true` as equal."""
    return bool(written.new == rendered.new)


def _same_old_value(written: _Fact, rendered: _Fact) -> bool:
    return same(written.old, rendered.old)


def _overlapping_text(written: _Fact, rendered: _Fact) -> bool:
    """A written tag is part of a rendered image. A rendered value is part of a written literal, such as `SIZE=5`."""
    if written.new is ABSENT or rendered.new is ABSENT:
        return False
    written_text, rendered_text = text_of(written.new), text_of(rendered.new)
    return written_text in rendered_text or rendered_text in written_text


def _text_is_new_there(written: _Fact, rendered: _Fact) -> bool:
    return text_of(written.new) not in text_of(rendered.old)


def _is_a_switch(written: _Fact, rendered: _Fact) -> bool:
    """A boolean such as `enabled` is the most likely cause when a whole resource is created or deleted."""
    return text_of(written.new) in ("true", "false")


def _longer_text(written: _Fact, rendered: _Fact) -> int:
    return len(text_of(written.new))


_LIKENESS = (_same_name, _same_path, _same_resource, _same_key, _path_names_the_target, _same_old_value)


# Questions about values, edited or not


def copies_of(rendered: Place, inputs: Iterable[Doc]) -> list[Place]:
    """Returns the manifests and patches that hold a rendered value, at the same path of the same resource."""
    value = _Value.at(rendered.doc, rendered.path)
    if value.new is ABSENT:
        return []
    candidates = (_Value.at(doc, rendered.path) for doc in inputs if doc.kind == rendered.doc.kind)
    return [written.place for written in _closest(value, candidates, needs=[_same_resource, _same_value])]


def sole_origin_of(rendered: Place, inputs: Sequence[Doc]) -> Place | None:
    """Returns the one place in the inputs that could have written a rendered value, or None."""
    places = copies_of(rendered, inputs)
    value = _Value.at(rendered.doc, rendered.path)
    if not places and isinstance(value.new, bool):
        # A chart usually renders a boolean under the same key that its values file uses.
        settings = (setting for doc in inputs if not doc.identity for setting in _values_in(doc))
        places = [written.place for written in _closest(value, settings, needs=[_same_key, _same_value])]
    return places[0] if len(places) == 1 else None


def overriding_values(edit: Change, later_files: Sequence[Doc]) -> Place | None:
    """Returns the place in a later values file that wins over an edit, unless that place holds the same value."""
    # Helm replaces a list whole, so a later list wins over every item of an earlier one.
    path = value_in_file(edit.path).keys
    for doc in reversed(later_files):
        winner = _Value.at(doc, path)
        if winner.new is not ABSENT:
            return None if _same_value(_Value.at(edit.doc, path), winner) else winner.place
    return None


class RenderedResources:
    """Finds the rendered resources that a written manifest has become."""

    def __init__(self, docs: list[Doc]) -> None:
        self._docs = docs
        self._by_resource: dict[str | None, list[Doc]] = defaultdict(list)
        for doc in docs:
            self._by_resource[doc.resource].append(doc)

    def made_from(self, written: Doc) -> list[Doc]:
        """Returns the resources of the same name or, if there is none, those of a related name."""
        return self._by_resource.get(written.resource) or [doc for doc in self._docs if is_related(written, doc)]


def _values_in(doc: Doc) -> Iterator[_Value]:
    return (_Value(doc, path, value) for path, value in leaves(doc.body))


# Questions about changes


class Origins:
    """The edits that may have caused the rendered changes of one build.

    Each method returns a *part* of an edit: the edit itself, or one value in a new document, a patch or a template.
    """

    def __init__(self, edits: Iterable[Change]) -> None:
        self.whole: dict[Change, Change] = {}  # maps each part to the edit that contains it
        # These two indexes find the candidates that have the same outcome as a rendered change.
        self._in_edit: dict[tuple[Change, Hashable], list[Change]] = defaultdict(list)
        self._in_manifests: dict[Hashable, dict[str, list[Change]]] = defaultdict(lambda: defaultdict(list))
        for edit in edits:
            for part in _parts_of(edit):
                self.whole[part] = edit
                self._in_edit[edit, _outcome(part)].append(part)
                if part.doc.identity and part.doc.file:
                    self._in_manifests[_outcome_at_path(part)][part.doc.name].append(part)

    def certain_source_of(self, change: Change) -> Change | None:
        """Returns the only part that makes exactly this change, at the same path of the same resource, or None."""
        part = _sole(_closest(change, self._with_closest_name(change), prefers=[_same_namespace]))
        return part if part and _same_old_value(part, change) else None

    def _with_closest_name(self, change: Change) -> list[Change]:
        by_name = self._in_manifests.get(_outcome_at_path(change), {})
        rendered_name = change.doc.name
        if rendered_name in by_name:
            return by_name[rendered_name]
        one_of_each_name = (parts[0] for name, parts in by_name.items() if name in rendered_name)
        closest = _sole(_closest(change, one_of_each_name, needs=[_same_resource], prefers=[_longer_name]))
        return by_name[closest.doc.name] if closest else []

    def source_of(self, change: Change, edits: list[Change]) -> Change | None:
        """Returns the part of these edits that most likely caused a change.

        If there is no clue, returns the first edit.
        """
        edits = edits[:_MOST_COMPARED]
        outcome = _outcome(change)
        parts = (part for edit in edits for part in self._in_edit.get((edit, outcome), ())[:_MOST_COMPARED])
        # Any file may set a value, but only a resource's own manifest is created or deleted together with it.
        needs = [] if change.operation == "change" else [_same_resource]
        switches = _closest(change, edits, needs=[_is_a_switch]) if change.operation != "change" else []
        found = (
            _closest(change, parts, needs, prefers=_LIKENESS)
            or switches
            or _closest(change, edits, needs=[_overlapping_text], prefers=[_text_is_new_there, _longer_text])
            or edits
        )
        return found[0] if found else None

    def source_of_value(self, shown: Place, edits: Iterable[Change]) -> Change | None:
        """Returns the only part of these edits that sets the value which a created document has at `shown`, or None."""
        value = _Value.at(shown.doc, shown.path)
        parts = (part for edit in edits for part in self._in_edit.get((edit, ("sets", text_of(value.new))), ()))
        return _sole(_closest(value, parts, prefers=[_same_key, _key_is_part_of_key]))


def _outcome(change: Change) -> Hashable:
    """Returns what a change does, regardless of where. Values are compared as text, since a template may quote them."""
    if change.operation != "change":
        return change.operation, change.doc.kind
    if change.new is ABSENT:
        return "removes", text_of(change.old)
    return "sets", text_of(change.new)


def _outcome_at_path(change: Change) -> Hashable:
    return _outcome(change), change.doc.kind, change.path


def source_through_parent(part: Change, source_of_parent: Change) -> Change:
    """Returns the source of a change that comes from `part` of a rendered parent, whose own source is known.

    If the parent's manifest is new, the line of that part is more useful than the first line of the manifest.
    """
    is_in_new_manifest = source_of_parent.operation == "create" and _same_resource(source_of_parent, part)
    if is_in_new_manifest and part.path:
        return replace(part, after=source_of_parent.doc)
    return source_of_parent


class WrittenPlace(NamedTuple):
    shown: Place  # in the changed document, which may be a rendered one
    written: Place  # in a file
    old: Any  # what the file held there before


def written_places(change: Change) -> Iterator[WrittenPlace]:
    """Yields the place in a file of each value that a change sets, if the change's source shows it."""
    source = change if change.doc.is_written else change.source
    if not source or not source.after or source.doc.syntax == PLAIN:
        return
    if not change.after or change.is_reorder:
        return
    if change.operation == "change" and source.operation == "change":
        yield WrittenPlace(Place(change.doc, change.path), Place(source.doc, source.path), source.old)
    elif change.operation == "change" and source.operation == "create":
        yield from _places_in_new_document([_Value(change.doc, change.path, change.new)], source.doc)
    elif change.operation == "create" and source.operation == "create":
        yield from _places_in_new_document(_values_in(change.doc), source.doc)
    elif change.operation == "create":
        for path, edit in (change.value_sources or {}).items():
            yield WrittenPlace(Place(change.doc, path), Place(edit.doc, edit.path), edit.old)


def _places_in_new_document(shown: Iterable[_Value], doc: Doc) -> Iterator[WrittenPlace]:
    by_path = {written.path: written for written in _values_in(doc)}
    for value in shown:
        # Most values keep their path, so a lookup avoids searching the whole document.
        written = by_path.get(value.path)
        if not (written and _equal_value(written, value)):
            written = _sole(_closest(value, by_path.values(), needs=[_equal_value]))
        if written:
            yield WrittenPlace(value.place, written.place, ABSENT)


# The parts of an edit


def _parts_of(edit: Change) -> Iterator[Change]:
    yield edit
    is_to_patch_text = edit.path[-1:] == ("patch",) or edit.path[-2:-1] == ("patchesStrategicMerge",)
    if edit.operation == "create" and edit.doc.body is not ABSENT:
        yield from (Change("change", None, edit.doc, path, ABSENT, value) for path, value in leaves(edit.doc.body))
    elif is_to_patch_text:
        yield from _parts_of_patch(edit)
    elif edit.after and edit.after.syntax == PLAIN:
        yield from _parts_of_template(edit.before, edit.after)


def _parts_of_patch(edit: Change) -> Iterator[Change]:
    """Yields the fields that differ inside a patch which a kustomization holds as text."""
    old_patch, new_patch = embedded(edit.old, "patch.yaml"), embedded(edit.new, "patch.yaml")
    has_fields = opened(new_patch) is not new_patch
    if not has_fields:
        return
    doc = edit.doc.with_value(edit.path, new_patch)
    for field in differences(opened(old_patch), opened(new_patch), edit.path):
        yield replace(edit, after=doc, path=field.path, old=field.old, new=field.new, kept=field.kept)


def _parts_of_template(before: Doc | None, after: Doc) -> Iterator[Change]:
    """Yields the new lines that have the form `key: value`. A template is not YAML, so a line's number is its path."""
    old_lines = set(lines_of(text_of_file(before.content))) if before else set()
    doc = replace(after, syntax=LINES)
    for number, line in enumerate(lines_of(text_of_file(after.content)), 1):
        value = line.partition(": ")[2].strip(" \"'")
        if value and line not in old_lines:
            yield Change("change", None, doc, (number,), ABSENT, value)
