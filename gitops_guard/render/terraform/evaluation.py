"""Evaluates one root on one tree, and caches the result."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ...kube.terraform import names_a_credential
from ...model.documents import Doc
from ...policy.rules import Terraform
from ...repo.trees import Blobs, Entry
from ...values.data import leaves
from ..inputs import Layout, RenderFault
from ..output import Output
from .documents import Documents
from .faults import OverLimit, Refused
from .files import Files
from .modules import Module, Root, Setting

# A shorter string may well be a name, and masking a name would remove it from the whole report.
_SHORTEST_SECRET = 8
_MOST_KEPT = 4


@dataclass(slots=True)
class Evaluated(Output):
    settings: list[Setting] = field(default_factory=list)


class Evaluation(NamedTuple):
    result: Evaluated | RenderFault
    entries: dict[str, Entry | None]  # every file that the evaluation has read or looked for
    listed: dict[str, list[str]]
    syntaxes: dict[str, str]

    def holds_for(self, layout: Layout) -> bool:
        has_same_files = all(layout.tree.entry(path) == entry for path, entry in self.entries.items())
        return has_same_files and all(layout.below(folder) == paths for folder, paths in self.listed.items())


# Recent evaluations, kept for one run of the guard. Only an evaluation shows which files a root reads, and that must be
# known for both the base and the proposal.
_KEPT: WeakKeyDictionary[Blobs, dict[Terraform, list[Evaluation]]] = WeakKeyDictionary()


def evaluate(source: Terraform, layout: Layout) -> Evaluation:
    kept = _KEPT.setdefault(layout.tree.blobs, {}).setdefault(source, [])
    if found := next((evaluation for evaluation in kept if evaluation.holds_for(layout)), None):
        return found
    files = Files(layout)
    result = _result(source, files)
    evaluation = Evaluation(
        result, {path: layout.tree.entry(path) for path in files.paths}, files.listed, files.syntaxes
    )
    kept[:] = [evaluation, *kept[: _MOST_KEPT - 1]]
    return evaluation


def _result(source: Terraform, files: Files) -> Evaluated | RenderFault:
    try:
        return _evaluated(source, files)
    except RecursionError:
        return RenderFault("its expressions are nested too deeply", "flatten them", is_past_limit=True)
    except Refused as refusal:
        place = ":".join(str(part) for part in (refusal.file, refusal.line) if part)
        problem = f"{place}: {refusal.problem}" if place else refusal.problem
        is_past_limit = isinstance(refusal, OverLimit)
        return RenderFault(problem, refusal.cure, refusal.file or None, is_past_limit=is_past_limit, line=refusal.line)


def _evaluated(source: Terraform, files: Files) -> Evaluated:
    folder = files.resolve_inside(source.path)
    root = Root(source, folder, files)
    documents = Documents(root, Module(root, source.path, root.configuration_in(folder)))
    docs = list(documents.files)
    secrets = frozenset(root.secrets.union(*map(_credentials_in, docs)))
    manifests: dict[Hashable, str] = {doc.key: file for doc, file in documents.files.items() if file}
    return Evaluated(docs, secrets=secrets, manifests=manifests, settings=root.settings)


def _credentials_in(doc: Doc) -> set[str]:
    """Returns the credentials in a document. A line that a report quotes may contain one beside the reported value."""
    texts = ((path, value) for path, value in leaves(doc.body) if type(value) is str and len(value) >= _SHORTEST_SECRET)
    return {text for path, text in texts if isinstance(path[-1], str) and names_a_credential(path[-1])}
