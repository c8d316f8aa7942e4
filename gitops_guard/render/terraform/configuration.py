"""Collects the declarations of one folder, with its override files merged in."""

from collections.abc import Iterator

from ...read.hcl.tree import Attribute, Block, Literal
from .faults import Refused
from .files import ParsedFile
from .json_syntax import LABELS

# A block's type and its labels. A provider's alias counts as one more label.
Key = tuple[str, ...]
_NAMELESS = ("moved", "removed", "import")
_SETTINGS = ("terraform", "language")
# An override replaces all nested blocks of a type, except these types, which it merges argument by argument.
_MERGED = ("lifecycle", "required_providers")


class Configuration:
    """The blocks that the files of one module declare. The constructor raises Refused."""

    def __init__(self, files: list[ParsedFile]) -> None:
        self.files = files
        self.declared: dict[Key, Block] = {}
        self.file_of: dict[Key, str] = {}
        self.locals: dict[str, Attribute] = {}
        self.nameless: list[Block] = []
        for file in sorted(files, key=lambda file: file.is_override):
            try:
                self._add_file(file)
            except Refused as refusal:
                blame(refusal, [file])
                raise

    def _add_file(self, file: ParsedFile) -> None:
        for _, body in file.pieces:
            for attribute in body.attributes.values():
                raise Refused(
                    f"the argument `{attribute.name}` is outside any block", "move it into a block", attribute
                )
            for block in body.blocks:
                _check_header(block)
                if file.is_override:
                    self._override(block)
                else:
                    self._declare(block, file.path)

    def _declare(self, block: Block, path: str) -> None:
        key = _key_of(block)
        if block.type in _NAMELESS:
            self.nameless.append(block)
        elif block.type == "locals":
            for name in self.locals.keys() & block.attributes.keys():
                raise Refused(f"local.{name} is defined twice", "keep one", block.attributes[name])
            self.locals |= block.attributes
        elif key not in self.declared:
            self.declared[key], self.file_of[key] = block, path
        elif block.type in _SETTINGS:
            self.declared[key] = _with_more_settings(self.declared[key], block)
        else:
            raise Refused(f"{name_of(key)} is declared twice, also in {self.file_of[key]}", "keep one", block)

    def _override(self, block: Block) -> None:
        key = _key_of(block)
        needs_no_base = block.type in _SETTINGS or (block.type == "provider" and len(key) == 2)
        if block.type == "locals" and block.attributes.keys() <= self.locals.keys():
            self.locals |= block.attributes
        elif key in self.declared:
            self.declared[key] = _overridden(self.declared[key], block)
        elif needs_no_base:
            self.declared[key] = block
        else:
            cure = "declare it in an ordinary file, or take it out of the override file"
            raise Refused(f"this `{block.type}` block overrides nothing", cure, block)

    def of_type(self, *block_types: str) -> list[tuple[Key, Block]]:
        return [(key, block) for key, block in self.declared.items() if key[0] in block_types]


def _check_header(block: Block) -> None:
    if block.type not in LABELS:
        raise Refused(f"Terraform has no block of the type `{block.type}`", "check its spelling", block)
    if len(block.labels) != LABELS[block.type]:
        raise Refused(f"a `{block.type}` block takes {LABELS[block.type]} labels", "fix its first line", block)
    if not all(label.replace("-", "_").isidentifier() and label[0] != "-" for label in block.labels):
        cure = "start it with a letter, and use only letters, digits, _ and -"
        raise Refused(f"a label of this `{block.type}` block is not a valid name", cure, block)
    if block.type == "locals" and block.blocks:
        raise Refused("`locals` cannot hold a block", "put a `=` in front of the brace", block.blocks[0])


def name_of(key: Key) -> str:
    return ".".join(key).removeprefix("resource.")


def _key_of(block: Block) -> Key:
    alias = block.attributes.get("alias") if block.type == "provider" else None
    aliases = [str(alias.value.value)] if alias and isinstance(alias.value, Literal) else []
    return block.type, *block.labels, *aliases


def _with_more_settings(first: Block, second: Block) -> Block:
    """Merges two of a module's `terraform` blocks. If both have an argument, both values are kept."""
    attributes = dict(first.attributes)
    for name, attribute in second.attributes.items():
        while name in attributes:
            name += "_too"
        attributes[name] = attribute
    return first._replace(attributes=attributes, blocks=(*first.blocks, *second.blocks))


def _overridden(base: Block, override: Block) -> Block:
    replaced = set(map(_type_made_by, override.blocks))
    replaced |= {"backend", "cloud"} if replaced & {"backend", "cloud"} else set()
    blocks = [block for block in base.blocks if _type_made_by(block) not in replaced | override.attributes.keys()]
    for block in override.blocks:
        earlier = base.nested(block.type) if block.type in _MERGED else []
        blocks.append(_overridden(earlier[0], block) if earlier else block)
    attributes = {name: attribute for name, attribute in base.attributes.items() if name not in replaced}
    return base._replace(attributes=attributes | override.attributes, blocks=tuple(blocks))


def _type_made_by(block: Block) -> str:
    return block.labels[0] if block.type == "dynamic" and block.labels else block.type


def blame(refusal: Refused, files: list[ParsedFile]) -> None:
    """Sets the file and the line of a refusal, if one of these files holds the faulty argument or block."""
    if refusal.file or not (at := refusal.at):
        return
    found = [
        (file, start, node)
        for file in files
        for start, body in reversed(file.pieces)
        for node in _nodes(body)
        if node is at or (isinstance(node, Block) and node[:2] == at[:2])
    ]
    # An override creates a new block, which can be matched to a written block only by its header.
    for file, start, node in sorted(found, key=lambda place: place[2] is not at)[:1]:
        refusal.file = file.path
        refusal.line = file.line_at(start + node.start)


def _nodes(block: Block) -> Iterator[Attribute | Block]:
    yield from block.attributes.values()
    for nested in block.blocks:
        yield nested
        yield from _nodes(nested)
