"""Decides whether the paths of a Flux Kustomization are paths in this repository."""

from collections.abc import Iterable

from ...kube.controllers import source_address
from ...model.documents import Doc
from ...render.flux.start import BOOTSTRAPPED, Start
from ...render.specs import text_at
from ...values.addresses import repository_key
from .mentions import Mentions, Role


class Sources:
    def __init__(self, mentions: Iterable[Mentions], start: Start | None, addresses: tuple[str, ...]) -> None:
        """`mentions` come from all the files that a cluster may read."""
        mentions = list(mentions)
        self._sources = [source for found in mentions for source in found.sources]
        self._own_names = {BOOTSTRAPPED, start.name if start else BOOTSTRAPPED}
        first = [source_address(source) for source in self._sources if source.name in self._own_names]
        first += [text_at(start.instance.spec, "sync", "url")] if start and start.instance else []
        self._own_addresses = {*addresses, *map(repository_key, first)}
        in_patches = (mention.role for found in mentions for mention in found.paths if not mention.parent)
        self._are_as_written = {Role.SOURCE, Role.ADDRESS}.isdisjoint(in_patches) and "$" not in "".join(first)

    def builds_elsewhere(self, parent: Doc | None) -> bool:
        """Returns whether a Kustomization certainly builds the files of another source.

        An ExternalArtifact counts as another source, because its files are followed from the generator that copies
        them.
        """
        if not parent or parent.kind != "Kustomization" or not self._are_as_written:
            return False
        kind, name = (text_at(parent.body, "spec", "sourceRef", key) for key in ("kind", "name"))
        if kind == "ExternalArtifact":
            return True
        # A build may add a prefix or a suffix to a source's name.
        named = [source for source in self._sources if source.name in name or "$" in source.name]
        is_own = any(own in name for own in self._own_names) or any(map(self._may_hold_own_files, named))
        return any(source.name == name for source in named) and not is_own

    def _may_hold_own_files(self, source: Doc) -> bool:
        address = source_address(source)
        return "$" in address or repository_key(address) in self._own_addresses
