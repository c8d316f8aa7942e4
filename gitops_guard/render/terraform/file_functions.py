"""Terraform's functions that read files. The content of a file that is not in the repository is unknown."""

import posixpath
import re
import unicodedata

from ...read.faults import ReadError
from ...read.hcl.parser import MOST_FILE_BYTES, parse_template
from ...values.globs import path_matcher
from .conversions import set_of, to_text
from .evaluator import Evaluator, Scope, Steps
from .faults import Budget, Invalid, Unsure
from .files import Files
from .values import STRING, Collection, Digest, Opaque, Value, derived, made_from

NAMES = re.compile(r"file(?:exists|set|md5|sha[0-9]+|base64(?:sha[0-9]+)?)?|templatefile")


class FileFunctions:
    def __init__(self, files: Files, root: str, budget: Budget) -> None:
        self._files, self._root, self._budget = files, root, budget

    def call(self, name: str, arguments: list[Value], may_nest: bool = True) -> Value | None:
        if not NAMES.fullmatch(name):
            return None
        if len(arguments) != (2 if name in ("fileset", "templatefile") else 1):
            raise Invalid(f"{name}() has the wrong number of arguments")
        try:
            written = to_text(arguments[0])
            # Terraform resolves a path from the root's folder, even inside a module.
            path = posixpath.join(self._root, written)
            if written.startswith("~") or (resolved := self._files.resolve(path)) is None:
                raise Unsure
            if name == "fileset":
                return self._fileset(resolved, to_text(arguments[1]))
            return made_from(self._read(name, path, arguments[1:], may_nest), arguments[0])
        except Unsure:
            return derived(f"{name}()", *arguments)

    def _fileset(self, folder: str, pattern: str) -> Value:
        if re.search(r"[\[{\\]|(?:^|/)\.\.?/|^/|/$|[^/]\*\*|\*\*[^/]", pattern):
            raise Unsure
        names = self._files.below(folder)
        self._budget.spend(len(names))
        found = list(filter(path_matcher(pattern), names))
        if not all(self._files.entry(posixpath.join(folder, name)) for name in found):
            raise Unsure
        return set_of(found, STRING)

    def _read(self, name: str, path: str, variables: list[Value], may_nest: bool) -> Value:
        entry = self._files.entry(path)
        if name == "fileexists":
            return entry is not None
        if not entry:
            raise Unsure  # an earlier CI step may write the file
        content = self._files.content(entry) if name in ("file", "templatefile") else None
        try:
            if content is None or len(content) > MOST_FILE_BYTES or (variables and not may_nest):
                raise Unsure
            self._budget.spend(len(content) // 100)
            text = unicodedata.normalize("NFC", content.decode())
            return self._filled(text, variables[0], path) if variables else text
        except (Unsure, UnicodeError):
            return derived(name, Opaque(f"{name}()", Digest(entry.id)), *variables)

    def _filled(self, text: str, variables: Value, path: str) -> Value:
        if isinstance(variables, Opaque):
            raise Unsure
        if not isinstance(variables, Collection) or not variables.is_mapping:
            raise Invalid("templatefile() needs a map of variables")
        try:
            template = parse_template(text)
        except ReadError:
            raise Unsure from None
        try:
            return Evaluator(_InTemplate(self, self._budget), variables.members).value(template)
        except Invalid as error:
            raise Invalid(f"in the template {posixpath.normpath(path)}, {error}") from None


class _InTemplate(Scope):
    def __init__(self, functions: FileFunctions, budget: Budget) -> None:
        self._functions, self.budget = functions, budget

    def look_up(self, name: str, steps: Steps) -> tuple[Value, Steps]:
        raise Invalid(f"`{name}` is not among its variables")

    def call(self, name: str, arguments: list[Value]) -> Value | None:
        return self._functions.call(name, arguments, may_nest=False)
