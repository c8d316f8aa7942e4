"""The interface that each file syntax implements. `syntaxes.py` lists the implementations."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..model.documents import Doc, Identity
from ..values.data import Path
from .decoding import decode
from .faults import MOST_BYTES, Ambiguity, ReadError, too_large
from .field_edits import FieldEdit
from .identities import Identities

# A disguise is a way to write a word without its letters, such as an escape. This maps the first bytes of each disguise
# to a regular expression that finds it.
Disguises = Mapping[bytes, bytes]


@dataclass(slots=True)
class Reading:
    """The documents of a file. `docs` is None for a plain file, and for a broken file, where `error` says why."""

    docs: list[Doc] | None = None
    error: ReadError | None = None
    ambiguities: list[Ambiguity] = field(default_factory=list)
    good_docs: list[Doc] = field(default_factory=list)  # if there is an error, the documents that do parse
    bad_text: str | None = None  # the text of the documents that do not parse, if it was read


class Verbatim(str):
    """The source text of an expression. It is never equal to an ordinary string with the same characters."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Verbatim) and str(self) == str(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class Span(NamedTuple):
    line: int  # from 1, as `lines.py` counts them
    column: int = 0  # from 0
    end: int | None = None  # None: to the end of the line


class Syntax(ABC):
    """A file syntax. A subclass must implement `parse`, `locate` and `edit`. Everything else has a safe default."""

    name: str
    endings: tuple[str, ...] = ()  # file extensions, in lower case and without the first dot
    # The word search skips a file that has neither the word nor a disguise. The words of an identity count too.
    # None means that the disguises are not known, so the search skips no file of this syntax.
    disguises: Disguises | None = None
    # True if one piece of text can supply several values, so that an edit to one of them alters the others.
    has_aliases = False
    # True if a ConfigMap entry with such a name is parsed into fields. The syntax's disguises must be among YAML's.
    is_embeddable = False

    @abstractmethod
    def parse(self, text: str) -> list[Any]:
        """Returns the body of each document, or None for an empty one. Raises ReadError."""

    @abstractmethod
    def locate(self, text: str, address: tuple[int, ...], path: Path) -> Span:
        """Returns the span of a value in the document at this address, or else of the nearest enclosing value.

        An embedded file has one document, so its address is empty.
        """

    @abstractmethod
    def edit(self, text: str, edits: Sequence[FieldEdit], original: str) -> str:
        """Returns the text after the edits, with every other character unchanged. Raises CannotEdit.

        An edit that restores a value copies its text from `original`. The editor parses the result to check it.
        """

    def identify(self, body: Any) -> Identity | None:
        """Returns the identity of the document, or None if it is not a resource."""
        return None

    def identities(self, content: bytes) -> Identities | None:
        """Returns the file's kinds and names, so that a search can skip the file. None means that it must be read."""
        return None

    def read(self, path: str, content: bytes) -> Reading:
        if len(content) > MOST_BYTES:
            return Reading(error=too_large())
        try:
            bodies = self.parse(decode(content, "strict"))
        except UnicodeError:
            return Reading(error=ReadError("it is not valid UTF-8", None, "save it as UTF-8"))
        except ReadError as error:
            return Reading(error=error)
        return Reading(
            [
                Doc(body, path, self.identify(body), self.name, content, (index,))
                for index, body in enumerate(bodies)
                if body is not None
            ]
        )

    def document_spans(self, content: bytes) -> list[slice]:
        """Returns the range of each document, if each can be parsed alone. This saves work in large files."""
        return []

    def line_before_block(self, text: str, address: tuple[int, ...], path: Path) -> int | None:
        """If the file holds the value as a block of text, line for line, returns the line number before it."""
        return None
