"""Parses a renderer's output into documents, and removes the hashes that generators add to names."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..model.documents import Doc, identity_of
from ..read.faults import Ambiguity, ReadError
from ..read.files import Reading, read_manifests
from ..values.data import list_at, map_at, text_of
from ..values.unknown import Unknown, sliced
from .inputs import BuildInputs, Stop
from .plans import Finish
from .specs import texts_by_keys
from .unknown_fields import with_computed_unknown, with_unknowns

SEPARATOR = re.compile(rb"^---[ \t]*(?:#[^\n]*)?\r?\n", re.MULTILINE)
_HASHED = re.compile(r"(.+)-[245-9bcdfghkmt]{10}")
_HASH = re.compile(rb"-[245-9bcdfghkmt]{10}\b")


class Printed(NamedTuple):
    """A program's output, with what its builder found out on the way."""

    text: bytes
    chart_crds: bytes = b""  # the files of a chart's `crds/` folders, where the controller applies them apart
    stops: tuple[Stop, ...] = ()
    # If true, `text` is the output of an install. None means that no upgrade was tried.
    upgrade_fails: bool | None = None
    # The outputs of more renders, with other values in place of a release's unknown values.
    with_other_values: tuple[bytes, ...] = ()


@dataclass(slots=True)
class Output:
    docs: list[Doc] = field(default_factory=list)
    ambiguities: list[Ambiguity] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    upgrade_fails: bool | None = None  # as in `Printed`
    secrets: frozenset[str] = frozenset()  # values that only the build knows to be secret
    manifests: dict[Hashable, str] | None = None  # if the build knows it, the file of each resource, by its key

    def new_ambiguity(self, base: "Output") -> Ambiguity | None:
        existing = Counter(ambiguity.problem for ambiguity in base.ambiguities)
        extra = Counter(ambiguity.problem for ambiguity in self.ambiguities) - existing
        return next((ambiguity for ambiguity in self.ambiguities if ambiguity.problem in extra), None)


class OutputReader:
    """Parses renders. A document with the same text in two renders is shared, so it is parsed and compared once."""

    def __init__(self) -> None:
        self._readings: dict[tuple[bytes, bytes | None, str | None, bool], Reading] = {}
        self._unhashed: dict[Doc, Doc] = {}

    def read(self, printed: Printed, inputs: BuildInputs, finish: Finish) -> Output:
        """Returns the documents of a render, as the controller would apply them. Raises ReadError or Failed."""
        output = Output(upgrade_fails=printed.upgrade_fails)
        crds = SEPARATOR.split(printed.chart_crds) if printed.chart_crds else []
        chunks = [*crds, *SEPARATOR.split(printed.text)]
        for position, chunk in enumerate(chunks):
            is_chart_crd = position < len(crds)
            reading = self._reading(finish.text(chunk), finish.marked_text(chunk), inputs.namespace, is_chart_crd)
            output.docs += reading.docs or ()
            output.ambiguities += reading.ambiguities
        for other_text in printed.with_other_values:
            output.docs = _with_computed_unknown(output.docs, other_text)
        # A document that is written twice must count twice, so each repeat becomes an object of its own.
        counts: Counter[Doc] = Counter()
        for index, doc in enumerate(output.docs):
            counts[doc] += 1
            output.docs[index] = doc if counts[doc] == 1 else replace(doc)
        if names := _generated_names(output.docs, inputs):
            output.docs = [
                self._without_hashes(doc, names) if _HASH.search(doc.content) else doc for doc in output.docs
            ]
        output.docs = finish.docs(output.docs)
        output.stops = [*printed.stops, *inputs.stops, *finish.stops(chunks, output.docs, inputs)]
        return output

    def _reading(self, text: bytes, marked_text: bytes | None, namespace: str | None, is_chart_crd: bool) -> Reading:
        if marked_text == text:
            marked_text = None
        key = text, marked_text, namespace, is_chart_crd
        if key not in self._readings:
            self._readings[key] = _read_chunk(*key)
        return self._readings[key]

    def _without_hashes(self, doc: Doc, names: dict[str, str]) -> Doc:
        body = renamed(doc.body, names)
        known = self._unhashed.get(doc)
        if not known or known.body != body:
            known = self._unhashed[doc] = replace(doc, body=body, identity=identity_of(body), deployed=doc.body)
        return known


