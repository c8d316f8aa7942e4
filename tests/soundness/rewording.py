"""Runs commands with every sentence in the package reworded: `python -m tests.soundness.rewording < commands.json`.

As each module is imported, the words of its strings are scrambled, differently for every line. Code that searches a
message for the guard's own words then no longer finds them.
"""

import ast
import json
import re
import sys
import zlib
from importlib.machinery import SourceFileLoader

_WORD_OF_A_SENTENCE = re.compile(r"(?<![^ ])[a-z]+(?= )|(?<= )[a-z]+(?![^ ,;:.])")
# The strings in these modules are lists of other tools' keywords, and not sentences.
_NOT_PROSE = (
    "/cel/library/",
    "/cel/engine.py",
    "/read/scalars.py",
    "/kube/controllers.py",
    "/kube/scopes.py",
    "/kube/flux_fields.py",
    "/kube/argocd_fields.py",
    "/kube/served_apis.py",
)
_PROGRAMS = {"_START"}
_SEARCHES = {"compile", "search", "match", "fullmatch", "sub", "findall", "startswith", "endswith", "split", "strftime"}


class _Rewording(ast.NodeTransformer):
    def __init__(self, path):
        self._path = path

    def visit_Constant(self, node):
        if not isinstance(node.value, str) or "\n" in node.value.strip() or "\\" in node.value:
            return node
        mark = "".join(chr(97 + int(digit)) for digit in str(zlib.crc32(f"{self._path}{node.lineno}".encode())))
        reworded = _WORD_OF_A_SENTENCE.sub(lambda word: word[0][::-1] + mark[:3], node.value)
        return ast.copy_location(ast.Constant(reworded), node)

    def visit_Compare(self, node):
        """Leaves the strings in a comparison unchanged, because they may match another program's message."""
        return node

    def visit_Subscript(self, node):
        return node if isinstance(node.slice, ast.Constant) else self.generic_visit(node)

    def visit_Call(self, node):
        is_search = isinstance(node.func, ast.Attribute) and node.func.attr in _SEARCHES
        return node if is_search else self.generic_visit(node)

    def visit_Assign(self, node):
        is_program = any(getattr(target, "id", "") in _PROGRAMS for target in node.targets)
        return node if is_program else self.generic_visit(node)


def reword_on_import():
    get_code = SourceFileLoader.get_code

    def reworded_code(loader, name):
        if not name.startswith("gitops_guard") or any(part in loader.path for part in _NOT_PROSE):
            return get_code(loader, name)
        tree = _Rewording(name).visit(ast.parse(loader.get_data(loader.path)))
        return compile(tree, loader.path, "exec")

    SourceFileLoader.get_code = reworded_code


if __name__ == "__main__":
    reword_on_import()
    from tests.support.repos import guard

    results = [guard(*command) for command in json.load(sys.stdin)]
    json.dump([[result.status, result.out, result.err] for result in results], sys.stdout)
