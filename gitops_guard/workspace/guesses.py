"""Suggests an existing name ("did you mean") for a selector, field or variable that matches nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from ..errors import nearest
from ..kube.workloads import containers
from ..model.documents import Doc
from ..model.selectors import Selector
from ..values.data import children, leaves, map_at, text_of
from ..values.fields import Field, path_text, step_text, variable_at
from ..values.globs import is_literal
from .inventory import Inventory

_LIKENESS_OF_A_TYPO = 0.88
_MOST_DOCS = 200


class Guess(NamedTuple):
    written: str
    existing: str

    @property
    def is_typo(self) -> bool:
        """True if the names are so close that the written one is a typo, and not a name for something new."""
        return SequenceMatcher(None, self.written.lower(), self.existing.lower()).ratio() >= _LIKENESS_OF_A_TYPO

    def __str__(self) -> str:
        return f"did you mean `{self.existing}`?"


def guess(written: str, known: Iterable[str]) -> Guess | None:
    names = sorted(set(known))
    existing = nearest(written, names) if written not in names else None
    return Guess(written, existing) if existing else None


def guess_selector(selector: Selector, inventory: Inventory) -> Guess | None:
    return next(filter(None, _selector_guesses(selector, inventory)), None)


def _selector_guesses(selector: Selector, inventory: Inventory) -> Iterator[Guess | None]:
    if selector.file and not inventory.files(selector.file):
        yield from (_guess_file(pattern, inventory.paths) for pattern in selector.file.wanted)
        return
    docs = inventory.resources
    if selector.resource:
        named = [doc for doc in docs if Selector(selector.resource).matches(doc, None)]
        if not named:
            yield from (_guess_resource(pattern, docs) for pattern in selector.resource.wanted)
            return
        docs = named
    for pattern in selector.namespace.wanted if selector.namespace else ():
        yield guess(pattern, (doc.namespace for doc in docs if doc.namespace))
    labels = {
        f"{key}: {text_of(value)}" for doc in docs for key, value in map_at(doc.body, "metadata", "labels").items()
    }
    yield from (guess(f"{key}: {value}", labels) for key, value in selector.labels)
    if selector.file and (selector.resource or selector.namespace or selector.labels):
        elsewhere = (match.doc.file for match in inventory.select(replace(selector, file=None)))
        yield guess(str(selector.file), filter(None, elsewhere))


def _guess_resource(pattern: str, docs: list[Doc]) -> Guess | None:
    head, _, name = pattern.partition("/")
    kind = head.partition(".")[0]
    of_kind = [doc for doc in docs if doc.kind.lower() == kind.lower() or not is_literal(kind)]
    if not of_kind:
        return guess(pattern, (f"{doc.kind}/{doc.name if is_literal(name) else name}" for doc in docs))
    if "." in head and (named := [doc for doc in of_kind if doc.identity and name in (doc.name, "*")]):
        return guess(pattern, (f"{doc.kind}.{doc.identity.group}/{name}" for doc in named if doc.identity))
    namesakes = [doc.label for doc in docs if doc.name == name]
    # Only the names are compared, because a shared kind would make any two resources look alike.
    close = nearest(name, sorted({doc.name for doc in of_kind}))
    return Guess(pattern, f"{head}/{close}") if close else guess(pattern, namesakes)


def _guess_file(pattern: str, paths: list[str]) -> Guess | None:
    steps = pattern.split("/")
    fixed = next((index for index, step in enumerate(steps) if not is_literal(step)), len(steps))
    if fixed == len(steps):
        return guess(pattern, paths)
    folders = {"/".join(path.split("/")[:fixed]) for path in paths if path.count("/") >= fixed}
    close = guess("/".join(steps[:fixed]), folders) if fixed else None
    return Guess(pattern, "/".join((close.existing, *steps[fixed:]))) if close else None


def guess_variable(name: str, docs: list[Doc]) -> Guess | None:
    names = (variable_at(path) for doc in docs for path, _ in leaves(doc.body))
    return guess(name, filter(None, names))


def has_variable_elsewhere(name: str, docs: list[Doc]) -> bool:
    """Tells whether a container lists the variable without a plain value."""
    entries = (step for doc in docs for _, container in containers(doc) for step, _ in children(container.get("env")))
    return any(step_text(step) == name for step in entries)


def guess_field(field: Field, docs: list[Doc]) -> Guess | None:
    """Suggests a field by correcting the first key that matches nothing, or else by finding its last key elsewhere."""
    docs = docs[:_MOST_DOCS]
    for length in range(len(field.steps) - 1, -1, -1):
        holders = [doc.body for doc in docs]
        if length:
            holders = [value for body in holders for _, value in field.split(length)[0].find(body)]
        if not holders:
            continue
        if field.steps[length - 1 : length] == ("**",):
            steps = {step for holder in holders for path, _ in leaves(holder) for step in path}
        else:
            steps = {step for holder in holders for step, _ in children(holder)}
        wrong = field.steps[length]
        close = guess(wrong, map(step_text, steps))
        if close and field.text.count(wrong) == 1:
            return Guess(field.text, field.text.replace(wrong, close.existing))
        break
    paths = {path for doc in docs for path, _ in leaves(doc.body) if path}
    alike = [path for path in paths if step_text(path[-1]) == field.steps[-1]]
    return Guess(field.text, min(map(path_text, alike), key=lambda text: (len(text), text))) if alike else None