def _read_chunk(text: bytes, marked_text: bytes | None, namespace: str | None, is_chart_crd: bool) -> Reading:
    reading = read_manifests(text)
    docs = reading.docs or []
    if marked_text is not None:
        marked_bodies = [doc.body for doc in read_manifests(marked_text).docs or ()]
        bodies = with_unknowns([doc.body for doc in docs], marked_bodies)
        docs = [replace(doc, body=body) for doc, body in zip(docs, bodies, strict=True)]
    if is_chart_crd:
        docs = [replace(doc, is_chart_crd=True) for doc in docs]
    return Reading([_in_namespace(doc, namespace) for doc in docs], ambiguities=reading.ambiguities)


def _with_computed_unknown(docs: list[Doc], other_text: bytes) -> list[Doc]:
    try:
        others = {doc.key: doc.body for doc in read_manifests(other_text).docs or () if doc.identity}
    except ReadError:
        return docs  # The guard chose the value that spoils this output, so it is not the author's fault.
    bodies = ((doc, with_computed_unknown(doc.body, others.get(doc.key, doc.body))) for doc in docs)
    return [doc if body is doc.body else replace(doc, body=body) for doc, body in bodies]


def _in_namespace(doc: Doc, namespace: str | None) -> Doc:
    if not namespace or not doc.identity or doc.namespace:
        return doc
    body = doc.body | {"metadata": doc.body["metadata"] | {"namespace": namespace}}
    return replace(doc, body=body, identity=identity_of(body))


def name_without_hash(name: str) -> str:
    match = _HASHED.fullmatch(name)
    return match[1] if match else name


def deployed_name(doc: Doc) -> str:
    """Returns the name that a resource has in the cluster, with its generator's hash."""
    identity = identity_of(doc.deployed)
    return identity.name if identity else doc.name


def hashed_references(doc: Doc, name: str) -> set[str]:
    """Returns the hashed names that kustomize put in place of `name` in a parent's `valuesFrom` or `substituteFrom`."""
    spec = map_at(doc.deployed, "spec")
    references = [*list_at(spec, "valuesFrom"), *list_at(spec, "postBuild", "substituteFrom")]
    texts = (text_of(map_at(reference).get("name", "")) for reference in references)
    return {text for text in texts if text != name and name_without_hash(text) == name}


def hashed_names(doc: Doc) -> dict[str, str]:
    """Returns the generated names that kustomize wrote into a resource, as a map from the plain to the hashed name."""
    texts = (text for _, text in texts_by_keys(doc.deployed) if _HASHED.fullmatch(text))
    kept = {text for _, text in texts_by_keys(doc.body)}
    return {name_without_hash(text): str(text) for text in texts if text not in kept}


def _generated_names(docs: list[Doc], inputs: BuildInputs) -> dict[str, str]:
    names = {}
    for doc in docs:
        match = _HASHED.fullmatch(doc.name) if doc.kind in ("ConfigMap", "Secret") else None
        # A remote base may have generators that the guard has not read.
        if match and (inputs.remotes or any(name in match[1] for name in inputs.generated)):
            names[doc.name] = match[1]
    return names


def renamed(value: Any, names: dict[str, str]) -> Any:
    if type(value) is dict:
        return {key: renamed(child, names) for key, child in value.items()}
    if type(value) is list:
        return [renamed(child, names) for child in value]
    if type(value) in (str, Unknown) and value in names:
        name = names[value]
        return sliced(value, 0, len(name)) if len(name) < len(value) else name
    return value
