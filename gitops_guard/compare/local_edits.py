"""Decides, without rendering, whether a commit can alter only the resources that it edits."""

from ..kube.controllers import GROUPS
from ..model.documents import Doc
from ..read.files import read_file
from ..read.names import MANIFEST, syntax_of
from ..repo.trees import Blobs, Entry
from ..values.data import map_at, same
from .graph_pair import GraphPair

# Other resources or other builds depend on the content of these kinds.
_READ_BY_OTHERS = (*GROUPS, "Namespace", "CustomResourceDefinition")


def edited_in_place(files: dict[str, tuple[Entry | None, Entry | None]], blobs: Blobs) -> list[Doc]:
    """Returns the edited resources, or an empty list if the commit may alter anything else.

    Every difference must be inside a resource whose metadata stays the same, and that no other resource depends on.
    """
    edited = []
    for path, entries in files.items():
        contents = [blobs.get(entry) for entry in entries if entry and entry.is_file and syntax_of(path) == MANIFEST]
        readings = [read_file(path, content) for content in contents]
        sides = [reading.docs for reading in readings if reading.docs and not reading.ambiguities]
        if len(sides) != 2 or len(sides[0]) != len(sides[1]):
            return []
        pairs = [(old, new) for old, new in zip(*sides, strict=True) if not same(old.body, new.body)]
        if not pairs or not all(_stays_itself(*pair) for pair in pairs):
            return []
        edited += [new for _, new in pairs]
    return edited


def _stays_itself(old: Doc, new: Doc) -> bool:
    is_named = new.identity and old.identity == new.identity and "$" not in new.label
    is_alike = same(map_at(old.body, "metadata"), map_at(new.body, "metadata"))
    return bool(is_named and is_alike and new.kind not in _READ_BY_OTHERS)


def plain_resources(graphs: GraphPair) -> set[str]:
    """Returns the files that are read only as plain resources, by every build that reads them."""
    nodes = graphs.new.nodes
    others = {path for node in nodes for path in node.files.paths - node.plain_resources}
    return {path for node in nodes for path in node.plain_resources} - others
