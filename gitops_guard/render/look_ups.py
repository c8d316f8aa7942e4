"""How a plan finds an object in the output of another build, and which builds must run for that."""

from ..kube.served_apis import DEFINITION
from ..model.documents import Doc
from ..values.words import Word
from .controller import Query
from .nodes import Node


def findable_docs(node: Node) -> list[Doc]:
    """A definition that only a chart holds is left out. Every chart would have to run before any could be planned."""
    if not node.inputs.needs_helm and not node.inputs.remotes:
        return node.docs
    return [doc for doc in node.docs if doc.kind != DEFINITION or _is_written_in(node, doc)]


def _is_written_in(node: Node, definition: Doc) -> bool:
    return DEFINITION in node.manifest_text and definition.name in node.manifest_text


def may_yield(node: Node, query: Query) -> bool:
    """Whether a build that has not run may hold what a plan looks for."""
    kind, name = query
    if kind == DEFINITION:
        return DEFINITION in node.manifest_text
    return node.spells(((Word(name),), (Word(kind),)))
