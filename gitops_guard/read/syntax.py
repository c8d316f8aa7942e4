"""What the guard must know of a way to write files. `syntaxes.py` lists the ones that it knows."""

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

# Each way to write a word without its letters: the bytes that it starts with, and an expression that finds it.
Disguises = Mapping[bytes, bytes]


@dataclass(slots=True)
class Reading:
    """A file's documents; `docs` is None for a plain file, and `error` says why if it was meant to have some."""

    docs: list[Doc] | None = None
    error: ReadError | None = None
    ambiguities: list[Ambiguity] = field(default_factory=list)
    good_docs: list[Doc] = field(default_factory=list)  # with an error, the documents that do parse
    bad_text: str | None = None  # and the text of the others, if it was read


class Verbatim(str):
    """An expression, as it stands in its file. It differs from a text of the same letters."""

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
    """A syntax must parse, locate and edit. All else has a safe default."""

    name: str
    endings: tuple[str, ...] = ()  # of its files' names, in lower case and without the first dot
    # The word search skips a file that has neither the word nor a disguise. The words of an identity count too.
    # With None, nobody has said what may hide a word, so the search skips no file of this syntax.
    disguises: Disguises | None = None
    # True if one piece of text can stand for several values, so that an edit to one of them alters the others.
    has_aliases = False
    # True if a ConfigMap's entry with such a name opens into fields. Its disguises must be among those of YAML.
    is_embeddable = False

    @abstractmethod
    def parse(self, text: str) -> list[Any]:
        """The body of each document, or None for an empty one. Raises ReadError."""

    @abstractmethod
    def locate(self, text: str, address: tuple[int, ...], path: Path) -> Span:
        """Where a value of the document at this address is written, or else the nearest parent that the text has.

        An embedded file has one document, and gives no address.
        """

    @abstractmethod
    def edit(self, text: str, edits: Sequence[FieldEdit], original: str) -> str:
        """The text after the edits, with every other character as it was. Raises CannotEdit.

        An edit that restores a value copies its text from `original`. The editor reads the result back.
        """

    def identify(self, body: Any) -> Identity | None:
        """The resource that a document is, if it is one."""
        return None

    def identities(self, content: bytes) -> Identities | None:
        """The search passes over a file whose kinds or names lack a word. With None, it must be read to tell."""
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
        """Where each document lies, if each can be parsed without the others. This spares work in large files."""
        return []

    def line_before_block(self, text: str, address: tuple[int, ...], path: Path) -> int | None:
        """If the value is text that stands in the file line for line, the number of the line before it."""
        return None
