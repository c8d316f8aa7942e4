"""Resolves the argument of `scope` to a resource, a file or a folder."""

from typing import NamedTuple

from ..errors import GuardError, nearest
from ..model.documents import PLAIN, Doc, Identity
from ..model.selectors import Selector, resource_globs
from ..values.data import ABSENT
from ..values.globs import is_literal, path_globs
from ..workspace.guesses import guess_selector
from ..workspace.inventory import EVERYTHING, Inventory, Match
from .builds import Builds
from .governors import PageDocument, with_governors


class Asked(NamedTuple):
    subjects: list[PageDocument]
    is_one_resource: bool = False  # one kind and name, in any number of namespaces and environments


def subjects_named(name: str, path: str, builds: Builds) -> Asked:
    """Returns the documents that the name means. Raises GuardError if there are none.

    `path` is the name as a path from the repository's root. The subject need not exist if a permit allows creating it.
    """
    policy, inventory = builds.workspace.policy, builds.workspace.inventory
    selector = Selector(file=path_globs([path, f"{path}/**"] if path != "." else ["**"]))
    if files := inventory.files(selector.file):
        if all(inventory.role_of(file).is_ignored for file in files):
            raise GuardError(f"{path} is under `ignore`", "the guard does not look at it, so no rule applies")
        written = list(inventory.written(selector))
        return _alone([*written, *_rendered_from(written, inventory)])
    unborn, close = [Doc(ABSENT, path, None, PLAIN)], None
    kind, _, rest = name.partition("/")
    if kind and rest and "/" not in rest and not name.startswith("!"):
        selector = Selector(resource_globs([name]))
        if matches := list(inventory.select(selector)):
            return Asked(with_governors(matches, builds), len({match.doc.resource for match in matches}) == 1)
        close = guess_selector(selector, inventory)
        kind, _, group = kind.partition(".")
        unborn.insert(0, Doc({}, None, Identity(group, kind, "", rest)))
    creating = [rule for rule in policy.permits if {"create", "any"} & set(rule.operations)]
    for doc in unborn if is_literal(name) else ():
        matches = [Match(diff, doc) for diff in inventory.diffs]
        if any(rule.selector.matches(doc, match.diff.environment) for rule in creating for match in matches):
            return _alone(matches)._replace(is_one_resource=doc.identity is not None)
    namesakes = [doc.label for doc in inventory.resources if doc.name == name]
    existing = close.existing if close else next(iter(namesakes), None) or nearest(path, inventory.paths)
    cure = f"did you mean `{existing}`?" if existing else "name a resource as Kind/name, or a file by its path"
    raise GuardError(f"there is no resource or file `{name}`, and no rule permits creating it", cure)


def _alone(matches: list[Match]) -> Asked:
    return Asked([PageDocument(match, match) for match in dict.fromkeys(matches)])


def _rendered_from(written: list[Match], inventory: Inventory) -> list[Match]:
    """Returns the resources that these documents render to.

    A manifest or a patch gives the resources with a matching name. A values file gives all rendered resources of its
    environment.
    """
    sources = [match for match in written if match.diff.environment and inventory.is_source(match.doc)]
    rendered = [match for match in inventory.select(EVERYTHING) if match.doc.is_rendered] if sources else []
    return [
        output
        for diff, doc in sources
        for output in rendered
        if output.diff is diff and (not doc.identity or (doc.kind == output.doc.kind and doc.name in output.doc.name))
    ]
