"""Finds the files that may hold some words, without parsing them. It may find too many, but never misses one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

from ..read.faults import MOST_BYTES
from ..read.identities import Identities
from ..read.manifests import YAML_DISGUISES
from ..read.names import MANIFEST, syntax_of
from ..read.syntax import Syntax
from ..read.syntaxes import SYNTAXES
from ..values.data import shared_length
from ..values.words import NAME, Clause, Word, finder_of
from .trees import Tree

_SHORTEST_START = 3


def may_hide_words(content: bytes) -> bool:
    """Returns whether YAML or JSON may hold a word that is not spelled out in it, for example because of an escape."""
    return any(start in content and re.search(pattern, content) for start, pattern in YAML_DISGUISES.items())


class TextSearch:
    """Finds those texts of one syntax that may meet some clauses.

    A word's `key` is checked only if it is one of `keys`. Otherwise the word may be anywhere in the text.
    """

    def __init__(self, texts: Sequence[bytes], syntax: Syntax, keys: tuple[str, ...]) -> None:
        self._texts, self._syntax, self._keys = texts, syntax, keys
        self._spelled: dict[tuple[Clause, ...], Sequence[int]] = {(): range(len(texts))}
        self._found: dict[tuple[Clause, ...], Sequence[int]] = {}
        self._identities: dict[int, Identities | None] = {}

    def search(self, clauses: tuple[Clause, ...]) -> Sequence[int]:
        if not clauses or self._syntax.disguises is None:
            return self._spelled[()]
        if clauses not in self._found:
            anywhere = tuple(tuple(word._replace(key="") for word in clause) for clause in clauses)
            found = sorted(self._disguised.union(self._spelling(anywhere)))
            for clause in clauses:
                if found and any(all(word.key == key for word in clause) for key in self._keys):
                    found = list(self._holding_at_key(found, clause))
            self._found[clauses] = found
        return self._found[clauses]

    def _spelling(self, clauses: tuple[Clause, ...]) -> Sequence[int]:
        """Returns the indexes of the texts that hold a word of every clause, at any position."""
        if clauses not in self._spelled:
            among = self._spelling(clauses[:-1])
            found = {index for pattern in _patterns(clauses[-1]) for index in self._matching(among, *pattern)}
            self._spelled[clauses] = sorted(found)
        return self._spelled[clauses]

    @cached_property
    def _disguised(self) -> set[int]:
        disguises = self._syntax.disguises or {}
        return {index for disguise in disguises.items() for index in self._matching(self._spelled[()], *disguise)}

    def _holding_at_key(self, among: list[int], clause: Clause) -> Iterator[int]:
        """Yields the texts that may hold a word of the clause at its key.

        A name such as `api` also appears in the labels and containers of many other resources.
        """
        key, holds_a_word, known = clause[0].key, finder_of(clause), self._identities
        for index in among:
            if index not in known:
                known[index] = self._syntax.identities(self._texts[index])
            if (identities := known[index]) is None or identities.may_hold(key, holds_a_word):
                yield index

    def _matching(self, among: Sequence[int], start: bytes, pattern: bytes, any_case: bool = False) -> list[int]:
        texts = self._texts
        # `find` is faster than a regular expression, so it filters the texts first.
        found = [index for index in among if (texts[index].lower() if any_case else texts[index]).find(start) >= 0]
        if not found or pattern == re.escape(start):
            return found
        search = re.compile(pattern).search
        return [index for index in found if search(texts[index].lower() if any_case else texts[index])]


def _patterns(clause: Clause) -> Iterator[tuple[bytes, bytes, bool]]:
    """Yields a clause's search patterns. Words that start alike, such as a fleet's names, share one pattern."""
    alike: dict[tuple[bool, str], list[Word]] = defaultdict(list)
    for word in clause:
        alike[word.any_case, word.text[:_SHORTEST_START]].append(word)
    for (any_case, _), words in alike.items():
        texts = sorted(word.text for word in words)
        start = texts[0][: shared_length(texts[0], texts[-1])]
        ends = [re.escape(word.text[len(start) :]) + ("(?![A-Za-z0-9_-])" if word.whole else "") for word in words]
        rest = f"(?:{'|'.join(ends)})" if all(ends) else ""
        yield start.encode(), (re.escape(start) + rest).encode(), any_case


class WordSearch:
    """Searches the readable files of a tree, or only those among the given paths."""

    def __init__(self, tree: Tree, paths: list[str] | None = None) -> None:
        by_syntax = _readable_files(tree, paths)
        tree.blobs.load(chain.from_iterable(ids.values() for ids in by_syntax.values()))
        contents = tree.blobs.contents
        self._always: list[str] = []
        self._searches: list[tuple[list[str], TextSearch]] = []
        for name, ids in by_syntax.items():
            syntax, texts = SYNTAXES[name], [contents[blob] for blob in ids.values()]
            if max(map(len, texts), default=0) > MOST_BYTES:
                # Only the start of such a file has been loaded, so it may hold any word.
                self._always += [path for path, blob in ids.items() if len(contents[blob]) > MOST_BYTES]
                ids = {path: blob for path, blob in ids.items() if len(contents[blob]) <= MOST_BYTES}
                texts = [contents[blob] for blob in ids.values()]
            # Nearly every file that names a kind holds a resource of it, so checking that key would only cost time.
            self._searches.append((list(ids), TextSearch(texts, syntax, (NAME,))))

    def search(self, clauses: tuple[Clause, ...]) -> list[str]:
        found = [paths[index] for paths, search in self._searches for index in search.search(clauses)]
        return found + self._always


def _readable_files(tree: Tree, paths: list[str] | None) -> dict[str, dict[str, str]]:
    """Returns, for each syntax, the paths of its files and the ids of their contents."""
    listed = tree.entries.items() if paths is None else [(path, entry) for path in paths if (entry := tree.entry(path))]
    by_syntax: dict[str, dict[str, str]] = defaultdict(dict)
    manifests = by_syntax[MANIFEST]
    for path, (mode, blob) in listed:
        if mode[:3] != "100":
            continue
        # Most files end in `.yaml`. This shortcut saves a noticeable time in a tree of 10,000 files.
        if path[-5:] == ".yaml":
            manifests[path] = blob
        elif name := syntax_of(path):
            by_syntax[name][path] = blob
    return by_syntax
