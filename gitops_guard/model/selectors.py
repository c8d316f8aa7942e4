"""Selectors: which documents a rule or a reference is about."""

from dataclasses import dataclass, replace
from functools import cache

from ..errors import InvalidValue
from ..values.globs import Globs, Matcher, is_literal, name_matcher, path_matcher
from ..values.words import KIND, NAME, Clause, either, word_at, word_in
from .documents import Doc, Identity
from .reach import EVERYWHERE, Reach


@cache
def _resource_matcher(pattern: str) -> Matcher:
    head, _, name = pattern.partition("/")
    kind, dot, group = head.lower().partition(".")
    matchers = [name_matcher(part) for part in (kind, group if dot else "*", name)]

    def matches(text: str) -> bool:
        kind, group, name = text.split("\n", 2)
        return bool(matchers[0](kind) and matchers[2](name) and matchers[1](group))

    return matches


def resource_globs(patterns: list[str]) -> Globs:
    for pattern in patterns:
        head, slash, name = pattern.removeprefix("!").partition("/")
        if not (head and slash and name):
            raise InvalidValue(f"`{pattern}` names no resource", f"Kind/name, such as {head or 'Deployment'}/*")
        if "/" in name:
            raise InvalidValue(
                f"`{pattern}` has too many parts",
                "Kind/name or Kind.group/name, and put the namespace under `namespace`",
            )
    return Globs(patterns, _resource_matcher)


def _resource_text(identity: Identity) -> str:
    return f"{identity.kind.lower()}\n{identity.group or 'core'}\n{identity.name}"


def _left_out(globs: Globs | None) -> list[str]:
    return [pattern[1:] for pattern in globs.patterns if pattern.startswith("!")] if globs else []


@dataclass(frozen=True, slots=True)
class Selector:
    """Selects the documents that match all the keys that are set."""

    resource: Globs | None = None
    namespace: Globs | None = None
    labels: tuple[tuple[str, str], ...] = ()
    file: Globs | None = None
    environment: Globs | None = None
    is_of_permit: bool = False

    def matches(self, doc: Doc, environment: str | None) -> bool:
        if self.resource or self.namespace or self.labels:
            if not doc.identity:
                return False
            if self.resource and not self.resource.matches(_resource_text(doc.identity)):
                return False
            if self.namespace and not self._takes_namespace(self.namespace, doc):
                return False
            if self.labels and not doc.labels.items() >= set(self.labels):
                return False
        if self.file and (doc.file is None or not self.file.matches(doc.file)):
            return False
        return self.applies_in(environment)

    def _takes_namespace(self, namespaces: Globs, doc: Doc) -> bool:
        if not doc.is_cluster_scoped:
            return namespaces.matches(doc.namespace)
        # The API server drops the namespace of a cluster-scoped resource. So an author who writes a namespace on such a
        # resource must not gain a permit for that namespace.
        return "" in namespaces.wanted or (not self.is_of_permit and namespaces.matches(doc.namespace))

    @property
    def is_empty(self) -> bool:
        return not (self.resource or self.namespace or self.labels or self.file or self.environment)

    @property
    def reach(self) -> Reach:
        return Reach(self.namespace.patterns) if self.namespace else EVERYWHERE

    @property
    def has_exceptions(self) -> bool:
        return any(map(_left_out, (self.resource, self.namespace, self.file)))

    def leaves_out(self, doc: Doc) -> bool:
        """Returns whether a `!` pattern excludes the document.

        A pattern for its name or its file is enough. A pattern for its namespace counts only if the rest of the
        selector matches the document.
        """
        if doc.file and self.leaves_out_file(doc.file):
            return True
        if not doc.identity:
            return False
        if any(_resource_matcher(pattern)(_resource_text(doc.identity)) for pattern in _left_out(self.resource)):
            return True
        if not any(name_matcher(pattern)(doc.namespace) for pattern in _left_out(self.namespace)):
            return False
        return replace(self, namespace=None, environment=None).matches(doc, None)

    @property
    def leaves_out_files(self) -> bool:
        return bool(_left_out(self.file))

    def leaves_out_file(self, path: str) -> bool:
        return any(path_matcher(pattern)(path) for pattern in _left_out(self.file))

    @property
    def named_files(self) -> list[str]:
        """The patterns under `file` that have no wildcard. A trailing slash counts as a wildcard."""
        patterns = self.file.wanted if self.file else ()
        return [pattern for pattern in patterns if is_literal(pattern) and not pattern.endswith("/")]

    def names_file(self, path: str) -> bool:
        return any(path_matcher(pattern)(path) for pattern in self.named_files) and not self.leaves_out_file(path)

    def applies_in(self, environment: str | None) -> bool:
        return not self.environment or (environment is not None and self.environment.matches(environment))

    def clauses(self) -> tuple[Clause, ...]:
        """Returns the words that a file must contain if it holds a matching document."""
        parts = [pattern.partition("/") for pattern in self.resource.wanted] if self.resource else []
        clauses = either(word_at(NAME, name) for _, _, name in parts)
        for _, value in self.labels:
            clauses += either([word_in(value)])
        return clauses + either(word_at(KIND, head.partition(".")[0]) for head, _, _ in parts)

    def __str__(self) -> str:
        parts = [str(self.resource)] if self.resource else []
        if self.namespace:
            parts.append(f"in namespace {str(self.namespace) or '(none)'}")
        if self.labels:
            parts.append("labelled " + ", ".join(f"{key}={value}" for key, value in self.labels))
        if self.file:
            parts.append(f"in {self.file}" if parts else str(self.file))
        if self.environment:
            parts.append(f"in environment {self.environment}")
        text = " ".join(parts)
        return (
            text
            if self.resource or (self.file and not self.namespace and not self.labels)
            else f"anything {text}".rstrip()
        )
