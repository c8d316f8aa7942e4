"""Replaces a long list of files or resources with a few globs."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from ..values.globs import with_parents
from .critical import critical_words
from .writing import LINE_OF_A_LIST, is_nameable, width_of

# A list of up to this many lines is easier to read without globs.
_LINES_AS_THEY_ARE = 2
GlobsOf = Callable[[str], Iterable[str]]


def globs_of_file(path: str) -> Iterator[str]:
    """Yields the globs that match the path, the narrowest first. A path that ends in `/**` means a folder."""
    name, is_folder = path.removesuffix("/**"), path.endswith("/**")
    folders = with_parents(name)[0 if is_folder else 1 :]
    ways = [] if is_folder else [("", name, ""), ("**/", name.rpartition("/")[2], "")]
    ways += [("", folder, "/**") for folder in folders]
    ways += [("**/", folder.rpartition("/")[2], "/**") for folder in folders]
    ways += [("**", word, "**") for word in critical_words(name)]
    yield from (before + text + after for before, text, after in ways if is_nameable(text))
    yield "**"


def globs_of_resource(label: str) -> Iterator[str]:
    kind, _, name = label.partition("/")
    yield from (label, *(f"*/*{word}*" for word in critical_words(name)), f"{kind}/*", "*/*")


def covering(names: Collection[str], others: Iterable[str], lines: int, globs_of: GlobsOf = globs_of_file) -> list[str]:
    """Returns globs that match all `names` and fit on that many lines. They match as few `others` as possible."""
    narrowest = sorted({next(iter(globs_of(name))) for name in names})
    if width_of(narrowest) <= _LINES_AS_THEY_ARE * LINE_OF_A_LIST:
        return narrowest
    matched: dict[str, set[str]] = defaultdict(set)
    for name in sorted(names):
        for glob in globs_of(name):
            matched[glob].add(name)
    strays = Counter(glob for other in set(others) for glob in set(globs_of(other)))
    for tolerated in sorted({strays[glob] for glob in matched}):
        globs = _fewest({glob: own for glob, own in matched.items() if strays[glob] <= tolerated}, strays)
        is_whole = set().union(*(matched[glob] for glob in globs)) >= set(names)
        if is_whole and width_of(globs) <= lines * LINE_OF_A_LIST:
            break
    return globs


def _fewest(matched: dict[str, set[str]], strays: Counter[str]) -> list[str]:
    """Picks globs by greedy set cover. If two match as many names, the one with fewer unwanted matches wins."""
    queue = [(-len(own), strays[glob], order, glob) for order, (glob, own) in enumerate(matched.items())]
    heapq.heapify(queue)
    chosen, covered = [], set[str]()
    while queue:
        known_gain, *rank, glob = heapq.heappop(queue)
        gain = len(matched[glob] - covered)
        if gain == -known_gain:
            chosen.append(glob)
            covered |= matched[glob]
        elif gain:
            heapq.heappush(queue, (-gain, rank[0], rank[1], glob))
    return sorted(chosen)
