"""The syntax of Terraform and OpenTofu files. It has no extensions: only a `terraform` source selects it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..model.documents import TERRAFORM, Doc, Identity
from ..values.data import ABSENT, Path, slot_of
from .faults import ReadError
from .field_edits import FieldEdit
from .lines import span_between
from .syntax import Reading, Span, Syntax

if TYPE_CHECKING:
    from .hcl.outline import Document
    from .hcl.tree import Block


class TerraformFiles(Syntax):
    name = TERRAFORM

    def parse(self, text: str) -> list[Any]:
        return [document.written.value for document in _outline(text)]

    def read(self, path: str, content: bytes) -> Reading:
        """Reads one document for each block. The labels of a block form its identity, and are not part of its body."""
        try:
            documents = _outline(utf8_text(content))
        except ReadError as error:
            return Reading(error=error)
        return Reading(
            [
                Doc(document.written.value, path, _identity_of(document.block), self.name, content, (index,))
                for index, document in enumerate(documents)
            ]
        )

    def locate(self, text: str, address: tuple[int, ...], path: Path) -> Span:
        written = _outline(text)[address[0]].written
        for step in path:
            members: Any = written.members
            if members is None or (slot := slot_of(written.value, step)) is ABSENT:
                break
            written = members[slot]
        content = text.encode(errors="replace")
        start = written.value_start if written.members is None else written.start
        # The outline counts bytes.
        first, last = (len(content[:position].decode(errors="replace")) for position in (start, written.end))
        return span_between(text, first, last)

    def edit(self, text: str, edits: Sequence[FieldEdit], original: str) -> str:
        from .hcl.edits import edit_hcl

        return edit_hcl(text, edits, original)


def utf8_text(content: bytes) -> str:
    """Decodes UTF-8 with an optional byte order mark, the only encoding that Terraform accepts. Raises ReadError."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ReadError("it is not valid UTF-8", content.count(b"\n", 0, error.start) + 1, "save it as UTF-8") from None


def _outline(text: str) -> list["Document"]:
    # The two HCL parsers are slow to load, and most policies have no Terraform source.
    from .hcl.outline import outline_of

    return outline_of(text.encode(errors="replace"))


def _identity_of(block: "Block") -> Identity | None:
    if not block.type:
        return None
    kind, *names = block.labels if block.type == "resource" and block.labels else (block.type, *block.labels)
    return Identity(TERRAFORM, kind, "", ".".join(names) or block.type)
