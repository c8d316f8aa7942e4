"""Decides which of a build's objects a plan can find, and which builds must run because a plan looks for an object."""

import re

from ..kube.served_apis import DEFINITION
from ..model.documents import Doc
from ..values.words import Word
from .controller import Sought
from .nodes import Node
from .output import name_without_hash

# This matches a name that a build gives to something: in YAML, in JSON, or in the `repr` of the build.
_GIVEN_NAME = re.compile(r"""(?:[Nn]ame|Override)["']?\s*[:=]\s*["']?([a-z0-9.-]+)""")
_LETTERS = re.compile(r"[a-z]+")


def findable_docs(node: Node) -> list[Doc]:
    """Returns the documents of a build that other plans can look up.

    A CustomResourceDefinition that only a chart holds is left out, or every chart would have to run before any chart
    could be planned.
    """
    if node.controller.has_children and not node.inputs.needs_helm and not node.inputs.remotes:
        return node.docs
    others = [doc for doc in node.docs if doc.kind != DEFINITION] if node.controller.has_children else []
    return [*others, *(doc for doc in node.docs if doc.kind == DEFINITION and _is_written_in(node, doc))]


def _is_written_in(node: Node, definition: Doc) -> bool:
    return DEFINITION in node.manifest_text and definition.name in node.manifest_text


def may_yield(node: Node, sought: Sought, may_fetch: bool) -> bool:
    """Returns whether a build that has not run may yield the object that a plan looks for."""
    kind, name = sought.kind, sought.name
    if kind == DEFINITION:
        return DEFINITION in node.manifest_text
    is_one_object = bool(name) and "/" not in name
    name = name_without_hash(name) if is_one_object and node.inputs.generated else name
    if node.spells(((Word(name),), (Word(kind),))):
        return True
    if not is_one_object:
        return False
    leads_to_remote = may_fetch and (node.inputs.remotes or node.controller.may_name_chart(node.text))
    if leads_to_remote and _is_worth_a_download(node, sought):
        return True
    return not node.is_literal and kind in node.text and _may_compose(node, name)


def _is_worth_a_download(node: Node, sought: Sought) -> bool:
    """Returns whether to download a remote chart to see if it yields the object.

    A chart deploys to its release's namespace, or to one in its values, so the build must name that namespace. A Secret
    or a source that is not in git is so common that it must not cause every chart to be fetched. So its name must start
    with a name in the build, as a chart's resources start with the name of their release.
    """
    if sought.namespace not in node.text:
        return False
    if sought.kind == "ConfigMap":
        return True
    # Flux puts the target namespace before a release's name.
    names = (f"{sought.name}-", f"{sought.name}-".removeprefix(f"{sought.namespace}-"))
    starts = tuple(f"{given}-" for given in _GIVEN_NAME.findall(node.text))
    return any(name.startswith(starts) for name in names)


def _may_compose(node: Node, name: str) -> bool:
    """Returns whether a prefix, a replacement or a template could join words of the inputs into this name.

    Only letters are compared, because digits and punctuation may come from anywhere.
    """
    return all(_is_joined_from(part, node.words) for part in _LETTERS.findall(name))


def _is_joined_from(part: str, words: frozenset[str]) -> bool:
    ends = [0]
    for end in range(1, len(part) + 1):
        if any(part[start:end] in words for start in ends):
            ends.append(end)
    return ends[-1] == len(part)
