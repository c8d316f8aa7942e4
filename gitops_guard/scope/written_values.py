"""Finds the file and line that set a rendered value, without a change to trace.

Several inputs may hold the same value, and only a render can show which one wins. So each place that holds the value
gets a unique number, its mark, in memory. One more render shows which mark arrives. Some values cannot take a mark,
such as `true` or a chart's version. For those, `diff/origins.py` infers the place.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..diff.origins import sole_origin_of
from ..model.documents import Place, Source
from ..model.judgements import TextEdit
from ..read.spans import lines_of, locate, text_of_file
from ..read.text_edits import text_at, with_edits
from ..repo.trees import Tree
from ..values.data import Path, text_of, value_at
from ..values.unknown import Unknown
from ..values.versions import parse_image
from ..workspace.inventory import Match
from .builds import Builds
from .effects import outcome_of
from .probes import FIRST_MARK, MOST_MARKS, marked

if TYPE_CHECKING:
    from ..render.nodes import Node

_Key = TypeVar("_Key", bound=Hashable)
_Marks = dict[int, TextEdit]  # for each number, the place that it marks

_LONGEST_FILE = 200_000
_WORD = re.compile(r"""(?:(?<=[:=\s"'\[,])|^)[\w*][^\s"',\]}=]*""")
# Values after these keys are never marked, because a renderer would then build or fetch something else.
_STEERING_KEY = re.compile(r"(?i)(?:^|[\s{,-])(?:name|namespace|kind|path|chart|version|semver|\w*revision): *[\"']?$")


class WrittenAt(NamedTuple):
    source: Source
    word: TextEdit | None  # None if the value has no word that a probe may replace


def written_at(builds: Builds, values: Mapping[_Key, tuple[Match, Path]]) -> dict[_Key, WrittenAt]:
    """Returns the file and line of each rendered value. A value whose place cannot be found is left out."""
    behind = {match: builds.behind(match) for match in {match for match, _ in values.values()}}
    found = _found_by_marks(builds, values, {node for nodes in behind.values() for node in nodes})
    for key, (match, path) in values.items():
        if key in found:
            continue
        inputs = list(builds.workspace.read(builds.files_of(*behind[match])))
        if place := sole_origin_of(Place(match.doc, path), inputs):
            found[key] = written_in(place)
    return found


def written_in(place: Place) -> WrittenAt:
    """Returns the location of a value in a document that is not rendered."""
    span, value = locate(place.doc, place.path), value_at(place.doc.body, place.path)
    word = text_at(place.doc, place.path, "", text_of(value)) if type(value) in (str, int, float, bool) else None
    if word and _STEERING_KEY.search(lines_of(text_of_file(place.doc.content))[word.line - 1][: word.column]):
        word = None
    return WrittenAt(Source(place.doc.file or "", span.line if span else None), word)


def _found_by_marks(
    builds: Builds, values: Mapping[_Key, tuple[Match, Path]], nodes: set[Node]
) -> dict[_Key, WrittenAt]:
    tree, files = builds.workspace.tree, builds.files_of(*nodes)
    spellings = {word for match, path in values.values() for word in _spellings_of(value_at(match.doc.body, path))}
    with_digits = {word for word in spellings if re.search("[0-9]", word)}
    found: dict[_Key, WrittenAt] = {}
    # Marking a word may rename the resource that a marked number arrives in, so words get a separate render.
    for words in (with_digits, spellings - with_digits):
        if not words or len(found) == len(values):
            continue
        marks = dict(enumerate(_places_that_spell(words, tree, files), FIRST_MARK))
        if 0 < len(marks) <= MOST_MARKS:
            found = _arriving_marks(builds, values, marks, nodes) | found
    return found


def _spellings_of(value: object) -> list[str]:
    """Returns the texts that an input may hold: the whole value, the value of a `--flag=value`, or an image's tag."""
    if type(value) not in (str, int, float, Unknown):
        return []
    text = text_of(value)
    spellings = [text, text.rpartition("=")[2]]
    image = parse_image(text, may_be_tag=False)
    if image and image.tag:
        spellings.append(image.tag)
    return spellings


def _places_that_spell(words: set[str], tree: Tree, files: list[str]) -> Iterator[TextEdit]:
    tree.load(files)
    phrases = [word for word in words if " " in word]
    for file in files:
        for number, line in enumerate(_lines_to_mark(tree, file), 1):
            for column, word in _spelt_in(line, words, phrases):
                text_before = line[:column]
                if text_before.strip() and not _STEERING_KEY.search(text_before):
                    yield TextEdit(file, number, column, word)


def _lines_to_mark(tree: Tree, file: str) -> list[str]:
    entry = tree.entry(file)
    if not entry or not entry.is_file or file.endswith("Chart.yaml"):
        return []
    content = tree.read(file)
    if len(content) > _LONGEST_FILE or b"\0" in content:
        return []
    return lines_of(text_of_file(content))


def _spelt_in(line: str, words: set[str], phrases: list[str]) -> list[tuple[int, str]]:
    """Returns columns with their words. A phrase, such as a cron schedule, is marked whole and not word by word."""
    for phrase in phrases:
        if phrase in line:
            return [(line.index(phrase), phrase)]
    return [(match.start(), match[0]) for match in _WORD.finditer(line) if match[0] in words]


def _arriving_marks(
    builds: Builds, values: Mapping[_Key, tuple[Match, Path]], marks: _Marks, nodes: set[Node]
) -> dict[_Key, WrittenAt]:
    """Renders the marked inputs, and returns the place of the mark that arrives in each value.

    A mark may break a build. The values of that build then get no line, and the page is still correct.
    """
    by_file = defaultdict(list)
    for number, word in marks.items():
        by_file[word.file].append(word._replace(new=marked(word.old, number)))
    contents = {file: with_edits(builds.workspace.tree.read(file), edits) for file, edits in by_file.items()}
    effects = outcome_of(builds, contents, nodes).effects
    arrived = {(effect.environment, effect.doc.key, effect.path): effect for effect in effects if effect.marks}
    found = {}
    for key, (match, path) in values.items():
        effect = arrived.get((match.diff.environment, match.doc.key, path))
        if effect and (numbers := [number for number in effect.marks if number in marks]):
            word = marks[numbers[0]]
            found[key] = WrittenAt(Source(word.file, word.line), word)
    return found
