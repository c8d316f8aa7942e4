"""Treats a Terraform root as a build. Where possible, its input files are found without evaluating it."""

import re
from collections.abc import Iterator

from ...policy.rules import Terraform
from ...read.hcl.tree import Literal
from ..builder import InProcess
from ..inputs import BuildInputs, Layout, RenderFault
from ..output import Output
from .evaluation import evaluate
from .faults import Refused
from .file_functions import NAMES
from .files import Files, folder_of_module, is_local

_CALLS_A_FILE_FUNCTION = re.compile(rf"\b(?:{NAMES.pattern})\s*[(/#]".encode())
# A symlink to a parent folder gives one folder an endless number of paths.
_MOST_FOLDERS = 1000


class _NeedsEvaluation(Exception):
    """An expression decides which files are read."""


class TerraformBuilder(InProcess[Terraform]):
    def inputs(self, build: Terraform, layout: Layout) -> BuildInputs:
        files = Files(layout)
        folder = files.resolve(build.path)
        variable_files = [] if folder is None else files.variable_files(folder, build.var_files)
        values = [resolved for path in variable_files if (resolved := files.resolve(path))]
        paths, syntaxes = files.paths, files.syntaxes
        if not _follow_modules(build.path, files):
            evaluation = evaluate(build, layout)
            paths, syntaxes = paths.union(evaluation.entries), syntaxes | evaluation.syntaxes
        return BuildInputs(paths, values=values, syntaxes=syntaxes, computes_names=True)

    def result(self, build: Terraform, layout: Layout) -> Output | RenderFault:
        return evaluate(build, layout).result


def _follow_modules(root: str, files: Files) -> bool:
    """Records the files of a root and of its modules. Returns False if evaluation may read more files."""
    folders, is_complete = [root], True
    for folder in folders:
        resolved = files.resolve(folder)
        for path in [] if resolved is None else files.configuration_in(resolved):
            try:
                for source in filter(is_local, _module_sources(path, files)):
                    called = folder_of_module(folder, source)
                    folders += [called] if called not in folders and len(folders) < _MOST_FOLDERS else []
            except (_NeedsEvaluation, Refused):
                is_complete = False
    return is_complete and len(folders) < _MOST_FOLDERS


def _module_sources(path: str, files: Files) -> Iterator[str]:
    entry = files.entry(path)
    content = files.content(entry) if entry else b""
    is_json = path.endswith(".json")
    pieces = files.parsed(path).pieces if is_json or b"module" in content else ()
    calls = [block for _, body in pieces for block in body.nested("module")]
    sources = [call.attributes["source"].value for call in calls if "source" in call.attributes]
    yield from (str(source.value) for source in sources if isinstance(source, Literal))
    # JSON can spell a function's name with escapes.
    may_read_files = _CALLS_A_FILE_FUNCTION.search(content) or (is_json and b"\\u" in content)
    if may_read_files or not all(isinstance(source, Literal) for source in sources):
        raise _NeedsEvaluation
