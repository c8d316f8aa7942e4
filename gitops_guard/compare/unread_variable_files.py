"""Finds the Terraform variable files that a root seems to need, but that the policy does not list.

Such a file is judged as a plain file. A permit for it would let an author drop a database's key, and no forbid on
databases would see that.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..policy.rules import Policy, Terraform
from .membership import Membership

_ENDINGS = (".tfvars", ".tfvars.json")


class UnreadFile(NamedTuple):
    path: str
    environment: str  # one in which a root has no value for a variable that the file sets

    @property
    def problem(self) -> str:
        return f"no environment reads {self.path}, so no rule on a resource sees what its variables do"

    @property
    def cure(self) -> str:
        return "list it under `var_files` of the Terraform root that uses it, or under `ignore` if no root does"


def unread_variable_files(paths: Iterable[str], membership: Membership) -> Iterator[UnreadFile]:
    """Yields each of these files that no root reads, and that sets a variable for which a root has no value."""
    candidates = [path for path in paths if path.endswith(_ENDINGS) and membership.is_visible(path)]
    unread = [path for path in candidates if not membership.is_input(path)]
    roots = _roots_of(membership.policy) if unread else {}
    if not roots:
        return
    # Terraform's parsers are slow to import, so a check imports them only if it has a root.
    from ..render.inputs import Layout
    from ..render.terraform.unset_variables import unset_variables, variables_set_in

    base, proposal = Layout(membership.tree.base), Layout(membership.tree)
    names_in = {path: variables_set_in(path, base) | variables_set_in(path, proposal) for path in unread}
    for environment, own_roots in roots.items():
        unset = {variable for root in own_roots for variable in unset_variables(root, proposal)}
        yield from (UnreadFile(path, environment) for path in unread if names_in[path] & unset)


def _roots_of(policy: Policy) -> dict[str, list[Terraform]]:
    """Returns the Terraform roots of this repository, by environment."""
    roots: dict[str, list[Terraform]] = {}
    for name, environment in policy.environments.items():
        for build in environment.builds:
            if isinstance(build, Terraform) and not build.git:
                roots.setdefault(name, []).append(build)
    return roots
