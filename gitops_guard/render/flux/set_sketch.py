"""Sketches the resources of a ResourceSet whose inputs are not known, from its templates alone."""

import re

from ...kube.resource_sets import steps_of
from ...model.documents import Doc
from ...read.files import read_manifests
from ...values.data import list_at
from ..specs import text_at
from .go_yaml import as_go_writes
from .set_templates import ACTION

# This looks like a Flux variable, so a path or a name that contains it counts as unknown.
_ANY_INPUT = "${input}"
_LINE_OF_ACTIONS = re.compile(rf"^[ \t]*(?:{re.escape(_ANY_INPUT)}[ \t]*)+$", re.MULTILINE)


def sketched_resources(resource_set: Doc) -> list[Doc]:
    """Returns the resources with a placeholder for each action, and with every branch taken. Raises ReadError."""
    docs: list[Doc] = []
    for step in steps_of(resource_set).values():
        for template in (*map(as_go_writes, list_at(step, "resources")), text_at(step, "resourcesTemplate")):
            text = _LINE_OF_ACTIONS.sub("", ACTION.sub(_ANY_INPUT, template))
            docs += read_manifests(text.encode(errors="replace")).docs or ()
    return docs
