"""Defines `Node`, which is one build in an environment's graph."""

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

from ..model.documents import Doc
from ..read.decoding import is_utf16
from ..read.files import decode
from ..repo.search import may_hide_words
from ..values.words import KIND, Clause, meets
from .archives import texts_in
from .inputs import BuildInputs, RenderFault, Stop
from .output import Output
from .plans import BlindSpot, Nothing, Plan
from .sources import builder_of, controller_of
from .written_names import has_plain_resources, written_names

Result = Output | RenderFault | BlindSpot
_Fact = TypeVar("_Fact")
# With these keys, kustomize can put together a word that appears in no input.
_COMPOSING_KEYS = ("nameprefix", "namesuffix", "replacements", "vars", "transformers", "generators")
_COMPOSING = re.compile(rf"""\b(?:{"|".join(_COMPOSING_KEYS)})["']?\s*:""")
# The `%s` of a `printf` is no part of the word after it.
_WORD = re.compile(r"(?:%[a-z])?([A-Za-z]+)")
_NAME = re.compile(r"[a-z0-9][a-z0-9-]*")


@dataclass(eq=False)
class Node:
    plan: Plan
    source: Hashable  # the environment's source that it descends from
    named_by: Doc | None = None  # the parent object that asks for this build
    reads: list[Doc] = field(default_factory=list)  # the parent object, and the other objects that the build reads
    parent: "Node | None" = None
    key: Hashable = None  # the same on the base and the proposal
    result: Result | None = None  # None until the build has run
    may_name_parent: bool | None = None  # None until it is first needed

    def __post_init__(self) -> None:
        build = self.plan.build
        if isinstance(build, BlindSpot | RenderFault | Nothing):
            self.inputs, self.result = BuildInputs(), Output() if isinstance(build, Nothing) else build
        else:
            self.inputs = builder_of(build).inputs(build, self.plan.layout)
        self.controller = controller_of(self.source)

    @cached_property
    def files(self) -> BuildInputs:
        """The build's inputs, by their paths in the repository."""
        return self.inputs.mapped(self.plan.in_repository, self.plan.paths)

    @cached_property
    def run_key(self) -> Hashable:
        """A key that is equal for two nodes if the program would get the same options and the same files."""
        tree = self.plan.layout.tree
        return self.plan.build, frozenset((path, tree.entry(path)) for path in self.inputs.paths)

    @cached_property
    def signature(self) -> Hashable:
        """A key that is equal for two nodes only if they have the same output."""
        finish = self.plan.finish
        # Narrowing reads every input, so it is done only where an equal signature can save running the build.
        if not self.controller.needs_every_build:
            narrowed = finish.narrowed(self.text)
            if narrowed != finish and self.is_literal:
                finish = narrowed
        return self.run_key, finish, self.plan.is_bound, tuple(self.plan.stops)

    @cached_property
    def texts(self) -> list[str]:
        """The texts of the build's files, and of the files in its archives."""
        layout, tree = self.plan.layout, self.plan.layout.tree
        tree.load(self.inputs.paths)
        files = {path: tree.read(path) for path in self.inputs.paths if (entry := tree.entry(path)) and entry.is_file}
        contents = (content for path, content in files.items() if not self._is_binary_data(path, content))
        return [text for content in contents for text in layout.of_content(texts_in, content)]

    def _is_binary_data(self, path: str, content: bytes) -> bool:
        """Returns whether a file is binary data for a ConfigMap, such as an icon.

        The file becomes `binaryData`, where it adds no word to the output and no controller reads it.
        """
        inputs = self.inputs
        is_of_config_map = inputs.keeps_names and path in inputs.patches and path not in inputs.secret_files
        if not is_of_config_map or inputs.is_resource_or_patch(path) or is_utf16(content):
            return False
        return content.decode(errors="ignore").encode() != content

    @cached_property
    def text(self) -> str:
        """All text that the build is made from. Searching it for a word can show that the build need not run."""
        return self._on_both_sides(Node._text)

    def _on_both_sides(self, work: Callable[["Node"], _Fact]) -> _Fact:
        """Returns `work(self)`, which must depend only on the node's build, files and `Finish`.

        The base and the proposal share the result, because most builds are the same on both.
        """
        return self.plan.layout.once_per_run((work, self.run_key, self.plan.finish), partial(work, self))

    def _text(self) -> str:
        generated = "ConfigMap Secret" if self.inputs.generated else ""
        return self.plan.finish.spelled("\n".join([*self.texts, repr(self.plan.build), generated, *self.inputs.paths]))

    @cached_property
    def words(self) -> frozenset[str]:
        """The runs of letters in `text`, in lower case."""
        return frozenset(word.lower() for word in _WORD.findall(self.text))

    @cached_property
    def names(self) -> frozenset[str]:
        """Every word that could be a namespace's name, in `text` and in the objects that the build reads."""
        objects = [self.named_by, *self.reads[1:]] if self.named_by else []
        texts = [self.text.replace("\\n", " "), *(decode(doc.content) for doc in objects)]
        return frozenset(_NAME.findall("\n".join(texts)))

    @cached_property
    def manifest_text(self) -> str:
        """The text of the build's files, except its charts and their values."""
        inputs, tree = self.inputs, self.plan.layout.tree
        if not inputs.needs_helm:
            return "\n".join(self.texts)
        paths = [path for path in inputs.resources if (entry := tree.entry(path)) and entry.is_file]
        return "\n".join(decode(tree.read(path)) for path in paths)

    @cached_property
    def is_literal(self) -> bool:
        """Whether every word of the build's output appears in `text`."""
        return self._on_both_sides(Node._is_literal)

    def _is_literal(self) -> bool:
        if self.inputs.needs_helm or self.inputs.remotes or may_hide_words(self.text.encode(errors="replace")):
            return False
        folded = self.text.casefold()
        # `in` rules out most texts far sooner than the expression does.
        return not (any(key in folded for key in _COMPOSING_KEYS) and _COMPOSING.search(folded))

    @cached_property
    def plain_resources(self) -> set[str]:
        """The files whose resources keep their kinds and names, and in which an edit to one alters no other."""
        inputs = self.inputs
        if inputs.remotes or self.plan.in_repository or not has_plain_resources(inputs, self.plan.layout):
            return set()
        return inputs.resources - inputs.patches - self.plan.paths

    def spells(self, clauses: tuple[Clause, ...]) -> bool:
        if self.inputs.computes_names:
            clauses = tuple(clause for clause in clauses if all(word.key == KIND for word in clause))
        return meets(self.text, clauses)

    def may_yield_named(self, clauses: tuple[Clause, ...]) -> bool:
        """Returns whether one resource of the build's own output may meet all clauses about a kind or a name."""
        about_names = [clause for clause in clauses if all(word.key for word in clause)]
        names = self._on_both_sides(Node._written_names) if about_names else None
        return names is None or any(meets(text, about_names) for text in names)

    def _written_names(self) -> list[str] | None:
        names = written_names(self.inputs, self.plan.layout) if self.is_literal else None
        # The empty text represents a resource that the controller adds.
        return None if names is None else [self.plan.finish.spelled(text) for text in ("", *names)]

    @property
    def docs(self) -> list[Doc]:
        return self.result.docs if isinstance(self.result, Output) else []

    @property
    def secrets(self) -> frozenset[str]:
        """The secret values that the build may put into any resource."""
        return self.plan.secrets | self.result.secrets if isinstance(self.result, Output) else self.plan.secrets

    @property
    def stops(self) -> list[Stop]:
        """The reasons why the controller would refuse the build. Without an output, only its inputs are checked."""
        if isinstance(self.result, Output):
            return [*self.plan.stops, *self.result.stops]
        return [*self.plan.stops, *self.inputs.stops, *self.plan.finish.stops([], [], self.inputs)]

    def lineage(self) -> Iterator["Node"]:
        """Yields this node, its parent, and so on up to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    @property
    def parents(self) -> tuple[Doc, ...]:
        """The parent objects that lead to this build, the outermost first."""
        return tuple(node.named_by for node in self.lineage() if node.named_by)[::-1]

    @property
    def chain(self) -> tuple[str, ...]:
        return tuple(parent.label for parent in self.parents)
