"""Prints the rendered resources as YAML, as JSON, or as a tree of parents and children."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from ..model.documents import Doc
from ..read.scalars import read_scalar
from ..render.nodes import Node
from ..report.json import dumps
from ..report.masking import Mask
from ..report.phrases import printable, shortened
from ..values.plurals import count
from ..values.unknown import Unknown
from .masked import masked_body
from .resources import Rendered

_LONGEST_REASON = 2000


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> Any:
    """Represents a string in YAML, with quotes if kubectl would read it as another type.

    No line may start with `::`, which a CI runner would read as a command.
    """
    is_plain = "\n" not in text and isinstance(read_scalar(text, None, is_plain=True), str)
    is_block = "\n" in text and not re.search(r"(?m)^\s*::", text)
    style = "|" if is_block else None if is_plain and not text.startswith("::") else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(Unknown, _text)


@dataclass
class RenderPage:
    environments: list[Rendered]
    mask: Mask

    def as_json(self) -> str:
        resources = [
            {"environment": environment.name, "parent": parent, **_names(doc), "object": masked_body(doc, self.mask)}
            for environment in self.environments
            for parent, doc in _resources(environment)
        ]
        unseen = [
            {
                "environment": environment.name,
                "resource": _parent(node),
                "namespace": _namespace(node),
                "reason": self._reason(environment, node),
            }
            for environment in self.environments
            for node in environment.blind_spots
        ]
        return dumps({"version": 1, "resources": resources, "unseen": unseen})

    def as_yaml(self) -> str:
        parts = []
        for environment in self.environments:
            for parent, doc in _resources(environment):
                origin = ", from ".join(filter(None, (environment.name, parent or doc.file)))
                origin += f": {_name(doc)}" if _names(doc) else ""
                body = yaml.dump(masked_body(doc, self.mask), Dumper=_Dumper, sort_keys=False, width=1 << 30)
                parts.append(f"---\n# {printable(origin)}\n{body}")
            for node in environment.blind_spots:
                note = f"{environment.name}, not seen: {_label(node)}: {self._reason(environment, node)}"
                parts.append(f"# {printable(note)}\n")
        return "".join(parts)

    def as_tree(self) -> str:
        return "\n".join(
            "".join(printable(line) + "\n" for line in self._tree(environment)) for environment in self.environments
        )

    def _tree(self, environment: Rendered) -> Iterator[str]:
        builds: dict[Doc | None, list[Node]] = defaultdict(list)
        for node in environment.builds:
            builds[node.named_by].append(node)

        def below(parent: Doc | None, indent: str) -> Iterator[str]:
            nodes = builds.pop(parent, [])
            docs = [
                *(environment.written if parent is None else ()),
                *(doc for n in nodes for doc in environment.builds[n]),
            ]
            spots = [
                f"not seen: {self._reason(environment, node)}" for node in nodes if node in environment.blind_spots
            ]
            for index, item in enumerate(items := [*docs, *spots], 1):
                is_last = index == len(items)
                yield f"{indent}{'└── ' if is_last else '├── '}{item if isinstance(item, str) else _name(item)}"
                if isinstance(item, Doc):
                    yield from below(item, indent + ("    " if is_last else "│   "))

        blind = f", {count(len(environment.blind_spots), 'blind spot')}" if environment.blind_spots else ""
        yield f"{environment.name or 'all files'}: {count(len(environment.docs), 'resource')}{blind}"
        yield from below(None, "")

    def _reason(self, environment: Rendered, node: Node) -> str:
        return shortened(" ".join(self.mask.fault(environment.blind_spots[node].reason).split()), _LONGEST_REASON)


def _resources(environment: Rendered) -> Iterator[tuple[str | None, Doc]]:
    yield from ((None, doc) for doc in environment.written)
    yield from ((_parent(node), doc) for node, docs in environment.builds.items() for doc in docs)


def _names(doc: Doc) -> dict[str, str | None]:
    """Returns the name of a resource whose body does not state it, such as a Terraform resource.

    For a Kubernetes resource, returns {}.
    """
    is_unnamed = doc.identity and not doc.is_for_a_cluster
    return {"resource": doc.resource, "namespace": doc.namespace or None} if is_unnamed else {}


def _name(doc: Doc) -> str:
    return doc.label + (f" ({doc.namespace})" if doc.namespace else "")


def _parent(node: Node) -> str | None:
    return node.named_by.label if node.named_by else None


def _namespace(node: Node) -> str | None:
    return node.named_by.namespace or None if node.named_by else None


def _label(node: Node) -> str:
    return _parent(node) or "the first build"
