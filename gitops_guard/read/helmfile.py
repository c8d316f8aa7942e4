"""Reads Helmfile's `.yaml.gotmpl` files. Many of them contain no template action, and so are plain YAML."""

from typing import Any

from ..model.documents import Identity
from .decoding import decode
from .manifests import Manifests
from .syntax import Reading, Syntax


class PlainTemplates(Manifests):
    """A `.gotmpl` file has fields if it is one map with no `{{` anywhere. Otherwise it is a plain file.

    Only a file with one document is read, so that every edit to it stays a `change`, as it is for a plain file.
    """

    name = "gotmpl"
    endings = ("yaml.gotmpl", "yml.gotmpl")
    is_embeddable = False

    def identify(self, body: Any) -> Identity | None:
        """No controller deploys such a file, so a rule about resources must not find one in it."""
        return None

    def read(self, path: str, content: bytes) -> Reading:
        # Go templates also run inside YAML comments and quotes.
        if b"{{" in content or "{{" in decode(content) or super().read(path, content).ambiguities:
            return Reading()
        reading = Syntax.read(self, path, content)
        is_one_map = reading.docs and len(reading.docs) == 1 and type(reading.docs[0].body) is dict
        return reading if is_one_map else Reading()

    def document_spans(self, content: bytes) -> list[slice]:
        return []
