"""Finds the variables that a root has no value for, and those that a variable file would set."""

from ...policy.rules import Terraform
from ..inputs import Layout
from .faults import Budget, Refused
from .files import Files
from .variables import given_to_root


def unset_variables(root: Terraform, layout: Layout) -> list[str]:
    """Returns the root's variables that have no default, and that no file and no key of the policy sets.

    A root that cannot be read has none. Its build reports that fault.
    """
    files = Files(layout)
    try:
        given = given_to_root(root, root.path, files, Budget())
        bodies = [body for file in files.configuration_in(root.path) for _, body in files.parsed(file).pieces]
    except Refused:
        return []
    blocks = (block for body in bodies for block in body.nested("variable"))
    names = (name for block in blocks if "default" not in block.attributes for name in block.labels[:1])
    return [name for name in names if name not in given]


def variables_set_in(path: str, layout: Layout) -> set[str]:
    """Returns the names that a variable file sets. A file that is missing or does not parse sets none."""
    try:
        pieces = Files(layout).parsed(path, is_variables=True).pieces
    except Refused:
        return set()
    return {name for _, body in pieces for name in body.attributes}
