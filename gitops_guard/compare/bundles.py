"""Reads a large file with many documents, such as an operator's bundle. Only the requested documents are parsed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..model.documents import Doc
from ..read.boundaries import document_spans
from ..read.faults import ReadError
from ..read.files import Reading, read_manifests
from ..read.names import MANIFEST
from ..read.syntaxes import SYNTAXES
from ..repo.search import TextSearch
from ..values.words import KIND, NAME, Clause


class _Parts(Sequence[bytes]):
    """The documents of a file, as bytes. Each one is sliced on demand, so that the file is not in memory twice."""

    def __init__(self, content: bytes, spans: list[slice]) -> None:
        self._content, self._spans = content, spans

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, index: Any) -> Any:
        return self._content[self._spans[index]]


class Bundle:
    def __init__(self, path: str, content: bytes) -> None:
        self._path, self._content, self._parts = path, content, _Parts(content, document_spans(content))
        self._search = TextSearch(self._parts, SYNTAXES[MANIFEST], (NAME, KIND))
        self._docs: dict[int, list[Doc]] = {}

    def meeting(self, clauses: tuple[Clause, ...]) -> list[Doc] | None:
        """Returns the documents that may meet the clauses, or None if the whole file must be read.

        The whole file must be read if it has only one document, or if a requested document does not parse.
        """
        if len(self._parts) < 2:
            return None
        indexes = self._search.search(clauses)
        try:
            for index in set(indexes) - self._docs.keys():
                self._docs[index] = [
                    replace(doc, content=self._content, address=(index, *doc.address[1:]))
                    for doc in read_manifests(self._parts[index], self._path).docs or ()
                ]
        except ReadError:
            return None
        return [doc for index in indexes for doc in self._docs[index]]

    def share_with(self, whole: Reading) -> None:
        """Puts the documents that are already parsed into a reading of the whole file.

        Documents are compared by object identity, so both readings must have the same objects.
        """
        known = {(doc.identity, doc.address): doc for docs in self._docs.values() for doc in docs}
        for docs in (whole.docs or [], whole.good_docs):
            docs[:] = [known.get((doc.identity, doc.address), doc) for doc in docs]
