"""The line at which a rendered value is written, although no change has edited it.

Several inputs may spell the same value, and only a render can tell which of them wins. So each place that spells the
value is marked with a number of its own, in memory, and one more render shows which number arrives. Some values take no
mark, such as `true` or a chart's version. For those, `diff/origins.py` infers the place.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from ..diff.origins import sole_origin_of
from ..errors import GuardError
from ..model.documents import Place, Source
from ..model.judgements import TextEdit
from ..read.spans import lines_of, locate, text_of_file
from ..read.text_edits import with_edits
from ..repo.trees import EditedTree, Edits, Tree
from ..values.data import Path, text_of, value_at
from ..values.unknown import Unknown
from ..values.versions import parse_image
from ..workspace.inventory import Match
from ..workspace.workspace import Workspace

_Key = TypeVar("_Key", bound=Hashable)
_Marks = dict[int, TextEdit]  # for each number, the place that it marks

# Every mark has four digits.
_FIRST_MARK = 7301
_MOST_MARKS = 2500
_LONGEST_FILE = 200_000
_WORD = re.compile(r"""(?:(?<=[:=\s"'\[,])|^)[\w*][^\s"',\]}=]*""")
# With another value after one of these keys, a renderer would build or fetch something else.
_STEERING_KEY = re.compile(r"(?i)(?:^|[\s{,-])(?:name|namespace|kind|path|chart|version|semver|\w*revision): *[\"']?$")


def written_at(workspace: Workspace, values: Mapping[_Key, tuple[Match, Path]]) -> dict[_Key, Source]:
    """Returns the file and line of each rendered value. A value whose place cannot be told is left out."""
    if not values:
        return {}
    environments = {match.diff.environment or "" for match, _ in values.values()}
    files = [path for path in workspace.inventory.paths if environments.intersection(workspace.role_of(path).readers)]
    found = _found_by_marks(workspace, values, files, environments)
    for key, (match, path) in values.items():
        if key not in found and (source := _inferred(workspace, files, match, path)):
            found[key] = source
    return found


def _inferred(workspace: Workspace, files: list[str], match: Match, path: Path) -> Source | None:
    inputs = [file for file in files if match.diff.environment in workspace.role_of(file).readers]
    place = sole_origin_of(Place(match.doc, path), list(workspace.read(inputs)))
    if not place:
        return None
    span = locate(place.doc, place.path)
    return Source(place.doc.file or "", span.line if span else None)


def _found_by_marks(
    workspace: Workspace, values: Mapping[_Key, tuple[Match, Path]], files: list[str], environments: set[str]
) -> dict[_Key, Source]:
    spellings = {word for match, path in values.values() for word in _spellings_of(value_at(match.doc.body, path))}
    with_digits = {word for word in spellings if re.search("[0-9]", word)}
    found: dict[_Key, Source] = {}
    # A marked word may rename the resource that a marked number arrives in, so words get a render of their own.
    for words in (with_digits, spellings - with_digits):
        if not words or len(found) == len(values):
            continue
        marks = dict(enumerate(_places_that_spell(words, workspace.tree, files), _FIRST_MARK))
        if 0 < len(marks) <= _MOST_MARKS:
            # A mark may break a build. The scope is still true without its lines.
            with suppress(GuardError):
                found = _arriving_marks(workspace, values, marks, environments) | found
    return found


def _spellings_of(value: object) -> list[str]:
    """An input may spell the whole value, the value of a `--flag=value`, or the tag of an image."""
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
    workspace: Workspace, values: Mapping[_Key, tuple[Match, Path]], marks: _Marks, environments: set[str]
) -> dict[_Key, Source]:
    """Renders the marked inputs, and returns the line of the mark that arrives in each value."""
    unchanged = EditedTree(_marked_tree(workspace.tree, marks), {})
    comparison = workspace.comparer.compare(workspace.policy, unchanged, only=environments, everything=True)
    states = {diff.environment: diff.after for diff in comparison.diffs}
    found = {}
    for key, (match, path) in values.items():
        if match.diff.environment not in states:
            continue
        marked_values = [value_at(doc.body, path) for doc in states[match.diff.environment].same_as(match.doc)]
        if place := _mark_in(marked_values, value_at(match.doc.body, path), marks):
            found[key] = Source(place.file, place.line)
    return found


def _marked_tree(tree: Tree, marks: _Marks) -> EditedTree:
    by_file = defaultdict(list)
    for number, place in marks.items():
        by_file[place.file].append(place._replace(new=_marked_word(place.old, number)))
    entries: Edits = {file: tree.blobs.add(with_edits(tree.read(file), edits)) for file, edits in by_file.items()}
    return EditedTree(tree, entries)


def _marked_word(word: str, number: int) -> str:
    """The word keeps its form, so that a build still takes it: `512Mi` becomes `7301Mi`, and `s3:1.2` `s3:7301.2`."""
    has_digest = "@" in word
    image, colon, tag = ("", "", word) if has_digest else word.rpartition(":")
    if re.search("[0-9]", tag):
        return image + colon + re.sub("[0-9]+", str(number), tag, count=1)
    return f"{word}{number}"


def _mark_in(marked_values: list[Any], unmarked_value: Any, marks: _Marks) -> TextEdit | None:
    own_digits = re.findall("[0-9]{4}", text_of(unmarked_value))
    for value in marked_values:
        # A template may print other digits right before a mark, so the matches overlap.
        for digits in re.findall("(?=([0-9]{4}))", text_of(value)):
            if digits not in own_digits and int(digits) in marks:
                return marks[int(digits)]
    return None
