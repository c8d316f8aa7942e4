"""One build in an environment's graph."""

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
# With these, kustomize can put together a word that no input spells.
_COMPOSING_KEYS = ("nameprefix", "namesuffix", "replacements", "vars", "transformers", "generators")
_COMPOSING = re.compile(rf"""\b(?:{"|".join(_COMPOSING_KEYS)})["']?\s*:""")
# The `%s` of a `printf` is no part of the word after it.
_WORD = re.compile(r"(?:%[a-z])?([A-Za-z]+)")
_NAME = re.compile(r"[a-z0-9][a-z0-9-]*")


@dataclass(eq=False)
class Node:
    plan: Plan
    source: Hashable  # the environment's source that it descends from
    named_by: Doc | None = None  # the object that asks for it
    reads: list[Doc] = field(default_factory=list)  # that object, and the others that decide it
    parent: "Node | None" = None
    key: Hashable = None  # the same on both sides of a change
    result: Result | None = None  # None until it has run
    may_name_parent: bool | None = None  # None until somebody asks

    def __post_init__(self) -> None:
        build = self.plan.build
        if isinstance(build, BlindSpot | RenderFault | Nothing):
            self.inputs, self.result = BuildInputs(), Output() if isinstance(build, Nothing) else build
        else:
            self.inputs = builder_of(build).inputs(build, self.plan.layout)
        self.controller = controller_of(self.source)

    @cached_property
    def files(self) -> BuildInputs:
        """Its inputs, by their paths in the repository."""
        return self.inputs.mapped(self.plan.in_repository, self.plan.paths)

    @cached_property
    def run_key(self) -> Hashable:
        """Equal for two nodes for which the program would do the same."""
        tree = self.plan.layout.tree
        return self.plan.build, frozenset((path, tree.entry(path)) for path in self.inputs.paths)

    @cached_property
    def signature(self) -> Hashable:
        """Equal for two nodes with the same output."""
        finish = self.plan.finish
        # Narrowing reads every input. That pays only where an equal signature spares running the build.
        if not self.controller.needs_every_build:
            narrowed = finish.narrowed(self.text)
            if narrowed != finish and self.is_literal:
                finish = narrowed
        return self.run_key, finish, self.plan.is_bound, tuple(self.plan.stops)

    @cached_property
    def texts(self) -> list[str]:
        """Of its files, and of those in its archives."""
        layout, tree = self.plan.layout, self.plan.layout.tree
        tree.load(self.inputs.paths)
        files = {path: tree.read(path) for path in self.inputs.paths if (entry := tree.entry(path)) and entry.is_file}
        contents = (content for path, content in files.items() if not self._is_binary_data(path, content))
        return [text for content in contents for text in layout.of_content(texts_in, content)]

    def _is_binary_data(self, path: str, content: bytes) -> bool:
        """Such as an icon. A ConfigMap gets it as `binaryData`, where it spells no word and no controller reads it."""
        inputs = self.inputs
        is_of_config_map = inputs.keeps_names and path in inputs.patches and path not in inputs.secret_files
        if not is_of_config_map or path in inputs.patch_files or path in inputs.resources or is_utf16(content):
            return False
        return content.decode(errors="ignore").encode() != content

    @cached_property
    def text(self) -> str:
        """All that it is made from, for a word search that spares running it."""
        return self._on_both_sides(Node._text)

    def _on_both_sides(self, work: Callable[["Node"], _Fact]) -> _Fact:
        """For what its files and its finish decide. Most builds are the same before and after a change."""
        return self.plan.layout.once((work, self.run_key, self.plan.finish), partial(work, self))

    def _text(self) -> str:
        generated = "ConfigMap Secret" if self.inputs.generated else ""
        return self.plan.finish.spelled("\n".join([*self.texts, repr(self.plan.build), generated, *self.inputs.paths]))

    @cached_property
    def words(self) -> frozenset[str]:
        """The runs of letters in its `text`, in lower case."""
        return frozenset(word.lower() for word in _WORD.findall(self.text))

    @cached_property
    def names(self) -> frozenset[str]:
        """All that could be a namespace's name, in its `text` and in the objects that decide it."""
        objects = [self.named_by, *self.reads[1:]] if self.named_by else []
        texts = [self.text.replace("\\n", " "), *(decode(doc.content) for doc in objects)]
        return frozenset(_NAME.findall("\n".join(texts)))

    @cached_property
    def manifest_text(self) -> str:
        """The text of its files, without those of its charts and their values."""
        inputs, tree = self.inputs, self.plan.layout.tree
        if not inputs.needs_helm:
            return "\n".join(self.texts)
        paths = [path for path in inputs.resources if (entry := tree.entry(path)) and entry.is_file]
        return "\n".join(decode(tree.read(path)) for path in paths)

    @cached_property
    def is_literal(self) -> bool:
        """Whether each word of its output stands in its `text`."""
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
        """Whether one resource of its own output may meet those of the clauses that are about a kind or a name."""
        about_names = [clause for clause in clauses if all(word.key for word in clause)]
        names = self._on_both_sides(Node._written_names) if about_names else None
        return names is None or any(meets(text, about_names) for text in names)

    def _written_names(self) -> list[str] | None:
        names = written_names(self.inputs, self.plan.layout) if self.is_literal else None
        # The empty one is for a resource that the controller adds.
        return None if names is None else [self.plan.finish.spelled(text) for text in ("", *names)]

    @property
    def docs(self) -> list[Doc]:
        return self.result.docs if isinstance(self.result, Output) else []

    @property
    def secrets(self) -> frozenset[str]:
        """The secret values that it may put into any resource."""
        return self.plan.secrets | self.result.secrets if isinstance(self.result, Output) else self.plan.secrets

    @property
    def stops(self) -> list[Stop]:
        """What its controller would refuse. A build with no output has only those that its inputs show."""
        if isinstance(self.result, Output):
            return [*self.plan.stops, *self.result.stops]
        return [*self.plan.stops, *self.inputs.stops, *self.plan.finish.stops([], [], self.inputs)]

    def lineage(self) -> Iterator["Node"]:
        """Itself, its parent, and so on."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    @property
    def parents(self) -> tuple[Doc, ...]:
        """The objects that lead to it, the outermost first."""
        return tuple(node.named_by for node in self.lineage() if node.named_by)[::-1]

    @property
    def chain(self) -> tuple[str, ...]:
        return tuple(each.label for each in self.parents)
